package dev.sherd.internal.plan.prune;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.partition.PartitionRanges;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * One occurrence of a table in a statement, with the filters that narrow it.
 *
 * @param key null unless the table is keyed
 * @param partitions null unless it is partitioned
 * @param lookup null unless a global index serves its filters
 */
public record TableAccess(
    Table table,
    @Nullable ShardFilter key,
    @Nullable PartitionPruner partitions,
    @Nullable IndexLookup lookup) {
  /** Chooses a shard's partitions. */
  @FunctionalInterface
  public interface Chooser {
    Collection<PartitionId> on(int shard) throws SQLException;
  }

  /**
   * Adds the shards that can hold matching rows. A broadcast table adds none, since any shard will
   * do.
   */
  public void addShards(BitSet shards, PruningContext context) throws SQLException {
    Collection<IndexLookup.RowLocation> locations = key == null ? null : locations(context);
    if (locations != null) {
      locations.forEach(
          location -> shards.set(table.distribution().shardOf(location.bucket(), context.ring())));
    } else if (key != null) {
      key.addShards(shards, context);
    } else if (table.single()) {
      shards.set(0);
    }
  }

  public Chooser choose(PruningContext context) throws SQLException {
    PartitionSelection selection = requireNonNull(partitions).select(context);
    Collection<IndexLookup.RowLocation> locations = locations(context);
    if (locations == null) {
      return shard -> selection.on(shard, table, context);
    }
    return shard -> {
      PartitionRanges found =
          PartitionRanges.union(
              locations.stream()
                  .filter(
                      location ->
                          key == null
                              || table.distribution().shardOf(location.bucket(), context.ring())
                                  == shard)
                  .map(location -> PartitionRanges.of(requireNonNull(location.partition())))
                  .toList());
      return selection.intersect(new PartitionSelection(found, found)).on(shard, table, context);
    };
  }

  /** Null if the index is not asked, as when the key names a shard already. */
  private @Nullable Collection<IndexLookup.RowLocation> locations(PruningContext context)
      throws SQLException {
    if (lookup == null) {
      return null;
    }
    BitSet byKey = new BitSet();
    if (key != null) {
      key.addShards(byKey, context);
    }
    return key != null && byKey.cardinality() <= 1 ? null : lookup.locations(context);
  }
}
