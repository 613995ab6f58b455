package dev.sherd.benchmarks.application;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs a build of BenchBase inside this JVM, so that its turns share one warm-up. */
final class BenchBase {
  private final Path home;
  private final Path work;

  /** One of BenchBase's benchmarks, with its sample's mix of transactions. */
  record Workload(String name, double scale, int terminals) {}

  /**
   * What a run has done.
   *
   * @param finished transactions that committed, or that the benchmark itself rolled back
   * @param failed tries that ended in an error
   * @param seconds how long it really ran, which can be a second more than was asked for
   */
  record Tally(long finished, long failed, double seconds) {
    double rate() {
      return finished / seconds;
    }
  }

  /** Its home, and the classes and libraries there, must be on the class path. */
  BenchBase(Path home, Path work) {
    if (!Files.isDirectory(home.resolve("target/classes"))) {
      throw new IllegalArgumentException("Give -Dfolder the folder in which BenchBase was built.");
    }
    this.home = home;
    this.work = work;
  }

  void create(Workload workload, String url) throws IOException, ReflectiveOperationException {
    call(workload, url, 1, "--create=true");
  }

  /** Fills the tables. Returns the seconds that it took. */
  double load(Workload workload, String url) throws IOException, ReflectiveOperationException {
    long start = System.nanoTime();
    call(workload, url, 1, "--load=true");
    return (System.nanoTime() - start) / 1e9;
  }

  Tally run(Workload workload, String url, int seconds)
      throws IOException, ReflectiveOperationException {
    Path results = Files.createTempDirectory(work, "results");
    Path counts = results.resolve("counts.json");
    call(
        workload,
        url,
        seconds,
        "--execute=true",
        "-d",
        results.toString(),
        "-jh",
        counts.toString());
    String json = Files.readString(counts);
    return new Tally(
        count(json, "completed") + count(json, "aborted"),
        count(json, "rejected") + count(json, "unexpected"),
        elapsed(results));
  }

  private static double elapsed(Path results) throws IOException {
    try (DirectoryStream<Path> summaries = Files.newDirectoryStream(results, "*.summary.json")) {
      return number(Files.readString(summaries.iterator().next()), "Elapsed Time \\(nanoseconds\\)")
          / 1e9;
    }
  }

  private static long count(String json, String outcome) {
    return number(json, "\"" + outcome + "\".*?NUM_SAMPLES");
  }

  private static long number(String json, String key) {
    Matcher found = Pattern.compile("(?s)" + key + "\": *(\\d+)").matcher(json);
    if (!found.find()) {
      throw new IllegalStateException("BenchBase's results lack " + key + ".");
    }
    return Long.parseLong(found.group(1));
  }

  private void call(Workload workload, String url, int seconds, String... actions)
      throws IOException, ReflectiveOperationException {
    String config =
        Files.readString(home.resolve("config/postgres/sample_" + workload.name + "_config.xml"));
    config = with(config, "url", url.replace("&", "&amp;"));
    config = with(config, "username", "");
    config = with(config, "isolation", "TRANSACTION_READ_COMMITTED");
    config = with(config, "scalefactor", workload.scale);
    config = with(config, "terminals", workload.terminals);
    config = with(config, "time", seconds);
    config = with(config, "rate", "unlimited");
    Path file = Files.writeString(work.resolve("config.xml"), config);
    String[] arguments =
        Stream.concat(Stream.of("-b", workload.name, "-c", file.toString()), Stream.of(actions))
            .toArray(String[]::new);
    Class.forName("com.oltpbenchmark.DBWorkload")
        .getMethod("main", String[].class)
        .invoke(null, (Object) arguments);
  }

  private static String with(String config, String element, Object value) {
    return config.replaceAll(
        "(?<=<" + element + ">)[^<]*", Matcher.quoteReplacement(value.toString()));
  }
}
