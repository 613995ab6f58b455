package dev.sherd.internal.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.UpdateDeletePlan;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.query.IndexReader;
import dev.sherd.internal.query.LockGuard;
import dev.sherd.internal.session.CommitWatch;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.StatementAtomicity;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs an UPDATE or a DELETE. */
record UpdateDeleteExecutor(
    WriteGateway gateway, UpdateDeletePlan plan, WriteResultBuilder result, PlanContext context)
    implements LockGuard.Write {
  void run() throws SQLException {
    IndexReader indexes = IndexReader.of(gateway.execution);
    if (!finds(plan.onLikelyShard(context))
        && change(indexes) == 0
        && indexes.shouldRetry()
        && change(indexes) == 0) {
      indexes.requireUnmoved(0);
    }
  }

  /**
   * Tries a statement that does the whole write if it finds a row. A miss makes the shard a writer,
   * so the transaction must be able to take another.
   */
  private boolean finds(@Nullable ShardSql sql) throws SQLException {
    StatementContext execution = gateway.execution;
    if (sql == null
        || execution.footprint().callsUserCode()
        || execution.transactions().defaults().commitMode() != Options.CommitMode.ATOMIC
        || execution.cluster().commits().obstacle() != null) {
      return false;
    }
    execution.took(PlanStep.WRITE);
    return execution
            .atomicity()
            .writeOnce(sql.shard(), () -> gateway.send(plan.table(), List.of(sql), result))
        > 0;
  }

  /** Returns how many rows it found. */
  private long change(IndexReader indexes) throws SQLException {
    StatementContext execution = gateway.execution;
    StatementAtomicity atomicity = execution.atomicity();
    LockGuard guard = LockGuard.of(execution);
    CommitWatch watch = guard.watch();
    List<ShardSql> statements = route();
    if (statements == null) {
      if (finds(plan.keepingWatchedColumns(context))) {
        return 1;
      }
      RowByRowExecutor rows =
          new RowByRowExecutor(gateway, plan.table(), plan.otherwise().get(context), result);
      execution.readForWrite();
      return atomicity.atomically(
          () -> {
            execution.session().beforeWriting();
            indexes.forget();
            return rows.change(context);
          });
    }
    if (!plan.table().broadcast() && guard.guardsWrite(this, statements)) {
      return guard.write(this, statements, watch);
    }
    boolean mayMiss = indexes.isUsed() || execution.freshness().reliesOnAbsence();
    if (mayMiss && !execution.backend().locksRows() && !execution.transactions().inTransaction()) {
      return rerouteUnderLock(statements, indexes);
    }
    int first = statements.get(0).shard();
    if (statements.size() > 1 || indexes.entries() > 1) {
      return first == statements.get(statements.size() - 1).shard()
          ? atomicity.atomicallyOnOneShard(() -> send(statements))
          : atomicity.atomically(() -> send(statements));
    }
    return gateway.sendOne(
        requireNonNull(plan.query()), statements.get(0), context, () -> send(statements));
  }

  /** While an auto-commit statement waits for a file, the holder may move its row. */
  private long rerouteUnderLock(List<ShardSql> statements, IndexReader indexes)
      throws SQLException {
    StatementContext execution = gateway.execution;
    int first = statements.get(0).shard();
    boolean oneFile = !indexes.isUsed() && first == statements.get(statements.size() - 1).shard();
    SqlWork<Long> locked =
        () -> {
          execution.session().beforeWriting();
          var unused = execution.connection(first, Access.READ_FOR_WRITE);
          indexes.forget();
          return change(indexes);
        };
    return oneFile
        ? execution.atomicity().atomicallyOnOneShard(locked)
        : execution.atomicity().atomically(locked);
  }

  @Override
  public @Nullable List<ShardSql> route() throws SQLException {
    return statements(gateway.execution, plan, context);
  }

  @Override
  public List<ShardSql> locking() throws SQLException {
    return plan.lockingStatements(context);
  }

  @Override
  public boolean isCountable() {
    return plan.independent()
        && result.countsExactly()
        && gateway.execution.backend().writes().countsUnchangedRows();
  }

  @Override
  public long send(List<ShardSql> statements) throws SQLException {
    long count = gateway.send(plan.table(), statements, result);
    if (count > 0) {
      IndexReader.of(gateway.execution).requireUnmoved(count);
    }
    return count;
  }

  /** Null if the rows must be changed one by one. */
  static @Nullable List<ShardSql> statements(
      StatementContext execution, UpdateDeletePlan plan, PlanContext context) throws SQLException {
    List<ShardSql> statements = plan.statements(context);
    execution.took(statements == null ? PlanStep.ROW_BY_ROW : PlanStep.WRITE);
    Table table = plan.table();
    if (statements != null
        && table.keyed()
        && execution.cluster().options().scatter() != Options.ScatterMode.ALLOW) {
      execution.guardScatter(requireNonNull(plan.query()).shards(context), table.unfiltered());
    }
    return statements;
  }
}
