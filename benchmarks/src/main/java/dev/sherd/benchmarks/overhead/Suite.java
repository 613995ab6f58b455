package dev.sherd.benchmarks.overhead;

import static java.util.stream.Collectors.joining;

import dev.sherd.benchmarks.TempFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** Runs the benchmarks, and writes a table and a chart. */
public final class Suite {
  private static final List<String> SETS = List.of(Site.MAIN, Site.DAYS);
  private static final Length QUICK = new Length(100, 100, 50);
  private static final Length PARTS = new Length(5, 10, 250);

  private final CommandLineOptions given;
  private final Pattern only;
  private final int rows;
  private final List<Comparison> comparisons = new ArrayList<>();
  private final StringBuilder alone =
      new StringBuilder("| Sherd alone | Time | Garbage |\n|---|---|---|\n");
  private String heap = "";

  /** Iterations are counted in pairs. Each lasts this long, or for one run if that is longer. */
  private record Length(int warmUps, int measured, int millis) {}

  /**
   * Prepares a run.
   *
   * @param only matches the names of the scenarios to run, and ROUTING, KEYS and HEAP
   */
  Suite(CommandLineOptions given, String only, int rows) {
    this.given = given;
    this.only = Pattern.compile(only.isEmpty() ? ".*" : only);
    this.rows = rows;
  }

  /**
   * Takes JMH's options, and the system properties {@code server.url}, {@code only}, {@code rows}
   * and {@code out}.
   */
  public static void main(String[] args) throws Exception {
    Suite suite =
        new Suite(
            new CommandLineOptions(args),
            System.getProperty("only", ""),
            Integer.getInteger("rows", 1_000_000));
    System.out.println(
        suite.run(System.getProperty("server.url", ""), Path.of(System.getProperty("out", "."))));
  }

  /**
   * Returns the report.
   *
   * @param server PostgreSQL's own URL of any database, for a user who may create more; or nothing
   */
  String run(String server, Path out) throws IOException, SQLException, RunnerException {
    try (TempFolder folder = new TempFolder()) {
      Site files = new Site(folder.plainUrl().replace("plain", "#") + "&synchronous=normal", rows);
      compare(files, "SQLite");
      heap = only.matcher("HEAP").matches() ? Heap.after(files, rows) : "";
    }
    if (!server.isEmpty()) {
      compareOnServer(server);
    }
    measureParts();
    comparisons.sort(Comparator.comparing(Comparison::scenario));
    String report =
        comparisons.stream().map(Comparison::row).collect(joining("", Comparison.HEADER, "\n"))
            + alone
            + "\n"
            + comparisons.stream().map(Comparison::floor).collect(joining())
            + heap
            + "\n";
    Files.writeString(out.resolve("overhead.md"), report);
    Files.writeString(out.resolve("overhead.svg"), Chart.of(comparisons));
    return report;
  }

  private void compareOnServer(String server) throws IOException, SQLException, RunnerException {
    String prefix = "sherd_benchmark_" + ProcessHandle.current().pid() + "_";
    List<String> databases =
        SETS.stream()
            .flatMap(set -> IntStream.range(0, Site.SHARDS).mapToObj(shard -> prefix + set + shard))
            .toList();
    try (Connection connection = DriverManager.getConnection(server);
        Statement admin = connection.createStatement()) {
      try {
        for (String database : databases) {
          admin.execute("CREATE DATABASE " + database);
        }
        compare(
            new Site(server.replaceFirst("/[^/?]*\\?", "/" + prefix + "#?"), rows), "PostgreSQL");
      } finally {
        for (String database : databases) {
          admin.execute("DROP DATABASE IF EXISTS " + database + " WITH (FORCE)");
        }
      }
    }
  }

  private void compare(Site site, String backend)
      throws IOException, SQLException, RunnerException {
    Data.load(site);
    for (Scenario scenario : Scenario.values()) {
      Map<Contender, Pairs> runs = new EnumMap<>(Contender.class);
      for (Contender contender :
          only.matcher(scenario.name()).matches()
              ? scenario.contenders(site)
              : List.<Contender>of()) {
        ChainedOptionsBuilder options =
            options(Statements.class, length(scenario, contender, site))
                .param("scenario", scenario.name())
                .param("contender", contender.name())
                .threads(scenario == Scenario.THREADS ? 8 : 1)
                .jvmArgsAppend(site.options());
        // Without a fork, JMH runs the benchmark here.
        System.setProperty("site.template", site.template());
        System.setProperty("site.rows", Integer.toString(rows));
        RunResult run = new Runner(options.build()).runSingle();
        if (scenario.onlyPlans()) {
          note(scenario.title, Score.median(run));
        } else {
          runs.put(contender, new Pairs(Score.each(run)));
        }
      }
      if (!runs.isEmpty()) {
        comparisons.add(new Comparison(scenario, backend, runs));
      }
    }
  }

  private static Length length(Scenario scenario, Contender contender, Site site) {
    if (scenario == Scenario.START) {
      return new Length(1, 10, QUICK.millis);
    }
    if (scenario == Scenario.GROUP_BY) {
      return new Length(4, 20, QUICK.millis);
    }
    // Each turn must have its share of checkpoints, or the median would leave them out.
    if (scenario.writes() && site.isSqlite()) {
      return new Length(20, 40, 250);
    }
    // It has far more code to compile.
    return contender == Contender.SHARDINGSPHERE
        ? new Length(2 * QUICK.warmUps, QUICK.measured, QUICK.millis)
        : QUICK;
  }

  private void measureParts() throws RunnerException {
    if (only.matcher("ROUTING").matches()) {
      for (RunResult run : new Runner(options(Routing.class, PARTS).build()).run()) {
        note(
            "Routing, shards and partitions: "
                + run.getParams().getParam("size").replace("x", ", "),
            Score.median(run));
      }
    }
    for (int threads : only.matcher("KEYS").matches() ? new int[] {1, 4} : new int[0]) {
      for (RunResult run : new Runner(options(Keys.class, PARTS).threads(threads).build()).run()) {
        note(
            "Key, " + run.getPrimaryResult().getLabel() + ", threads: " + threads,
            Score.median(run));
      }
    }
  }

  private void note(String title, Score score) {
    alone.append("| " + title + " | " + score.time() + " | " + Score.size(score.bytes()) + " |\n");
  }

  /** What the command line gives wins. */
  private ChainedOptionsBuilder options(Class<?> benchmark, Length length) {
    TimeValue iteration = TimeValue.milliseconds(length.millis);
    return new OptionsBuilder()
        .parent(given)
        .include(benchmark.getName())
        .shouldFailOnError(true)
        .mode(Mode.AverageTime)
        .timeUnit(TimeUnit.MICROSECONDS)
        .addProfiler(GCProfiler.class)
        .forks(given.getForkCount().orElse(1))
        .warmupIterations(2 * given.getWarmupIterations().orElse(length.warmUps))
        .warmupTime(given.getWarmupTime().orElse(iteration))
        .measurementIterations(2 * given.getMeasurementIterations().orElse(length.measured))
        .measurementTime(given.getMeasurementTime().orElse(iteration));
  }
}
