package dev.sherd.internal.metadata;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;

/** How Sherd's own work on a shard keeps in step with the commit protocol. */
public interface CommitHooks {
  /** Call it before a shard is used. It finishes a commit that was cut off there, if any. */
  void catchUp(int shard) throws SQLException;

  /**
   * Fails if the connection's open transaction wrote before an earlier commit had reached the
   * shard.
   */
  default void requireCurrent(ShardConnection connection) throws SQLException {}

  /** Fails if the shard lacks a table of the protocol, which then does without it. */
  default void checkTables(ShardConnection connection) throws SQLException {}

  /** Runs a statement of a schema change. */
  default void define(ShardConnection connection, String sql) throws SQLException {
    connection.execute(sql);
  }

  /** Call it after the last statement of a schema change. */
  default void defined(ShardConnection connection) throws SQLException {}

  /** Call it after a partition has been created. */
  default void created(ShardConnection connection, ObjectName partition) throws SQLException {}
}
