package dev.sherd.internal.catalog;

import dev.sherd.internal.partition.PartitionId;
import java.util.Collections;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The partitions of one table on one shard, expired ones included. Immutable. */
public final class Partitions {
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

  private final NavigableMap<PartitionId, Partition> all;
  private final int epoch;
  private final @Nullable PartitionId edge;

  /** A hash table with open addressing, so that a look-up boxes no key. Made on first use. */
  private volatile @Nullable Partition @Nullable [] byNumber;

  /** The epoch is the lifecycle's in which the edge was stored. */
  public Partitions(
      NavigableMap<PartitionId, Partition> all, int epoch, @Nullable PartitionId edge) {
    this.all = all;
    this.epoch = epoch;
    this.edge = edge;
  }

  /** By value. */
  public NavigableMap<PartitionId, Partition> all() {
    return all;
  }

  public int epoch() {
    return epoch;
  }

  public @Nullable PartitionId edge() {
    return edge;
  }

  public @Nullable Partition numbered(long number) {
    @Nullable Partition[] table = byNumber;
    if (table == null) {
      table = new Partition[Integer.highestOneBit(all.size() + 1) * 4];
      for (Partition partition : all.values()) {
        if (partition.id.text() == null) {
          table[slot(table, partition.id.number())] = partition;
        }
      }
      byNumber = table;
    }
    return table[slot(table, number)];
  }

  private static int slot(@Nullable Partition[] table, long number) {
    int slot = (int) ((number * 0x9E3779B97F4A7C15L) >>> 40) & (table.length - 1);
    for (Partition there = table[slot];
        there != null && there.id.number() != number;
        there = table[slot]) {
      slot = (slot + 1) & (table.length - 1);
    }
    return slot;
  }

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
