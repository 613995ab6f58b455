package dev.sherd.internal.planner.read;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plans a long UNION ALL without a scratch table for each arm. */
final class ConcatPlanner {
  /** With fewer, a Gather costs little, and gives the backend's exact metadata. */
  private static final int FEWEST_ARMS = 8;

  private ConcatPlanner() {}

  /** Null unless every arm gives stored columns of the same types, and nothing follows the last. */
  static @Nullable ReadPlan plan(BoundStatement bound) throws SQLException {
    Binding binding = bound.binding();
    Query query = (Query) binding.statement();
    if (!(query.body() instanceof Query.SetOperation union)
        || !union.unionAll()
        || union.arms().size() < FEWEST_ARMS
        || !union.span().equals(query.span())
        || ReadPlanner.locks(binding)) {
      return null;
    }
    Set<List<String>> types = new HashSet<>();
    for (Query.Body arm : union.arms()) {
      Block block =
          arm instanceof Query.Nested nested
              ? binding.block(nested.query())
              : arm instanceof Query.Select select ? binding.block(select) : null;
      List<String> own = block == null ? null : typesOf(block, binding);
      if (own == null || (types.add(own) && types.size() > 1)) {
        return null;
      }
    }
    List<ReadPlan> arms = new ArrayList<>();
    for (Query.Body arm : union.arms()) {
      arms.add(
          ReadPlanner.plan(
              bound.withText(
                  bound
                      .tokens()
                      .text(
                          arm instanceof Query.Nested nested ? nested.query().span() : arm.span()),
                  bound.arguments())));
    }
    return new ReadPlan.Concat(arms);
  }

  private static @Nullable List<String> typesOf(Block block, Binding binding) {
    List<String> types = new ArrayList<>();
    for (Output output : Objects.requireNonNullElse(block.outputs(), List.<Output>of())) {
      Column column = output.column() == null ? null : binding.origin(output.column());
      if (column == null || binding.dialect().underUnion(column) != Dialect.UnderUnion.SAME) {
        return null;
      }
      types.add(column.declaredType(binding.syntax()));
    }
    return types.isEmpty() ? null : types;
  }
}
