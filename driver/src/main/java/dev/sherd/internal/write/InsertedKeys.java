package dev.sherd.internal.write;

import dev.sherd.internal.backend.GeneratedKeys;
import dev.sherd.internal.backend.GeneratedKeys.Watch;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects the generated keys and the last insert id of one INSERT. */
final class InsertedKeys {
  private final StatementContext execution;
  private final GeneratedKeys rules;
  private final InsertPlan plan;
  private final WriteResultBuilder result;

  /** The key that shard 0 fills in, in a table that Sherd follows only for a foreign key. */
  private final @Nullable Column backendsKey;

  private long lastInsertId = GeneratedKeys.NONE;

  InsertedKeys(StatementContext execution, InsertPlan plan, WriteResultBuilder result) {
    this.execution = execution;
    this.rules = execution.backend().keys();
    this.plan = plan;
    this.result = result;
    Table table = plan.table();
    List<String> key = isLeftToBackend() ? table.primaryKey() : List.of();
    Column column = key.size() == 1 ? table.column(key.get(0)) : null;
    boolean omitted = column != null && !plan.columns().contains(column);
    this.backendsKey =
        omitted && !WriteDependencies.trackedColumns(table).isEmpty() ? column : null;
  }

  private boolean isLeftToBackend() {
    return plan.keyColumn() == null && !plan.table().hasStandIn() && !rules.areReturnedRows();
  }

  /** Whether each row must be sent alone, to learn its key or whether it was inserted. */
  boolean needSingleRows() {
    return backendsKey != null
        || (plan.keyColumn() != null && plan.mayKeepOldRow() && !rules.areReturnedRows());
  }

  /** Call it just before the statements are sent. Null if their update count tells enough. */
  @Nullable Watch watch(List<ShardSql> statements) throws SQLException {
    ShardSql first = statements.get(0);
    return plan.keyColumn() == null
            && (backendsKey != null || (isLeftToBackend() && rules.areImplicit()))
        ? rules.watch(execution.connection(first.shard(), Access.WRITE), first, GeneratedKeys.NONE)
        : null;
  }

  /** As {@link #watch(List)}, for a row that may update an old one instead. */
  @Nullable Watch watchUpsert(List<ShardSql> statements, InsertPlan.Row row) throws SQLException {
    ShardSql first = statements.get(0);
    return plan.keyColumn() == null || rules.areReturnedRows()
        ? watch(statements)
        : rules.watchUpsert(execution.connection(first.shard(), Access.WRITE), first, row.key());
  }

  /** Notes the keys of rows that were sent together, with their update count. */
  void note(List<InsertPlan.Row> rows, long count, @Nullable Watch watch) throws SQLException {
    Column column = plan.keyColumn();
    if (count == 0) {
      return;
    }
    if (column == null) {
      long key = watch == null ? GeneratedKeys.NONE : watch.key(count);
      if (key != GeneratedKeys.NONE) {
        lastInsertId = rules.lastInsertId(lastInsertId, key, true);
        if (backendsKey != null) {
          result.key(backendsKey, plan.table(), key);
        }
      }
    } else if (column.hidden() && !rules.areImplicit() && !plan.wantsHiddenKey()) {
      return;
    } else if (watch != null && !watch.inserted(count)) {
      long old = rules.areImplicit() ? GeneratedKeys.NONE : watch.key(count);
      if (old != GeneratedKeys.NONE) {
        result.key(column, plan.table(), old);
      }
    } else {
      for (InsertPlan.Row row : rows) {
        result.key(column, plan.table(), row.key());
        if (row.key() instanceof Long key) {
          lastInsertId = rules.lastInsertId(lastInsertId, key, row.generated());
        }
      }
    }
  }

  /** The statement, or one entry of its batch, has succeeded. */
  void finish() {
    execution.values().inserted(lastInsertId);
    lastInsertId = GeneratedKeys.NONE;
  }
}
