package dev.sherd.internal.commit.twophase;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.BranchId;
import dev.sherd.internal.backend.Branches;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.backend.ServerGate;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.commit.Commit;
import dev.sherd.internal.commit.CommitProtocol;
import dev.sherd.internal.commit.Gates;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.metadata.MetadataTables;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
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

  final ConnectionPool pool;
  final Workers workers;
  final Options options;
  final CatalogCache cache;
  final MetadataTables tables;
  private final String clusterId;
  private final @Nullable String obstacle;
  private final ServerCommits commits;
  private final Decisions decisions;
  private final Recovery recovery;
  private final ServerGates gates;
  private final AtomicReferenceArray<@Nullable Branches> branches;

  /** By shard, the branches that this JVM has reported as committed and could not finish. */
  private final List<Set<BranchId>> unfinished;

  private final Set<Integer> used = ConcurrentHashMap.newKeySet();

  /**
   * Opens nothing yet.
   *
   * @param obstacle why some server cannot prepare; null if all can
   */
  public TwoPhaseProtocol(
      ConnectionPool pool,
      Backend backend,
      Workers workers,
      Options options,
      CatalogCache cache,
      MetadataTables tables,
      String clusterId,
      @Nullable String obstacle) {
    this.pool = pool;
    this.workers = workers;
    this.options = options;
    this.cache = cache;
    this.tables = tables;
    this.clusterId = clusterId;
    this.obstacle = obstacle;
    this.commits = requireNonNull(backend.serverCommits());
    this.decisions = new Decisions(backend, commits);
    this.branches = new AtomicReferenceArray<>(Limits.SHARDS);
    this.unfinished =
        Stream.<Set<BranchId>>generate(ConcurrentHashMap::newKeySet).limit(Limits.SHARDS).toList();
    ServerGate gate = commits.gate(backend.storage());
    this.recovery = new Recovery(pool, cache, decisions, gate, this::branches);
    this.gates = new ServerGates(this, gate);
  }

  /** Gives a shard what it lacks for the protocol, its gate and the locks of broadcast tables. */
  public static void createTables(Connection connection, Backend backend) throws SQLException {
    Storage storage = backend.storage();
    storage.createInternalTable(
        connection,
        "sherd_commit",
        "id KEYTEXT NOT NULL PRIMARY KEY, shards LONGTEXT NOT NULL, recoveries bigint NOT NULL");
    storage.createInternalTable(
        connection,
        "sherd_broadcast",
        "table_id bigint NOT NULL PRIMARY KEY, writes bigint NOT NULL");
    requireNonNull(backend.serverCommits()).gate(storage).create(connection);
  }

  @Override
  public Gates gates() {
    return gates;
  }

  @Override
  public void checkTables(ShardConnection connection) throws SQLException {
    gates.check(connection);
  }

  @Override
  public @Nullable String obstacle() {
    return obstacle;
  }

  @Override
  public Commit begin(boolean atomic) {
    return new TwoPhaseCommit(this, atomic && commits.startsBranchesEarly());
  }

  @Override
  public void start() throws SQLException {
    if (obstacle == null) {
      int[] shards = Arrays.stream(cache.shards()).filter(pool::isUp).toArray();
      workers.runAll(shards.length, i -> recovery.resolveNow(shards[i]));
      Duration interval = options.recoveryInterval();
      var unused = workers.repeat(interval, interval, recovery::round);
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
      Jdbc.Call<Branches> read = physical -> commits.branches(physical, clusterId, shard);
      known = pool.use(shard, connection -> connection.call(read));
      branches.set(shard, known);
    }
    return known;
  }

  /** Notes a shard that will have something to clean up. */
  void uses(int shard) {
    used.add(shard);
  }

  void finishLater(int shard, BranchId id) {
    unfinished.get(shard).add(id);
  }

  /** Finishes the commits that were reported, so that no caller reads the rows from before them. */
  @Override
  public void catchUp(int shard) throws SQLException {
    Set<BranchId> ids = unfinished.get(shard);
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
    long deadline = System.nanoTime() + options.deadlockTimeout().toNanos();
    Jdbc.Call<Boolean> done =
        physical -> server.finish(physical, id, true) || !server.prepared(physical).contains(id);
    while (!pool.use(shard, connection -> connection.call(done))) {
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
  public void awaitPrepared(int... shards) throws SQLException {
    if (cache.shards().length > 1 && obstacle == null && shards.length > 0) {
      workers.runAll(shards.length, i -> awaitPreparedOn(shards[i]));
    }
  }

  private void awaitPreparedOn(int shard) throws SQLException {
    Branches server = branches(shard);
    Duration longest = options.deadlockTimeout().plus(options.recoveryInterval().multipliedBy(2));
    long deadline = System.nanoTime() + longest.toNanos();
    Set<BranchId> awaited =
        new HashSet<>(pool.use(shard, connection -> connection.call(server::prepared)));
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
      awaited.retainAll(pool.use(shard, connection -> connection.call(server::prepared)));
    }
  }

  @Override
  public void close() {
    if (!used.isEmpty()) {
      workers.start(() -> recovery.cleanUp(List.copyOf(used)));
    }
  }
}
