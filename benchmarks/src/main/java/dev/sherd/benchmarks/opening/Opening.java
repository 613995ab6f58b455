package dev.sherd.benchmarks.opening;

import static java.util.stream.Collectors.joining;

import dev.sherd.benchmarks.TempFolder;
import dev.sherd.benchmarks.opening.FirstQuery.Timing;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Fills a table with a partition for each day of a year, then times new JVMs from {@code
 * getConnection} to their first answer.
 *
 * <p>Properties: {@code runs}, and {@code cluster.url}, which names empty databases and leaves the
 * table there. The default is 16 SQLite files.
 */
public final class Opening {
  private static final int SHARDS = 16;
  private static final int DAYS = 365;
  private static final LocalDate FIRST_DAY = LocalDate.of(2025, 1, 1);

  /** Enough to put rows of every day on each of 16 shards. */
  private static final int CUSTOMERS = 128;

  private Opening() {}

  public static void main(String[] args) throws IOException, InterruptedException, SQLException {
    String given = System.getProperty("cluster.url", "");
    try (TempFolder folder = new TempFolder()) {
      String url = given.isEmpty() ? folder.clusterUrl(SHARDS) : given;
      System.out.print(run(url, DAYS, Integer.getInteger("runs", 3)));
    }
  }

  static String run(String url, int days, int runs)
      throws IOException, InterruptedException, SQLException {
    long start = System.nanoTime();
    load(url, days);
    String oneDay =
        "login_time >= '%s 00:00:00' AND login_time < '%s 00:00:00'"
            .formatted(FIRST_DAY, FIRST_DAY.plusDays(1));
    return "Loaded %d partitions in %d s. Milliseconds in a new JVM, the median of %d:%n"
            .formatted(days, (System.nanoTime() - start) / 1_000_000_000, runs)
        + "%10s %10s %10s  first query%n".formatted("connected", "answered", "slowest")
        + measure("one customer, one day", url, "customer_id = 7 AND " + oneDay, 1, runs)
        + measure("one customer, every day", url, "customer_id = 7", days, runs)
        + measure("every customer, one day", url, oneDay, CUSTOMERS, runs);
  }

  private static void load(String url, int days) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement()) {
      statement.execute(
          """
          CREATE TABLE logins (
            customer_id bigint NOT NULL,
            login_time timestamp NOT NULL,
            PRIMARY KEY (login_time, customer_id)
          )
          DISTRIBUTED BY HASH(customer_id)
          PARTITION BY VALUE(DATE_FORMAT(login_time, '%Y%m%d'))
          """);
      for (LocalDate day : FIRST_DAY.datesUntil(FIRST_DAY.plusDays(days)).toList()) {
        statement.execute(
            IntStream.range(0, CUSTOMERS)
                .mapToObj(customer -> "(" + customer + ", '" + day + " 12:00:00')")
                .collect(joining(", ", "INSERT INTO logins VALUES ", "")));
      }
    }
  }

  private static String measure(String name, String url, String condition, int rows, int runs)
      throws IOException, InterruptedException {
    List<Timing> timings = new ArrayList<>();
    for (int run = 0; run < runs; run++) {
      Timing timing = FirstQuery.inNewJvm(url, "SELECT count(*) FROM logins WHERE " + condition);
      if (timing.answer() != rows) {
        throw new IllegalStateException(name + ": " + timing.answer() + " rows, not " + rows);
      }
      timings.add(timing);
    }
    timings.sort(Comparator.comparingLong(Timing::answeredMillis));
    Timing median = timings.get(runs / 2);
    long slowest = timings.get(runs - 1).answeredMillis();
    return "%10d %10d %10d  %s%n"
        .formatted(median.connectedMillis(), median.answeredMillis(), slowest, name);
  }
}
