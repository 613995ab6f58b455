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
    Kind kind,
    boolean locksRows,
    boolean callsUserCode,
    List<Long> broadcastTables,
    boolean hasDependents,
    long movedAt) {
  public static final Footprint NONE = of(Kind.UTILITY, false, false);

  /** What a statement is, as far as snapshots and locks care. */
  public enum Kind {
    /** It reads no row, and so needs no snapshot. LOCK TABLE is one. */
    UTILITY,
    /** A query by which Sherd has a shard compute a value. */
    EXPRESSION,
    /** A query of tables that locks no row. */
    QUERY,
    /** A query that locks rows in share mode. */
    SHARING_QUERY,
    /** A write, any other locking query, or a query of no table. */
    OTHER;

    public boolean usesRows() {
      return this != UTILITY && this != EXPRESSION;
    }
  }

  /** For a statement that names no distributed table. */
  public static Footprint of(Kind kind, boolean locksRows, boolean callsUserCode) {
    return new Footprint(kind, locksRows, callsUserCode, List.of(), false, 0);
  }

  /** The same footprint, for a step of the statement that is of another kind. */
  public Footprint as(Kind step) {
    return new Footprint(step, locksRows, callsUserCode, broadcastTables, hasDependents, movedAt);
  }

  /** The footprint of a plain read that is run for this statement. */
  public Footprint reading() {
    return new Footprint(Kind.QUERY, false, false, List.of(), false, movedAt);
  }

  /** The footprint of a read for this statement that locks its rows in share mode. */
  public Footprint locking() {
    return new Footprint(
        Kind.SHARING_QUERY, true, callsUserCode, broadcastTables, hasDependents, movedAt);
  }
}
