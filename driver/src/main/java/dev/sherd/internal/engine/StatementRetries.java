package dev.sherd.internal.engine;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.Freshness;
import dev.sherd.internal.exec.ReadView;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.session.SnapshotPolicy;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.TransactionManager;
import dev.sherd.internal.transaction.TransactionState;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Starts a statement again, before it has any effect, if a stale cache or a dead connection failed
 * it. Any other failure is told to the transaction.
 */
final class StatementRetries {
  private final Engine engine;
  private final Session session;
  private final TransactionManager transactions;
  private final TransactionRules rules;

  /** The latest error of a read that went to a connection outside the transaction. */
  private @Nullable SQLException failedAside;

  StatementRetries(Engine engine, Session session) {
    this.engine = engine;
    this.session = session;
    this.transactions = session.transactions();
    this.rules = session.cluster().backend().transactions();
  }

  <T extends @Nullable Object> T run(StatementControl control, SqlEngine.Attempt<T> attempt)
      throws SQLException {
    session.startStatement();
    boolean first = !transactions.hasJoined();
    boolean alone = !transactions.inTransaction();
    StatementContext spare = attempt.spare();
    Freshness.Attempts attempts =
        spare == null ? new Freshness.Attempts() : spare.freshness().reset();
    while (true) {
      int number = attempts.next();
      long writes = transactions.writes();
      StatementContext context = null;
      try {
        context =
            spare != null && number == 1 && spare.renew(control)
                ? spare
                : engine.newContext(control, attempts);
        return attempt.run(context);
      } catch (SQLException e) {
        SQLException error = releaseView(context, e, first);
        if (Failure.kindOf(error) == FailureKind.TORN_READ) {
          rereadOrThrow(error, control, attempts, first);
        } else if (!control.isStopped() && session.replicas().fallsBackAfter(error, first)) {
          if (first) {
            restart();
          }
          control.clearWarnings();
        } else if (!reconnects(Failure.of(error), context, control, number, first)
            && !(alone && rerunsAfterDeadlock(error, context, control, number))) {
          replanOrThrow(error, context, control, attempts, first, writes);
        }
        session.limits().needsEveryShard();
      } finally {
        Jdbc.discard(context == null ? null : context.usedView());
      }
    }
  }

  /** Opens the gates before any wait. Returns the error as the transaction is to see it. */
  private SQLException releaseView(
      @Nullable StatementContext context, SQLException error, boolean first) {
    ReadView view = context == null ? null : context.usedView();
    if (view == null) {
      return error;
    }
    Failure failure = Failure.of(error);
    boolean aside = failure.fromShard() && view.readAside(failure.shard());
    SQLException explained = view.explain(error);
    view.close();
    if (!explained.equals(error)) {
      if (failure.fromShard() && !aside && transactions.participant(failure.shard()) != null) {
        // The shard may have aborted its part, and only a first statement can start that again.
        if (first) {
          restart();
        } else {
          transactions.abortIfErrorsDo(error);
        }
      }
      return explained;
    }
    if (aside && failure.kind() == FailureKind.CONFLICT) {
      // Only the statement's own snapshot was too old.
      return view.torn();
    }
    failedAside = aside ? error : null;
    return error;
  }

  private void rereadOrThrow(
      SQLException error, StatementControl control, Freshness.Attempts attempts, boolean first)
      throws SQLException {
    control.check();
    if (!attempts.torn().isPromising()
        || transactions.state() == TransactionState.FAILED
        || transactions.state() == TransactionState.ROLLED_BACK) {
      throw transactions.rollBackForRetry(error);
    }
    if (first && session.snapshots().scope() == SnapshotPolicy.Scope.SHARD) {
      // Its shards would keep the snapshots that disagree.
      restart();
    }
    attempts.discount();
    control.clearWarnings();
  }

  /**
   * Sherd's checks of constraints take locks that one database would not, and so do a move's
   * renames, which can deadlock with a plain query of several shards. An auto-commit statement that
   * deadlocks on those has been rolled back whole, so no one need learn of it.
   */
  private static boolean rerunsAfterDeadlock(
      SQLException error,
      @Nullable StatementContext context,
      StatementControl control,
      int attempt) {
    Failure failure = Failure.of(error);
    return failure.kind() == FailureKind.CONFLICT
        && failure.fromShard()
        && context != null
        && (context.footprint().hasDependents() || isPlainQuery(context.footprint()))
        && !control.isStopped()
        && RetryPolicy.RERUN.allowsAfter(attempt);
  }

  private static boolean isPlainQuery(Footprint footprint) {
    return footprint.kind() == Footprint.Kind.QUERY && !footprint.callsUserCode();
  }

