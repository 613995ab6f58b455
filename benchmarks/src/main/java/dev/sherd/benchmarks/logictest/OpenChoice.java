package dev.sherd.benchmarks.logictest;

import dev.sherd.benchmarks.logictest.Step.Query;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;

/**
 * Tells whether an answer differs only by a choice that SQL leaves open, such as the row that
 * supplies a bare column under GROUP BY. The query's shape excuses nothing: plain SQLite must give
 * that very answer once its rows are shuffled.
 */
final class OpenChoice {
  private static final int MAX_SHUFFLES = 1000;
  private static final int MAX_ROWS_MOVED = 100_000;
  private static final int PRIME = Integer.MAX_VALUE;

  private OpenChoice() {}

  static boolean explains(Connection plain, Query query, Answer actual) throws SQLException {
    Random random = new Random(query.line());
    try (Statement statement = plain.createStatement()) {
      List<String> tables = tablesNamedIn(statement, query.sql());
      statement.execute("SAVEPOINT shuffle");
      try {
        int moved = 0;
        for (int i = 0; i < MAX_SHUFFLES && moved < MAX_ROWS_MOVED; i++) {
          for (String table : tables) {
            moved += shuffle(statement, table, random);
          }
          if (Answer.of(plain, query).equals(actual)) {
            return true;
          }
        }
        return false;
      } finally {
        statement.execute("ROLLBACK TO shuffle");
        statement.execute("RELEASE shuffle");
      }
    }
  }

  /** Leaves out tables with triggers, which a shuffle would fire. */
  private static List<String> tablesNamedIn(Statement statement, String sql) throws SQLException {
    List<String> tables = new ArrayList<>();
    try (ResultSet names =
        statement.executeQuery(
            """
            SELECT name FROM sqlite_schema WHERE type = 'table' AND sql NOT LIKE '%WITHOUT ROWID%'
            EXCEPT SELECT tbl_name FROM sqlite_schema WHERE type = 'trigger'
            """)) {
      while (names.next()) {
        String name = names.getString(1);
        if (Pattern.compile("(?i)\\b" + Pattern.quote(name) + "\\b").matcher(sql).find()) {
          tables.add('"' + name.replace("\"", "\"\"") + '"');
        }
      }
    }
    return tables;
  }

  /** Orders by a seeded hash, since SQLite's random() would make runs differ. */
  private static int shuffle(Statement statement, String table, Random random) throws SQLException {
    statement.execute(
        "CREATE TEMP TABLE shuffled AS SELECT * FROM %s ORDER BY ((rowid * %d + %d) * rowid) %% %d"
            .formatted(table, random.nextInt(PRIME), random.nextInt(PRIME), PRIME));
    statement.execute("DELETE FROM " + table);
    int rows = statement.executeUpdate("INSERT INTO " + table + " SELECT * FROM temp.shuffled");
    statement.execute("DROP TABLE temp.shuffled");
    return rows;
  }
}
