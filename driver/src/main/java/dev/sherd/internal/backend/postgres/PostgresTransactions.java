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
  /**
   * Finds a user's function that has a built-in's name, or that lies behind an operator, a cast, a
   * type, an aggregate, a policy or a domain's check.
   */
  private static final String HIDDEN_CODE =
      """
      SELECT 1 FROM pg_catalog.pg_proc p WHERE p.oid >= 16384 AND p.prolang > 13
        AND %s
        AND (EXISTS (SELECT FROM pg_catalog.pg_proc WHERE proname = p.proname AND oid < 16384 OFFSET 0)
          OR EXISTS (SELECT FROM pg_catalog.pg_depend d WHERE refclassid = p.tableoid AND refobjid = p.oid
            AND (CAST(CAST(classid AS regclass) AS text) ~ 'pg_(operator|cast|type|proc|amproc|policy)$'
              OR EXISTS (SELECT FROM pg_catalog.pg_constraint
                         WHERE tableoid = d.classid AND oid = d.objid AND contypid <> 0 OFFSET 0)) OFFSET 0))
      LIMIT 1
      """
          .formatted(PostgresCatalog.OWN_ROUTINE);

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

  @Override
  public boolean hasHiddenCode(Connection connection) throws SQLException {
    return Jdbc.first(connection, row -> true, HIDDEN_CODE) != null;
  }
}
