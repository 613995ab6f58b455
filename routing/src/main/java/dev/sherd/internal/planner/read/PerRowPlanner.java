package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.ColumnLabels;
import dev.sherd.internal.planner.rewrite.SherdCalls;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Plans a query whose result columns call Sherd's functions once for each row. */
final class PerRowPlanner {
  private PerRowPlanner() {}

  static ReadPlan plan(BoundStatement bound, Query query) throws SQLException {
    Binding binding = bound.binding();
    List<Expr.Call> calls = SherdCalls.remaining(binding);
    Block block = binding.block(query);
    Query.Select select = block == null ? null : block.select();
    List<Output> outputs = block == null ? null : block.outputs();
    if (select == null || outputs == null || select.distinct()) {
      throw SherdCalls.refusal(calls.get(0));
    }
    Set<Integer> referenced = new HashSet<>();
    binding.forEachReference(
        (expr, reference) -> {
          if (reference instanceof Reference.ToOutput output && output.block().equals(block)) {
            referenced.add(output.position());
          }
        });
    Edits edits = new Edits(bound.tokens());
    List<ReadPlan.RowCall> rowCalls = new ArrayList<>();
    StringBuilder hidden = new StringBuilder();
    for (Expr.Call call : calls) {
      int position =
          IntStream.range(0, outputs.size())
              .filter(i -> outputs.get(i).item().expr().bare().span().equals(call.span()))
              .findFirst()
              .orElse(-1);
      if (position < 0 || referenced.contains(position)) {
        throw SherdCalls.refusal(call);
      }
      SherdCalls.Found found = requireNonNull(SherdCalls.find(call, binding));
      List<Optional<ValueType>> types = new ArrayList<>();
      for (Expr operand : found.operands()) {
        hidden.append(", ").append(bound.tokens().text(operand.span()));
        types.add(
            Optional.ofNullable(binding.column(operand))
                .map(binding::origin)
                .map(binding.dialect()::valueType));
      }
      rowCalls.add(
          new ReadPlan.RowCall(
              position + 1, new Value.Call(found.function(), found.sequence(), List.of()), types));
    }
    SherdCalls.replaceByNulls(binding, edits);
    ColumnLabels.keep(binding, edits);
    String sql =
        edits.render(new Span(0, select.source().from()))
            + hidden
            + " "
            + edits.render(new Span(select.source().from(), bound.tokens().size()));
    return new ReadPlan.PerRow(
        bound.planQuery(sql),
        rowCalls,
        rowCalls.stream().mapToInt(call -> call.types().size()).sum());
  }
}
