package dev.sherd.internal.transaction;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Where a logical connection's transaction stands. */
public enum TransactionState {
  /** There is none. With auto-commit off, the next statement begins one. */
  IDLE,
  ACTIVE,
  /** An error has aborted it. The shards still hold their parts, so a savepoint can mend it. */
  FAILED,
  /** An error has rolled it back on every shard, and the application has yet to end it. */
  ROLLED_BACK;

  /** What can happen to a transaction. */
  enum Event {
    BEGIN,
    /** An error, on a backend where errors abort the transaction. */
    ABORT,
    /** Some shard's part is gone, so all were rolled back. */
    LOSE,
    /** Its work was taken back, to a savepoint or to the start, and it goes on. */
    REWIND,
    /** A commit or a rollback. */
    END
  }

  /**
   * The next state.
   *
   * @throws IllegalStateException if the event cannot happen in this one
   */
  TransactionState after(Event event) {
    TransactionState next =
        switch (event) {
          case BEGIN -> this == IDLE ? ACTIVE : null;
          case ABORT -> this == IDLE ? null : this == ACTIVE ? FAILED : this;
          case LOSE -> this == IDLE ? null : ROLLED_BACK;
          case REWIND -> this == ACTIVE || this == FAILED ? ACTIVE : null;
          case END -> IDLE;
        };
    if (next == null) {
      throw new IllegalStateException(event + " cannot happen to a transaction that is " + this);
    }
    return next;
  }

  /**
   * What a statement or a commit gets in this state; null if it may run.
   *
   * @param cause the error that led here
   */
  @Nullable SQLException refusal(@Nullable SQLException cause) {
    return switch (this) {
      case IDLE, ACTIVE -> null;
      case FAILED ->
          SqlState.TRANSACTION_FAILED.error(
              "The current transaction is aborted, and commands are ignored until it is rolled"
                  + " back.",
              cause);
      case ROLLED_BACK ->
          SqlState.ROLLED_BACK.error(
              "The transaction was rolled back on every shard by an earlier error. Call rollback()"
                  + " and run it again. The error: "
                  + requireNonNull(cause).getMessage(),
              cause);
    };
  }
}
