package dev.sherd.internal.jdbc;

import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.engine.Engine;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.SqlWork;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The one lock of a logical connection. Every call that reads or changes its session holds it, so
 * threads that share a connection queue, as they do with the backends' own drivers. Only cancel and
 * abort do without it.
 *
 * <p>While a thread holds it, the session's time limits are the thread's. When it lets go, the
 * physical connections that nothing needs any more go back to their pools.
 */
final class ConnectionLock {
  private final ReentrantLock lock = new ReentrantLock();
  private final Engine engine;

  ConnectionLock(Engine engine) {
    this.engine = engine;
  }

  /** Returns what {@link #exit} needs. For calls that must allocate nothing. */
  @Nullable TimeLimits enter() {
    lock.lock();
    return engine.session().limits().enter();
  }

  void exit(@Nullable TimeLimits earlier) {
    try {
      engine.endCall();
    } finally {
      TimeLimits.restore(earlier);
      lock.unlock();
    }
  }

  <T extends @Nullable Object> T call(SqlWork<T> work) throws SQLException {
    TimeLimits earlier = enter();
    try {
      return work.run();
    } finally {
      exit(earlier);
    }
  }

  void run(SqlTask task) throws SQLException {
    TimeLimits earlier = enter();
    try {
      task.run();
    } finally {
      exit(earlier);
    }
  }

  /** False, with nothing done, if another thread keeps the lock for this long. */
  boolean test(Duration patience, Predicate<Duration> testWithin) throws SQLException {
    long start = System.nanoTime();
    try {
      if (!lock.tryLock(patience.toNanos(), TimeUnit.NANOSECONDS)) {
        return false;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
    try {
      return call(() -> testWithin.test(patience.minusNanos(System.nanoTime() - start)));
    } finally {
      lock.unlock();
    }
  }
}
