package dev.sherd.internal.backend;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What a kind of server offers to transactions that span shards. */
public interface ServerCommits {
  /** Whether a transaction must be made a branch before its first statement. */
  boolean startsBranchesEarly();

  /** Why they cannot be atomic, naming the setting to change; null if they can. */
  @Nullable String obstacle(Connection connection) throws SQLException;

  ServerGate gate(Storage storage);

  LockWaits waits();

  Replication replication();

  /** The connection is to that shard. */
  Branches branches(Connection connection, String cluster, int shard) throws SQLException;

  /** An INSERT or UPDATE, changed so that the commit of its transaction waits for the disk. */
  default String durably(String write) {
    return write;
  }

  /** Between an INSERT's values and its assignments to the row that has the key already. */
  String onDuplicate(String keyColumn);

  /**
   * Bounds the lock waits of an application's transaction, unless its own bound is lower. A wait
   * that runs out is {@link FailureKind#LOCK_TIMEOUT}.
   */
  void limitWaits(Connection connection, Duration longest) throws SQLException;

  /** A statement that keeps writers out of a table until the transaction ends. */
  String blockWriters(String quotedName);

  /** The JDBC isolation level under which {@link #blockWriters} works. */
  default int isolationToBlockWriters() {
    return Connection.TRANSACTION_READ_COMMITTED;
  }

  /** Undoes {@link #limitWaits}, where the end of the transaction does not. */
  default void liftLimit(Connection connection) throws SQLException {}
}
