package dev.sherd.internal.backend;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.sql.SqlState;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Lets one transaction at a time write a cluster of files. Locking file by file would deadlock
 * whenever two transactions took them in different orders.
 *
 * <p>Threads queue on a fair semaphore, and processes on two bytes of an empty file. A process
 * holds the second byte while it waits for the first, so one that just released cannot jump ahead.
 */
public final class WriterLock {
  /** A process has one lock on a file, however many clusters in it name that file. */
  private static final ConcurrentMap<Path, Semaphore> QUEUES = new ConcurrentHashMap<>();

  private static final int SQLITE_BUSY = 5;
  private static final long POLL_NANOS = 500_000;

  private final Path file;
  private final Duration patience;
  private final boolean beforeReads;

  public WriterLock(Path file, Duration patience, boolean beforeReads) {
    this.file = file;
    this.patience = patience;
    this.beforeReads = beforeReads;
  }

  /** Whether a transaction takes it at its start, as BEGIN IMMEDIATE would. */
  public boolean beforeReads() {
    return beforeReads;
  }

  public Duration patience() {
    return patience;
  }

  /** Any thread may release it. */
  public Undo acquire() throws SQLException {
    long deadline = System.nanoTime() + patience.toNanos();
    Semaphore queue = null;
    FileChannel channel = null;
    try {
      Path real =
          requireNonNull(file.toAbsolutePath().getParent())
              .toRealPath()
              .resolve(file.getFileName());
      Semaphore waiting = QUEUES.computeIfAbsent(real, path -> new Semaphore(1, true));
      if (!waiting.tryAcquire(patience.toNanos(), TimeUnit.NANOSECONDS)) {
        throw busy();
      }
      queue = waiting;
      channel = FileChannel.open(real, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      FileLock place = lock(channel, 1, deadline);
      lock(channel, 0, deadline);
      place.release();
      FileChannel held = channel;
      queue = null;
      channel = null;
      return () -> release(held, waiting);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw SqlState.CANCELLED.error("Interrupted while waiting for the writer lock.", e);
    } catch (IOException e) {
      throw SqlState.CANNOT_CONNECT.error(
          "Cannot lock " + file + ": " + e + ". Its folder must be writable.", e);
    } finally {
      release(channel, queue);
    }
  }

  private static void release(@Nullable FileChannel channel, @Nullable Semaphore queue) {
    Jdbc.discard(channel);
    if (queue != null) {
      queue.release();
    }
  }

  private FileLock lock(FileChannel channel, int position, long deadline)
      throws IOException, SQLException {
    while (true) {
      FileLock lock = channel.tryLock(position, 1, false);
      if (lock != null) {
        return lock;
      }
      if (System.nanoTime() - deadline > 0) {
        throw busy();
      }
      LockSupport.parkNanos(POLL_NANOS);
    }
  }

  /** Has SQLite's own code and wording, since applications retry on those. */
  public SQLException busy() {
    return new Failure(FailureKind.LOCK_TIMEOUT, Failure.OWN)
        .raise(
            "[SQLITE_BUSY] The database file is locked: another transaction has been writing this"
                + " cluster for "
                + patience.toMillis()
                + " ms. End it sooner, or raise busy_timeout.",
            null,
            SQLITE_BUSY,
            null);
  }
}
