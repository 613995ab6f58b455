package dev.sherd.internal.write;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.BatchOutcome;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.metadata.CachedPlan;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.InsertSelectPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.RowByRowPlan;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.plan.UpdateDeletePlan;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.KnownRows;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.RepeatedRows;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.TransactionManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The way in for every write of one statement, be it the application's or a cascade.
 *
 * <p>It takes the writer lock and the locks of broadcast tables before the statement is routed. It
 * checks that routing's catalog was fresh, and from the first write on keeps the statement from
 * starting again. It reports changed rows to the listeners, and lets them finish before the end.
 */
public final class WriteGateway {
  final StatementContext execution;
  private final List<RowListener> listeners;
  private final Footprint footprint;

  /** Null unless the table has triggers. */
  final @Nullable TriggerFiring triggers;

  /**
   * The rows of tables with triggers that the backend's own cascades have deleted, a table to a
   * list.
   */
  private final Map<Long, List<RowImage>> cascades = new LinkedHashMap<>();

  private boolean changingRows;
  Streaming streaming = Streaming.NONE;
  private @Nullable RepeatedRows repeated;

  /** Writes rows, and adds what became of each to the list, if {@link #reportsRows}. */
  @FunctionalInterface
  interface RowWrite<T> {
    T run(List<RowChange> changes) throws SQLException;
  }

  public WriteGateway(StatementContext execution, CachedPlan plan, List<RowListener> listeners) {
    this(execution, plan.plan().footprint(), listeners);
  }

  private WriteGateway(
      StatementContext execution, Footprint footprint, List<RowListener> listeners) {
    this.execution = execution;
    this.footprint = footprint;
    this.listeners = listeners;
    this.triggers =
        footprint.firing() == null ? null : new TriggerFiring(execution, footprint.firing());
  }

  // ---- Statements

  /** The INSERT that is run next has these rows in place of its own. */
  public WriteGateway with(RepeatedRows rows, Streaming given) {
    repeated = rows;
    streaming = given;
    return this;
  }

  /** Runs an INSERT, an UPDATE, a DELETE, or a write that is passed through. */
  public Outcome run(Plan.Step step, PlanContext context, KeyRequest keys, ResultKind expected)
      throws SQLException {
    if (step instanceof Plan.PassThrough passed) {
      return new PassThroughExecutor(execution).write(this, passed, context, keys, expected);
    }
    ReturningKind returns =
        step instanceof UpdateDeletePlan change
            ? change.returns()
            : (step instanceof InsertSelectPlan from ? from.row() : (InsertPlan) step).returns();
    if (returns == ReturningKind.ROWS
        && keys.wanted()
        && expected != ResultKind.ROWS
        && execution.backend().keys().areReturnedRows()) {
      returns = ReturningKind.KEYS;
    }
    expected.require(returns == ReturningKind.ROWS);
    execution.transactions().requireWritable();
    try (WriteResultBuilder result = new WriteResultBuilder(execution, returns)) {
      SqlWork<WriteResultBuilder> work = () -> statement(() -> write(step, context, result));
      return (triggers == null ? work.run() : triggers.around(work)).outcome();
    }
  }

  private WriteResultBuilder write(Plan.Step step, PlanContext context, WriteResultBuilder result)
      throws SQLException {
    if (step instanceof UpdateDeletePlan change) {
      new UpdateDeleteExecutor(this, change, result, context).run();
    } else if (step instanceof InsertSelectPlan from) {
      new InsertExecutor(this, from.row(), result).insertSelected(from, context);
    } else if (repeated != null) {
      new InsertExecutor(this, oneOfMany((InsertPlan) step, context), result)
          .insertRepeated(repeated, context);
    } else {
      InsertPlan plan = (InsertPlan) step;
      boolean part = execution.isInner() || execution.atomicity().isEnclosed();
      new InsertExecutor(this, part ? oneOfMany(plan, context) : plan, result)
          .insertValues(context);
    }
    // It may have found nothing to write only because its reads disagreed.
    execution.verifyReads();
    return result;
  }

  private static InsertPlan oneOfMany(InsertPlan plan, PlanContext context) throws SQLException {
    return plan.oneOfMany() == null ? plan : plan.oneOfMany().get(context);
  }

