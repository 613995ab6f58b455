package dev.sherd.keygen;

/**
 * Keys that step from a start towards a limit.
 *
 * @param increment not zero; negative for falling keys
 * @param limit the last key allowed
 */
public record Ordered(long start, long increment, long limit) implements KeyOrder {
  /** 1, 2, 3 and so on. */
  public static final Ordered FROM_ONE = new Ordered(1, 1, Long.MAX_VALUE);

  /** Counters stay this far below overflow, so that a store can always add a block to one. */
  private static final long LAST_COUNTER = Long.MAX_VALUE - Integer.MAX_VALUE;

  public Ordered {
    if (increment == 0) {
      throw new IllegalArgumentException("the increment must not be zero");
    }
    if (increment > 0 ? start > limit : start < limit) {
      throw new IllegalArgumentException("the start " + start + " lies past the limit " + limit);
    }
  }

  @Override
  public long usableFrom(long counter) {
    return counter < counterAfter(limit) ? counter : EXHAUSTED;
  }

  @Override
  public long key(long counter) {
    return start + (counter - 1) * increment;
  }

  /** The first counter whose key lies beyond the given one. */
  public long counterAfter(long key) {
    if (increment > 0 ? key < start : key > start) {
      return 1;
    }
    long distance = increment > 0 ? key - start : start - key;
    long steps = Long.divideUnsigned(distance, increment > 0 ? increment : -increment);
    return steps < 0 || steps > LAST_COUNTER - 2 ? LAST_COUNTER : steps + 2;
  }
}
