package dev.sherd.internal.commit.redo;

import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import java.io.ByteArrayOutputStream;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What an open transaction has changed on one shard, kept in that shard so that savepoints cover
 * it. It is emptied before the commit, and no other connection sees a row.
 *
 * <p>In {@code sherd_journal}, a row with an empty name switches the {@link Triggers} on. They add
 * a row with the table's {@code name} and a key, whose {@code width} is 0 for a rowid. Finished
 * entries wait in the shard's own {@link Records}, under an id that no commit has.
 */
record Journal(ShardConnection connection) {
  static final int KEY_COLUMNS = 16;
  private static final int PART_BYTES = 1 << 20;
  private static final long UNCOMMITTED = 0;

  /** Its order keeps each table's keys together, so that reading them never passes another's. */
  static final String TABLE =
      "sherd_journal (name text, "
          + keyColumns(KEY_COLUMNS).replace(",", " DEFAULT 0,")
          + " DEFAULT 0, width integer, PRIMARY KEY (name, "
          + keyColumns(KEY_COLUMNS)
          + ")) WITHOUT ROWID";

  /** Takes a record, a part at a time. */
  @FunctionalInterface
  interface Parts {
    void add(byte[] part) throws SQLException;
  }

  private record Changed(String table, RowKey key) {}

  /** Cuts a run of entries into parts. */
  private static final class PartWriter {
    private final ByteArrayOutputStream part = new ByteArrayOutputStream();
    private final Parts parts;

    PartWriter(Parts parts) {
      this.parts = parts;
    }

    void add(RedoEntry entry) throws SQLException {
      entry.writeTo(part);
      if (part.size() >= PART_BYTES) {
        flush();
      }
    }

    void flush() throws SQLException {
      if (part.size() > 0) {
        parts.add(part.toByteArray());
        part.reset();
      }
    }
  }

  static String keyColumns(int count) {
    return IntStream.rangeClosed(1, count).mapToObj(i -> "k" + i).collect(Collectors.joining(", "));
  }

  void open() throws SQLException {
    connection.update("INSERT OR IGNORE INTO sherd_journal (name) VALUES ('')");
  }

  void close() throws SQLException {
    suspend();
    Records.remove(connection, UNCOMMITTED);
  }

  /** Call it before a schema change, while the keys still lead to their rows. */
  void freeze() throws SQLException {
    images(this::store);
    connection.update("DELETE FROM sherd_journal WHERE name > ''");
  }

  void define(List<String> statements) throws SQLException {
    keep(
        statements.stream()
            .map(sql -> new RedoEntry(RedoEntry.Kind.DEFINE, sql, List.of()))
            .toList());
  }

  /** Whether the triggers have noted a row since the last {@link #freeze}. */
  boolean hasRows() throws SQLException {
    return after("") != null;
  }

  /** Switches the triggers off until {@link #open}, and forgets the rows that they have noted. */
  void suspend() throws SQLException {
    connection.update("DELETE FROM sherd_journal");
  }

  void keep(List<RedoEntry> entries) throws SQLException {
    PartWriter out = new PartWriter(this::store);
    for (RedoEntry entry : entries) {
      out.add(entry);
    }
    out.flush();
  }

  private void store(byte[] part) throws SQLException {
    Records.add(connection, UNCOMMITTED, connection.shard(), part);
  }

  /** Gives what {@link #freeze}, {@link #define} and {@link #keep} have kept. */
  void kept(Parts parts) throws SQLException {
    Records.read(connection, UNCOMMITTED, connection.shard(), parts);
  }

  /** Gives each changed row as it is now, so that a replay only stores values and cannot differ. */
  void images(Parts parts) throws SQLException {
    PartWriter out = new PartWriter(parts);
    for (Changed next = after(""); next != null; next = after(next.table)) {
      Changed changed = next;
      connection.forEach(
          ShardSql.of(
              connection.shard(), changed.key.joinedToJournal(changed.table), changed.table),
          row -> out.add(image(changed, row)));
    }
    out.flush();
  }

  private @Nullable Changed after(String table) throws SQLException {
    return connection.first(
        ShardSql.of(
            connection.shard(),
            "SELECT name, width FROM sherd_journal WHERE name > ? ORDER BY name LIMIT 1",
            table),
        row ->
            new Changed(
                row.getString(1),
                row.getInt(2) == 0
                    ? RowKey.BY_ROWID
                    : RowKey.of(connection.connection(), row.getString(1))));
  }

  private static RedoEntry image(Changed changed, ResultSet row) throws SQLException {
    int width = changed.key.names().size();
    if (row.getBoolean(1)) {
      return new RedoEntry(RedoEntry.Kind.DELETE, changed.table, Cells.read(row, 2, width));
    }
    int first = changed.key.isRowid() ? 2 : 2 + width;
    return new RedoEntry(
        RedoEntry.Kind.PUT,
        changed.table,
        Cells.read(row, first, row.getMetaData().getColumnCount() + 1 - first));
  }
}
