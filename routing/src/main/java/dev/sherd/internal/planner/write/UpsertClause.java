package dev.sherd.internal.planner.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.IndexFormula;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.RowByRowPlan;
import dev.sherd.internal.plan.UpdateDeletePlan;
import dev.sherd.internal.plan.Upsert;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Insert;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The part of an INSERT after its rows, which runs on the shard of each row. */
record UpsertClause(BoundStatement bound, Insert insert, Table table) {
  String render(Edits physical, @Nullable Column keyColumn) throws SQLException {
    Binding binding = bound.binding();
    Span span = new Span(insert.tail().from(), insert.span().to());
    Writes.requireLocal(span, "An upsert or RETURNING", binding);
    if (table.broadcast() && !binding.isRepeatable(insert.tail())) {
      throw SqlState.REFUSED.error(
          "This upsert could give the copies of the broadcast table "
              + table.name()
              + " different values. Pass them as parameters.");
    }
    nameConstraintByColumns(physical);
    if (keyColumn != null
        && keyColumn.identity() != null
        && !keyColumn.hidden()
        && !insert.assignments().isEmpty()) {
      physical.append(
          insert.assignments().get(insert.assignments().size() - 1).value().span(),
          binding.dialect().noteKeptKey(binding.syntax().quoteName(keyColumn.name())));
    }
    return span.isEmpty() ? "" : " " + physical.render(span);
  }

  /** For a table that nothing depends on. Null unless the upsert may change a placement column. */
  @Nullable Upsert withoutSearch(ReturningKind returns) throws SQLException {
    Syntax syntax = bound.binding().syntax();
    for (Dml.Assignment assignment : insert.assignments()) {
      for (Expr.Name name : assignment.columns()) {
        Column column = Writes.column(table, name.last(), syntax);
        if (table.placementColumns().contains(column.name())
            && !keeps(column, assignment.value().bare())) {
          // The updated row is found through RETURNING or, where that is lacking, by its primary
          // key.
          Dialect.KeyCapture capture = bound.binding().dialect().keyCapture();
          if (returns != ReturningKind.NOTHING
              || (capture != null && table.identifyingKey().isEmpty())) {
            throw SqlState.REFUSED.error(
                "This upsert cannot change "
                    + column.name()
                    + ", which decides where a row of "
                    + table.name()
                    + " lies. Use an UPDATE, which moves the row.");
          }
          return new Upsert(null, move(), capture == null ? null : findUpdated(capture));
        }
      }
    }
    return null;
  }

  /** The parts that the driver needs to search for the conflicting row itself. */
  Upsert withConflictSearch(Template plainHead, Template plainTail, String forKeys)
      throws SQLException {
    Syntax syntax = bound.binding().syntax();
    Set<String> assigned = Writes.assigned(table, insert.assignments(), syntax);
    Set<String> copied = new HashSet<>();
    for (Dml.Assignment assignment : insert.assignments()) {
      Column column = Writes.column(table, assignment.columns().get(0).last(), syntax);
      Expr value = assignment.value().bare();
      if (isOldValue(column, value)) {
        assigned.remove(column.name());
      } else if (isSameColumn(column, value)) {
        copied.add(column.name());
      }
    }
    if (insert.conflict() == Insert.Conflict.REPLACE
        && bound.has(Dialect.Trait.REPLACE_MAY_UPDATE)
        && !bound
            .namespace()
            .catalog()
            .writeDependencies()
            .watchedReferrers(table.name())
            .isEmpty()) {
      throw SqlState.REFUSED.error(
          "Whether REPLACE reaches the children of a row of "
              + table.name()
              + " depends on the server, and Sherd must know. Use ON DUPLICATE KEY UPDATE, or DELETE and INSERT.");
    }
    List<Index> keys = arbiters();
    if (insert.conflict() != Insert.Conflict.SKIP
        && keys.stream()
            .anyMatch(
                key ->
                    table.formulaOf(key) == null
                        && (!key.exact()
                            || key.columns().stream()
                                .map(table::column)
                                .anyMatch(Column::computed)))) {
      throw SqlState.REFUSED.error(
          "A global index, a foreign key or a trigger depends on "
              + table.name()
              + ", so Sherd must find the row that this statement conflicts with, which it cannot under a partial or computed unique key that is not global. Use an UPDATE, then an INSERT.");
    }

    return new Upsert(
        new Upsert.Search(
            plainHead,
            plainTail,
            keys,
            assigned,
            copied,
            bound.arguments(),
            asUpdate(keys, forKeys)),
        Collections.disjoint(table.placementColumns(), assigned) ? null : move(),
        null);
  }

