package dev.sherd.internal.analysis;

import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import org.jspecify.annotations.Nullable;

/**
 * One result column, with {@code *} expanded.
 *
 * @param name empty if it has none
 * @param item what the select list has for it, which may be a star
 * @param column set if it is just a column
 */
public record Output(String name, Dml.Item item, @Nullable ColumnRef column) {
  public boolean fromStar() {
    return item.expr() instanceof Expr.Star;
  }
}
