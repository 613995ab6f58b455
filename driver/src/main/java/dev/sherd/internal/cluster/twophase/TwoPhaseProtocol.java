package dev.sherd.internal.cluster.twophase;

import dev.sherd.internal.backend.BranchId;
import dev.sherd.internal.backend.Branches;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Commit;
import dev.sherd.internal.cluster.CommitProtocol;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Atomic commit on servers. */
public final class TwoPhaseProtocol implements CommitProtocol {
  private static final long RETRY_NANOS = 10_000_000;

  private final Cluster cluster;
  private final ServerCommits commits;
  private final Decisions decisions;
  private final Recovery recovery;
  private final AtomicReferenceArray<@Nullable Branches> branches;

  /** By shard, the branches that this JVM has reported as committed and could not finish. */
  private final List<Set<BranchId>> owed;

  private final Set<Integer> used = ConcurrentHashMap.newKeySet();
  private final List<Integer> reached;

  /**
   * Opens nothing yet.
   *
   * @param reached the shards that were up when the cluster was opened
   */
  public TwoPhaseProtocol(Cluster cluster, ServerCommits commits, List<Integer> reached) {
    this.cluster = cluster;
    this.commits = commits;
    this.reached = reached;
    this.decisions = new Decisions(cluster.backend(), commits);
    this.branches = new AtomicReferenceArray<>(Limits.SHARDS);
    this.owed =
        Stream.<Set<BranchId>>generate(ConcurrentHashMap::newKeySet).limit(Limits.SHARDS).toList();
    this.recovery = new Recovery(cluster, decisions, this::branches);
  }

  @Override
  public Commit begin(boolean atomic) {
    return new TwoPhaseCommit(cluster, this, atomic && commits.startsBranchesEarly());
  }

  @Override
  public void start() throws SQLException {
    if (cluster.atomicCommitObstacle() == null) {
      cluster.workers().runAll(reached.size(), i -> recovery.settleNow(reached.get(i)));
      Duration interval = cluster.options().recoveryInterval();
      var unused = cluster.workers().repeat(recovery::round, interval, interval);
    }
  }

  Decisions decisions() {
    return decisions;
  }

  Recovery recovery() {
    return recovery;
  }

  Branches branches(int shard) throws SQLException {
    Branches known = branches.get(shard);
    if (known == null) {
      known =
          cluster
              .sides()
              .use(
                  shard,
                  side ->
                      side.call(connection -> commits.branches(connection, cluster.id(), shard)));
      branches.set(shard, known);
    }
    return known;
  }

  /** Notes a shard that will have something to clean up. */
  void uses(int shard) {
    used.add(shard);
  }

  void owes(int shard, BranchId id) {
    owed.get(shard).add(id);
  }

  /** So that whoever was told of a commit never reads the rows from before it. */
  @Override
  public void catchUp(int shard) throws SQLException {
    Set<BranchId> ids = owed.get(shard);
    if (!ids.isEmpty()) {
      for (BranchId id : List.copyOf(ids)) {
        finish(shard, id);
        ids.remove(id);
      }
    }
  }

  /** A server may take a moment to notice that the branch's own connection has gone. */
  private void finish(int shard, BranchId id) throws SQLException {
    Branches server = branches(shard);
    long deadline = System.nanoTime() + cluster.options().deadlockTimeout().toNanos();
    Link.Call<Boolean> done =
        connection ->
            server.finish(connection, id, true) || !server.prepared(connection).contains(id);
    while (!cluster.sides().use(shard, side -> side.call(done))) {
      if (System.nanoTime() - deadline > 0) {
        throw SqlState.ROLLED_BACK.error(
            "Shard "
                + shard
                + " has yet to apply a committed transaction, since its server still keeps the"
                + " connection that was lost.");
      }
      LockSupport.parkNanos(RETRY_NANOS);
    }
  }

  @Override
  public void awaitPrepared(int shard) throws SQLException {
    if (cluster.shardCount() == 1 || cluster.atomicCommitObstacle() != null) {
      return;
    }
    Branches server = branches(shard);
    Duration longest =
        cluster
            .options()
            .deadlockTimeout()
            .plus(cluster.options().recoveryInterval().multipliedBy(2));
    long deadline = System.nanoTime() + longest.toNanos();
    Set<BranchId> awaited =
        new HashSet<>(cluster.sides().use(shard, side -> side.call(server::prepared)));
    for (long pause = RETRY_NANOS / 32;
        !awaited.isEmpty();
        pause = Math.min(RETRY_NANOS, pause * 2)) {
      if (System.nanoTime() - deadline > 0) {
        throw SqlState.ROLLED_BACK.error(
            "Shard "
                + shard
                + " has a commit in doubt, whose rows this statement must see. Recovery will settle it.");
      }
      LockSupport.parkNanos(pause);
      awaited.retainAll(cluster.sides().use(shard, side -> side.call(server::prepared)));
    }
  }

  @Override
  public void close() {
    if (!used.isEmpty()) {
      cluster.workers().last(() -> recovery.cleanUp(List.copyOf(used)));
    }
  }
}
