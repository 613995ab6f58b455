package dev.sherd.internal.metadata;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Topology;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Limits;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What this JVM knows of the committed catalog and partitions. It only moves forward. Thread-safe.
 */
public final class CatalogCache {
  /** How long a statement trusts the cache, in cases where stale contents cannot lose a row. */
  public static final Duration LEASE = Duration.ofMillis(500);

  private final MetadataTables tables;
  private final Clock clock;
  private final boolean ownClock;
  private final ZoneId zone;
  private final Consumer<Topology> beforeNewCatalog;
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private final AtomicLongArray catalogVersions = new AtomicLongArray(Limits.SHARDS);
  private final AtomicReference<Schema> schema;
  private final AtomicReferenceArray<@Nullable ShardState> states;
  private final AtomicLongArray checkedAt;
  private final ConcurrentMap<Long, Edge> edges = new ConcurrentHashMap<>();

  /** By shard, when it was first seen to have {@link Versions#gatesAll}. */
  private final Map<Integer, Long> gatesAllSince = new ConcurrentHashMap<>();

  private record Edge(int epoch, PartitionId value) {}

  /**
   * Starts from the catalog that was read when the cluster was opened.
   *
   * @param beforeNewCatalog learns where the shards are before any statement can be routed to them
   */
  public CatalogCache(
      Catalog catalog,
      MetadataTables tables,
      Clock clock,
      ZoneId zone,
      Consumer<Topology> beforeNewCatalog) {
    this.beforeNewCatalog = beforeNewCatalog;
    this.tables = tables;
    this.clock = clock;
    this.ownClock = !clock.equals(Clock.systemUTC());
    this.zone = zone;
    this.schema = new AtomicReference<>(new Schema(catalog));
    this.states = new AtomicReferenceArray<>(Limits.SHARDS);
    this.checkedAt = new AtomicLongArray(states.length());
  }

  public Schema schema() {
    return requireNonNull(schema.get());
  }

  /** The listener runs after each newer catalog has been taken over. */
  public void onNewCatalog(Runnable listener) {
    listeners.add(listener);
  }

  public Catalog latest() {
    return schema().catalog();
  }

  public Ring ring() {
    return latest().ring();
  }

  /** Their numbers, in rising order. */
  public int[] shards() {
    return ring().shards();
  }

  /** The shards that together have one copy of each of the table's rows. */
  public int[] shardsOf(Table table) {
    return table.keyed() ? shards() : new int[] {0};
  }

  /** The zone in which instants get their date partition. */
  public ZoneId zone() {
    return zone;
  }

  public LocalDate today() {
    return LocalDate.ofInstant(clock.instant(), zone);
  }

  /** A version that the shard is known to have committed. */
  public long catalogVersion(int shard) {
    return catalogVersions.get(shard);
  }

  /** Null until the shard has been read. */
  public @Nullable ShardState state(int shard) {
    return states.get(shard);
  }

  /** The highest edge that any shard is known to have stored. */
  public @Nullable PartitionId edge(Table table) {
    Partitioning partitioning = requireNonNull(table.partitioning());
    Edge edge = partitioning.keep() == 0 ? null : edges.get(table.id());
    return Lifecycle.higher(
        partitioning.floor(),
        edge == null || edge.epoch != partitioning.epoch() ? null : edge.value);
  }

  public void raiseEdge(long table, int epoch, PartitionId value) {
    edges.merge(
        table,
        new Edge(epoch, value),
        (a, b) ->
            a.epoch > b.epoch || (a.epoch == b.epoch && a.value.compareTo(b.value) > 0) ? a : b);
  }

  /** In milliseconds. It advances with real time even if an injected clock stands still. */
  public long now() {
    return clock.millis() + (ownClock ? System.nanoTime() / 1_000_000 : 0);
  }

  public boolean isLeased(int shard, long now) {
    return Math.abs(now - checkedAt.get(shard)) < LEASE.toMillis();
  }

  /** When this JVM learned that the shard has {@link Versions#gatesAll}; null if it has not. */
  public @Nullable Long gatesAllSince(int shard) {
    return gatesAllSince.get(shard);
  }

