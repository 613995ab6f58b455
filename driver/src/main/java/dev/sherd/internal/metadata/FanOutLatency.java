package dev.sherd.internal.metadata;

import dev.sherd.internal.concurrent.Workers;
import java.sql.SQLException;
import java.util.concurrent.atomic.LongAdder;

/**
 * Remembers whether a query's or another task's shards answer sooner than other threads could be
 * woken for them.
 */
public final class FanOutLatency {
  private static final long QUICK_NANOS = 100_000;

  private static final long SHORT_NANOS = 5_000_000;

  private static final int PATIENCE = 32;

  /**
   * How much slowness, in times of a quick run, is still put down to a busy machine. More threads
   * would only make that busier.
   */
  private volatile long patience;

  private volatile boolean slow;

  public boolean isQuick() {
    return patience > 0;
  }

  /** Whether little is lost if the query has to run twice. It is taken to be until it has run. */
  public boolean isShort() {
    return !slow;
  }

  /** As {@link #isShort()}, for a run that took this long. */
  public static boolean isShort(long nanos, int shards) {
    return nanos <= SHORT_NANOS * shards;
  }

  /** The time is summed over the shards. */
  public void note(long nanos, int shards) {
    long slowness = nanos / (QUICK_NANOS * shards);
    long left = slowness == 0 ? PATIENCE : Math.max(0, patience - slowness);
    if (patience != left) {
      patience = left;
    }
    if (slow == isShort(nanos, shards)) {
      slow = !slow;
    }
  }

  /** Runs a task for each of some servers: side by side, unless they have lately been quick. */
  public void runAll(Workers workers, int count, Workers.Task task) throws SQLException {
    if (count == 0) {
      return;
    }
    LongAdder nanos = new LongAdder();
    Workers.Task timed =
        i -> {
          long start = System.nanoTime();
          task.run(i);
          nanos.add(System.nanoTime() - start);
        };
    if (isQuick()) {
      for (int i = 0; i < count; i++) {
        timed.run(i);
      }
    } else {
      workers.runAll(count, timed);
    }
    note(nanos.sum(), count);
  }
}
