package dev.sherd.internal.planner.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Writes out {@code *} as a list of columns. */
public final class StarExpander {
  private StarExpander() {}

  public static boolean hasHiddenKey(Source source) {
    return source.table() != null && !source.table().columns().stream().allMatch(Column::visible);
  }

  public static boolean any(Binding binding) {
    return binding.blocks().stream().anyMatch(StarExpander::any);
  }

  public static boolean any(Block block) {
    return block.items().stream().anyMatch(item -> item.expr() instanceof Expr.Star);
  }

  /** Keeps the key that Sherd added, and invisible columns, out of stars and natural joins. */
  public static void hideKeys(Binding binding, Edits edits) throws SQLException {
    if (binding.sources().stream().noneMatch(StarExpander::hasHiddenKey)) {
      return;
    }
    for (Block block : binding.blocks()) {
      if (block.sources().stream().anyMatch(StarExpander::hasHiddenKey)
          && !expand(block, binding, edits)) {
        expandBySource(block, binding, edits);
      }
    }
    boolean optionalOn = binding.syntax().has(Syntax.Feature.OPTIONAL_JOIN_CONDITIONS);
    binding.forEachJoin(
        (join, names) -> {
          if (join.natural() >= 0) {
            edits.replace(Span.at(join.natural()), "");
            edits.append(
                join.right().span(),
                names.isEmpty()
                    ? (optionalOn ? "" : " ON 1 = 1")
                    : " USING (" + binding.syntax().quoteNames(names) + ")");
          }
        });
  }

  /** Returns false, and changes nothing, if a column is unknown or has no name. */
  public static boolean expand(Block block, Binding binding, Edits edits) {
    List<Output> outputs = block.outputs();
    if (outputs == null
        || outputs.stream().anyMatch(output -> output.fromStar() && output.name().isEmpty())) {
      return false;
    }
    Syntax syntax = binding.syntax();
    boolean qualify =
        block.select() != null
            || (block.sources().size() > 1
                && !syntax.has(Syntax.Feature.RETURNING_SEES_ONLY_TARGET));
    for (Dml.Item item : block.items()) {
      if (item.expr() instanceof Expr.Star) {
        StringJoiner list = new StringJoiner(", ");
        for (Output output : outputs) {
          if (output.item().span().equals(item.span())) {
            String name = syntax.quoteName(output.name());
            list.add(
                output.column() == null || !qualify
                    ? name
                    : output.column().quoted(syntax) + " AS " + name);
          }
        }
        edits.replace(item.span(), list.toString());
      }
    }
    return true;
  }

  private static void expandBySource(Block block, Binding binding, Edits edits)
      throws SQLException {
    Syntax syntax = binding.syntax();
    Set<String> merged = new HashSet<>();
    binding.forEachJoin(
        (join, names) -> {
          if (block.from().stream().anyMatch(from -> from.span().contains(join.span()))) {
            merged.addAll(names);
          }
        });
    for (Dml.Item item : block.items()) {
      if (item.expr() instanceof Expr.Star star) {
        StringJoiner list = new StringJoiner(", ");
        for (Source source : block.sources()) {
          List<String> qualifier = star.qualifier();
          if (qualifier.isEmpty() && (!merged.isEmpty() || source.name().isEmpty())) {
            throw SqlState.REFUSED.error(
                "Sherd cannot tell which columns * stands for here. List them.");
          }
          if (qualifier.isEmpty()
              || syntax
                  .tableKey(qualifier.get(qualifier.size() - 1))
                  .equals(syntax.tableKey(source.name()))) {
            list.add(
                hasHiddenKey(source)
                    ? requireNonNull(source.table()).visibleColumns().stream()
                        .map(column -> source.ref(column.name()).quoted(syntax))
                        .collect(Collectors.joining(", "))
                    : syntax.quoteName(source.name()) + ".*");
          }
        }
        edits.replace(
            item.span(), list.length() == 0 ? binding.tokens().text(item.span()) : list.toString());
      }
    }
  }
}
