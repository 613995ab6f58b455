package dev.sherd.internal.commit.twophase;

import dev.sherd.internal.backend.BranchId;
import dev.sherd.internal.backend.Branches;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerGate;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.FailureLog;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.sql.Limits;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finishes the branches that their coordinators left, and deletes the decisions that no branch
 * needs any more. Any JVM may do either at any time; timing affects only how soon, never the
 * outcome.
 */
final class Recovery {
  private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);
  private static final Duration LOCK_TIMEOUT = Duration.ofMillis(200);

  private final ConnectionPool pool;
  private final CatalogCache cache;
  private final Decisions decisions;
  private final ServerGate gate;
  private final BranchesOf branches;
  private final List<ShardStatus> statuses;

  /** A logical clock, which orders this JVM's reads of the shards. */
  private final AtomicLong clock = new AtomicLong();

  /** Finds a shard's branches. */
  @FunctionalInterface
  interface BranchesOf {
    Branches shard(int shard) throws SQLException;
  }

  /**
   * A shard's prepared branches.
   *
   * @param begun the clock just before it was read
   */
  private record Listing(long begun, Set<String> transactions) {}

  /** What is known of one shard. */
  private static final class ShardStatus {

    final ReentrantLock busy = new ReentrantLock();

    volatile Listing listing = new Listing(0, Set.of());
    List<Decisions.Decision> decisions = List.of();
    long decisionsRead;
    final FailureLog failures = new FailureLog(Recovery.class, "recover commits");
    final FailureLog evictions = new FailureLog(Recovery.class, "end a commit that has stalled");
  }

  Recovery(
      ConnectionPool pool,
      CatalogCache cache,
      Decisions decisions,
      ServerGate gate,
      BranchesOf branches) {
    this.gate = gate;
    this.pool = pool;
    this.cache = cache;
    this.decisions = decisions;
    this.branches = branches;
    this.statuses = Stream.generate(ShardStatus::new).limit(Limits.SHARDS).toList();
  }

  /** Leaves a branch to its coordinator until it has been seen twice. */
  void round() {
    for (int shard : cache.shards()) {
      ReentrantLock busy = statuses.get(shard).busy;
      if (busy.tryLock()) {
        try {
          visit(shard, false);
        } finally {
          busy.unlock();
        }
      }
    }
  }

  void resolveNow(int shard) {
    statuses.get(shard).busy.lock();
    try {
      visit(shard, true);
    } finally {
      statuses.get(shard).busy.unlock();
    }
  }

  /** For a reader that has waited at the shard's gate. */
  void hurry(int shard) {
    TimeLimits limits = TimeLimits.background();
    Jdbc.discard(() -> limits.run(() -> resolveNow(shard)));
    evictIdle(shard);
  }

  /** A JVM that has paused inside a commit must not keep readers and its branches waiting. */
  private void evictIdle(int shard) {
    statuses
        .get(shard)
        .evictions
        .attempt(
            () ->
                pool.use(
                    shard,
                    connection -> {
                      connection.run(gate::evictIdle);
                      return true;
                    }));
  }

  /**
   * A decision is read in the first pass, found finished in the second, and deleted by the third.
   */
  void cleanUp(List<Integer> shards) {
    for (int pass = 0; pass < 3; pass++) {
      shards.forEach(this::resolveNow);
    }
  }

  private void visit(int shard, boolean immediately) {
    ShardStatus status = statuses.get(shard);
    try {
      Branches server = branches.shard(shard);
      Listing earlier = status.listing;
      long begun = clock.incrementAndGet();
      List<BranchId> prepared = pool.use(shard, connection -> connection.call(server::prepared));
      status.listing =
          new Listing(
              begun, prepared.stream().map(BranchId::transaction).collect(Collectors.toSet()));
      Set<Integer> unreachable = new HashSet<>();
      for (BranchId id : prepared) {
        if ((immediately || earlier.transactions.contains(id.transaction()))
            && cache.ring().has(id.holder())
            && !unreachable.contains(id.holder())) {
          try {
            resolve(shard, id);
          } catch (SQLException e) {
            if (Failure.kindOf(e).isOutage()) {
              unreachable.add(id.holder());
            } else if (Failure.kindOf(e) == FailureKind.LOCK_TIMEOUT) {
              evictIdle(id.holder());
            }
            status.failures.failed(e);
          }
        }
      }
      forgetFinished(shard, status);
      if (prepared.isEmpty()) {
        status.failures.succeeded();
      }
    } catch (SQLException e) {
      status.failures.failed(e);
    }
  }

  private void resolve(int shard, BranchId id) throws SQLException {
    boolean commit = isCommitted(id);
    Branches server = branches.shard(shard);
    if (pool.use(
        shard, connection -> connection.call(physical -> server.finish(physical, id, commit)))) {
      pool.statistics().recovered(commit);
      LOG.info(
          "{} the transaction {} on shard {}, where it was left prepared.",
          commit ? "Committed" : "Rolled back",
          id.transaction(),
          shard);
    } else {
      evictIdle(shard);
    }
  }

  /** Fails with a lock timeout while the transaction is open on its holder. */
  boolean isCommitted(BranchId id) throws SQLException {
    return pool.use(id.holder(), LOCK_TIMEOUT, connection -> decisions.isCommitted(connection, id));
  }

  /**
   * Every branch was prepared before its decision could be read. So one that is missing from a
   * listing begun after that reading has been committed.
   */
  private void forgetFinished(int shard, ShardStatus status) throws SQLException {
    List<Decisions.Decision> finished =
        status.decisions.stream().filter(each -> isFinished(each, status.decisionsRead)).toList();
    if (!finished.isEmpty()) {
      pool.use(
          shard,
          LOCK_TIMEOUT,
          connection -> {
            decisions.forget(connection, finished);
            return true;
          });
    }
    status.decisions = pool.use(shard, decisions::committed);
    status.decisionsRead = clock.incrementAndGet();
  }

  private boolean isFinished(Decisions.Decision decision, long read) {
    // A shard leaves the cluster only when it has no branch.
    return decision.shards().stream()
        .filter(shard -> cache.ring().has(shard) || shard >= cache.ring().nextShard())
        .map(shard -> statuses.get(shard).listing)
        .allMatch(
            listing ->
                listing.begun > read && !listing.transactions.contains(decision.transaction()));
  }
}
