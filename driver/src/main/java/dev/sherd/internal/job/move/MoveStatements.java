package dev.sherd.internal.job.move;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Topology;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.move.LayoutChange;
import dev.sherd.internal.ddl.move.Moves;
import dev.sherd.internal.ddl.move.NewShardSteps;
import dev.sherd.internal.ddl.move.RebalanceSteps;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.metadata.JoiningShard;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.RowPlacer;
import dev.sherd.internal.pool.SessionState;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.schema.SchemaChanger;
import dev.sherd.internal.session.CatalogView;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.keygen.UuidKeys;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.slf4j.LoggerFactory;

/**
 * ALTER CLUSTER, and an ALTER TABLE that changes a layout. Sent again after a crash, each finishes
 * its move.
 */
public record MoveStatements(StatementContext execution) {
  /** Returns false for any other statement. */
  public boolean run(Tokens tokens) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    if (in.accept("ALTER", "CLUSTER")) {
      alterCluster(in);
      return true;
    }
    if (!LayoutChange.mayBe(tokens)) {
      return false;
    }
    execution.freshness().reliesOn(0);
    execution.freshness().checkAbsences();
    LayoutChange request = LayoutChange.read(tokens, execution.namespace());
    if (request != null) {
      try (MoveSession session = open()) {
        alterTable(request, session);
      }
      execution.session().view().note(CatalogView.Change.SCHEMA);
    }
    return request != null;
  }

  /** A move takes many transactions, and must not wait for the caller's own. */
  private MoveSession open() throws SQLException {
    Session session = execution.session();
    session.transactions().requireWritable();
    SchemaChanger.of(session).commitImplicitly();
    if (session.transactions().mayHoldLocks()) {
      throw SqlState.REFUSED.error(
          "Moving rows takes many transactions, so it cannot be part of yours. Commit first, or run it in auto-commit mode.");
    }
    execution.freshness().changesCatalog();
    return new MoveSession(execution.engine()::openInternal, execution.control());
  }

  private void alterTable(LayoutChange request, MoveSession session) throws SQLException {
    Mover mover = new Mover(session);
    if (mover.join(
        goal -> goal instanceof Move.NewLayout layout && request.isMetBy(layout.target()))) {
      return;
    }
    String job = UuidKeys.next();
    StatementControl warnings = new StatementControl();
    DdlContext context = session.context(warnings);
    Table source = request.source(context);
    Topology planned = (Topology) request.begin(job, context).rest().effects().entries().get(0);
    Table target = ((Move.NewLayout) requireNonNull(planned.move()).goal()).target();
    checkPlacement(source, target, session, warnings);
    for (int shard : session.cache.shards()) {
      if (shard > 0 && !source.hasStandIn()) {
        try (ShardConnection connection =
            session.cluster.pool().borrow(shard, SessionState.DEFAULT)) {
          session.shareObjects(connection);
        }
      }
    }
    mover.run(job, latest -> request.begin(job, latest));
    Optional.ofNullable(warnings.warnings()).ifPresent(execution.control()::warn);
  }

  /** Before anything changes, fails if a row has no place, and warns of rows that will expire. */
  private void checkPlacement(
      Table source, Table target, MoveSession session, StatementControl warnings)
      throws SQLException {
    Partitioning partitioning = target.partitioning();
    if (partitioning == null) {
      return;
    }
    RowPlacer placer = new RowPlacer(target, session.dialect);
    List<String> columns = target.placementColumns();
    NavigableMap<PartitionId, Long> rows = new TreeMap<>();
    TableScan.Visitor<List<RowImage>> count =
        chunk -> {
          for (RowImage row : chunk) {
            Placement place = placer.place(row.values(columns), row.context());
            rows.merge(requireNonNull(place.partition()), 1L, Long::sum);
          }
          if (rows.size() > Limits.LIVE_PARTITIONS) {
            throw SqlState.PAST_LIMIT.error(
                "The table "
                    + target.name()
                    + " would have more than 4,096 partitions. Partition it more coarsely.");
          }
        };
    for (Placement place : session.source.places(source)) {
      session.source.select(source, columns).read(place, count);
    }
    Lifecycle lifecycle = partitioning.lifecycle();
    PartitionId edge =
        lifecycle == null ? null : lifecycle.edgeFor(rows.navigableKeySet(), session.cache.today());
    Collection<Long> expired = edge == null ? List.of() : rows.headMap(edge).values();
    if (!expired.isEmpty()) {
      String message =
          expired.stream().mapToLong(Long::longValue).sum()
              + " rows of "
              + target.name()
              + " in "
              + expired.size()
              + " partitions lie below "
              + edge
              + ", and so have expired under LIFECYCLE "
              + partitioning.keep()
              + ". They are dropped after sherd.dropAfter, unless a larger LIFECYCLE revives them.";
      warnings.warn(message);
      LoggerFactory.getLogger(MoveStatements.class).warn(message);
    }
  }

  public static void requireAdmin(StatementContext execution) throws SQLException {
    if (!execution.cluster().options().admin()) {
      throw SqlState.REFUSED.error("ALTER CLUSTER needs a connection with sherd.admin=true.");
    }
  }

  private void alterCluster(TokenReader in) throws SQLException {
    requireAdmin(execution);
    String url = in.accept("ADD", "SHARD") ? in.string() : null;
    long drained = url == null && in.accept("DRAIN", "SHARD") ? in.integer() : -1;
    if (url == null && !in.tokens().get(2).is("DRAIN") && !in.accept("REBALANCE")) {
      throw in.unexpected("ADD SHARD, REBALANCE, DRAIN SHARD or CREATE RESTORE POINT");
    }
    in.expectEnd();
    if (in.tokens().get(2).is("DRAIN") && (drained < 0 || drained >= Limits.SHARDS)) {
      throw SqlState.BAD_VALUE.error("There is no shard " + drained + ".");
    }
    try (MoveSession session = open()) {
      if (url != null) {
        addShard(url, new Mover(session));
      } else {
        rebalance((int) drained, new Mover(session));
      }
    }
  }

  private void addShard(String url, Mover mover) throws SQLException {
    JoiningShard joining = execution.cluster().metadata().joiningShard();
    String location = joining.locationOf(url);
    if (mover.join(new Move.NewShard(location)::equals)) {
      return;
    }
    Catalog catalog = mover.catalog();
    Moves.requireIdle(catalog);
    String obstacle = execution.cluster().commits().obstacle();
    if (obstacle != null
        && catalog.tables().stream()
            .anyMatch(table -> !WriteDependencies.trackedColumns(table).isEmpty())) {
      throw SqlState.REFUSED.error(
          "The cluster has global indexes or foreign keys that need atomic commits, but "
              + obstacle);
    }
    joining.open(location).close();
    String job = UuidKeys.next();
    mover.run(job, context -> NewShardSteps.begin(job, location, context));
  }

  private void rebalance(int drained, Mover mover) throws SQLException {
    if (mover.join(
            goal ->
                goal instanceof Move.NewRing ring && ring.leaving() == (drained > 0 ? drained : -1))
        && drained != 0) {
      return;
    }
    Catalog catalog = mover.catalog();
    Moves.requireIdle(catalog);
    RebalanceSteps.requireDrainable(drained, catalog);
    if (drained <= 0 && catalog.ring().balanced(drained).ownsLike(catalog.ring())) {
      return;
    }
    String job = UuidKeys.next();
    mover.run(job, context -> RebalanceSteps.begin(job, drained, context));
  }
}
