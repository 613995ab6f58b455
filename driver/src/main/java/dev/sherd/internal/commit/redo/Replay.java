package dev.sherd.internal.commit.redo;

import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Applies a redo record, in a transaction with foreign keys and checks off. */
final class Replay {
  private final ShardConnection connection;
  private final Map<String, Layout> layouts = new HashMap<>();

  /**
   * A table as it is at this point of the record.
   *
   * @param columns one for each value of a row; empty for a generated column
   */
  private record Layout(RowKey key, List<String> columns) {}

  Replay(ShardConnection connection) {
    this.connection = connection;
  }

  void apply(byte[] part) throws SQLException {
    ByteBuffer entries = ByteBuffer.wrap(part);
    while (entries.hasRemaining()) {
      RedoEntry entry = RedoEntry.readFrom(entries);
      switch (entry.kind()) {
        case DEFINE -> {
          connection.execute(entry.subject());
          layouts.clear();
        }
        case INSERT ->
            connection.update(Cells.statement(connection, entry.subject(), entry.values()).once());
        case PUT -> put(entry.subject(), entry.values());
        case DELETE ->
            connection.update(
                Cells.statement(
                    connection,
                    "DELETE" + layout(entry.subject()).key.find(entry.subject(), entry.values()),
                    entry.values()));
      }
    }
  }

  /** A row that REPLACE deletes was changed by the commit too, so its own entry restores it. */
  private void put(String table, List<@Nullable Object> row) throws SQLException {
    List<String> columns = layout(table).columns;
    StringJoiner names = new StringJoiner(", ", " (", ")");
    StringJoiner markers = new StringJoiner(", ", " VALUES (", ")");
    List<@Nullable Object> values = new ArrayList<>();
    for (int i = 0; i < row.size(); i++) {
      if (!columns.get(i).isEmpty()) {
        names.add(columns.get(i));
        markers.add(Cells.marker(row.get(i)));
        values.add(row.get(i));
      }
    }
    connection.update(
        Cells.statement(
            connection, "INSERT OR REPLACE INTO " + RowKey.quote(table) + names + markers, values));
  }

  private Layout layout(String table) throws SQLException {
    Layout layout = layouts.get(table);
    if (layout == null) {
      RowKey key = connection.call(physical -> RowKey.of(physical, table));
      List<String> columns = new ArrayList<>(key.isRowid() ? key.names() : List.of());
      connection.forEach(
          ShardSql.of(connection.shard(), "SELECT name, hidden FROM pragma_table_xinfo(?)", table),
          row -> columns.add(row.getBoolean(2) ? "" : RowKey.quote(row.getString(1))));
      layout = new Layout(key, columns);
      layouts.put(table, layout);
    }
    return layout;
  }
}
