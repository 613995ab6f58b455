package dev.sherd.internal.planner.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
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
        || !namesItsColumns(source, binding)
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
          && isBroadcastKey(keys.column(), binding)
          && keys.values().get(0) instanceof Expr.Marker marker) {
        for (ColumnRef column : binding.equalTo(keys.column(), source)) {
          if (column.source().equals(source) && canSearch(column, keys.column(), binding)) {
            return "(SELECT %s FROM %s AS sherd_partitions WHERE %s %s)"
                .formatted(
                    binding.syntax().quoteNames(used(source, binding)),
                    slot,
                    binding
                        .dialect()
                        .inByIndex(
                            binding.syntax().quoteName(column.name()),
                            keyQuery(keys.column(), marker, binding)),
                    fence);
          }
        }
      }
    }
    return slot;
  }

  /** Given the list itself, the planner would weigh each key again for each partition. */
  private static String keyQuery(ColumnRef key, Expr.Marker values, Binding binding) {
    return "SELECT %1$s FROM %2$s WHERE %1$s IN (%3$s)"
        .formatted(
            binding.syntax().quoteName(requireNonNull(binding.origin(key)).name()),
            requireNonNull(key.source().table()).base().quoted(binding.syntax()),
            binding.tokens().text(values.span()));
  }

  private static boolean isBroadcastKey(ColumnRef column, Binding binding) {
    Table table = column.source().table();
    Column stored = binding.origin(column);
    return table != null
        && table.broadcast()
        && table.partitioning() == null
        && stored != null
        && table.primaryKey().equals(List.of(stored.name()));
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

  /** Whether each use of a column is by its own name, so that {@link #used} has them all. */
  private static boolean namesItsColumns(Source source, Binding binding) {
    Table table = requireNonNull(source.table());
    return !StarExpander.any(source.block())
        && !binding.tokens().words(binding.tokens().all()).matches(".* (USING|NATURAL) .*")
        && binding.referencesIn(binding.tokens().all()).stream()
            .noneMatch(use -> use.getValue() instanceof Reference.Uncertain)
        && table.columns().stream()
            .allMatch(column -> column.equals(source.tableColumn(column.name())));
  }

  /** The user may have no right to read the others. */
  private static List<String> used(Source source, Binding binding) {
    return binding.columnsIn(binding.tokens().all()).stream()
        .filter(column -> column.source().equals(source))
        .map(ColumnRef::name)
        .distinct()
        .toList();
  }

  /** A key with no type of its own takes the column's, so that must be the same. */
  private static boolean canSearch(ColumnRef column, ColumnRef key, Binding binding) {
    Column own = binding.origin(column);
    Column other = binding.origin(key);
    return own != null
        && other != null
        && own.type().equals(other.type())
        && requireNonNull(column.source().table()).hasIndexLedBy(column.name());
  }
}
