package dev.sherd.internal.backend;

import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** How one database runs DDL and maintenance statements. */
public interface DdlRules {
  /** How DDL relates to transactions, which decides how a change reaches all shards or none. */
  enum Mode {
    /** A rollback undoes DDL, and the schema lock is the write lock of a file's transaction. */
    FILE_TRANSACTION,
    /** A rollback undoes DDL, and a connection can keep the schema lock between transactions. */
    SERVER_TRANSACTION,
    /** DDL commits the open transaction, and then itself. */
    AUTO_COMMIT
  }

  /** Where a maintenance statement runs. */
  enum Route {
    /** Any shard can answer it. */
    ONE_SHARD,
    /** It changes the connection to one shard, which the session must then keep. */
    ONE_CONNECTION,
    EVERY_SHARD,
    /** It stores something on every shard, which commits as a schema change does. */
    EVERY_SHARD_AS_DDL,
    /** The backend commits the open transaction before it. */
    EVERY_SHARD_AFTER_COMMIT,
    /** No commit may be unfinished while it runs. */
    EVERY_SHARD_BETWEEN_COMMITS
  }

  Mode mode();

  /** For ANALYZE, VACUUM, PRAGMA and the like, unless the statement is a {@link #setting}. */
  Route route(Tokens statement) throws SQLException;

  /** What a maintenance statement sets on its connection; null if it sets nothing. */
  default @Nullable Setting setting(Tokens statement) throws SQLException {
    return null;
  }

  /** Whether a maintenance statement sets something that the next commit or rollback resets. */
  default boolean setsForTransaction(Tokens statement) throws SQLException {
    return false;
  }

  /** Whether the backend refuses this DDL inside a transaction. */
  default boolean runsOutsideTransactions(Tokens ddl) {
    return false;
  }

  /** Whether CREATE TABLE ... AS reports its rows as its update count. */
  default boolean countsCreatedRows() {
    return true;
  }

  /** Whether the backend has its own CHECK TABLE and REPAIR TABLE, which commit first. */
  default boolean hasCheckTable() {
    return false;
  }

  /** The keyword that lets CREATE INDEX and DROP INDEX run beside writers, and then a space. */
  default String concurrently() {
    return "";
  }
}
