package dev.sherd.internal.pool;

import java.time.Duration;

/** What a pool knows of whether its server answers. Thread-safe. */
final class ShardHealth {
  /** A server that does not answer a ping or a login within this time counts as hanging. */
  static final Duration PATIENCE = Duration.ofSeconds(2);

  /** A connection that was used more recently than this is lent without a ping. */
  static final long FRESH_NANOS = 1_000_000_000;

  /** As last seen. */
  enum Status {
    UP,
    /** It refuses connections, which costs no wait. */
    DOWN,
    HANGING
  }

  private volatile Status status = Status.UP;
  private volatile boolean asked;
  private volatile long checkedAt = System.nanoTime();
  private volatile long lostAt = checkedAt - FRESH_NANOS;

  Status status() {
    return status;
  }

  /** As {@link #status}, for a caller that would use the server if it were up. */
  Status ask() {
    Status now = status;
    if (now != Status.UP) {
      asked = true;
    }
    return now;
  }

  /** Whether it is out of reach, and someone has wanted it since it was last tried. */
  boolean isMissed() {
    return asked && status != Status.UP;
  }

  void set(Status seen) {
    status = seen;
    asked = false;
    checkedAt = System.nanoTime();
  }

  boolean isDueForCheck(long now) {
    return now - checkedAt > FRESH_NANOS;
  }

  /** When one connection breaks, the server may have restarted and broken all. */
  void noteLoss() {
    lostAt = System.nanoTime();
  }

  /** Whether a connection that was last used then may be dead by now. */
  boolean doubts(long lastUsed, long now) {
    return now - lastUsed > FRESH_NANOS || lostAt - lastUsed >= 0 || status != Status.UP;
  }
}
