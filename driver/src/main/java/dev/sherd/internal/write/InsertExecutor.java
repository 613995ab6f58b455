package dev.sherd.internal.write;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.commit.redo.LastRowId;
import dev.sherd.internal.constraint.Cascades;
import dev.sherd.internal.constraint.RowChanges;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.InsertSelectPlan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.Relocation;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.QueryExecutor;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Runs an INSERT. */
public final class InsertExecutor {
  private static final int ROWS_AT_ONCE = 2000;

  private final StatementContext execution;
  private final InsertPlan plan;
  private final Table table;
  private final WriteResultBuilder written;
  private @Nullable Long lastKey;

  public InsertExecutor(StatementContext execution, InsertPlan plan, WriteResultBuilder written) {
    this.execution = execution;
    this.plan = plan;
    this.table = plan.table();
    this.written = written;
  }

  /** Inserts the plan's own rows, with no transaction around them if one statement does it. */
  public void values(PlanContext context) throws SQLException {
    if (plan.readsTables() || plan.relocation() != null || isTied()) {
      execution.readForWrite();
      execution.session().atomicity().atomically(() -> insertNew(plan.resolve(context)));
    } else {
      List<InsertPlan.Row> rows = plan.resolve(context);
      PartitionProvisioner partitions = new PartitionProvisioner(execution, table, rows);
      List<ShardSql> only = rows.size() == 1 && !table.broadcast() ? statements(rows) : null;
      boolean needsTransaction =
          watches()
              && execution.has(Dialect.Trait.DYNAMIC_TYPES)
              && !execution.session().transactions().inTransaction();
      if (only != null && !partitions.hasWork() && !needsTransaction) {
        noteKeys(
            rows,
            execution
                .session()
                .atomicity()
                .writeOnce(only.get(0).shard(), () -> runWatching(only)));
      } else if (!table.broadcast()
          && rows.stream().allMatch(row -> row.place().shard() == rows.get(0).place().shard())) {
        execution.session().atomicity().atomicallyOnOneShard(() -> insert(rows, partitions));
      } else {
        execution.session().atomicity().atomically(() -> insert(rows, partitions));
      }
    }
    finish();
  }

  /** Inserts the rows of a query, as they come unless it reads the table that is written. */
  public void selected(InsertSelectPlan from, PlanContext context) throws SQLException {
    execution.readForWrite();
    execution
        .session()
        .atomicity()
        .atomically(
            () -> {
              List<InsertPlan.Row> rows = new ArrayList<>();
              try (Rows source =
                  new QueryExecutor(execution)
                      .open(
                          from.query(),
                          context,
                          new ShardExecutor.Fetch(QueryExecutor.STREAM_ROWS, 0),
                          false)) {
                if (source.width() != from.width()) {
                  throw SqlState.SYNTAX.error(
                      source.width()
                          + " values were selected for "
                          + from.width()
                          + " columns of "
                          + table.name()
                          + ".");
                }
                while (source.next()) {
                  rows.addAll(plan.resolve(context.with(from.firstColumn(), source.fetchRow())));
                  if (!from.readsTarget() && rows.size() == ROWS_AT_ONCE) {
                    insertNew(rows);
                    rows.clear();
                    if (table.foreignKeys().stream()
                        .noneMatch(key -> key.parent().equals(table.name()))) {
                      Cascades.of(execution).finish();
                    }
                  } else if (from.readsTarget()
                      && rows.size() > execution.cluster().options().maxGatherRows()) {
                    throw execution.pastGatherLimit(
                        "the rows of " + table.name() + ", which it both reads and writes",
                        "Insert them in parts");
                  }
                }
              }
              return insertNew(rows);
            });
    if (written.returnsRows() && !written.hasColumns()) {
      written.run(List.of(plan.writeNothing(context)), Access.READ, false);
    }
    finish();
  }

  private boolean isTied() {
    return execution.planned().plan().footprint().hasDependents();
  }

  private long insertNew(List<InsertPlan.Row> rows) throws SQLException {
    long count = insert(rows);
    if (isTied() && plan.upsert() == null) {
      RowChanges.changed(execution, table, RowChange.inserts(plan, rows));
    }
    return count;
  }

  /**
   * Writes rows and tells no index of them. Call it inside a transaction. Returns how many rows
   * were written, or at least one if any.
   */
  long insert(List<InsertPlan.Row> rows) throws SQLException {
    return rows.isEmpty() ? 0 : insert(rows, new PartitionProvisioner(execution, table, rows));
  }

  private long insert(List<InsertPlan.Row> rows, PartitionProvisioner partitions)
      throws SQLException {
    partitions.prepare();
    long count = 0;
    if (plan.upsert() != null) {
      UpsertExecutor upserter = new UpsertExecutor(execution, plan, written);
      for (InsertPlan.Row row : rows) {
        boolean inserted = upserter.run(row);
        noteKeys(List.of(row), inserted ? 1 : 0);
        noteBackendsKey(inserted);
      }
      return rows.size();
    }
    Relocation relocation = plan.relocation();
    if (relocation != null && relocation.findUpdated() != null) {
      for (InsertPlan.Row row : rows) {
        long touched = written.run(statements(List.of(row)), Access.WRITE, table.broadcast());
        // MySQL counts an inserted row once, and a changed one twice.
        if (touched == 2) {
          new Relocator(execution, plan, relocation).moveUpdated(row);
        }
        noteKeys(List.of(row), touched == 1 ? 1 : 0);
        count += touched;
      }
      return count;
    }
    if (relocation != null) {
      for (InsertPlan.Row row : rows) {
        count += new Relocator(execution, plan, relocation).upsert(row);
      }
      written.count(count);
      return count;
    }
    // Where a row may be skipped, only its own count tells whether it has a key.
    boolean oneByOne =
        backendsKey() != null
            || (plan.keyColumn() != null
                && plan.mayKeepOldRow()
                && !execution.has(Dialect.Trait.KEYS_ARE_WHOLE_ROWS));
    for (int from = 0; from < rows.size(); ) {
      int to = oneByOne ? from + 1 : written.returnsRows() ? endOfRun(rows, from) : rows.size();
      List<InsertPlan.Row> together = rows.subList(from, to);
      long touched = runWatching(statements(together));
      noteKeys(together, touched);
      noteBackendsKey(touched > 0);
      count += Math.abs(touched);
      from = to;
    }
    return count;
  }

