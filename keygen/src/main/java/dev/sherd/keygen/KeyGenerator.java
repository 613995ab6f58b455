package dev.sherd.keygen;

import java.sql.SQLException;
import java.util.OptionalLong;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Issues keys from leased blocks of a counter. No key is issued twice, however many generators
 * share the store. Thread-safe.
 *
 * <pre>{@code
 * KeyGenerator keys = new KeyGenerator(BitReversed.LONG.skipping(1, 1_000_000), store, 1000);
 * long id = keys.next();
 * }</pre>
 */
public final class KeyGenerator implements AutoCloseable {
  /** Blocks start small and double, so a short run that crashes leaves only a small gap. */
  private static final int FIRST_BLOCK = 32;

  private final KeyOrder order;
  private final CounterStore store;
  private final int largestBlock;
  private final ReentrantLock lock = new ReentrantLock();
  private int block;
  private long next = 1;
  private long end = 1;

  /**
   * @param largestBlock the most counters to lease at once; with 1, keys follow their order across
   *     all generators of the store
   */
  public KeyGenerator(KeyOrder order, CounterStore store, int largestBlock) {
    if (largestBlock < 1) {
      throw new IllegalArgumentException("a block must hold at least one counter");
    }
    this.order = order;
    this.store = store;
    this.largestBlock = largestBlock;
    this.block = Math.min(FIRST_BLOCK, largestBlock);
  }

  /**
   * The next key.
   *
   * @throws SQLException from the store, or with SQLState 2200H when the keys have run out
   */
  public long next() throws SQLException {
    lock.lock();
    try {
      while (true) {
        long counter = order.usableFrom(next);
        if (counter == KeyOrder.EXHAUSTED) {
          throw new SQLException("The keys have run out: " + order, "2200H");
        }
        if (counter < end) {
          next = counter + 1;
          return order.key(counter);
        }
        lease(counter);
      }
    } finally {
      lock.unlock();
    }
  }

  /**
   * Makes later keys lie beyond one that the application chose itself. Does nothing for
   * bit-reversed keys, which have no order.
   */
  public void advancePast(long key) throws SQLException {
    if (!(order instanceof Ordered ordered)) {
      return;
    }
    long counter = ordered.counterAfter(key);
    lock.lock();
    try {
      if (counter > end) {
        // The block starts at the given key, so that a block of one leaves nothing in hand.
        lease(counter - 1);
        next++;
      } else if (counter > next) {
        next = counter;
      }
    } finally {
      lock.unlock();
    }
  }

  /** The next counter of the block in hand, or empty if the next key needs a new lease. */
  public OptionalLong counterInHand() {
    lock.lock();
    try {
      return next < end ? OptionalLong.of(next) : OptionalLong.empty();
    } finally {
      lock.unlock();
    }
  }

  /** Offers the unused counters back to the store. The generator stays usable. */
  @Override
  public void close() throws SQLException {
    lock.lock();
    try {
      long leasedEnd = end;
      end = next;
      if (next < leasedEnd) {
        store.giveBack(next, leasedEnd);
      }
    } finally {
      lock.unlock();
    }
  }

  private void lease(long atLeast) throws SQLException {
    int count = (int) Math.min(block, Long.MAX_VALUE - atLeast);
    long first = count == 0 ? -1 : store.lease(atLeast, count);
    if (first < atLeast || first + count < first) {
      throw new SQLException("The counter has run out: " + order, "2200H");
    }
    next = first;
    end = first + count;
    block = (int) Math.min(2L * block, largestBlock);
  }
}
