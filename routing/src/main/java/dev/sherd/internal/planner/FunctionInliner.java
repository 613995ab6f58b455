package dev.sherd.internal.planner;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Code;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Routine;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Program;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes a subquery that gives what a call does, for a function whose body is one query. */
record FunctionInliner(Invocation call, Binding outer) {
  /**
   * Null if there is none.
   *
   * @param label for a call in FROM, the name of its only column; null for a call elsewhere
   */
  @Nullable String query(@Nullable String label) throws SQLException {
    Routine routine = call.routine();
    Binding body = body();
    List<Column> columns =
        routine.columns(
            Objects.requireNonNullElse(label, "sherd_value"), rowType(routine.returns()));
    Table row = rowType(routine.returns());
    Block first = body == null ? null : body.firstBlock(((Query) body.statement()).body());
    if (body == null
        || first == null
        || first.outputs() == null
        || first.outputs().size() != columns.size()
        || (label == null && (routine.returnsSet() || columns.size() != 1 || row != null))
        || (label != null && !routine.returnsSet())) {
      return null;
    }
    List<String> values = new ArrayList<>();
    for (int i = 0; i < call.texts().size(); i++) {
      String value = argument(i);
      if (value == null) {
        return null;
      }
      values.add(value);
    }
    String sql = withArguments(body, values);
    if (routine.code().language() == Program.Language.PSM) {
      return outer
          .dialect()
          .assigned("(" + sql.substring("SELECT ".length()) + ")", columns.get(0));
    }
    StringJoiner items =
        new StringJoiner(", ", "(SELECT ", " FROM (" + sql + ") AS sherd_result (");
    StringJoiner names = new StringJoiner(", ", "", ")");
    for (int i = 0; i < columns.size(); i++) {
      items.add(
          outer.dialect().assigned("sherd_r" + i, columns.get(i))
              + " AS "
              + outer.syntax().quoteName(columns.get(i).name()));
      names.add("sherd_r" + i);
    }
    String strict =
        routine.strict() && !values.isEmpty()
            ? " WHERE num_nulls(" + String.join(", ", values) + ") = 0"
            : "";
    return items.toString() + names + strict + (routine.returnsSet() ? ")" : " LIMIT 1)");
  }

  private @Nullable Table rowType(String type) throws SQLException {
    return outer.namespace().rowType(type);
  }

  private @Nullable Binding body() throws SQLException {
    Routine routine = call.routine();
    Code code = routine.code();
    Program.Block block = code.parse(outer.syntax()).body();
    Program.Step only =
        block.steps().size() == 1 && block.variables().isEmpty() && block.handlers().isEmpty()
            ? block.steps().get(0)
            : null;
    String sql =
        only instanceof Program.ReturnQuery rows && code.language() == Program.Language.SQL
            ? rows.rows().sql()
            : only instanceof Program.Return end && code.language() == Program.Language.PSM
                ? "SELECT " + end.value()
                : null;
    if (sql == null
        || code.namesOwner()
        || (code.owner() != null
            && outer.namespace().catalog().tables().stream()
                .anyMatch(table -> table.security() != null))
        || !code.settings().isEmpty()
        || code.mayWrite(outer.syntax())
        || routine.returns().equals("void")
        || !outer.statement().with().tables().isEmpty()
        || outer.queries().stream().anyMatch(query -> !query.with().tables().isEmpty())) {
      return null;
    }
    Binding body = Binding.of(sql, outer.namespace());
    boolean recurs =
        body.calls().stream()
            .anyMatch(each -> each.name().endsWith(Syntax.lowerAscii(routine.name().name())));
    return recurs
            || body.calls().stream().anyMatch(each -> aggregatesNoColumn(each, body))
            || mixesCollations(body)
        ? null
        : body;
  }

  /** An argument's collation could override a column's, which a parameter's does not. */
  private boolean mixesCollations(Binding body) {
    return body.referencesIn(body.tokens().all()).stream()
        .flatMap(name -> name.getValue().columns().stream())
        .map(
            column ->
                column.source().table() == null
                    ? null
                    : column.source().table().find(column.name(), outer.syntax()))
        .filter(column -> column != null && column.collation().endsWith("_bin"))
        .anyMatch(
            column ->
                call.routine().passed().stream()
                    .anyMatch(each -> each.type().matches(".* COLLATE \\w+_ci")));
  }

