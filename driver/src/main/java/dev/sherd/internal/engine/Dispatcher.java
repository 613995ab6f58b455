package dev.sherd.internal.engine;

import dev.sherd.internal.admin.AdminStatements;
import dev.sherd.internal.admin.Explainer;
import dev.sherd.internal.constraint.RowChanges;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.job.check.CheckTableStatement;
import dev.sherd.internal.metadata.CachedPlan;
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
import dev.sherd.internal.query.QueryExecutor;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.schema.DdlExecutor;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.write.CompoundExecutor;
import dev.sherd.internal.write.InsertExecutor;
import dev.sherd.internal.write.PassThroughExecutor;
import dev.sherd.internal.write.UpdateDeleteExecutor;
import dev.sherd.internal.write.WriteResultBuilder;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Hands one try of a statement to what runs its kind. */
final class Dispatcher {
  private final StatementContext execution;

  Dispatcher(StatementContext execution) {
    this.execution = execution;
  }

  Outcome run(Prepared statement, @Nullable Argument[] arguments, ResultKind expected)
      throws SQLException {
    if (statement.command instanceof Command.Run run) {
      CachedPlan planned = Plans.of(statement, run.shape(), execution);
      if (planned.plan().step() instanceof CompoundPlan compound) {
        return CompoundExecutor.run(execution, compound, arguments, statement.keys, expected);
      }
      if (planned.plan().stars() == Plan.Stars.EXPANDED) {
        execution.freshness().reliesOn(execution.anyShard());
      }
      try {
        return run(
            planned.plan().step(), execution.start(planned, arguments), statement.keys, expected);
      } catch (SQLException e) {
        // A part of the plan that is made late can find the statement malformed too.
        throw SqlState.UNKNOWN_TABLE.matches(e) && !Failure.of(e).fromShard()
            ? Plans.judged(e, run.shape(), execution)
            : e;
      }
    }
    if (statement.command instanceof Command.Explain explain) {
      expected.require(true);
      CachedPlan planned = Plans.of(statement, explain.shape(), execution);
      return Outcome.ofRows(
          explain(explain.prefix(), planned.plan().step(), execution.start(planned, arguments)));
    }
    Tokens tokens = ((Command.Other) statement.command).tokens();
    execution.freshness().settle();
    execution.expect(execution.cluster().backend().sessions().effectOf(tokens));
    if (CheckTableStatement.handles(tokens)) {
      return new CheckTableStatement(execution).run(tokens, expected);
    }
    if (AdminStatements.handles(tokens)) {
      return new AdminStatements(execution, tokens, expected).run();
    }
    expected.require(false);
    return new DdlExecutor(execution.engine(), execution.control()).run(tokens, execution);
  }

  private Outcome run(Plan.Step step, PlanContext context, KeyRequest keys, ResultKind expected)
      throws SQLException {
    if (step instanceof ReadPlan read) {
      expected.require(true);
      ShardExecutor.Fetch fetch =
          execution.isInner()
              ? ShardExecutor.Fetch.ALL
              : ShardExecutor.Fetch.of(execution.control());
      return Outcome.ofRows(new QueryExecutor(execution).open(read, context, fetch, true));
    }
    if (step instanceof Plan.PassThrough untouched) {
      return new PassThroughExecutor(execution).run(untouched, context, keys, expected);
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
                && expected != ResultKind.ROWS
            ? ReturningKind.KEYS
            : returns;
    expected.require(returns == ReturningKind.ROWS);
    execution.session().transactions().requireWritable();
    try (WriteResultBuilder written = new WriteResultBuilder(execution, returns)) {
      RowChanges.write(execution, execution.planned(), () -> write(step, context, written));
      return written.outcome();
    }
  }

  private WriteResultBuilder write(Plan.Step step, PlanContext context, WriteResultBuilder written)
      throws SQLException {
    if (step instanceof UpdateDeletePlan change) {
      UpdateDeleteExecutor.run(execution, change, context, written);
      return written;
    }
    execution.took(PlanStep.INSERT);
    if (step instanceof InsertSelectPlan from) {
      new InsertExecutor(execution, from.row(), written).selected(from, context);
    } else if (step instanceof InsertPlan insert) {
      new InsertExecutor(execution, insert, written).values(context);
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
    return execution
        .shards()
        .query(
            execution.connection(sql.shard(), writes ? Access.WRITE : Access.READ),
            sql,
            ShardExecutor.Fetch.ALL);
  }
}