  /** Null unless the update of a conflicting row fires triggers. */
  private @Nullable UpdateDeletePlan asUpdate(List<Index> keys, String forKeys)
      throws SQLException {
    Binding binding = bound.binding();
    if (Writes.rowTriggers(binding, Trigger.Event.UPDATE).isEmpty()) {
      return null;
    }
    if (table.identifyingKey().isEmpty() && keys.size() != 1) {
      throw SqlState.REFUSED.error(
          "This upsert fires triggers of "
              + table.name()
              + ", so Sherd must know which row it meets. Give the table a primary key.");
    }
    Source target = requireNonNull(binding.target());
    int width = table.columns().size();
    Edits edits = new Edits(bound.tokens());
    binding.forEachReference(
        (expr, reference) -> {
          if (reference instanceof Reference.ToColumn to
              && to.column().source().name().equals(insert.rowAlias())
              && !to.column().source().equals(target)) {
            edits.replace(expr.span(), marker(to.column().name(), 0));
          }
        });
    for (Expr.Call call : binding.calls()) {
      ColumnRef column =
          call.name().matches("values?") && call.arguments().size() == 1
              ? binding.column(call.arguments().get(0))
              : null;
      if (column != null) {
        edits.replace(call.span(), marker(column.name(), 0));
      }
    }
    List<Span> sets = insert.assignments().stream().map(Dml.Assignment::span).distinct().toList();
    Stream<String> sameRow =
        (table.identifyingKey().isEmpty() ? keys.get(0).columns() : table.identifyingKey())
            .stream()
                .map(
                    name ->
                        target.ref(name).quoted(binding.syntax()) + " = " + marker(name, width));
    Stream<String> wanted =
        insert.conditions().stream()
            .filter(each -> each.span().from() > sets.get(0).from())
            .map(each -> "(" + edits.render(each.span()) + ")");
    String sql =
        "UPDATE %s SET %s WHERE %s %s%s"
            .formatted(
                bound.tokens().text(insert.target().span()),
                sets.stream().map(edits::render).collect(Collectors.joining(", ")),
                Stream.concat(sameRow, wanted).collect(Collectors.joining(" AND ")),
                bound.tokens().text(insert.returningSpan()),
                forKeys);
    return new UpdateDeletePlanner(
            bound.withText(sql, bound.arguments() + 2 * width), KeyRequest.NONE)
        .plan();
  }

  private String marker(String column, int first) {
    return Tokens.marker(bound.arguments() + first + table.columns().indexOf(table.column(column)));
  }

  private RowByRowPlan move() throws SQLException {
    return RowByRowPlanner.planMove(table, bound.arguments(), bound.namespace());
  }

  /** The keys that ON CONFLICT names, or else all. */
  private List<Index> arbiters() throws SQLException {
    TokenReader in = new TokenReader(bound.tokens());
    List<Index> unique = table.indexes().stream().filter(Index::unique).toList();
    List<Index> named = null;
    for (int i = insert.tail().from(); i < insert.tail().to(); i++) {
      in.moveTo(i);
      if (in.accept("ON", "CONFLICT")) {
        if (named != null) {
          throw SqlState.REFUSED.error(
              "A global index, a foreign key or a trigger depends on "
                  + table.name()
                  + ", so its upserts can have only one ON CONFLICT clause.");
        }
        named = named(in, unique);
      }
    }
    return named == null ? unique : named;
  }

  private List<Index> named(TokenReader in, List<Index> unique) throws SQLException {
    if (in.accept("ON", "CONSTRAINT")) {
      String name = in.name();
      return requireSome(unique.stream().filter(key -> key.name().equals(name)).toList());
    }
    if (!in.accept("(")) {
      return unique;
    }
    Set<String> columns = new HashSet<>();
    Set<String> parts = new HashSet<>();
    do {
      int start = in.position();
      Column column =
          in.peek().isName() && !in.peek(1).is("(")
              ? table.find(in.name(), in.tokens().syntax())
              : null;
      if (column != null) {
        columns.add(column.name());
      }
      in.skipElement();
      parts.add(outline(in.tokens().slice(in.since(start))));
    } while (in.accept(","));
    List<Index> named = new ArrayList<>();
    for (Index key : unique) {
      IndexFormula formula = table.formulaOf(key);
      Set<String> own = new HashSet<>();
      for (String part :
          formula == null
              ? List.<String>of()
              : formula.overColumns(in.tokens().syntax()).subList(0, formula.parts().size())) {
        own.add(outline(bound.namespace().lex(part)));
      }
      if (formula == null
          ? columns.equals(Set.copyOf(key.columns()))
          : own.equals(parts) && (formula.condition().isEmpty() || in.peek(1).is("WHERE"))) {
        named.add(key);
      }
    }
    return requireSome(named);
  }

