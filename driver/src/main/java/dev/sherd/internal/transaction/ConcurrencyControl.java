package dev.sherd.internal.transaction;

import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.transaction.deadlock.RowLocks;
import java.sql.SQLException;
import java.util.List;

/** The locks that Sherd adds to one transaction, so that its shards act as one database would. */
interface ConcurrencyControl {
  /** The transaction is about to write, or to read what it will write. */
  default void beforeWriting() throws SQLException {}

  /** Call it before each statement on a shard, and before the shard joins. */
  default void beforeUse(Access access) throws SQLException {}

  /**
   * Call it before each statement on a shard that has joined.
   *
   * @param highestLocked the highest shard on which the statement may take locks before it is done
   *     with this one; negative if it takes none
   */
  void afterJoin(
      ShardConnection connection,
      Access access,
      boolean joined,
      Footprint footprint,
      int highestLocked)
      throws SQLException;

  /** Runs a statement that locks one row exclusively, unless that is sure to deadlock. */
  default <T> T lockingRow(
      RowLocks.Row row, SqlWork<T> statement, TransactionManager.Found<T> found)
      throws SQLException {
    return statement.run();
  }

  /** Locks broadcast tables against other writers, on the connections that are given. */
  default void lockBroadcast(List<Long> tables, TransactionManager.Writers shards)
      throws SQLException {}

  /** Call it before a commit that may have to wait for a lock on this shard. */
  default void beforeCommit(ShardConnection connection) throws SQLException {}

  /** Call it before anything that could change the bounds of lock waits. Never fails. */
  default void liftBounds() {}

  /** The shards may have let go of locks. */
  default void rolledBackToSavepoint() {}

  /** All shards have left the transaction. Never fails. */
  default void shardsLeft() {}

  /** Whether it holds a lock that is none of a shard's. */
  default boolean holdsClusterLock() {
    return false;
  }

  default void releaseClusterLock() {}
}
