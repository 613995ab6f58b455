package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.StarExpander;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plans a UNION ALL without a scratch table for each arm. */
final class ConcatPlanner {
  /** With fewer, a Gather costs little, and gives the backend's exact metadata. */
  private static final int FEWEST_ARMS = 8;

  /** Each shard works through every arm, so with more it is cheaper to route them apart. */
  private static final int MOST_ARMS_TOGETHER = 200;

  private ConcatPlanner() {}

  /**
   * Null unless each shard can run the whole union for its own rows, and at most a LIMIT follows
   * it. Backends give the arms in order and programs rely on that, as in a first choice with a
   * fallback and LIMIT 1. So the shards' rows are merged by a hidden column with their arm's
   * number.
   */
  static @Nullable ReadPlan scatter(BoundStatement bound) throws SQLException {
    Binding binding = bound.binding();
    Query query = (Query) binding.statement();
    Dml.Paging paging = query.paging();
    Expr limit = paging.limit();
    if (!(query.body() instanceof Query.SetOperation union)
        || !union.unionAll()
        || union.arms().size() > MOST_ARMS_TOGETHER
        || !query.with().span().isEmpty()
        || ReadPlanner.locks(binding)
        || !paging.order().isEmpty()
        || paging.offset() != null
        || (paging.limits() && (limit == null || !limit.isValue()))
        || binding.sources().stream().anyMatch(binding::readsSeparately)) {
      return null;
    }
    String reason = "";
    List<Query.Select> selects = new ArrayList<>();
    for (Query.Body arm : union.arms()) {
      if (!(arm instanceof Query.Select select) || select.distinct() || select.items().isEmpty()) {
        return null;
      }
      selects.add(select);
      Binding own = bound.withText(bound.tokens().text(arm.span()), bound.arguments()).binding();
      Block block = own.block((Query) own.statement());
      Colocation colocation = Colocation.of(own, block);
      if (block == null
          || block.aggregated()
          || block.hasWindows()
          || colocation.obstacle() != null) {
        return null;
      }
      reason = reason.isEmpty() ? ScatterPlanner.reason(colocation) : reason;
    }
    Block first = requireNonNull(binding.block(selects.get(0)));
    if (StarExpander.any(first)) {
      // The position of the hidden column must be known.
      Edits edits = new Edits(bound.tokens());
      return StarExpander.expand(first, binding, edits)
          ? scatter(bound.withText(edits.render(), bound.arguments()))
          : null;
    }
    PhysicalText text = PhysicalText.routed(binding);
    return new ReadPlan.Scatter(
        ReadPlanner.shardQuery(
            text,
            withArmNumbers(selects, text.edits(), bound.tokens().size()),
            bound,
            Colocation.of(binding, null)),
        List.of(new ReadPlan.SortKey(selects.get(0).items().size() + 1, false, false, null)),
        1,
        limit == null
            ? null
            : new ReadPlan.Paging(bound.value(limit), null, bound.arguments(), true),
        bound.deferred(statement -> ReadPlanner.gather(statement, "its arms must stay in order")),
        reason,
        false);
  }

  private static String withArmNumbers(List<Query.Select> arms, Edits edits, int end) {
    StringBuilder sql = new StringBuilder();
    int from = 0;
    for (int i = 0; i < arms.size(); i++) {
      int to = arms.get(i).source().from();
      sql.append(edits.render(new Span(from, to))).append(", ").append(i).append(" AS sherd_arm ");
      from = to;
    }
    return sql.append(edits.render(new Span(from, end))).toString();
  }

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
