package dev.sherd.internal.metadata;

/** Remembers whether a query's shards answer sooner than other threads could be woken for them. */
public final class FanOutLatency {
  private static final long QUICK_NANOS = 100_000;

  private static final long SHORT_NANOS = 5_000_000;

  private volatile boolean quick;
  private volatile boolean slow;

  public boolean isQuick() {
    return quick;
  }

  /** Whether little is lost if the query has to run twice. It is taken to be until it has run. */
  public boolean isShort() {
    return !slow;
  }

  /** The time is summed over the shards. */
  public void note(long nanos, int shards) {
    boolean now = nanos < QUICK_NANOS * shards;
    if (quick != now) {
      quick = now;
    }
    if (slow != nanos > SHORT_NANOS * shards) {
      slow = !slow;
    }
  }
}
