package dev.sherd.internal.plan;

import dev.sherd.internal.plan.text.Template;
import java.util.List;

/**
 * How one statement runs.
 *
 * @param computed values that Sherd supplies, as the arguments from {@code firstComputed} on
 * @param stars how far its result depends on the columns that the catalog lists
 * @param lockedParents those that it names by their keys, and does not remove
 */
public record Plan(
    Step step,
    int firstComputed,
    List<Value> computed,
    Stars stars,
    Footprint footprint,
    List<LockedParent> lockedParents) {
  /** For a statement that is not known to lock any parent. */
  public Plan(
      Step step, int firstComputed, List<Value> computed, Stars stars, Footprint footprint) {
    this(step, firstComputed, computed, stars, footprint, List.of());
  }

  /**
   * Whether the plan expands {@code *}. If so, a stale catalog would silently leave out a new
   * column.
   */
  public enum Stars {
    NONE,
    /** Only if the statement needs several shards. */
    MAY_BE_EXPANDED,
    EXPANDED
  }

  /** What the statement does. */
  public sealed interface Step
      permits ReadPlan, InsertPlan, InsertSelectPlan, UpdateDeletePlan, CompoundPlan, PassThrough {}

  /**
   * A statement that goes to shard 0 unchanged, apart from any values that Sherd computes.
   *
   * @param writes whether it may write
   * @param inserts whether it may change the last inserted key
   * @param readsOtherTables whether what it writes may depend on another table
   * @param ordinary whether it is a query or DML that gives a count if it writes, and rows if not
   */
  public record PassThrough(
      Template sql, boolean writes, boolean inserts, boolean readsOtherTables, boolean ordinary)
      implements Step {}
}
