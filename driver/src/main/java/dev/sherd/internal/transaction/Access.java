package dev.sherd.internal.transaction;

/** Why a statement wants a shard. */
public enum Access {
  READ,
  /** A read on which the statement's own writes depend. */
  READ_FOR_WRITE,
  WRITE,
  SCHEMA;

  public boolean writes() {
    return this == WRITE || this == SCHEMA;
  }
}
