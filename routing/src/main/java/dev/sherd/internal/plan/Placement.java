package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.partition.PartitionId;
import org.jspecify.annotations.Nullable;

/**
 * Where one row lies.
 *
 * @param shard {@link #EVERY_SHARD} for a broadcast table
 * @param kind the kind of its partition value, as a bit of {@code Partition.kinds}
 */
public record Placement(int shard, @Nullable PartitionId partition, int kind) {
  public static final int EVERY_SHARD = -1;

  /** In rising order. */
  public int[] shards(Ring ring) {
    return shard == EVERY_SHARD ? ring.shards() : new int[] {shard};
  }
}
