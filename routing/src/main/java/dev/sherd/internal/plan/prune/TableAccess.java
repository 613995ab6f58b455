package dev.sherd.internal.plan.prune;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.partition.PartitionRanges;
import dev.sherd.internal.plan.PlanContext;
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

  /** Adds the shards that have rows which matter. A broadcast table adds none, as any will do. */
  public void addShards(BitSet shards, PlanContext context) throws SQLException {
    Collection<IndexLookup.RowLocation> leads = key == null ? null : leads(context);
    if (leads != null) {
      leads.forEach(
          lead -> shards.set(table.distribution().shardOf(lead.bucket(), context.ring())));
    } else if (key != null) {
      key.addShards(shards, context);
    } else if (table.single()) {
      shards.set(0);
    }
  }

  public Chooser choose(PlanContext context) throws SQLException {
    PartitionSelection selection = requireNonNull(partitions).select(context);
    Collection<IndexLookup.RowLocation> leads = leads(context);
    if (leads == null) {
      return shard -> selection.on(shard, table, context);
    }
    return shard -> {
      PartitionRanges found =
          PartitionRanges.union(
              leads.stream()
                  .filter(
                      lead ->
                          key == null
                              || table.distribution().shardOf(lead.bucket(), context.ring())
                                  == shard)
                  .map(lead -> PartitionRanges.of(requireNonNull(lead.partition())))
                  .toList());
      return selection.intersect(new PartitionSelection(found, found)).on(shard, table, context);
    };
  }

  /** Null if the index is not asked, as when the key names a shard already. */
  private @Nullable Collection<IndexLookup.RowLocation> leads(PlanContext context)
      throws SQLException {
    if (lookup == null) {
      return null;
    }
    BitSet byKey = new BitSet();
    if (key != null) {
      key.addShards(byKey, context);
    }
    return key != null && byKey.cardinality() <= 1 ? null : lookup.leads(context);
  }
}
