package dev.sherd.internal.backend;

import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.error.SqlWork;
import java.sql.SQLException;
import java.util.List;

/**
 * How one database's writes, batches and upserts behave, which Sherd reproduces over the shards.
 */
public interface WriteRules {
  /** Whether a batch stops at its first failure and keeps the entries before it. */
  default boolean batchKeepsEarlierEntries() {
    return false;
  }

  /**
   * Whether a batch of one-row inserts should be sent as multi-row inserts. It may only if each row
   * is then either inserted or an error, and replaces no other. The entries get no counts of their
   * own, and a redo record may repeat the statements.
   *
   * @param shard gives a connection to a shard that has the table
   */
  default boolean combinesBatchRows(Table table, SqlWork<CachedStatements> shard)
      throws SQLException {
    return false;
  }

  /** Whether the backend commits the open transaction by itself before this statement. */
  default boolean commitsBefore(String sql) {
    return false;
  }

  /** Whether an auto-commit statement would behave the same in a transaction of its own. */
  default boolean canRunInTransaction(String sql, int fetchSize) {
    // The commit would close a result that streams.
    return fetchSize == 0;
  }

  /** The unique keys in the order in which an upsert looks for a conflict. */
  default List<Index> conflictOrder(Table table, List<Index> keys) {
    return keys;
  }

  /** Whether the update count of a REPLACE includes the rows that it deleted. */
  default boolean countsReplacedRows() {
    return true;
  }

  /** Whether an upsert of one row with this update count may have changed an existing row. */
  default boolean mayHaveUpdated(long count) {
    return count > 0;
  }

  /** Whether a row that an upsert changes counts as two. */
  default boolean countsUpsertedRowsTwice() {
    return false;
  }

  /** Whether it is an error for one upsert to write the same row twice. */
  default boolean upsertsRowOnce() {
    return false;
  }

  /** The message of a unique key's violation, reworded for a primary key. */
  default String asPrimaryKeyViolation(String message) {
    return message;
  }

  /** Whether the count of an UPDATE has the rows that it found and left as they were. */
  default boolean countsUnchangedRows() {
    return true;
  }
}
