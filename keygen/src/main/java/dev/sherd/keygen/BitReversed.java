package dev.sherd.keygen;

/**
 * Positive keys spread over their whole range: the counter with its bits in reverse order.
 *
 * @param bits 63 for a 64-bit column, 31 for a 32-bit one
 * @param firstCounter the counter to start with, at least 1
 * @param skipMin the first key never to issue
 * @param skipMax the last key never to issue; 0 for both skips nothing, as 0 is never a key
 */
public record BitReversed(int bits, long firstCounter, long skipMin, long skipMax)
    implements KeyOrder {
  public static final BitReversed LONG = new BitReversed(63, 1, 0, 0);
  public static final BitReversed INT = new BitReversed(31, 1, 0, 0);

  public BitReversed {
    if (bits < 1 || bits > 63) {
      throw new IllegalArgumentException("bits must be from 1 to 63, not " + bits);
    }
    if (firstCounter < 1) {
      throw new IllegalArgumentException("the counter must start at 1 or above");
    }
    if (skipMin > skipMax) {
      throw new IllegalArgumentException(
          "the skip range " + skipMin + ", " + skipMax + " ends before it starts");
    }
  }

  /** The same keys, without those from {@code min} to {@code max} inclusive. */
  public BitReversed skipping(long min, long max) {
    return new BitReversed(bits, firstCounter, min, max);
  }

  /** The same keys, from the given counter on. */
  public BitReversed startingAt(long counter) {
    return new BitReversed(bits, counter, skipMin, skipMax);
  }

  @Override
  public long key(long counter) {
    return Long.reverse(counter) >>> (64 - bits);
  }

  @Override
  public long usableFrom(long counter) {
    long from = Math.max(counter, firstCounter);
    if (from > largest()) {
      return EXHAUSTED;
    }
    long key = key(from);
    return key < skipMin || key > skipMax ? from : pastSkipRange(from);
  }

  /*
   * Counting on could take centuries under a wide range. A key lies outside the range when it
   * shares some leading bits with a bound and then differs in the outward direction. A key's leading
   * bits are its counter's trailing bits, so each such prefix gives its next counter directly.
   */
  private long pastSkipRange(long from) {
    long best = EXHAUSTED;
    for (int length = 1; length <= bits; length++) {
      long bit = 1L << (bits - length);
      if (skipMin > 0 && (skipMin & bit) != 0) {
        best = earlier(best, withKeyPrefix(from, skipMin ^ bit, length));
      }
      if (skipMax < largest() && (skipMax & bit) == 0) {
        best = earlier(best, withKeyPrefix(from, skipMax ^ bit, length));
      }
    }
    return best;
  }

  private long withKeyPrefix(long from, long prefix, int length) {
    long mask = -1L >>> (64 - length);
    long counter = from + ((key(prefix) - from) & mask);
    return counter < 0 || counter > largest() ? EXHAUSTED : counter;
  }

  private static long earlier(long a, long b) {
    return Long.compareUnsigned(a, b) < 0 ? a : b;
  }

  private long largest() {
    return -1L >>> (64 - bits);
  }
}
