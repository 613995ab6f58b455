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
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.StatementAtomicity;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs an UPDATE or a DELETE. */
public final class UpdateDeleteExecutor {
  private UpdateDeleteExecutor() {}

  public static void run(
      StatementContext execution,
      UpdateDeletePlan plan,
      PlanContext context,
      WriteResultBuilder written)
      throws SQLException {
    if (change(execution, plan, context, written) == 0
        && IndexReader.of(execution).forgetsMissed()
        && change(execution, plan, context, written) == 0) {
      IndexReader.of(execution).requireUnmoved(0);
    }
  }

  /** Returns how many rows it found. */
  private static long change(
      StatementContext execution,
      UpdateDeletePlan plan,
      PlanContext context,
      WriteResultBuilder written)
      throws SQLException {
    List<ShardSql> statements = statements(execution, plan, context);
    StatementAtomicity scopes = execution.session().atomicity();
    if (statements == null) {
      RowByRowExecutor rows =
          new RowByRowExecutor(execution, plan.table(), plan.otherwise().get(context), written);
      execution.readForWrite();
      return scopes.atomically(() -> rows.change(context));
    }
    execution.freshness().checkLeases(statements);
    execution.freshness().checkAbsences();
    SqlWork<Long> write =
        () -> {
          long count = written.run(statements, Access.WRITE, plan.table().broadcast());
          if (count > 0) {
            IndexReader.of(execution).requireUnmoved(count);
          }
          return count;
        };
    int first = statements.get(0).shard();
    if (statements.size() == 1 && IndexReader.of(execution).entries() <= 1) {
      return scopes.writeOnce(first, write);
    }
    return first == statements.get(statements.size() - 1).shard()
        ? scopes.atomicallyOnOneShard(write)
        : scopes.atomically(write);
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
