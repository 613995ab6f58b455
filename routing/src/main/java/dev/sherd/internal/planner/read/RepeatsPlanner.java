package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.StatementRewriter;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.function.BiFunction;

/**
 * Plans a SELECT DISTINCT of one integer column, whose reader does not mind a value that comes from
 * several shards.
 */
final class RepeatsPlanner {
  private RepeatsPlanner() {}

  static ReadPlan plan(String sql, int arguments, Namespace namespace) throws SQLException {
    return plan(sql, arguments, namespace, (edits, binding) -> edits.render());
  }

  /**
   * For one that ends with {@code AND column IN (keys)}, where the keys will be a query. A shard
   * then stops at the first row of each key.
   */
  static ReadPlan planProbes(String sql, int arguments, Namespace namespace) throws SQLException {
    return plan(sql, arguments, namespace, RepeatsPlanner::probing);
  }

  private static ReadPlan plan(
      String sql, int arguments, Namespace namespace, BiFunction<Edits, Binding, String> render)
      throws SQLException {
    BoundStatement bound =
        StatementRewriter.apply(Binding.of(sql, namespace), arguments, ReadPlanner::plan);
    return bound.withComputed(ReadPlanner.route(bound, again -> scatter(again, render)));
  }

  private static ReadPlan scatter(BoundStatement bound, BiFunction<Edits, Binding, String> render)
      throws SQLException {
    Binding binding = bound.binding();
    Colocation colocation = Colocation.of(binding, binding.block((Query) binding.statement()));
    PhysicalText text = PhysicalText.routed(binding);
    return colocation.obstacle() != null
        ? ReadPlanner.acrossShards(bound)
        : new ReadPlan.Scatter(
            ReadPlanner.shardQuery(text, render.apply(text.edits(), binding), bound, colocation),
            null,
            ScatterPlanner.reason(colocation));
  }

  private static String probing(Edits edits, Binding binding) {
    Tokens tokens = binding.tokens();
    Block block = requireNonNull(binding.block((Query) binding.statement()));
    ColumnRef column = requireNonNull(requireNonNull(block.outputs()).get(0).column());
    // The last four tokens are IN and the keys' marker in its parentheses.
    int end = tokens.size();
    return "SELECT CAST(sherd_key AS %s) FROM %s AS sherd_keys (sherd_key) WHERE EXISTS (%s)"
        .formatted(
            requireNonNull(binding.origin(column)).type(),
            tokens.text(new Span(end - 3, end)),
            edits.replace(new Span(end - 4, end), "= sherd_keys.sherd_key").render());
  }
}
