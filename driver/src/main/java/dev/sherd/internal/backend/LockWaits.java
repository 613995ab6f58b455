package dev.sherd.internal.backend;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A server's account of which connection waits for which. */
public interface LockWaits {
  /**
   * One connection waits for a lock that another holds, or is ahead in line for.
   *
   * @param certain false if the server leaves open which of several connections that is
   */
  record Wait(long waiter, long blocker, boolean certain) {}

  /**
   * The waits at one moment.
   *
   * @param stamp equal for two views only if the server gave its cached answer again
   */
  record View(List<Wait> waits, String stamp) {}

  long connectionId(Connection connection) throws SQLException;

  /** Whether this user may see them. */
  boolean areVisible(Connection connection) throws SQLException;

  /** Call it in auto-commit mode. */
  View read(Connection connection) throws SQLException;

  /** Fails the statement that another connection of this user is running. */
  void cancel(Connection connection, long id) throws SQLException;

  /** A query that makes a transaction with only shared locks known; null if none is needed. */
  default @Nullable String identifying() {
    return null;
  }

  /** Whether the server ends a deadlock of its own at once, so that applications count on it. */
  default boolean detectsAtOnce() {
    return false;
  }
}
