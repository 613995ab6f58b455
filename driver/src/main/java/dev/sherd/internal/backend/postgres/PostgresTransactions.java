package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.TransactionRules;
import java.sql.Connection;
import java.sql.SQLException;

/** PostgreSQL's transactions. */
final class PostgresTransactions implements TransactionRules {
  @Override
  public NestedBegin nestedBegin() {
    return NestedBegin.DOES_NOTHING;
  }

  @Override
  public WritesSee writesSee() {
    return WritesSee.SNAPSHOT;
  }

  @Override
  public boolean errorsAbort() {
    return true;
  }

  @Override
  public boolean settingsAreTransactional() {
    return true;
  }

  @Override
  public boolean commitsWaitForLocks() {
    return true;
  }

  @Override
  public void checkDeferred(Connection connection) throws SQLException {
    Jdbc.execute(connection, "SET CONSTRAINTS ALL IMMEDIATE");
  }
}
