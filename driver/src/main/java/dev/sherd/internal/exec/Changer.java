package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.cluster.PlanStep;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.UpdateDeletePlan;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.session.Scopes;
import dev.sherd.internal.session.Session;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs an UPDATE or a DELETE. */
final class Changer {
  private Changer() {}

  static void run(Execution execution, UpdateDeletePlan plan, PlanContext context, Written written)
      throws SQLException {
    if (change(execution, plan, context, written) == 0
        && execution.indexReader().forgetsMissed()
        && change(execution, plan, context, written) == 0) {
      execution.indexReader().requireUnmoved(0);
    }
  }

  /** Returns how many rows it found. */
  private static long change(
      Execution execution, UpdateDeletePlan plan, PlanContext context, Written written)
      throws SQLException {
    List<ShardSql> statements = statements(execution, plan, context);
    Scopes scopes = execution.session.scopes();
    if (statements == null) {
      RowChanger rows =
          new RowChanger(execution, plan.table(), plan.otherwise().get(context), written);
      execution.readForWrite();
      return scopes.atomically(false, () -> rows.change(context));
    }
    execution.freshness.checkLeases(statements);
    execution.freshness.checkAbsences();
    Session.Work<Long> write =
        () -> {
          long count = written.run(statements, Session.Access.WRITE, plan.table().broadcast());
          if (count > 0) {
            execution.indexReader().requireUnmoved(count);
          }
          return count;
        };
    int first = statements.get(0).shard();
    if (statements.size() == 1 && execution.indexReader().entries() <= 1) {
      return scopes.writeOnce(first, write);
    }
    return first == statements.get(statements.size() - 1).shard()
        ? scopes.atomicallyOnOneShard(write)
        : scopes.atomically(false, write);
  }

  /** Null if the rows must be changed one by one. */
  static @Nullable List<ShardSql> statements(
      Execution execution, UpdateDeletePlan plan, PlanContext context) throws SQLException {
    List<ShardSql> statements = plan.statements(context);
    execution.took(statements == null ? PlanStep.ROW_BY_ROW : PlanStep.WRITE);
    Table table = plan.table();
    if (statements != null
        && table.keyed()
        && execution.cluster.options().scatter() != Options.ScatterMode.ALLOW) {
      execution.guardScatter(requireNonNull(plan.query()).shards(context), table.unfiltered());
    }
    return statements;
  }
}
