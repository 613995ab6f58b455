package dev.sherd.internal.pool;

import dev.sherd.internal.backend.RowStream;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The load that a connection has left open, so that its server stores one part while Sherd reads
 * the next. One that has failed stays, and so fails each later use until it is cancelled.
 */
final class OpenStream {
  private @Nullable RowStream stream;
  private String table = "";
  private List<String> names = List.of();
  private long sent;

  boolean isOpen() {
    return stream != null;
  }

  boolean takes(ShardSql sql) {
    return stream != null && table.equals(sql.sql());
  }

  /** The physical tables that an error is about. */
  List<String> names() {
    return names;
  }

  void open(ShardSql sql, RowStream opened) {
    stream = opened;
    table = sql.sql();
    names = sql.tables();
    sent = 0;
  }

  /** Returns how many of these rows count as stored. */
  long write(Argument.Streamed rows) throws SQLException {
    Objects.requireNonNull(stream).write(rows);
    if (!rows.continues()) {
      return end() - sent;
    }
    sent += rows.rows().size();
    return rows.rows().size();
  }

  long end() throws SQLException {
    long stored = Objects.requireNonNull(stream).end();
    stream = null;
    return stored;
  }

  void cancel() {
    if (stream != null) {
      stream.cancel();
      stream = null;
    }
  }
}
