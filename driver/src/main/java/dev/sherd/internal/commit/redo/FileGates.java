package dev.sherd.internal.commit.redo;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.backend.WriterLock;
import dev.sherd.internal.commit.Gates;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The gates of files, which are marks in memory that all processes share. Closing one only asks
 * committers to pause, so a reader that stops holds no one up. The marks tell whether they did.
 */
final class FileGates implements Gates {
  private static final long LONGEST_PAUSE_NANOS = 5_000_000;
  private static final long SPIN_NANOS = 200_000;

  /** A commit that takes longer may have been cut off. */
  private static final long USUAL_COMMIT_NANOS = 20_000_000;

  private final RedoProtocol protocol;
  private final Flags flags;
  private final CatalogCache cache;
  private final WriterLock lock;
  private final boolean recordsCommits;

  FileGates(RedoProtocol protocol, CatalogCache cache, WriterLock lock, boolean recordsCommits) {
    this.protocol = protocol;
    this.flags = protocol.flags();
    this.cache = cache;
    this.lock = lock;
    this.recordsCommits = recordsCommits;
  }

  @Override
  public boolean isReady() {
    return true;
  }

  @Override
  public Undo enter(
      List<ShardConnection> writers, boolean pipelined, boolean movesRows, int lanes) {
    for (long start = System.nanoTime(), waited = 0;
        flags.pause() != 0
            && waited < LONGEST_PAUSE_NANOS
            && flags.pause() >= System.currentTimeMillis();
        waited = System.nanoTime() - start) {
      idle(waited);
    }
    long[] marks = new long[writers.size()];
    Arrays.setAll(marks, i -> flags.enter(writers.get(i).shard()));
    return () -> {
      for (int i = 0; i < marks.length; i++) {
        flags.leave(writers.get(i).shard(), marks[i]);
      }
    };
  }

  @SuppressWarnings("ThreadPriorityCheck") // Most commits end sooner than a thread can sleep.
  private static void idle(long waited) {
    if (waited < SPIN_NANOS) {
      Thread.yield();
    } else {
      LockSupport.parkNanos(SPIN_NANOS / 2);
    }
  }

  @Override
  public void pass(ShardConnection connection) throws SQLException {
    if (flags.get(connection.shard()) != null
        || (!recordsCommits && markIfEmpty(connection.shard()) == BUSY)) {
      var unused = awaitEmpty(connection.shard());
    }
  }

  private long markIfEmpty(int shard) {
    long mark = flags.mark(shard);
    return (mark & 1) == 0 && flags.get(shard) == null ? mark : BUSY;
  }

  /** Returns the mark. It is odd if the committer that is inside has yet to decide. */
  private long awaitEmpty(int shard) throws SQLException {
    long start = System.nanoTime();
    for (long probeAt = USUAL_COMMIT_NANOS; ; ) {
      long mark = markIfEmpty(shard);
      if (mark != BUSY) {
        return mark;
      }
      long waited = System.nanoTime() - start;
      if (waited > probeAt) {
        probeAt = waited + USUAL_COMMIT_NANOS;
        long inside = flags.mark(shard);
        if (protocol.isUnlocked(shard)) {
          flags.leave(shard, inside);
          protocol.catchUp(shard);
        } else if (isUndecided() && (inside & 1) == 1) {
          return inside;
        } else if (waited > lock.patience().toNanos()) {
          throw lock.busy();
        }
      }
      idle(waited);
    }
  }

  /** Whether the commit that is inside has changed no file yet, as far as its records tell. */
  private boolean isUndecided() throws SQLException {
    for (int each : cache.shards()) {
      Flags.Pending commit = flags.get(each);
      if (commit != null && protocol.isDecided(each, commit)) {
        return false;
      }
    }
    return recordsCommits;
  }

  @Override
  public IntToLongFunction quietMarks() {
    long[] marks = new long[cache.ring().nextShard()];
    Arrays.setAll(marks, this::markIfEmpty);
    return shard -> shard < marks.length ? marks[shard] : BUSY;
  }

  @Override
  public boolean isUnchanged(int shard, long mark, @Nullable ShardConnection asked)
      throws SQLException {
    return mark != BUSY && ((mark & 1) == 0 || isUndecided()) && flags.mark(shard) == mark;
  }

  @Override
  public Closure close(BitSet shards, BitSet optional, BitSet exclusive, Duration longest)
      throws SQLException {
    long[] marks = new long[shards.length()];
    for (int shard = shards.nextSetBit(0); shard >= 0; shard = shards.nextSetBit(shard + 1)) {
      flags.setPause(System.currentTimeMillis() + 2 * LONGEST_PAUSE_NANOS / 1_000_000);
      marks[shard] = awaitEmpty(shard);
    }
    return new Closure() {
      @Override
      public BitSet shards() {
        return shards;
      }

      @Override
      public boolean open(int shard) throws SQLException {
        close();
        return isUnchanged(shard, marks[shard], null);
      }

      @Override
      public void close() {
        if (flags.pause() != 0) {
          flags.setPause(0);
        }
      }
    };
  }

  /** Every transaction that writes several files holds the writer lock. */
  @Override
  public Closure pauseCommits(BitSet shards, Duration longest) throws SQLException {
    AtomicReference<@Nullable Undo> held = new AtomicReference<>(lock.acquire());
    Closure closure =
        new Closure() {
          @Override
          public BitSet shards() {
            return shards;
          }

          @Override
          public boolean open(int shard) {
            close();
            return true;
          }

          @Override
          public void close() {
            Jdbc.discard(held.getAndSet(null));
          }
        };
    try {
      protocol.catchUpAll();
      return closure;
    } catch (SQLException | RuntimeException e) {
      closure.close();
      throw e;
    }
  }
}
