package dev.sherd.benchmarks.bulk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.benchmarks.RawShards;
import dev.sherd.benchmarks.TempFolder;
import dev.sherd.benchmarks.Turns;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/**
 * Times statements that are large in some way, on a cluster and on one plain database. COPY and
 * CREATE TABLE are also timed on the {@link RawShards}.
 *
 * <p>Properties: {@code runs}, and {@code cluster.url} and {@code plain.url}, which name empty
 * databases and leave the tables there. The default is four SQLite files and one.
 */
public final class LargeStatements {
  private static final String COLUMNS = " (id int PRIMARY KEY, name varchar(40), n int)";

  private final Connection cluster;
  private final Connection plain;
  private final RawShards shards;
  private final int runs;
  private final StringBuilder report = new StringBuilder();
  private int columns;
  private int names;

  /** One repetition, on either side. */
  @FunctionalInterface
  private interface Scenario {
    void run(Connection side) throws SQLException, IOException;
  }

  LargeStatements(Connection cluster, Connection plain, RawShards shards, int runs) {
    this.shards = shards;
    this.cluster = cluster;
    this.plain = plain;
    this.runs = runs;
  }

  public static void main(String[] args) throws IOException, SQLException {
    String given = System.getProperty("cluster.url", "");
    try (TempFolder folder = new TempFolder();
        Connection cluster = DriverManager.getConnection(clusterUrl(given, folder));
        RawShards shards = new RawShards(clusterUrl(given, folder));
        Connection plain =
            DriverManager.getConnection(
                given.isEmpty()
                    ? folder.plainUrl() + "&limit_sql_length=100000000"
                    : System.getProperty("plain.url"))) {
      System.out.print(
          new LargeStatements(cluster, plain, shards, Integer.getInteger("runs", 3)).run(100_000));
    }
  }

  private static String clusterUrl(String given, TempFolder folder) {
    return given.isEmpty() ? folder.clusterUrl(4) : given;
  }

  String run(int rows) throws SQLException {
    boolean postgres = plain.isWrapperFor(PGConnection.class);
    for (Connection side : List.of(cluster, plain)) {
      execute(side, "CREATE TABLE item" + COLUMNS);
    }
    String empty = postgres ? "TRUNCATE item" : "DELETE FROM item";
    String insert =
        "INSERT INTO item VALUES " + each(rows, i -> "(" + i + ", 'n" + i + "', 1)", ",");
    compare(
        "INSERT of " + rows + " rows",
        side -> {
          execute(side, empty);
          require(execute(side, insert) == rows);
        });
    String union = each(500, i -> "SELECT name FROM item WHERE id = " + i % rows, " UNION ALL ");
    compare("UNION ALL of 500 point selects", side -> require(count(side, union) == 500));

    if (postgres) {
      byte[] data =
          each(5 * rows, i -> i + "\tthe name of item " + i + "\t" + i % 97 + "\n", "")
              .getBytes(UTF_8);
      shards.executeOnEach("CREATE TABLE by_hand" + COLUMNS);
      compare(
          "COPY of " + 5 * rows + " rows",
          side -> {
            execute(side, empty);
            CopyManager copy = side.unwrap(PGConnection.class).getCopyAPI();
            require(
                copy.copyIn("COPY item FROM STDIN", new ByteArrayInputStream(data)) == 5L * rows);
          },
          () -> {
            shards.executeOnEach("TRUNCATE by_hand");
            require(shards.copy("by_hand", data) == 5L * rows);
          });
    } else if (plain.getMetaData().getDatabaseProductName().equals("SQLite")) {
      addColumn(rows * 36 / 100_000);
      addColumn(rows * 365 / 100_000);
    }
    int tables = Math.max(1, rows / 1000);
    compare(
        "CREATE of " + tables + " tables",
        side -> {
          for (int i = 0; i < tables; i++) {
            execute(side, "CREATE TABLE made" + ++names + COLUMNS);
          }
        },
        () -> {
          for (int i = 0; i < tables; i++) {
            shards.executeOnEach("CREATE TABLE by_hand" + ++names + COLUMNS);
          }
        });
    return report.toString();
  }

  /** The plain file has a table for each partition of one shard, and alters them one by one. */
  private void addColumn(int partitions) throws SQLException {
    String table = "day" + partitions;
    execute(
        cluster,
        "CREATE TABLE "
            + table
            + " (id int, d int NOT NULL) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(d)");
    execute(
        cluster,
        "INSERT INTO "
            + table
            + " VALUES "
            + each(8 * partitions, i -> "(" + i % 8 + ", " + i / 8 + ")", ","));
    execute(
        plain,
        "BEGIN;"
            + each(
                partitions,
                i -> "CREATE TABLE " + table + "_" + i + " (id int, d int NOT NULL);",
                "")
            + "COMMIT");
    compare(
        "ADD COLUMN at " + partitions + " partitions",
        side -> {
          String add = " ADD COLUMN c" + columns++ + " int;";
          execute(
              side,
              side.equals(cluster)
                  ? "ALTER TABLE " + table + add
                  : "BEGIN;"
                      + each(partitions, i -> "ALTER TABLE " + table + "_" + i + add, "")
                      + "COMMIT");
        });
  }

  private void compare(String title, Scenario scenario, Turns.Work... byHand) throws SQLException {
    List<Turns.Work> contenders =
        new ArrayList<>(List.of(on(plain, scenario), on(cluster, scenario)));
    contenders.addAll(List.of(byHand));
    double[] micros = Turns.medians(contenders, 1, runs);
    report.append(
        "%8.1f ms %8.1f ms %6.2f  %s%s%n"
            .formatted(
                micros[0] / 1000,
                micros[1] / 1000,
                micros[1] / micros[0],
                title,
                byHand.length == 0 ? "" : ", by hand %.2f".formatted(micros[2] / micros[0])));
  }

  private static Turns.Work on(Connection side, Scenario scenario) {
    return () -> {
      try {
        scenario.run(side);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  private static String each(int count, IntFunction<String> text, String separator) {
    StringBuilder all = new StringBuilder();
    for (int i = 0; i < count; i++) {
      all.append(i == 0 ? "" : separator).append(text.apply(i));
    }
    return all.toString();
  }

  private static int execute(Connection side, String sql) throws SQLException {
    try (Statement statement = side.createStatement()) {
      return statement.executeUpdate(sql);
    }
  }

  private static int count(Connection side, String query) throws SQLException {
    try (Statement statement = side.createStatement();
        ResultSet result = statement.executeQuery(query)) {
      int rows = 0;
      while (result.next()) {
        rows++;
      }
      return rows;
    }
  }

  private static void require(boolean right) {
    if (!right) {
      throw new IllegalStateException("A wrong result");
    }
  }
}
