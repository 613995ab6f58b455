package dev.sherd.internal.transaction;

import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/**
 * One transaction's snapshots of its servers. Each server takes its own, so this refuses what only
 * a common one could make right.
 */
final class Snapshots {
  private final Metadata metadata;
  private final Transaction transaction;

  /** For each shard, a catalog version that its snapshot is known to include. */
  private final Map<ShardConnection, Long> seen = new HashMap<>();

  Snapshots(Metadata metadata, Transaction transaction) {
    this.metadata = metadata;
    this.transaction = transaction;
  }

  void beforeJoin(ShardConnection connection, Access access) throws SQLException {
    if (transaction.hasJoined()
        && access != Access.SCHEMA
        && transaction.isolation(connection) == Isolation.SERIALIZABLE) {
      throw SqlState.REFUSED.error(
          "A SERIALIZABLE transaction cannot use a second shard, since no snapshot spans shards."
              + " Keep it to one distribution key, or lower the isolation level.");
    }
    seen.put(connection, metadata.catalog().catalogVersion(connection.shard()));
  }

  /**
   * A snapshot from before a move would miss the rows that came, and show those that went.
   *
   * @param version the catalog version at which the statement's rows last moved
   */
  void requireSince(long version, ShardConnection connection) throws SQLException {
    if (version > 0
        && seen.getOrDefault(connection, 0L) < version
        && transaction.isolation(connection).keepsSnapshot()) {
      long found = metadata.tables().versions(connection).catalog();
      if (found < version) {
        throw new StaleCatalogException(
            "Rows have been moved since this transaction took its snapshot.");
      }
      seen.put(connection, found);
    }
  }
}
