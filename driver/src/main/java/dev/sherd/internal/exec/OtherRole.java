package dev.sherd.internal.exec;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.LocalSetting;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs work with the rights of a PostgreSQL role, where the backend would: for a view, a foreign
 * key, or code that has its definer's rights. That needs a login user who may become that role.
 */
public record OtherRole(StatementContext execution) {
  private static final String SWITCH =
      """
      SELECT format('SET LOCAL ROLE %I', wanted), pg_has_role(session_user, wanted, 'MEMBER'),
             format('SET LOCAL SESSION AUTHORIZATION %I', session_user), format('SET LOCAL ROLE %L', current_setting('role'))
      FROM (SELECT CAST(ROLE AS name)) AS role (wanted), pg_catalog.pg_stat_get_activity(pg_backend_pid())
      WHERE wanted <> current_user AND pg_has_role(usesysid, wanted, 'MEMBER')
      """;

  private static final String OWNER =
      "(SELECT pg_get_userbyid(relowner) FROM pg_catalog.pg_class WHERE oid = CAST(? AS regclass))";

  /** The statements that take a role, and those that give it back. */
  public record Switch(List<String> take, List<String> restore) {}

  /** Null if the user has the role now, or cannot take it. */
  public @Nullable Switch switchTo(String role) throws SQLException {
    return find("?", role);
  }

  /** Shard 0 must join the transaction to have its role. */
  private @Nullable Switch find(String role, String value) throws SQLException {
    return execution
        .session()
        .connection(0, Access.READ)
        .call(
            connection ->
                Jdbc.list(
                    connection,
                    row ->
                        row.getBoolean(2)
                            ? new Switch(List.of(row.getString(1)), List.of(row.getString(4)))
                            : new Switch(
                                List.of(
                                    "SET LOCAL SESSION AUTHORIZATION DEFAULT", row.getString(1)),
                                List.of(row.getString(3), row.getString(4))),
                    SWITCH.replace("(ROLE", "(" + role),
                    value))
        .stream()
        .findFirst()
        .orElse(null);
  }

  /** As the table's owner, after a SET ROLE. It must be called in a transaction. */
  public <T> T asOwnerOf(ObjectName table, SqlWork<T> work) throws SQLException {
    return run(mayDiffer() ? find(OWNER, table.quoted(execution.syntax())) : null, work);
  }

  /** Whether any connection may have another role than it logged in with. */
  public boolean mayDiffer() {
    return execution.cluster().pool().loginRights().mayDiffer();
  }

  /** With no switch, the work runs as the user. It must be called in a transaction. */
  public <T> T run(@Nullable Switch role, SqlWork<T> work) throws SQLException {
    if (role == null) {
      return work.run();
    }
    T result;
    try {
      set(role.take);
      result = work.run();
      execution.session().finishLazyWork();
    } catch (SQLException | RuntimeException e) {
      // This fails only in a transaction that must be rolled back, which restores the role too.
      Jdbc.discard(() -> set(role.restore));
      throw e;
    }
    set(role.restore);
    return result;
  }

  private void set(List<String> statements) throws SQLException {
    for (String sql : statements) {
      execution.session().settings().setLocal(new LocalSetting.Variable(sql, null));
    }
  }
}
