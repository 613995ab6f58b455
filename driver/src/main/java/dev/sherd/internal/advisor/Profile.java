package dev.sherd.internal.advisor;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one table.
 *
 * @param table with its foreign keys, whoever enforces them
 * @param rows {@link #TOO_MANY} if they could not be counted in time
 * @param countedKey its primary key, if that is one column that a counter fills
 */
record Profile(Table table, long rows, @Nullable CountedKey countedKey) {
  /**
   * A key from a counter.
   *
   * @param stepsByOne false if the application chose a step or an order, which must stay
   * @param always whether an explicit value is refused
   */
  record CountedKey(String column, boolean stepsByOne, boolean always) {}

  static final long TOO_MANY = 1_000_000_000;

  ObjectName name() {
    return table.name();
  }

  /** Whether its keys could be COLOCATED as they are. */
  boolean hasWideCounter(Dialect dialect) {
    return countedKey != null
        && countedKey.stepsByOne()
        && dialect.positiveBits(table.column(countedKey.column()).type()) == Long.SIZE - 1;
  }
}