  /** A key's part without what may differ between two spellings of it. */
  private static String outline(Tokens part) {
    return IntStream.range(0, part.size())
        .filter(
            i ->
                !part.get(i).word().matches("[()]|::|COLLATE|\\w+_OPS|VARYING")
                    && !part.get(i - 1).word().matches("::|COLLATE"))
        .mapToObj(i -> part.get(i).isName() ? Syntax.lowerAscii(part.name(i)) : part.get(i).text())
        .collect(Collectors.joining(" "));
  }

  private List<Index> requireSome(List<Index> keys) throws SQLException {
    if (keys.isEmpty()) {
      throw SqlState.exception(
          "There is no unique or exclusion constraint matching the ON CONFLICT specification in "
              + table.name()
              + ".",
          "42P10",
          0,
          null);
    }
    return keys;
  }

  /**
   * Text to add after the upsert so that the updated row can be found: RETURNING, or assignments
   * that save its new key.
   */
  String updatedRowClause() {
    Dialect.KeyCapture capture = bound.binding().dialect().keyCapture();
    if (capture == null) {
      return Writes.returning(table.columns(), bound.binding().syntax());
    }
    return eachKeyColumn(
        (column, position) ->
            ", " + column + " = " + capture.capturing(Tokens.slot(0) + "." + column, position),
        "");
  }

  private Template findUpdated(Dialect.KeyCapture capture) throws SQLException {
    Dialect dialect = bound.binding().dialect();
    String columns =
        table.columns().stream()
            .map(column -> dialect.lossless(column, dialect.syntax().quoteName(column.name())))
            .collect(Collectors.joining(", "));
    return bound.template(
        "SELECT "
            + columns
            + " FROM "
            + Tokens.slot(0)
            + " WHERE "
            + eachKeyColumn(
                (column, position) -> column + " = " + capture.captured(position), " AND "));
  }

  private String eachKeyColumn(BiFunction<String, Integer, String> text, String separator) {
    List<String> key = table.identifyingKey();
    return IntStream.range(0, key.size())
        .mapToObj(i -> text.apply(bound.binding().syntax().quoteName(key.get(i)), i))
        .collect(Collectors.joining(separator));
  }

  /**
   * Whether the assignment surely leaves the column as it is: it assigns the old value, or the new
   * row's where every conflict implies that the two are equal.
   */
  private boolean keeps(Column column, Expr value) {
    return isOldValue(column, value)
        || (isSameColumn(column, value) && isEqualInEveryConflict(column));
  }

  private boolean isOldValue(Column column, Expr value) {
    ColumnRef assigned = bound.binding().column(value);
    return assigned != null
        && assigned.name().equals(column.name())
        && assigned.source().equals(bound.binding().target());
  }

  /** Whether the value is that column of the old row or of the new one. */
  private boolean isSameColumn(Column column, Expr value) {
    boolean viaFunction =
        value instanceof Expr.Call call
            && call.name().matches("values?")
            && call.arguments().size() == 1;
    ColumnRef assigned = bound.binding().column(viaFunction ? value.children().get(0) : value);
    return assigned != null && assigned.name().equals(column.name());
  }

  private boolean isEqualInEveryConflict(Column column) {
    return table.distribution().columns().size() == 1
        || table.indexes().stream()
            .allMatch(
                index ->
                    index.kind() == Index.Kind.PLAIN || index.columns().contains(column.name()));
  }

  /**
   * Replaces ON CONSTRAINT by the key's columns, since each physical table has its own name for the
   * constraint.
   */
  private void nameConstraintByColumns(Edits physical) {
    Tokens tokens = bound.tokens();
    for (int i = insert.tail().from(); i < insert.tail().to(); i++) {
      if (tokens.get(i).is("ON") && tokens.get(i + 1).is("CONSTRAINT")) {
        String name = tokens.name(i + 2);
        Span clause = new Span(i, i + 3);
        table.indexes().stream()
            .filter(index -> index.name().equals(name))
            .forEach(
                index ->
                    physical.replace(
                        clause, "(" + tokens.syntax().quoteNames(index.columns()) + ")"));
      }
    }
  }
}
