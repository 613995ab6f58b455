package dev.sherd.internal.catalog;

import dev.sherd.internal.partition.PartitionId;
import java.util.Arrays;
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

  /** A number for which {@link #hasOrdinary} never holds. */
  public static final long NO_NUMBER = Long.MIN_VALUE;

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

  /**
   * Numbers in open addressing, so that a look-up boxes no key and follows no pointer. Made on
   * first use.
   */
  private volatile long @Nullable [] ordinary;

  /** The epoch is the lifecycle's in which the edge was stored. */
  public Partitions(
      NavigableMap<PartitionId, Partition> all, int epoch, @Nullable PartitionId edge) {
    this.all = all;
    this.epoch = epoch;
    this.edge = edge;
  }

  /** The partitions in the order of their values. */
  public NavigableMap<PartitionId, Partition> all() {
    return all;
  }

  public int epoch() {
    return epoch;
  }

  public @Nullable PartitionId edge() {
    return edge;
  }

  /** Whether the partition with this number has had an {@link #ORDINARY} value. */
  public boolean hasOrdinary(long number) {
    long[] table = ordinary;
    if (table == null) {
      table = new long[Integer.highestOneBit(2 * all.size() + 1) * 2];
      Arrays.fill(table, NO_NUMBER);
      for (Partition partition : all.values()) {
        if (partition.id.text() == null && (partition.kinds & ORDINARY) != 0) {
          table[slot(table, partition.id.number())] = partition.id.number();
        }
      }
      ordinary = table;
    }
    return table[slot(table, number)] != NO_NUMBER;
  }

  private static int slot(long[] table, long number) {
    int slot = spread(number) & (table.length - 1);
    while (table[slot] != NO_NUMBER && table[slot] != number) {
      slot = (slot + 1) & (table.length - 1);
    }
    return slot;
  }

  /** A hash that keeps neighbouring numbers apart. */
  public static int spread(long number) {
    return (int) ((number * 0x9E3779B97F4A7C15L) >>> 40);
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
