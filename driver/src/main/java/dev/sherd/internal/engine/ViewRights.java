package dev.sherd.internal.engine;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.OtherRole;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.RowPolicies;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Set;

/**
 * PostgreSQL reads a view's tables with the rights and the policies of the view's owner, and Sherd
 * reads them in the view's place. So a query of views runs as their owner where that matters.
 */
final class ViewRights {
  private static final String VIEW =
      """
      SELECT has_table_privilege(oid, ?), pg_get_userbyid(relowner), pg_get_userbyid(relowner) = current_user
          OR coalesce(array_to_string(reloptions, ' ') ~* 'security_invoker=(t|on|1|y)', false)
      FROM pg_catalog.pg_class WHERE oid = CAST(? AS regclass)
      """;

  private record View(boolean allowed, String owner, boolean readsAsUser) {}

  private final StatementContext execution;
  private final Session session;
  private final Footprint.Views views;

  ViewRights(StatementContext execution, Footprint.Views views) {
    this.execution = execution;
    this.session = execution.session();
    this.views = views;
  }

  /** A user who has logged in as it is has the tables' rights, or else gets the backend's error. */
  static boolean matter(Footprint.Views views, StatementContext execution) {
    return new OtherRole(execution).mayDiffer()
        || views.tables().stream().anyMatch(table -> table.security() != null);
  }

  Outcome run(SqlWork<Outcome> statement) throws SQLException {
    Set<String> owners = new HashSet<>();
    boolean asUser = false;
    for (ObjectName name : views.all()) {
      View view = describe(name);
      if (!view.allowed && views.named().containsKey(name)) {
        throw denied(name);
      }
      asUser |= view.readsAsUser;
      owners.addAll(view.readsAsUser ? Set.of() : Set.of(view.owner));
    }
    if (owners.isEmpty()) {
      return statement.run();
    }
    OtherRole roles = new OtherRole(execution);
    OtherRole.Switch owner =
        asUser || owners.size() > 1 || !views.onlyViews()
            ? null
            : roles.switchTo(owners.iterator().next());
    if (owner == null) {
      requireNoPolicy();
      return statement.run();
    }
    int fetchSize = execution.control().fetchSize();
    // A result that streams would go on after the role is given back.
    execution.control().setFetchSize(0);
    try {
      return execution.atomicity().undoably(() -> roles.run(owner, () -> asOwner(statement)));
    } finally {
      execution.control().setFetchSize(fetchSize);
    }
  }

  /** Shard 0 has the views, and must join the transaction to have its role. */
  private <T> T ask(String query, Values.Reader<T> reader, Object... values) throws SQLException {
    return session
        .connection(0, Access.READ)
        .call(connection -> Jdbc.list(connection, reader, query, values).get(0));
  }

  private View describe(ObjectName name) throws SQLException {
    return ask(
        VIEW,
        row -> new View(row.getBoolean(1), row.getString(2), row.getBoolean(3)),
        views.named().getOrDefault(name, "SELECT"),
        name.quoted(execution.syntax()));
  }

  private SQLException denied(ObjectName view) {
    SQLException error =
        SqlState.exception("Permission denied for the view " + view + ".", "42501", 0, null);
    execution.transactions().abortIfErrorsDo(error);
    return error;
  }

  private Outcome asOwner(SqlWork<Outcome> statement) throws SQLException {
    for (Table table : views.tables()) {
      if (table.security() != null
          && table.security().policies().matches("(?is).*\\b(current_|session_)?(user|role)\\b.*")
          && RowPolicies.restrict(table, execution)) {
        throw refusal(table);
      }
    }
    return statement.run();
  }

  private void requireNoPolicy() throws SQLException {
    for (Table table : views.tables()) {
      if (table.security() != null && RowPolicies.restrict(table, execution)) {
        throw refusal(table);
      }
    }
  }

  private static SQLException refusal(Table table) {
    return SqlState.REFUSED.error(
        "A view reads "
            + table.name()
            + " under the policies for its owner, and Sherd cannot do so for this user. Give the view security_invoker, or read the table.");
  }
}
