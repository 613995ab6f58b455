package dev.sherd.internal.job.lifecycle;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.error.FailureLog;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.job.index.IndexBuilder;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.metadata.MetadataTables;
import dev.sherd.internal.metadata.PartitionCreator;
import dev.sherd.internal.metadata.ShardState;
import dev.sherd.internal.metadata.Versions;
import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.ClusterServices;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Moves lifecycle windows, drops expired partitions and creates date partitions ahead.
 *
 * <p>Any JVM may do any of it at any time, one shard at a time under that shard's schema lock. It
 * runs after a commit that used a new partition, before a statement when something is due, and in
 * the background. What a busy or unreachable shard prevents is tried again a second later.
 */
public final class Maintenance {

  private static final Duration LOCK_TIMEOUT = Duration.ofMillis(250);
  private static final Duration TICK = Duration.ofSeconds(1);

  /** How often to look for work that another JVM left. */
  private static final long ROUND_MILLIS = 60_000;

  private final ClusterServices cluster;
  private final Metadata metadata;
  private final CatalogCache cache;
  private final MetadataTables tables;
  private final MaintenanceTasks tasks;

  /** Whether transactions write a shard side by side, as on a server, and not one at a time. */
  private final boolean concurrentWriters;

  private final FailureLog failures = new FailureLog(Maintenance.class, "maintain partitions");
  private final FailureLog jobFailures = new FailureLog(Maintenance.class, "resume a job");
  private final ReentrantLock lock = new ReentrantLock();
  private final AtomicBoolean ticking = new AtomicBoolean();

  private volatile long dueAt = Long.MAX_VALUE;
  private volatile long lastRun;
  private volatile boolean mustRetry;

  public Maintenance(ClusterServices cluster, MaintenanceTasks tasks) {
    this.cluster = cluster;
    this.metadata = cluster.metadata();
    this.cache = metadata.catalog();
    this.tables = metadata.tables();
    this.tasks = tasks;
    this.concurrentWriters = cluster.backend().locksRows();
  }

  /** The catalog has changed, so there may be work. */
  public void reconsider() {
    boolean partitions = !partitioned(cache.latest()).isEmpty();
    if (partitions) {
      dueAt = Long.MIN_VALUE;
    }
    if ((partitions || hasJobs()) && !ticking.getAndSet(true)) {
      var unused = cluster.workers().repeat(TICK, TICK, this::tick);
      unused = cluster.workers().repeat(TICK, TICK, this::resumeJobs);
    }
  }

  private boolean hasJobs() {
    Catalog catalog = cache.latest();
    return catalog.move() != null || !IndexBuilder.Target.all(catalog).isEmpty();
  }

  /**
   * Call it outside a transaction. After a failure only the background retries, so no statement
   * waits.
   */
  public void runIfDue() {
    if (dueAt != Long.MAX_VALUE && !mustRetry && now() >= dueAt) {
      run();
    }
  }

  private void tick() {
    if ((mustRetry || now() >= dueAt || Math.abs(now() - lastRun) >= ROUND_MILLIS)
        && !lock.isLocked()) {
      metadata.ddlLog().recover();
      run();
    }
  }

  private void resumeJobs() {
    if (hasJobs()) {
      jobFailures.attempt(tasks::resumeJobs);
    }
  }

  public void run() {
    TimeLimits earlier = TimeLimits.background().enter();
    lock.lock();
    try {
      dueAt = Long.MAX_VALUE;
      lastRun = now();
      mustRetry = false;
      List<Integer> reached = new ArrayList<>();
      for (int shard : cache.shards()) {
        if (attempt(() -> cluster.commits().catchUp(shard))
            && attempt(() -> cluster.pool().use(shard, this::refresh))) {
          reached.add(shard);
        }
      }
      Catalog catalog = cache.latest();
      for (Table table : partitioned(catalog)) {
        maintain(table, catalog.version(), reached);
      }
      if (!mustRetry) {
        failures.succeeded();
      }
    } finally {
      lock.unlock();
      TimeLimits.restore(earlier);
    }
  }

  private ShardState refresh(ShardConnection connection) throws SQLException {
    // Concurrent writers mark partitions as used without raising the version.
    return cache.refresh(connection, tables.versions(connection), concurrentWriters);
  }

  private void maintain(Table table, long catalogVersion, List<Integer> shards) {
    Partitioning partitioning = requireNonNull(table.partitioning());
    Lifecycle lifecycle = partitioning.lifecycle();
    Grain grain = partitioning.grain();
    LocalDate today = cache.today();
    // If a shard was not reached, fewer partitions are counted, so too few expire at worst.
    PartitionId edge =
        lifecycle == null || changesLayout(table)
            ? null
            : lifecycle.edgeFor(used(table, shards), today);
    if (edge != null) {
      cache.raiseEdge(table.id(), partitioning.epoch(), edge);
    }
    if (grain != null) {
      dueBy(grain.nextStart(today).atStartOfDay(cache.zone()).toInstant().toEpochMilli());
    }
    for (int shard : shards) {
      if (hasExpiryWork(table, partitionsOf(table, shard))) {
        attempt(() -> expire(shard, table, catalogVersion));
      }
      if (grain != null && concurrentWriters && (shard == 0 || !table.single())) {
        List<PartitionId> ahead = List.of(grain.idOf(today), grain.idOf(grain.nextStart(today)));
        if (!partitionsOf(table, shard).all().keySet().containsAll(ahead)) {
          PartitionCreator creator = metadata.partitions();
          attempt(
              () -> creator.createSeparately(shard, table, ahead, catalogVersion, LOCK_TIMEOUT));
        }
      }
    }
  }

