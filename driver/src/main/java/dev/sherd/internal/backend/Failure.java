package dev.sherd.internal.backend;

/** What a backend's error means to Sherd. */
public enum Failure {
  /** A table, column, index or constraint does not exist, so the cached catalog may be stale. */
  MISSING_OBJECT,
  /** A table, column, index or constraint of that name exists already. */
  DUPLICATE_OBJECT,
  DUPLICATE_KEY,
  /** A deadlock, or a snapshot that is too old: only a new transaction can succeed. */
  MUST_RETRY,
  /** A lock was not granted in time. */
  BUSY,
  CONNECTION_LOST,
  OTHER
}
