package dev.sherd.internal.dialect;

/** What planning may assume of a function. */
public enum FunctionKind {
  /** Equal arguments give equal results, on every shard. */
  PURE,
  /** Reads the clock, and keeps one value through a statement. */
  CLOCK,
  /** May give another result at each call. */
  VOLATILE,
  AGGREGATE,
  /** Turns one row into several. */
  SET_RETURNING,
  /** Could be any of these. */
  UNKNOWN
}
