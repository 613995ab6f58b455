package dev.sherd.internal.procedure;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Code;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.OtherRole;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Parser;
import dev.sherd.internal.syntax.Program;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Follows the control flow of one run of a program. */
final class Interpreter {
  /** Why steps stop before their end. */
  private sealed interface Exit {}

  private record Jumped(String label, boolean again) implements Exit {}

  private record Left(Scope block) implements Exit {}

  private record Returned() implements Exit {}

  private final StatementContext execution;
  private final Program.Language language;
  private final Map<String, Iterator<List<Argument.Fetched>>> cursors = new HashMap<>();
  private final Variable found;
  private final Variable rowCount;
  private @Nullable SQLException handled;
  final Expressions expressions;

  /** The parameters, and what else the program is given. */
  final Scope top;

  /** Takes the value of a RETURN or a RETURN NEXT; null if that is of no use. */
  @Nullable Variable result;

  /** The output parameters. */
  List<Variable> outputs = List.of();

  /** The rows that a function has returned. */
  final List<List<Argument.Fetched>> rows = new ArrayList<>();

  /** Whether a query's rows go to the caller, as a procedure's do on MariaDB and MySQL. */
  boolean showsRows;

  @Nullable Cursor shown;
  long lastCount;

  /** Whether it has ended by a RETURN, or by SQLite's RAISE(IGNORE). */
  boolean returned;

  /** What the inserts of a SQLite trigger do about conflicts, whatever they say; or empty. */
  String conflict = "";

  Interpreter(StatementContext execution, Program.Language language, String label) {
    this.execution = execution;
    this.language = language;
    this.expressions = new Expressions(execution, language);
    this.top = new Scope(label, execution.syntax());
    this.found = new Variable(Column.of("found", "bool", ""), new Argument.Fetched("f", "bool"));
    this.rowCount =
        new Variable(Column.of("sherd_row_count", "int8", ""), new Argument.Fetched("0", "int8"));
    if (language == Program.Language.PLPGSQL) {
      top.add(found);
      top.add(rowCount);
    }
  }

  /** Runs stored code, with its rights and its settings. */
  void run(Code code) throws SQLException {
    OtherRole roles = new OtherRole(execution);
    String owner = code.owner();
    // Code that asks for the caller's role would find the definer's.
    boolean asDefiner =
        owner != null
            && code.language() != Program.Language.PSM
            && roles.mayDiffer()
            && !code.body().matches("(?is).*('role'|session_user).*");
    roles.run(
        asDefiner ? roles.switchTo(requireNonNull(owner)) : null,
        () -> {
          runWithSettings(code);
          return true;
        });
  }

  private void runWithSettings(Code code) throws SQLException {
    Syntax syntax = execution.syntax();
    requireSameRights(code);
    List<String> restore = new ArrayList<>();
    for (String setting : code.settings()) {
      String[] parts = setting.split("=", 2);
      String change = "SELECT set_config(" + syntax.quoteString(parts[0]) + ", %s, true)";
      Object before =
          expressions
              .row(
                  "SELECT coalesce(current_setting("
                      + syntax.quoteString(parts[0])
                      + ", true), '')",
                  top)
              .get(0)
              .value();
      restore.add(change.formatted(syntax.quoteString(String.valueOf(before))));
      expressions.run(change.formatted(syntax.quoteString(parts[1])), top);
    }
    run(execution.schema().analysis(Program.class, code, () -> code.parse(syntax)));
    for (String sql : restore) {
      expressions.run(sql, top);
    }
  }

  /**
   * Where the statements run as the caller, missing privileges fail by themselves. These would not.
   */
  private void requireSameRights(Code code) throws SQLException {
    String owner = code.owner();
    if ((code.namesOwner()
            || (owner != null
                && execution.catalog().tables().stream()
                    .anyMatch(
                        table ->
                            table.security() != null
                                && StoredCode.mentions(code.body(), table.name().name()))))
        && !Objects.equals(owner, expressions.row("SELECT current_user", top).get(0).value())) {
      throw SqlState.REFUSED.error(
          "This code has the rights of "
              + owner
              + ", but Sherd would run it with yours. Run the statement as that user.");
    }
  }

  void run(Program program) throws SQLException {
    expressions.clash = program.clash();
    returned =
        execution.control().<@Nullable Exit>unlimited(() -> block(program.body(), top))
            instanceof Returned;
  }

  private @Nullable Exit block(Program.Block block, Scope outer) throws SQLException {
    Scope scope = outer.inner(block.label());
    for (Program.Declaration declared : block.variables()) {
      declare(declared, scope);
    }
    Exit exit;
    if (block.handlers().isEmpty()
        || block.handlers().get(0).action() != Program.Handler.Action.UNDO) {
      Scope guarded = scope.inner("");
      guarded.handlers = block.handlers();
      exit = steps(block.steps(), guarded);
      exit = exit instanceof Left left && left.block.equals(guarded) ? null : exit;
    } else {
      exit = undoable(block, scope);
    }
    return exit instanceof Jumped jump && !jump.label.isEmpty() && jump.label.equals(block.label())
        ? null
        : exit;
  }

