package dev.sherd.internal.catalog;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Which shards hold a table's rows. A key gives a bucket, and a bucket a shard.
 *
 * @param columns the key; empty for a table that has none
 * @param splits where each range but the first begins, in rising order
 * @param followsParent whether Sherd chose the key to keep a table's rows with their parents
 */
public record Distribution(
    Kind kind, List<String> columns, List<Split> splits, boolean followsParent) {
  public static final Distribution SINGLE = new Distribution(Kind.SINGLE, List.of(), List.of());
  public static final Distribution BROADCAST =
      new Distribution(Kind.BROADCAST, List.of(), List.of());

  /** The word after DISTRIBUTED BY. */
  public enum Kind {
    HASH,
    RANGE,
    BROADCAST,
    SINGLE
  }

  /**
   * The lowest key of a range.
   *
   * @param literal as it was typed
   * @param key in canonical form; the literal until the column's type is known
   */
  public record Split(String literal, Object key) {}

  public Distribution(Kind kind, List<String> columns, List<Split> splits) {
    this(kind, columns, splits, false);
  }

  public static Distribution hash(List<String> columns) {
    return new Distribution(Kind.HASH, List.copyOf(columns), List.of());
  }

  public Distribution on(List<String> other) {
    return new Distribution(kind, List.copyOf(other), splits, followsParent);
  }

  /** A range's bucket is its number. NULL lies in the first. */
  public int bucketOf(List<@Nullable Object> key) {
    if (kind == Kind.HASH) {
      return Ring.bucketOf(KeyTokens.ofColumns(key));
    }
    Object value = key.isEmpty() ? null : key.get(0);
    return value == null ? 0 : rangeOf(value, false);
  }

  /**
   * The number of the range with this key.
   *
   * @param below whether the key just below it is meant
   */
  public int rangeOf(Object key, boolean below) {
    int low = 0;
    int high = splits.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (RangeKeys.compare(key, splits.get(middle).key) >= (below ? 1 : 0)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  public int shardOf(int bucket, Ring ring) {
    return kind == Kind.HASH ? ring.ownerOf(bucket) : bucket;
  }

  /** Whether equal keys of the two share a shard. */
  public boolean placesLike(Distribution other) {
    return kind == other.kind
        && splits.stream()
            .map(Split::key)
            .toList()
            .equals(other.splits.stream().map(Split::key).toList());
  }

  /** What follows DISTRIBUTED BY. */
  public String clause(UnaryOperator<String> quote) {
    return kind
        + (columns.isEmpty() ? "" : columns.stream().map(quote).collect(joining(", ", "(", ")")))
        + (splits.isEmpty()
            ? ""
            : splits.stream().map(Split::literal).collect(joining(", ", " SPLIT AT (", ")")));
  }

  @Override
  public String toString() {
    return clause(name -> name);
  }
}
