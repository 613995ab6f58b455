package dev.sherd;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * A connection to a whole cluster. Get it with {@code connection.unwrap(SherdConnection.class)},
 * which also works through a pool.
 *
 * <p>One thread may use it at a time. Only {@link Connection#abort} and {@link Statement#cancel}
 * may be called from another.
 */
public interface SherdConnection extends Connection {
  /**
   * Returns the number of shards in the cluster.
   *
   * @throws SQLException if the connection is closed
   */
  int shardCount() throws SQLException;
}
