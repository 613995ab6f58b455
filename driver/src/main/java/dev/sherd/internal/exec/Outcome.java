package dev.sherd.internal.exec;

import dev.sherd.internal.result.Cursor;
import org.jspecify.annotations.Nullable;

/** What one statement gave. The receiver closes the cursors. */
public sealed interface Outcome {
  /** Null for a statement that returns none. */
  default @Nullable Cursor rows() {
    return null;
  }

  /** The update count, or -1 where there are rows. */
  default long count() {
    return -1;
  }

  default @Nullable Cursor keys() {
    return null;
  }

  /** A query's. */
  record OfRows(Cursor rows) implements Outcome {}

  /** Any other statement's. */
  record OfCount(long count, @Nullable Cursor keys) implements Outcome {}

  static Outcome ofRows(Cursor rows) {
    return new OfRows(rows);
  }

  static Outcome ofCount(long count) {
    return new OfCount(count, null);
  }
}
