package dev.sherd.internal.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.constraint.NativeCascades;
import dev.sherd.internal.constraint.RowChanges;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.RowByRowPlan;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.query.IndexReader;
import dev.sherd.internal.query.QueryExecutor;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Changes rows one by one, inside a transaction. Rows that move are deleted first and inserted
 * last, so that none meets another's old self.
 */
public final class RowByRowExecutor {
  private final StatementContext execution;
  private final Table table;
  private final RowByRowPlan steps;
  private final WriteResultBuilder written;
  private final List<ShardSql> inPlace = new ArrayList<>();
  private final List<ShardSql> leaving = new ArrayList<>();
  private final List<InsertPlan.Row> moved = new ArrayList<>();

  public RowByRowExecutor(
      StatementContext execution, Table table, RowByRowPlan steps, WriteResultBuilder written) {
    this.execution = execution;
    this.table = table;
    this.steps = steps;
    this.written = written;
  }

  /** Returns how many rows the query found. */
  int change(PlanContext context) throws SQLException {
    boolean tied = execution.planned().plan().footprint().hasDependents();
    Set<List<Object>> seen = new HashSet<>();
    List<Argument.Fetched[]> rows = read(context);
    if (!rows.isEmpty()) {
      IndexReader.of(execution).requireUnmoved(rows.size());
    }
    NativeCascades cascades = new NativeCascades(execution);
    if (tied && steps.insert() == null) {
      cascades.beforeDelete(
          table, rows.stream().map(values -> RowImage.of(table, values, context)).toList());
    }
    List<RowChange> changes = new ArrayList<>();
    for (Argument.Fetched[] values : rows) {
      PlanContext row = context.with(steps.firstColumn(), values);
      Placement from = place(steps.oldPlace(), row);
      List<Object> key = key(values, from);
      // A row that a join gives twice changes once, as in one database.
      boolean changed = key == null ? changeWithoutKey(from, row) : seen.add(key);
      if (changed && key != null) {
        changeByKey(from, row);
      }
      if (changed && tied) {
        changes.add(describe(values, row));
      }
    }
    write();
    if (tied) {
      RowChanges.changed(execution, table, changes);
      cascades.afterDelete();
    }
    if (written.returnsRows() && !written.hasColumns()) {
      Argument[] nulls = new Argument[steps.width()];
      Arrays.fill(nulls, Argument.Literal.NULL);
      int shard = table.hasStandIn() ? execution.anyShard() : 0;
      written.run(
          List.of(statement(steps.byKey(), shard, null, context.with(steps.firstColumn(), nulls))),
          Access.READ,
          false);
    }
    return rows.size();
  }

  private RowChange describe(Argument.Fetched[] values, PlanContext row) throws SQLException {
    RowImage before = RowImage.of(table, values, row);
    Map<String, Argument> assigned = new HashMap<>();
    for (Map.Entry<String, Value> column : steps.assigned().entrySet()) {
      assigned.put(column.getKey(), row.compute(column.getValue()));
    }
    return new RowChange(before, steps.insert() == null ? null : before.with(assigned));
  }

  /** Moves a row that lies in one place and belongs in another. */
  public void moveIfMisplaced(Argument.Fetched[] values, Placement lies, PlanContext context)
      throws SQLException {
    PlanContext row = context.with(steps.firstColumn(), values);
    if (!lies.equals(place(steps.oldPlace(), row))) {
      if (key(values, lies) == null) {
        changeWithoutKey(lies, row);
      } else {
        changeByKey(lies, row);
      }
      write();
    }
  }

  private List<Argument.Fetched[]> read(PlanContext context) throws SQLException {
    long most = execution.cluster().options().maxGatherRows();
    List<Argument.Fetched[]> rows = new ArrayList<>();
    try (Rows source =
        new QueryExecutor(execution)
            .open(steps.query(), context, new ShardExecutor.Fetch(0, most + 1), false)) {
      while (source.next()) {
        if (rows.size() == most) {
          throw execution.pastGatherLimit(
              "the rows of " + table.name() + " to be changed one by one", "Change them in parts");
        }
        rows.add(source.fetchRow());
      }
    }
    return rows;
  }

