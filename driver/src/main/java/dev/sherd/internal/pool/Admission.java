package dev.sherd.internal.pool;

import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;

/**
 * Keeps the borrowers of capped pools from waiting for each other in a circle.
 *
 * <p>If transactions took connections shard by shard, two could each hold the last one of a shard
 * that the other needs. So a logical connection is admitted before it borrows its first, while it
 * holds no connection and no lock, and stays admitted until it has given all back. It needs at most
 * two on a shard: its own, and one for scratch tables or a stream. So few are admitted that each
 * can have those two on every shard, with one left over for Sherd's own short tasks, whose lock
 * waits are bounded. Thus no one who holds anything waits for an admitted borrower.
 *
 * <p>An application can ask for a third, by keeping several gathered or streamed results open. It
 * gets one that is free, and otherwise the same error as any other wait that lasts too long. So
 * does a second under a cap of 2, which admits one borrower although it has no room for both of its
 * own.
 */
final class Admission {
  static final Duration LONGEST_WAIT = Duration.ofSeconds(10);

  private final int cap;
  private final int places;

  /** The threads that wait, in their order. Guarded by this, as is {@link #free}. */
  private final Queue<Thread> waiting = new ArrayDeque<>();

  private int free;

  Admission(int cap) {
    this.cap = cap;
    this.places = Math.max(1, (cap - 1) / 2);
    this.free = places;
  }

  private boolean isUnlimited() {
    return cap == Integer.MAX_VALUE;
  }

  void enter(int count, TimeLimits limits) throws SQLException {
    if (isUnlimited() || count == 0) {
      return;
    }
    if (count > places) {
      throw SqlState.REFUSED.error(
          "This work needs several connections to each shard at once. Raise"
              + " sherd.maxConnectionsPerShard to "
              + (2 * count + 1)
              + " or more.");
    }
    Thread self = Thread.currentThread();
    synchronized (this) {
      waiting.add(self);
      try {
        if (!limits.await(LONGEST_WAIT, nanos -> take(self, count, nanos))) {
          throw exhausted(
              cap, "All " + places + " places for a transaction or an open result stayed taken");
        }
      } finally {
        waiting.remove(self);
        notifyAll();
      }
    }
  }

  @SuppressWarnings("WaitNotInLoop") // The caller loops.
  private synchronized boolean take(Thread self, int count, long nanos)
      throws InterruptedException {
    if (!self.equals(waiting.peek()) || free < count) {
      TimeUnit.NANOSECONDS.timedWait(this, nanos);
      return false;
    }
    free -= count;
    return true;
  }

  synchronized int waiting() {
    return waiting.size();
  }

  void leave(int count) {
    if (!isUnlimited()) {
      synchronized (this) {
        free += count;
        notifyAll();
      }
    }
  }

  static SQLException exhausted(int cap, String problem) {
    return new Failure(FailureKind.POOL_EXHAUSTED, Failure.OWN)
        .raise(
            problem
                + " for "
                + LONGEST_WAIT.toSeconds()
                + " s under sherd.maxConnectionsPerShard="
                + cap
                + ". Raise it, end transactions and close results sooner, or close the connections"
                + " that have temporary tables, session locks or variables.",
            "53300",
            0,
            null);
  }
}