  /** A read can go to another connection, if its transaction loses nothing by starting again. */
  private boolean reconnects(
      Failure failure,
      @Nullable StatementContext context,
      StatementControl control,
      int attempt,
      boolean first)
      throws SQLException {
    boolean repeatable =
        first
            && (context == null || !context.freshness().isSettled())
            && !control.isStopped()
            && transactions.state() != TransactionState.ROLLED_BACK
            && RetryPolicy.RECONNECT.allowsAfter(attempt)
            && (RetryPolicy.RECONNECT.cures(failure.kind()) || session.home().canAvoid(failure));
    if (repeatable) {
      restart();
      session.startStatement();
    }
    return repeatable;
  }

  private boolean restart() {
    boolean joined = transactions.restart();
    session.view().forgetSnapshot();
    return joined;
  }

  /**
   * Returns if the statement is to be tried again, and otherwise throws what the application should
   * see.
   *
   * @param first whether the statement is its transaction's first
   * @param writes the transaction's, before the try
   */
  private void replanOrThrow(
      SQLException error,
      @Nullable StatementContext context,
      StatementControl control,
      Freshness.Attempts attempts,
      boolean first,
      long writes)
      throws SQLException {
    Failure failure = Failure.of(error);
    boolean knownStale = RetryPolicy.REPLAN.cures(failure.kind());
    boolean frozen = error instanceof StaleCatalogException stale && stale.awaitsMove();
    // A transaction loses nothing by beginning anew at its first statement, and it sheds a server's
    // old snapshot and aborted state. A file's transaction would only lose its place as the writer.
    boolean restarted =
        first
            && (frozen
                || (session.cluster().backend().locksRows() && (knownStale || isMissing(failure))))
            && restart();
    if (frozen && context != null && !transactions.hasJoined()) {
      session.releaseUnused();
      if (context.freshness().awaitsNewCatalog(control)) {
        return;
      }
    }
    // Without a savepoint to go back to, what the try did or broke cannot be taken back.
    boolean spoiled =
        frozen
            || (rules.errorsAbort()
                && transactions.hasJoined()
                && ((failure.fromShard() && !error.equals(failedAside))
                    || transactions.writes() > writes));
    boolean stale =
        knownStale
            || (context != null && !control.isStopped() && wasStale(error, context, spoiled));
    if (stale
        && !spoiled
        && RetryPolicy.REPLAN.allowsAfter(attempts.count())
        && transactions.state() != TransactionState.ROLLED_BACK) {
      if (!transactions.hasJoined()) {
        RetryPolicy.REPLAN.pause(attempts.count());
      }
      control.clearWarnings();
      return;
    }
    boolean ownConflict = failure.kind() == FailureKind.CONFLICT && !failure.fromShard();
    if (stale || (ownConflict && transactions.mayHoldLocks())) {
      throw control.explain(transactions.rollBackForRetry(error));
    }
    if (restarted || error.equals(failedAside) || isOwnDataError(error)) {
      // The connection that raised the error is not in it, but one database's transaction would be
      // aborted.
      transactions.abortIfErrorsDo(error);
    }
    throw control.explain(transactions.failed(error));
  }

  /** Whether Sherd has raised what one database would raise for these values. */
  private static boolean isOwnDataError(SQLException error) {
    Failure failure = Failure.of(error);
    return !failure.fromShard()
        && (failure.kind() == FailureKind.BAD_DATA
            || failure.kind() == FailureKind.CONSTRAINT
            || SqlState.SEVERAL_ROWS.matches(error));
  }

  private static boolean isMissing(Failure failure) {
    return failure.fromShard() && failure.kind() == FailureKind.MISSING_OBJECT;
  }

  /** Whether the error came from a catalog or partitions that another connection has changed. */
  private boolean wasStale(SQLException error, StatementContext context, boolean spoiled) {
    Failure failure = Failure.of(error);
    FailureKind kind = failure.kind();
    boolean suspect =
        failure.fromShard()
            ? isMissing(failure)
            : kind.isMalformed() || kind == FailureKind.UNSUPPORTED;
    try {
      if (kind == FailureKind.UNREACHABLE || kind == FailureKind.CANNOT_CONNECT) {
        return context.freshness().hasLeft(failure.shard());
      }
      return suspect
          && !(spoiled && session.view().usesOwnConnections())
          && context
              .freshness()
              .wasStale(failure.fromShard() ? failure.shard() : session.home().shard());
    } catch (SQLException unknown) {
      error.addSuppressed(unknown);
      return false;
    }
  }
}
