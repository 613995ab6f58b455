package dev.sherd.internal.backend;

/** How a statement depends on the physical connection that runs it, from least to most. */
public enum SessionEffect {
  NONE,
  /** It tells of the transaction that runs it, so it must not run in one of Sherd's own. */
  READS_TRANSACTION,

  /** As {@link #READS_TRANSACTION}, and it concerns other connections, so a replica will not do. */
  ACTS_IN_TRANSACTION,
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

  public boolean needsOwnTransaction() {
    return this == READS_TRANSACTION || this == ACTS_IN_TRANSACTION;
  }
}
