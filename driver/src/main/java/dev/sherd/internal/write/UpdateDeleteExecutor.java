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
import dev.sherd.internal.transaction.StatementAtomicity;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs an UPDATE or a DELETE. */
record UpdateDeleteExecutor(
    WriteGateway gateway, UpdateDeletePlan plan, WriteResultBuilder result) {
  void run(PlanContext context) throws SQLException {
    IndexReader indexes = IndexReader.of(gateway.execution);
    if (change(context, indexes) == 0 && indexes.shouldRetry() && change(context, indexes) == 0) {
      indexes.requireUnmoved(0);
    }
  }

  /** Returns how many rows it found. */
  private long change(PlanContext context, IndexReader indexes) throws SQLException {
    List<ShardSql> statements = statements(gateway.execution, plan, context);
    StatementAtomicity atomicity = gateway.execution.atomicity();
    if (statements == null) {
      RowByRowExecutor rows =
          new RowByRowExecutor(gateway, plan.table(), plan.otherwise().get(context), result);
      gateway.execution.readForWrite();
      return atomicity.atomically(() -> rows.change(context));
    }
    SqlWork<Long> write =
        () -> {
          long count = gateway.send(plan.table(), statements, result);
          if (count > 0) {
            indexes.requireUnmoved(count);
          }
          return count;
        };
    int first = statements.get(0).shard();
    if (statements.size() == 1 && indexes.entries() <= 1) {
      return atomicity.writeOnce(first, write);
    }
    return first == statements.get(statements.size() - 1).shard()
        ? atomicity.atomicallyOnOneShard(write)
        : atomicity.atomically(write);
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
