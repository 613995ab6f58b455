package dev.sherd.internal.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.Relocation;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs an upsert that may change where a row belongs. The shard does the upsert in place, since the
 * row that it conflicts with lies there, and a row that ends up misplaced is then moved.
 */
record Relocator(StatementContext execution, InsertPlan plan, Relocation relocation) {
  /** Runs an upsert that returns its row. Returns how many rows it inserted or updated. */
  long upsert(InsertPlan.Row row) throws SQLException {
    List<ShardSql> statements = InsertExecutor.statements(plan, List.of(row), execution.ring());
    List<ShardConnection> links = execution.shards().linksForWriting(statements, Access.WRITE);
    execution.freshness().settle();
    Argument.Fetched[] stored = null;
    for (int i = 0; i < statements.size(); i++) {
      stored = firstRow(links.get(i), statements.get(i));
    }
    move(stored, row);
    return stored == null ? 0 : 1;
  }

  /** Call it after an upsert that updated a row without returning it. */
  void moveUpdated(InsertPlan.Row row) throws SQLException {
    int shard = Math.max(0, row.place().shard());
    ObjectName table = plan.table().physical(row.place().partition());
    List<String> slots = List.of(table.quoted(execution.cluster().dialect().syntax()));
    ShardSql find =
        requireNonNull(relocation.findUpdated())
            .fill(shard, row.context(), List.of(table.name()), slots);
    Argument.Fetched[] stored = firstRow(execution.connection(shard, Access.WRITE), find);
    if (stored == null) {
      throw SqlState.REFUSED.error(
          "The row that this upsert changed in "
              + plan.table().name()
              + " could not be found again. Use an UPDATE.");
    }
    move(stored, row);
  }

  private Argument.Fetched @Nullable [] firstRow(ShardConnection link, ShardSql sql)
      throws SQLException {
    try (Rows result = execution.shards().query(link, sql, ShardExecutor.Fetch.ALL)) {
      return result.next() ? result.fetchRow() : null;
    }
  }

  private void move(Argument.Fetched @Nullable [] stored, InsertPlan.Row row) throws SQLException {
    try (WriteResultBuilder unreported = new WriteResultBuilder(execution, ReturningKind.NOTHING)) {
      if (stored != null) {
        new RowByRowExecutor(execution, plan.table(), relocation.move(), unreported)
            .moveIfMisplaced(stored, row.place(), row.context());
      }
    }
  }
}