  /**
   * The key that shard 0 fills by itself, in a table that only a foreign key has made Sherd's
   * concern.
   */
  private @Nullable Column backendsKey() {
    List<String> key = table.primaryKey();
    return plan.keyColumn() == null
            && !table.hasStandIn()
            && !WriteDependencies.trackedColumns(table).isEmpty()
            && execution.has(Dialect.Trait.AUTO_INCREMENT)
            && key.size() == 1
            && !plan.columns().contains(table.column(key.get(0)))
        ? table.column(key.get(0))
        : null;
  }

  private void noteBackendsKey(boolean inserted) throws SQLException {
    Column column = inserted ? backendsKey() : null;
    if (column != null) {
      String function =
          execution.has(Dialect.Trait.ROWID_ALIAS) ? "last_insert_rowid" : "last_insert_id";
      Long key =
          execution
              .session()
              .peek(0)
              .first(ShardSql.of(0, "SELECT " + function + "()"), row -> row.getLong(1));
      written.key(column, table, key);
      lastKey = lastKey == null ? key : lastKey;
    }
  }

  /** RETURNING must give the rows in the order of the input, so only neighbours go together. */
  private static int endOfRun(List<InsertPlan.Row> rows, int from) {
    int to = from + 1;
    while (to < rows.size() && rows.get(to).place().equals(rows.get(from).place())) {
      to++;
    }
    return to;
  }

  /** Whether it is an upsert that has a key to report only if it inserts. */
  private boolean watches() {
    return plan.conflict() == Insert.Conflict.UPDATE
        && plan.keyColumn() != null
        && execution.has(Dialect.Trait.AUTO_INCREMENT);
  }

  /** Returns the count, negated if an upsert updated its row instead of inserting it. */
  private long runWatching(List<ShardSql> statements) throws SQLException {
    if (!watches()) {
      return written.run(statements, Access.WRITE, table.broadcast());
    }
    if (!execution.has(Dialect.Trait.DYNAMIC_TYPES)) {
      long count = written.run(statements, Access.WRITE, table.broadcast());
      return count == 1 ? 1 : -count;
    }
    ShardConnection link = execution.connection(statements.get(0).shard(), Access.WRITE);
    LastRowId.clear(link);
    long count = written.run(statements, Access.WRITE, table.broadcast());
    return LastRowId.of(link) == LastRowId.NONE ? -count : count;
  }

  List<ShardSql> statements(List<InsertPlan.Row> rows) throws SQLException {
    return statements(plan, rows, execution.ring());
  }

  /** In the order of the shards. */
  public static List<ShardSql> statements(InsertPlan plan, List<InsertPlan.Row> rows, Ring ring)
      throws SQLException {
    if (rows.size() == 1 && !plan.table().broadcast()) {
      return plan.write(rows.get(0).place().shard(), rows);
    }
    Map<Integer, Map<Optional<PartitionId>, List<InsertPlan.Row>>> groups = new TreeMap<>();
    for (InsertPlan.Row row : rows) {
      for (int shard : row.place().shards(ring)) {
        groups
            .computeIfAbsent(shard, each -> new LinkedHashMap<>())
            .computeIfAbsent(
                Optional.ofNullable(row.place().partition()), each -> new ArrayList<>())
            .add(row);
      }
    }
    List<ShardSql> statements = new ArrayList<>();
    for (Map.Entry<Integer, Map<Optional<PartitionId>, List<InsertPlan.Row>>> shard :
        groups.entrySet()) {
      for (List<InsertPlan.Row> together : shard.getValue().values()) {
        statements.addAll(plan.write(shard.getKey(), together));
      }
    }
    return statements;
  }

  /**
   * Notes the keys of rows that were sent together.
   *
   * @param touched as {@link #runWatching} returns it
   */
  void noteKeys(List<InsertPlan.Row> rows, long touched) {
    Column column = plan.keyColumn();
    boolean likeRowid = execution.has(Dialect.Trait.DYNAMIC_TYPES);
    if (column == null
        || touched <= 0
        || (column.hidden() && !likeRowid && !plan.wantsHiddenKey())) {
      return;
    }
    for (InsertPlan.Row row : rows) {
      written.key(column, table, row.key());
      // SQLite remembers the last row's key, and MySQL the first that it generated.
      if (row.key() instanceof Long key && (likeRowid || (lastKey == null && row.generated()))) {
        lastKey = key;
      }
    }
  }

  void finish() throws SQLException {
    if (plan.keyColumn() == null
        && !table.hasStandIn()
        && execution.has(Dialect.Trait.ROWID_ALIAS)) {
      lastKey = LastRowId.of(execution.session().peek(0));
    }
    if (lastKey != null) {
      execution.values().inserted(lastKey);
    }
  }
}
