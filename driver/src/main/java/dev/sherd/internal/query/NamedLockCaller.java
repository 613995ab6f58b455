package dev.sherd.internal.query;

import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.query.cursor.InMemoryRows;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link ReadPlan.NamedLocks}. As on one database, every row's locks are taken before the
 * statement returns, whether or not the application reads the rows.
 */
record NamedLockCaller(StatementContext execution, ReadPlan.NamedLocks plan) {
  Rows open(Rows source) throws SQLException {
    List<ColumnInfo> columns;
    List<@Nullable Object[]> rows = new ArrayList<>();
    List<Argument.Fetched[]> operands = new ArrayList<>();
    try (source) {
      execution.verifyReads();
      int width = source.width() - plan.hidden();
      columns = Rows.columnsOf(source.metaData()).subList(0, width);
      while (source.next()) {
        if (execution.exceedsGatherLimit(rows.size() + 1L)) {
          throw execution.pastGatherLimit(
              "the rows that it takes locks for", "Lock fewer at a time");
        }
        @Nullable Object[] row = new Object[width];
        for (int column = 1; column <= width; column++) {
          row[column - 1] = source.holder(column).getObject(column);
        }
        rows.add(row);
        Argument.Fetched[] hidden = new Argument.Fetched[plan.hidden()];
        for (int i = 0; i < hidden.length; i++) {
          hidden[i] = source.fetch(width + 1 + i);
        }
        operands.add(hidden);
      }
    }
    execution.freshness().settle();
    for (int i = 0; i < rows.size(); i++) {
      @Nullable Object[] row = rows.get(i);
      int next = 0;
      for (ReadPlan.LockCall call : plan.calls()) {
        row[call.column() - 1] =
            call(call, Arrays.copyOfRange(operands.get(i), next, next + call.operands()));
        next += call.operands();
      }
    }
    return new InMemoryRows(columns, rows, execution.backend().values());
  }

  private @Nullable Object call(ReadPlan.LockCall call, Argument[] operands) throws SQLException {
    ShardSql sql = call.query().fill(0, new PlanContext(execution, operands), List.of());
    Footprint footprint = execution.footprint();
    execution.expect(Footprint.of(Footprint.Kind.OTHER, true, true));
    try (ShardRows result = execution.shards().query(sql, Access.READ, ShardExecutor.Fetch.ALL)) {
      return result.next() ? result.physical().getObject(1) : null;
    } finally {
      execution.expect(footprint);
    }
  }
}
