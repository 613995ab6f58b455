package dev.sherd.internal.planner.write;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.Relocation;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.RowByRowPlan;
import dev.sherd.internal.plan.Upsert;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.planner.rewrite.Draft;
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
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The part of an INSERT after its rows, which runs on the shard of each row. */
record UpsertClause(Draft draft, Insert insert, Table table) {
  String render(Edits physical) throws SQLException {
    Binding binding = draft.binding();
    Span span = new Span(insert.tail().from(), insert.span().to());
    Writes.requireLocal(span, "An upsert or RETURNING", binding);
    if (table.broadcast() && !binding.isRepeatable(insert.tail())) {
      throw SqlState.REFUSED.error(
          "This upsert could give the copies of the broadcast table "
              + table.name()
              + " different values. Pass them as parameters.");
    }
    nameConstraintByColumns(physical);
    return span.isEmpty() ? "" : " " + physical.render(span);
  }

  /** How to move a row whose key the upsert changes; null if it changes none. */
  @Nullable Relocation relocation(ReturningKind returns) throws SQLException {
    Syntax syntax = draft.binding().syntax();
    for (Dml.Assignment assignment : insert.assignments()) {
      for (Expr.Name name : assignment.columns()) {
        Column column = Writes.column(table, name.last(), syntax);
        if (table.placementColumns().contains(column.name())
            && !keeps(column, assignment.value().bare())) {
          // The updated row is found through RETURNING or, where that is lacking, by its primary
          // key.
          boolean byKey = draft.has(Dialect.Trait.SEQUENTIAL_ASSIGNMENTS);
          if (returns != ReturningKind.NOTHING || (byKey && table.primaryKey().isEmpty())) {
            throw SqlState.REFUSED.error(
                "This upsert cannot change "
                    + column.name()
                    + ", which decides where a row of "
                    + table.name()
                    + " lies. Use an UPDATE, which moves the row.");
          }
          return new Relocation(move(), byKey ? findUpdated() : null);
        }
      }
    }
    return null;
  }

  /** What Sherd needs in order to look for the conflicting row itself. */
  Upsert seeking(Template plainHead, Template plainTail) throws SQLException {
    Syntax syntax = draft.binding().syntax();
    Set<String> assigned = Writes.assigned(table, insert.assignments(), syntax);
    Set<String> copied = new HashSet<>();
    for (Dml.Assignment assignment : insert.assignments()) {
      Column column = Writes.column(table, assignment.columns().get(0).last(), syntax);
      Expr value = assignment.value().bare();
      if (isOwn(column, value)) {
        assigned.remove(column.name());
      } else if (namesItself(column, value)) {
        copied.add(column.name());
      }
    }
    if (insert.conflict() == Insert.Conflict.REPLACE
        && draft.has(Dialect.Trait.REPLACE_MAY_UPDATE)
        && !draft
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
                    !key.exact()
                        || key.columns().stream().map(table::column).anyMatch(Column::computed))) {
      throw SqlState.REFUSED.error(
          "A global index or a foreign key depends on "
              + table.name()
              + ", so Sherd must find the row that this statement conflicts with, which it cannot under a partial or computed unique key. Use an UPDATE, then an INSERT.");
    }

    return new Upsert(
        plainHead,
        plainTail,
        keys,
        assigned,
        copied,
        Collections.disjoint(table.placementColumns(), assigned) ? null : move());
  }

  private RowByRowPlan move() throws SQLException {
    return Planner.planRowMove(table, draft.arguments(), draft.namespace());
  }

  /** The keys that ON CONFLICT names, or else all. */
  private List<Index> arbiters() throws SQLException {
    TokenReader in = new TokenReader(draft.tokens());
    List<Index> unique = table.indexes().stream().filter(Index::unique).toList();
    List<Index> named = null;
    for (int i = insert.tail().from(); i < insert.tail().to(); i++) {
      in.moveTo(i);
      if (in.accept("ON", "CONFLICT")) {
        if (named != null) {
          throw SqlState.REFUSED.error(
              "A global index or a foreign key depends on "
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
    do {
      Column column = in.peek().isName() ? table.find(in.name(), in.tokens().syntax()) : null;
      if (column != null) {
        columns.add(column.name());
      }
      in.skipElement();
    } while (in.accept(","));
    return requireSome(
        unique.stream().filter(key -> columns.equals(Set.copyOf(key.columns()))).toList());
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
   * What follows the clause so that the updated row can be found: MySQL's later assignments see its
   * new key.
   */
  String tracking(Relocation relocation) {
    Syntax syntax = draft.binding().syntax();
    if (relocation.findUpdated() == null) {
      return Writes.returning(table.columns(), syntax);
    }
    return eachKeyColumn(
        (column, variable) ->
            ", "
                + column
                + " = IF(LENGTH("
                + variable
                + " := "
                + Tokens.slot(0)
                + "."
                + column
                + ") < 0, NULL, "
                + Tokens.slot(0)
                + "."
                + column
                + ")",
        "");
  }

  private Template findUpdated() throws SQLException {
    Dialect dialect = draft.binding().dialect();
    String columns =
        table.columns().stream()
            .map(column -> dialect.lossless(column, dialect.syntax().quoteName(column.name())))
            .collect(Collectors.joining(", "));
    return draft.template(
        "SELECT "
            + columns
            + " FROM "
            + Tokens.slot(0)
            + " WHERE "
            + eachKeyColumn((column, variable) -> column + " = " + variable, " AND "));
  }

  private String eachKeyColumn(BinaryOperator<String> text, String separator) {
    List<String> key = table.primaryKey();
    return IntStream.range(0, key.size())
        .mapToObj(i -> text.apply(draft.binding().syntax().quoteName(key.get(i)), "@sherd_key" + i))
        .collect(Collectors.joining(separator));
  }

  /**
   * Whether the value is the row's own or, where any conflict means that they are equal, the new
   * row's.
   */
  private boolean keeps(Column column, Expr value) {
    return isOwn(column, value) || (namesItself(column, value) && isEqualInEveryConflict(column));
  }

  private boolean isOwn(Column column, Expr value) {
    ColumnRef assigned = draft.binding().column(value);
    return assigned != null
        && assigned.name().equals(column.name())
        && assigned.source().equals(draft.binding().target());
  }

  /** Whether the value is that column of the old row or of the new one. */
  private boolean namesItself(Column column, Expr value) {
    boolean viaFunction =
        value instanceof Expr.Call call
            && call.name().matches("values?")
            && call.arguments().size() == 1;
    ColumnRef assigned = draft.binding().column(viaFunction ? value.children().get(0) : value);
    return assigned != null && assigned.name().equals(column.name());
  }

  private boolean isEqualInEveryConflict(Column column) {
    return table.distribution().columns().size() == 1
        || table.indexes().stream()
            .allMatch(
                index ->
                    index.kind() == Index.Kind.PLAIN || index.columns().contains(column.name()));
  }

  /** Each physical table has its own name for a constraint. */
  private void nameConstraintByColumns(Edits physical) {
    Tokens tokens = draft.tokens();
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
