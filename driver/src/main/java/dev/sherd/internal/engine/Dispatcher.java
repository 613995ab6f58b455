package dev.sherd.internal.engine;

import dev.sherd.internal.admin.AdminStatements;
import dev.sherd.internal.admin.Conditions;
import dev.sherd.internal.admin.Explainer;
import dev.sherd.internal.admin.RestorePoint;
import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.constraint.Cascades;
import dev.sherd.internal.constraint.HeldParents;
import dev.sherd.internal.constraint.IndexWriter;
import dev.sherd.internal.constraint.MoveLog;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.ConnectionWatch;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.job.check.CheckTableStatement;
import dev.sherd.internal.metadata.CachedPlan;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.procedure.CallExecutor;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.schema.TableLocks;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.RepeatedRows;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Isolation;
import dev.sherd.internal.write.CompoundExecutor;
import dev.sherd.internal.write.PassThroughExecutor;
import dev.sherd.internal.write.RowListener;
import dev.sherd.internal.write.Streaming;
import dev.sherd.internal.write.WriteGateway;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hands one try of a statement to what runs its kind. */
final class Dispatcher {
  /** In order: a move refuses a frozen row before anything else is done for it. */
  private static final List<RowListener> LISTENERS =
      List.of(MoveLog.LISTENER, IndexWriter.LISTENER, Cascades.LISTENER);

  private final StatementContext execution;

  Dispatcher(StatementContext execution) {
    this.execution = execution;
  }

  static WriteGateway writes(StatementContext execution, CachedPlan planned) {
    return new WriteGateway(execution, planned, LISTENERS);
  }

  Outcome run(Prepared statement, @Nullable Argument[] arguments, ResultKind expected)
      throws SQLException {
    if (statement.command instanceof Command.Run run) {
      CachedPlan planned = Plans.of(statement, run.shape(), execution);
      Footprint.Views views = planned.plan().footprint().views();
      if (views != null && ViewRights.matter(views, execution)) {
        return new ViewRights(execution, views)
            .run(() -> run(planned, run.shape(), arguments, statement.keys, expected));
      }
      return run(planned, run.shape(), arguments, statement.keys, expected);
    }
    if (statement.command instanceof Command.TableLock lock) {
      return new TableLocks(execution).run(execution.namespace().lex(lock.shape().text()))
          ? Outcome.ofCount(0)
          : new Dispatcher(execution.engine().newContext(execution.control()))
              .run(
                  new Prepared(new Command.Run(lock.shape()), statement.keys), arguments, expected);
    }
    if (statement.command instanceof Command.Explain explain) {
      expected.require(true);
      CachedPlan planned = Plans.of(statement, explain.shape(), execution);
      return Outcome.ofRows(
          explain(explain.prefix(), planned.plan().step(), execution.start(planned, arguments)));
    }
    Tokens tokens = ((Command.Other) statement.command).tokens();
    execution.freshness().settle();
    SessionEffect effect = execution.cluster().backend().sessions().effectOf(tokens);
    if (effect == SessionEffect.READS_WARNINGS && Conditions.areKept(execution)) {
      return Conditions.answer(tokens, execution);
    }
    execution.expect(effect);
    if (CheckTableStatement.handles(tokens)) {
      return new CheckTableStatement(execution).run(tokens, expected);
    }
    if (RestorePoint.handles(tokens)) {
      return new RestorePoint(execution).run(tokens, expected);
    }
    if (AdminStatements.handles(tokens)) {
      return new AdminStatements(execution, tokens, expected).run();
    }
    expected.require(false);
    return new DdlDispatcher(execution).run(tokens);
  }

  private Outcome run(
      CachedPlan planned,
      Shape shape,
      @Nullable Argument[] arguments,
      KeyRequest keys,
      ResultKind expected)
      throws SQLException {
    if (planned.plan().step() instanceof CompoundPlan.LockTables lock) {
      expected.require(false);
      execution.start(planned, arguments);
      new ReadGateway(execution).lockTables(lock);
      return Outcome.ofCount(0);
    }
    if (planned.plan().step() instanceof CompoundPlan.Call call) {
      return new CallExecutor(execution, call, arguments).run(keys, expected);
    }
    if (planned.plan().step() instanceof CompoundPlan compound) {
      return CompoundExecutor.run(execution, compound, arguments, keys, expected);
    }
    if (planned.plan().stars() == Plan.Stars.EXPANDED) {
      execution.freshness().reliesOn(execution.anyShard());
    }
    if (planned.effect() == SessionEffect.READS_LAST_RESULT && Conditions.areKept(execution)) {
      throw SqlState.REFUSED.error(
          "FOUND_ROWS() cannot tell of a statement on distributed tables. Count the rows, or select count(*).");
    }
    if (planned.effect() == SessionEffect.READS_WARNINGS && Conditions.areKept(execution)) {
      return Conditions.answer(execution.namespace().lex(shape.text()), execution);
    }
    try {
      Plan.Step step = planned.plan().step();
      PlanContext context = execution.start(planned, arguments);
      return planned.isWatched()
          ? watched(planned, () -> run(step, context, keys, expected))
          : new HeldParents(execution).after(run(step, context, keys, expected), context);
    } catch (SQLException e) {
      // Some steps are planned only as they run, and can find the statement malformed too.
      throw Failure.kindOf(e) == FailureKind.UNKNOWN_TABLE && !Failure.of(e).fromShard()
          ? Plans.backendsError(e, shape, execution)
          : e;
    }
  }

