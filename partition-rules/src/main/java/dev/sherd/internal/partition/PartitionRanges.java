package dev.sherd.internal.partition;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A set of partition values, as sorted ranges that do not overlap. Immutable. */
public final class PartitionRanges {
  /** Both ends are included; null is no end. */
  public record Range(@Nullable PartitionId low, @Nullable PartitionId high) {}

  public static final PartitionRanges NONE = new PartitionRanges(List.of());
  public static final PartitionRanges ALL = new PartitionRanges(List.of(new Range(null, null)));

  private static final Comparator<@Nullable PartitionId> LOWS =
      (a, b) -> a == null ? (b == null ? 0 : -1) : b == null ? 1 : a.compareTo(b);
  private static final Comparator<@Nullable PartitionId> HIGHS =
      (a, b) -> a == null ? (b == null ? 0 : 1) : b == null ? -1 : a.compareTo(b);

  private final List<Range> ranges;

  private PartitionRanges(List<Range> ranges) {
    this.ranges = ranges;
  }

  public static PartitionRanges of(PartitionId only) {
    return new PartitionRanges(List.of(new Range(only, only)));
  }

  public static PartitionRanges between(@Nullable PartitionId low, @Nullable PartitionId high) {
    return inOrder(low, high) ? new PartitionRanges(List.of(new Range(low, high))) : NONE;
  }

  public static PartitionRanges union(List<PartitionRanges> sets) {
    List<Range> all = new ArrayList<>();
    sets.forEach(set -> all.addAll(set.ranges));
    all.sort((a, b) -> LOWS.compare(a.low, b.low));
    List<Range> merged = new ArrayList<>();
    for (Range range : all) {
      Range last = merged.isEmpty() ? null : merged.get(merged.size() - 1);
      if (last == null || !inOrder(range.low, last.high)) {
        merged.add(range);
      } else if (HIGHS.compare(range.high, last.high) > 0) {
        merged.set(merged.size() - 1, new Range(last.low, range.high));
      }
    }
    return new PartitionRanges(merged);
  }

  public PartitionRanges intersect(PartitionRanges other) {
    if (this == ALL || other == ALL) {
      return this == ALL ? other : this;
    }
    List<Range> shared = new ArrayList<>();
    int i = 0;
    int j = 0;
    while (i < ranges.size() && j < other.ranges.size()) {
      Range a = ranges.get(i);
      Range b = other.ranges.get(j);
      boolean aEndsFirst = HIGHS.compare(a.high, b.high) <= 0;
      PartitionId low = LOWS.compare(a.low, b.low) >= 0 ? a.low : b.low;
      PartitionId high = aEndsFirst ? a.high : b.high;
      if (inOrder(low, high)) {
        shared.add(new Range(low, high));
      }
      if (aEndsFirst) {
        i++;
      } else {
        j++;
      }
    }
    return new PartitionRanges(shared);
  }

  public List<Range> ranges() {
    return ranges;
  }

  /** How many partitions could ever lie in the set; {@code Long.MAX_VALUE} if there is no end. */
  public long size(@Nullable Grain grain) {
    long size = 0;
    for (Range range : ranges) {
      long count = size(range, grain);
      if (count > Integer.MAX_VALUE) {
        return Long.MAX_VALUE;
      }
      size += count;
    }
    return size;
  }

  private static long size(Range range, @Nullable Grain grain) {
    PartitionId low = range.low;
    PartitionId high = range.high;
    if (low != null && low.equals(high)) {
      return 1;
    }
    if (low == null || high == null || high.text() != null) {
      return Long.MAX_VALUE;
    }
    if (grain == null) {
      long span = high.number() - low.number() + 1;
      return span > 0 ? span : Long.MAX_VALUE;
    }
    boolean dates = low.number() > 0 && high.compareTo(grain.idOf(Grain.LAST_DAY)) <= 0;
    return dates ? grain.count(grain.firstDay(low), grain.firstDay(high)) : Long.MAX_VALUE;
  }

  private static boolean inOrder(@Nullable PartitionId low, @Nullable PartitionId high) {
    return low == null || high == null || low.compareTo(high) <= 0;
  }

  @Override
  public String toString() {
    return ranges.toString();
  }
}
