package dev.sherd.internal.metadata;

/** Remembers whether a query's shards answer sooner than other threads could be woken for them. */
public final class FanOutLatency {
  private static final long QUICK_NANOS = 100_000;

  private volatile boolean quick;

  public boolean isQuick() {
    return quick;
  }

  /** The time is summed over the shards. */
  public void note(long nanos, int shards) {
    boolean now = nanos < QUICK_NANOS * shards;
    if (quick != now) {
      quick = now;
    }
  }
}