  private void changeByKey(Placement from, PlanContext row) throws SQLException {
    InsertPlan insert = steps.insert();
    if (insert == null || from.equals(place(steps.newPlace(), row))) {
      advanceCounter(row);
      inPlace.addAll(statements(steps.byKey(), from, row));
    } else {
      requireMovable();
      leaving.addAll(statements(steps.deleteByKey(), from, row));
      moved.addAll(insert.resolve(row));
    }
  }

  /**
   * Equal rows cannot be told apart, so each selected one takes away one of them, while any is
   * left. Returns whether one was.
   */
  private boolean changeWithoutKey(Placement from, PlanContext row) throws SQLException {
    List<ShardSql> delete = statements(steps.deleteByValue(), from, row);
    InsertPlan insert = steps.insert();
    if (insert == null) {
      return written.run(delete, Access.WRITE, table.broadcast()) > 0;
    }
    requireMovable();
    try (WriteResultBuilder unreported = new WriteResultBuilder(execution, ReturningKind.NOTHING)) {
      return unreported.run(delete, Access.WRITE, table.broadcast()) > 0
          && moved.addAll(insert.resolve(row));
    }
  }

  private void write() throws SQLException {
    try (WriteResultBuilder unreported = new WriteResultBuilder(execution, ReturningKind.NOTHING)) {
      writeAll(leaving, unreported, true);
    }
    writeAll(inPlace, written, steps.guarded());
    InsertPlan insert = steps.insert();
    // A constraint's own ON CONFLICT IGNORE could drop a row whose old self is gone.
    if (insert != null
        && new InsertExecutor(execution, insert, written).insert(moved)
            < (written.countsExactly() ? moved.size() : Math.min(1, moved.size()))) {
      throw SqlState.REFUSED.error(
          "A row of "
              + table.name()
              + " could not be written in its new place. Nothing was changed.");
    }
  }

  private void writeAll(List<ShardSql> statements, WriteResultBuilder into, boolean eachFindsItsRow)
      throws SQLException {
    int copies = table.broadcast() ? execution.ring().shards().length : 1;
    if (!statements.isEmpty()
        && into.run(statements, Access.WRITE, table.broadcast()) < statements.size() / copies
        && eachFindsItsRow) {
      throw SqlState.ROLLED_BACK.error(
          "A row of "
              + table.name()
              + " was changed by another transaction after this statement had read it.");
    }
  }

  private void requireMovable() throws SQLException {
    if (steps.moveRefusal() != null) {
      throw SqlState.REFUSED.error(
          "This statement must delete a row of "
              + table.name()
              + " and insert it again, but "
              + steps.moveRefusal());
    }
  }

  private void advanceCounter(PlanContext row) throws SQLException {
    InsertPlan.Cell.Identity identity = steps.newIdentity();
    if (identity != null
        && identity.type().stored(row.compute(requireNonNull(identity.given())), execution)
            instanceof Long key) {
      execution.advancePast(identity.sequence(), key);
    }
  }

  private Placement place(List<Value> values, PlanContext row) throws SQLException {
    List<Argument> arguments = new ArrayList<>();
    for (Value value : values) {
      arguments.add(row.compute(value));
    }
    return steps.placer().place(arguments, row);
  }

  /** Null if the row has no primary key, or a NULL in it. */
  private @Nullable List<Object> key(Argument.Fetched[] values, Placement place) {
    List<Object> key = new ArrayList<>(List.of(place));
    for (int column : steps.primaryKey()) {
      Object value = values[column].value();
      if (value == null) {
        return null;
      }
      key.add(value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value);
    }
    return key.size() == 1 ? null : key;
  }

  private List<ShardSql> statements(Template template, Placement place, PlanContext row)
      throws SQLException {
    List<ShardSql> statements = new ArrayList<>();
    for (int shard : place.shards(execution.ring())) {
      statements.add(statement(template, shard, place.partition(), row));
    }
    return statements;
  }

  private ShardSql statement(
      Template template, int shard, @Nullable PartitionId partition, PlanContext row)
      throws SQLException {
    ObjectName name = table.physical(partition);
    return template.fill(
        shard,
        row,
        List.of(name.name()),
        List.of(name.quoted(execution.cluster().dialect().syntax())));
  }
}
