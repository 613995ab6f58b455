package dev.sherd.benchmarks.twin;

import java.util.Locale;

/** How a statement turned out. Each is a column of the report. */
enum Verdict {
  /** Both accepted it, with one answer. */
  SAME,
  /** Both rejected it. */
  REJECTED,
  /** Sherd refused it, so the plain database was not given it either. */
  REFUSED,
  /** The answers differ in a way that SQL leaves open. */
  OPEN,
  /** Only the plain database rejected it, and not for a constraint. */
  LENIENT,
  /** Only Sherd failed, and not with a refusal. */
  ERROR,
  /** The answers differ, or Sherd accepted what breaks a constraint. */
  WRONG;

  boolean isFault() {
    return this == ERROR || this == WRONG;
  }

  String heading() {
    return name().toLowerCase(Locale.ROOT);
  }
}
