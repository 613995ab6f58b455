package dev.sherd.internal.procedure;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.session.SessionValues;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.syntax.Program;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Fires one trigger of a table. */
public record TriggerCall(
    StatementContext execution,
    Table table,
    Trigger trigger,
    Trigger.Event event,
    String conflict) {
  /**
   * Fires it for a row, whose values are as the columns hold them.
   *
   * @return the columns to which it has given other values; null if it skips the row
   */
  public @Nullable Map<String, Argument.Fetched> forRow(
      @Nullable Map<String, Argument.Fetched> before, @Nullable Map<String, Argument.Fetched> after)
      throws SQLException {
    Interpreter run = start();
    bind("old", before, run);
    Variable next = bind("new", after, run);
    if (!applies(run)) {
      return Map.of();
    }
    boolean returnsRow = trigger.before() && trigger.code().language() == Program.Language.PLPGSQL;
    Variable decided = returnsRow ? run.expressions.row("sherd_result", table) : next;
    run.result = returnsRow ? decided : null;
    fire(run);
    if (returnsRow
        ? decided.absent
        : run.returned && trigger.code().language() == Program.Language.PSM) {
      return null;
    }
    Map<String, Argument.Fetched> changed = new HashMap<>();
    for (Variable field :
        after == null || !trigger.before() ? List.<Variable>of() : decided.fields()) {
      Argument.Fetched was = requireNonNull(after).get(field.declared.name());
      if (field.assigned
          && !field.declared.computed()
          && (was == null || !Objects.deepEquals(was.value(), field.value.value()))) {
        changed.put(field.declared.name(), field.value);
      }
    }
    return changed;
  }

  /** Whether a row meets its WHEN. */
  public boolean applies(
      @Nullable Map<String, Argument.Fetched> before, @Nullable Map<String, Argument.Fetched> after)
      throws SQLException {
    Interpreter run = start();
    bind("old", before, run);
    bind("new", after, run);
    return applies(run);
  }

  /** Fires it for a statement that has changed these rows. */
  public void forStatement(
      List<Map<String, Argument.Fetched>> before, List<Map<String, Argument.Fetched>> after)
      throws SQLException {
    Interpreter run = start();
    bind("old", null, run);
    bind("new", null, run);
    addTransition(trigger.oldTable(), before, run);
    addTransition(trigger.newTable(), after, run);
    if (applies(run)) {
      fire(run);
    }
  }

  /** The values as the table's columns would hold them. */
  public static Map<String, Argument.Fetched> stored(
      Table table, Map<String, Argument> values, StatementContext execution) throws SQLException {
    List<String> names = List.copyOf(values.keySet());
    List<Argument.Fetched> held =
        execution
            .control()
            .unlimited(
                () ->
                    new Statements(execution)
                        .assigned(
                            names.stream().map(values::get).toList(),
                            names.stream().map(table::column).toList()));
    Map<String, Argument.Fetched> stored = new HashMap<>();
    IntStream.range(0, names.size()).forEach(i -> stored.put(names.get(i), held.get(i)));
    return stored;
  }

  private Interpreter start() {
    Interpreter run = new Interpreter(execution, trigger.code().language(), "");
    run.conflict = conflict;
    if (trigger.code().language() == Program.Language.PLPGSQL) {
      String arguments =
          trigger.arguments().stream()
              .map(Variable::quoted)
              .collect(
                  Collectors.joining(",", "[0:" + (trigger.arguments().size() - 1) + "]={", "}"));
      add(run, "tg_op", "text", event.name());
      add(run, "tg_when", "text", trigger.before() ? "BEFORE" : "AFTER");
      add(run, "tg_level", "text", trigger.eachRow() ? "ROW" : "STATEMENT");
      add(run, "tg_name", "name", trigger.name());
      add(run, "tg_table_name", "name", table.name().name());
      add(run, "tg_relname", "name", table.name().name());
      add(run, "tg_table_schema", "name", table.name().schema());
      add(run, "tg_relid", "regclass", table.name().quoted(execution.syntax()));
      add(run, "tg_nargs", "int4", Integer.toString(trigger.arguments().size()));
      add(run, "tg_argv", "\"_text\"", trigger.arguments().isEmpty() ? null : arguments);
    }
    return run;
  }

  private static void add(Interpreter run, String name, String type, @Nullable String value) {
    run.top.add(new Variable(Column.of(name, type, ""), new Argument.Fetched(value, type)));
  }

  private Variable bind(
      String name, @Nullable Map<String, Argument.Fetched> values, Interpreter run) {
    Column key =
        execution.has(Dialect.Trait.ROWID_ALIAS) && table.primaryKey().size() == 1
            ? table.column(table.primaryKey().get(0))
            : null;
    boolean rowid =
        key != null
            && key.type().equalsIgnoreCase("integer")
            && table.find("rowid", execution.syntax()) == null;
    List<Column> columns = new ArrayList<>(table.columns());
    if (rowid) {
      columns.add(Column.of("rowid", "integer", ""));
    }
    Variable row = run.top.add(run.expressions.row(name, table.withColumns(columns)));
    row.absent = values == null;
    for (Variable field : values == null ? List.<Variable>of() : row.fields()) {
      String column =
          rowid && field.declared.name().equals("rowid")
              ? requireNonNull(key).name()
              : field.declared.name();
      field.value = requireNonNull(values).getOrDefault(column, field.value);
    }
    return row;
  }

  private void addTransition(
      String name, List<Map<String, Argument.Fetched>> changed, Interpreter run) {
    List<Column> columns = table.visibleColumns();
    Argument.Fetched unknown = new Argument.Fetched(null, null);
    if (!name.isEmpty()) {
      List<List<Argument.Fetched>> rows =
          changed.stream()
              .map(
                  row ->
                      columns.stream()
                          .map(column -> row.getOrDefault(column.name(), unknown))
                          .toList())
              .toList();
      run.expressions.transitions.put(
          name, into -> Statements.table(columns, rows, into::add, execution.dialect()));
    }
  }

  private boolean applies(Interpreter run) throws SQLException {
    return trigger.when().isEmpty()
        || execution
            .control()
            .unlimited(
                () ->
                    run.expressions.holds(
                        "SELECT CASE WHEN (" + trigger.when() + ") THEN 1 ELSE 0 END", run.top));
  }

  /** The keys that a trigger's inserts generate are not the connection's last. */
  private void fire(Interpreter run) throws SQLException {
    SessionValues values = execution.outermost().values();
    long lastKey = values.lastInserted();
    execution
        .session()
        .code()
        .trigger(
            table,
            trigger,
            () -> {
              run.run(trigger.code());
              return true;
            });
    values.inserted(lastKey);
    if (!run.returned && trigger.code().language() == Program.Language.PLPGSQL) {
      throw SqlState.exception(
          "The trigger " + trigger.name() + " has reached its end without a RETURN.",
          "2F005",
          0,
          null);
    }
  }
}
