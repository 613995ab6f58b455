package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.BehindPooler;
import dev.sherd.internal.backend.BranchId;
import dev.sherd.internal.backend.Branches;
import dev.sherd.internal.backend.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** PostgreSQL's prepared transactions. */
final class PostgresBranches implements Branches {
  private final String prefix;
  private final String awaiting;

  PostgresBranches(String cluster, int shard) {
    this.prefix = "sherd:" + cluster + ":" + shard + ":";
    String key = "('x' || substr(gid, %d, 16))::bit(64)::bigint".formatted(prefix.length() + 1);
    // It gives no row, since it runs under the row limit of the statement that it travels with.
    this.awaiting =
        """
        SELECT FROM pg_catalog.pg_prepared_xact() WHERE CASE WHEN NOT starts_with(gid, '%1$s') THEN false \
        WHEN pg_catalog.pg_advisory_lock_shared(%2$s) IS NOT NULL THEN NOT pg_catalog.pg_advisory_unlock_shared(%2$s) END"""
            .formatted(prefix.replace("'", "''"), key);
  }

  /**
   * The branch keeps an advisory lock on the start of its id, which others can wait for. In an
   * aborted transaction that SELECT also fails, where PREPARE alone would quietly roll back.
   */
  @Override
  public List<String> preparing(Connection connection, BranchId id) {
    long key = HexFormat.fromHexDigitsToLong(id.transaction(), 0, 16);
    // Only the role that prepares may finish, and behind a pooler no role outlasts its transaction.
    String asLoginUser =
        connection instanceof BehindPooler
            ? "SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL SESSION AUTHORIZATION DEFAULT; SET LOCAL ROLE NONE; "
            : "";
    return List.of(
        asLoginUser
            + "SELECT pg_catalog.pg_advisory_xact_lock('"
            + key
            + "'); PREPARE TRANSACTION "
            + name(id));
  }

  @Override
  public String awaitingPrepared() {
    return awaiting;
  }

  @Override
  public boolean finish(Connection connection, BranchId id, boolean commit) throws SQLException {
    String sql = (commit ? "COMMIT" : "ROLLBACK") + " PREPARED " + name(id);
    try {
      return finish(connection, sql);
    } catch (SQLException e) {
      // Behind a pooler, the role below would stay in a session that others get.
      if (!"42501".equals(e.getSQLState()) || connection instanceof BehindPooler) {
        throw e;
      }
    }
    // Only the role that prepared a branch may finish it, and SET ROLE may have chosen that one.
    String own =
        Jdbc.first(
            connection,
            row -> row.getString(1),
            "SELECT current_setting('role'), set_config('role', owner::text, false) FROM"
                + " pg_catalog.pg_prepared_xacts WHERE gid = "
                + name(id));
    try {
      return own != null && finish(connection, sql);
    } finally {
      if (own != null) {
        Jdbc.first(connection, row -> true, "SELECT set_config('role', ?, false)", own);
      }
    }
  }

  private static boolean finish(Connection connection, String sql) throws SQLException {
    try {
      Jdbc.execute(connection, sql);
      return true;
    } catch (SQLException e) {
      // It does not exist, or it is being finished.
      if ("42704".equals(e.getSQLState()) || "55000".equals(e.getSQLState())) {
        return false;
      }
      throw e;
    }
  }

  /** A copy of a shard on the same server has the same prefix, so the database counts too. */
  @Override
  public List<BranchId> prepared(Connection connection) throws SQLException {
    List<BranchId> ids = new ArrayList<>();
    Jdbc.forEach(
        connection,
        "SELECT gid FROM pg_catalog.pg_prepared_xacts WHERE database = current_database()",
        row -> {
          String name = row.getString(1);
          BranchId id =
              name.startsWith(prefix) ? BranchId.fromStored(name.substring(prefix.length())) : null;
          if (id != null) {
            ids.add(id);
          }
        });
    return ids;
  }

  private String name(BranchId id) {
    return "'" + (prefix + id.stored()).replace("'", "''") + "'";
  }
}
