package dev.sherd.internal.transaction;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.metadata.MetadataTables;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.List;

/**
 * Makes SERIALIZABLE hold across shards.
 *
 * <p>InnoDB locks all that such a transaction reads, and every shard keeps those locks until the
 * writers have committed, so nothing is left to do. PostgreSQL orders each shard's transactions,
 * but two shards could choose opposite orders. So a transaction that has used several writes one
 * row, the ticket, on each: the ticket method of Georgakopoulos, Rusinkiewicz and Sheth. One that
 * wrote nothing only reads the tickets, since such transactions take their snapshots one at a time.
 */
record Serializer(TransactionServices services) {
  /** The ticket is the lock row of a broadcast table that cannot exist. */
  private static final long TICKET = 0;

  private boolean usesTickets() {
    return services.rules().writesSee() == TransactionRules.WritesSee.SNAPSHOT;
  }

  /**
   * Refuses a serializable transaction its second shard, if its commit could not keep the level.
   */
  void requireKept(boolean writes, boolean atomic) throws SQLException {
    String obstacle = services.commits().obstacle();
    String cause = null;
    if (services.options().visibility() == Options.Visibility.SHARD) {
      cause = "no snapshot spans shards under sherd.visibility=shard.";
    } else if (!services.usesGates()) {
      cause = "no snapshot spans shards until the cluster has been upgraded to format 2.";
    } else if (writes && !atomic && usesTickets()) {
      cause = obstacle != null ? obstacle : "it writes, and sherd.commit is not atomic.";
    }
    if (cause != null && services.backend().locksRows()) {
      throw SqlState.REFUSED.error(
          "A SERIALIZABLE transaction cannot use a second shard, since "
              + cause
              + " Keep it to one distribution key, or lower the isolation level.");
    }
  }

  /**
   * Call it before the commit. Returns whether it has written the shards.
   *
   * @param used in rising order
   */
  boolean takeTickets(List<ShardConnection> used, boolean writes) throws SQLException {
    MetadataTables tables = services.metadata().tables();
    for (ShardConnection connection : usesTickets() ? used : List.<ShardConnection>of()) {
      if (writes) {
        tables.lockCopy(connection, TICKET, requireNonNull(services.backend().serverCommits()));
      } else {
        tables.readCopyLock(connection, TICKET);
      }
    }
    return writes && usesTickets();
  }
}
