package dev.sherd.internal.metadata;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;

/** What a commit protocol must hear of work that Sherd does on a shard by itself. */
public interface CommitHooks {
  /** Call it before a shard is used. It is next to free unless a commit is unfinished there. */
  void catchUp(int shard) throws SQLException;

  /**
   * Fails if the connection, which has written and not committed, overtook an unfinished commit.
   */
  default void requireCurrent(ShardConnection link) throws SQLException {}

  /** Runs a statement of a schema change. */
  default void define(ShardConnection link, String sql) throws SQLException {
    link.execute(sql);
  }

  /** Call it after the last statement of a schema change. */
  default void defined(ShardConnection link) throws SQLException {}

  /** Call it after a partition has been created. */
  default void created(ShardConnection link, ObjectName partition) throws SQLException {}
}
