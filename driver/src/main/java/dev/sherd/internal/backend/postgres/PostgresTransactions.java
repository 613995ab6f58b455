package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.BehindPooler;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.TransactionRules;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;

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
  public String countingHidden(Set<String> tables) {
    // An escape string reads the same whatever standard_conforming_strings is.
    return tables.stream()
        .sorted()
        .map(name -> "E'" + name.replace("\\", "\\\\").replace("'", "''") + "'")
        .collect(
            Collectors.joining(
                ", ",
                "SELECT count(*) FROM pg_catalog.pg_class WHERE relname IN (",
                ") AND relfilenode NOT IN (0, pg_catalog.pg_relation_filenode(oid))"));
  }

  @Override
  public boolean pipelines() {
    return true;
  }

  /** A pooler would keep a server's session from its other clients meanwhile. */
  @Override
  public @Nullable String beginning(Connection connection) throws SQLException {
    if (connection instanceof BehindPooler) {
      return null;
    }
    return connection.unwrap(BaseConnection.class).hintReadOnly() ? "BEGIN READ ONLY" : "BEGIN";
  }
}
