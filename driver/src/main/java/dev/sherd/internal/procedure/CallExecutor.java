package dev.sherd.internal.procedure;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Routine;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.planner.RoutineCalls;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Program;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs a routine that could reach a distributed table, and then the rest of its statement. */
public final class CallExecutor {
  private final StatementContext execution;
  private final CompoundPlan.Call plan;
  private final Routine routine;
  private final List<Argument> arguments;
  private final Interpreter run;

  @SuppressWarnings("NullAway") // The engine has checked that every parameter is set.
  public CallExecutor(
      StatementContext execution, CompoundPlan.Call plan, @Nullable Argument[] arguments) {
    this.execution = execution;
    this.plan = plan;
    this.routine = plan.routine();
    this.arguments = new ArrayList<>(Arrays.asList(arguments));
    this.run = new Interpreter(execution, routine.code().language(), routine.name().name());
  }

  /**
   * Runs a DO block that shard 0 alone could not. Returns false, with nothing done, for any other.
   */
  public static boolean runBlock(Tokens statement, StatementContext execution) throws SQLException {
    Program program;
    try {
      program = Program.ofBlock(statement);
    } catch (SQLException beyondSherd) {
      for (Table table : execution.catalog().tables()) {
        if (table.hasStandIn() && StoredCode.mentions(statement.text(), table.name().name())) {
          throw SqlState.REFUSED.error(
              "This block names the distributed table %s, so Sherd must run it. %s Write it another way."
                  .formatted(table.name(), beyondSherd.getMessage()),
              beyondSherd);
        }
      }
      return false;
    }
    for (String sql : program.statements()) {
      Tokens tokens = execution.namespace().lex(sql);
      if (Ddl.handles(tokens)
          || tokens.get(0).is("EXECUTE")
          || Planner.mayCallSherd(tokens)
          || Planner.listedName(tokens, execution.namespace()) != null) {
        return execution
            .atomicity()
            .undoably(
                () -> {
                  new Interpreter(execution, Program.Language.PLPGSQL, "").run(program);
                  return true;
                });
      }
    }
    return false;
  }

  public Outcome run(KeyRequest keys, ResultKind expected) throws SQLException {
    execution.took(PlanStep.ROW_BY_ROW);
    execution.freshness().checkLease(0, execution.cluster().metadata().catalog().now());
    // Its statements start again by themselves, and those before them may have committed.
    execution.freshness().changesCatalog();
    if (plan.place() == CompoundPlan.Call.Place.CALL
        && routine.code().language() == Program.Language.PSM) {
      return procedure();
    }
    long maxRows = execution.control().maxRows();
    return execution
        .control()
        .unlimited(
            () ->
                execution
                    .atomicity()
                    .asOneStatement(
                        () -> {
                          long lastKey = execution.values().lastInserted();
                          String sql = plan.before() + result(call()) + plan.after();
                          execution.values().inserted(lastKey);
                          execution.control().setMaxRows(maxRows);
                          return sql.isEmpty()
                              ? Outcome.ofCount(0)
                              : execution
                                  .engine()
                                  .execute(
                                      new Shape(sql, arguments.size(), List.of()),
                                      arguments.toArray(Argument[]::new),
                                      keys,
                                      expected,
                                      execution.control());
                        }));
  }

  /** On MariaDB and MySQL, each of a procedure's statements stands by itself. */
  private Outcome procedure() throws SQLException {
    run.showsRows = true;
    try {
      for (int i = 0; i < plan.arguments().size(); i++) {
        if (routine.parameters().get(i).mode() != Routine.Mode.IN
            && !plan.arguments().get(i).matches("@\\w+")) {
          throw SqlState.REFUSED.error(
              "Sherd runs the procedure "
                  + routine.name()
                  + " itself, and gives its output only to variables such as @a.");
        }
      }
      call();
      for (int i = 0; i < plan.arguments().size(); i++) {
        if (routine.parameters().get(i).mode() != Routine.Mode.IN) {
          run.expressions.assign(
              List.of(plan.arguments().get(i)),
              execution.syntax().quoteName(routine.parameters().get(i).name()),
              run.top);
        }
      }
      return run.shown == null
          ? Outcome.ofCount(Math.max(0, run.lastCount))
          : Outcome.ofRows(run.shown);
    } catch (SQLException | RuntimeException e) {
      Jdbc.discard(run.shown);
      throw e;
    }
  }

