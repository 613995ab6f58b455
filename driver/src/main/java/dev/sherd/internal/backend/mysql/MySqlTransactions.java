package dev.sherd.internal.backend.mysql;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.error.Failure;
import java.sql.Connection;
import java.sql.SQLException;

/** InnoDB's transactions. */
final class MySqlTransactions implements TransactionRules {
  @Override
  public NestedBegin nestedBegin() {
    return NestedBegin.COMMITS;
  }

  @Override
  public WritesSee writesSee() {
    return WritesSee.LATEST_ROWS;
  }

  @Override
  public boolean wasRolledBack(Connection connection, SQLException error) {
    return switch (error.getErrorCode()) {
      case MySqlBackend.DEADLOCK,
          MySqlBackend.XA_DEADLOCK,
          MySqlBackend.CHANGED_SINCE_READ,
          MySqlBackend.LOCK_TABLE_FULL ->
          true;
      case MySqlBackend.LOCK_WAIT_TIMEOUT -> rollsBackOnTimeout(connection);
      default -> Failure.kindOf(error).breaksConnection();
    };
  }

  private static boolean rollsBackOnTimeout(Connection connection) {
    try {
      return !Boolean.FALSE.equals(
          Jdbc.first(connection, row -> row.getBoolean(1), "SELECT @@innodb_rollback_on_timeout"));
    } catch (SQLException unusable) {
      return true;
    }
  }

  @Override
  public boolean settingsIgnoreTransactions() {
    return true;
  }

  @Override
  public boolean optionsWaitForTransaction() {
    return true;
  }

  /** The driver's own rollback sends nothing unless a table has been used. */
  @Override
  public void forgetOptions(Connection connection) throws SQLException {
    Jdbc.execute(connection, "ROLLBACK");
  }
}
