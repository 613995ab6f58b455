package dev.sherd.internal.cluster.redo;

import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.plan.ShardSql;
import java.io.ByteArrayOutputStream;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What an open transaction has changed on one shard, kept in that shard's {@code sherd_journal} so
 * that savepoints cover it. It is emptied before the commit, and no other connection sees a row.
 *
 * <p>A first row switches the {@link Triggers} on. They add a row with the table's {@code name} and
 * a key, whose {@code width} is 0 for a rowid. A row with a {@code body} holds finished entries.
 */
record Journal(Link link) {
  static final int KEY_COLUMNS = 16;

  private static final int PART_BYTES = 1 << 20;
  private static final String KEYS =
      "SELECT DISTINCT name, width, "
          + keyColumns(KEY_COLUMNS)
          + " FROM sherd_journal WHERE name NOT NULL";

  /** Takes a record, a part at a time. */
  @FunctionalInterface
  interface Parts {
    void add(byte[] part) throws SQLException;
  }

  static String keyColumns(int count) {
    return IntStream.rangeClosed(1, count).mapToObj(i -> "k" + i).collect(Collectors.joining(", "));
  }

  /** Its rowid becomes last_insert_rowid(), so it is one that no key is likely to equal. */
  void open() throws SQLException {
    link.update("INSERT OR IGNORE INTO sherd_journal (_rowid_) VALUES (-7046029254386353131)");
  }

  void close() throws SQLException {
    link.update("DELETE FROM sherd_journal");
  }

  /** Call it before a schema change, while the keys still lead to their rows. */
  void freeze() throws SQLException {
    images(this::keep);
    link.update("DELETE FROM sherd_journal WHERE name NOT NULL");
  }

  void define(List<String> statements) throws SQLException {
    ByteArrayOutputStream part = new ByteArrayOutputStream();
    statements.forEach(sql -> new RedoEntry(RedoEntry.Kind.DEFINE, sql, List.of()).writeTo(part));
    keep(part.toByteArray());
  }

  private void keep(byte[] part) throws SQLException {
    link.update("INSERT INTO sherd_journal (body) VALUES (?)", (Object) part);
  }

  /** Gives what {@link #freeze} and {@link #define} have kept. */
  void kept(Parts parts) throws SQLException {
    link.forEach(
        ShardSql.of(
            link.shard(), "SELECT body FROM sherd_journal WHERE body NOT NULL ORDER BY _rowid_"),
        row -> parts.add(row.getBytes(1)));
  }

  /** Gives each changed row as it is now. So a replay computes nothing, and cannot differ. */
  void images(Parts parts) throws SQLException {
    ByteArrayOutputStream part = new ByteArrayOutputStream();
    Map<String, RowKey> keys = new HashMap<>();
    link.forEach(
        ShardSql.of(link.shard(), KEYS),
        row -> {
          String table = row.getString(1);
          int width = row.getInt(2);
          if (width > 0 && !keys.containsKey(table)) {
            keys.put(table, RowKey.of(link.connection(), table));
          }
          image(
                  table,
                  keys.getOrDefault(table, RowKey.BY_ROWID),
                  Cells.read(row, 3, Math.max(1, width)))
              .writeTo(part);
          if (part.size() >= PART_BYTES) {
            parts.add(part.toByteArray());
            part.reset();
          }
        });
    if (part.size() > 0) {
      parts.add(part.toByteArray());
    }
  }

  private RedoEntry image(String table, RowKey key, List<@Nullable Object> values)
      throws SQLException {
    List<@Nullable Object> row =
        link.first(
            Cells.statement(link, "SELECT *" + key.find(table, values), values),
            found -> Cells.read(found, 1, found.getMetaData().getColumnCount()));
    if (row == null) {
      return new RedoEntry(RedoEntry.Kind.DELETE, table, values);
    }
    if (key.isRowid()) {
      row.add(0, values.get(0));
    }
    return new RedoEntry(RedoEntry.Kind.PUT, table, row);
  }
}
