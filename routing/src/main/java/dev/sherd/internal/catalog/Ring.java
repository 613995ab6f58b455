package dev.sherd.internal.catalog;

import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Which shard owns each of the 4,096 buckets of the token space. Immutable. */
public final class Ring {
  public static final int BUCKETS = 4096;

  private final short[] owners;
  private final int shardCount;

  private Ring(short[] owners, int shardCount) {
    this.owners = owners;
    this.shardCount = shardCount;
  }

  /** The ring of a new cluster. */
  public static Ring even(int shardCount) {
    short[] owners = new short[BUCKETS];
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
      owners[bucket] = (short) (bucket * shardCount / BUCKETS);
    }
    return new Ring(owners, shardCount);
  }

  /** Reads what {@link #stored} wrote. */
  public static Ring fromStored(String stored, int shardCount) {
    short[] owners = new short[BUCKETS];
    for (String run : stored.split(" ", -1)) {
      int colon = run.indexOf(':');
      Arrays.fill(
          owners,
          Integer.parseInt(run.substring(0, colon)),
          BUCKETS,
          Short.parseShort(run.substring(colon + 1)));
    }
    return new Ring(owners, shardCount);
  }

  /** Each run of buckets as its first bucket and its shard, such as {@code 0:0 2048:1}. */
  public String stored() {
    return IntStream.range(0, BUCKETS)
        .filter(bucket -> bucket == 0 || owners[bucket] != owners[bucket - 1])
        .mapToObj(bucket -> bucket + ":" + owners[bucket])
        .collect(Collectors.joining(" "));
  }

  public static int bucketOf(long token) {
    return (int) ((token ^ Long.MIN_VALUE) >>> 52);
  }

  public int shardOf(long token) {
    return owners[bucketOf(token)];
  }

  public int ownerOf(int bucket) {
    return owners[bucket];
  }

  public int shardCount() {
    return shardCount;
  }
}
