package dev.sherd.internal.procedure;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.plan.text.TemplateArguments;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Parser;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Runs a program's SQL as if the application had sent it. */
record Statements(StatementContext execution) {
  /**
   * What a statement gave, in memory.
   *
   * @param columns empty if it gave no rows but a count
   */
  record Result(List<Column> columns, List<List<Argument.Fetched>> rows, long count) {
    boolean hasRows() {
      return !columns.isEmpty();
    }
  }

  /** The caller closes its rows. */
  Outcome open(String sql, List<Argument> arguments) throws SQLException {
    Tokens tokens = Tokens.of(sql, execution.syntax());
    StatementControl control = execution.control();
    control.check();
    if (!Parser.handles(tokens) && arguments.isEmpty()) {
      // The text of a plain statement has no doubled question marks.
      Edits plain = new Edits(tokens);
      IntStream.range(0, tokens.size())
          .filter(i -> tokens.get(i).is("??"))
          .forEach(i -> plain.replace(Span.at(i), "?"));
      return execution
          .engine()
          .execute(Tokens.of(plain.render(), execution.syntax()), ResultKind.EITHER, control);
    }
    if (execution.transactions().inTransaction()
        && execution
            .schema()
            .analysis(
                Boolean.class, sql, () -> Planner.runsAnywhere(tokens, execution.namespace()))) {
      // Shard 0 need not join the transaction for an expression.
      return execution
          .engine()
          .attempt(
              control,
              context -> {
                ShardSql query =
                    Template.of(sql, execution.syntax())
                        .fill(
                            context.anyShard(),
                            TemplateArguments.of(execution.dialect(), arguments),
                            List.of());
                return Outcome.ofRows(
                    context.shards().query(query, Access.READ, ShardExecutor.Fetch.ALL));
              });
    }
    return execution
        .engine()
        .execute(
            new Shape(sql, arguments.size(), List.of()),
            arguments.toArray(Argument[]::new),
            KeyRequest.NONE,
            ResultKind.EITHER,
            control);
  }

  Result run(String sql, List<Argument> arguments) throws SQLException {
    return read(open(sql, arguments));
  }

  Result read(Outcome outcome) throws SQLException {
    try (Cursor cursor = outcome.rows()) {
      if (cursor == null) {
        return new Result(List.of(), List.of(), outcome.count());
      }
      if (!(cursor instanceof Rows rows)) {
        throw SqlState.REFUSED.error(
            "Code that Sherd runs cannot use the rows of SHOW, EXPLAIN and their kin. Do that work in the application.");
      }
      List<ColumnInfo> described = Rows.columnsOf(rows.metaData());
      List<String> types = execution.backend().values().typeNames(rows.metaData());
      List<List<Argument.Fetched>> all =
          execution
              .gather(rows, "a query of a trigger or routine", "Read fewer rows at a time")
              .stream()
              .map(List::of)
              .toList();
      return new Result(
          IntStream.range(0, described.size())
              .mapToObj(i -> column(described.get(i), types.isEmpty() ? "" : types.get(i)))
              .toList(),
          all,
          all.size());
    }
  }

  /** A record's field rounds and pads as the column that it came from. */
  private static Column column(ColumnInfo column, String type) {
    boolean sized = column.precision() > 0 && column.precision() < Integer.MAX_VALUE;
    String declared =
        switch (sized && !type.isEmpty() ? column.typeName() : "") {
          case "numeric" -> "numeric(" + column.precision() + "," + column.scale() + ")";
          case "varchar" -> "character varying(" + column.precision() + ")";
          case "bpchar" -> "character(" + column.precision() + ")";
          case "timestamp", "timestamptz" -> column.typeName() + "(" + column.scale() + ")";
          default -> type;
        };
    return Column.of(column.label(), declared, "");
  }

  /** The values as these columns would hold them. */
  List<Argument.Fetched> assigned(List<? extends Argument> values, List<Column> columns)
      throws SQLException {
    List<Argument.Fetched> held = new ArrayList<>();
    List<Integer> open = new ArrayList<>();
    StringJoiner query = new StringJoiner(", ", "SELECT ", "");
    List<Argument> arguments = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      Argument value = values.get(i);
      String type = columns.get(i).type();
      if (value instanceof Argument.Fetched fetched
          && (type.isEmpty() || type.equals(fetched.type()))) {
        held.add(fetched);
      } else {
        held.add(execution.backend().values().made(null, type));
        open.add(i);
        query.add(execution.dialect().assigned(Tokens.marker(arguments.size()), columns.get(i)));
        arguments.add(value);
      }
    }
    List<Argument.Fetched> row =
        open.isEmpty() ? List.of() : run(query.toString(), arguments).rows.get(0);
    for (int i = 0; i < open.size(); i++) {
      held.set(open.get(i), row.get(i));
    }
    return held;
  }

  /** Has the backend raise an error or a notice, by a statement with these parts and values. */
  void raise(List<String> texts, List<Argument.Fetched> values) throws SQLException {
    Syntax syntax = execution.syntax();
    StringBuilder statement = new StringBuilder(texts.get(0));
    for (int i = 0; i < values.size(); i++) {
      Object value = values.get(i).value();
      statement
          .append(' ')
          .append(
              value == null
                  ? "NULL"
                  : value instanceof Number ? value : syntax.quoteString(value.toString()))
          .append(' ')
          .append(texts.get(i + 1));
    }
    String sql =
        syntax.has(Syntax.Feature.DOLLAR_STRINGS)
            ? "DO " + syntax.quoteString("BEGIN " + statement + "; END")
            : statement.toString();
    execution
        .engine()
        .attempt(
            execution.control(),
            context -> context.shards().raise(ShardSql.of(context.anyShard(), sql).once()));
  }

  /** A subquery for rows. Each column travels as one array, so that their number has no limit. */
  static String table(
      List<Column> columns,
      List<List<Argument.Fetched>> rows,
      Function<Argument, String> marker,
      Dialect dialect) {
    StringJoiner items = new StringJoiner(", ", "(SELECT ", "");
    StringJoiner arrays = new StringJoiner(", ", " FROM unnest(", ")");
    StringJoiner names = new StringJoiner(", ", " AS sherd_values (", "))");
    for (int i = 0; i < columns.size(); i++) {
      int column = i;
      items.add(
          dialect.assigned("sherd_v" + i, columns.get(i))
              + " AS "
              + dialect.syntax().quoteName(columns.get(i).name()));
      String array =
          rows.stream()
              .map(row -> row.get(column).value())
              .map(value -> value == null ? "NULL" : Variable.quoted(value))
              .collect(Collectors.joining(",", "{", "}"));
      arrays.add(marker.apply(new Argument.Fetched(array, "\"_text\"")));
      names.add("sherd_v" + i);
    }
    return items.toString() + arrays + names;
  }
}
