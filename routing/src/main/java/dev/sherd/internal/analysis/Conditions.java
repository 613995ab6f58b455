package dev.sherd.internal.analysis;

import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Operator;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads what a WHERE or ON says of single columns. The result never says more than the SQL. */
final class Conditions {
  private final Binding binding;

  Conditions(Binding binding) {
    this.binding = binding;
  }

  /** The facts of a condition that is true, with nested ANDs flattened. */
  List<Condition> of(@Nullable Expr condition) {
    List<Condition> facts = new ArrayList<>();
    if (condition != null) {
      flatten(read(condition, false), facts);
    }
    return facts;
  }

  private static void flatten(Condition condition, List<Condition> facts) {
    if (condition instanceof Condition.And and) {
      and.parts().forEach(part -> flatten(part, facts));
    } else {
      facts.add(condition);
    }
  }

  /**
   * @param negated whether the expression is known to be false, not true
   */
  private Condition read(Expr written, boolean negated) {
    Expr expr = written.bare();
    if (expr instanceof Expr.Not not) {
      return read(not.operand(), !negated);
    }
    if (expr instanceof Expr.Logic logic) {
      List<Condition> parts =
          logic.operands().stream().map(operand -> read(operand, negated)).toList();
      return logic.and() != negated ? Condition.allOf(parts) : withCommonFacts(parts);
    }
    if (expr instanceof Expr.Comparison comparison) {
      return comparison(comparison, negated);
    }
    if (expr instanceof Expr.Between between) {
      Operator low = negated ? Operator.LESS : Operator.GREATER_OR_EQUAL;
      Operator high = negated ? Operator.GREATER : Operator.LESS_OR_EQUAL;
      List<Condition> ends =
          List.of(
              compare(between.operand(), low, between.low()),
              compare(between.operand(), high, between.high()));
      return negated ? Condition.anyOf(ends) : Condition.allOf(ends);
    }
    if (expr instanceof Expr.In in && !negated && in.set() instanceof Expr.Row values) {
      return in.operand().bare() instanceof Expr.Row
          ? Condition.anyOf(
              values.items().stream()
                  .map(row -> compare(in.operand(), Operator.EQUAL, row))
                  .toList())
          : withValues(in.operand(), Operator.EQUAL, values.items(), false);
    }
    return expr instanceof Expr.Other other && !negated && isPlainLike(other)
        ? withValues(
            other.children().get(0), Operator.LIKE, List.of(other.children().get(1)), false)
        : Condition.anything();
  }

  /** The parser gives ILIKE, GLOB and the like the same operator. */
  private boolean isPlainLike(Expr.Other other) {
    return other.operator().equals("LIKE")
        && other.children().size() == 2
        && binding
            .tokens()
            .text(
                new Span(
                    other.children().get(0).span().to(), other.children().get(1).span().from()))
            .matches("(?i)(NOT\\s+)?LIKE");
  }

  /** An OR, and beside it the equalities of columns that all its sides share. */
  private static Condition withCommonFacts(List<Condition> sides) {
    List<Condition> common = new ArrayList<>();
    flatten(sides.get(0), common);
    common.removeIf(fact -> !(fact instanceof Condition.Same));
    for (int i = 1; i < sides.size() && !common.isEmpty(); i++) {
      List<Condition> facts = new ArrayList<>();
      flatten(sides.get(i), facts);
      common.retainAll(facts);
    }
    common.add(Condition.anyOf(sides));
    return Condition.allOf(common);
  }

  private Condition comparison(Expr.Comparison comparison, boolean negated) {
    if (comparison.right() instanceof Expr.Other any
        && Set.of("ANY", "SOME").contains(any.operator())) {
      return comparison.operator() == Operator.EQUAL && !negated
          ? withValues(
              comparison.left(), Operator.EQUAL, List.of(any.children().get(0).bare()), true)
          : Condition.anything();
    }
    return compare(
        comparison.left(),
        negated ? comparison.operator().negated() : comparison.operator(),
        comparison.right());
  }

  private Condition compare(Expr left, Operator operator, Expr right) {
    if (operator == Operator.NOT_EQUAL) {
      return Condition.anything();
    }
    if (left.bare() instanceof Expr.Row a && right.bare() instanceof Expr.Row b) {
      boolean paired = operator == Operator.EQUAL && a.items().size() == b.items().size();
      return Condition.allOf(
          IntStream.range(0, paired ? a.items().size() : 0)
              .mapToObj(i -> compare(a.items().get(i), operator, b.items().get(i)))
              .toList());
    }
    ColumnRef a = binding.column(left);
    ColumnRef b = binding.column(right);
    if (a != null && b != null) {
      return operator == Operator.EQUAL && binding.sameFamily(a, b)
          ? new Condition.Same(a, b)
          : Condition.anything();
    }
    return isConstant(right)
        ? withValues(left, operator, List.of(right), false)
        : withValues(right, operator.mirrored(), List.of(left), false);
  }

  private Condition withValues(Expr operand, Operator operator, List<Expr> values, boolean array) {
    Expr dated = dateOperand(operand.bare());
    ColumnRef column = binding.column(dated == null ? operand : dated);
    if (column == null
        || binding.origin(column) == null
        || values.isEmpty()
        || !values.stream().allMatch(this::isConstant)) {
      return Condition.anything();
    }
    return new Condition.Compare(column, dated != null, operator, values, array);
  }

  private @Nullable Expr dateOperand(Expr expr) {
    if (expr instanceof Expr.Call call
        && call.name().equals("date")
        && call.arguments().size() == 1) {
      return call.arguments().get(0);
    }
    boolean realDates = !binding.dialect().has(Dialect.Trait.DYNAMIC_TYPES);
    return realDates && expr instanceof Expr.Cast cast && cast.type().equalsIgnoreCase("date")
        ? cast.operand()
        : null;
  }

  /** Whether the expression is one value, the same for every row, that brings no collation. */
  private boolean isConstant(Expr expr) {
    return !(expr.bare() instanceof Expr.Row) && !expr.anyMatch(this::varies);
  }

  private boolean varies(Expr part) {
    return part instanceof Expr.Name
        || part instanceof Expr.Star
        || part instanceof Expr.Subquery
        || part instanceof Expr.Variable
        || part instanceof Expr.Collate
        || (part instanceof Expr.Other other
            && Set.of("ANY", "SOME", "ALL", "ROW").contains(other.operator()))
        || (part instanceof Expr.Call call
            && (call.window() != null
                || binding.dialect().functionKind(call) != FunctionKind.PURE));
  }
}
