package dev.sherd.internal.pool;

import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What one connection has to do with deadlocks across shards, during its current lease. */
public final class DeadlockPart {
  public static final String FOUND =
      "A deadlock across shards was found, and this transaction was chosen to end it.";

  private @Nullable Duration suspectedAfter;
  private long suspectedSince;
  private volatile boolean victim;
  private volatile boolean yields;

  DeadlockPart() {}

  /**
   * From now on, a lock wait that fails after this long counts as a deadlock. One that fails sooner
   * met the application's own timeout or NOWAIT.
   *
   * @param limit null if none does
   */
  public void suspectAfter(@Nullable Duration limit) {
    suspectedAfter = limit;
    suspectedSince = System.nanoTime();
  }

  /** From another thread: its statement is about to be cancelled, to end a deadlock. */
  public void markVictim() {
    victim = true;
  }

  /** It gives its locks up by itself after a while, so it is in no deadlock. */
  public void markYielding() {
    yields = true;
  }

  boolean yields() {
    return yields;
  }

  /** What to report in place of a backend's error that a deadlock has caused; otherwise null. */
  @Nullable SQLException explain(SQLException error, FailureKind kind) {
    if (victim && !kind.breaksConnection()) {
      victim = false;
      return SqlState.ROLLED_BACK.error(FOUND, error);
    }
    Duration limit = suspectedAfter;
    if (kind != FailureKind.LOCK_TIMEOUT
        || limit == null
        || System.nanoTime() - suspectedSince < limit.toNanos()) {
      return null;
    }
    return SqlState.ROLLED_BACK.error(
        "A transaction that holds locks on another shard waited "
            + limit.toMillis()
            + " ms for one here, which may be a deadlock. Lock rows in one order, or raise"
            + " sherd.deadlockTimeout.",
        error);
  }

  /** Returns whether a cancel may still be on its way, which would hit the next borrower. */
  boolean endLease() {
    suspectedAfter = null;
    if (yields) {
      yields = false;
    }
    return victim;
  }
}
