package dev.sherd.internal.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.metadata.CatalogOverlay;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.metadata.ShardState;
import dev.sherd.internal.metadata.Versions;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.query.Visibility;
import dev.sherd.internal.session.CatalogView;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import org.slf4j.LoggerFactory;

/**
 * Checks the leases of the shards that rows are routed to, and makes sure that their partitions
 * exist and are marked as used.
 */
final class PartitionProvisioner {
  private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(30);

  private final StatementContext execution;
  private final Metadata metadata;
  private final CatalogView view;
  private final Table table;

  /** The partitions that need work, by shard, each with the kinds of value that it is to get. */
  private final NavigableMap<Integer, Map<PartitionId, Integer>> needed = new TreeMap<>();

  PartitionProvisioner(StatementContext execution, Table table, List<InsertPlan.Row> rows)
      throws SQLException {
    this.execution = execution;
    this.metadata = execution.cluster().metadata();
    this.view = execution.session().view();
    this.table = table;
    long now = metadata.catalog().now();
    for (Placement place : places(rows)) {
      for (int shard : place.shards(execution.ring())) {
        execution.freshness().checkLease(shard, now);
        if (place.partition() != null) {
          note(shard, place.partition(), place.kind());
        }
      }
    }
    if (!needed.isEmpty()) {
      requireRoom();
    }
  }

  private static Set<Placement> places(List<InsertPlan.Row> rows) {
    return rows.size() == 1
        ? Set.of(rows.get(0).place())
        : new LinkedHashSet<>(rows.stream().map(InsertPlan.Row::place).toList());
  }

  private void note(int shard, PartitionId id, int kind) throws SQLException {
    Partitions.Partition known = execution.freshness().state(shard).find(table, id);
    requireLive(id);
    if (known == null || ((known.kinds() & kind) == 0 && !view.uses(shard, table, id, kind))) {
      needed.computeIfAbsent(shard, each -> new TreeMap<>()).merge(id, kind, (a, b) -> a | b);
    }
  }

  boolean hasWork() {
    return !needed.isEmpty();
  }

  private void requireLive(PartitionId id) throws SQLException {
    PartitionId edge = execution.edge(table);
    if (Lifecycle.isExpired(id, edge)) {
      // Another JVM may just have widened the window.
      new ReadGateway(execution).require(Visibility.CURRENT_CATALOG, execution.anyShard());
      throw SqlState.OUTSIDE_WINDOW.error(
          ("The partition %s of %2$s is outside its window, which starts at %3$s under LIFECYCLE %4$s."
                  + " Leave the row out, or widen the window with ALTER TABLE %2$s LIFECYCLE n.")
              .formatted(id, table.name(), edge, requireNonNull(table.partitioning()).keep()));
    }
  }

  private void requireRoom() throws SQLException {
    NavigableSet<PartitionId> all = metadata.catalog().knownPartitions(table);
    for (int shard : needed.keySet()) {
      all.addAll(view.state(shard).of(table.id()).all().keySet());
    }
    int before = all.size();
    needed.values().forEach(partitions -> all.addAll(partitions.keySet()));
    PartitionId edge = execution.edge(table);
    if (all.size() > before
        && (edge == null ? all : all.tailSet(edge, true)).size() > Limits.LIVE_PARTITIONS) {
      throw SqlState.PAST_LIMIT.error(
          "The table "
              + table.name()
              + " would have more than 4,096 live partitions. Drop some, give it a LIFECYCLE, or"
              + " partition it more coarsely.");
    }
  }

  /** Call it inside the transaction that inserts the rows. */
  void prepare() throws SQLException {
    for (int shard : needed.keySet()) {
      // Each shard must agree to take its write before anything is made for any.
      execution.connection(shard, Access.WRITE);
    }
    if (!view.usesOwnConnections()) {
      for (Map.Entry<Integer, Map<PartitionId, Integer>> shard : needed.entrySet()) {
        createOutsideTransaction(shard.getKey(), shard.getValue().keySet());
      }
    }
    for (Map.Entry<Integer, Map<PartitionId, Integer>> shard : needed.entrySet()) {
      ShardConnection connection = execution.connection(shard.getKey(), Access.WRITE);
      if (view.usesOwnConnections()) {
        createInTransaction(connection, shard.getValue());
      }
      execution.transactions().countWrite(1);
      for (Map.Entry<PartitionId, Integer> partition : shard.getValue().entrySet()) {
        PartitionId id = partition.getKey();
        int kinds = partition.getValue();
        requireLive(id);
        connection.runAsLoginUser(
            () ->
                connection.run(physical -> metadata.tables().markUsed(physical, table, id, kinds)));
        view.keep(new CatalogOverlay.Use(connection.shard(), table, id, kinds));
      }
    }
    if (hasWork() && execution.has(Dialect.Trait.DYNAMIC_TYPES)) {
      warnOfMixedKinds();
    }
  }

  private void createOutsideTransaction(int shard, Set<PartitionId> ids) throws SQLException {
    ShardState state = view.state(shard);
    if (ids.stream().anyMatch(id -> state.find(table, id) == null)
        && !metadata
            .partitions()
            .createSeparately(shard, table, ids, execution.catalog().version(), LOCK_TIMEOUT)) {
      metadata.ddlLog().recover();
      throw new StaleCatalogException();
    }
  }

  private void createInTransaction(ShardConnection connection, Map<PartitionId, Integer> partitions)
      throws SQLException {
    connection.run(execution.backend().storage()::lockSchema);
    Versions versions = view.refresh(connection.shard());
    if (!view.schema().equals(execution.schema())) {
      throw new StaleCatalogException();
    }
    if (versions.catalog() != execution.catalog().version()) {
      throw SqlState.ROLLED_BACK.error(
          "A schema change was cut off before it reached shard "
              + connection.shard()
              + ". Run the transaction again; Sherd finishes the change first.");
    }
    ShardState state = view.state(connection.shard());
    for (Map.Entry<PartitionId, Integer> partition : partitions.entrySet()) {
      execution.control().check();
      if (state.find(table, partition.getKey()) == null) {
        metadata.partitions().create(connection, table, partition.getKey());
      }
      state =
          state.with(
              table.id(), partition.getKey(), partition.getValue(), versions.partitions() + 1);
    }
    connection.run(metadata.tables()::raisePartitionVersion);
    view.keep(connection.shard(), state);
  }

  private void warnOfMixedKinds() throws SQLException {
    int kinds = 0;
    for (int shard : execution.ring().shards()) {
      for (Partitions.Partition partition : view.state(shard).of(table.id()).all().values()) {
        kinds |= partition.kinds();
      }
    }
    if (kinds == (Partitions.ORDINARY | Partitions.EPOCH_NUMBER)) {
      String message =
          "The partition column "
              + requireNonNull(table.partitioning()).column()
              + " of "
              + table.name()
              + " holds dates both as text and as milliseconds, which SQLite never calls equal."
              + " Bind them in one way.";
      execution.control().warn(message);
      if (execution.values().shouldLogMixedDates()) {
        LoggerFactory.getLogger(PartitionProvisioner.class).warn(message);
      }
    }
  }
}
