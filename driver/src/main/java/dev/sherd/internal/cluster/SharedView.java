package dev.sherd.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Topology;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Limits;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.Arrays;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What this JVM knows of the committed catalog and partitions. It only moves forward. Thread-safe.
 */
public final class SharedView {
  /** How long a statement trusts what is cached, where being wrong could not cost a row. */
  public static final Duration LEASE = Duration.ofMillis(500);

  private final Bookkeeping bookkeeping;
  private final Clock clock;
  private final boolean ownClock;
  private final Consumer<Topology> beforeNewCatalog;
  private final Runnable onNewCatalog;
  private final AtomicLongArray catalogVersions = new AtomicLongArray(Limits.SHARDS);
  private final AtomicReference<Schema> schema;
  private final AtomicReferenceArray<@Nullable ShardState> states;
  private final AtomicLongArray checkedAt;
  private final ConcurrentMap<Long, Edge> edges = new ConcurrentHashMap<>();

  private record Edge(int epoch, PartitionId value) {}

  SharedView(
      Catalog catalog,
      Bookkeeping bookkeeping,
      Clock clock,
      Consumer<Topology> beforeNewCatalog,
      Runnable onNewCatalog) {
    this.beforeNewCatalog = beforeNewCatalog;
    this.bookkeeping = bookkeeping;
    this.clock = clock;
    this.ownClock = !clock.equals(Clock.systemUTC());
    this.onNewCatalog = onNewCatalog;
    this.schema = new AtomicReference<>(new Schema(catalog));
    this.states = new AtomicReferenceArray<>(Limits.SHARDS);
    this.checkedAt = new AtomicLongArray(states.length());
  }

  public Schema schema() {
    return requireNonNull(schema.get());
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

  void raiseEdge(long table, int epoch, PartitionId value) {
    edges.merge(
        table,
        new Edge(epoch, value),
        (a, b) ->
            a.epoch > b.epoch || (a.epoch == b.epoch && a.value.compareTo(b.value) > 0) ? a : b);
  }

  /** Milliseconds that pass with the real time, and with an injected clock too. */
  public long now() {
    return clock.millis() + (ownClock ? System.nanoTime() / 1_000_000 : 0);
  }

  public boolean isLeased(int shard, long now) {
    return Math.abs(now - checkedAt.get(shard)) < LEASE.toMillis();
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
      onNewCatalog.run();
    }
  }

  /**
   * Shares this JVM's own DDL, after which every shard must be read again.
   *
   * @param outlastLease whether to wait until no other JVM can be trusting the older catalog
   */
  public void publishOwn(Schema newer, boolean outlastLease) {
    Arrays.stream(schema().catalog().ring().shards()).forEach(shard -> checkedAt.set(shard, 0));
    publish(newer);
    long end = System.nanoTime() + LEASE.toNanos();
    while (outlastLease && System.nanoTime() - end < 0 && !Thread.currentThread().isInterrupted()) {
      LockSupport.parkNanos(end - System.nanoTime());
    }
  }

  /** Whether the partition is known to have had a row, on any shard. */
  public boolean isUsed(Table table, PartitionId id) {
    return Arrays.stream(schema().catalog().ring().shards())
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

  /** Notes a committed mark, which on a server raises no version. */
  public void publishUse(int shard, Table table, PartitionId id, int kind) {
    states.updateAndGet(
        shard,
        old ->
            old == null || old.find(table, id) == null
                ? old
                : old.with(table.id(), id, kind, old.version()));
  }

  /**
   * Takes over a shard's catalog if it is newer. The link must see only committed changes to it.
   */
  public void catchUp(Link link, Versions versions) throws SQLException {
    Catalog known = schema().catalog();
    catalogVersions.accumulateAndGet(link.shard(), versions.catalog(), Math::max);
    if (versions.catalog() > known.version()) {
      publish(new Schema(bookkeeping.readCatalog(link, versions.catalog(), known.ring())));
    }
  }

  /**
   * Reads what has changed on a shard, over a link that is in no transaction with changes of its
   * own.
   *
   * @param marksToo whether to read the partitions even if their version is the known one
   */
  public ShardState refresh(Link link, Versions versions, boolean marksToo) throws SQLException {
    catchUp(link, versions);
    ShardState state = state(link.shard());
    if (state == null || marksToo || state.version() < versions.partitions()) {
      state = bookkeeping.readState(link, versions.partitions());
      publish(link.shard(), state);
    }
    return state;
  }

  /** The partitions of a table on the shards that have been read. */
  public NavigableSet<PartitionId> knownPartitions(Table table) {
    NavigableSet<PartitionId> all = new TreeSet<>();
    for (int shard : schema().catalog().ring().shards()) {
      ShardState state = state(shard);
      if (state != null) {
        all.addAll(state.of(table.id()).all().keySet());
      }
    }
    return all;
  }
}
