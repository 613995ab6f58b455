package dev.sherd.internal.pool;

import java.sql.SQLException;

/** Something to do on a connection to a shard, which has no result. */
@FunctionalInterface
public interface ShardTask {
  void on(ShardConnection connection) throws SQLException;
}
