package dev.sherd.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A prepared query that has run before, and whose key names its shard. It makes the same checks as
 * any other, but keeps its {@link StatementContext} from run to run, so that it allocates little
 * but its result.
 */
final class PointRead implements SqlEngine.Attempt<Outcome> {
  private final Prepared statement;
  private final @Nullable Argument[] parameters;
  private final StatementControl control;
  private final ResultKind expected;
  private @Nullable Route route;

  /**
   * What can be reused for as long as the statement context can.
   *
   * @param byShard the statements that have been sent. They read the parameters when they are bound
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Route(
      ReadGateway reads,
      PlanContext context,
      ShardQuery query,
      @Nullable ShardSql[] byShard,
      StatementContext execution) {}

  private PointRead(
      Prepared statement,
      @Nullable Argument[] parameters,
      ResultKind expected,
      StatementControl control) {
    this.expected = expected;
    this.statement = statement;
    this.parameters = parameters;
    this.control = control;
  }

  /**
   * Null unless the statement's last plan was of this kind. It must be given the same array and
   * control each time.
   */
  static @Nullable PointRead of(
      Prepared statement,
      @Nullable Argument[] parameters,
      ResultKind expected,
      StatementControl control) {
    if (statement.pointRead == null || statement.pointRead.expected != expected) {
      statement.pointRead =
          expected == ResultKind.COUNT || query(statement) == null
              ? null
              : new PointRead(statement, parameters, expected, control);
    }
    return statement.pointRead;
  }

  private static @Nullable ShardQuery query(Prepared statement) {
    Plan plan = statement.planned == null ? null : statement.planned.plan();
    return plan != null
            && !requireNonNull(statement.planned).isWatched()
            && statement.command instanceof Command.Run
            && plan.step() instanceof ReadPlan.Route route
            && route.query().point() != null
            && !route.query().locks()
            && plan.computed().isEmpty()
            && plan.footprint().views() == null
            && plan.footprint().lockedTables().isEmpty()
            && plan.stars() != Plan.Stars.EXPANDED
        ? route.query()
        : null;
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
      // Other steps leave state in the execution, and may make another plan.
      statement.pointRead = null;
      return new Dispatcher(execution).run(statement, parameters, expected);
    }

    execution.lookedUpPlan(true);
    return Outcome.ofRows(current.reads.point(sql, ShardExecutor.Fetch.of(control)));
  }

  private @Nullable Route routeIn(StatementContext execution) throws SQLException {
    ShardQuery query = statement.isPlannedIn(execution.namespace()) ? query(statement) : null;
    return query == null
        ? null
        : new Route(
            new ReadGateway(execution),
            execution.start(requireNonNull(statement.planned), parameters),
            query,
            new ShardSql[execution.ring().nextShard()],
            execution);
  }

  private @Nullable ShardSql shardSql(Route current) throws SQLException {
    if (current.query.hasSlots()) {
      return current.query.onPoint(current.context);
    }
    int shard = current.query.shardOnPoint(current.context);
    if (shard >= 0 && current.byShard[shard] == null) {
      current.byShard[shard] = current.query.reading(current.context, shard);
    }
    return shard < 0 ? null : current.byShard[shard];
  }
}
