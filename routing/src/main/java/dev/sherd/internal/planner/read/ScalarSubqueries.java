package dev.sherd.internal.planner.read;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.ColumnLabels;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs first each subquery that gives one value for the whole statement. What is left can often be
 * routed or scattered.
 */
final class ScalarSubqueries {
  private ScalarSubqueries() {}

  /** Null if there is none. */
  static @Nullable ReadPlan plan(BoundStatement bound) throws SQLException {
    Binding binding = bound.binding();
    List<Expr.Subquery> found = new ArrayList<>();
    for (Block block : binding.blocks()) {
      List<Expr> roots = new ArrayList<>(block.laterExpressions());
      roots.addAll(Expr.conjuncts(block.where()));
      roots.forEach(root -> collect(root, binding, found));
    }
    Edits edits = new Edits(bound.tokens());
    List<Value> values = new ArrayList<>();
    for (Expr.Subquery subquery : found) {
      boolean nested =
          found.stream()
              .anyMatch(
                  other ->
                      !other.span().equals(subquery.span())
                          && other.span().contains(subquery.span()));
      if (!nested) {
        edits.replace(subquery.span(), Tokens.marker(bound.arguments() + values.size()));
        values.add(
            new Value.Evaluated(bound.planQuery(bound.tokens().text(subquery.query().span()))));
      }
    }
    if (values.isEmpty()) {
      return null;
    }
    ColumnLabels.keep(binding, edits);
    return new ReadPlan.Computing(
        ReadPlanner.plan(edits.render(), bound.arguments() + values.size(), bound.namespace()),
        bound.arguments(),
        values);
  }

  /**
   * Collects only subqueries that are a side of a comparison, where the value's type cannot show in
   * the result.
   */
  private static void collect(Expr root, Binding binding, List<Expr.Subquery> found) {
    root.walk(
        part -> {
          if (part instanceof Expr.Comparison) {
            for (Expr side : part.children()) {
              if (side.bare() instanceof Expr.Subquery subquery && isOneNumber(subquery, binding)) {
                found.add(subquery);
              }
            }
          }
          return true;
        });
  }

  /**
   * Whether the subquery gives one value with no collation or affinity, which a parameter could not
   * carry.
   */
  private static boolean isOneNumber(Expr.Subquery subquery, Binding binding) {
    Block block = binding.block(subquery.query());
    Query.Select select = block == null ? null : block.select();
    if (block == null
        || select == null
        || !block.aggregated()
        || !select.groupSpan().isEmpty()
        || select.items().size() != 1
        || !binding.isSelfContained(subquery.span())
        || block.sources().isEmpty()) {
      return false;
    }
    Expr item = select.items().get(0).expr();
    if (binding.dialect().has(Dialect.Trait.TYPE_AFFINITY)) {
      return ExprType.NONE.equals(ExprType.of(item, binding));
    }
    return !item.anyMatch(part -> part instanceof Expr.Collate || part instanceof Expr.Subquery)
        && binding.columnsIn(item.span()).stream()
            .map(binding::origin)
            .allMatch(column -> column != null && column.collation().isEmpty());
  }
}
