package dev.sherd.internal.procedure;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Parser;
import dev.sherd.internal.syntax.Program;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Evaluates a program's expressions, and gives its variables their values. */
final class Expressions {
  /** The commonest condition in a trigger, which needs no query. */
  private static final Pattern OPERATION =
      Pattern.compile(
          "(?i)SELECT \\(?\\s*(tg_op|tg_when|tg_level)\\s*(=|<>|!=)\\s*'(\\w+)'\\s*\\)?");

  private final StatementContext execution;
  private final Syntax syntax;
  private final Values values;
  private final Program.Language language;
  Program.Clash clash = Program.Clash.VARIABLE;
  final Statements statements;

  /** Tables that only this program has, each as a way to write its query. */
  final Map<String, Function<Substitution, String>> transitions = new HashMap<>();

  /** A statement that is ready to run. */
  record Bound(String sql, List<Argument> arguments) {}

  Expressions(StatementContext execution, Program.Language language) {
    this.execution = execution;
    this.syntax = execution.syntax();
    this.values = execution.backend().values();
    this.statements = new Statements(execution);
    this.language = language;
  }

  Bound bind(Program.Statement statement, Scope scope) throws SQLException {
    if (!statement.dynamic()) {
      return bind(statement.sql(), scope);
    }
    List<Argument.Fetched> parts = row(statement.sql(), scope);
    if (parts.get(0).value() == null) {
      throw SqlState.exception("The text of an EXECUTE is NULL.", "22004", 0, null);
    }
    List<Tokens> given =
        Tokens.of(
                Shape.escapeMarkers(Tokens.of(String.valueOf(parts.get(0).value()), syntax)),
                syntax)
            .statements();
    if (given.size() != 1) {
      throw SqlState.REFUSED.error(
          "In code that Sherd runs, an EXECUTE takes one statement. Use one for each.");
    }
    Scope numbered = new Scope("", syntax);
    for (int i = 1; i < parts.size(); i++) {
      Table table =
          execution.namespace().rowType(Objects.requireNonNullElse(parts.get(i).type(), ""));
      give(
          numbered.add(
              table == null
                  ? new Variable(Column.of("$" + i, "", ""), parts.get(i))
                  : row("$" + i, table)),
          parts.get(i));
    }
    return bind(given.get(0).text(), numbered);
  }

  /** Passes a value of its own type to a parameter, which may be a row. */
  void give(Variable parameter, Argument.Fetched value) throws SQLException {
    parameter.value = value;
    if (parameter.isRow()) {
      Scope given = new Scope("", syntax);
      given.add(new Variable(Column.of("sherd_argument", "", ""), value));
      assign(parameter, "sherd_argument", given);
    }
  }

  Bound bind(String sql, Scope scope) throws SQLException {
    Substitution substitution = new Substitution(execution, scope, clash);
    return new Bound(
        substitution.apply(withTransitions(sql, substitution)), substitution.arguments);
  }

  private String withTransitions(String sql, Substitution substitution) throws SQLException {
    String text = sql;
    for (Map.Entry<String, Function<Substitution, String>> table : transitions.entrySet()) {
      Tokens tokens = Tokens.of(text, syntax);
      if (Parser.handles(tokens)
          && StoredCode.namesTable(tokens, Set.of(Syntax.lowerAscii(table.getKey())))) {
        int head = !tokens.get(0).is("WITH") ? 0 : tokens.get(1).is("RECURSIVE") ? 2 : 1;
        text =
            (head == 2 ? "WITH RECURSIVE " : "WITH ")
                + syntax.quoteName(table.getKey())
                + " AS "
                + table.getValue().apply(substitution)
                + (head == 0 ? " " : ", ")
                + tokens.text(new Span(head, tokens.size()));
      }
    }
    return text;
  }

  Statements.Result run(String sql, Scope scope) throws SQLException {
    Bound bound = bind(sql, scope);
    return statements.run(bound.sql, bound.arguments);
  }

  /** The one row of a query; NULLs if it has none. */
  List<Argument.Fetched> row(String query, Scope scope) throws SQLException {
    Statements.Result result = run(query, scope);
    if (result.rows().size() > 1) {
      throw SqlState.SEVERAL_ROWS.error("An expression gave more than one row.");
    }
    return result.rows().isEmpty() ? nulls(result) : result.rows().get(0);
  }

