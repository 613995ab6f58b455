package dev.sherd.internal.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.RowSecurity;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.RowPolicies;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.StatementContext;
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
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Changes rows one by one, inside a transaction. Rows that move are deleted first and inserted
 * last, so that none conflicts with another's old version.
 */
final class RowByRowExecutor {
  private final WriteGateway gateway;
  private final StatementContext execution;
  private final Table table;
  private final RowByRowPlan plan;
  private final WriteResultBuilder result;

  /** Takes the results of the deletes of rows that move, which the statement does not count. */
  private final WriteResultBuilder uncounted;

  private final List<ShardSql> inPlace = new ArrayList<>();
  private final List<ShardSql> counts = new ArrayList<>();
  private final List<ShardSql> leaving = new ArrayList<>();
  private final List<RowImage> movers = new ArrayList<>();
  private final List<InsertPlan.Row> moved = new ArrayList<>();

  /** Of the rows that change together. They are seldom needed. */
  private SqlWork<List<RowImage>> newVersions = List::of;

  RowByRowExecutor(
      WriteGateway gateway, Table table, RowByRowPlan plan, WriteResultBuilder result) {
    this.gateway = gateway;
    this.execution = gateway.execution;
    this.table = table;
    this.plan = plan;
    this.result = result;
    this.uncounted = new WriteResultBuilder(execution, ReturningKind.NOTHING);
  }

  /** Moves a row, whose image has every column, if it does not belong where it was found. */
  static void moveIfMisplaced(
      WriteGateway gateway, RowByRowPlan move, RowImage row, Placement foundAt)
      throws SQLException {
    Table table = row.table();
    Argument.Fetched[] values =
        table.columns().stream()
            .map(each -> row.value(each.name()))
            .toArray(Argument.Fetched[]::new);
    WriteResultBuilder uncounted = new WriteResultBuilder(gateway.execution, ReturningKind.NOTHING);
    RowByRowExecutor mover = new RowByRowExecutor(gateway, table, move, uncounted);
    PlanContext context = row.context().with(move.firstColumn(), values);
    if (!foundAt.equals(mover.place(move.oldPlace(), context))) {
      mover.change(values, foundAt, context, new HashSet<>());
      mover.flush();
    }
  }

  /** Returns how many rows the plan's query found. */
  int change(PlanContext context) throws SQLException {
    if (plan.blind() && RowPolicies.restrict(table, execution)) {
      throw SqlState.REFUSED.error(
          "Sherd must read the rows of "
              + table.name()
              + " that this statement writes, and a policy could hide some. Add a WHERE on one of its columns.");
    }
    List<Argument.Fetched[]> rows;
    Fetch fetch = new Fetch(0, execution.cluster().options().maxGatherRows() + 1);
    try (Rows source = new ReadGateway(execution).open(plan.query(), context, fetch)) {
      String what = "the rows of " + table.name() + " to be changed one by one";
      rows = execution.gather(source, what, "Change them in parts");
    }
    if (!rows.isEmpty()) {
      IndexReader.of(execution).requireUnmoved(rows.size());
    }
    if (!plan.proposed().isEmpty()
        || gateway.takesTurns(
            plan.insert() == null ? Trigger.Event.DELETE : Trigger.Event.UPDATE)) {
      changeInTurn(rows, context);
    } else {
      changeTogether(List.copyOf(rows), context);
    }
    if (result.lacksColumns()) {
      Argument[] nulls = new Argument[plan.width()];
      Arrays.fill(nulls, Argument.Literal.NULL);
      Placement any = new Placement(table.hasStandIn() ? execution.anyShard() : 0, null, 0);
      PlanContext noRow = context.with(plan.firstColumn(), nulls);
      result.run(statements(execution, table, plan.byKey(), any, noRow), Access.READ, false);
    }
    return rows.size();
  }

  private void changeTogether(List<Argument[]> rows, PlanContext context) throws SQLException {
    List<RowImage> deleted =
        plan.insert() == null && gateway.reportsRows()
            ? rows.stream().map(values -> RowImage.of(table, values, context)).toList()
            : List.of();
    gateway.changeRows(table, deleted, changes -> changeAll(rows, context, changes));
  }

