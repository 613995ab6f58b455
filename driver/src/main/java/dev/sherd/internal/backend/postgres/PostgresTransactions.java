package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.TransactionRules;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;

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

  @Override
  public boolean hasCursors() {
    return true;
  }

  /** The function reads the catalog as it is now, and the query as the snapshot has it. */
  @Override
  public boolean hidesRows(Connection connection, Set<String> tables) throws SQLException {
    return !Jdbc.list(
            connection,
            row -> true,
            "SELECT FROM pg_catalog.pg_class WHERE relname = ANY (?::name[])"
                + " AND relfilenode NOT IN (0, pg_catalog.pg_relation_filenode(oid))",
            connection.createArrayOf("text", tables.toArray()))
        .isEmpty();
  }
}
