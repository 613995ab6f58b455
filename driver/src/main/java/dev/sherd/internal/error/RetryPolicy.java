package dev.sherd.internal.error;

import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * What trying again can cure, how often it is tried and how long the pauses are. Each caller names
 * the causes for which its work is safe to repeat.
 */
public enum RetryPolicy {
  /** The work is run again on another connection. */
  RECONNECT(4, 4, 0),
  /** The statement is planned again. A new catalog reaches the shards one by one, so it waits. */
  REPLAN(12, 3, 12),
  /** The statement reads again, and each time keeps committers out for longer. */
  REREAD(30, 30, 0),
  /** The whole transaction is run again, after a deadlock or a lock timeout. */
  RERUN(20, 0, 20),
  /** A move copies rows again, since one that changed shards between two snapshots came twice. */
  RECOPY(4, 4, 0),
  /** A long job waits for a shard to come back. */
  AWAIT_SHARD(11, 0, 100);

  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(5);

  private final int attempts;
  private final int eagerAttempts;
  private final int stepMillis;

  RetryPolicy(int attempts, int eagerAttempts, int stepMillis) {
    this.attempts = attempts;
    this.eagerAttempts = eagerAttempts;
    this.stepMillis = stepMillis;
  }

  public boolean cures(FailureKind kind) {
    return switch (this) {
      case RECONNECT -> kind == FailureKind.CONNECTION_LOST;
      case REPLAN -> kind == FailureKind.STALE_CATALOG;
      case REREAD -> kind == FailureKind.TORN_READ;
      case RERUN -> kind.isContention();
      case RECOPY -> kind == FailureKind.DUPLICATE_KEY;
      case AWAIT_SHARD -> kind.isOutage();
    };
  }

  /** Whether another attempt may follow this one. The first is number 1. */
  public boolean allowsAfter(int attempt) {
    return attempt < attempts;
  }

  /** How long to wait after this attempt has failed. */
  public Duration pauseAfter(int attempt) {
    long millis = attempt <= eagerAttempts ? 0 : (long) stepMillis * attempt;
    return Duration.ofMillis(Math.min(millis, LONGEST_PAUSE.toMillis()));
  }

  public void pause(int attempt) {
    LockSupport.parkNanos(pauseAfter(attempt).toNanos());
  }

  /** Runs work until it succeeds, fails for another cause, or has had all its attempts. */
  public <T extends @Nullable Object> T run(SqlWork<T> work) throws SQLException {
    for (int attempt = 1; ; attempt++) {
      try {
        return work.run();
      } catch (SQLException e) {
        if (!cures(Failure.kindOf(e)) || !allowsAfter(attempt)) {
          throw e;
        }
        pause(attempt);
      }
    }
  }
}
