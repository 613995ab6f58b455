package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.BehindPooler;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.LockWaits;
import java.sql.Connection;
import java.sql.SQLException;

/** PostgreSQL shows every user who waits for whom, for every kind of lock. */
final class PostgresLockWaits implements LockWaits {
  @Override
  public long connectionId(Connection connection) throws SQLException {
    return Jdbc.list(connection, row -> row.getLong(1), "SELECT pg_catalog.pg_backend_pid()")
        .get(0);
  }

  @Override
  public boolean areVisible(Connection connection) throws SQLException {
    String sql =
        "SELECT has_table_privilege('pg_catalog.pg_locks', 'SELECT')"
            + " AND has_function_privilege('pg_catalog.pg_blocking_pids(int)', 'EXECUTE')"
            + " AND has_function_privilege('pg_catalog.pg_cancel_backend(int)', 'EXECUTE')";
    // Behind a pooler, a connection has another process for each transaction.
    return !(connection instanceof BehindPooler)
        && Jdbc.list(connection, row -> row.getBoolean(1), sql).get(0);
  }

  @Override
  public View read(Connection connection) throws SQLException {
    String sql =
        "SELECT pid, unnest(pg_catalog.pg_blocking_pids(pid)) FROM pg_catalog.pg_locks WHERE NOT granted";
    return new View(
        Jdbc.list(connection, row -> new Wait(row.getLong(1), row.getLong(2), true), sql),
        Long.toString(System.nanoTime()));
  }

  @Override
  public void cancel(Connection connection, long id) throws SQLException {
    Jdbc.first(connection, row -> true, "SELECT pg_catalog.pg_cancel_backend(?)", (int) id);
  }
}