  private void declare(Program.Declaration declared, Scope scope) throws SQLException {
    String initial = declared.initial();
    if (initial != null && declared.type().isEmpty()) {
      scope.add(
          declared.name(),
          requireNonNull(
              scope.find(
                  initial.startsWith("$")
                      ? initial
                      : Tokens.of(initial, execution.syntax()).name(0))));
      return;
    }
    Variable variable = expressions.declare(declared.name(), declared.type(), scope);
    variable.required = declared.required();
    if (initial != null) {
      expressions.assign(variable, initial, scope);
    }
    scope.add(variable);
  }

  private @Nullable Exit undoable(Program.Block block, Scope scope) throws SQLException {
    try {
      return execution
          .atomicity()
          .<@Nullable Exit>underSavepoint(() -> steps(block.steps(), scope));
    } catch (SQLException error) {
      Program.Handler handler = Handlers.find(block.handlers(), error);
      if (handler == null) {
        throw error;
      }
      return handle(handler, error, scope);
    }
  }

  private @Nullable Exit handle(Program.Handler handler, SQLException error, Scope scope)
      throws SQLException {
    SQLException before = handled;
    handled = error;
    try {
      return steps(handler.steps(), Handlers.describe(error, scope, language));
    } finally {
      handled = before;
    }
  }

  /** Gives a statement's error to the innermost handler of MariaDB or MySQL that takes it. */
  private @Nullable Exit recover(SQLException error, Scope from, boolean fatal)
      throws SQLException {
    for (Scope scope = from; scope != null; scope = scope.outer) {
      Program.Handler handler = Handlers.find(scope.handlers, error);
      if (handler != null) {
        Exit exit = handle(handler, error, requireNonNull(scope.outer));
        return exit == null && handler.action() == Program.Handler.Action.EXIT
            ? new Left(scope)
            : exit;
      }
    }
    if (fatal) {
      throw error;
    }
    return null;
  }

  private @Nullable Exit steps(List<Program.Step> steps, Scope scope) throws SQLException {
    for (Program.Step step : steps) {
      Exit exit = step(step, scope);
      if (exit != null) {
        return exit;
      }
    }
    return null;
  }

  private @Nullable Exit step(Program.Step step, Scope scope) throws SQLException {
    if (step instanceof Program.Block block) {
      return block(block, scope);
    }
    if (step instanceof Program.Loop loop) {
      return repeat(loop.label(), loop.steps(), scope, () -> true);
    }
    if (step instanceof Program.Each each) {
      Statements.Result all = query(each.rows(), scope);
      Iterator<List<Argument.Fetched>> left = all.rows().iterator();
      Exit exit =
          repeat(
              each.label(),
              each.steps(),
              scope,
              () -> {
                boolean more = left.hasNext();
                if (more) {
                  expressions.into(each.into(), all.columns(), left.next(), scope);
                }
                return more;
              });
      found.value = new Argument.Fetched(all.count() > 0 ? "t" : "f", "bool");
      return exit;
    }
    if (step instanceof Program.Jump jump) {
      return new Jumped(jump.label(), jump.again());
    }
    List<Program.Step> chosen;
    try {
      if (!(step instanceof Program.If branch)) {
        return simple(step, scope);
      }
      chosen = expressions.holds(branch.condition(), scope) ? branch.then() : branch.otherwise();
    } catch (SQLException error) {
      return recover(
          error, scope, !(step instanceof Program.Run && "02000".equals(error.getSQLState())));
    }
    return steps(chosen, scope);
  }

  private @Nullable Exit repeat(
      String label, List<Program.Step> steps, Scope scope, SqlWork<Boolean> goesOn)
      throws SQLException {
    while (goesOn.run()) {
      execution.control().check();
      Exit exit = steps(steps, scope);
      if (exit instanceof Jumped jump && (jump.label.isEmpty() || jump.label.equals(label))) {
        if (!jump.again) {
          break;
        }
      } else if (exit != null) {
        return exit;
      }
    }
    return null;
  }

  /** Runs a step that has no others inside it. */
  private @Nullable Exit simple(Program.Step step, Scope scope) throws SQLException {
    if (step instanceof Program.Assign assign) {
      expressions.assign(assign.target(), assign.value(), scope);
    } else if (step instanceof Program.Run run) {
      run(run, scope);
    } else if (step instanceof Program.Perform perform) {
      noteFound(expressions.run(perform.query(), scope).count());
    } else if (step instanceof Program.Raise raise) {
      raise(raise, scope);
    } else if (step instanceof Program.Check check) {
      return RaisedValues.ignores(expressions.run(check.query(), scope), execution)
          ? new Returned()
          : null;
    } else if (step instanceof Program.Open open) {
      cursors.put(open.cursor(), expressions.run(open.query(), scope).rows().iterator());
    } else if (step instanceof Program.Fetch fetch) {
      Iterator<List<Argument.Fetched>> cursor =
          cursors.getOrDefault(fetch.cursor(), Collections.emptyIterator());
      if (!cursor.hasNext()) {
        throw noData();
      }
      expressions.into(fetch.into(), List.of(), cursor.next(), scope);
    } else if (step instanceof Program.ReturnQuery query) {
      Statements.Result all = query(query.rows(), scope);
      rows.addAll(all.rows());
      noteFound(all.count());
    } else if (step instanceof Program.ReturnNext next) {
      keep(next.value(), scope);
      rows.add(current());
    } else {
      keep(((Program.Return) step).value(), scope);
      return new Returned();
    }
    return null;
  }

