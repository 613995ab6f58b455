package dev.sherd.internal.commit.twophase;

import dev.sherd.internal.backend.BranchId;
import dev.sherd.internal.backend.Branches;
import dev.sherd.internal.error.Failure;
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
 * needs any more. Any JVM may do either at any time; time only decides when it is worth trying.
 */
final class Recovery {
  private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);
  private static final Duration PATIENCE = Duration.ofMillis(200);

  private final ConnectionPool pool;
  private final CatalogCache cache;
  private final Decisions decisions;
  private final BranchesOf branches;
  private final List<Watch> watches;

  /** Orders this JVM's looks at the shards. */
  private final AtomicLong looks = new AtomicLong();

  /** Finds a shard's branches. */
  @FunctionalInterface
  interface BranchesOf {
    Branches shard(int shard) throws SQLException;
  }

  /**
   * A shard's prepared branches.
   *
   * @param begun the look before which it was not read
   */
  private record Listing(long begun, Set<String> transactions) {}

  /** What is known of one shard. */
  private static final class Watch {

    final ReentrantLock busy = new ReentrantLock();

    volatile Listing listing = new Listing(0, Set.of());
    List<Decisions.Decision> decisions = List.of();
    long decisionsRead;
    final FailureLog failures = new FailureLog(Recovery.class, "recover commits");
  }

  Recovery(ConnectionPool pool, CatalogCache cache, Decisions decisions, BranchesOf branches) {
    this.pool = pool;
    this.cache = cache;
    this.decisions = decisions;
    this.branches = branches;
    this.watches = Stream.generate(Watch::new).limit(Limits.SHARDS).toList();
  }

  /** Leaves a branch to its coordinator until it has been seen twice. */
  void round() {
    for (int shard : cache.shards()) {
      ReentrantLock busy = watches.get(shard).busy;
      if (busy.tryLock()) {
        try {
          visit(shard, false);
        } finally {
          busy.unlock();
        }
      }
    }
  }

  void settleNow(int shard) {
    watches.get(shard).busy.lock();
    try {
      visit(shard, true);
    } finally {
      watches.get(shard).busy.unlock();
    }
  }

  /**
   * A decision is read in the first pass, found finished in the second, and deleted by the third.
   */
  void cleanUp(List<Integer> shards) {
    for (int pass = 0; pass < 3; pass++) {
      shards.forEach(this::settleNow);
    }
  }

  private void visit(int shard, boolean atFirstSight) {
    Watch watch = watches.get(shard);
    try {
      Branches server = branches.shard(shard);
      Listing earlier = watch.listing;
      long begun = looks.incrementAndGet();
      List<BranchId> prepared = pool.use(shard, side -> side.call(server::prepared));
      watch.listing =
          new Listing(
              begun, prepared.stream().map(BranchId::transaction).collect(Collectors.toSet()));
      Set<Integer> unreachable = new HashSet<>();
      for (BranchId id : prepared) {
        if ((atFirstSight || earlier.transactions.contains(id.transaction()))
            && cache.ring().has(id.holder())
            && !unreachable.contains(id.holder())) {
          try {
            settle(shard, id);
          } catch (SQLException e) {
            if (Failure.kindOf(e).isOutage()) {
              unreachable.add(id.holder());
            }
            watch.failures.failed(e);
          }
        }
      }
      forgetFinished(shard, watch);
      if (prepared.isEmpty()) {
        watch.failures.succeeded();
      }
    } catch (SQLException e) {
      watch.failures.failed(e);
    }
  }

  private void settle(int shard, BranchId id) throws SQLException {
    boolean commit = isCommitted(id);
    Branches server = branches.shard(shard);
    if (pool.use(shard, side -> side.call(connection -> server.finish(connection, id, commit)))) {
      LOG.info(
          "{} the transaction {} on shard {}, where it was left prepared.",
          commit ? "Committed" : "Rolled back",
          id.transaction(),
          shard);
    }
  }

  /** Fails with a lock timeout while the transaction is open on its holder. */
  boolean isCommitted(BranchId id) throws SQLException {
    return pool.use(id.holder(), PATIENCE, side -> decisions.isCommitted(side, id));
  }

  /**
   * Every branch was prepared before its decision could be read. So one that is missing from a
   * listing begun after that reading has been committed.
   */
  private void forgetFinished(int shard, Watch watch) throws SQLException {
    List<Decisions.Decision> finished =
        watch.decisions.stream().filter(each -> isFinished(each, watch.decisionsRead)).toList();
    if (!finished.isEmpty()) {
      pool.use(
          shard,
          PATIENCE,
          side -> {
            decisions.forget(side, finished);
            return true;
          });
    }
    watch.decisions = pool.use(shard, decisions::committed);
    watch.decisionsRead = looks.incrementAndGet();
  }

  private boolean isFinished(Decisions.Decision decision, long read) {
    // A shard leaves the cluster only when it has no branch.
    return decision.shards().stream()
        .filter(shard -> cache.ring().has(shard) || shard >= cache.ring().nextShard())
        .map(shard -> watches.get(shard).listing)
        .allMatch(
            listing ->
                listing.begun > read && !listing.transactions.contains(decision.transaction()));
  }
}
