package dev.sherd.internal.concurrent;

import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A cluster's threads. They start when first needed, and never keep the JVM alive. */
public final class Workers implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Workers.class);
  private static final int MOST_FOR_SERVERS = 64;

  /** Runs a statement's shards side by side. When it is full, the caller does the work itself. */
  private final ThreadPoolExecutor fanOut;

  /** For tasks that may wait for a server, and must start however many others do. */
  private final ThreadPoolExecutor background = threads(Integer.MAX_VALUE, "sherd-background");

  /** Only hands tasks on, so that nothing can hold it up. */
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, daemons("sherd-timer"));

  /** One task, by its number. */
  @FunctionalInterface
  public interface Task {
    void run(int index) throws SQLException;
  }

  /** A thread that waits for a server uses no processor; one that reads a file does. */
  public Workers(boolean remoteShards) {
    fanOut =
        threads(
            remoteShards ? MOST_FOR_SERVERS : Runtime.getRuntime().availableProcessors(),
            "sherd-worker");
    fanOut.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    // A task can still come while the cluster closes, and someone may be waiting for it.
    background.setRejectedExecutionHandler(
        (task, closed) -> daemons("sherd-background").newThread(task).start());
    timer.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    timer.setRemoveOnCancelPolicy(true);
  }

  private static ThreadPoolExecutor threads(int most, String name) {
    return new ThreadPoolExecutor(
        0, most, 30, TimeUnit.SECONDS, new SynchronousQueue<>(), daemons(name));
  }

  private static ThreadFactory daemons(String name) {
    return task -> {
      Thread thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }

  /**
   * Runs the tasks side by side, under the caller's time limits, and waits for all. The caller
   * works too, so they finish even when no thread is free. The failure of the lowest-numbered task
   * is thrown.
   */
  public void runAll(int count, Task task) throws SQLException {
    if (count == 1) {
      task.run(0);
      return;
    }
    AtomicInteger next = new AtomicInteger();
    Semaphore finished = new Semaphore(0);
    @Nullable Throwable[] failures = new Throwable[count];
    TimeLimits limits = TimeLimits.current();
    Runnable worker =
        () -> {
          TimeLimits earlier = limits.enter();
          for (int index = next.getAndIncrement(); index < count; index = next.getAndIncrement()) {
            try {
              task.run(index);
            } catch (SQLException | RuntimeException | Error e) {
              failures[index] = e;
            } finally {
              finished.release();
            }
          }
          TimeLimits.restore(earlier);
        };
    try {
      for (int helper = 1; helper < Math.min(count, fanOut.getMaximumPoolSize()); helper++) {
        fanOut.execute(worker);
      }
    } catch (OutOfMemoryError noThread) {
      // Leaving now would cut a commit off between its shards.
      LOG.warn("Cannot start a worker thread.", noThread);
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

  /** Runs a task once, in the background. {@link #close} waits a while for it. */
  public void start(Runnable task) {
    background.execute(
        () -> {
          var unused = TimeLimits.background().enter();
          task.run();
        });
  }

  public Future<?> startAfter(Duration delay, Runnable task) {
    return timer.schedule(() -> start(task), delay.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Runs a task again and again, in the background. A run is skipped while the last one lasts. */
  public ScheduledFuture<?> repeat(Duration after, Duration every, Runnable task) {
    AtomicBoolean running = new AtomicBoolean();
    Runnable once =
        () -> {
          try {
            task.run();
          } finally {
            running.set(false);
          }
        };
    return timer.scheduleWithFixedDelay(
        () -> {
          if (!running.getAndSet(true)) {
            start(once);
          }
        },
        after.toMillis(),
        every.toMillis(),
        TimeUnit.MILLISECONDS);
  }

  /** Whether the cluster is closing, so that long work must stop. */
  public boolean isClosed() {
    return timer.isShutdown();
  }

  @Override
  public void close() {
    timer.shutdownNow();
    background.shutdown();
    try {
      if (!background.awaitTermination(5, TimeUnit.SECONDS)) {
        LOG.warn("A thread of a closed cluster is still waiting for a shard.");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      fanOut.shutdown();
    }
  }
}
