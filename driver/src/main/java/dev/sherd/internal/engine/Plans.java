package dev.sherd.internal.engine;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.metadata.CachedPlan;
import dev.sherd.internal.metadata.Schema;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.query.Descriptions;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.query.Visibility;
import dev.sherd.internal.session.SessionEffects;
import dev.sherd.internal.session.ShardZeroDescriber;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;

/** Finds or makes the plan of a statement. */
final class Plans {
  private Plans() {}

  static CachedPlan of(Prepared statement, Shape shape, StatementContext execution)
      throws SQLException {
    Namespace namespace = execution.namespace();
    CachedPlan planned = statement.planned;
    if (planned != null && statement.isPlannedIn(namespace)) {
      execution.lookedUpPlan(true);
      return planned;
    }
    Schema.Key key =
        new Schema.Key(shape.text(), shape.argumentCount(), statement.keys, namespace.searchPath());
    planned = execution.schema().plan(key);
    execution.lookedUpPlan(planned != null);
    if (planned == null) {
      ShardZeroDescriber describer = execution.session().view().describer();
      int described = describer.described();
      int temporaries = describer.temporaries();
      var unused = describer.takeTemporaryTables();
      Plan plan = make(shape, statement.keys, execution);
      planned = new SessionEffects(execution.session()).of(namespace.lex(shape.text()), plan);
      execution.setTemporaryTables(describer.takeTemporaryTables());
      if (describer.described() > described) {
        // What shard 0 described may be the stand-in of a table that this JVM has not heard of.
        new ReadGateway(execution).require(Visibility.CURRENT_CATALOG, 0);
      }
      if (describer.temporaries() > temporaries) {
        return planned;
      }
      execution.schema().keep(key, planned);
    }
    statement.namespace = namespace;
    statement.planned = planned;
    return planned;
  }

  private static Plan make(Shape shape, KeyRequest keys, StatementContext execution)
      throws SQLException {
    try {
      return Planner.plan(shape, keys, execution.namespace());
    } catch (SQLException e) {
      FailureKind kind = Failure.kindOf(e);
      boolean malformed = kind == FailureKind.UNREADABLE || kind == FailureKind.UNKNOWN_TABLE;
      throw malformed && !Failure.of(e).fromShard() ? backendsError(e, shape, execution) : e;
    }
  }

  /** The backend's own error for the statement, if it has one; otherwise the fault is Sherd's. */
  static SQLException backendsError(SQLException ours, Shape shape, StatementContext execution)
      throws SQLException {

    new ReadGateway(execution)
        .require(Visibility.CURRENT_CATALOG, execution.session().home().shard());
    List<Argument> nulls = Collections.nCopies(shape.argumentCount(), Argument.Bound.of(null));
    PlanContext context =
        new PlanContext(
            execution,
            (shape.literals().isEmpty() ? nulls : shape.literals()).toArray(Argument[]::new));
    try {
      ShardSql sql =
          Template.of(shape.text(), execution.cluster().dialect().syntax())
              .fill(execution.session().home().shard(), context, List.of());
      if (Descriptions.of(sql, execution) == null) {
        execution
            .session()
            .peek(sql.shard())
            .run(physical -> execution.backend().checkUndescribed(physical, sql.sql()));
      }
    } catch (SQLException theirs) {
      if (Failure.kindOf(theirs) == FailureKind.UNREADABLE) {
        execution.transactions().abortIfErrorsDo(theirs);
      }
      return theirs;
    }
    return SqlState.REFUSED.error(
        "Sherd cannot read this statement, and so cannot tell which shards it needs. "
            + ours.getMessage()
            + " Write it in another form.",
        ours);
  }
}
