package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.planner.rewrite.Aliases;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Operator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Finds the conditions that can be applied to one source before it is gathered. */
record FilterPushdown(Binding binding, Source source) {
  /**
   * The conjuncts of WHERE and ON that can be applied to the source without changing the result.
   */
  List<Expr> applicable() {
    List<Expr> conjuncts = new ArrayList<>();
    if (!source.nullable()) {
      conjuncts.addAll(Expr.conjuncts(source.block().where()));
    }
    source.block().from().forEach(from -> collect(from, conjuncts));
    return conjuncts;
  }

  /** Returns whether the source is in this item and no outer join there can replace it by NULLs. */
  private boolean collect(From from, List<Expr> conjuncts) {
    if (from instanceof From.Parenthesised group) {
      return collect(group.inner(), conjuncts);
    }
    if (!(from instanceof From.Join join)) {
      return from.span().equals(source.node().span());
    }
    boolean left = collect(join.left(), conjuncts);
    boolean right = collect(join.right(), conjuncts);
    if ((left && !join.kind().keepsLeft()) || (right && !join.kind().keepsRight())) {
      conjuncts.addAll(Expr.conjuncts(join.on()));
    }
    return (left && !join.kind().keepsRight()) || (right && !join.kind().keepsLeft());
  }

  /** Whether a condition needs this source and nothing else from around it. */
  boolean needsOnlySource(Expr conjunct) {
    Span span = conjunct.span();
    List<ColumnRef> outer =
        binding.columnsIn(span).stream()
            .filter(column -> !span.contains(column.source().node().span()))
            .toList();
    return !outer.isEmpty()
        && outer.stream().allMatch(column -> column.source().equals(source))
        && binding.referencesIn(span).stream()
            .noneMatch(
                use ->
                    use.getKey() instanceof Expr.Name
                        && use.getValue() instanceof Reference.Uncertain)
        && binding.isRepeatable(span)
        && !Aliases.occurIn(span, binding)
        && binding.sources().stream()
            .noneMatch(
                other ->
                    other.cte() != null
                        && span.contains(other.node().span())
                        && !span.contains(other.cte().span()));
  }

  /**
   * Filters that the other conditions imply: through equal columns, and from what each side of an
   * OR demands.
   */
  List<String> implied(List<Expr> pushed) {
    Map<ColumnRef, ColumnRef> own = new HashMap<>();
    for (String name : requireNonNull(source.columns())) {
      ColumnRef column = new ColumnRef(source, name);
      binding.equalTo(column, source).forEach(equal -> own.putIfAbsent(equal, column));
    }
    List<String> filters = new ArrayList<>();
    for (Condition fact : source.facts()) {
      Condition about =
          fact.about(compare -> own.containsKey(compare.column()) && isNew(compare, pushed));
      if (!about.equals(Condition.anything())) {
        filters.add(render(about, own));
      }
    }
    return filters;
  }

  /**
   * Whether the comparison adds a filter that is not pushed down yet. A CAST is left out where it
   * has an affinity, which it would lose in an IN list.
   */
  private boolean isNew(Condition.Compare compare, List<Expr> pushed) {
    Expr value = compare.values().get(0);
    return compare.operator() != Operator.LIKE
        && pushed.stream().noneMatch(conjunct -> conjunct.span().contains(value.span()))
        && !(binding.dialect().has(Dialect.Trait.TYPE_AFFINITY)
            && value.bare() instanceof Expr.Cast);
  }

  private String render(Condition condition, Map<ColumnRef, ColumnRef> own) {
    if (!(condition instanceof Condition.Compare compare)) {
      boolean or = condition instanceof Condition.Or;
      List<Condition> parts =
          condition instanceof Condition.Or any ? any.parts() : ((Condition.And) condition).parts();
      return parts.isEmpty()
          ? "1 = 0"
          : parts.stream()
              .map(part -> render(part, own))
              .collect(Collectors.joining(or ? " OR " : " AND ", "(", ")"));
    }
    String column = requireNonNull(own.get(compare.column())).quoted(binding.syntax());
    String values =
        compare.values().stream()
            .map(value -> binding.tokens().text(value.span()))
            .collect(Collectors.joining(", ", "(", ")"));
    // One parameter of Sherd's own can stand for a list of values.
    String operator =
        compare.array()
            ? "= ANY"
            : compare.operator() == Operator.EQUAL ? "IN" : compare.operator().symbol();
    return (compare.ofDate() ? "date(" + column + ")" : column) + " " + operator + " " + values;
  }
}
