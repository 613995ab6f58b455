package dev.sherd.internal.catalog;

import dev.sherd.internal.partition.PartitionId;
import java.util.Collections;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The partitions of one table on one shard, expired ones included. Immutable.
 *
 * @param all by value
 * @param epoch the lifecycle's epoch in which the edge was stored
 */
public record Partitions(
    NavigableMap<PartitionId, Partition> all, int epoch, @Nullable PartitionId edge) {
  public static final Partitions NONE = new Partitions(Collections.emptyNavigableMap(), 0, null);

  /** The bit of {@link Partition#kinds} for a date, a text, or any value of a typed column. */
  public static final int ORDINARY = 1;

  /**
   * The bit for a date that is stored as a number, and so sorts before every date stored as text.
   */
  public static final int EPOCH_NUMBER = 2;

  /**
   * One partition.
   *
   * @param kinds the kinds of value that have been committed to it; 0 if it never had a row
   * @param expiredAt when it was seen to be outside the window, in epoch milliseconds; otherwise 0
   */
  public record Partition(PartitionId id, int kinds, long expiredAt) {}

  public Partitions with(Partition partition) {
    NavigableMap<PartitionId, Partition> more = new TreeMap<>(all);
    more.put(partition.id(), partition);
    return new Partitions(more, epoch, edge);
  }

  /** This shard's edge, if it belongs to the table's present lifecycle. */
  public @Nullable PartitionId edgeUnder(Partitioning partitioning) {
    return epoch == partitioning.epoch() ? edge : null;
  }
}
