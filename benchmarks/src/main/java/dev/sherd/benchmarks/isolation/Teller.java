package dev.sherd.benchmarks.isolation;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One connection to a table of accounts, with its prepared statements. */
final class Teller implements AutoCloseable {
  static final int ACCOUNTS = 200;

  final Connection connection;
  private final String table;
  private final Map<String, PreparedStatement> prepared = new HashMap<>();

  Teller(String url, String table, boolean autoCommit) throws SQLException {
    this.connection = DriverManager.getConnection(url);
    this.table = table;
    connection.setAutoCommit(autoCommit);
  }

  void create() throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute("CREATE TABLE " + table + " (id int PRIMARY KEY, balance bigint NOT NULL)");
      statement.execute(
          IntStream.range(0, ACCOUNTS)
              .mapToObj(id -> "(" + id + ", 0)")
              .collect(Collectors.joining(", ", "INSERT INTO " + table + " VALUES ", "")));
    }
  }

  /** The text has an @ for the table. */
  private PreparedStatement prepare(String text, int... values) throws SQLException {
    PreparedStatement statement = prepared.get(text);
    if (statement == null) {
      statement = connection.prepareStatement(text.replace("@", table));
      prepared.put(text, statement);
    }
    for (int i = 0; i < values.length; i++) {
      statement.setInt(i + 1, values[i]);
    }
    return statement;
  }

  /** The sum of a query's first column. */
  long sum(String query, int... values) throws SQLException {
    long sum = 0;
    try (ResultSet rows = prepare(query, values).executeQuery()) {
      while (rows.next()) {
        sum += rows.getLong(1);
      }
    }
    return sum;
  }

  long balance(int id) throws SQLException {
    return sum("SELECT balance FROM @ WHERE id = ?", id);
  }

  void add(int id, int amount) throws SQLException {
    if (prepare("UPDATE @ SET balance = balance + ? WHERE id = ?", amount, id).executeUpdate()
        != 1) {
      throw new IllegalStateException("Account " + id + " was not updated.");
    }
  }

  void transfer(int from, int to) throws SQLException {
    add(from, -1);
    add(to, 1);
    connection.commit();
  }

  /** Returns false if it was rolled back for a deadlock. */
  boolean tryTransfer(int from, int to) throws SQLException {
    try {
      transfer(from, to);
      return true;
    } catch (SQLException e) {
      if (!String.valueOf(e.getSQLState()).startsWith("40")) {
        throw e;
      }
      connection.rollback();
      return false;
    }
  }

  /** The accounts on one of four shards. */
  int[] accountsOn(int shard) throws SQLException {
    IntStream.Builder ids = IntStream.builder();
    for (int id = 0; id < ACCOUNTS; id++) {
      if (sum("SELECT SHERD_BUCKET(?)", id) / 1024 == shard) {
        ids.add(id);
      }
    }
    return ids.build().toArray();
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