  /** Runs an UPDATE or a DELETE that is just this statement, and whose rows no one needs. */
  public long point(ShardQuery query, ShardSql sql, PlanContext context) throws SQLException {
    execution.transactions().requireWritable();
    execution.session().beforeWriting();
    execution.took(PlanStep.WRITE);
    return sendOne(query, sql, context, () -> sendBatch(List.of(sql))[0]);
  }

  /** Runs work that sends this one statement, and returns its count. */
  long sendOne(ShardQuery query, ShardSql sql, PlanContext context, SqlWork<Long> send)
      throws SQLException {
    SqlWork<Long> once = () -> execution.atomicity().writeOnce(sql.shard(), send);
    return KnownRows.locking(execution, query, sql, context, once, count -> count > 0);
  }

  /** Runs a batch's entries together. Empty, with nothing done, if they must run one by one. */
  public Optional<BatchOutcome> runBatch(
      CachedPlan plan, List<@Nullable Argument[]> entries, KeyRequest keys) throws SQLException {
    if (triggers != null && triggers.firesAny()) {
      return Optional.empty();
    }
    SqlWork<Optional<BatchOutcome>> batch = () -> new BatchExecutor(this, plan, entries).run(keys);
    return triggers == null ? batch.run() : triggers.around(batch);
  }

  /** Runs an EXPLAIN ANALYZE of a write that is passed through, which really writes. */
  public Rows explain(ShardSql sql) throws SQLException {
    return execution.shards().query(passThrough(sql), sql, Fetch.ALL);
  }

  /**
   * Moves a row that was found where it does not belong. No listener is told, since the caller
   * repairs the indexes afterwards.
   */
  public static void repair(
      StatementContext execution, RowByRowPlan move, RowImage row, Placement foundAt)
      throws SQLException {
    WriteGateway gateway = new WriteGateway(execution, Footprint.NONE, List.of());
    RowByRowExecutor.moveIfMisplaced(gateway, move, row, foundAt);
  }

  /** Routes and writes under the statement's locks, and then lets the listeners finish. */
  <T> T statement(SqlWork<T> work) throws SQLException {
    execution.session().beforeWriting();
    boolean locksBroadcast =
        !footprint.broadcastTables().isEmpty()
            && execution.backend().locksRows()
            && execution.ring().shards().length > 1;
    if (!locksBroadcast && !reportsRows()) {
      return work.run();
    }
    execution.readForWrite();
    TransactionManager.Writers shards = shard -> execution.connection(shard, Access.WRITE);
    SqlWork<T> locked =
        () -> {
          execution.transactions().lockBroadcast(footprint.broadcastTables(), shards);
          T result = work.run();
          flush();
          return result;
        };
    return execution.atomicity().asOneStatement(locked);
  }

  /** Has the listeners finish what they have put off. A cascade leaves that to its cause. */
  void flush() throws SQLException {
    if (triggers != null && triggers.hasWaiting()) {
      for (RowListener listener : listeners) {
        if (listener.queues(execution, triggers::fireWaiting)) {
          triggers.leaveToQueue();
        }
      }
    }
    if (!execution.isInner()) {
      for (RowListener listener : listeners) {
        listener.finish(execution);
      }
    }
    for (List<RowImage> rows : cascades.values()) {
      TriggerFiring child =
          new TriggerFiring(
              execution,
              new Footprint.Firing(
                  rows.get(0).table(), List.of(Trigger.Event.DELETE), Set.of(), ""));
      child.around(
          () -> {
            child.cascaded(rows);
            return true;
          });
    }
    cascades.clear();
  }

  // ---- Statements that the shards run as they are, since no listener needs their rows

  /** Returns the update count of each. */
  long[] sendBatch(List<ShardSql> statements) throws SQLException {
    lockFiles(statements);
    beforeStatements(statements);
    return execution.shards().updates(statements, Access.WRITE);
  }

  /** Returns as {@link WriteResultBuilder#run} does. */
  long send(Table table, List<ShardSql> statements, WriteResultBuilder result) throws SQLException {
    lockFiles(statements);
    beforeStatements(statements);
    return result.run(statements, Access.WRITE, table.broadcast());
  }

  /** The connection for a write that is passed through, which the caller then sends. */
  ShardConnection passThrough(ShardSql sql) throws SQLException {
    beforeStatements(List.of(sql));
    return execution.unflushed(sql.shard(), Access.WRITE);
  }

