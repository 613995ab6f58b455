package dev.sherd.internal.metadata;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.keygen.CounterStore;
import java.sql.SQLException;
import java.util.OptionalLong;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Leases the next block of keys in the background when half of one is used. So no insert waits for
 * a lease, and keys last longer while shard 0 is down. Its generator's lock guards it.
 */
final class LeaseAhead implements CounterStore {
  private static final long RETRY_NANOS = 1_000_000_000;

  private final CounterStore store;
  private final Workers workers;
  private final int largestBlock;
  private @Nullable Spare spare;

  /** The size of the block in use, and how many keys it has given. */
  private int size;

  private int used;

  private static final class Spare {
    final int count;
    final long askedAt = System.nanoTime();
    final CountDownLatch ended = new CountDownLatch(1);

    /** Zero unless the lease has succeeded. */
    volatile long first;

    Spare(int count) {
      this.count = count;
    }

    boolean isDueForRetry() {
      return ended.getCount() == 0 && first == 0 && System.nanoTime() - askedAt > RETRY_NANOS;
    }
  }

  /** With a largest block of 0 it leases nothing ahead. */
  LeaseAhead(CounterStore store, Workers workers, int largestBlock) {
    this.store = store;
    this.workers = workers;
    this.largestBlock = largestBlock;
  }

  /** Call it after each key. */
  void issued() {
    if (largestBlock > 0 && ++used > size / 2 && (spare == null || spare.isDueForRetry())) {
      // The generator doubles its blocks.
      Spare next = new Spare((int) Math.min(2L * size, largestBlock));
      spare = next;
      workers.start(
          () -> {
            try {
              // A failure shows when the block is needed.
              Jdbc.discard(() -> next.first = store.lease(1, next.count));
            } finally {
              next.ended.countDown();
            }
          });
    }
  }

  /** The first counter of the block that has been leased ahead, if one has. */
  OptionalLong first() throws SQLException {
    Spare next = spare;
    if (next != null) {
      await(nanos -> next.ended.await(nanos, TimeUnit.NANOSECONDS));
    }
    return next == null || next.first == 0 ? OptionalLong.empty() : OptionalLong.of(next.first);
  }

  /** Waits for a thread that is leasing, which may be waiting for a server that hangs. */
  static void await(TimeLimits.Wait wait) throws SQLException {
    TimeLimits limits = TimeLimits.current();
    if (!limits.await(limits.networkPatience(), wait)) {
      throw new Failure(FailureKind.NO_RESPONSE, Failure.OWN)
          .raise(
              "Shard 0 did not lease keys within the network timeout.",
              SqlState.CONNECTION_LOST.code(),
              0,
              null);
    }
  }

  @Override
  public long lease(long atLeast, int count) throws SQLException {
    long first = first().orElse(0);
    if (first < atLeast || requireNonNull(spare).count != count) {
      giveBackSpare();
      first = store.lease(atLeast, count);
    }
    spare = null;
    size = count;
    used = 0;
    return first;
  }

  void giveBackSpare() throws SQLException {
    long first = first().orElse(0);
    Spare given = spare;
    spare = null;
    if (given != null && first > 0) {
      store.giveBack(first, first + given.count);
    }
  }

  @Override
  public void giveBack(long first, long end) throws SQLException {
    store.giveBack(first, end);
  }
}
