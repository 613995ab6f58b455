package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.ChangePlan;
import dev.sherd.internal.plan.Context;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.Place;
import dev.sherd.internal.plan.Returns;
import dev.sherd.internal.plan.RowByRow;
import dev.sherd.internal.plan.ShardSql;
import dev.sherd.internal.plan.Template;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs an UPDATE or a DELETE. */
final class Changer {
  private final Execution execution;
  private final ChangePlan plan;
  private final Table table;
  private final Written written;

  Changer(Execution execution, ChangePlan plan, Written written) {
    this.execution = execution;
    this.plan = plan;
    this.table = plan.table();
    this.written = written;
  }

  void run(Context context) throws SQLException {
    List<ShardSql> statements = statements(execution, plan, context);
    if (statements == null) {
      RowByRow rowByRow = plan.otherwise().get(context);
      execution.readForWrite();
      execution.session.atomically(false, () -> rowByRow(rowByRow, context));
      return;
    }
    execution.freshness.checkLeases(statements);
    execution.freshness.checkAbsences();
    if (statements.size() == 1) {
      written.run(statements, Session.Access.WRITE, false);
    } else {
      boolean lone = !execution.session.inTransaction() && statements.get(0).shard() == statements.get(statements.size() - 1).shard();
      execution.session.atomically(false, () -> written.run(statements, lone ? Session.Access.LONE_WRITE : Session.Access.WRITE, table.broadcast()));
    }
  }

  /** Null if the rows must be changed one by one. */
  static @Nullable List<ShardSql> statements(Execution execution, ChangePlan plan, Context context) throws SQLException {
    List<ShardSql> statements = plan.statements(context);
    Table table = plan.table();
    if (statements != null && table.hashed() && execution.cluster.options().scatter() != Options.ScatterMode.ALLOW) {
      execution.guardScatter(requireNonNull(plan.query()).shards(context), table.unfiltered());
    }
    return statements;
  }

  /** Rows that move are deleted first and inserted last, so that none meets another's old self. */
  private boolean rowByRow(RowByRow steps, Context context) throws SQLException {
    List<InsertPlan.Row> moved = new ArrayList<>();
    List<ShardSql> inPlace = new ArrayList<>();
    List<ShardSql> leaving = new ArrayList<>();
    Set<List<@Nullable Object>> seen = new HashSet<>();
    InsertPlan insert = steps.insert();
    for (Argument.Fetched[] values : read(steps, context)) {
      Context row = context.with(steps.firstColumn(), values);
      Place from = place(steps, steps.oldPlace(), row);
      List<@Nullable Object> key = key(steps, values, from);
      if (key == null) {
        changeWithoutKey(steps, from, row, moved);
      } else if (!seen.add(key)) {
        // A join gave the row twice. It changes once, as in one database.
        continue;
      } else if (insert == null || from.equals(place(steps, steps.newPlace(), row))) {
        advanceCounter(steps.newIdentity(), row);
        inPlace.addAll(statements(steps.byKey(), from, row));
      } else {
        requireMovable(steps);
        leaving.addAll(statements(steps.deleteByKey(), from, row));
        moved.addAll(insert.resolve(row));
      }
    }
    try (Written unreported = new Written(execution, Returns.NOTHING)) {
      requireAll(leaving, unreported, true);
    }
    requireAll(inPlace, written, steps.guarded());
    // A constraint's own ON CONFLICT IGNORE could drop a row whose old self is gone.
    if (insert != null && new Inserter(execution, insert, written).insert(moved) < (written.returnsRows() ? Math.min(1, moved.size()) : moved.size())) {
      throw SqlState.REFUSED.error("A row of " + table.name() + " could not be written in its new place. Nothing was changed.");
    }
    if (written.returnsRows() && !written.hasColumns()) {
      Argument[] nulls = new Argument[steps.width()];
      Arrays.fill(nulls, Argument.Literal.NULL);
      written.run(List.of(statement(steps.byKey(), execution.anyShard(), null, context.with(steps.firstColumn(), nulls))), Session.Access.READ, false);
    }
    return true;
  }

  private List<Argument.Fetched[]> read(RowByRow steps, Context context) throws SQLException {
    long most = execution.cluster.options().maxGatherRows();
    List<Argument.Fetched[]> rows = new ArrayList<>();
    try (Rows source = new Querier(execution).open(steps.query(), context, new Runner.Fetch(0, most + 1), false)) {
      while (source.next()) {
        if (rows.size() == most) {
          throw execution.pastGatherLimit("the rows of " + table.name() + " to be changed one by one", "Change them in parts");
        }
        rows.add(source.fetchRow());
      }
    }
    return rows;
  }

  /** Equal rows cannot be told apart, so each selected one takes away one of them, while any is left. */
  private void changeWithoutKey(RowByRow steps, Place from, Context row, List<InsertPlan.Row> moved) throws SQLException {
    List<ShardSql> delete = statements(steps.deleteByValue(), from, row);
    InsertPlan insert = steps.insert();
    if (insert == null) {
      written.run(delete, Session.Access.WRITE, table.broadcast());
      return;
    }
    requireMovable(steps);
    try (Written unreported = new Written(execution, Returns.NOTHING)) {
      if (unreported.run(delete, Session.Access.WRITE, table.broadcast()) > 0) {
        moved.addAll(insert.resolve(row));
      }
    }
  }

  private void requireMovable(RowByRow steps) throws SQLException {
    if (steps.moveRefusal() != null) {
      throw SqlState.REFUSED.error("This UPDATE must delete a row of " + table.name() + " and insert it again, but " + steps.moveRefusal());
    }
  }

  private void requireAll(List<ShardSql> statements, Written into, boolean expected) throws SQLException {
    int copies = table.broadcast() ? execution.cluster.shardCount() : 1;
    if (!statements.isEmpty() && into.run(statements, Session.Access.WRITE, table.broadcast()) < statements.size() / copies && expected && !into.isUncounted()) {
      throw SqlState.ROLLED_BACK.error("A row of " + table.name() + " was changed by another transaction after this statement had read it.");
    }
  }

  private void advanceCounter(InsertPlan.Cell.@Nullable Identity identity, Context row) throws SQLException {
    if (identity != null && identity.type().stored(row.compute(requireNonNull(identity.given())), execution) instanceof Long key) {
      execution.advancePast(identity.sequence(), key);
    }
  }

  private static Place place(RowByRow steps, List<Value> values, Context row) throws SQLException {
    List<Argument> arguments = new ArrayList<>();
    for (Value value : values) {
      arguments.add(row.compute(value));
    }
    return steps.placer().place(arguments, row);
  }

  /** Null if the row has no primary key, or a NULL in it. */
  private static @Nullable List<@Nullable Object> key(RowByRow steps, Argument.Fetched[] values, Place place) {
    List<@Nullable Object> key = new ArrayList<>(List.of(place));
    for (int column : steps.primaryKey()) {
      Object value = values[column].value();
      key.add(value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value);
    }
    return key.size() == 1 || key.contains(null) ? null : key;
  }

  private List<ShardSql> statements(Template template, Place place, Context row) throws SQLException {
    List<ShardSql> statements = new ArrayList<>();
    for (int shard : place.shards(execution.cluster.shardCount())) {
      statements.add(statement(template, shard, place.partition(), row));
    }
    return statements;
  }

  private ShardSql statement(Template template, int shard, @Nullable PartitionId partition, Context row) throws SQLException {
    ObjectName name = table.physical(partition);
    return template.fill(shard, row, List.of(name.name()), List.of(name.quoted(execution.cluster.dialect().syntax())));
  }
}
