package dev.sherd.benchmarks.tpch;

import dev.sherd.benchmarks.RawShards;
import dev.sherd.benchmarks.TempFolder;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Prints each query's time on a cluster as a ratio to its time on one database. A query that fails
 * or gives another answer gets no ratio, and then there is no mean.
 *
 * <p>Properties: {@code scale}, {@code layout}, {@code runs}, {@code warmup} in seconds for each
 * query, and {@code cluster.url} with {@code plain.url}, which name empty databases and leave the
 * tables there. The default is SQLite.
 */
public final class Tpch {
  private static final int SHARDS = 4;
  private static final int TIMEOUT_SECONDS = 120;

  /** A query of a few milliseconds would otherwise share the cores with the JVM's compiler. */
  private static final Duration WARM_UP = Duration.ofSeconds(Long.getLong("warmup", 5));

  private final Connection sherd;
  private final Connection plain;
  private final @Nullable HandQueries byHand;
  private final int runs;

  private Tpch(Connection sherd, Connection plain, @Nullable HandQueries byHand, int runs) {
    this.byHand = byHand;
    this.sherd = sherd;
    this.plain = plain;
    this.runs = runs;
  }

  public static void main(String[] args) throws IOException, SQLException {
    double scale = Double.parseDouble(System.getProperty("scale", "0.1"));
    Layout layout =
        Layout.valueOf(System.getProperty("layout", "broadcast").toUpperCase(Locale.ROOT));
    int runs = Integer.getInteger("runs", 3);
    String clusterUrl = System.getProperty("cluster.url", "");
    String plainUrl = System.getProperty("plain.url", "");
    if (clusterUrl.isEmpty() != plainUrl.isEmpty() || runs < 1) {
      throw new IllegalArgumentException("Give both URLs or neither, and at least one run");
    }
    double mean;
    try (TempFolder folder = new TempFolder();
        Connection sherd = open(clusterUrl, folder.clusterUrl(SHARDS));
        Connection plain = open(plainUrl, folder.plainUrl())) {
      Dialect dialect = Dialect.of(plain);
      Loader loader = new Loader(dialect, scale);
      long start = System.nanoTime();
      loader.load(plain);
      long between = System.nanoTime();
      loader.load(sherd, layout);
      print(
          "TPC-H on %s, scale %s, layout %s. Loaded: one database %.0f s, Sherd %.0f s",
          dialect, scale, layout, (between - start) / 1e9, (System.nanoTime() - between) / 1e9);
      boolean hasFloor = dialect == Dialect.POSTGRESQL && layout == Layout.BROADCAST;
      try (RawShards shards = hasFloor ? new RawShards(clusterUrl) : null) {
        HandQueries byHand = shards == null ? null : new HandQueries(shards);
        mean = new Tpch(sherd, plain, byHand, runs).measure(Queries.of(dialect, scale));
      }
    }
    System.exit(Double.isNaN(mean) ? 1 : 0);
  }

  private static Connection open(String url, String otherwise) throws SQLException {
    return DriverManager.getConnection(url.isEmpty() ? otherwise : url);
  }

  private double measure(List<String> queries) {
    print(
        "%5s %12s %12s %8s   (median of %d runs)", "query", "one, ms", "Sherd, ms", "ratio", runs);
    double logs = 0;
    for (int i = 0; i < queries.size(); i++) {
      try {
        logs += Math.log(ratio(i + 1, queries.get(i)));
      } catch (SQLException e) {
        print("%5d %s", i + 1, e);
        logs = Double.NaN;
      }
    }
    double mean = Math.exp(logs / queries.size());
    print("Geometric mean of the ratios: %.2f", mean);
    return mean;
  }

  /** The two sides take turns, so that a busy moment costs both. */
  private double ratio(int number, String sql) throws SQLException {
    long[] plainNanos = new long[runs];
    long[] sherdNanos = new long[runs];
    long[] handNanos = new long[runs];
    HandQueries floor = HandQueries.NUMBERS.contains(number) ? byHand : null;
    long warm = System.nanoTime() + WARM_UP.toNanos();
    int run = 0;
    while (run < runs) {
      boolean counts = System.nanoTime() - warm >= 0;
      Result expected = Result.of(plain, sql, TIMEOUT_SECONDS);
      Result actual = Result.of(sherd, sql, TIMEOUT_SECONDS);
      Result hand = floor == null ? expected : floor.run(number, sql);
      Optional<String> difference =
          actual
              .differenceFrom(expected)
              .or(() -> hand.differenceFrom(expected).map(how -> "by hand, " + how));
      if (difference.isPresent()) {
        print("%5d Wrong answer: %s", number, difference.get());
        return Double.NaN;
      }
      plainNanos[run] = expected.nanos();
      sherdNanos[run] = actual.nanos();
      handNanos[run] = hand.nanos();
      run += counts ? 1 : 0;
    }
    double one = medianMillis(plainNanos);
    double many = medianMillis(sherdNanos);
    print("%5d %12.1f %12.1f %8.2f", number, one, many, many / one);
    if (floor != null) {
      print("%5s by hand %30.2f", "", medianMillis(handNanos) / one);
    }
    return many / one;
  }

  private static double medianMillis(long[] nanos) {
    Arrays.sort(nanos);
    return (nanos[(nanos.length - 1) / 2] + nanos[nanos.length / 2]) / 2e6;
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static void print(String format, Object... arguments) {
    System.out.println(String.format(Locale.ROOT, format, arguments));
  }
}
