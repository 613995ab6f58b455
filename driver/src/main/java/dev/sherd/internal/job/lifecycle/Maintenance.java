package dev.sherd.internal.job.lifecycle;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.error.FailureLog;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.metadata.MetadataTables;
import dev.sherd.internal.metadata.ShardState;
import dev.sherd.internal.metadata.Versions;
import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.ClusterServices;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Moves lifecycle windows, drops expired partitions and creates date partitions ahead.
 *
 * <p>Any JVM may do any of it at any time, one shard at a time under that shard's schema lock. It
 * runs after a commit that used a new partition, before a statement when something is due, and in
 * the background. What a busy or unreachable shard prevents is tried again a second later.
 */
public final class Maintenance {

  private static final Duration PATIENCE = Duration.ofMillis(250);
  private static final Duration TICK = Duration.ofSeconds(1);

  /** How often to look for work that another JVM left. */
  private static final long ROUND_MILLIS = 60_000;

  private final ClusterServices cluster;
  private final MaintenanceTasks tasks;
  private final FailureLog failures = new FailureLog(Maintenance.class, "maintain partitions");
  private final FailureLog jobFailures = new FailureLog(Maintenance.class, "resume a job");
  private final ReentrantLock lock = new ReentrantLock();
  private final AtomicBoolean ticking = new AtomicBoolean();

  private volatile long dueAt = Long.MAX_VALUE;
  private volatile long lastRun;
  private volatile boolean troubled;

  public Maintenance(ClusterServices cluster, MaintenanceTasks tasks) {
    this.cluster = cluster;
    this.tasks = tasks;
  }

  /** The catalog has changed, so there may be work. */
  public void reconsider() {
    boolean partitions = !partitioned(cluster.metadata().catalog().latest()).isEmpty();
    if (partitions) {
      dueAt = Long.MIN_VALUE;
    }
    if ((partitions || hasJobs()) && !ticking.getAndSet(true)) {
      var unused = cluster.workers().repeat(TICK, TICK, this::tick);
      unused = cluster.workers().repeat(TICK, TICK, this::resumeJobs);
    }
  }

  private boolean hasJobs() {
    Catalog catalog = cluster.metadata().catalog().latest();
    return catalog.move() != null
        || catalog.tables().stream()
            .flatMap(table -> table.globalIndexes().stream())
            .anyMatch(index -> index.job() != null);
  }

  /**
   * Call it outside a transaction. After a failure only the background retries, so no statement
   * waits.
   */
  public void runIfDue() {
    if (dueAt != Long.MAX_VALUE && !troubled && now() >= dueAt) {
      run();
    }
  }

  private void tick() {
    if ((troubled || now() >= dueAt || Math.abs(now() - lastRun) >= ROUND_MILLIS)
        && !lock.isLocked()) {
      cluster.metadata().ddlLog().recover();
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
      troubled = false;
      List<Integer> reached = new ArrayList<>();
      for (int shard : cluster.metadata().catalog().shards()) {
        int each = shard;
        if (attempt(() -> cluster.commits().catchUp(each))
            && attempt(() -> cluster.pool().use(each, this::refresh))) {
          reached.add(shard);
        }
      }
      Catalog catalog = cluster.metadata().catalog().latest();
      for (Table table : partitioned(catalog)) {
        maintain(table, catalog.version(), reached);
      }
      if (!troubled) {
        failures.succeeded();
      }
    } finally {
      lock.unlock();
      TimeLimits.restore(earlier);
    }
  }

  private ShardState refresh(ShardConnection link) throws SQLException {
    return cluster
        .metadata()
        .catalog()
        .refresh(
            link,
            cluster.metadata().tables().versions(link),
            cluster.backend().has(Backend.Trait.SERVER));
  }

  private void maintain(Table table, long catalogVersion, List<Integer> shards) {
    Partitioning partitioning = requireNonNull(table.partitioning());
    Lifecycle lifecycle = partitioning.lifecycle();
    Grain grain = partitioning.grain();
    LocalDate today = cluster.metadata().catalog().today();
    // With a shard unread fewer partitions are counted, which can only leave the edge lower.
    PartitionId called =
        lifecycle == null || changesLayout(table)
            ? null
            : lifecycle.edgeFor(used(table, shards), today);
    if (called != null) {
      cluster.metadata().catalog().raiseEdge(table.id(), partitioning.epoch(), called);
    }
    if (grain != null) {
      dueBy(
          grain
              .nextStart(today)
              .atStartOfDay(cluster.metadata().catalog().zone())
              .toInstant()
              .toEpochMilli());
    }
    for (int shard : shards) {
      if (hasExpiryWork(table, requireNonNull(cluster.metadata().catalog().state(shard)))) {
        attempt(() -> expire(shard, table, catalogVersion));
      }
      if (grain != null
          && cluster.backend().has(Backend.Trait.SERVER)
          && (shard == 0 || !table.single())) {
        List<PartitionId> ahead = List.of(grain.idOf(today), grain.idOf(grain.nextStart(today)));
        if (ahead.stream()
            .anyMatch(
                id ->
                    requireNonNull(cluster.metadata().catalog().state(shard)).find(table, id)
                        == null)) {
          attempt(
              () ->
                  cluster
                      .metadata()
                      .partitions()
                      .createAside(shard, table, ahead, catalogVersion, PATIENCE));
        }
      }
    }
  }

