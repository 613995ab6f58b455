package dev.sherd.internal.planner.read;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.Deferred;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Operator;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans a {@link ReadPlan.Preselected} query. */
record PreselectionPlanner(BoundStatement bound, Block block) {
  /** Returns the given plan unless a broadcast table's filter is worth running first. */
  ReadPlan around(ReadPlan whole) throws SQLException {
    Binding binding = bound.binding();
    Expr where = block.where();
    if (where == null
        || !block.aggregated()
        || binding.blocks().size() > 1
        || ReadPlanner.locks(binding)) {
      return whole;
    }
    for (Source source : block.sources()) {
      ColumnRef key = searchedKey(source);
      List<String> filters =
          key != null && joinsPartitions(source, key) ? filters(source) : List.of();
      if (key != null && !filters.isEmpty()) {
        String column = key.quoted(binding.syntax());
        int argument = bound.arguments();
        String narrowed =
            new Edits(bound.tokens())
                .replace(
                    where.span(),
                    "(%s) AND %s IN (%s)"
                        .formatted(
                            bound.tokens().text(where.span()), column, Tokens.marker(argument)))
                .render();
        return new ReadPlan.Preselected(
            bound.planQuery(
                "SELECT %s FROM %s WHERE %s LIMIT %s"
                    .formatted(
                        column,
                        bound.tokens().text(source.node().span()),
                        String.join(" AND ", filters),
                        ReadPlan.Preselected.MOST_KEYS + 1)),
            argument,
            new Deferred<>(namespace -> ReadPlanner.plan(narrowed, argument + 1, namespace)),
            whole);
      }
    }
    return whole;
  }

  /** The integer primary key of a broadcast table, unless the query names its rows by that. */
  private @Nullable ColumnRef searchedKey(Source source) throws SQLException {
    Table table = source.table();
    if (table == null
        || !table.broadcast()
        || source.nullable()
        || table.primaryKey().size() != 1) {
      return null;
    }
    String name = table.primaryKey().get(0);
    ColumnRef key = source.ref(name);
    return bound.binding().dialect().valueType(table.column(name)).category()
                == ValueType.Category.INTEGER
            && source.facts().stream()
                .noneMatch(
                    fact ->
                        fact instanceof Condition.Compare compare && compare.column().equals(key))
        ? key
        : null;
  }

  /** It may do so in only one side of an OR, since the result does not depend on it. */
  private boolean joinsPartitions(Source source, ColumnRef key) {
    Binding binding = bound.binding();
    Predicate<Expr> joins =
        part ->
            part instanceof Expr.Comparison equality
                && equality.operator() == Operator.EQUAL
                && equality.children().stream().map(binding::column).anyMatch(key::equals)
                && equality.children().stream()
                    .map(binding::column)
                    .anyMatch(PreselectionPlanner::isPartitioned);
    return new FilterPushdown(binding, source)
        .applicable().stream().anyMatch(conjunct -> conjunct.anyMatch(joins));
  }

  private static boolean isPartitioned(@Nullable ColumnRef column) {
    Table table = column == null ? null : column.source().table();
    return table != null && table.partitioning() != null;
  }

  private List<String> filters(Source source) {
    FilterPushdown pushdown = new FilterPushdown(bound.binding(), source);
    List<Expr> own = pushdown.applicable().stream().filter(pushdown::needsOnlySource).toList();
    return Stream.concat(
            own.stream().map(conjunct -> "(" + bound.tokens().text(conjunct.span()) + ")"),
            pushdown.implied(own).stream())
        .toList();
  }
}
