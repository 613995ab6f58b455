package dev.sherd.internal.plan;

import java.util.List;

/**
 * What a statement may lock or change, beyond the rows that it plainly inserts.
 *
 * @param locksRows whether it may lock rows that are there already
 * @param callsUserCode whether it calls a function that is not the backend's own, which may write
 * @param broadcastTables for a write to a broadcast table, the ids of the broadcast tables that it
 *     writes, reads or may cascade to, in rising order
 * @param hasDependents whether a global index or a foreign key of Sherd's may depend on its write
 * @param movedAt the latest catalog version at which rows of its tables changed their place
 */
public record Footprint(
    boolean locksRows,
    boolean callsUserCode,
    List<Long> broadcastTables,
    boolean hasDependents,
    long movedAt) {
  public static final Footprint NONE = new Footprint(false, false, List.of(), false, 0);

  /** The footprint of a plain read that is run for this statement. */
  public Footprint reading() {
    return new Footprint(false, false, List.of(), false, movedAt);
  }
}
