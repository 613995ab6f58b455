package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.AggregateSplit;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.ColumnLabels;
import dev.sherd.internal.planner.rewrite.StarExpander;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Has the shards count a joined table's rows for each join value, where a query only counts them. A
 * gather then moves one row for each parent, and not every child.
 */
record CountPushdown(BoundStatement bound, Block block) {
  /** Null if no block is of that kind. */
  static @Nullable ReadPlan plan(BoundStatement bound) throws SQLException {
    for (Block block : bound.binding().blocks()) {
      String sql = new CountPushdown(bound, block).rewrite();
      if (sql != null) {
        return new GatherPlanner(
                bound.withText(sql, bound.arguments()),
                "the rows that it counts do not lie with their parents")
            .plan();
      }
    }
    return null;
  }

  private @Nullable String rewrite() throws SQLException {
    Binding binding = bound.binding();
    Expr.Call count = onlyCount();
    ColumnRef counted = count == null ? null : binding.column(count.arguments().get(0));
    if (count == null
        || counted == null
        || !counted.source().keyed()
        || !block.sources().contains(counted.source())) {
      return null;
    }
    Source source = counted.source();
    FilterPushdown pushdown = new FilterPushdown(binding, source);
    List<Expr> filters = pushdown.applicable().stream().filter(pushdown::needsOnlySource).toList();
    Set<ColumnRef> keys = keys(source, Stream.concat(filters.stream(), Stream.of(count)).toList());
    AggregateSplit split =
        binding.dialect().split("count", (function, suffix) -> bound.tokens().text(count.span()));
    if (keys.size() != 1 || keys.contains(counted) || split == null || isNarrowed(source)) {
      return null;
    }
    String key = keys.iterator().next().quoted(binding.syntax());
    String alias = binding.syntax().quoteName(source.name());
    Edits edits = new Edits(bound.tokens());
    filters.forEach(filter -> edits.replace(filter.span(), "1 = 1"));
    edits.replace(count.span(), split.finish().replace("{0}", alias + ".sherd_count"));
    edits.replace(
        source.node().span(),
        "(SELECT %1$s, %2$s AS sherd_count FROM %3$s%4$s GROUP BY %1$s) AS %5$s"
            .formatted(
                key,
                split.partials().get(0),
                bound.tokens().text(source.node().span()),
                filters.isEmpty()
                    ? ""
                    : filters.stream()
                        .map(filter -> "(" + bound.tokens().text(filter.span()) + ")")
                        .collect(Collectors.joining(" AND ", " WHERE ", "")),
                alias));
    ColumnLabels.keep(binding, edits);
    return edits.render();
  }

  /**
   * The one aggregate of a join of two tables, if that is a plain count with a label of its own.
   */
  private Expr.@Nullable Call onlyCount() throws SQLException {
    Binding binding = bound.binding();
    Query.Select select = block.select();
    if (select == null
        || block.from().size() != 1
        || !(block.from().get(0) instanceof From.Join join && join.on() != null)
        || block.sources().size() != 2
        || block.where() != null
        || block.opaque()
        || block.hasWindows()
        || StarExpander.any(block)
        || !binding.isRepeatable(bound.tokens().all())
        || binding.blocks().stream()
            .anyMatch(
                other ->
                    !other.equals(block)
                        && other.select() != null
                        && select.span().contains(requireNonNull(other.select()).span()))) {
      return null;
    }
    List<Expr> aggregates = new ArrayList<>();
    block
        .laterExpressions()
        .forEach(root -> root.walk(part -> !(binding.isAggregate(part) && aggregates.add(part))));
    return aggregates.size() == 1
            && aggregates.get(0) instanceof Expr.Call call
            && call.name().equals("count")
            && call.arguments().size() == 1
            && !call.distinct()
            && call.filter() == null
            && block.items().stream()
                .anyMatch(item -> item.expr().equals(call) && item.alias() != null)
        ? call
        : null;
  }

  /**
   * The source's columns outside these expressions; none unless all are integers, which group
   * exactly.
   */
  private Set<ColumnRef> keys(Source source, List<Expr> moved) {
    Set<ColumnRef> keys = new HashSet<>();
    for (Map.Entry<Expr, Reference> use : bound.binding().referencesIn(bound.tokens().all())) {
      if (use.getValue().columns().stream().anyMatch(column -> column.source().equals(source))
          && moved.stream().noneMatch(expr -> expr.span().contains(use.getKey().span()))) {
        Column stored =
            use.getValue() instanceof Reference.ToColumn to
                    && use.getKey() instanceof Expr.Name name
                    && name.parts().size() <= 2
                ? bound.binding().origin(to.column())
                : null;
        if (stored == null
            || bound.binding().dialect().valueType(stored).category()
                != ValueType.Category.INTEGER) {
          return Set.of();
        }
        keys.addAll(use.getValue().columns());
      }
    }
    return keys;
  }

  /** If a filter narrows the other table, it is better to fetch only the matches of its rows. */
  private boolean isNarrowed(Source counted) {
    Source other = block.sources().get(1 - block.sources().indexOf(counted));
    FilterPushdown pushdown = new FilterPushdown(bound.binding(), other);
    return !other.stored()
        || pushdown.applicable().stream().anyMatch(pushdown::needsOnlySource)
        || !pushdown.implied(List.of()).isEmpty();
  }
}
