package dev.sherd.internal.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.GeneratedKeys.Watch;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.InsertSelectPlan;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.ClockWords;
import dev.sherd.internal.sql.RepeatedRows;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.StatementAtomicity;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs an INSERT. */
public final class InsertExecutor {
  private static final int ROWS_AT_ONCE = 2000;

  private final WriteGateway gateway;
  private final StatementContext execution;
  private final InsertPlan plan;
  private final Table table;
  private final WriteResultBuilder result;
  private final InsertedKeys keys;
  private boolean singleRows;

  InsertExecutor(WriteGateway gateway, InsertPlan plan, WriteResultBuilder result) {
    this.gateway = gateway;
    this.execution = gateway.execution;
    this.plan = plan;
    this.table = plan.table();
    this.result = result;
    this.keys = new InsertedKeys(execution, plan, result);
  }

  /** Inserts the plan's own rows, with no transaction around them if one statement does it. */
  void insertValues(PlanContext context) throws SQLException {
    execution.took(PlanStep.INSERT);
    StatementAtomicity atomicity = execution.atomicity();
    if (plan.readsTables() || plan.upsert() != null || gateway.reportsRows()) {
      execution.readForWrite();
      atomicity.atomically(() -> insert(plan.resolve(context)));
    } else {
      List<InsertPlan.Row> rows = plan.resolve(context);
      PartitionProvisioner partitions = new PartitionProvisioner(execution, table, rows);
      int shard = rows.get(0).place().shard();
      if (rows.size() == 1 && !table.broadcast() && !partitions.hasWork()) {
        atomicity.writeOnce(shard, () -> send(plan, rows));
      } else if (!table.broadcast()
          && rows.stream().allMatch(row -> row.place().shard() == shard)) {
        atomicity.atomicallyOnOneShard(() -> insert(rows, partitions));
      } else {
        atomicity.atomically(() -> insert(rows, partitions));
      }
    }
    if (plan.placesLater() && result.lacksColumns()) {
      result.run(List.of(plan.writeNothing(context)), Access.READ, false);
    }
    keys.finish();
  }

  /** Inserts the rows of a long statement, a part at a time. */
  void insertRepeated(RepeatedRows given, PlanContext context) throws SQLException {
    execution.took(PlanStep.INSERT);
    execution.readForWrite();
    // A row's parent in the same table may be in a later part.
    int part = refersToItself(table) || streamsRows() ? given.rows() : 5 * ROWS_AT_ONCE;
    execution
        .atomicity()
        .atomically(
            () -> {
              for (int from = 0; from < given.rows(); from += part) {
                List<InsertPlan.Row> rows = new ArrayList<>();
                for (int i = from; i < Math.min(given.rows(), from + part); i++) {
                  rows.add(plan.resolveFirst(context.with(0, given.row(i))));
                }
                insert(rows);
                gateway.flush();
              }
              if (gateway.streaming == Streaming.LAST_PART) {
                for (ShardConnection connection : execution.transactions().participants()) {
                  connection.endStream();
                }
              }
              return true;
            });
    keys.finish();
  }

  /** Inserts the rows of a query, as they come unless it reads the table that is written. */
  void insertSelected(InsertSelectPlan from, PlanContext context) throws SQLException {
    execution.took(PlanStep.INSERT);
    execution.readForWrite();
    singleRows = from.upsertUsesRow();
    execution.atomicity().atomically(() -> insert(stream(from, context)));
    if (result.lacksColumns()) {
      result.run(List.of(plan.writeNothing(context)), Access.READ, false);
    }
    keys.finish();
  }

  /** Inserts each full chunk of the query's rows, and returns the rest. */
  private List<InsertPlan.Row> stream(InsertSelectPlan from, PlanContext context)
      throws SQLException {
    List<InsertPlan.Row> rows = new ArrayList<>();
    try (Rows source = new ReadGateway(execution).open(from.query(), context, Fetch.STREAM)) {
      if (source.width() != from.width()) {
        throw SqlState.SYNTAX.error(
            "%s values were selected for %s columns of %s."
                .formatted(source.width(), from.width(), table.name()));
      }
      while (source.next()) {
        rows.addAll(plan.resolve(context.with(from.firstColumn(), source.fetchRow())));
        if (from.readsTarget() && execution.exceedsGatherLimit(rows.size())) {
          throw execution.pastGatherLimit(
              "the rows of " + table.name() + ", which it both reads and writes",
              "Insert them in parts");
        } else if (!from.readsTarget() && rows.size() == ROWS_AT_ONCE) {
          insert(rows);
          rows.clear();
          // A row's parent in the same table may be in a later chunk.
          if (!refersToItself(table)) {
            gateway.flush();
          }
        }
      }
    }
    return rows;
  }

  private boolean streamsRows() {
    return gateway.streaming != Streaming.NONE;
  }

  static boolean refersToItself(Table table) {
    return table.foreignKeys().stream().anyMatch(key -> key.parent().equals(table.name()));
  }

  /** Call it inside a transaction. Returns as {@link WriteResultBuilder#run} does. */
  long insert(List<InsertPlan.Row> rows) throws SQLException {
    if (!plan.placesLater() && !gateway.takesTurns(Trigger.Event.INSERT)) {
      return rows.isEmpty() ? 0 : insert(rows, new PartitionProvisioner(execution, table, rows));
    }
    long count = 0;
    for (InsertPlan.Row row : rows) {
      Map<String, Argument> changed =
          requireNonNull(gateway.triggers).before(null, shownToTriggers(row));
      if (changed != null) {
        List<InsertPlan.Row> one = List.of(plan.placed(row, changed));
        count += insert(one, new PartitionProvisioner(execution, table, one));
      }
    }
    return count;
  }

