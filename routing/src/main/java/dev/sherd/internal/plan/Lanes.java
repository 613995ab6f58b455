package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.Table;
import org.jspecify.annotations.Nullable;

/**
 * Sorts tables into a few lanes, so that a reader need not mind the commits that wrote only other
 * lanes. A set of lanes is a bit mask. All JVMs must agree on it, so it is a storage format.
 */
public final class Lanes {
  public static final int COUNT = 7;

  /** For a statement that may use any table. */
  public static final int ALL = -1;

  private Lanes() {}

  /** Code in the server could use other tables for one of shard 0, or for one with policies. */
  public static int of(@Nullable Table table) {
    return table == null || !table.hasStandIn() || table.single() || table.security() != null
        ? ALL
        : 1 << (int) (table.id() % COUNT);
  }
}
