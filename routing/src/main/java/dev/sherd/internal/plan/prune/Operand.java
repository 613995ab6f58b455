package dev.sherd.internal.plan.prune;

/** The value with which a filter compares a column. Only a running plan can resolve it. */
public interface Operand {
  /** The index of the statement's argument that it is, or -1 if it is anything else. */
  default int argumentIndex() {
    return -1;
  }
}