  List<Argument.Fetched> nulls(Statements.Result result) {
    return result.columns().stream().map(column -> values.made(null, column.type())).toList();
  }

  boolean holds(String condition, Scope scope) throws SQLException {
    Matcher simple = OPERATION.matcher(condition);
    Variable known = simple.matches() ? scope.find(Syntax.lowerAscii(simple.group(1))) : null;
    if (known != null) {
      return simple.group(3).equals(known.value.value()) == simple.group(2).equals("=");
    }
    return String.valueOf(row(condition, scope).get(0).value()).matches("t|true|[1-9]\\d*");
  }

  /** A variable of a type as a program declares it, which is NULL. */
  Variable declare(String name, String type, Scope scope) throws SQLException {
    if (type.equalsIgnoreCase("record")) {
      return Variable.row(name, "", List.of(), values);
    }
    TokenReader in = new TokenReader(Tokens.of(type, syntax));
    Namespace namespace = execution.namespace();
    Table table = namespace.rowType(type);
    if (in.tokens().get(in.tokens().size() - 2).is("%")) {
      List<String> path = in.qualifiedName();
      if (!in.accept("%", "ROWTYPE")) {
        return new Variable(
            Column.of(name, typeOf(path, scope), ""), values.made(null, typeOf(path, scope)));
      }
      table = namespace.requireTable(path);
    }
    return table == null
        ? new Variable(Column.of(name, type, collation(type)), values.made(null, type))
        : row(name, table);
  }

  /** On MariaDB and MySQL, a text variable that names no collation has the database's. */
  private String collation(String type) throws SQLException {
    return language == Program.Language.PSM && type.matches("(?i)(var)?char\\W*\\d*\\W*|\\w*text")
        ? execution
            .schema()
            .analysis(
                String.class,
                "collation",
                () ->
                    String.valueOf(
                        statements
                            .run("SELECT @@collation_database", List.of())
                            .rows()
                            .get(0)
                            .get(0)
                            .value()))
        : "";
  }

  Variable row(String name, Table table) {
    return Variable.row(
        name,
        syntax.has(Syntax.Feature.WHOLE_ROW_REFERENCES) ? table.name().quoted(syntax) : "row",
        table.columns().stream().filter(column -> !column.hidden()).toList(),
        values);
  }

  private String typeOf(List<String> path, Scope scope) throws SQLException {
    Variable other = find(path, scope);
    Column column =
        other != null
            ? other.declared
            : path.size() == 1
                ? null
                : execution
                    .namespace()
                    .requireTable(path.subList(0, path.size() - 1))
                    .find(path.get(path.size() - 1), syntax);
    if (column == null) {
      throw SqlState.UNKNOWN_COLUMN.error("There is no column " + String.join(".", path) + ".");
    }
    return column.type();
  }

  private static @Nullable Variable find(List<String> name, Scope scope) {
    return name.size() == 1
        ? scope.find(name.get(0))
        : name.size() == 2 ? scope.find(name.get(0), name.get(1)) : null;
  }

  /**
   * The variable that a statement assigns; null for one of the connection's, such as {@code @a}.
   */
  private static @Nullable Variable target(List<String> name, Scope scope) throws SQLException {
    Variable row = name.size() > 1 ? scope.find(name.get(0)) : null;
    Variable target = find(name, scope);
    if (target == null && row != null) {
      throw row.isRow()
          ? SqlState.UNKNOWN_COLUMN.error(
              "The row " + name.get(0) + " has no field " + name.get(1) + ".")
          : SqlState.REFUSED.error(
              "Code that Sherd runs cannot assign a field of "
                  + name.get(0)
                  + ". Assign the whole value.");
    }
    if (row != null) {
      row.absent = false;
    }
    return target;
  }

  void assign(List<String> name, String expression, Scope scope) throws SQLException {
    Variable target = target(name, scope);
    if (target == null) {
      store(name, row("SELECT " + expression, scope).get(0));
    } else {
      assign(target, expression, scope);
    }
  }

  private void store(List<String> variable, Argument value) throws SQLException {
    String name =
        variable.get(0).startsWith("@") ? variable.get(0) : syntax.quoteName(variable.get(0));
    statements.run("SET " + name + " = ?1", List.of(value));
  }

