package dev.sherd.internal.session;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.StaleView;
import java.sql.SQLException;

/** Gives one statement the transaction or savepoint that it needs in order to be all or nothing. */
public final class Scopes {
  private final Session session;
  private final Cluster cluster;

  /**
   * Whether the transaction is one statement's, which needs no turn among the writers of several
   * shards.
   */
  private boolean lone;

  /** Whether a failure undoes the whole statement, so that its parts need no savepoints. */
  private boolean enclosed;

  Scopes(Session session, Cluster cluster) {
    this.session = session;
    this.cluster = cluster;
  }

  public boolean isLone() {
    return lone;
  }

  /**
   * Runs work that may need several statements, so that a failure leaves nothing of it.
   *
   * @param undoable whether the transaction must survive a refusal even where errors abort it
   */
  public <T> T atomically(boolean undoable, Session.Work<T> work) throws SQLException {
    if (enclosed) {
      return work.run();
    }
    if (!session.inTransaction()) {
      return inOwnTransaction(
          new Transaction(cluster, session.view(), session.settings().commitMode(), true), work);
    }
    Transaction current = session.begin();
    boolean aborts = cluster.backend().has(Backend.Trait.ERROR_ABORTS_TRANSACTION);
    if (aborts && !undoable) {
      long before = current.writes();
      Writers writers = current.writers();
      try {
        return work.run();
      } catch (SQLException e) {
        if (current.writes() > before) {
          current.fail(e);
        } else {
          current.forgetWritersSince(writers);
        }
        throw e;
      }
    }
    return !session.hasJoined() && !cluster.backend().has(Backend.Trait.SERVER)
        ? asFirst(current, work)
        : underSavepoint(current, work);
  }

  /**
   * With nothing before it to keep, it needs no savepoint, for which SQLite would fill temporary
   * files.
   */
  private <T> T asFirst(Transaction current, Session.Work<T> work) throws SQLException {
    try {
      return work.run();
    } catch (SQLException | RuntimeException e) {
      if (session.isIn(current) && !current.isLost()) {
        if (e instanceof SQLException cause && current.wasEndedBy(cause)) {
          current.lose(cause);
        } else {
          current.undoShards();
        }
      }
      throw e;
    }
  }

  /** As {@link #atomically}, for work that goes on after no failure of its parts. */
  public <T> T asOneStatement(Session.Work<T> work) throws SQLException {
    return enclosed
        ? work.run()
        : atomically(
            false,
            () -> {
              enclosed = true;
              try {
                return work.run();
              } finally {
                enclosed = false;
              }
            });
  }

  /** As {@link #atomically}, for work that writes just one shard. */
  public <T> T atomicallyOnOneShard(Session.Work<T> work) throws SQLException {
    if (session.inTransaction()) {
      return atomically(false, work);
    }
    lone = true;
    try {
      return inOwnTransaction(
          new Transaction(cluster, session.view(), session.settings().commitMode(), false), work);
    } finally {
      lone = false;
    }
  }

  /**
   * Runs work that sends one write to one shard. It keeps what the shard would keep of a failed
   * write in auto-commit mode, as under SQLite's OR FAIL.
   */
  public <T> T writeOnce(int shard, Session.Work<T> work) throws SQLException {
    if (session.inTransaction() || !cluster.commits().mayFallBehind(shard)) {
      return work.run();
    }
    return atomicallyOnOneShard(
        () -> {
          try {
            return work.run();
          } catch (SQLException e) {
            try {
              session.end(!session.begin().wasEndedBy(e));
            } catch (StaleView behind) {
              throw behind;
            } catch (SQLException nothingLeft) {
              e.addSuppressed(nothingLeft);
            }
            throw e;
          }
        });
  }

  /**
   * Runs a statement before which the backend commits by itself. Left to that, each shard would
   * commit alone.
   */
  public <T> T afterCommit(Session.Work<T> work) throws SQLException {
    session.end(true);
    boolean before = session.autoCommit();
    session.setAutoCommit(true);
    try {
      return work.run();
    } finally {
      session.setAutoCommit(before);
    }
  }

  private <T> T inOwnTransaction(Transaction own, Session.Work<T> work) throws SQLException {
    session.begin(own);
    try {
      T result = work.run();
      session.end(true);
      return result;
    } finally {
      session.end(false);
    }
  }

  private <T> T underSavepoint(Transaction current, Session.Work<T> work) throws SQLException {
    current.savepoint("");
    int position = current.find("");
    try {
      T result = work.run();
      current.release(position);
      return result;
    } catch (SQLException | RuntimeException e) {
      try {
        if (session.isIn(current) && !current.isLost()) {
          current.rollbackTo(position);
          current.release(position);
        }
      } catch (SQLException gone) {
        e.addSuppressed(gone);
        current.lose(e instanceof SQLException cause ? cause : gone);
      }
      throw e;
    }
  }
}
