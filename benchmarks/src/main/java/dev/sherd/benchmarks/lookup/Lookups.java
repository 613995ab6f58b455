package dev.sherd.benchmarks.lookup;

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
import java.util.Random;
import java.util.function.IntFunction;

/**
 * Times a look-up by a globally indexed column, beside one by the distribution key and one by a
 * column that each shard indexes for itself.
 *
 * <p>Properties: {@code runs}, and {@code cluster.url}, which names empty databases and leaves the
 * table there. The default is 16 SQLite files.
 */
public final class Lookups {
  private static final int ROWS = 100_000;
  private static final int LOOKUPS = 2000;
  private static final int SHARDS = 16;

  private Lookups() {}

  public static void main(String[] args) throws IOException, SQLException {
    String given = System.getProperty("cluster.url", "");
    try (TempFolder folder = new TempFolder()) {
      String url = given.isEmpty() ? folder.clusterUrl(SHARDS) : given;
      System.out.print(run(url, ROWS, LOOKUPS, Integer.getInteger("runs", 3)));
    }
  }

  static String run(String url, int rows, int lookups, int runs) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url)) {
      load(connection, rows);
      long start = System.nanoTime();
      execute(connection, "CREATE UNIQUE GLOBAL INDEX by_email ON users (email)");
      double buildSeconds = (System.nanoTime() - start) / 1e9;
      Random random = new Random(1);
      try (PreparedStatement byKey =
              connection.prepareStatement("SELECT id FROM users WHERE id = ?");
          PreparedStatement global =
              connection.prepareStatement("SELECT id FROM users WHERE email = ?");
          PreparedStatement local =
              connection.prepareStatement("SELECT id FROM users WHERE phone = ?")) {
        double[] micros =
            Turns.medians(
                List.of(
                    () -> find(byKey, random.nextInt(rows), id -> id),
                    () -> find(global, random.nextInt(rows), Lookups::text),
                    () -> find(local, random.nextInt(rows), Lookups::text)),
                lookups,
                runs);
        return "The index was built at %.0f rows a second.%n".formatted(rows / buildSeconds)
            + "%8.1f us         by key%n".formatted(micros[0])
            + "%8.1f us  %5.2f  by global index%n".formatted(micros[1], micros[1] / micros[0])
            + "%8.1f us  %5.2f  by local indexes%n".formatted(micros[2], micros[2] / micros[0]);
      }
    }
  }

  private static String text(int id) {
    return "user" + id + "@example.org";
  }

  private static void load(Connection connection, int rows) throws SQLException {
    execute(
        connection,
        "CREATE TABLE users (id int PRIMARY KEY, email varchar(40), phone varchar(40)) DISTRIBUTED BY HASH(id)");
    execute(connection, "CREATE INDEX by_phone ON users (phone)");
    try (PreparedStatement insert =
        connection.prepareStatement("INSERT INTO users VALUES (?, ?, ?)")) {
      for (int id = 0; id < rows; id++) {
        insert.setInt(1, id);
        insert.setString(2, text(id));
        insert.setString(3, text(id));
        insert.addBatch();
      }
      insert.executeBatch();
    }
  }

  private static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static void find(PreparedStatement query, int id, IntFunction<Object> value)
      throws SQLException {
    query.setObject(1, value.apply(id));
    try (ResultSet rows = query.executeQuery()) {
      if (!rows.next() || rows.getInt(1) != id || rows.next()) {
        throw new IllegalStateException("The look-up of user " + id + " went wrong.");
      }
    }
  }
}
