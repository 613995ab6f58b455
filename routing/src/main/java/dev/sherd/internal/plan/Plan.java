package dev.sherd.internal.plan;

import java.util.List;

/**
 * How one statement runs.
 *
 * @param computed values that Sherd supplies, as the arguments from {@code firstComputed} on
 * @param checksCatalog whether a stale catalog could give a wrong answer rather than an error
 */
public record Plan(Step step, int firstComputed, List<Value> computed, boolean checksCatalog) {
  /** What the statement does. */
  public sealed interface Step permits ReadPlan, InsertPlan, InsertFrom, ChangePlan, Untouched {}

  /**
   * A statement that needs nothing of Sherd but, perhaps, some values. It goes to shard 0.
   *
   * @param writes whether it may write
   * @param inserts whether it may change the last inserted key
   */
  public record Untouched(Template sql, boolean writes, boolean inserts) implements Step {}
}
