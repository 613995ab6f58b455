package dev.sherd.internal.diagnostics;

import java.util.Locale;

/** How a statement ran. One that takes several of these counts as the last. */
public enum PlanStep {
  /** DDL, a setting, an EXPLAIN, or a statement that failed before it had a plan. */
  OTHER,
  PASS_THROUGH,
  ROUTE,
  SCATTER,
  COMBINE,
  GATHER,
  INSERT,
  WRITE,
  ROW_BY_ROW;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
