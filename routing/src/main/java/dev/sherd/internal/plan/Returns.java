package dev.sherd.internal.plan;

/** What a write's RETURNING clause is for. */
public enum Returns {
  /** There is none. */
  NOTHING,
  /** The statement's result. */
  ROWS,
  /** Its generated keys. */
  KEYS
}