  private Partitions partitionsOf(Table table, int shard) {
    return requireNonNull(cache.state(shard)).of(table.id());
  }

  /** No edge moves during such a change, which could put expired rows in live partitions. */
  private boolean changesLayout(Table table) {
    Move move = cache.latest().move();
    return move != null
        && move.goal() instanceof Move.NewLayout layout
        && layout.target().name().equals(table.name());
  }

  private NavigableSet<PartitionId> used(Table table, List<Integer> shards) {
    NavigableSet<PartitionId> used = new TreeSet<>();
    for (int shard : shards) {
      partitionsOf(table, shard).all().values().stream()
          .filter(each -> each.kinds() != 0)
          .forEach(each -> used.add(each.id()));
    }
    return used;
  }

  /** Also notes when the next expired partition is to be dropped. */
  private boolean hasExpiryWork(Table table, Partitions partitions) {
    PartitionId edge = cache.edge(table);
    if (edge == null) {
      return false;
    }
    Partitioning partitioning = requireNonNull(table.partitioning());
    PartitionId stored = Lifecycle.higher(partitioning.floor(), partitions.edgeUnder(partitioning));
    boolean work =
        Lifecycle.isExpired(stored == null ? PartitionId.of(Long.MIN_VALUE) : stored, edge);
    for (Partitions.Partition partition : partitions.all().headMap(edge, false).values()) {
      if (partition.expiredAt() == 0 || dropTime(partition.expiredAt()) <= now()) {
        work = true;
      } else {
        dueBy(dropTime(partition.expiredAt()));
      }
    }
    return work;
  }

  /** The edge is stored first and by itself, so that a DROP which must wait cannot hold it up. */
  private void expire(int shard, Table table, long catalogVersion) throws SQLException {

    List<PartitionId> due = new ArrayList<>();
    change(
        shard,
        catalogVersion,
        (connection, state) -> {
          PartitionId edge = requireNonNull(cache.edge(table));
          tables.storeEdge(connection, table, requireNonNull(table.partitioning()).epoch(), edge);
          for (Partitions.Partition partition :
              state.of(table.id()).all().headMap(edge, false).values()) {
            long since = partition.expiredAt() == 0 ? now() : partition.expiredAt();
            if (partition.expiredAt() == 0) {
              tables.markExpired(connection, table, partition.id(), since);
            }
            if (dropTime(since) <= now()) {
              due.add(partition.id());
            } else {
              dueBy(dropTime(since));
            }
          }
        });
    // A move would fail its checksums if rows vanished under it.
    if (cache.latest().move() != null) {
      due.clear();
    }
    if (!table.globalIndexes().isEmpty() && !due.isEmpty()) {
      tasks.dropExpired(table, List.copyOf(due), catalogVersion, LOCK_TIMEOUT);
      due.clear();
    }
    for (PartitionId id : due) {
      change(shard, catalogVersion, (connection, state) -> drop(connection, table, id));
    }
    cluster.pool().use(shard, this::refresh);
  }

  private void drop(Connection connection, Table table, PartitionId id) throws SQLException {
    cluster.backend().backups().requireNone(connection);
    String name = table.physical(id).quoted(cluster.dialect().syntax());
    Jdbc.execute(connection, cluster.backend().storage().dropExpired(name));
    for (String sql : tables.forget(table, List.of(id))) {
      Jdbc.execute(connection, sql);
    }
  }

  @FunctionalInterface
  private interface Change {
    void make(Connection connection, ShardState state) throws SQLException;
  }

  /** Does nothing if DDL, such as a longer lifecycle, came in between. */
  private void change(int shard, long catalogVersion, Change change) throws SQLException {
    ConnectionPool.Work<Boolean> work =
        connection -> {
          Versions versions = tables.versions(connection);
          ShardState state = cache.refresh(connection, versions, false);
          if (versions.catalog() == catalogVersion) {
            connection.run(physical -> change.make(physical, state));
            connection.run(tables::raisePartitionVersion);
          }
          return versions.catalog() == catalogVersion;
        };
    mustRetry |= !metadata.locks().holding(shard, LOCK_TIMEOUT, work);
  }

  private boolean attempt(SqlTask attempt) {
    try {
      attempt.run();
      return true;
    } catch (SQLException e) {
      mustRetry = true;
      failures.failed(e);
      return false;
    }
  }

  private long dropTime(long expiredAt) {
    long grace = TimeUnit.MILLISECONDS.convert(cluster.options().dropAfter());
    return grace > Long.MAX_VALUE / 2 ? Long.MAX_VALUE : expiredAt + grace;
  }

  private void dueBy(long time) {
    dueAt = Math.min(dueAt, time);
  }

  private long now() {
    return cluster.options().clock().millis();
  }

  private static List<Table> partitioned(Catalog catalog) {
    return catalog.tables().stream().filter(table -> table.partitioning() != null).toList();
  }
}
