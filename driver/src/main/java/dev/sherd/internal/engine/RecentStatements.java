package dev.sherd.internal.engine;

import dev.sherd.internal.metadata.Schema;
import dev.sherd.internal.plan.KeyRequest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The statements that one connection has lately prepared, with what their runs have learned. Most
 * applications prepare a statement anew for each run. Threads may race for a place, since any entry
 * is as good as none.
 */
final class RecentStatements {
  private static final int PLACES = 512;
  private static final int LONGEST_TEXT = 10_000;

  private record Entry(String sql, Prepared prepared) {}

  private final @Nullable Entry[] entries = new Entry[PLACES];
  private @Nullable Schema schema;

  @Nullable Prepared find(String sql, KeyRequest keys) {
    Entry entry = entries[placeOf(sql)];
    return entry != null && entry.sql.equals(sql) && entry.prepared.keys.equals(keys)
        ? entry.prepared
        : null;
  }

  void keep(String sql, Prepared prepared) {
    if (sql.length() <= LONGEST_TEXT) {
      entries[placeOf(sql)] = new Entry(sql, prepared);
    }
  }

  /** Keeps them from holding on to older schemas, each of which has its own plans. */
  void forgetUnless(Schema current) {
    if (!current.equals(schema)) {
      schema = current;
      Arrays.fill(entries, null);
    }
  }

  private static int placeOf(String sql) {
    return sql.hashCode() & (PLACES - 1);
  }
}
