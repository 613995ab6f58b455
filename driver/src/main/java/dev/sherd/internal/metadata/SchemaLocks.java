package dev.sherd.internal.metadata;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.pool.ConnectionPool;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The lock of each shard that keeps changes of its schema and partitions apart, across JVMs. */
public record SchemaLocks(ConnectionPool pool, Storage storage, CommitHooks commits) {
  /**
   * Runs a short task in a transaction of its own that holds the shard's lock.
   *
   * @param lockTimeout how long to wait for any lock
   */
  public <T> T holding(int shard, Duration lockTimeout, ConnectionPool.Work<T> work)
      throws SQLException {
    return pool.use(
        shard,
        lockTimeout,
        connection -> {
          List<Undo> held = new ArrayList<>();
          try {
            return connection.transact(
                physical -> {
                  held.add(connection.hold(storage::lockSchema));
                  commits.requireCurrent(connection);
                  return work.on(connection);
                });
          } finally {
            held.forEach(Jdbc::discard);
          }
        });
  }
}
