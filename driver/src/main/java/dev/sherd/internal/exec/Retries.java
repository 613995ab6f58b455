package dev.sherd.internal.exec;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.ShardErrors;
import dev.sherd.internal.cluster.StaleView;
import dev.sherd.internal.session.Control;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Starts a statement again, before it has any effect, if a stale cache or a dead connection failed
 * it.
 */
final class Retries {
  private static final int MOST_ATTEMPTS = 12;
  private static final int EAGER_ATTEMPTS = 3;
  private static final int RECONNECTS = 4;

  private final Engine engine;
  private final Session session;
  private final Cluster cluster;

  /** One try at a statement. */
  @FunctionalInterface
  interface Attempt<T extends @Nullable Object> {
    T run(Execution execution) throws SQLException;

    /** The execution of an earlier run, if nothing else uses it, for the first try to use again. */
    default @Nullable Execution spare() {
      return null;
    }
  }

  Retries(Engine engine, Session session) {
    this.engine = engine;
    this.session = session;
    this.cluster = session.cluster();
  }

  <T extends @Nullable Object> T run(Control control, Attempt<T> attempt) throws SQLException {
    session.startStatement();
    boolean opens = !session.hasJoined();
    Execution spare = attempt.spare();
    Freshness.Attempts attempts =
        spare == null ? new Freshness.Attempts() : spare.freshness.reset();
    while (true) {
      attempts.count++;
      long writes = session.writes();
      Execution execution = null;
      try {
        execution =
            spare != null && attempts.count == 1 && spare.renew()
                ? spare
                : engine.execution(control, attempts);
        return attempt.run(execution);
      } catch (SQLException e) {
        recover(e, execution, control, attempts, opens, writes);
      }
    }
  }

  /**
   * Returns if the statement is to be tried again, and otherwise throws what the application should
   * see.
   *
   * @param opens whether the statement is its transaction's first
   * @param writes the transaction's, before the try
   */
  private void recover(
      SQLException e,
      @Nullable Execution execution,
      Control control,
      Freshness.Attempts attempts,
      boolean opens,
      long writes)
      throws SQLException {
    boolean repeatable =
        execution != null && !execution.freshness.isSettled() && !session.inTransaction();
    if (ShardErrors.brokeLink(e) && repeatable && attempts.count < RECONNECTS && !isTimeout(e)) {
      return;
    }
    boolean frozen = e instanceof StaleView stale && stale.awaitsMove();
    // Nothing is lost by beginning a transaction anew at its first statement.
    boolean restarted =
        opens
            && (frozen
                || (cluster.backend().has(Backend.Trait.SERVER)
                    && (e instanceof StaleView || isMissing(e))))
            && session.restart();
    if (frozen
        && execution != null
        && !session.hasJoined()
        && execution.freshness.awaitsNewCatalog(control)) {
      return;
    }
    // Without a savepoint to go back to, what the try did or broke cannot be taken back.
    boolean spoiled =
        frozen
            || (cluster.backend().has(Backend.Trait.ERROR_ABORTS_TRANSACTION)
                && session.hasJoined()
                && (ShardErrors.shardOf(e) >= 0 || session.writes() > writes));
    boolean stale =
        e instanceof StaleView
            || (execution != null && !control.isStopped() && wasStale(e, execution, spoiled));
    if (stale && !spoiled && attempts.count < MOST_ATTEMPTS && !session.isLost()) {
      if (attempts.count > EAGER_ATTEMPTS && !session.hasJoined()) {
        // A new catalog reaches the shards one by one, and this one may be the last.
        LockSupport.parkNanos(1_000_000L * attempts.count * attempts.count);
      }
      control.clearWarnings();
      return;
    }
    boolean retry =
        stale
            || (SqlState.ROLLED_BACK.matches(e)
                && ShardErrors.shardOf(e) < 0
                && session.mayHoldLocks());
    throw control.explain(retry ? session.retryable(e) : session.failed(e, restarted));
  }

  private boolean isMissing(SQLException error) {
    return ShardErrors.shardOf(error) >= 0
        && cluster.backend().classify(error) == Failure.MISSING_OBJECT;
  }

  private static boolean isTimeout(@Nullable Throwable error) {
    return error != null
        && (error instanceof SocketTimeoutException || isTimeout(error.getCause()));
  }

  /** Whether the error came from a catalog or partitions that another connection has changed. */
  private boolean wasStale(SQLException error, Execution execution, boolean spoiled) {
    int shard = ShardErrors.shardOf(error);
    boolean suspect =
        shard >= 0 ? isMissing(error) : String.valueOf(error.getSQLState()).matches("(42|0A).*");
    try {
      if (shard > 0
          && !suspect
          && !ShardErrors.brokeLink(error)
          && String.valueOf(error.getSQLState()).matches("(08|3D).*")) {
        return execution.freshness.hasLeft(shard);
      }
      return suspect
          && !(spoiled && session.view().usesOwnLinks())
          && execution.freshness.wasStale(shard >= 0 ? shard : session.homeShard());
    } catch (SQLException unknown) {
      error.addSuppressed(unknown);
      return false;
    }
  }
}
