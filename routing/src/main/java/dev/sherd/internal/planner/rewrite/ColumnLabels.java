package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;

/** Keeps the labels of result columns whose text Sherd changes. */
public final class ColumnLabels {
  private static final int LONGEST_INNER = 64;
  private static final int LONGEST = 255;

  private ColumnLabels() {}

  /**
   * Adds an alias to each result column whose text the edits change. Call it after all other edits.
   */
  public static void keep(Binding binding, Edits edits) {
    if (edits.isEmpty()) {
      return;
    }
    Block outermost =
        binding.statement() instanceof Query query ? binding.firstBlock(query.body()) : null;
    for (Block block : binding.blocks()) {
      for (Dml.Item item : block.items()) {
        Expr expr = item.expr().bare();
        if (item.alias() == null
            && !(expr instanceof Expr.Star)
            && edits.changes(item.span())
            && !keepsName(expr, binding, edits)) {
          String label =
              expr instanceof Expr.Name name ? storedName(name, binding) : of(item, binding);
          boolean anyLength = binding.dialect().has(Dialect.Trait.UNLIMITED_LABELS);
          boolean inner = block.select() != null && !block.equals(outermost);
          if (!label.isEmpty() && (anyLength || !inner || label.length() <= LONGEST_INNER)) {
            String fitting =
                anyLength ? label : label.substring(0, Math.min(LONGEST, label.length()));
            edits.append(item.span(), " AS " + binding.syntax().quoteName(fitting));
          }
        }
      }
    }
  }

  /** Whether it is a column of which only the qualifier changes. */
  private static boolean keepsName(Expr expr, Binding binding, Edits edits) {
    String last = binding.tokens().get(expr.span().to() - 1).text();
    String now = edits.render(expr.span());
    return expr instanceof Expr.Name && (now.equals(last) || now.endsWith("." + last));
  }

  private static String storedName(Expr.Name name, Binding binding) {
    ColumnRef column = binding.column(name);
    return column == null ? name.last() : column.name();
  }

  /**
   * The label that the backend would give the column; empty if that does not depend on its text.
   */
  private static String of(Dml.Item item, Binding binding) {
    if (binding.dialect().has(Dialect.Trait.LABELS_ARE_TEXT)) {
      Edits unnumbered = new Edits(binding.tokens());
      for (int i = item.span().from(); i < item.span().to(); i++) {
        if (binding.tokens().get(i).kind() == Token.Kind.MARKER) {
          unnumbered.replace(Span.at(i), "?");
        }
      }
      return unnumbered.render(item.span());
    }
    Expr expr = item.expr().bare();
    while (expr instanceof Expr.Cast cast) {
      expr = cast.operand().bare();
    }
    return expr instanceof Expr.Call call
        ? call.name().substring(call.name().lastIndexOf('.') + 1)
        : "";
  }
}
