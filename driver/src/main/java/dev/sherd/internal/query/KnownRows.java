package dev.sherd.internal.query;

import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.plan.prune.PointRoute;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.transaction.TransactionManager;
import dev.sherd.internal.transaction.deadlock.RowLocks;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Tells which row a statement is sure to lock exclusively, for {@link RowLocks}. */
public final class KnownRows {
  private static final String FOR_UPDATE = "FOR UPDATE";

  private KnownRows() {}

  /** Runs a statement that locks rows, unless it names one for which it is sure to deadlock. */
  public static <T> T locking(
      StatementContext execution,
      ShardQuery query,
      ShardSql sql,
      PlanContext context,
      SqlWork<T> statement,
      TransactionManager.Found<T> found)
      throws SQLException {
    RowLocks.Row row = lockedBy(execution, query, sql, context);
    return row == null
        ? statement.run()
        : execution.transactions().lockingRow(row, statement, found);
  }

  /** Null unless the statement names one row of one table by its primary key. */
  private static RowLocks.@Nullable Row lockedBy(
      StatementContext execution, ShardQuery query, ShardSql sql, PlanContext context)
      throws SQLException {
    PointRoute point = query.point();
    ServerCommits server = execution.backend().serverCommits();
    String text = sql.sql();
    if (point == null
        || server == null
        || !execution.transactions().inTransaction()
        || !server.waits().detectsAtOnce()
        || sql.tables().size() != 1
        || query.hasSlots()
        || !point.namesOneRow()
        || (query.locks()
            && !text.regionMatches(
                true, text.length() - FOR_UPDATE.length(), FOR_UPDATE, 0, FOR_UPDATE.length()))) {
      return null;
    }
    Object key = point.key(context.argument(point.keyArgument()), execution);
    return key == null
        ? null
        : new RowLocks.Row(
            point.table().id(),
            key instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : key,
            sql.shard());
  }
}
