package dev.sherd.internal.plan.prune;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.partition.PartitionRanges;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that a statement needs, for each kind of stored value.
 *
 * @param numbers where rows with a date stored as a number can match
 */
record PartitionSelection(PartitionRanges ordinary, PartitionRanges numbers) {
  static final PartitionSelection ALL =
      new PartitionSelection(PartitionRanges.ALL, PartitionRanges.ALL);
  static final PartitionSelection NONE = ordinary(PartitionRanges.NONE);

  static PartitionSelection ordinary(PartitionRanges ranges) {
    return new PartitionSelection(ranges, PartitionRanges.NONE);
  }

  static PartitionSelection union(List<PartitionSelection> all) {
    return all.size() == 1
        ? all.get(0)
        : new PartitionSelection(
            PartitionRanges.union(all.stream().map(PartitionSelection::ordinary).toList()),
            PartitionRanges.union(all.stream().map(PartitionSelection::numbers).toList()));
  }

  PartitionSelection intersect(PartitionSelection other) {
    return new PartitionSelection(
        ordinary.intersect(other.ordinary), numbers.intersect(other.numbers));
  }

  /**
   * The matching live partitions on a shard. If one that could match is not in the cache, the
   * driver is told to check the shard.
   */
  Collection<PartitionId> on(int shard, Table table, PruningContext context) throws SQLException {
    PruningServices services = context.services();
    Partitions known = services.partitions(table, shard);
    PartitionRanges live = PartitionRanges.between(services.edge(table), null);
    Grain grain = requireNonNull(table.partitioning()).grain();
    // Only with dynamic types does it matter which kinds of value a partition holds. Otherwise
    // every partition in range is read.
    boolean byKind = context.dialect().has(Dialect.Trait.DYNAMIC_TYPES);
    SortedSet<PartitionId> found = new TreeSet<>();
    boolean complete =
        collect(ordinary.intersect(live), byKind ? Partitions.ORDINARY : 0, known, grain, found);
    if (byKind && !numbers.ranges().isEmpty()) {
      complete &= collect(numbers.intersect(live), Partitions.EPOCH_NUMBER, known, grain, found);
    }
    if (!complete) {
      services.reliesOnAbsence(shard);
    }
    return found;
  }

  private static boolean collect(
      PartitionRanges ranges,
      int kind,
      Partitions known,
      @Nullable Grain grain,
      Set<PartitionId> found) {
    long count = 0;
    for (PartitionRanges.Range range : ranges.ranges()) {
      NavigableMap<PartitionId, Partitions.Partition> inRange = known.all();
      inRange = range.low() == null ? inRange : inRange.tailMap(range.low(), true);
      inRange = range.high() == null ? inRange : inRange.headMap(range.high(), true);
      for (Partitions.Partition partition : inRange.values()) {
        if ((partition.kinds() & kind) == kind) {
          found.add(partition.id());
          count++;
        }
      }
    }
    return count == ranges.size(grain);
  }
}
