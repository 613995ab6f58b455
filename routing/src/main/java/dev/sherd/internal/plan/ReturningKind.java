package dev.sherd.internal.plan;

/** What a write's RETURNING clause is for. */
public enum ReturningKind {
  /** There is none. */
  NOTHING,
  /** The statement's result. */
  ROWS,
  /** Its generated keys. */
  KEYS
}
