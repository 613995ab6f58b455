package dev.sherd.internal.backend.sqlite;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.TransactionRules;
import java.sql.Connection;
import java.sql.SQLException;

/** SQLite's transactions. */
final class SqliteTransactions implements TransactionRules {
  @Override
  public NestedBegin nestedBegin() {
    return NestedBegin.FAILS;
  }

  @Override
  public WritesSee writesSee() {
    return WritesSee.BOTH;
  }

  /** BEGIN succeeds only outside a transaction, and leaves the state that the driver expects. */
  @Override
  public boolean wasRolledBack(Connection connection, SQLException error) {
    try {
      Jdbc.execute(connection, "BEGIN");
      return true;
    } catch (SQLException stillOpen) {
      return stillOpen.getErrorCode() != SqliteBackend.ERROR;
    }
  }

  @Override
  public boolean savepointBegins() {
    return true;
  }

  /** After one, SQLite copies each page that is written to a temporary file. */
  @Override
  public boolean savepointsAreCostly() {
    return true;
  }

  /**
   * JDBC cannot read SQLite's count of pending violations, so the tables that may have one are
   * checked.
   */
  @Override
  public void checkDeferred(Connection connection) throws SQLException {
    String violation =
        "SELECT name FROM sqlite_master WHERE type = 'table' AND (SELECT * FROM"
            + " pragma_defer_foreign_keys) + instr(upper(sql), 'DEFERRED') AND EXISTS (SELECT 1 FROM"
            + " pragma_foreign_key_check(name))";
    boolean enforced =
        Boolean.TRUE.equals(
            Jdbc.first(connection, row -> row.getBoolean(1), "PRAGMA foreign_keys"));
    String table = enforced ? Jdbc.first(connection, row -> row.getString(1), violation) : null;
    if (table != null) {
      throw new SQLException(
          "[SQLITE_CONSTRAINT_FOREIGNKEY] FOREIGN KEY constraint failed in " + table,
          null,
          SqliteBackend.CONSTRAINT);
    }
  }
}
