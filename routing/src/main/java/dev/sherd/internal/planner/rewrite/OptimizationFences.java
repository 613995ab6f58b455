package dev.sherd.internal.planner.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Query;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Wraps the joins of an aggregating query in a subquery that the backend will not flatten. SQLite
 * pushes a join into the arms of a UNION ALL only if the query does not aggregate, and otherwise
 * reads every partition whole.
 */
final class OptimizationFences {
  private OptimizationFences() {}

  /**
   * Call it after all other edits. It also keeps the labels, which must be done before any text is
   * wrapped.
   */
  static void add(Binding binding, Edits edits, String fence) {
    List<Block> blocks =
        new ArrayList<>(
            binding.blocks().stream()
                .filter(block -> !fence.isEmpty() && needsOne(block, binding))
                .toList());
    Map<Block, Map<ColumnRef, String>> exposed = new HashMap<>();
    blocks.forEach(block -> exposed.put(block, rename(block, binding, edits)));
    ColumnLabels.keep(binding, edits);
    for (Source source : fence.isEmpty() ? List.<Source>of() : binding.sources()) {
      Query query = source.node() instanceof From.Derived derived ? derived.query() : null;
      Block inner = query == null ? null : binding.block(query);
      Block outer = source.block();
      // The join is in a subquery already, so that gets the fence. It is skipped under a WHERE,
      // which the fence would keep out.
      if (inner != null
          && joinsPartitions(inner)
          && !inner.limits()
          && !inner.aggregated()
          && outer.aggregated()
          && outer.sources().size() == 1
          && outer.where() == null) {
        edits.append(requireNonNull(query).span(), " " + fence);
      }
    }
    blocks.sort(Comparator.comparingInt((Block block) -> source(block).from()).reversed());
    for (Block block : blocks) {
      Map<ColumnRef, String> columns = requireNonNull(exposed.get(block));
      String items =
          columns.entrySet().stream()
              .map(column -> column.getKey().quoted(binding.syntax()) + " AS " + column.getValue())
              .collect(Collectors.joining(", "));
      edits.replace(
          source(block),
          "FROM (SELECT "
              + (columns.isEmpty() ? "1" : items)
              + " "
              + edits.render(source(block))
              + " "
              + fence
              + ")");
    }
  }

  private static Span source(Block block) {
    return requireNonNull(block.select()).source();
  }

  private static boolean needsOne(Block block, Binding binding) {
    Query.Select select = block.select();
    return select != null
        && (block.aggregated() || select.distinct())
        && joinsPartitions(block)
        && !StarExpander.any(block)
        && !Aliases.occurIn(select.source(), binding)
        && usesOutside(block, binding).stream()
            .allMatch(use -> use.getValue() instanceof Reference.ToColumn);
  }

  private static boolean joinsPartitions(Block block) {
    return block.sources().size() > 1
        && block.sources().stream()
            .anyMatch(source -> source.table() != null && source.table().partitioning() != null);
  }

  /** The uses of the block's columns outside its FROM and WHERE. */
  private static List<Map.Entry<Expr, Reference>> usesOutside(Block block, Binding binding) {
    return binding.referencesIn(binding.tokens().all()).stream()
        .filter(
            use ->
                !source(block).contains(use.getKey().span())
                    && use.getValue().columns().stream()
                        .anyMatch(column -> column.source().block().equals(block)))
        .toList();
  }

  private static Map<ColumnRef, String> rename(Block block, Binding binding, Edits edits) {
    Map<ColumnRef, String> exposed = new LinkedHashMap<>();
    for (Map.Entry<Expr, Reference> use : usesOutside(block, binding)) {
      String name = "sherd_" + source(block).from() + "_" + exposed.size();
      edits.replace(
          use.getKey().span(),
          exposed.computeIfAbsent(use.getValue().columns().get(0), column -> name));
    }
    return exposed;
  }
}
