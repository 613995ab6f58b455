package dev.sherd.internal.planner.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.util.List;

/**
 * Reads a table's partitions by the keys that a query gives for the broadcast table that it joins.
 * PostgreSQL would plan the whole join for each partition, and search each one for each key.
 */
final class NarrowedPartitions {
  private NarrowedPartitions() {}

  /** What stands for the source, whose partitions will fill the slot. */
  static String text(String slot, Source source, Binding binding) {
    String fence = binding.dialect().narrowedUnionFence();
    // The fence would keep any other join or filter from using the partitions' indexes.
    if (fence.isEmpty()
        || !isPlainJoin(binding)
        || binding.readsSeparately(source)
        || source.facts().stream()
            .anyMatch(
                fact ->
                    fact instanceof Condition.Compare compare
                        && compare.column().source().equals(source))) {
      return slot;
    }
    for (Condition fact : source.facts()) {
      if (fact instanceof Condition.Compare keys
          && keys.isOneEquality()
          && keys.values().get(0) instanceof Expr.Marker marker) {
        for (ColumnRef column : binding.equalTo(keys.column(), source)) {
          if (column.source().equals(source) && leadsAnIndex(column)) {
            return "(SELECT * FROM %s AS sherd_partitions WHERE %s IN (%s) %s)"
                .formatted(
                    slot,
                    binding.syntax().quoteName(column.name()),
                    binding.tokens().text(marker.span()),
                    fence);
          }
        }
      }
    }
    return slot;
  }

  /** Whether it aggregates an inner join of two tables, of which one is broadcast. */
  private static boolean isPlainJoin(Binding binding) {
    List<Source> sources = binding.sources();
    return binding.statement() instanceof Query query
        && query.lock().isEmpty()
        && binding.blocks().size() == 1
        && binding.blocks().get(0).aggregated()
        && sources.size() == 2
        && sources.stream().noneMatch(Source::nullable)
        && sources.stream().anyMatch(each -> each.table() != null && each.table().broadcast());
  }

  private static boolean leadsAnIndex(ColumnRef column) {
    return requireNonNull(column.source().table()).indexes().stream()
        .anyMatch(index -> index.columns().indexOf(column.name()) == 0);
  }
}
