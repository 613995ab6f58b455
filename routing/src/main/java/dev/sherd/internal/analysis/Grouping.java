package dev.sherd.internal.analysis;

import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.util.List;
import java.util.Set;

/**
 * Tells whether a block ever brings together rows that differ in some key. A key is given as one
 * set of equal columns for each of its parts.
 */
public record Grouping(Binding binding, Block block) {
  /** Whether rows with different keys never share a group, a window or a DISTINCT. */
  public boolean keepsApart(List<Set<ColumnRef>> key) {
    return groupsKeepApart(key) && windowsKeepApart(key) && distinctKeepsApart(key);
  }

  public boolean groupsKeepApart(List<Set<ColumnRef>> key) {
    Query.Select select = block.select;
    if (select == null || block.opaque) {
      return !block.opaque;
    }
    return !block.aggregated || (!select.groupingSets() && covers(select.groupBy(), key));
  }

  public boolean windowsKeepApart(List<Set<ColumnRef>> key) {
    return block.laterExpressions.stream()
        .noneMatch(
            expr ->
                expr.anyMatch(
                    part ->
                        part instanceof Expr.Call call
                            && call.window() != null
                            && !covers(call.window().partition(), key)));
  }

  public boolean distinctKeepsApart(List<Set<ColumnRef>> key) {
    Query.Select select = block.select;
    if (select == null || !select.distinct()) {
      return true;
    }
    if (!select.distinctOn().isEmpty()) {
      return covers(select.distinctOn(), key);
    }
    List<Output> outputs = block.outputs == null ? List.of() : block.outputs;
    return key.stream()
        .allMatch(
            equal ->
                outputs.stream()
                    .map(Output::column)
                    .anyMatch(column -> column != null && equal.contains(column)));
  }

  public boolean covers(List<Expr> terms, List<Set<ColumnRef>> key) {
    return key.stream()
        .allMatch(
            equal ->
                terms.stream()
                    .map(binding::column)
                    .anyMatch(column -> column != null && equal.contains(column)));
  }
}
