package dev.sherd.internal.pool;

import dev.sherd.internal.backend.BehindPooler;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.Undo;
import java.sql.SQLException;

/** A shard's schema lock, for work that takes several transactions. */
public final class SchemaLock {
  private SchemaLock() {}

  /** Takes it for this connection's work, until the result is closed. */
  public static Undo hold(ShardConnection connection) throws SQLException {
    Storage storage = connection.pool.backend.storage();
    if (!(connection.connection() instanceof BehindPooler)) {
      return connection.hold(storage::holdSchema);
    }
    // No lock of a session would stay with this connection, so another keeps a transaction open.
    ShardConnection holder = connection.pool.cluster.borrow(connection.shard(), connection.state());
    try {
      holder.begin();
      holder.keepAlive();
      holder.run(storage::lockSchema);
      return holder::close;
    } catch (SQLException | RuntimeException e) {
      holder.close();
      throw e;
    }
  }
}