  /**
   * With an outer column in place of its parameter, it would become the outer query's aggregate.
   */
  private boolean aggregatesNoColumn(Expr.Call aggregate, Binding body) {
    List<Map.Entry<Expr, Reference>> names = body.referencesIn(aggregate.span());
    return body.isAggregate(aggregate)
        && (!names.isEmpty() || body.tokens().text(aggregate.span()).contains("$"))
        && names.stream().allMatch(name -> name.getValue().isFree());
  }

  /** Null if the argument would mean something else inside the body, or each time it is used. */
  private @Nullable String argument(int position) throws SQLException {
    Routine.Parameter parameter = call.routine().passed().get(position);
    Expr given = call.given().get(position);
    String text = call.texts().get(position);
    if (given != null) {
      if (!outer.isRepeatable(given.span())
          || given.anyMatch(
              part ->
                  outer.isAggregate(part)
                      || part instanceof Expr.Subquery
                      || (part instanceof Expr.Call inner && inner.window() != null))) {
        return null;
      }
      Edits qualified = new Edits(outer.tokens());
      for (Map.Entry<Expr, Reference> name : outer.referencesIn(given.span())) {
        if (!(name.getValue() instanceof Reference.ToColumn to)
            || to.column().source().name().isEmpty()) {
          return null;
        }
        qualified.replace(name.getKey().span(), to.column().quoted(outer.syntax()));
      }
      text = qualified.render(given.span());
    }
    String value = outer.dialect().assigned("(" + text + ")", Column.of("", parameter.type(), ""));
    return rowType(parameter.type()) == null ? value : null;
  }

  /** The body's tables are renamed, so that none hides a table that an argument names. */
  private String withArguments(Binding body, List<String> values) {
    Routine routine = call.routine();
    Syntax syntax = outer.syntax();
    List<String> names =
        routine.passed().stream().map(each -> syntax.columnKey(each.name())).toList();
    Edits edits = new Edits(body.tokens());
    for (int i = 0; i < body.tokens().size(); i++) {
      String text = body.tokens().get(i).text();
      if (text.matches("\\$\\d{1,3}") && Integer.parseInt(text.substring(1)) <= values.size()) {
        edits.replace(Span.at(i), values.get(Integer.parseInt(text.substring(1)) - 1));
      }
    }
    boolean columnsWin = routine.code().language() == Program.Language.SQL;
    body.forEachReference(
        (expr, reference) -> {
          if (expr instanceof Expr.Name name
              && names.contains(syntax.columnKey(name.last()))
              && (name.parts().size() == 1
                  ? !columnsWin || reference.isFree()
                  : name.parts().get(0).equals(routine.name().name()) && reference.isFree())) {
            edits.replace(expr.span(), values.get(names.indexOf(syntax.columnKey(name.last()))));
          }
        });
    Set<String> taken =
        outer.sources().stream()
            .map(source -> syntax.tableKey(source.name()))
            .collect(Collectors.toSet());
    for (Source source : body.sources()) {
      if (taken.contains(syntax.tableKey(source.name()))) {
        rename(
            source,
            "sherd_t" + outer.tokens().size() + "_" + body.sources().indexOf(source),
            body,
            edits);
      }
    }
    return edits.render();
  }

  private static void rename(Source source, String name, Binding body, Edits edits) {
    From.Alias alias =
        source.node() instanceof From.Named named
            ? named.alias()
            : source.node() instanceof From.Derived derived
                ? derived.alias()
                : ((From.Function) source.node()).alias();
    String columns =
        alias.columns().isEmpty() ? "" : " (" + body.syntax().quoteNames(alias.columns()) + ")";
    if (alias.span().isEmpty()) {
      edits.append(
          source.node() instanceof From.Named named ? named.nameSpan() : source.node().span(),
          " AS " + name);
    } else {
      edits.replace(alias.span(), "AS " + name + columns);
    }
    body.forEachQualified(
        (expr, qualifier) -> {
          if (qualifier.equals(source)) {
            edits.replace(new Span(expr.span().from(), expr.span().to() - 2), name);
          }
        });
    body.forEachReference(
        (expr, reference) -> {
          if (expr instanceof Expr.Name whole
              && whole.parts().equals(List.of(source.name()))
              && reference instanceof Reference.Uncertain) {
            edits.replace(expr.span(), name);
          }
        });
  }
}
