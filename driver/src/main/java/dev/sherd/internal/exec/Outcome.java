package dev.sherd.internal.exec;

import dev.sherd.internal.result.Cursor;
import org.jspecify.annotations.Nullable;

/**
 * What one statement gave. The receiver closes the cursors.
 *
 * @param rows null for a statement that returns none
 * @param count the update count, or -1 where there are rows
 */
public record Outcome(@Nullable Cursor rows, long count, @Nullable Cursor keys) {
  static Outcome ofRows(Cursor rows) {
    return new Outcome(rows, -1, null);
  }

  static Outcome ofCount(long count) {
    return new Outcome(null, count, null);
  }
}
