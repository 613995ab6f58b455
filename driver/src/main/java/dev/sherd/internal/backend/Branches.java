package dev.sherd.internal.backend;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A server's own two-phase commit, for one shard of one cluster. A branch is that shard's part of a
 * transaction; once it is prepared, it outlives its connection and a crash of the server.
 */
public interface Branches {
  /** Makes the connection's next transaction a branch, where that must be said beforehand. */
  default void start(Connection connection, BranchId id) throws SQLException {}

  /** The statements that prepare it. Afterwards the connection can only {@link #finish}. */
  List<String> preparing(Connection connection, BranchId id);

  /** A query that waits for the branches which are prepared now; null if there is none. */
  default @Nullable String awaitingPrepared() {
    return null;
  }

  /** Commits a branch that was started and is not prepared. */
  default void commitUnprepared(Connection connection, BranchId id) throws SQLException {
    connection.commit();
  }

  /** Rolls back a branch that was started and is not prepared. */
  default void rollbackUnprepared(Connection connection, BranchId id) throws SQLException {
    connection.rollback();
  }

  /**
   * Commits or rolls back a prepared branch.
   *
   * @return false if there is no such branch, or another connection has it
   */
  boolean finish(Connection connection, BranchId id, boolean commit) throws SQLException;

  /** The prepared branches of this cluster on this shard, and no others. */
  List<BranchId> prepared(Connection connection) throws SQLException;
}