  /** Writes each row after its BEFORE triggers, and before those of the next. */
  private void changeInTurn(List<Argument.Fetched[]> rows, PlanContext context)
      throws SQLException {
    TriggerFiring triggers = requireNonNull(gateway.triggers);
    long writes = triggers.writes();
    Set<List<Object>> seen = new HashSet<>();
    for (Argument.Fetched[] values : rows) {
      PlanContext row = context.with(plan.firstColumn(), values);
      List<Object> key = key(values, place(plan.oldPlace(), row));
      if ((key != null && !seen.add(key))
          || (triggers.writes() != writes && !isStillThere(values, row))) {
        continue;
      }
      Map<String, Argument> proposed = new LinkedHashMap<>();
      for (Map.Entry<String, Value> column : plan.proposed().entrySet()) {
        proposed.put(column.getKey(), row.compute(column.getValue()));
      }
      long writesBefore = triggers.writes();
      Map<String, Argument> changed =
          triggers.before(RowImage.of(table, values, row), plan.insert() == null ? null : proposed);
      if (changed != null && (triggers.writes() == writesBefore || isStillThere(values, row))) {
        proposed.putAll(changed);
        changeTogether(
            List.<Argument[]>of(
                Stream.concat(Arrays.stream(values), proposed.values().stream())
                    .toArray(Argument[]::new)),
            context);
      }
    }
  }

  /**
   * For a row of a table that a trigger has written since the row was read. A row to be deleted
   * gets its present values.
   */
  private boolean isStillThere(Argument.Fetched[] values, PlanContext row) throws SQLException {
    RowImage read = RowImage.of(table, values, row);
    RowImage now = requireNonNull(gateway.triggers).current(read);
    List<String> columns = table.columns().stream().map(Column::name).toList();
    if (now != null && now.exactFingerprint(columns) == read.exactFingerprint(columns)) {
      return true;
    }
    if (table.identifyingKey().isEmpty()
        || execution.has(Dialect.Trait.AFTER_TRIGGERS_WAIT)
        || (now != null && plan.insert() != null)) {
      throw SqlState.REFUSED.error(
          "A trigger has changed rows of "
              + table.name()
              + " that its statement has yet to write. Write one row at a time, or use an AFTER trigger.");
    }
    for (int i = 0; now != null && i < columns.size(); i++) {
      values[i] = (Argument.Fetched) now.value(columns.get(i));
    }
    return now != null;
  }

  private int changeAll(List<Argument[]> rows, PlanContext context, List<RowChange> changes)
      throws SQLException {
    newVersions =
        () -> {
          List<RowImage> all = new ArrayList<>();
          for (Argument[] values : rows) {
            all.add(updated(RowImage.of(table, values, context.with(plan.firstColumn(), values))));
          }
          return all;
        };
    Set<List<Object>> seen = new HashSet<>();
    for (Argument[] values : rows) {
      PlanContext row = context.with(plan.firstColumn(), values);
      if (change(values, place(plan.oldPlace(), row), row, seen) && gateway.reportsRows()) {
        RowImage before = RowImage.of(table, values, row);
        changes.add(new RowChange(before, plan.insert() == null ? null : updated(before)));
      }
    }
    flush();
    return rows.size();
  }

  private RowImage updated(RowImage before) throws SQLException {
    Map<String, Argument> assigned = new HashMap<>();
    for (Map.Entry<String, Value> column : plan.assigned().entrySet()) {
      assigned.put(column.getKey(), before.context().compute(column.getValue()));
    }
    return before.with(assigned);
  }

  /** Returns whether the row changes. One that a join gives twice changes once. */
  private boolean change(Argument[] values, Placement from, PlanContext row, Set<List<Object>> seen)
      throws SQLException {
    List<Object> key = key(values, from);
    if (key == null) {
      return changeWithoutKey(values, from, row);
    }
    if (!seen.add(key)) {
      return false;
    }
    InsertPlan insert = plan.insert();
    if (insert == null || from.equals(place(plan.newPlace(), row))) {
      advanceCounter(row);
      inPlace.addAll(statements(execution, table, plan.byKey(), from, row));
      if (countsBeforehand()) {
        counts.addAll(statements(execution, table, plan.countByKey(), from, row));
      }
    } else {
      requireMovable();
      movers.add(RowImage.of(table, values, row));
      leaving.addAll(statements(execution, table, plan.deleteByKey(), from, row));
      moved.addAll(insert.resolve(row));
    }
    return true;
  }

  /** Equal rows cannot be told apart, so each selected row deletes one of them, if any is left. */
  private boolean changeWithoutKey(Argument[] values, Placement from, PlanContext row)
      throws SQLException {
    List<ShardSql> delete = statements(execution, table, plan.deleteByValue(), from, row);
    InsertPlan insert = plan.insert();
    if (insert == null) {
      return gateway.sendRows(table, delete, result) > 0;
    }
    requireMovable();
    if (!execution.backend().writes().countsUnchangedRows()
        && new ReadGateway(execution)
                .lockAndCount(statements(execution, table, plan.countByKey(), from, row))
            > 0) {
      return false;
    }
    gateway.beforeMove(table, List.of(RowImage.of(table, values, row)), newVersions);
    return gateway.sendRows(table, delete, uncounted) > 0 && moved.addAll(insert.resolve(row));
  }