  /** Returns the rows of its result. */
  private List<List<Argument.Fetched>> call() throws SQLException {
    boolean hasNull = bindParameters();
    if (run.outputs.isEmpty() && !routine.isProcedure() && !routine.returns().equals("void")) {
      if (routine.returns().equals("record")) {
        throw RoutineCalls.refusal(
            routine.name().name(), "it returns a record without named columns");
      }
      run.result = run.expressions.declare("sherd_result", routine.returns(), run.top);
    }
    if (hasNull && routine.strict()) {
      return routine.returnsSet() ? List.of() : List.of(run.current());
    }
    execution
        .session()
        .code()
        .routine(
            () -> {
              run.run(routine.code());
              return true;
            });
    if (routine.returnsSet()) {
      return run.rows;
    }
    if (routine.code().language() == Program.Language.SQL) {
      List<Variable> targets =
          run.result == null
              ? run.outputs
              : run.result.isRow() ? run.result.fields() : List.of(run.result);
      if (!run.rows.isEmpty() && !targets.isEmpty()) {
        run.expressions.set(targets, requireWidth(run.rows.get(0), targets.size()));
        Optional.ofNullable(run.result).ifPresent(result -> result.absent = false);
      }
    } else if (run.result != null && !run.returned) {
      throw SqlState.exception(
          "The function " + routine.name() + " has reached its end without a RETURN.",
          "2F005",
          routine.code().language() == Program.Language.PSM ? 1321 : 0,
          null);
    }
    return List.of(run.current());
  }

  /** Returns whether an argument is NULL. */
  private boolean bindParameters() throws SQLException {
    List<Variable> passed = new ArrayList<>();
    List<Variable> outputs = new ArrayList<>();
    StringJoiner query = new StringJoiner(", ", "SELECT ", "");
    int number = 0;
    for (Routine.Parameter parameter : routine.parameters()) {
      Variable variable =
          run.top.add(run.expressions.declare(parameter.name(), parameter.type(), run.top));
      if (parameter.mode() != Routine.Mode.OUT
          || routine.code().language() != Program.Language.SQL) {
        run.top.add("$" + ++number, variable);
      }
      if (parameter.mode() != Routine.Mode.IN) {
        outputs.add(variable);
      }
      if (parameter.mode() != Routine.Mode.OUT) {
        String text =
            plan.arguments()
                .get(
                    routine.isProcedure()
                        ? routine.parameters().indexOf(parameter)
                        : passed.size());
        query.add(execution.dialect().assigned("(" + text + ")", variable.declared));
        passed.add(variable);
      }
    }
    run.outputs = outputs;
    List<Argument.Fetched> values =
        passed.isEmpty()
            ? List.of()
            : run.expressions.statements.run(query.toString(), arguments).rows().get(0);
    for (int i = 0; i < values.size(); i++) {
      run.expressions.give(passed.get(i), values.get(i));
    }
    return values.stream().anyMatch(value -> value.value() == null);
  }

  private List<Argument.Fetched> requireWidth(List<Argument.Fetched> row, int width)
      throws SQLException {
    if (row.size() != width) {
      throw RoutineCalls.refusal(
          routine.name().name(), "its query gives other columns than it returns");
    }
    return row;
  }

  /** The SQL that stands for the call. */
  private String result(List<List<Argument.Fetched>> rows) throws SQLException {
    if (run.result == null && run.outputs.isEmpty()) {
      String nothing =
          "CAST("
              + (routine.code().language() == Program.Language.SQL ? "NULL" : "''")
              + " AS void)";
      return switch (plan.place()) {
        case CALL -> "";
        case VALUE -> nothing;
        case FROM ->
            "(SELECT " + nothing + " AS " + execution.syntax().quoteName(plan.label()) + ")";
      };
    }
    if (plan.place() == CompoundPlan.Call.Place.VALUE) {
      List<Argument.Fetched> row =
          run.result != null && run.result.isRow() ? List.of(run.result.whole()) : rows.get(0);
      if (routine.returns().matches("bigint.*|decimal.*|.* COLLATE .*")) {
        // A parameter has no collation, and a small number would get a small type.
        return execution.dialect().assigned(add(row.get(0)), Column.of("", routine.returns(), ""));
      }
      return row.stream()
          .map(this::add)
          .collect(Collectors.joining(", ", row.size() > 1 ? "ROW(" : "(", ")"));
    }
    List<Column> columns =
        routine.columns(plan.label(), execution.namespace().rowType(routine.returns()));
    for (List<Argument.Fetched> row : rows) {
      requireWidth(row, columns.size());
    }
    String table = Statements.table(columns, rows, this::add, execution.dialect());
    return plan.place() == CompoundPlan.Call.Place.FROM
        ? table
        : table.substring(1, table.length() - 1);
  }

  private String add(Argument value) {
    arguments.add(value);
    return Tokens.marker(arguments.size() - 1);
  }
}
