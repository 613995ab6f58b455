package dev.sherd.internal.transaction;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.pool.DeadlockPart;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.deadlock.RowLocks;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Concurrency control for servers, which lock rows. The {@link DeadlockDetector} ends the deadlocks
 * that no one server can see.
 *
 * <p>Where it may not see the servers' waits, a timeout must. In any such cycle, some transaction
 * waits on one shard while it holds locks on a higher one. Only such waits are then bounded.
 */
final class ServerLocks implements ConcurrencyControl {
  /** DDL waits for whole transactions, and is costlier to run again than the other party. */
  private static final int DDL_FACTOR = 10;

  private final TransactionServices services;
  private final ServerCommits server;
  private final Metadata metadata;
  private final Transaction transaction;
  private final boolean severalShards;
  private final boolean boundsWaits;
  private final Map<ShardConnection, Duration> bounded = new HashMap<>();
  private final Set<Long> lockedTables = new HashSet<>();

  /** The connections that may hold only shared locks, and whether their server can name them. */
  private final Map<ShardConnection, Boolean> sharers = new HashMap<>();

  private RowLocks.@Nullable Owner rows;
  private int highestLocked = -1;
  private boolean changesSchema;

  ServerLocks(TransactionServices services, Transaction transaction) {
    this.services = services;
    this.server = requireNonNull(services.backend().serverCommits());
    this.metadata = services.metadata();
    this.transaction = transaction;
    this.severalShards = metadata.catalog().shards().length > 1;
    this.boundsWaits = severalShards && !requireNonNull(services.detector()).seesWaits();
  }

  @Override
  public void afterJoin(
      ShardConnection connection, Access access, boolean joined, Footprint footprint, int locksUpTo)
      throws SQLException {
    if (joined) {
      transaction.snapshots().joined(connection);
    }
    transaction.snapshots().requireSince(footprint.movedAt(), connection);
    // DDL waits for plain readers too, whose own waits are not bounded.
    changesSchema |= access == Access.SCHEMA;
    highestLocked = Math.max(highestLocked, locksUpTo);
    boundWaits(connection);
    if (footprint.kind() == Footprint.Kind.SHARING_QUERY
        || (footprint.kind() == Footprint.Kind.QUERY && locksUpTo >= 0)) {
      sharers.putIfAbsent(connection, false);
    }
    if (!sharers.isEmpty() && !boundsWaits && transaction.connections().size() > 1) {
      identifySharers();
    }
  }

  private void identifySharers() throws SQLException {
    String identifying = transaction.mayWrite() ? server.waits().identifying() : null;
    for (Map.Entry<ShardConnection, Boolean> sharer : sharers.entrySet()) {
      if (identifying != null && !sharer.setValue(true)) {
        sharer.getKey().update(identifying);
      }
    }
  }

  @Override
  public <T> T lockingRow(RowLocks.Row row, SqlWork<T> statement, TransactionManager.Found<T> found)
      throws SQLException {
    RowLocks.Owner owner = rows != null ? rows : services.rowLocks().newOwner();
    rows = owner;
    if (!owner.request(row)) {
      services.statistics().deadlock();
      throw new Failure(FailureKind.CONFLICT, row.shard())
          .raise(DeadlockPart.FOUND, SqlState.ROLLED_BACK.code(), 0, null);
    }
    boolean locked = false;
    try {
      T result = statement.run();
      locked = found.in(result);
      return result;
    } finally {
      owner.finish(row, locked);
    }
  }

  @Override
  public void beforeCommit(ShardConnection connection) throws SQLException {
    highestLocked = Math.max(highestLocked, transaction.written().all().length() - 1);
    boundWaits(connection);
  }

  private void boundWaits(ShardConnection connection) throws SQLException {
    if (boundsWaits && (connection.shard() < highestLocked || changesSchema)) {
      if (!bounded.containsKey(connection)) {
        Duration timeout = services.options().deadlockTimeout();
        Duration longest = changesSchema ? timeout.multipliedBy(DDL_FACTOR) : timeout;
        connection.run(physical -> server.limitWaits(physical, longest));
        bounded.put(connection, longest);
      }
      connection.deadlocks().suspectAfter(bounded.get(connection));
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
      connection.deadlocks().suspectAfter(null);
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
    if (rows != null) {
      rows.release();
    }
  }

  @Override
  public void shardsLeft() {
    rolledBackToSavepoint();
    sharers.clear();
    highestLocked = -1;
    changesSchema = false;
  }
}
