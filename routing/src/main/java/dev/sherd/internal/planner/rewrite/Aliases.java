package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import java.util.HashMap;
import java.util.Map;

/** Names and positions that stand for a result column. */
public final class Aliases {
  private Aliases() {}

  public static boolean occurIn(Span span, Binding binding) {
    return !in(span, binding).isEmpty();
  }

  /** Puts the result column's expression in the place of each one within the span. */
  public static void inline(Span span, Binding binding, Edits edits) {
    in(span, binding).forEach((at, output) -> edits.replace(at, text(output, binding, edits)));
  }

  private static String text(Output output, Binding binding, Edits edits) {
    ColumnRef column = output.column();
    return column != null && output.fromStar()
        ? column.quoted(binding.syntax())
        : "(" + edits.render(output.item().expr().span()) + ")";
  }

  /** The aliases and positions within the span, except those that a subquery inside it defines. */
  private static Map<Span, Output> in(Span span, Binding binding) {
    Map<Span, Output> found = new HashMap<>();
    binding.forEachReference(
        (expr, reference) -> {
          if (span.contains(expr.span())
              && reference instanceof Reference.ToOutput alias
              && !span.contains(alias.output().item().span())) {
            found.put(expr.span(), alias.output());
          }
        });
    return found;
  }
}
