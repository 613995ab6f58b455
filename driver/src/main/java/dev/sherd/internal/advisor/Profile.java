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
 * @param countedKey its primary key's one column, if the database or Sherd fills that from a
 *     counter
 */
record Profile(Table table, long rows, @Nullable String countedKey) {
  static final long TOO_MANY = 1_000_000_000;

  ObjectName name() {
    return table.name();
  }

  /** Whether its keys could be COLOCATED as they are. */
  boolean hasWideCounter(Dialect dialect) {
    return countedKey != null
        && dialect.positiveBits(table.column(countedKey).type()) == Long.SIZE - 1;
  }
}