  private void flush() throws SQLException {
    if (!moved.isEmpty()) {
      execution.transactions().movesRow();
    }
    gateway.beforeMove(table, movers, newVersions);
    send(leaving, uncounted, true);
    if (!counts.isEmpty() && new ReadGateway(execution).lockAndCount(counts) < counts.size()) {
      throw changedMeanwhile();
    }
    send(inPlace, result, plan.guarded() && !countsBeforehand());
    InsertPlan insert = plan.insert();
    int expected = result.countsExactly() ? moved.size() : Math.min(1, moved.size());
    // A constraint's own ON CONFLICT IGNORE could skip a row whose old version is gone.
    if (insert != null && insertMoved(insert) < expected) {
      throw SqlState.REFUSED.error(
          "A row of "
              + table.name()
              + " could not be written in its new place. Nothing was changed.");
    }
    Stream.of(inPlace, counts, leaving, movers, moved).forEach(List::clear);
  }

  private long insertMoved(InsertPlan insert) throws SQLException {
    Setting needed =
        execution
            .backend()
            .values()
            .toStoreAgain(
                moved.stream().flatMap(row -> row.values().stream()).filter(Objects::nonNull));
    List<Undo> held = new ArrayList<>();
    try {
      for (int shard :
          needed == null
              ? new int[0]
              : moved.stream()
                  .flatMapToInt(row -> Arrays.stream(row.place().shards(execution.ring())))
                  .distinct()
                  .sorted()
                  .toArray()) {
        held.add(execution.connection(shard, Access.WRITE).hold(requireNonNull(needed)::hold));
      }
      return new InsertExecutor(gateway, insert, result).insert(moved);
    } finally {
      held.forEach(Jdbc::discard);
    }
  }

  private void send(List<ShardSql> statements, WriteResultBuilder into, boolean mustFindRows)
      throws SQLException {
    int rows = statements.size() / (table.broadcast() ? execution.ring().shards().length : 1);
    long written = statements.isEmpty() ? 0 : gateway.sendRows(table, statements, into);
    if (written < rows && mustFindRows) {
      throw changedMeanwhile();
    }
    // A deferrable key can be shared for a while.
    if (written > rows) {
      throw sharedKey();
    }
  }

  static SQLException sharedKey() {
    return SqlState.REFUSED.error(
        "This statement must find rows by their primary key, which two of them share for now. Make it unique first.");
  }

  private SQLException changedMeanwhile() {
    return SqlState.ROLLED_BACK.error(
        "A row of "
            + table.name()
            + " was changed by another transaction after this statement had read it.");
  }

  /** Whether an update count cannot tell a row that has changed from one that needed no change. */
  private boolean countsBeforehand() {
    return plan.guarded()
        && plan.insert() != null
        && !execution.backend().writes().countsUnchangedRows();
  }

  private void requireMovable() throws SQLException {
    RowSecurity security = table.security();
    if (security != null && !security.isUniform() && RowPolicies.restrict(table, execution)) {
      throw SqlState.REFUSED.error(
          "This statement must delete a row of "
              + table.name()
              + " and insert it again, but those commands have policies of their own. Do that yourself.");
    }
    if (plan.moveRefusal() != null) {
      throw SqlState.REFUSED.error(
          "This statement must delete a row of %s and insert it again, but %s"
              .formatted(table.name(), plan.moveRefusal()));
    }
  }

  private void advanceCounter(PlanContext row) throws SQLException {
    InsertPlan.Cell.Identity identity = plan.newIdentity();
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
    return plan.placer().place(arguments, row);
  }

  /** Null if the row has no primary key, or a NULL in it. */
  private @Nullable List<Object> key(Argument[] values, Placement place) {
    List<Object> key = new ArrayList<>(List.of(place));
    for (int column : plan.primaryKey()) {
      Object value = ((Argument.Fetched) values[column]).value();
      if (value == null) {
        return null;
      }
      key.add(value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value);
    }
    return key.size() == 1 ? null : key;
  }

  /** Fills in a template, whose slot 0 is the physical table, for each shard of the place. */
  static List<ShardSql> statements(
      StatementContext execution, Table table, Template template, Placement place, PlanContext row)
      throws SQLException {
    ObjectName name = table.physical(place.partition());
    List<String> slots = List.of(name.quoted(execution.syntax()));
    List<ShardSql> statements = new ArrayList<>();
    for (int shard : place.shards(execution.ring())) {
      statements.add(template.fill(shard, row, List.of(name.name()), slots));
    }
    return statements;
  }
}
