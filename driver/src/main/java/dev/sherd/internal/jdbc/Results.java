package dev.sherd.internal.jdbc;

import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.result.ValuesCursor;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a statement's last execution gave: the current outcome and those still to come. */
final class Results {
  private final LogicalStatement statement;
  private List<Outcome> waiting = List.of();
  private @Nullable CursorResultSet rows;
  private @Nullable CursorResultSet keys;
  private long count = -1;

  Results(LogicalStatement statement) {
    this.statement = statement;
  }

  void show(Outcome outcome) throws SQLException {
    count = outcome.count();
    rows = outcome.rows() == null ? null : CursorResultSet.ofQuery(outcome.rows(), statement);
    showKeys(outcome.keys());
  }

  void showFirst(List<Outcome> outcomes) throws SQLException {
    waiting = outcomes.subList(1, outcomes.size());
    show(outcomes.get(0));
  }

  void showKeys(@Nullable Cursor cursor) {
    keys = cursor == null ? null : CursorResultSet.ofKeys(cursor, statement);
  }

  @Nullable ResultSet rows() {
    return rows;
  }

  long count() {
    return count;
  }

  ResultSet keys() {
    if (keys == null || keys.isClosed()) {
      keys = CursorResultSet.ofKeys(new ValuesCursor(List.of(), List.of()), statement);
    }
    return keys;
  }

  /** Whether the application has closed all the rows that it was given, and none are to come. */
  boolean isComplete() {
    return (rows == null || rows.isClosed())
        && waiting.stream().allMatch(outcome -> outcome.rows() == null);
  }

  void advance() throws SQLException {
    discardCurrent();
    if (!waiting.isEmpty()) {
      showFirst(waiting);
    }
  }

  void discardAll() throws SQLException {
    if (waiting.isEmpty()) {
      discardCurrent();
      return;
    }
    List<Closing.Step> steps = new ArrayList<>(List.of(this::discardCurrent));
    for (Outcome outcome : waiting) {
      steps.add(
          () -> {
            show(outcome);
            discardCurrent();
          });
    }
    waiting = List.of();
    Closing.all(steps);
  }

  private void discardCurrent() throws SQLException {
    CursorResultSet oldRows = rows;
    CursorResultSet oldKeys = keys;
    rows = null;
    keys = null;
    count = -1;
    try {
      if (oldRows != null) {
        oldRows.discard();
      }
    } finally {
      if (oldKeys != null) {
        oldKeys.discard();
      }
    }
  }
}