  public void renewLease(int shard, long from) {
    checkedAt.set(shard, from);
  }

  public void publish(Schema newer) {
    long version = newer.catalog().version();
    beforeNewCatalog.accept(newer.catalog().topology());
    if (requireNonNull(schema.getAndUpdate(old -> version > old.catalog().version() ? newer : old))
            .catalog()
            .version()
        < version) {
      listeners.forEach(Runnable::run);
    }
  }

  /**
   * Shares this JVM's own DDL, after which every shard must be read again.
   *
   * @param outlastLease whether to wait until no other JVM can be trusting the older catalog
   */
  public void publishOwn(Schema newer, boolean outlastLease) {
    Arrays.stream(shards()).forEach(shard -> checkedAt.set(shard, 0));
    publish(newer);
    long end = System.nanoTime() + LEASE.toNanos();
    while (outlastLease && System.nanoTime() - end < 0 && !Thread.currentThread().isInterrupted()) {
      LockSupport.parkNanos(end - System.nanoTime());
    }
  }

  /**
   * Shares what a transaction changed, now that it has committed. Returns whether a lifecycle's
   * window may move.
   */
  public boolean publish(CatalogOverlay changes) {
    boolean movesWindow =
        changes.uses().stream()
            .anyMatch(
                use ->
                    requireNonNull(use.table().partitioning()).keep() > 0
                        && !isUsed(use.table(), use.partition()));
    changes.states().forEach(this::publish);
    if (changes.schema() != null) {
      publishOwn(changes.schema(), changes.outlastsLease());
    } else {
      changes
          .uses()
          .forEach(use -> publishUse(use.shard(), use.table(), use.partition(), use.kind()));
    }
    return movesWindow;
  }

  /** Whether the partition is known to have had a row, on any shard. */
  private boolean isUsed(Table table, PartitionId id) {
    return Arrays.stream(shards())
        .mapToObj(this::state)
        .map(state -> state == null ? null : state.find(table, id))
        .anyMatch(each -> each != null && each.kinds() != 0);
  }

  public void publish(int shard, ShardState state) {
    state
        .tables()
        .forEach(
            (table, partitions) -> {
              if (partitions.edge() != null) {
                raiseEdge(table, partitions.epoch(), partitions.edge());
              }
            });
    states.updateAndGet(
        shard, old -> old == null || state.version() >= old.version() ? state : old);
  }

  /** Notes that a partition has had its first row. On a server that raises no version. */
  private void publishUse(int shard, Table table, PartitionId id, int kind) {
    states.updateAndGet(
        shard,
        old ->
            old == null || old.find(table, id) == null
                ? old
                : old.with(table.id(), id, kind, old.version()));
  }

  /** Takes over a shard's catalog if it is newer. The connection must have changed none of it. */
  public void catchUp(ShardConnection connection, Versions versions) throws SQLException {
    Catalog known = schema().catalog();
    if (versions.gatesAll()) {
      gatesAllSince.putIfAbsent(connection.shard(), System.nanoTime());
    }
    catalogVersions.accumulateAndGet(connection.shard(), versions.catalog(), Math::max);
    if (versions.catalog() > known.version()) {
      publish(new Schema(tables.readCatalog(connection, versions.catalog(), known.ring())));
    }
  }

  /**
   * Reads what has changed on a shard, over a connection that has no uncommitted changes.
   *
   * @param marksToo whether to read which partitions are used, even if the version is unchanged
   */
  public ShardState refresh(ShardConnection connection, Versions versions, boolean marksToo)
      throws SQLException {
    catchUp(connection, versions);
    ShardState state = state(connection.shard());
    if (state == null || marksToo || state.version() < versions.partitions()) {
      state = tables.readState(connection, versions.partitions());
      publish(connection.shard(), state);
    }
    return state;
  }

  /** The partitions of a table on the shards that have been read. */
  public NavigableSet<PartitionId> knownPartitions(Table table) {
    NavigableSet<PartitionId> all = new TreeSet<>();
    for (int shard : shards()) {
      ShardState state = state(shard);
      if (state != null) {
        all.addAll(state.of(table.id()).all().keySet());
      }
    }
    return all;
  }
}
