package dev.sherd.benchmarks.commit;

import static java.util.stream.Collectors.joining;

import dev.sherd.benchmarks.TempFolder;
import dev.sherd.benchmarks.Turns;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Times a transaction that updates one row on each of two shards, beside two plain transactions
 * that update one row each in the same databases.
 *
 * <p>Properties: {@code runs}, and {@code cluster.url}, which names two empty databases with {@code
 * {0..1}} and leaves the tables there. The default is two SQLite files.
 */
public final class Commits {
  private static final int TRANSACTIONS = 1000;

  private static final String SHARDS = "{0..1}";

  private Commits() {}

  public static void main(String[] args) throws IOException, SQLException {
    String given = System.getProperty("cluster.url", "");
    try (TempFolder folder = new TempFolder()) {
      String url = given.isEmpty() ? folder.clusterUrl(2) : given;
      System.out.print(run(url, TRANSACTIONS, Integer.getInteger("runs", 3)));
    }
  }

  static String run(String url, int transactions, int runs) throws SQLException {
    if (!url.contains(SHARDS)) {
      throw new IllegalArgumentException("The URL must name its two shards with " + SHARDS + ".");
    }
    String plain = url.replace("jdbc:sherd:", "jdbc:");
    try (Connection sherd = DriverManager.getConnection(url);
        Connection first = DriverManager.getConnection(plain.replace(SHARDS, "0"));
        Connection second = DriverManager.getConnection(plain.replace(SHARDS, "1"));
        PreparedStatement sharded = accounts(sherd, "sharded");
        PreparedStatement onFirst = accounts(first, "plain");
        PreparedStatement onSecond = accounts(second, "plain")) {
      int low = keyOn(0, sherd);
      int high = keyOn(1, sherd);
      List<Turns.Work> contenders =
          List.of(
              () -> {
                update(onFirst, low);
                first.commit();
                update(onSecond, high);
                second.commit();
              },
              () -> {
                update(sharded, low);
                update(sharded, high);
                sherd.commit();
              },
              () -> {
                update(sharded, high);
                update(sharded, low);
                sherd.commit();
              });
      double[] micros = Turns.medians(contenders, transactions, runs);
      long made = 4L * transactions * (Turns.WARM_UP_RUNS + runs);
      if (number(sherd, "SELECT sum(balance) FROM sharded") != made) {
        throw new IllegalStateException("The balances do not add up to " + made + ".");
      }
      return "%8.0f us        two plain commits%n".formatted(micros[0])
          + "%8.0f us  %.2f  Sherd, shard 0 first%n".formatted(micros[1], micros[1] / micros[0])
          + "%8.0f us  %.2f  Sherd, shard 1 first%n".formatted(micros[2], micros[2] / micros[0]);
    }
  }

  /** Creates a table, and returns the statement that updates one of its rows. */
  private static PreparedStatement accounts(Connection connection, String table)
      throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute("CREATE TABLE " + table + " (id int PRIMARY KEY, balance bigint NOT NULL)");
      statement.execute(
          IntStream.range(0, 100)
              .mapToObj(id -> "(" + id + ", 0)")
              .collect(joining(", ", "INSERT INTO " + table + " VALUES ", "")));
    }
    connection.setAutoCommit(false);
    return connection.prepareStatement(
        "UPDATE " + table + " SET balance = balance + 1 WHERE id = ?");
  }

  private static void update(PreparedStatement statement, int id) throws SQLException {
    statement.setInt(1, id);
    if (statement.executeUpdate() != 1) {
      throw new IllegalStateException("Account " + id + " was not updated.");
    }
  }

  private static int keyOn(int shard, Connection sherd) throws SQLException {
    int key = 0;
    while (number(sherd, "SELECT SHERD_BUCKET(" + key + ")") / 2048 != shard) {
      key++;
    }
    sherd.rollback();
    return key;
  }

  private static long number(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      rows.next();
      return rows.getLong(1);
    }
  }
}