  /** Null, with nothing done, if the rows cannot all share one row's plan. */
  @Nullable Outcome insert(
      RepeatedRows rows, Streaming streaming, KeyRequest keys, ResultKind expected)
      throws SQLException {
    CachedPlan planned =
        Plans.of(new Prepared(new Command.Run(rows.shape()), keys), rows.shape(), execution);
    if (!(planned.plan().step() instanceof InsertPlan plan)
        || !planned.plan().computed().isEmpty()
        || planned.plan().footprint().views() != null
        || planned.isWatched()) {
      return null;
    }
    PlanContext context =
        execution.start(
            planned,
            rows.values().subList(0, rows.shape().argumentCount()).toArray(Argument[]::new));
    return writes(execution, planned).with(rows, streaming).run(plan, context, keys, expected);
  }

  /** The drivers give a key that a write has set with LAST_INSERT_ID as its generated key. */
  private Outcome watched(CachedPlan planned, SqlWork<Outcome> statement) throws SQLException {
    long before = execution.values().lastInserted();
    Outcome outcome =
        new ConnectionWatch(execution, planned.code(), planned.lastKey())
            .run(planned.plan().step() instanceof Plan.PassThrough, statement);
    long key = execution.values().lastInserted();
    if (outcome.rows() != null || outcome.keys() != null || key == before) {
      return outcome;
    }
    return new Outcome.OfCount(
        outcome.count(),
        new ValuesCursor(
            List.of(ColumnInfo.bigint("insert_id")),
            List.<@Nullable Object[]>of(new @Nullable Object[] {key})));
  }

  private Outcome run(Plan.Step step, PlanContext context, KeyRequest keys, ResultKind expected)
      throws SQLException {
    if (step instanceof ReadPlan read) {
      expected.require(true);
      ReadGateway reads = new ReadGateway(execution);
      return Outcome.ofRows(
          needsTransaction(read)
              ? execution.atomicity().atomically(() -> reads.result(read, context))
              : reads.result(read, context));
    }
    return step instanceof Plan.PassThrough passed && !passed.writes()
        ? new PassThroughExecutor(execution).read(passed, context, keys, expected)
        : writes(execution, execution.planned()).run(step, context, keys, expected);
  }

  /**
   * PostgreSQL takes an auto-commit query for a transaction of the session's level. A serializable
   * one needs tickets, and one that locks rows needs one snapshot.
   */
  private boolean needsTransaction(ReadPlan read) throws SQLException {
    Session session = execution.session();
    return !(read instanceof ReadPlan.Route route && route.query().point() != null)
        && !execution.transactions().inTransaction()
        && execution.backend().transactions().writesSee() == TransactionRules.WritesSee.SNAPSHOT
        && session.snapshots().isEnabled()
        && (execution.footprint().locksRows()
            ? session.settings().isolation().keepsSnapshot()
            : session.settings().isolation() == Isolation.SERIALIZABLE);
  }

  private Cursor explain(String prefix, Plan.Step step, PlanContext context) throws SQLException {
    if (step instanceof CompoundPlan) {
      throw SqlState.REFUSED.error(
          "This statement runs in parts, whose routes are known only as it runs. Explain the parts.");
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
        prefix.contains("ANALY") && step instanceof Plan.PassThrough passed && passed.writes();
    ShardSql first = explainer.statements().get(0);
    ShardSql sql =
        new ShardSql(
            first.shard(),
            "EXPLAIN " + prefix + " " + first.sql(),
            first.arguments(),
            first.tables(),
            false);
    return writes
        ? writes(execution, execution.planned()).explain(sql)
        : new ReadGateway(execution).physical(sql, ShardExecutor.Fetch.ALL);
  }
}
