package dev.sherd.internal.engine;

import dev.sherd.internal.constraint.HeldParents;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.metadata.CachedPlan;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.plan.UpdateDeletePlan;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.query.KnownRows;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A prepared query, UPDATE or DELETE that has run before, and that one statement on one shard is
 * sure to answer. It makes the same checks as any other, but keeps its {@link StatementContext}
 * from run to run, so that it allocates little but its result.
 */
final class PointStatement implements SqlEngine.Attempt<Outcome> {
  private final Prepared statement;
  private final ResultKind expected;

  /** Those of the current run. The statements that have been made read them when they are bound. */
  private final @Nullable Argument[] parameters;

  private @Nullable Route route;

  /**
   * What can be reused for as long as the statement context can.
   *
   * @param byShard the statements that have been sent
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Route(
      StatementContext execution,
      ReadGateway reads,
      PlanContext context,
      ShardQuery query,
      boolean writes,
      @Nullable ShardSql[] byShard) {}

  private PointStatement(Prepared statement, ResultKind expected) {
    this.expected = expected;
    this.statement = statement;
    this.parameters = new Argument[statement.parameterCount()];
  }

  /** Null unless the statement's last plan was of this kind. */
  static @Nullable PointStatement of(Prepared statement, ResultKind expected) {
    if (statement.point == null || statement.point.expected != expected) {
      statement.point =
          query(statement, expected) == null ? null : new PointStatement(statement, expected);
    }
    return statement.point;
  }

  private static @Nullable ShardQuery query(Prepared statement, ResultKind expected) {
    CachedPlan planned = statement.planned;
    if (planned == null || planned.isWatched() || !(statement.command instanceof Command.Run)) {
      return null;
    }
    Plan plan = planned.plan();
    Footprint footprint = plan.footprint();
    if (!plan.computed().isEmpty()
        || footprint.views() != null
        || !footprint.lockedTables().isEmpty()
        || plan.stars() == Plan.Stars.EXPANDED) {
      return null;
    }
    if (plan.step() instanceof UpdateDeletePlan write) {
      return expected != ResultKind.ROWS && !footprint.hasDependents() && footprint.firing() == null
          ? write.onePoint()
          : null;
    }
    if (expected == ResultKind.COUNT || !(plan.step() instanceof ReadPlan.Route route)) {
      return null;
    }
    ShardQuery query = route.query();
    boolean point = query.point() != null && !(query.locks() && query.hasSlots());
    return point || (query.readsAnyCopy() && footprint.isPlainQuery()) ? query : null;
  }

  Outcome run(StatementRetries retries, @Nullable Argument[] given, StatementControl control)
      throws SQLException {
    System.arraycopy(given, 0, parameters, 0, parameters.length);
    try {
      return retries.run(control, this);
    } finally {
      Arrays.fill(parameters, null);
    }
  }

  @Override
  public @Nullable StatementContext spare() {
    return route == null ? null : route.execution;
  }

  @Override
  public Outcome run(StatementContext execution) throws SQLException {
    if (route == null || !route.execution.equals(execution)) {
      route = routeIn(execution);
    }
    Route current = route;
    ShardSql sql = current == null ? null : shardSql(current);
    if (current == null || sql == null) {
      // Other steps leave state in the execution, may make another plan, and may read their
      // parameters later.
      statement.point = null;
      route = null;
      return new Dispatcher(execution).run(statement, parameters.clone(), expected);
    }
    execution.lookedUpPlan(true);
    if (current.writes) {
      long count =
          Dispatcher.writes(execution, execution.planned())
              .point(current.query, sql, current.context);
      return new HeldParents(execution).after(Outcome.ofCount(count), current.context);
    }
    ReadGateway reads = current.reads;
    ShardExecutor.Fetch fetch = ShardExecutor.Fetch.of(execution.control());
    if (!current.query.locks()) {
      return Outcome.ofRows(reads.point(sql, fetch));
    }
    ShardRows rows =
        KnownRows.locking(
            execution,
            current.query,
            sql,
            current.context,
            () -> reads.point(sql, fetch),
            ShardRows::hasNext);
    return new HeldParents(execution).after(Outcome.ofRows(rows), current.context);
  }

  private @Nullable Route routeIn(StatementContext execution) throws SQLException {
    ShardQuery query =
        statement.isPlannedIn(execution.namespace()) ? query(statement, expected) : null;
    CachedPlan planned = statement.planned;
    return query == null || planned == null
        ? null
        : new Route(
            execution,
            new ReadGateway(execution),
            execution.start(planned, parameters),
            query,
            planned.plan().step() instanceof UpdateDeletePlan,
            new ShardSql[execution.ring().nextShard()]);
  }

  private @Nullable ShardSql shardSql(Route current) throws SQLException {
    ShardQuery query = current.query;
    if (query.hasSlots()) {
      return query.onPoint(current.context);
    }
    int shard =
        query.point() == null ? current.execution.anyShard() : query.shardOnPoint(current.context);
    if (shard >= 0 && current.byShard[shard] == null) {
      current.byShard[shard] = query.reading(current.context, shard);
    }
    return shard < 0 ? null : current.byShard[shard];
  }
}
