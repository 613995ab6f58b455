package dev.sherd.internal.cluster;

import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A cluster's threads. They start when first needed, and never keep the JVM alive. */
public final class Workers implements AutoCloseable {
  private static final int MOST_FOR_SERVERS = 64;

  private final ThreadPoolExecutor pool;
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, daemons("sherd-timer"));

  /** One task, by its number. */
  @FunctionalInterface
  public interface Task {
    void run(int index) throws SQLException;
  }

  /** A thread that waits for a server uses no processor; one that reads a file does. */
  Workers(boolean servers) {
    int threads = servers ? MOST_FOR_SERVERS : Runtime.getRuntime().availableProcessors();
    pool =
        new ThreadPoolExecutor(
            0,
            threads,
            30,
            TimeUnit.SECONDS,
            new java.util.concurrent.SynchronousQueue<>(),
            daemons("sherd-worker"),
            new ThreadPoolExecutor.DiscardPolicy());
    timer.setRemoveOnCancelPolicy(true);
  }

  private static ThreadFactory daemons(String name) {
    return task -> {
      Thread thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }

  /**
   * Runs the tasks side by side and waits for all. The caller works too, so they finish even when
   * no thread is free. The failure of the lowest-numbered task is thrown.
   */
  public void runAll(int count, Task task) throws SQLException {
    if (count == 1) {
      task.run(0);
      return;
    }
    AtomicInteger next = new AtomicInteger();
    Semaphore finished = new Semaphore(0);
    @Nullable Throwable[] failures = new Throwable[count];
    Runnable worker =
        () -> {
          for (int index = next.getAndIncrement(); index < count; index = next.getAndIncrement()) {
            try {
              task.run(index);
            } catch (SQLException | RuntimeException | Error e) {
              failures[index] = e;
            } finally {
              finished.release();
            }
          }
        };
    try {
      for (int helper = 1; helper < Math.min(count, pool.getMaximumPoolSize()); helper++) {
        pool.execute(worker);
      }
    } catch (OutOfMemoryError noThread) {
      // Leaving now would cut a commit off between its shards.
      LoggerFactory.getLogger(Workers.class).warn("Cannot start a worker thread.", noThread);
    }
    worker.run();
    // The tasks use the caller's connections, so it must not go on before they are done.
    finished.acquireUninterruptibly(count);
    for (Throwable failure : failures) {
      if (failure instanceof SQLException e) {
        throw e;
      } else if (failure instanceof RuntimeException e) {
        throw e;
      } else if (failure instanceof Error e) {
        throw e;
      }
    }
  }

  /**
   * Runs a task again and again, off the timer's thread; a turn is skipped if no thread is free.
   */
  public ScheduledFuture<?> repeat(Runnable task, Duration after, Duration every) {
    return timer.scheduleWithFixedDelay(
        () -> pool.execute(task), after.toMillis(), every.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Runs a task once, on a thread of its own. */
  void later(Runnable task, Duration after) {
    var unused =
        timer.schedule(
            () -> daemons("sherd-worker").newThread(task).start(),
            after.toMillis(),
            TimeUnit.MILLISECONDS);
  }

  /** Starts a task for which {@link #close} waits a while, so that it cannot hang the caller. */
  public void last(Runnable task) {
    pool.execute(task);
  }

  /** Repeats a task that must run even when every worker is busy. */
  public ScheduledFuture<?> alarm(Runnable task, Duration after, Duration every) {
    return timer.scheduleWithFixedDelay(
        task, after.toMillis(), every.toMillis(), TimeUnit.MILLISECONDS);
  }

  @Override
  public void close() {
    timer.shutdownNow();
    pool.shutdown();
    try {
      if (!timer.awaitTermination(5, TimeUnit.SECONDS)
          || !pool.awaitTermination(5, TimeUnit.SECONDS)) {
        LoggerFactory.getLogger(Workers.class)
            .warn("A thread of a closed cluster is still waiting for a shard.");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
