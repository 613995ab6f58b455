package dev.sherd.internal.partition;

import java.time.LocalDate;
import java.util.NavigableSet;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the largest partition values of a table. The window is given by its lower edge: smaller
 * values are expired, and a null edge expires nothing.
 *
 * @param keep how many values to keep
 * @param grain null if the values are not dates, and so are never in the future
 */
public record Lifecycle(int keep, @Nullable Grain grain) {
  public Lifecycle {
    if (keep < 1) {
      throw new IllegalArgumentException("a lifecycle keeps at least one partition");
    }
  }

  /**
   * The edge that the given partitions call for, whatever it was before.
   *
   * @param used the partitions that have had a committed row, on any shard
   */
  public @Nullable PartitionId edgeFor(NavigableSet<PartitionId> used, LocalDate today) {
    NavigableSet<PartitionId> counted =
        grain == null ? used : used.headSet(grain.idOf(today), true);
    return counted.descendingSet().stream().skip(keep - 1L).findFirst().orElse(null);
  }

  /** The higher of two edges. An edge only rises, so dropping a partition revives nothing. */
  public static @Nullable PartitionId higher(@Nullable PartitionId a, @Nullable PartitionId b) {
    return a == null || (b != null && b.compareTo(a) > 0) ? b : a;
  }

  public static boolean isExpired(PartitionId partition, @Nullable PartitionId edge) {
    return edge != null && partition.compareTo(edge) < 0;
  }
}
