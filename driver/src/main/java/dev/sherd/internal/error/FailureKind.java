package dev.sherd.internal.error;

import dev.sherd.internal.sql.SqlState;
import org.jspecify.annotations.Nullable;

/** What an error means to Sherd, whichever backend raised it. */
public enum FailureKind {
  /** A table, column, index or constraint does not exist, so the cached catalog may be stale. */
  MISSING_OBJECT,
  /** A table, column, index or constraint of that name exists already. */
  DUPLICATE_OBJECT,
  DUPLICATE_KEY,
  FOREIGN_KEY,
  /** Any other constraint. */
  CONSTRAINT,
  BAD_DATA,
  /** A row was sent to a distributed table's empty stand-in. */
  STAND_IN,
  /** The statement has a syntax error or names an unknown column. */
  UNREADABLE,

  /** The statement names a table that Sherd cannot find. */
  UNKNOWN_TABLE,

  /** The statement breaks any other rule of SQL. */
  MALFORMED,
  UNSUPPORTED,
  PAST_LIMIT,
  READ_ONLY,
  /** The statement was routed by a catalog that has since changed. */
  STALE_CATALOG,
  /** Another transaction committed while the statement read its shards, and may show in part. */
  TORN_READ,
  /** A deadlock, or a snapshot that is too old: only a new transaction can succeed. */
  CONFLICT,
  LOCK_TIMEOUT,
  /** It was cancelled, or ran out of time, before a shard was sent it. */
  STOPPED,
  /** A connection that had been working broke, so a new one may well succeed. */
  CONNECTION_LOST,
  /** A server did not answer within the caller's time limit. The connection is closed. */
  NO_RESPONSE,
  /** A server could not be reached. */
  UNREACHABLE,
  /** A database was reached and cannot be used, for a wrong password or a missing file, say. */
  CANNOT_CONNECT,
  /** No connection came free under {@code sherd.maxConnectionsPerShard}. */
  POOL_EXHAUSTED,
  /** A commit may or may not have happened. */
  IN_DOUBT,
  OTHER;

  /** By the classes of SQLState that the standard defines. */
  public static FailureKind ofState(@Nullable String state) {
    if (state == null || state.length() < 2) {
      return OTHER;
    }
    return switch (state.substring(0, 2)) {
      case "08" -> SqlState.COMMIT_UNKNOWN.code().equals(state) ? IN_DOUBT : CANNOT_CONNECT;
      case "0A" -> UNSUPPORTED;
      case "22" -> BAD_DATA;
      case "23" -> state.equals("23503") ? FOREIGN_KEY : CONSTRAINT;
      case "40" -> CONFLICT;
      case "42" ->
          switch (state) {
            case "42601", "42703" -> UNREADABLE;
            case "42P01" -> UNKNOWN_TABLE;
            default -> MALFORMED;
          };
      case "54" -> PAST_LIMIT;
      default -> OTHER;
    };
  }

  /** Whether the physical connection that raised it is of no more use. */
  public boolean breaksConnection() {
    return this == CONNECTION_LOST || this == NO_RESPONSE;
  }

  /** Whether the statement is not valid, at least under the catalog that was used. */
  public boolean isMalformed() {
    return this == UNREADABLE || this == UNKNOWN_TABLE || this == MALFORMED;
  }

  /** Whether a shard is out of reach, for now at least. */
  public boolean isOutage() {
    return switch (this) {
      case CONNECTION_LOST, NO_RESPONSE, UNREACHABLE, CANNOT_CONNECT, POOL_EXHAUSTED, IN_DOUBT ->
          true;
      default -> false;
    };
  }

  /** Whether another transaction or a schema change came in the way. */
  public boolean isContention() {
    return this == CONFLICT || this == LOCK_TIMEOUT || this == STALE_CATALOG || this == TORN_READ;
  }
}
