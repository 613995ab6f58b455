package dev.sherd.internal.exec;

/** What the calling JDBC method can return. A statement of the other kind is refused unrun. */
public enum Expected {
  ROWS,
  COUNT,
  EITHER
}