  /** Where the backend chooses a key only after the BEFORE triggers, they see 0 or -1 for it. */
  private Map<String, Argument> shownToTriggers(InsertPlan.Row row) {
    Map<String, Argument> values = plan.image(row).values();
    Column key = plan.keyColumn();
    if (key != null
        && key.identity() != null
        && row.generated()
        && execution.has(Dialect.Trait.AUTO_INCREMENT)) {
      values.put(
          key.name(), Argument.Literal.of(execution.has(Dialect.Trait.ZERO_ASKS_FOR_KEY) ? 0 : -1));
    }
    return values;
  }

  private long insert(List<InsertPlan.Row> rows, PartitionProvisioner partitions)
      throws SQLException {
    execution.verifyReads();
    partitions.prepare();
    return plan.upsert() != null
        ? new UpsertExecutor(gateway, this, plan, result).run(rows)
        : gateway.insertRows(plan, rows, () -> sendInGroups(rows));
  }

  private long sendInGroups(List<InsertPlan.Row> rows) throws SQLException {
    long count = 0;
    for (int from = 0; from < rows.size(); ) {
      int to = from + 1;
      // RETURNING must give the rows in the order of the input, so only neighbours go together.
      while (to < rows.size()
          && !singleRows
          && (streamsRows() || !keys.needSingleRows())
          && (!result.returnsRows() || rows.get(to).place().equals(rows.get(from).place()))) {
        to++;
      }
      count += send(plan, rows.subList(from, to));
      from = to;
    }
    return count;
  }

  /**
   * Sends rows and notes their keys.
   *
   * @param form the plan, with or without its conflict clause
   */
  long send(InsertPlan form, List<InsertPlan.Row> rows) throws SQLException {
    List<ShardSql> streams = streamsRows() ? streams(rows) : null;
    if (streams != null) {
      return gateway.sendRows(table, streams, result);
    }
    List<ShardSql> statements = statements(form, rows, execution.ring());
    Watch watch =
        form.conflict() == Insert.Conflict.UPDATE
            ? keys.watchUpsert(statements, rows.get(0))
            : keys.watch(statements);
    long count = gateway.sendRows(table, statements, result);
    keys.note(rows, count, watch);
    return count;
  }

  /** The statements that insert these rows, in the order of the shards. */
  public static List<ShardSql> statements(InsertPlan plan, List<InsertPlan.Row> rows, Ring ring)
      throws SQLException {
    if (rows.size() == 1 && !plan.table().broadcast()) {
      return plan.write(rows.get(0).place().shard(), rows);
    }
    Map<Placement, List<InsertPlan.Row>> groups = byPhysicalTable(rows, ring);
    List<ShardSql> statements = new ArrayList<>();
    for (Map.Entry<Placement, List<InsertPlan.Row>> group : groups.entrySet()) {
      statements.addAll(plan.write(group.getKey().shard(), group.getValue()));
    }
    statements.sort(Comparator.comparingInt(ShardSql::shard));
    return statements;
  }

  private static Map<Placement, List<InsertPlan.Row>> byPhysicalTable(
      List<InsertPlan.Row> rows, Ring ring) {
    Map<Placement, List<InsertPlan.Row>> groups = new LinkedHashMap<>();
    for (InsertPlan.Row row : rows) {
      for (int shard : row.place().shards(ring)) {
        Placement physical = new Placement(shard, row.place().partition(), 0);
        groups.computeIfAbsent(physical, each -> new ArrayList<>()).add(row);
      }
    }
    return groups;
  }

  /** Null if a default is among the values whose text might be read otherwise than it is cast. */
  private @Nullable List<ShardSql> streams(List<InsertPlan.Row> rows) {
    for (int i = 0; i < plan.columns().size(); i++) {
      Argument value = rows.get(0).values().get(i);
      if (!(value instanceof Argument.Bound)
          && !(value instanceof Argument.Fetched time && isOwnTime(time, plan.columns().get(i)))) {
        return null;
      }
    }
    // A trigger can skip a row, and only the end of a stream tells how many were stored.
    boolean continues = gateway.streaming == Streaming.PART && table.triggers().isEmpty();
    String columns =
        execution.syntax().quoteNames(plan.columns().stream().map(Column::name).toList());
    List<ShardSql> statements = new ArrayList<>();
    byPhysicalTable(rows, execution.ring())
        .forEach(
            (place, group) -> {
              ObjectName name = table.physical(place.partition());
              statements.add(
                  new ShardSql(
                      place.shard(),
                      name.quoted(execution.syntax()) + " (" + columns + ")",
                      List.of(
                          new Argument.Streamed(
                              group.stream().map(InsertPlan.Row::values).toList(), continues)),
                      List.of(name.name()),
                      false));
            });
    statements.sort(Comparator.comparingInt(ShardSql::shard));
    return statements;
  }

  private boolean isOwnTime(Argument.Fetched value, Column column) {
    return ClockWords.suit(column.type(), execution.syntax())
        && execution.dialect().valueType(column).family().equals(value.type());
  }
}