  /** Until a file is locked, another writer can still add the partition that it lacks. */
  private void lockFiles(List<ShardSql> statements) throws SQLException {
    if (!execution.backend().locksRows()
        && execution.freshness().reliesOnAbsence()
        && execution.transactions().inTransaction()) {
      for (ShardSql sql : statements) {
        var unused = execution.connection(sql.shard(), Access.READ_FOR_WRITE);
      }
    }
  }

  private void beforeStatements(List<ShardSql> statements) throws SQLException {
    execution.verifyReads();
    execution.freshness().checkRoute(statements);
    execution.freshness().settle();
  }

  // ---- Rows that Sherd has read or placed itself, which checked their routes

  /** Whether each row must be written by itself, after its BEFORE triggers. */
  boolean takesTurns(Trigger.Event event) throws SQLException {
    return triggers != null && !changingRows && triggers.takesTurns(event);
  }

  boolean reportsRows() {
    return footprint.hasDependents();
  }

  /** Inserts rows that all either go in or fail. */
  <T> T insertRows(InsertPlan plan, List<InsertPlan.Row> rows, SqlWork<T> write)
      throws SQLException {
    if (!reportsRows()) {
      return write.run();
    }
    execution.verifyReads();
    List<RowImage> images = rows.stream().map(plan::image).toList();
    for (RowListener listener : changingRows ? List.<RowListener>of() : listeners) {
      listener.beforeInsert(execution, plan.table(), images);
    }
    return changeRows(
        plan.table(),
        List.of(),
        changes -> {
          images.forEach(image -> changes.add(new RowChange(null, image)));
          return write.run();
        });
  }

  /**
   * Writes rows and reports them. A call inside another reports nothing: a row that moves is one
   * change, not a delete and an insert.
   *
   * @param deleted the rows that the write will delete
   */
  <T> T changeRows(Table table, List<RowImage> deleted, RowWrite<T> write) throws SQLException {
    execution.verifyReads();
    List<RowChange> changes = new ArrayList<>();
    if (changingRows || !reportsRows()) {
      return write.run(changes);
    }
    List<List<RowImage>> cascaded = new ArrayList<>();
    for (RowListener listener : deleted.isEmpty() ? List.<RowListener>of() : listeners) {
      cascaded.addAll(listener.beforeDelete(execution, table, deleted));
    }
    changingRows = true;
    T result = write.run(changes);
    changingRows = false;
    report(table, changes);
    for (List<RowImage> rows : cascaded) {
      report(rows.get(0).table(), rows.stream().map(row -> new RowChange(row, null)).toList());
      if (!rows.get(0).table().triggers().isEmpty()
          && execution.has(Dialect.Trait.CASCADES_FIRE_TRIGGERS)) {
        cascades.computeIfAbsent(rows.get(0).table().id(), id -> new ArrayList<>()).addAll(rows);
      }
    }
    if (triggers != null) {
      if (!deleted.isEmpty() && !execution.has(Dialect.Trait.AFTER_TRIGGERS_WAIT)) {
        // The foreign keys' actions come first.
        flush();
      }
      triggers.after(changes);
    }
    return result;
  }

  void beforeMove(Table table, List<RowImage> rows, SqlWork<List<RowImage>> updated)
      throws SQLException {
    for (RowListener listener : rows.isEmpty() ? List.<RowListener>of() : listeners) {
      listener.beforeMove(execution, table, rows, updated);
    }
  }

  private void report(Table table, List<RowChange> changes) throws SQLException {
    for (RowListener listener : changes.isEmpty() ? List.<RowListener>of() : listeners) {
      listener.changed(execution, table, changes);
    }
  }

  /** Sends the writes of single rows. Returns as {@link WriteResultBuilder#run} does. */
  long sendRows(Table table, List<ShardSql> statements, WriteResultBuilder result)
      throws SQLException {
    beforeRows();
    return result.run(statements, Access.WRITE, table.broadcast());
  }

  /** As {@link #sendRows}, but returns the update count of each. */
  long[] sendRowBatch(List<ShardSql> statements) throws SQLException {
    beforeRows();
    return execution.shards().updates(statements, Access.WRITE);
  }

  /** As {@link #sendRowBatch}, for INSERTs that would add the same rows if they ran again. */
  void sendRepeatable(List<ShardSql> inserts) throws SQLException {
    beforeRows();
    execution.shards().repeatableInserts(inserts);
  }

  private void beforeRows() throws SQLException {
    execution.verifyReads();
    if (reportsRows() && !changingRows) {
      throw new IllegalStateException("Rows were about to be written without a report");
    }
    execution.freshness().settle();
  }
}
