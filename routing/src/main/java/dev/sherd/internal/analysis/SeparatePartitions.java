package dev.sherd.internal.analysis;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the tables whose partitions a statement must read one by one, and not as a UNION ALL. */
final class SeparatePartitions {
  private SeparatePartitions() {}

  static Set<Source> of(Binding binding) {
    if (binding.sources().stream().noneMatch(SeparatePartitions::isPartitioned)) {
      return Set.of();
    }
    Set<Source> found = new HashSet<>();
    Set<Span> fetched = onlyFetched(binding);
    List<Span> searches =
        binding.calls().stream().filter(Expr.Call::isFullTextSearch).map(Expr::span).toList();
    binding.forEachReference(
        (expr, reference) -> {
          for (ColumnRef used : reference.columns()) {
            Column column =
                isPartitioned(used.source()) ? used.source().tableColumn(used.name()) : null;
            Dialect.UnderUnion fate = column == null ? null : binding.dialect().underUnion(column);
            if (fate == Dialect.UnderUnion.LOST
                || (fate == Dialect.UnderUnion.ACTS_OTHERWISE && !fetched.contains(expr.span()))
                || (fate != null
                    && searches.stream().anyMatch(search -> search.contains(expr.span())))) {
              found.add(used.source());
            }
          }
        });
    return found;
  }

  private static boolean isPartitioned(Source source) {
    return source.table != null && source.table.partitioning() != null;
  }

  /** The statement's result columns, unless another clause may use them. */
  private static Set<Span> onlyFetched(Binding binding) {
    Block block = binding.statement() instanceof Query query ? binding.block(query) : null;
    if (block == null
        || requireNonNull(block.select).distinct()
        || binding.references.values().stream().anyMatch(Reference.ToOutput.class::isInstance)) {
      return Set.of();
    }
    return block.items().stream().map(item -> item.expr().span()).collect(Collectors.toSet());
  }
}
