package dev.sherd.internal.exec;

import dev.sherd.internal.cluster.PlanStep;
import dev.sherd.internal.cluster.Schema;
import dev.sherd.internal.cluster.ShardErrors;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.InsertSelectPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.UpdateDeletePlan;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Hands one try of a statement to what runs its kind. */
final class Dispatcher {
  private final Execution execution;

  Dispatcher(Execution execution) {
    this.execution = execution;
  }

  /** Refuses, before it runs, a statement whose result the calling method cannot return. */
  static void require(boolean returnsRows, Expected expected) throws SQLException {
    if (expected == (returnsRows ? Expected.COUNT : Expected.ROWS)) {
      throw SqlState.WRONG_RESULT_KIND.error(
          returnsRows
              ? "The statement returns rows. Use executeQuery or execute."
              : "The statement returns no rows. Use executeUpdate or execute.");
    }
  }

  Outcome run(Prepared statement, @Nullable Argument[] arguments, Expected expected)
      throws SQLException {
    if (statement.command instanceof Command.Run run) {
      Schema.Planned planned = Plans.of(statement, run.shape(), execution);
      if (planned.plan().step() instanceof CompoundPlan compound) {
        return Parts.run(execution, compound, arguments, statement.keys, expected);
      }
      if (planned.plan().stars() == Plan.Stars.EXPANDED) {
        execution.freshness.reliesOn(execution.anyShard());
      }
      try {
        return run(
            planned.plan().step(), execution.start(planned, arguments), statement.keys, expected);
      } catch (SQLException e) {
        // A part of the plan that is made late can find the statement malformed too.
        throw SqlState.UNKNOWN_TABLE.matches(e) && ShardErrors.shardOf(e) < 0
            ? Plans.judged(e, run.shape(), execution)
            : e;
      }
    }
    if (statement.command instanceof Command.Explain explain) {
      require(true, expected);
      Schema.Planned planned = Plans.of(statement, explain.shape(), execution);
      return Outcome.ofRows(
          explain(explain.prefix(), planned.plan().step(), execution.start(planned, arguments)));
    }
    Tokens tokens = ((Command.Other) statement.command).tokens();
    execution.freshness.settle();
    if (TableChecks.handles(tokens)) {
      return new TableChecks(execution).run(tokens, expected);
    }
    if (Utilities.handles(tokens)) {
      return new Utilities(execution, tokens, expected).run();
    }
    require(false, expected);
    return new DdlRunner(execution.engine, execution.control).run(tokens, execution);
  }

  private Outcome run(Plan.Step step, PlanContext context, KeyRequest keys, Expected expected)
      throws SQLException {
    if (step instanceof ReadPlan read) {
      require(true, expected);
      Runner.Fetch fetch =
          execution.isInner() ? Runner.Fetch.ALL : Runner.Fetch.of(execution.control);
      return Outcome.ofRows(new Querier(execution).open(read, context, fetch, true));
    }
    if (step instanceof Plan.PassThrough untouched) {
      return new Passer(execution).run(untouched, context, keys, expected);
    }
    ReturningKind returns =
        step instanceof UpdateDeletePlan change
            ? change.returns()
            : (step instanceof InsertSelectPlan from ? from.row() : (InsertPlan) step).returns();
    // pgjdbc hands the rows of a statement's own RETURNING out as its keys, if keys are asked for.
    returns =
        returns == ReturningKind.ROWS
                && keys.wanted()
                && execution.has(Dialect.Trait.KEYS_ARE_WHOLE_ROWS)
                && expected != Expected.ROWS
            ? ReturningKind.KEYS
            : returns;
    require(returns == ReturningKind.ROWS, expected);
    execution.session.settings().requireWritable();
    try (Written written = new Written(execution, returns)) {
      execution.write(execution.planned(), () -> write(step, context, written));
      return written.outcome();
    }
  }

  private Written write(Plan.Step step, PlanContext context, Written written) throws SQLException {
    if (step instanceof UpdateDeletePlan change) {
      Changer.run(execution, change, context, written);
      return written;
    }
    execution.took(PlanStep.INSERT);
    if (step instanceof InsertSelectPlan from) {
      new Inserter(execution, from.row(), written).selected(from, context);
    } else if (step instanceof InsertPlan insert) {
      new Inserter(execution, insert, written).values(context);
    }
    return written;
  }

  private Cursor explain(String prefix, Plan.Step step, PlanContext context) throws SQLException {
    if (step instanceof CompoundPlan) {
      throw SqlState.REFUSED.error(
          "The route of a MERGE, or of a WITH that writes, is known only as it runs. Explain its parts.");
    }
    if (prefix.contains("ANALY")
        && !(step instanceof Plan.PassThrough)
        && !(step instanceof ReadPlan)) {
      throw SqlState.REFUSED.error(
          "EXPLAIN ANALYZE would run this write on one shard only. Leave out ANALYZE.");
    }
    Explainer explainer = new Explainer(execution, step, context);
    if (prefix.equals("ROUTE")
        || prefix.equals("DISTRIBUTED")
        || explainer.statements().isEmpty()) {
      return prefix.equals("ROUTE") ? explainer.route() : explainer.tree();
    }
    // The backend explains the first statement that a shard would be sent.
    boolean writes =
        prefix.contains("ANALY")
            && step instanceof Plan.PassThrough untouched
            && untouched.writes();
    ShardSql first = explainer.statements().get(0);
    ShardSql sql =
        new ShardSql(
            first.shard(),
            "EXPLAIN " + prefix + " " + first.sql(),
            first.arguments(),
            first.tables(),
            false);
    return execution.runner.query(
        execution.session.link(sql.shard(), writes ? Session.Access.WRITE : Session.Access.READ),
        sql,
        Runner.Fetch.ALL);
  }
}
