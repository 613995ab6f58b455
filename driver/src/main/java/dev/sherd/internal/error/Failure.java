package dev.sherd.internal.error;

import dev.sherd.internal.sql.SqlState;
import java.io.Serializable;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * An error, classified. A backend's error gets this once, where it leaves its connection, and every
 * later decision reads it instead of the error's codes or text.
 *
 * @param shard the one that raised it, or {@link #OWN}
 * @param key the unique key that a {@link FailureKind#DUPLICATE_KEY} broke, if the backend tells
 */
public record Failure(FailureKind kind, int shard, @Nullable String key) implements Serializable {
  /** In place of a shard, for an error that Sherd raised itself. */
  public static final int OWN = -1;

  public Failure(FailureKind kind, int shard) {
    this(kind, shard, null);
  }

  /** An error that was never classified is Sherd's own, and its SQLState tells its kind. */
  public static Failure of(SQLException error) {
    return error instanceof Classified classified
        ? classified.failure()
        : new Failure(FailureKind.ofState(error.getSQLState()), OWN);
  }

  public static FailureKind kindOf(SQLException error) {
    return of(error).kind;
  }

  public boolean fromShard() {
    return shard != OWN;
  }

  /** An exception that carries this failure, of the subclass that JDBC assigns to its state. */
  public SQLException raise(
      String message, @Nullable String state, int vendorCode, @Nullable Throwable cause) {
    return Classified.like(SqlState.exception(message, state, vendorCode, cause), this);
  }
}
