package dev.sherd.keygen;

import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A durable counter that many processes share. It starts at 1.
 *
 * <p>A lease must survive a crash and must not be undone by the caller's rollback, or keys repeat.
 */
@FunctionalInterface
public interface CounterStore {
  /**
   * Atomically takes {@code count} consecutive counters that were never leased before.
   *
   * @param atLeast the lowest acceptable first counter; any free ones below it are given up
   * @return the first counter of the block
   */
  long lease(long atLeast, int count) throws SQLException;

  /**
   * Offers back the unused counters from {@code first} up to but not including {@code end}. A store
   * may accept them only if {@code end} is still its next free counter.
   */
  default void giveBack(long first, long end) throws SQLException {}

  /** A counter for one JVM and one run: for tests, or keys that need not outlive the process. */
  static CounterStore inMemory() {
    AtomicLong next = new AtomicLong(1);
    return (atLeast, count) -> next.updateAndGet(free -> Math.max(free, atLeast) + count) - count;
  }
}
