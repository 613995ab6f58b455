package dev.sherd.internal.transaction;

import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.commit.CommitProtocol;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.error.StaleCatalogException;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Gives one statement the transaction or savepoint that it needs in order to be all or nothing. */
public final class StatementAtomicity {
  private final TransactionManager transactions;
  private final TransactionRules rules;
  private final CommitProtocol commits;

  /** Whether a failure undoes the whole statement, so that its parts need no savepoints. */
  private boolean enclosed;

  public StatementAtomicity(TransactionManager transactions, TransactionServices services) {
    this.transactions = transactions;
    this.rules = services.rules();
    this.commits = services.commits();
  }

  /**
   * Runs work that may need several statements, so that a failure leaves nothing of it. Where
   * errors abort a transaction, that is how it does so.
   */
  public <T> T atomically(SqlWork<T> work) throws SQLException {
    if (enclosed || !transactions.inTransaction() || !rules.errorsAbort()) {
      return undoably(work);
    }
    Transaction current = transactions.open();
    long before = current.writes();
    WrittenShards written = current.written();
    try {
      return work.run();
    } catch (SQLException e) {
      if (current.writes() > before && Failure.kindOf(e) != FailureKind.TORN_READ) {
        transactions.abortIfErrorsDo(e);
      } else if (current.writes() == before) {
        current.forgetWritesSince(written);
      }
      throw e;
    }
  }

  /** As {@link #atomically}, but the transaction survives a refusal on every backend. */
  public <T> T undoably(SqlWork<T> work) throws SQLException {
    if (enclosed) {
      return work.run();
    }
    if (!transactions.inTransaction()) {
      return inOwnTransaction(Transaction.Scope.STATEMENT, work);
    }
    Transaction current = transactions.open();
    return !current.hasJoined() && rules.savepointsAreCostly()
        ? asFirst(current, work)
        : underSavepoint(current, work);
  }

  /** Runs work in the open transaction, and takes it back if it fails, whatever encloses it. */
  public <T extends @Nullable Object> T underSavepoint(SqlWork<T> work) throws SQLException {
    return underSavepoint(transactions.open(), work);
  }

  /** As {@link #atomically}, for work that goes on after no failure of its parts. */
  public <T> T asOneStatement(SqlWork<T> work) throws SQLException {
    return enclosed
        ? work.run()
        : atomically(
            () -> {
              enclosed = true;
              try {
                return work.run();
              } finally {
                enclosed = false;
              }
            });
  }

  /** Whether what runs now is part of {@link #asOneStatement}. */
  public boolean isEnclosed() {
    return enclosed;
  }

  /** As {@link #atomically}, for work that writes just one shard. */
  public <T> T atomicallyOnOneShard(SqlWork<T> work) throws SQLException {
    return transactions.inTransaction()
        ? atomically(work)
        : inOwnTransaction(Transaction.Scope.ONE_SHARD_STATEMENT, work);
  }

  /**
   * Runs work that sends one write to one shard. It keeps what the shard would keep of a failed
   * write in auto-commit mode, as under SQLite's OR FAIL.
   */
  public <T> T writeOnce(int shard, SqlWork<T> work) throws SQLException {
    if (transactions.inTransaction() || !commits.mayFallBehind(shard)) {
      return work.run();
    }
    return atomicallyOnOneShard(
        () -> {
          try {
            return work.run();
          } catch (SQLException e) {
            keepWhatIsLeft(e);
            throw e;
          }
        });
  }

  private void keepWhatIsLeft(SQLException error) throws StaleCatalogException {
    try {
      if (transactions.inTransaction() && !transactions.open().wasEndedBy(error)) {
        transactions.commitIfOpen();
      }
    } catch (StaleCatalogException behind) {
      throw behind;
    } catch (SQLException nothingLeft) {
      error.addSuppressed(nothingLeft);
    }
  }

  /**
   * Runs a statement before which the backend commits by itself. Left to that, each shard would
   * commit alone.
   */
  public <T> T afterCommit(SqlWork<T> work) throws SQLException {
    transactions.commitIfOpen();
    boolean before = transactions.autoCommit();
    transactions.setAutoCommit(true);
    try {
      return work.run();
    } finally {
      transactions.setAutoCommit(before);
    }
  }

  private <T> T inOwnTransaction(Transaction.Scope scope, SqlWork<T> work) throws SQLException {
    transactions.open(scope);
    try {
      T result = work.run();
      transactions.commitIfOpen();
      return result;
    } finally {
      transactions.rollbackIfOpen();
    }
  }

  /** With nothing before it to keep, a failure can roll the shards back, and needs no savepoint. */
  private <T> T asFirst(Transaction current, SqlWork<T> work) throws SQLException {
    try {
      return work.run();
    } catch (SQLException | RuntimeException e) {
      if (transactions.isLive(current)) {
        if (e instanceof SQLException cause && current.wasEndedBy(cause)) {
          transactions.lose(cause);
        } else {
          transactions.undoShards(current);
        }
      }
      throw e;
    }
  }

  private <T extends @Nullable Object> T underSavepoint(Transaction current, SqlWork<T> work)
      throws SQLException {
    int position = transactions.savepoint(current, "");
    try {
      T result = work.run();
      if (transactions.isLive(current)) {
        current.participants().release(position);
      }
      return result;
    } catch (SQLException | RuntimeException e) {
      try {
        if (transactions.isLive(current)) {
          transactions.rollbackTo(current, position);
          current.participants().release(position);
        }
      } catch (SQLException gone) {
        e.addSuppressed(gone);
        transactions.lose(e instanceof SQLException cause ? cause : gone);
      }
      throw e;
    }
  }
}
