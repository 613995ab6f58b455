package dev.sherd.internal.concurrent;

import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The time limits of the call that a thread is working for. They belong to the thread, so that they
 * reach every connection that the call comes to use, such as the one that leases keys.
 *
 * <p>A logical connection has one, and uses it for each of its calls in turn.
 */
public final class TimeLimits {
  /** In place of a network timeout, where the backend's driver keeps the one of its options. */
  public static final int DRIVER_DEFAULT = -1;

  /** How long a server may take to act on a cancel before its connection is given up. */
  private static final long GRACE_MILLIS = 2000;

  private static final long POLL_NANOS = 50_000_000;
  private static final int NO_SHARD = -1;
  private static final ThreadLocal<@Nullable TimeLimits> CURRENT = new ThreadLocal<>();
  private static final TimeLimits NONE = new TimeLimits(false);

  private final boolean background;
  private int networkTimeout = DRIVER_DEFAULT;

  /** Only the deadlock detector reads it from another thread, and may do so late. */
  private boolean running;

  private boolean timed;
  private long deadline;
  private volatile @Nullable SqlState stopped;
  private volatile int optionalShard = NO_SHARD;

  /** Waits for something for a short while. */
  @FunctionalInterface
  public interface Wait {
    /** Returns whether it has come. */
    boolean atMost(long nanos) throws InterruptedException, SQLException;
  }

  public TimeLimits() {
    this(false);
  }

  private TimeLimits(boolean background) {
    this.background = background;
  }

  public static TimeLimits current() {
    TimeLimits limits = CURRENT.get();
    return limits == null ? NONE : limits;
  }

  /** Makes these the thread's limits. Returns the earlier ones, for {@link #restore}. */
  public @Nullable TimeLimits enter() {
    TimeLimits earlier = CURRENT.get();
    CURRENT.set(this);
    running = true;
    return earlier;
  }

  public static void restore(@Nullable TimeLimits earlier) {
    CURRENT.set(earlier);
  }

  /** Limits for work that can be done later, and so does not wait for a server that hangs. */
  public static TimeLimits background() {
    return new TimeLimits(true);
  }

  /** Limits for the work that cleans up after this call, which its timeout must not cut short. */
  public TimeLimits withoutDeadline() {
    TimeLimits limits = new TimeLimits(background);
    limits.networkTimeout = networkTimeout;
    return limits;
  }

  public void run(SqlTask work) throws SQLException {
    TimeLimits earlier = enter();
    try {
      work.run();
    } finally {
      restore(earlier);
    }
  }

  public boolean isBackground() {
    return background;
  }

  /** Whether a call is under way. The limits of threads that have none belong to no one call. */
  public boolean isRunning() {
    return running && !equals(NONE);
  }

  public int networkTimeout() {
    return networkTimeout;
  }

  /** In milliseconds, with 0 for none. It holds for later calls too. */
  public void setNetworkTimeout(int millis) {
    networkTimeout = millis;
  }

  /** The call is to end within this time. Its statements are cancelled by someone else. */
  public void setTimeout(Duration timeout) {
    timed = true;
    deadline = System.nanoTime() + timeout.toNanos();
  }

  /** From any thread. */
  public void stop(SqlState reason) {
    stopped = reason;
  }

  /** Forgets all that held for one call only. Returns whether it had a timeout. */
  public boolean endCall() {
    boolean wasTimed = timed;
    running = false;
    timed = false;
    if (stopped != null) {
      stopped = null;
    }
    needsEveryShard();
    return wasTimed;
  }

  /** The call chose this shard freely and has changed nothing, so it could go to another. */
  public void canDoWithout(int shard) {
    optionalShard = shard;
  }

  public boolean isOptional(int shard) {
    return shard != NO_SHARD && optionalShard == shard;
  }

  public void needsEveryShard() {
    if (optionalShard != NO_SHARD) {
      optionalShard = NO_SHARD;
    }
  }

  /** Whether the call would sooner fail than go on waiting, if this shard's server hangs. */
  public boolean givesUpOn(int shard) {
    return background || stopped != null || isOptional(shard);
  }

  /**
   * How many milliseconds a read from a socket may take, with 0 for no limit.
   *
   * @param driverDefault that of the backend driver's options
   */
  public int socketTimeout(int driverDefault) {
    int limit = networkTimeout == DRIVER_DEFAULT ? driverDefault : networkTimeout;
    if (!timed) {
      return limit;
    }
    long left = Math.max(0, (deadline - System.nanoTime()) / 1_000_000) + GRACE_MILLIS;
    return (int) Math.min(left, limit == 0 ? Integer.MAX_VALUE : limit);
  }

  /**
   * Waits unless the call is stopped. A stopped call still gets a moment, since it has to clean up.
   *
   * @return false if the patience ran out
   */
  public boolean await(Duration patience, Wait wait) throws SQLException {
    long start = System.nanoTime();
    long longest = TimeUnit.NANOSECONDS.convert(patience);
    try {
      for (long waited = 0; waited < longest; waited = System.nanoTime() - start) {
        SqlState reason = stopped;
        if (reason != null && waited > 5 * POLL_NANOS) {
          throw stopError(reason);
        }
        if (wait.atMost(Math.min(POLL_NANOS, longest - waited))) {
          return true;
        }
      }
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw stopError(SqlState.CANCELLED);
    }
  }

  /** Lets the time pass, unless the call is stopped. */
  public void sleep(Duration time) throws SQLException {
    var unused =
        await(
            time,
            nanos -> {
              TimeUnit.NANOSECONDS.sleep(nanos);
              return false;
            });
  }

  /** How long the call may wait for a server, or for a thread that is waiting for one. */
  public Duration networkPatience() {
    return Duration.ofMillis(networkTimeout > 0 ? networkTimeout : Long.MAX_VALUE);
  }

  /** The error of a call that was cancelled or timed out. */
  public static SQLException stopError(SqlState reason) {
    return new Failure(FailureKind.STOPPED, Failure.OWN)
        .raise(
            reason == SqlState.CANCELLED
                ? "The statement was cancelled."
                : "The statement was stopped by its time-out.",
            reason.code(),
            0,
            null);
  }
}
