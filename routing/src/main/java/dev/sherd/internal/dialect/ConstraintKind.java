package dev.sherd.internal.dialect;

/** What can stand among a table's columns. Each is named by its first keyword. */
public enum ConstraintKind {
  PRIMARY,
  UNIQUE,
  INDEX,
  CLUSTERED,
  FOREIGN,
  CHECK,
  EXCLUDE;

  /** Whether an index of the same name enforces it. */
  public boolean hasIndex() {
    return this != FOREIGN && this != CHECK;
  }
}
