package dev.sherd.internal.commit.twophase;

import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.commit.Gates;
import dev.sherd.internal.plan.Lanes;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntToLongFunction;

/**
 * The marks that each gate had when this JVM last found it empty, and is likely to have still. A
 * gate has a common mark, and perhaps one for each of the {@link Lanes}. A set of marks is a bit
 * mask, in which the common one comes first. Thread-safe.
 */
final class QuietMarks {
  private static final long REFRESH_NANOS = 1_000_000_000;
  private static final long UNKNOWN = Gates.BUSY;

  private final int count;

  /** Replaced and never changed, so that a statement can keep the one that it began with. */
  private volatile long[][] quiet = new long[0][];

  private final Map<Integer, Look> looks = new HashMap<>();

  /** What the last look at a gate found, without the marks that this JVM has changed since. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Look(long[] marks, long at) {}

  QuietMarks(boolean hasLanes) {
    this.count = hasLanes ? 1 + Lanes.COUNT : 1;
  }

  /** The marks that a reader of these lanes must mind. */
  int readFor(int lanes) {
    return (1 | lanes << 1) & ((1 << count) - 1);
  }

  /** By shard, one number for a set of its marks as they are known now; or {@link Gates#BUSY}. */
  IntToLongFunction known(int set) {
    long[][] now = quiet;
    return shard -> shard < now.length ? combined(now[shard], set) : Gates.BUSY;
  }

  /** One number for some of a gate's marks. */
  static long combined(long[] marks, int set) {
    long hash = 0;
    for (int i = 0; i < marks.length; i++) {
      if ((set >> i & 1) != 0) {
        if (marks[i] == UNKNOWN) {
          return Gates.BUSY;
        }
        hash = KeyTokens.of(hash + marks[i]);
      }
    }
    return hash == Gates.BUSY ? 0 : hash;
  }

  /** A committer of this JVM is about to change the marks of these lanes. */
  synchronized void entering(int shard, int lanes) {
    int set = count == 1 || lanes == Lanes.ALL ? 1 : lanes << 1;
    forget(shard, set);
    Look last = looks.get(shard);
    for (int i = 0; last != null && i < count; i++) {
      last.marks[i] = (set >> i & 1) != 0 ? UNKNOWN : last.marks[i];
    }
  }

  /**
   * A mark that others change between any two looks is not kept, since a try with it would fail.
   */
  synchronized void foundEmpty(int shard, long[] found) {
    long now = System.nanoTime();
    long[] marks = Arrays.copyOf(found, count);
    Look last = looks.put(shard, new Look(marks.clone(), now));
    for (int i = 0; last != null && now - last.at <= REFRESH_NANOS && i < count; i++) {
      marks[i] = last.marks[i] == UNKNOWN || last.marks[i] == marks[i] ? marks[i] : UNKNOWN;
    }
    set(shard, marks);
  }

  synchronized void forget(int shard, int set) {
    if (shard < quiet.length) {
      long[] marks = quiet[shard].clone();
      Arrays.setAll(marks, i -> (set >> i & 1) != 0 ? UNKNOWN : marks[i]);
      set(shard, marks);
    }
  }

  private void set(int shard, long[] marks) {
    long[][] old = quiet;
    long[] unknown = new long[count];
    Arrays.fill(unknown, UNKNOWN);
    long[][] all = new long[Math.max(old.length, shard + 1)][];
    Arrays.setAll(all, each -> each == shard ? marks : each < old.length ? old[each] : unknown);
    quiet = all;
  }
}
