package dev.sherd.internal.backend;

/** How a statement depends on the physical connection that runs it, from least to most. */
public enum SessionEffect {
  NONE,
  /** It tells of the transaction that runs it, so it must not run in one of Sherd's own. */
  READS_TRANSACTION,
  /** It may leave a value that a later statement can ask for, such as a sequence's currval. */
  LEAVES_VALUES,
  /** It reads the warnings of the statement before it. */
  READS_WARNINGS,
  /** It may leave or read state that no other connection can be given, such as a lock. */
  KEEPS_STATE,
  /** It reads what the statement before it found. */
  READS_LAST_RESULT;

  public SessionEffect and(SessionEffect other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
