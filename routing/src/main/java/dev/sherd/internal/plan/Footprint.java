package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a statement may lock or change, beyond the rows that it plainly inserts.
 *
 * @param locksRows whether it may lock rows that are there already
 * @param callsUserCode whether it calls a function that is not the backend's own, which may write
 * @param broadcastTables for a write to a broadcast table, the ids of the broadcast tables that it
 *     writes, reads or may cascade to, in rising order
 * @param hasDependents whether a global index, a trigger or a foreign key of Sherd's may depend on
 *     its write
 * @param movedAt the latest catalog version at which rows of its tables changed their place
 * @param firing null unless it writes a table that has triggers
 * @param views null unless it names a view over distributed tables
 * @param lockedTables those for which it must wait, if LOCK TABLES still holds them
 * @param lanes the {@link Lanes} of the tables that it names or may cascade to
 * @param detachable whether its plain reads give the same outside their READ COMMITTED transaction
 * @param blind whether it inserts rows for which the backend reads nothing but unique indexes
 */
public record Footprint(
    Kind kind,
    boolean locksRows,
    boolean callsUserCode,
    List<Long> broadcastTables,
    boolean hasDependents,
    long movedAt,
    @Nullable Firing firing,
    @Nullable Views views,
    List<Table> lockedTables,
    int lanes,
    boolean detachable,
    boolean blind) {

  /**
   * The views that a statement names, and what Sherd has put in their place.
   *
   * @param named with the privilege that the statement needs on each
   * @param all those, and the ones that they read
   * @param onlyViews whether nothing in it depends on its user, but the right to use those views
   */
  public record Views(
      Map<ObjectName, String> named, Set<ObjectName> all, List<Table> tables, boolean onlyViews) {}

  /**
   * What a write means to its table's triggers.
   *
   * @param events in the order in which its statement triggers fire
   * @param assigned the columns that it updates
   * @param conflict SQLite's {@code OR IGNORE} or {@code OR REPLACE}, which its triggers' inserts
   *     take over; or empty
   */
  public record Firing(
      Table table, List<Trigger.Event> events, Set<String> assigned, String conflict) {}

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
    return new Footprint(
        kind,
        locksRows,
        callsUserCode,
        List.of(),
        false,
        0,
        null,
        null,
        List.of(),
        Lanes.ALL,
        false,
        false);
  }

  /** Whether it leaves nothing in its transaction but locks on the tables that it reads. */
  public boolean isPlainQuery() {
    return detachable && kind == Kind.QUERY && !locksRows;
  }

  /** The same footprint, for a step of the statement that is of another kind. */
  public Footprint as(Kind step) {
    return with(step, locksRows, views);
  }

  /** The footprint of a plain read that is run for this statement. */
  public Footprint reading() {
    return new Footprint(
        Kind.QUERY,
        false,
        false,
        List.of(),
        false,
        movedAt,
        null,
        null,
        List.of(),
        lanes,
        true,
        false);
  }

  /** The footprint of a read for this statement that locks its rows in share mode. */
  public Footprint locking() {
    return with(Kind.SHARING_QUERY, true, views);
  }

  public Footprint through(@Nullable Views given) {
    return with(kind, locksRows, given);
  }

  private Footprint with(Kind step, boolean locks, @Nullable Views named) {
    return new Footprint(
        step,
        locks,
        callsUserCode,
        broadcastTables,
        hasDependents,
        movedAt,
        firing,
        named,
        lockedTables,
        lanes,
        detachable,
        blind && step == kind);
  }
}
