package dev.sherd.internal.job.move;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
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
import java.util.function.Predicate;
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
      try (Mover mover = open()) {
        alterTable(request, mover);
      }
      execution.session().view().note(CatalogView.Change.SCHEMA);
    }
    return request != null;
  }

  /** A move takes many transactions, and must not wait for the caller's own. */
  private Mover open() throws SQLException {
    Session session = execution.session();
    session.transactions().requireWritable();
    if (!execution.cluster().backend().has(Backend.Trait.TRANSACTIONAL_DDL)) {
      session.transactions().commitIfOpen();
    }
    if (session.transactions().mayHoldLocks()) {
      throw SqlState.REFUSED.error(
          "Moving rows takes many transactions, so it cannot be part of yours. Commit first, or run it in auto-commit mode.");
    }
    execution.freshness().changesCatalog();
    return new Mover(execution.engine()::openInternal, execution.control());
  }

  /** Returns whether such a move was under way, and has ended now. */
  private static boolean joins(Mover mover, Predicate<Move.Goal> same) throws SQLException {
    Move move = mover.catalog().move();
    boolean joins = move != null && move.phase() != Move.Phase.ABANDONED && same.test(move.goal());
    if (joins) {
      mover.await(requireNonNull(move).job());
    }
    return joins;
  }

  private void alterTable(LayoutChange request, Mover mover) throws SQLException {
    if (joins(
        mover, goal -> goal instanceof Move.NewLayout layout && request.isMetBy(layout.target()))) {
      return;
    }
    String job = UuidKeys.next();
    StatementControl warnings = new StatementControl();
    DdlContext context = mover.context(warnings);
    Table source = request.source(context);
    Topology planned = (Topology) request.begin(job, context).rest().effects().entries().get(0);
    Table target = ((Move.NewLayout) requireNonNull(planned.move()).goal()).target();
    survey(source, target, mover, warnings);

    for (int shard :
        source.hasStandIn() ? new int[0] : execution.cluster().metadata().catalog().shards()) {
      if (shard > 0) {
        try (ShardConnection link =
            execution.cluster().pool().borrow(shard, SessionState.DEFAULT)) {
          mover.shareObjects(link);
        }
      }
    }
    mover.run(job, latest -> request.begin(job, latest));
    Optional.ofNullable(warnings.warnings()).ifPresent(execution.control()::warn);
  }

  /**
   * Finds a row that has no place before anything is changed, and counts those that will expire.
   */
  private void survey(Table source, Table target, Mover mover, StatementControl warnings)
      throws SQLException {
    Partitioning partitioning = target.partitioning();
    if (partitioning == null) {
      return;
    }
    RowPlacer placer = new RowPlacer(target, execution.cluster().dialect());
    NavigableMap<PartitionId, Long> rows = new TreeMap<>();
    for (Placement place : mover.source.places(source)) {
      mover.source.read(
          place,
          source,
          target.placementColumns(),
          chunk -> {
            for (RowImage row : chunk) {
              rows.merge(
                  requireNonNull(
                      placer
                          .place(row.values(target.placementColumns()), row.context())
                          .partition()),
                  1L,
                  Long::sum);
            }
            if (rows.size() > Limits.LIVE_PARTITIONS) {
              throw SqlState.PAST_LIMIT.error(
                  "The table "
                      + target.name()
                      + " would have more than 4,096 partitions. Partition it more coarsely.");
            }
          });
    }
    Lifecycle lifecycle = partitioning.lifecycle();
    PartitionId edge =
        lifecycle == null
            ? null
            : lifecycle.edgeFor(
                rows.navigableKeySet(), execution.cluster().metadata().catalog().today());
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

  private void alterCluster(TokenReader in) throws SQLException {
    if (!execution.cluster().options().admin()) {
      throw SqlState.REFUSED.error("ALTER CLUSTER needs a connection with sherd.admin=true.");
    }
    String url = in.accept("ADD", "SHARD") ? in.string() : null;
    long drained = url == null && in.accept("DRAIN", "SHARD") ? in.integer() : -1;
    if (url == null && !in.tokens().get(2).is("DRAIN") && !in.accept("REBALANCE")) {
      throw in.unexpected("ADD SHARD, REBALANCE or DRAIN SHARD");
    }
    in.expectEnd();
    if (in.tokens().get(2).is("DRAIN") && (drained < 0 || drained >= Limits.SHARDS)) {
      throw SqlState.BAD_VALUE.error("There is no shard " + drained + ".");
    }
    try (Mover mover = open()) {
      if (url != null) {
        addShard(url, mover);
      } else {
        rebalance((int) drained, mover);
      }
    }
  }

  private void addShard(String url, Mover mover) throws SQLException {
    JoiningShard newcomer = execution.cluster().metadata().joiningShard();
    String location = newcomer.locationOf(url);
    if (joins(mover, new Move.NewShard(location)::equals)) {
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
    newcomer.open(location).close();
    String job = UuidKeys.next();
    mover.run(job, context -> NewShardSteps.begin(job, location, context));
  }

  private void rebalance(int drained, Mover mover) throws SQLException {
    if (joins(
            mover,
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