  void assign(Variable target, String expression, Scope scope) throws SQLException {
    Tokens tokens = Tokens.of(expression, syntax);
    Variable source =
        tokens.size() == 1 && tokens.get(0).isName() ? scope.find(tokens.name(0)) : null;
    // PL/pgSQL lets an expression go on with the clauses of a SELECT.
    String operand =
        (tokens.words(tokens.all()).contains(" FROM ") && language == Program.Language.PLPGSQL
                ? "(SELECT "
                : "(")
            + expression
            + ")";
    if (source != null
        && source.isRow()
        && target.isRow()
        && source.declared.type().equals(target.declared.type())
        && !target.declared.type().isEmpty()) {
      setFields(target, source.values());
      target.absent = source.absent;
    } else if (target.isRow() && tokens.size() == 1 && tokens.get(0).is("NULL")) {
      setFields(
          target,
          target.fields().stream().map(field -> values.made(null, field.declared.type())).toList());
      target.absent = true;
    } else if (source != null && source.isRow() == target.isRow()) {
      take(
          target,
          source.isRow() ? source.fields().stream().map(each -> each.declared).toList() : List.of(),
          source.values());
      target.absent = source.absent;
    } else if (!target.isRow()) {
      target.set(
          row("SELECT " + execution.dialect().assigned(operand, target.declared), scope).get(0));
    } else if (target.declared.type().isEmpty()) {
      throw SqlState.REFUSED.error(
          "Code that Sherd runs can give the record "
              + target.declared.name()
              + " only a row variable, or a row by INTO.");
    } else {
      String fields =
          target.fields().stream()
              .map(each -> ", (sherd_row)." + syntax.quoteName(each.declared.name()))
              .collect(Collectors.joining());
      List<Argument.Fetched> parts =
          row(
              "SELECT num_nulls(sherd_row)"
                  + fields
                  + " FROM (SELECT "
                  + execution.dialect().assigned(operand, target.declared)
                  + " AS sherd_row OFFSET 0) AS sherd_rows",
              scope);
      setFields(target, parts.subList(1, parts.size()));
      target.absent = !"0".equals(parts.get(0).value());
    }
  }

  private static void setFields(Variable row, List<Argument.Fetched> values) throws SQLException {
    for (int i = 0; i < values.size(); i++) {
      row.fields().get(i).set(values.get(i));
    }
  }

  /** Gives a row's values to the variables of an INTO. */
  void into(List<List<String>> names, List<Column> columns, List<Argument.Fetched> row, Scope scope)
      throws SQLException {
    List<Variable> targets = new ArrayList<>();
    List<Argument.Fetched> given = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      Variable target = target(names.get(i), scope);
      if (target != null && target.isRow()) {
        take(target, columns, row);
        return;
      }
      if (names.size() != row.size()
          && (language == Program.Language.PSM
              || (target != null && names.size() == 1 && isComposite(target)))) {
        throw SqlState.exception(
            "The query has " + row.size() + " columns for " + names.size() + " variables.",
            "21000",
            1222,
            null);
      }
      if (target == null) {
        store(names.get(i), row.get(i));
      } else {
        targets.add(target);
        given.add(i < row.size() ? row.get(i) : values.made(null, target.declared.type()));
      }
    }
    set(targets, given);
  }

  private boolean isComposite(Variable variable) throws SQLException {
    String query =
        "SELECT typtype = 'c' FROM pg_catalog.pg_type WHERE oid = CAST("
            + syntax.quoteString(variable.declared.type())
            + " AS regtype)";
    return holds(query, new Scope("", syntax));
  }

  /** Gives a variable one value, or a row its fields' values. */
  void take(Variable target, List<Column> columns, List<Argument.Fetched> row) throws SQLException {
    if (target.isRow() && target.declared.type().isEmpty()) {
      target.become(columns, row);
      return;
    }
    List<Variable> fields = target.isRow() ? target.fields() : List.of(target);
    set(
        fields,
        IntStream.range(0, fields.size())
            .mapToObj(
                i -> i < row.size() ? row.get(i) : values.made(null, fields.get(i).declared.type()))
            .toList());
    target.absent = false;
  }

  void set(List<Variable> targets, List<? extends Argument> given) throws SQLException {
    List<Argument.Fetched> held =
        statements.assigned(given, targets.stream().map(each -> each.declared).toList());
    for (int i = 0; i < targets.size(); i++) {
      targets.get(i).set(held.get(i));
    }
  }
}
