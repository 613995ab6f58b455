package dev.sherd.benchmarks.move;

import static java.util.stream.Collectors.joining;

import dev.sherd.benchmarks.TempFolder;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Times the distribution of a filled table over four shards, and then the move to a fifth, while
 * another connection writes.
 *
 * <p>Properties: {@code rows}, and {@code cluster.url}, which names five empty databases as {@code
 * {0..4}} and leaves the table there. The default is SQLite files.
 */
public final class Moves {
  private static final long PAUSE_NANOS = 2_000_000;

  private Moves() {}

  public static void main(String[] args) throws Exception {
    String given = System.getProperty("cluster.url", "");
    try (TempFolder folder = new TempFolder()) {
      System.out.print(
          run(
              given.isEmpty() ? folder.clusterUrl(5) : given,
              Integer.getInteger("rows", 1_000_000)));
    }
  }

  static String run(String fiveShards, int rows) throws Exception {
    String url = fiveShards.replace("{0..4}", "{0..3}");
    url += url.contains("?") ? "&" : "?";
    try (Connection admin = DriverManager.getConnection(url + "sherd.admin=true");
        Connection writer = DriverManager.getConnection(url + "sherd.admin=false");
        Statement statement = admin.createStatement()) {
      load(admin, rows);
      long[] writes = {0};
      String report =
          time(statement, "ALTER TABLE accounts DISTRIBUTED BY HASH(id)", writer, rows, writes);
      statement.execute(
          "ALTER CLUSTER ADD SHARD '"
              + fiveShards.replace("sherd:", "").replace("{0..4}", "4")
              + "'");
      report += time(statement, "ALTER CLUSTER REBALANCE", writer, rows, writes);
      if (number(statement, "SELECT count(*) FROM accounts") != rows
          || number(statement, "SELECT sum(balance) FROM accounts") != writes[0]) {
        throw new IllegalStateException("A row or a write was lost.");
      }
      return report;
    }
  }

  private static void load(Connection connection, int rows) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(
          "CREATE TABLE accounts (id bigint PRIMARY KEY, owner varchar(60) NOT NULL, balance bigint NOT NULL) DISTRIBUTED BY SINGLE");
      for (int from = 0; from < rows; from += 2000) {
        statement.execute(
            IntStream.range(from, Math.min(rows, from + 2000))
                .mapToObj(id -> "(" + id + ", 'owner" + id + "@example.org', 0)")
                .collect(joining(", ", "INSERT INTO accounts VALUES ", "")));
      }
    }
  }

  private static String time(
      Statement admin, String move, Connection writer, int rows, long[] writes) throws Exception {
    FutureTask<Boolean> moving = new FutureTask<>(() -> admin.execute(move));
    Random random = new Random(1);
    long longest = 0;
    long start = System.nanoTime();
    new Thread(moving).start();
    try (PreparedStatement update =
        writer.prepareStatement("UPDATE accounts SET balance = balance + 1 WHERE id = ?")) {
      while (!moving.isDone()) {
        update.setLong(1, random.nextInt(rows));
        long before = System.nanoTime();
        writes[0] += update.executeUpdate();
        longest = Math.max(longest, System.nanoTime() - before);
        LockSupport.parkNanos(PAUSE_NANOS);
      }
    }
    double seconds = (System.nanoTime() - start) / 1e9;
    moving.get();
    long moved =
        number(
            admin, "SELECT rows_done FROM information_schema.sherd_jobs ORDER BY started_at DESC");
    return "%,11d rows in %6.1f s, %,7.0f a second; longest write %,5.0f ms  %s%n"
        .formatted(moved, seconds, moved / seconds, longest / 1e6, move);
  }

  private static long number(Statement statement, String query) throws SQLException {
    try (ResultSet result = statement.executeQuery(query)) {
      result.next();
      return result.getLong(1);
    }
  }
}
