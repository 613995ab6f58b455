package dev.sherd.internal.commit.redo;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;

/** The rowid of a SQLite connection's last insert. */
public final class LastRowId {
  /** What {@link #clear} leaves. */
  public static final long NONE = Long.MIN_VALUE;

  private static final ShardSql QUERY = ShardSql.of(0, "SELECT last_insert_rowid()");

  private LastRowId() {}

  public static long of(ShardConnection link) throws SQLException {
    return requireNonNull(link.first(QUERY, row -> row.getLong(1)));
  }

  /**
   * Makes the next insert show, even if its rowid equals the last one, which was another table's.
   * Only an insert sets the value, so the link must be in a transaction.
   */
  public static void clear(ShardConnection link) throws SQLException {
    link.update("INSERT INTO sherd_redo (_rowid_, id, shard, body) VALUES (?, 0, 0, x'')", NONE);
    link.update("DELETE FROM sherd_redo WHERE _rowid_ = ?", NONE);
  }
}
