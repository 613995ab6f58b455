package dev.sherd.internal.transaction;

import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Concurrency control for servers, which lock rows. It keeps a transaction out of a lasting
 * deadlock across servers, which no one server can see.
 *
 * <p>In any such cycle, some transaction waits on one shard while it holds locks on a higher one.
 * Only such waits are bounded; all others last as long as the backend lets them.
 */
final class ServerLocks implements ConcurrencyControl {
  /** DDL waits for whole transactions, and is costlier to run again than the other party. */
  private static final int DDL_FACTOR = 10;

  private final ServerCommits server;
  private final Metadata metadata;
  private final Duration timeout;
  private final Snapshots snapshots;
  private final boolean severalShards;
  private final Map<ShardConnection, Duration> bounded = new HashMap<>();
  private final Set<Long> lockedTables = new HashSet<>();
  private int highestLocked = -1;
  private boolean changesSchema;

  ServerLocks(ServerCommits server, Metadata metadata, Duration timeout, Snapshots snapshots) {
    this.server = server;
    this.metadata = metadata;
    this.timeout = timeout;
    this.snapshots = snapshots;
    this.severalShards = metadata.catalog().shards().length > 1;
  }

  @Override
  public void beforeUse(ShardConnection connection, Access access, boolean joins)
      throws SQLException {
    if (joins) {
      snapshots.beforeJoin(connection, access);
    }
  }

  @Override
  public void afterJoin(
      ShardConnection connection, Access access, boolean joined, Footprint footprint, int locksUpTo)
      throws SQLException {
    snapshots.requireSince(footprint.movedAt(), connection);
    // DDL waits for plain readers too, whose own waits are not bounded.
    changesSchema |= access == Access.SCHEMA;
    highestLocked = Math.max(highestLocked, locksUpTo);
    boundWaits(connection);
  }

  @Override
  public void beforeCommit(ShardConnection connection) throws SQLException {
    boundWaits(connection);
  }

  private void boundWaits(ShardConnection connection) throws SQLException {
    if (severalShards && (connection.shard() < highestLocked || changesSchema)) {
      if (!bounded.containsKey(connection)) {
        Duration longest = changesSchema ? timeout.multipliedBy(DDL_FACTOR) : timeout;
        connection.run(physical -> server.limitWaits(physical, longest));
        bounded.put(connection, longest);
      }
      connection.suspectDeadlockAfter(bounded.get(connection));
    }
  }

  /**
   * Locks each table on every shard, in order. Shard 0 releases its lock before the others commit,
   * so locking it alone would let the next writer read stale copies.
   */
  @Override
  public void lockBroadcast(List<Long> tables, TransactionManager.Writers shards)
      throws SQLException {
    List<Long> needed = tables.stream().filter(table -> !lockedTables.contains(table)).toList();
    if (severalShards && !needed.isEmpty()) {
      for (int shard : metadata.catalog().shards()) {
        ShardConnection connection = shards.of(shard);
        for (long table : needed) {
          metadata.tables().lockCopy(connection, table, server);
        }
      }
      lockedTables.addAll(needed);
    }
  }

  /** A connection that would keep its bound is discarded. */
  @Override
  public void liftBounds() {
    for (ShardConnection connection : bounded.keySet()) {
      connection.suspectDeadlockAfter(null);
      try {
        if (!connection.isBroken()) {
          connection.run(server::liftLimit);
        }
      } catch (SQLException e) {
        connection.discard();
      }
    }
    bounded.clear();
  }

  @Override
  public void rolledBackToSavepoint() {
    liftBounds();
    lockedTables.clear();
  }

  @Override
  public void shardsLeft() {
    rolledBackToSavepoint();
    highestLocked = -1;
    changesSchema = false;
  }
}
