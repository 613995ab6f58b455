package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.error.Classified;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.Diagnostic;
import dev.sherd.internal.session.Session;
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
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The limits, warnings and cancellation of one {@code java.sql.Statement}. */
public final class StatementControl {
  /** A cancel that comes just before a shard's statement starts is lost, so it is sent again. */
  private static final Duration REPEAT = Duration.ofMillis(50);

  /** How long a thread waits for a cancel to reach its server. */
  private static final Duration CANCEL_PATIENCE = Duration.ofSeconds(1);

  private int timeoutSeconds;
  private int fetchSize;
  private boolean scrolls;
  private @Nullable List<ShardRows> kept;
  private long maxRows;
  private @Nullable SQLWarning warnings;
  private List<Diagnostic> conditions = List.of();
  private boolean plainText;
  private volatile @Nullable SqlState stopped;

  // Guarded by this.
  private final List<Statement> running = new ArrayList<>(1);
  private final List<Statement> cancelling = new ArrayList<>(0);
  private @Nullable Workers workers;
  private @Nullable TimeLimits executing;
  private @Nullable ScheduledFuture<?> alarm;
  private long executions;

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
    conditions = List.of();
  }

  public void warn(String message) {
    warn(new SQLWarning(message, "01000"));
  }

  public synchronized void warn(SQLWarning warning) {
    if (warnings == null) {
      warnings = warning;
    } else {
      warnings.setNextWarning(warning);
    }
  }

  /** The warnings as the servers list them. */
  public List<Diagnostic> conditions() {
    return conditions;
  }

  synchronized void addConditions(List<Diagnostic> more) {
    conditions = Stream.concat(conditions.stream(), more.stream()).toList();
  }

  /** This execution is that of a plain Statement. */
  public void markPlainText() {
    plainText = true;
  }

  boolean isPlainText() {
    return plainText;
  }

  /** An execution starts, and lasts until {@link #end}. */
  public synchronized void begin(Session session) {
    workers = session.cluster().workers();
    executing = session.limits();
    executions++;
    plainText = false;
    clearWarnings();
    if (stopped != null) {
      stopped = null;
    }
    if (timeoutSeconds > 0) {
      executing.setTimeout(Duration.ofSeconds(timeoutSeconds));
      arm(Duration.ofSeconds(timeoutSeconds), SqlState.TIMED_OUT);
    }
  }

  public synchronized void end() {
    executing = null;
    disarm();
  }

  /** From any thread. It does not wait long for a server that hangs. */
  public synchronized void cancel() {
    if (executing != null) {
      arm(REPEAT, SqlState.CANCELLED);
    }
    stop(SqlState.CANCELLED);
    awaitCancels(cancelling::isEmpty);
  }

  private void arm(Duration after, SqlState reason) {
    disarm();
    long execution = executions;
    alarm = requireNonNull(workers).repeat(after, REPEAT, () -> ring(execution, reason));
  }

  private synchronized void ring(long execution, SqlState reason) {
    if (executing != null && execution == executions) {
      stop(reason);
    }
  }

  private void disarm() {
    if (alarm != null) {
      alarm.cancel(false);
      alarm = null;
    }
  }

  /** Each cancel has a thread of its own, so that a server which hangs holds up no other. */
  private void stop(SqlState reason) {
    stopped = Objects.requireNonNullElse(stopped, reason);
    if (executing != null) {
      executing.stop(stopped);
    }
    for (Statement statement : running) {
      if (!cancelling.contains(statement)) {
        cancelling.add(statement);
        requireNonNull(workers).start(() -> sendCancel(statement));
      }
    }
  }

  private void sendCancel(Statement statement) {
    Jdbc.discard(statement::cancel);
    synchronized (this) {
      cancelling.remove(statement);
      notifyAll();
    }
  }

  /** Returns whether the condition came true in time. */
  private boolean awaitCancels(BooleanSupplier done) {
    long deadline = System.nanoTime() + CANCEL_PATIENCE.toNanos();
    try {
      while (!done.getAsBoolean() && System.nanoTime() - deadline < 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return done.getAsBoolean();
  }

  /** From now until {@link #finished}, a cancel reaches this statement. */
  public synchronized void starting(Statement statement) throws SQLException {
    check();
    running.add(statement);
  }

  /**
   * A cancel that is still on its way would hit the connection's next statement, or next borrower.
   */
  public synchronized void finished(Statement statement, ShardConnection connection) {
    running.remove(statement);
    if (!cancelling.isEmpty()
        && !connection.isBroken()
        && !awaitCancels(() -> !cancelling.contains(statement))) {
      connection.discard();
    }
  }

  public boolean isStopped() {
    return stopped != null;
  }

  public void check() throws SQLException {
    SqlState reason = stopped;
    if (reason != null) {
      throw explain(TimeLimits.stopError(reason));
    }
  }

  /**
   * An error that the timeout caused becomes an SQLTimeoutException, with its codes kept. One that
   * a cancel caused gets a state if it has none.
   */
  public SQLException explain(SQLException error) {
    Failure failure = Failure.of(error);
    if (stopped == SqlState.CANCELLED && error.getSQLState() == null) {
      return failure.raise(
          String.valueOf(error.getMessage()),
          SqlState.CANCELLED.code(),
          error.getErrorCode(),
          error);
    }
    if (stopped != SqlState.TIMED_OUT
        || (error instanceof SQLTimeoutException && failure.kind() != FailureKind.STOPPED)) {
      return error;
    }
    // An unanswered write may have taken effect, which the caller must learn.
    String message =
        "The statement was stopped after its time-out of "
            + timeoutSeconds
            + " s."
            + (failure.kind().isOutage() ? " " + error.getMessage() : "");
    return Classified.like(
        new SQLTimeoutException(
            message,
            Objects.requireNonNullElse(error.getSQLState(), SqlState.TIMED_OUT.code()),
            error.getErrorCode(),
            failure.kind() == FailureKind.STOPPED ? null : error),
        failure);
  }

  /** Makes the statement's results scrollable. */
  public void scroll() {
    scrolls = true;
  }

  public boolean scrolls() {
    return scrolls;
  }

  /**
   * Returns whether a physical result must stay open, since the application may come back to it.
   */
  boolean keepsOpen(ShardRows rows) {
    return kept != null && kept.add(rows);
  }

  /** Runs work, and adds to the list the physical results that it would have closed. */
  public void keepingOpen(List<ShardRows> results, SqlTask work) throws SQLException {
    kept = results;
    try {
      work.run();
    } finally {
      kept = null;
    }
  }

  /**
   * Runs statements on this one's behalf. Each result is whole, and is read before the next runs.
   */
  public <T extends @Nullable Object> T unlimited(SqlWork<T> work) throws SQLException {
    int fetched = fetchSize();
    long most = maxRows();
    setFetchSize(0);
    setMaxRows(0);
    try {
      return work.run();
    } finally {
      setFetchSize(fetched);
      setMaxRows(most);
    }
  }
}
