package dev.sherd.internal.commit.redo;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;

/**
 * The triggers that note changed rows in the {@link Journal}. They see what no statement's text
 * tells: cascades, and the rows that REPLACE deletes. Shard 0 has none, since it is never replayed.
 *
 * <p>They are permanent, since making a temporary one would abort the connection's open results.
 */
final class Triggers {
  private static final List<String> METADATA_TABLES =
      List.of(
          "sherd_shard", "sherd_catalog", "sherd_partition", "sherd_partition_use", "sherd_window");

  /** Of a table's triggers, one stands for all three, unless the table has been renamed. */
  private static final String TABLES_AND_TRIGGERS =
      """
      SELECT type = 'table', name, tbl_name, CASE type WHEN 'table' THEN instr(lower(sql), '_rowid_') END
      FROM sqlite_master
      WHERE type = 'table' OR (type = 'trigger' AND name GLOB 'sherd_[iud]_*'
        AND (name GLOB 'sherd_i_*' OR substr(name, 9) <> tbl_name))
      """;

  private Triggers() {}

  /** The statements that give each table its triggers, after tables were created or renamed. */
  static List<String> toUpdate(Connection connection) throws SQLException {
    List<String> statements = new ArrayList<>();
    List<String> tables = new ArrayList<>();
    Set<String> journaled = new HashSet<>();
    Jdbc.forEach(
        connection,
        TABLES_AND_TRIGGERS,
        row -> {
          String name = row.getString(2);
          String table = row.getString(3);
          if (!row.getBoolean(1)) {
            if (name.substring("sherd_i_".length()).equals(table)) {
              journaled.add(table);
            } else {
              statements.add("DROP TRIGGER " + RowKey.quote(name));
            }
          } else if (METADATA_TABLES.contains(table) || PhysicalNames.isPhysical(table)) {
            tables.add(table);
            if (row.getBoolean(4)) {
              requireRowidVisible(connection, table);
            }
          }
        });
    for (String table : tables) {
      if (!journaled.contains(table)) {
        statements.addAll(toCreate(connection, table));
      }
    }
    return statements;
  }

  private static void requireRowidVisible(Connection connection, String table) throws SQLException {
    String sql = "SELECT 1 FROM pragma_table_xinfo(?) WHERE name = '_rowid_' COLLATE NOCASE";
    if (Jdbc.first(connection, row -> true, sql, table) != null) {
      throw SqlState.REFUSED.error(
          "A column named _rowid_ hides the key by which Sherd recovers the rows of "
              + table
              + ". Choose another name.");
    }
  }

  static List<String> toCreate(Connection connection, String table) throws SQLException {
    RowKey key = RowKey.of(connection, table);
    if (key.columns().size() > Journal.KEY_COLUMNS) {
      throw SqlState.PAST_LIMIT.error(
          "The primary key of a WITHOUT ROWID table, "
              + table
              + ", can have at most "
              + Journal.KEY_COLUMNS
              + " columns. Leave out WITHOUT ROWID.");
    }
    return List.of(
        trigger("i", "INSERT", table, key, "new"),
        trigger("u", "UPDATE", table, key, "old", "new"),
        trigger("d", "DELETE", table, key, "old"));
  }

  private static String trigger(
      String letter, String event, String table, RowKey key, String... versions) {
    StringJoiner rows = new StringJoiner(", ");
    for (String version : versions) {
      StringJoiner row = new StringJoiner(", ", "(", ")");
      row.add("'" + table.replace("'", "''") + "'").add(Integer.toString(key.columns().size()));
      key.names().forEach(name -> row.add(version + "." + name));
      rows.add(row.toString());
    }
    return "CREATE TRIGGER IF NOT EXISTS "
        + RowKey.quote("sherd_" + letter + "_" + table)
        + " AFTER "
        + event
        + " ON "
        + RowKey.quote(table)
        + " WHEN EXISTS (SELECT 1 FROM sherd_journal) BEGIN INSERT INTO sherd_journal (name, width, "
        + Journal.keyColumns(key.names().size())
        + ") VALUES "
        + rows
        + " ON CONFLICT DO NOTHING; END";
  }
}
