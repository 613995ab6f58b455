package dev.sherd.internal.backend.mysql;

import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.dialect.mysql.MySqlKind;
import dev.sherd.internal.sql.Argument.Fetched;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;

/**
 * Fills a MariaDB or MySQL scratch table with multi-row inserts. Its columns have the values'
 * types, so the values need no casts.
 *
 * @param textAsBytes whether the driver sends some strings as bytes, for want of a way to escape
 *     them
 */
record MySqlLoader(Connection connection, String table, Values values, boolean textAsBytes) {
  private static final int MOST_PARAMETERS = 30_000;
  private static final int MOST_ROWS = 2000;

  /** Well under max_allowed_packet, even after escaping. */
  private static final int MOST_CHARACTERS = 500_000;

  static final Setting IRREGULAR_DATES =
      Setting.restorable(
          "Sherd's irregular dates",
          "SET SESSION sql_mode = CONCAT(REGEXP_REPLACE(@@sql_mode, 'NO_ZERO_(IN_)?DATE|TRADITIONAL', ''), ',ALLOW_INVALID_DATES')",
          "SELECT CONCAT('SET SESSION sql_mode = ', QUOTE(@@sql_mode))");

  /** Statements to run under another SQL mode. */
  @FunctionalInterface
  interface Work {
    void run() throws SQLException;
  }

  static void withIrregularDates(Connection connection, Work work) throws SQLException {
    Undo relaxed = IRREGULAR_DATES.hold(connection);
    try (relaxed) {
      work.run();
    }
  }

  void load(List<Fetched[]> rows) throws SQLException {
    if (rows.stream().flatMap(Arrays::stream).anyMatch(MySqlKind.IRREGULAR_DATE::describes)) {
      withIrregularDates(connection, () -> insertAll(rows));
    } else {
      insertAll(rows);
    }
  }

  private void insertAll(List<Fetched[]> rows) throws SQLException {
    int from = 0;
    long characters = 0;
    for (int to = 1; to <= rows.size(); to++) {
      Fetched[] row = rows.get(to - 1);
      for (Fetched each : row) {
        characters +=
            each.value() instanceof String text
                ? text.length()
                : each.value() instanceof byte[] bytes ? bytes.length : Long.BYTES;
      }
      if (to == rows.size()
          || to - from == MOST_ROWS
          || (to - from + 1) * row.length > MOST_PARAMETERS
          || characters > MOST_CHARACTERS) {
        insert(rows.subList(from, to));
        from = to;
        characters = 0;
      }
    }
  }

  private void insert(List<Fetched[]> rows) throws SQLException {
    StringBuilder sql = new StringBuilder("INSERT INTO ").append(table).append(" VALUES ");
    for (Fetched[] row : rows) {
      for (int i = 0; i < row.length; i++) {
        sql.append(i == 0 ? '(' : ',')
            .append(
                textAsBytes && row[i].value() instanceof String ? "CONVERT(? USING utf8mb4)" : "?");
      }
      sql.append("),");
    }
    try (PreparedStatement insert =
        connection.prepareStatement(sql.substring(0, sql.length() - 1))) {
      int index = 1;
      for (Fetched[] row : rows) {
        for (Fetched value : row) {
          values.bind(insert, index++, value);
        }
      }
      insert.executeUpdate();
    }
  }
}
