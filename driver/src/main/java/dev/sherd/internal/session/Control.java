package dev.sherd.internal.session;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.cluster.Workers;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The limits, warnings and cancellation of one {@code java.sql.Statement}. */
public final class Control {
  /** A cancel that comes just before a shard's statement starts is lost, so it is sent again. */
  private static final Duration REPEAT = Duration.ofMillis(50);

  /** Guarded by itself. */
  private final List<Statement> running = new ArrayList<>(1);

  private int timeoutSeconds;
  private int fetchSize;
  private long maxRows;
  private @Nullable SQLWarning warnings;
  private volatile @Nullable Workers executing;
  private volatile @Nullable SqlState stopped;
  private final AtomicReference<@Nullable ScheduledFuture<?>> alarm = new AtomicReference<>();

  public void setTimeoutSeconds(int seconds) {
    timeoutSeconds = seconds;
  }

  public int timeoutSeconds() {
    return timeoutSeconds;
  }

  public void setFetchSize(int rows) {
    fetchSize = rows;
  }

  public int fetchSize() {
    return fetchSize;
  }

  public void setMaxRows(long rows) {
    maxRows = rows;
  }

  public long maxRows() {
    return maxRows;
  }

  public @Nullable SQLWarning warnings() {
    return warnings;
  }

  public void clearWarnings() {
    warnings = null;
  }

  public void warn(String message) {
    warn(new SQLWarning(message, "01000"));
  }

  public void warn(SQLWarning warning) {
    if (warnings == null) {
      warnings = warning;
    } else {
      warnings.setNextWarning(warning);
    }
  }

  /** From any thread. */
  public void cancel() {
    Workers workers = executing;
    if (workers != null) {
      arm(workers, REPEAT, SqlState.CANCELLED);
    }
    stop(SqlState.CANCELLED);
  }

  /** Waits for the session's turn, which lasts until {@link #end}. */
  public void begin(Session session) {
    session.turn().lock();
    Workers workers = session.cluster().workers();
    warnings = null;
    if (stopped != null) {
      stopped = null;
    }
    executing = workers;
    if (timeoutSeconds > 0) {
      arm(workers, Duration.ofSeconds(timeoutSeconds), SqlState.TIMED_OUT);
    }
  }

  public void end(Session session) {
    executing = null;
    session.turn().unlock();
    if (alarm.get() != null) {
      disarm(alarm.getAndSet(null));
    }
  }

  private void arm(Workers workers, Duration after, SqlState reason) {
    disarm(alarm.getAndSet(workers.alarm(() -> stop(reason), after, REPEAT)));
    if (executing == null) {
      disarm(alarm.getAndSet(null));
    }
  }

  private static void disarm(@Nullable ScheduledFuture<?> future) {
    if (future != null) {
      future.cancel(false);
    }
  }

  private void stop(SqlState reason) {
    if (stopped == null) {
      stopped = reason;
    }
    List<Statement> now;
    synchronized (running) {
      now = List.copyOf(running);
    }
    now.forEach(statement -> Jdbc.discard(statement::cancel));
  }

  /** From now until {@link #finished}, a cancel reaches this statement. */
  public void starting(Statement statement) throws SQLException {
    synchronized (running) {
      running.add(statement);
    }
    if (stopped != null) {
      finished(statement);
      check();
    }
  }

  public void finished(Statement statement) {
    synchronized (running) {
      running.remove(statement);
    }
  }

  public boolean isStopped() {
    return stopped != null;
  }

  public void check() throws SQLException {
    SqlState reason = stopped;
    if (reason != null) {
      throw reason.error(
          reason == SqlState.CANCELLED ? "The statement was cancelled." : timeoutMessage());
    }
  }

  /**
   * An error that the time-out caused becomes an SQLTimeoutException, with its codes kept. One that
   * a cancel caused gets a state if it has none.
   */
  public SQLException explain(SQLException error) {
    if (stopped == SqlState.CANCELLED && error.getSQLState() == null) {
      return SqlState.exception(
          String.valueOf(error.getMessage()),
          SqlState.CANCELLED.code(),
          error.getErrorCode(),
          error);
    }
    if (stopped != SqlState.TIMED_OUT || error instanceof SQLTimeoutException) {
      return error;
    }
    return new SQLTimeoutException(
        timeoutMessage(),
        Objects.requireNonNullElse(error.getSQLState(), SqlState.TIMED_OUT.code()),
        error.getErrorCode(),
        error);
  }

  private String timeoutMessage() {
    return "The statement was stopped after its time-out of " + timeoutSeconds + " s.";
  }
}
