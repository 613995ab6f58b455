package dev.sherd.internal.backend;

import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.result.Cursor;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** How a backend and its driver report generated keys and the last insert id. */
public interface GeneratedKeys {
  /** In place of a key, where there is none. */
  long NONE = Long.MIN_VALUE;

  /** Finds out what one insert did. Ask it straight after the insert, with its update count. */
  @FunctionalInterface
  interface Watch {
    /** The last insert id that the statement set, or {@link #NONE}. */
    long key(long count) throws SQLException;

    /** Whether an upsert of one row inserted it, and did not update another. */
    default boolean inserted(long count) throws SQLException {
      return key(count) != NONE;
    }
  }

  /**
   * Call it just before the insert runs on this connection.
   *
   * @param current a last insert id that the caller has already and need not be told; or {@link
   *     #NONE}
   */
  default Watch watch(CachedStatements connection, ShardSql insert, long current)
      throws SQLException {
    return count -> NONE;
  }

  /**
   * The last insert id after one more row of a statement.
   *
   * @param earlier the one after the rows before, or {@link #NONE}
   * @param generated whether the key was generated, and not given
   */
  default long lastInsertId(long earlier, long key, boolean generated) {
    return earlier == NONE && generated ? key : earlier;
  }

  /** Whether a row has a key to report even if its table declares none. */
  default boolean areImplicit() {
    return false;
  }

  /**
   * Whether keys are just the rows of RETURNING, be it the statement's own. There is then no last
   * insert id to keep.
   */
  default boolean areReturnedRows() {
    return false;
  }

  /** Whether the driver reports the keys. If not, they come from {@link #withReturning}. */
  default boolean comeFromDriver() {
    return true;
  }

  /** The insert with a RETURNING clause for its keys; null if it needs none or cannot have one. */
  default @Nullable ShardSql withReturning(
      CachedStatements connection, ShardSql insert, KeyRequest keys) {
    return null;
  }

  /** What to ask the driver for, for a statement that is passed through. */
  default KeyRequest forDriver(KeyRequest asked, boolean inserts) {
    return asked;
  }

  /** The keys of an insert for which the driver reports none; null if there are none either. */
  default @Nullable Cursor fromLastInsertId(long key) {
    return null;
  }

  /**
   * As {@link #watch}, for an upsert of one row whose key Sherd has filled. Ask first whether it
   * was inserted; if not, its key is that of the old row, where the backend's driver would give
   * that.
   */
  default Watch watchUpsert(CachedStatements connection, ShardSql upsert, @Nullable Object newKey)
      throws SQLException {
    return watch(connection, upsert, NONE);
  }
}