  /** Rows that expired meanwhile could come back under other partitions. */
  private boolean changesLayout(Table table) {
    Move move = cluster.metadata().catalog().latest().move();
    return move != null
        && move.goal() instanceof Move.NewLayout layout
        && layout.target().name().equals(table.name());
  }

  private NavigableSet<PartitionId> used(Table table, List<Integer> shards) {
    NavigableSet<PartitionId> used = new TreeSet<>();
    for (int shard : shards) {
      requireNonNull(cluster.metadata().catalog().state(shard))
          .of(table.id())
          .all()
          .values()
          .stream()
          .filter(each -> each.kinds() != 0)
          .forEach(each -> used.add(each.id()));
    }
    return used;
  }

  /** Also notes when the next expired partition is to be dropped. */
  private boolean hasExpiryWork(Table table, ShardState state) {
    PartitionId edge = cluster.metadata().catalog().edge(table);
    if (edge == null) {
      return false;
    }
    Partitions partitions = state.of(table.id());
    boolean work =
        Lifecycle.isExpired(
            Objects.requireNonNullElse(
                storedEdge(table, partitions), PartitionId.of(Long.MIN_VALUE)),
            edge);
    for (Partitions.Partition partition : partitions.all().headMap(edge, false).values()) {
      if (partition.expiredAt() == 0 || dropTime(partition.expiredAt()) <= now()) {
        work = true;
      } else {
        dueBy(dropTime(partition.expiredAt()));
      }
    }
    return work;
  }

  private static @Nullable PartitionId storedEdge(Table table, Partitions partitions) {
    Partitioning partitioning = requireNonNull(table.partitioning());
    return Lifecycle.higher(partitioning.floor(), partitions.edgeUnder(partitioning));
  }

  /** The edge is stored first and by itself, so that a DROP which must wait cannot hold it up. */
  private void expire(int shard, Table table, long catalogVersion) throws SQLException {
    MetadataTables bookkeeping = cluster.metadata().tables();
    List<PartitionId> due = new ArrayList<>();
    change(
        shard,
        catalogVersion,
        (connection, state) -> {
          PartitionId edge = requireNonNull(cluster.metadata().catalog().edge(table));
          bookkeeping.storeEdge(
              connection, table, requireNonNull(table.partitioning()).epoch(), edge);
          for (Partitions.Partition partition :
              state.of(table.id()).all().headMap(edge, false).values()) {
            long since = partition.expiredAt() == 0 ? now() : partition.expiredAt();
            if (partition.expiredAt() == 0) {
              bookkeeping.markExpired(connection, table, partition.id(), since);
            }
            if (dropTime(since) <= now()) {
              due.add(partition.id());
            } else {
              dueBy(dropTime(since));
            }
          }
        });
    // A move counts on its rows staying.
    if (cluster.metadata().catalog().latest().move() != null) {
      due.clear();
    }
    if (!table.globalIndexes().isEmpty() && !due.isEmpty()) {
      tasks.dropExpired(table, List.copyOf(due), catalogVersion, PATIENCE);
      due.clear();
    }
    for (PartitionId id : due) {
      change(
          shard,
          catalogVersion,
          (connection, state) -> {
            Jdbc.execute(
                connection,
                cluster
                    .backend()
                    .storage()
                    .dropExpired(table.physical(id).quoted(cluster.dialect().syntax())));
            for (String sql : bookkeeping.forget(table, List.of(id))) {
              Jdbc.execute(connection, sql);
            }
          });
    }
    cluster.pool().use(shard, this::refresh);
  }

  @FunctionalInterface
  private interface Change {
    void make(Connection connection, ShardState state) throws SQLException;
  }

  /** Does nothing if DDL, such as a longer lifecycle, came in between. */
  private void change(int shard, long catalogVersion, Change change) throws SQLException {
    troubled |=
        !cluster
            .metadata()
            .locks()
            .holding(
                shard,
                PATIENCE,
                link -> {
                  Versions versions = cluster.metadata().tables().versions(link);
                  ShardState state = cluster.metadata().catalog().refresh(link, versions, false);
                  if (versions.catalog() == catalogVersion) {
                    change.make(link.connection(), state);
                    cluster.metadata().tables().raisePartitionVersion(link.connection());
                  }
                  return versions.catalog() == catalogVersion;
                });
  }

  private boolean attempt(SqlTask attempt) {
    try {
      attempt.run();
      return true;
    } catch (SQLException e) {
      troubled = true;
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
