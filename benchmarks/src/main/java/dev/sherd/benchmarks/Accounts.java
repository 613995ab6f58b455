package dev.sherd.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The same table and rows in four SQLite files, reached through Sherd or through the raw driver.
 */
final class Accounts implements AutoCloseable {
  private static final int SHARDS = 4;
  private static final String CREATE =
      "CREATE TABLE account (id bigint NOT NULL PRIMARY KEY, name text NOT NULL, balance bigint NOT NULL)";

  private final Path folder;
  private final int rows;
  private final List<Connection> connections = new ArrayList<>();
  private final List<PreparedStatement> selects = new ArrayList<>();
  private long id;

  private Accounts(int rows) throws IOException {
    this.folder = Files.createTempDirectory("sherd-benchmark");
    this.rows = rows;
  }

  /** One connection, on which Sherd finds the shard. */
  static Accounts throughSherd(int rows) throws IOException, SQLException {
    Accounts accounts = new Accounts(rows);
    accounts.open("jdbc:sherd:sqlite:", "{0.." + (SHARDS - 1) + "}");
    accounts.load(CREATE + " DISTRIBUTED BY HASH(id)");
    return accounts;
  }

  /** One connection a shard, chosen by the id's remainder. */
  static Accounts routedByHand(int rows) throws IOException, SQLException {
    Accounts accounts = new Accounts(rows);
    for (int shard = 0; shard < SHARDS; shard++) {
      accounts.open("jdbc:sqlite:", Integer.toString(shard));
    }
    accounts.load(CREATE);
    return accounts;
  }

  private void open(String prefix, String shards) throws SQLException {
    connections.add(
        DriverManager.getConnection(
            prefix + folder.resolve("shard") + shards + ".db?journal_mode=WAL"));
  }

  private void load(String create) throws SQLException {
    for (int part = 0; part < connections.size(); part++) {
      Connection connection = connections.get(part);
      try (Statement statement = connection.createStatement()) {
        statement.executeUpdate(create);
      }
      connection.setAutoCommit(false);
      try (PreparedStatement insert =
          connection.prepareStatement("INSERT INTO account (id, name, balance) VALUES (?, ?, ?)")) {
        for (long key = part; key < rows; key += connections.size()) {
          insert.setLong(1, key);
          insert.setString(2, "Account " + key);
          insert.setLong(3, balanceOf(key));
          insert.addBatch();
        }
        insert.executeBatch();
      }
      connection.commit();
      connection.setAutoCommit(true);
      selects.add(connection.prepareStatement("SELECT name, balance FROM account WHERE id = ?"));
    }
  }

  /** Looks up the next of a fixed, scattered series of ids, and checks the answer. */
  String selectNext() throws SQLException {
    id = (id + 7919) % rows;
    PreparedStatement select = selects.get((int) (id % selects.size()));
    select.setLong(1, id);
    try (ResultSet row = select.executeQuery()) {
      if (!row.next() || row.getLong(2) != balanceOf(id)) {
        throw new IllegalStateException("Wrong or missing row for id " + id);
      }
      String name = row.getString(1);
      if (row.next()) {
        throw new IllegalStateException("Several rows for id " + id);
      }
      return name;
    }
  }

  private static long balanceOf(long key) {
    return key * 31 + 7;
  }

  @Override
  public void close() throws IOException, SQLException {
    for (Connection connection : connections) {
      connection.close();
    }
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
