package dev.sherd.internal.session;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The triggers and routines that Sherd is running for a connection, one inside another. */
public final class RunningCode {
  /** Each as its table's id and its name. */
  private final Deque<Map.Entry<Long, String>> triggers = new ArrayDeque<>();

  private final Map<Long, Long> writes = new HashMap<>();
  private int depth;
  private boolean muted;

  /** Runs a routine's body. */
  public <T extends @Nullable Object> T routine(SqlWork<T> body) throws SQLException {
    if (depth == Limits.CALL_DEPTH) {
      throw SqlState.PAST_LIMIT.error(
          "Triggers and routines call each other more than " + Limits.CALL_DEPTH + " levels deep.");
    }
    depth++;
    try {
      return body.run();
    } finally {
      depth--;
    }
  }

  public <T extends @Nullable Object> T trigger(Table table, Trigger trigger, SqlWork<T> body)
      throws SQLException {
    triggers.push(Map.entry(table.id(), trigger.name()));
    try {
      return routine(body);
    } finally {
      triggers.pop();
    }
  }

  public int triggerDepth() {
    return triggers.size();
  }

  public boolean isFiring(Table table, Trigger trigger) {
    return triggers.contains(Map.entry(table.id(), trigger.name()));
  }

  public boolean isFiring(Table table) {
    return triggers.stream().anyMatch(each -> each.getKey() == table.id());
  }

  /** Runs writes that fire no trigger, if {@code mute}. */
  public <T extends @Nullable Object> T muting(boolean mute, SqlWork<T> work) throws SQLException {
    boolean before = muted;
    muted |= mute;
    try {
      return work.run();
    } finally {
      muted = before;
    }
  }

  public boolean isMuted() {
    return muted;
  }

  public void noteWrite(Table table) {
    writes.merge(table.id(), 1L, Long::sum);
  }

  /** Rises with each statement that writes this table, which has triggers. */
  public long writes(Table table) {
    return writes.getOrDefault(table.id(), 0L);
  }
}