  private void keep(@Nullable String value, Scope scope) throws SQLException {
    if (value != null && result != null) {
      expressions.assign(result, value, scope);
    }
  }

  /** The row that the program would return now. */
  List<Argument.Fetched> current() {
    return result != null
        ? result.values()
        : outputs.stream().map(each -> each.isRow() ? each.whole() : each.value).toList();
  }

  private Statements.Result query(Program.Statement statement, Scope scope) throws SQLException {
    Expressions.Bound bound = expressions.bind(statement, scope);
    return expressions.statements.run(bound.sql(), bound.arguments());
  }

  private void noteFound(long count) {
    found.value = new Argument.Fetched(count > 0 ? "t" : "f", "bool");
    rowCount.value = new Argument.Fetched(Long.toString(count), "int8");
  }

  private void run(Program.Run run, Scope scope) throws SQLException {
    Expressions.Bound bound = expressions.bind(run.statement(), scope);
    Tokens tokens = Tokens.of(bound.sql(), execution.syntax());
    boolean writes = tokens.get(0).word().matches("INSERT|REPLACE|UPDATE|DELETE|MERGE");
    String sql =
        !conflict.isEmpty() && tokens.get(0).word().matches("INSERT|REPLACE")
            ? "INSERT "
                + conflict
                + " "
                + tokens.text(new Span(tokens.get(1).is("OR") ? 3 : 1, tokens.size()))
            : bound.sql();
    SqlWork<Outcome> send = () -> expressions.statements.open(sql, bound.arguments());
    // A handler goes on after the error, so the statement must leave nothing behind.
    Outcome outcome =
        writes && scope.hasHandlers() && execution.transactions().inTransaction()
            ? execution.atomicity().underSavepoint(send)
            : send.run();
    if (showsRows && outcome.rows() != null && run.into().isEmpty()) {
      show(outcome.rows());
      return;
    }
    Statements.Result given = expressions.statements.read(outcome);
    Argument.Fetched foundBefore = found.value;
    lastCount = given.count();
    noteFound(given.count());
    found.value =
        run.statement().dynamic() || !(writes || Parser.handles(tokens))
            ? foundBefore
            : found.value;
    if (!run.into().isEmpty()) {
      requireOneRow(given, run.strict(), writes && !run.statement().dynamic());
      expressions.into(
          run.into(),
          given.columns(),
          given.rows().isEmpty() ? expressions.nulls(given) : given.rows().get(0),
          scope);
    } else if (given.hasRows()
        && language == Program.Language.PLPGSQL
        && !run.statement().dynamic()) {
      throw tokens.get(0).is("CALL")
          ? SqlState.REFUSED.error(
              "Code that Sherd runs cannot take the output of a procedure. Use a function.")
          : SqlState.SYNTAX.error("A query has no destination for its rows. Use PERFORM or INTO.");
    }
  }

  private void show(Cursor cursor) throws SQLException {
    if (shown != null) {
      cursor.close();
      throw SqlState.REFUSED.error(
          "A procedure that Sherd runs can return one result. What it did before the second stands.");
    }
    shown = cursor;
  }

  private void requireOneRow(Statements.Result given, boolean strict, boolean writes)
      throws SQLException {
    int count = given.rows().size();
    if (language == Program.Language.PSM && count != 1) {
      throw count == 0
          ? noData()
          : SqlState.exception("Result consisted of more than one row", "42000", 1172, null);
    }
    if (count == 0 ? strict : count > 1 && (strict || writes)) {
      expressions.statements.raise(
          List.of(
              count == 0
                  ? "RAISE no_data_found USING MESSAGE = 'query returned no rows'"
                  : "RAISE too_many_rows USING MESSAGE = 'query returned more than one row'"),
          List.of());
    }
  }

  private static SQLException noData() {
    return SqlState.exception(
        "No data - zero rows fetched, selected, or processed", "02000", 1329, null);
  }

  private void raise(Program.Raise raise, Scope scope) throws SQLException {
    if (raise.texts().isEmpty()) {
      throw handled != null
          ? handled
          : SqlState.exception("There is no error to raise again.", "0Z002", 0, null);
    }
    expressions.statements.raise(
        raise.texts(),
        raise.values().isEmpty()
            ? List.of()
            : expressions.row("SELECT " + String.join(", ", raise.values()), scope));
  }
}
