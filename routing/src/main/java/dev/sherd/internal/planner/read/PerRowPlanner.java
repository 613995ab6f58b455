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
import dev.sherd.internal.planner.rewrite.NamedLockCalls;
import dev.sherd.internal.planner.rewrite.SherdCalls;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Plans a query whose result columns call, once for each row, a function that no shard can run. */
final class PerRowPlanner {
  private final BoundStatement bound;
  private final Binding binding;
  private final Function<Expr.Call, SQLException> refusal;
  private final Query.Select select;
  private final List<Output> outputs;

  /** The positions of the result columns that other clauses refer to. */
  private final Set<Integer> referenced = new HashSet<>();

  private final List<String> hidden = new ArrayList<>();
  private final Edits edits;

  private PerRowPlanner(
      BoundStatement bound, Query query, Expr.Call first, Function<Expr.Call, SQLException> refusal)
      throws SQLException {
    this.bound = bound;
    this.binding = bound.binding();
    this.refusal = refusal;
    this.edits = new Edits(bound.tokens());
    Block block = binding.block(query);
    Query.Select only = block == null ? null : block.select();
    List<Output> known = block == null ? null : block.outputs();
    if (only == null || known == null || only.distinct()) {
      throw refusal.apply(first);
    }
    this.select = only;
    this.outputs = known;
    binding.forEachReference(
        (expr, reference) -> {
          if (reference instanceof Reference.ToOutput output && output.block().equals(block)) {
            referenced.add(output.position());
          }
        });
  }

  /** For Sherd's own functions. */
  static ReadPlan plan(BoundStatement bound, Query query) throws SQLException {
    Binding binding = bound.binding();
    List<Expr.Call> calls = SherdCalls.remaining(binding);
    PerRowPlanner planner = new PerRowPlanner(bound, query, calls.get(0), SherdCalls::refusal);
    List<ReadPlan.RowCall> rowCalls = new ArrayList<>();
    for (Expr.Call call : calls) {
      SherdCalls.Found found = requireNonNull(SherdCalls.find(call, binding));
      List<Optional<ValueType>> types = new ArrayList<>();
      for (Expr operand : found.operands()) {
        types.add(
            Optional.ofNullable(binding.column(operand))
                .map(binding::origin)
                .map(binding.dialect()::valueType));
      }
      rowCalls.add(
          new ReadPlan.RowCall(
              planner.take(call, found.operands()),
              new Value.Call(found.function(), found.sequence(), List.of()),
              types));
    }
    SherdCalls.replaceByNulls(binding, planner.edits);
    return new ReadPlan.PerRow(planner.inner(), rowCalls, planner.hidden.size());
  }

  /** For the functions of advisory and named locks. */
  static ReadPlan planLocks(BoundStatement bound, Query query) throws SQLException {
    List<Expr.Call> calls = NamedLockCalls.offShardZero(bound.binding());
    PerRowPlanner planner = new PerRowPlanner(bound, query, calls.get(0), NamedLockCalls::refusal);
    List<ReadPlan.LockCall> lockCalls = new ArrayList<>();
    for (Expr.Call call : calls) {
      String placeholder = bound.binding().dialect().namedLockResult(call.name());
      if (placeholder == null) {
        throw NamedLockCalls.refusal(call);
      }
      String sql =
          IntStream.range(0, call.arguments().size())
              .mapToObj(Tokens::marker)
              .collect(Collectors.joining(", ", "SELECT " + call.name() + "(", ")"));
      lockCalls.add(
          new ReadPlan.LockCall(
              planner.take(call, call.arguments()), bound.template(sql), call.arguments().size()));
      planner.edits.replace(call.span(), placeholder);
    }
    return new ReadPlan.NamedLocks(planner.inner(), lockCalls, planner.hidden.size());
  }

  /** Selects a call's operands in hidden columns, and returns its own column, counted from 1. */
  private int take(Expr.Call call, List<Expr> operands) throws SQLException {
    int position =
        IntStream.range(0, outputs.size())
            .filter(i -> outputs.get(i).item().expr().bare().span().equals(call.span()))
            .findFirst()
            .orElse(-1);
    if (position < 0 || referenced.contains(position)) {
      throw refusal.apply(call);
    }
    operands.forEach(operand -> hidden.add(", " + bound.tokens().text(operand.span())));
    return position + 1;
  }

  private ReadPlan inner() throws SQLException {
    ColumnLabels.keep(binding, edits);
    return bound.planQuery(
        edits.render(new Span(0, select.source().from()))
            + String.join("", hidden)
            + " "
            + edits.render(new Span(select.source().from(), bound.tokens().size())));
  }
}
