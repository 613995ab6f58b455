package dev.sherd.internal.metadata;

/** Remembers whether a query's shards answer sooner than other threads could be woken for them. */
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

  /** The time is summed over the shards. */
  public void note(long nanos, int shards) {
    long slowness = nanos / (QUICK_NANOS * shards);
    long left = slowness == 0 ? PATIENCE : Math.max(0, patience - slowness);
    if (patience != left) {
      patience = left;
    }
    if (slow != nanos > SHORT_NANOS * shards) {
      slow = !slow;
    }
  }
}
