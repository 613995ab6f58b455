package dev.sherd.internal.backend;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How one database's transactions behave, which Sherd reproduces over all the shards. */
public interface TransactionRules {
  /** What BEGIN does inside a transaction. */
  enum NestedBegin {
    COMMITS,
    FAILS,
    DOES_NOTHING
  }

  /** Which rows a write or a locking read finds under REPEATABLE READ. */
  enum WritesSee {
    /** Only those of the snapshot, so another transaction's new row stays hidden. */
    SNAPSHOT,
    /** The latest, although a plain read beside it sees the snapshot. It locks gaps too. */
    LATEST_ROWS,
    /** There is no difference: a transaction can write only while its snapshot is the latest. */
    BOTH
  }

  NestedBegin nestedBegin();

  WritesSee writesSee();

  /** Whether any error fails the whole transaction, and not just its statement. */
  default boolean errorsAbort() {
    return false;
  }

  /** After an error with auto-commit off: whether the backend has rolled the transaction back. */
  default boolean wasRolledBack(Connection connection, SQLException error) {
    return false;
  }

  /** Whether a rollback takes a SET back. If so, SET LOCAL lasts for the transaction only. */
  default boolean settingsAreTransactional() {
    return false;
  }

  /** Whether a setting holds at once and for good, even if it is made inside a transaction. */
  default boolean settingsIgnoreTransactions() {
    return false;
  }

  /** Whether SET TRANSACTION outside a transaction describes the next one. */
  default boolean optionsWaitForTransaction() {
    return false;
  }

  /** Drops the options of a transaction that was described, and may never have begun. */
  default void forgetOptions(Connection connection) throws SQLException {}

  /**
   * Whether SAVEPOINT begins a transaction if there is none. If so, COMMIT and ROLLBACK fail
   * without one.
   */
  default boolean savepointBegins() {
    return false;
  }

  /** Whether a savepoint slows the writes after it, so that it is better done without. */
  default boolean savepointsAreCostly() {
    return false;
  }

  /** Whether a deferred constraint can make a commit wait for a lock. */
  default boolean commitsWaitForLocks() {
    return false;
  }

  /** Whether a transaction can DECLARE a cursor, which keeps the snapshot of that moment. */
  default boolean hasCursors() {
    return false;
  }

  /** Whether the backend's driver can send several statements in one round trip. */
  default boolean pipelines() {
    return false;
  }

  /**
   * The statement by which the driver would begin a transaction on this connection. Null unless
   * that can share a round trip with the end of the transaction before it.
   */
  default @Nullable String beginning(Connection connection) throws SQLException {
    return null;
  }

  /** Whether a query can run a user's code, which may write, without naming that code. */
  default boolean hasHiddenCode(Connection connection) throws SQLException {
    return true;
  }

  /**
   * A query that counts those of the tables that were emptied or rewritten after the connection
   * took its snapshot, which then silently shows none of their rows. Null if that cannot happen.
   */
  default @Nullable String countingHidden(Set<String> tables) {
    return null;
  }

  /** Raises now what a deferred constraint would raise at the commit. */
  default void checkDeferred(Connection connection) throws SQLException {}
}
