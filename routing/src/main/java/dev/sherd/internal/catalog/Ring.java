package dev.sherd.internal.catalog;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The shards, and which of them owns each of the 4,096 buckets of the token space. Immutable. */
public final class Ring {
  public static final int BUCKETS = 4096;

  private final short[] owners;
  private final int nextShard;
  private final int[] shards;
  private final BitSet owning = new BitSet();

  private Ring(short[] owners, int nextShard, int[] shards) {
    this.owners = owners;
    this.nextShard = nextShard;
    this.shards = shards;
    for (short owner : owners) {
      owning.set(owner);
    }
  }

  /** The ring of a new cluster. */
  public static Ring even(int shardCount) {
    short[] owners = new short[BUCKETS];
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
      owners[bucket] = (short) (bucket * shardCount / BUCKETS);
    }
    return new Ring(owners, shardCount, IntStream.range(0, shardCount).toArray());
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
    return new Ring(owners, shardCount, IntStream.range(0, shardCount).toArray());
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

  /** The numbers of the shards, in rising order. The caller must not change them. */
  public int[] shards() {
    return shards;
  }

  public boolean has(int shard) {
    return Arrays.binarySearch(shards, shard) >= 0;
  }

  /** One more than the highest number that a shard ever had. */
  public int nextShard() {
    return nextShard;
  }

  /** Adds the shards that own a bucket. */
  public void addOwners(BitSet to) {
    to.or(owning);
  }

  public BitSet bucketsOf(int shard) {
    BitSet buckets = new BitSet();
    IntStream.range(0, BUCKETS).filter(bucket -> owners[bucket] == shard).forEach(buckets::set);
    return buckets;
  }

  public int ownerCount() {
    return owning.cardinality();
  }

  Ring withShard() {
    return new Ring(
        owners,
        nextShard + 1,
        IntStream.concat(Arrays.stream(shards), IntStream.of(nextShard)).toArray());
  }

  /** Without a shard that owns nothing. */
  public Ring without(int shard) {
    return new Ring(
        owners, nextShard, Arrays.stream(shards).filter(each -> each != shard).toArray());
  }

  /** With some buckets given to their owners in another ring. */
  public Ring moving(IntPredicate buckets, Ring goal) {
    short[] next = owners.clone();
    IntStream.range(0, BUCKETS)
        .filter(buckets)
        .forEach(bucket -> next[bucket] = goal.owners[bucket]);
    return new Ring(next, nextShard, shards);
  }

  /**
   * With equal shares, for which as few buckets as possible change their owner.
   *
   * @param emptied a shard that gets none, or -1
   */
  public Ring balanced(int emptied) {
    int[] surplus = new int[nextShard];
    for (short owner : owners) {
      surplus[owner]++;
    }
    List<Integer> takers =
        Arrays.stream(shards)
            .filter(shard -> shard != emptied)
            .boxed()
            .sorted(Comparator.comparingInt(shard -> -surplus[shard]))
            .toList();
    for (int i = 0; i < takers.size(); i++) {
      surplus[takers.get(i)] -= BUCKETS / takers.size() + (i < BUCKETS % takers.size() ? 1 : 0);
    }
    short[] next = owners.clone();
    int taker = nextShard - 1;
    for (int bucket = BUCKETS - 1; bucket >= 0; bucket--) {
      if (surplus[next[bucket]] > 0) {
        while (surplus[taker] >= 0) {
          taker--;
        }
        surplus[next[bucket]]--;
        surplus[taker]++;
        next[bucket] = (short) taker;
      }
    }
    return new Ring(next, nextShard, shards);
  }

  public boolean ownsLike(Ring other) {
    return Arrays.equals(owners, other.owners);
  }
}
