package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.cluster.StaleView;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.util.List;

/** Runs SQL on logical tables on behalf of a statement, inside that statement's transaction. */
record InnerStatements(Execution outer, Session.Access access) {
  private static final int MOST_ATTEMPTS = 6;

  /** A condition on columns, with a parameter for each. */
  String matching(List<String> columns) {
    return columns.stream()
        .map(name -> outer.namespace().syntax().quoteName(name) + " = ?")
        .collect(joining(" AND "));
  }

  String name(ObjectName table) {
    return table.quoted(outer.namespace().syntax());
  }

  long update(String sql, List<Argument> arguments) throws SQLException {
    return run(sql, arguments).count();
  }

  List<Argument.Fetched[]> query(String sql, List<Argument> arguments) throws SQLException {
    try (Rows rows = (Rows) requireNonNull(run(sql, arguments).rows())) {
      return rows.fetchAll();
    }
  }

  private Outcome run(String sql, List<Argument> arguments) throws SQLException {
    Prepared statement = outer.engine.prepare(sql, KeyRequest.NONE);
    Footprint footprint = outer.session.footprint();
    Freshness.Attempts attempts = new Freshness.Attempts();
    try {
      while (true) {
        attempts.count++;
        Execution execution = outer.inner(attempts, access);
        try {
          return new Dispatcher(execution)
              .run(statement, arguments.toArray(Argument[]::new), Expected.EITHER);
        } catch (StaleView e) {
          if (execution.freshness.isSettled() || attempts.count == MOST_ATTEMPTS) {
            throw e;
          }
        }
      }
    } finally {
      outer.session.expect(footprint);
    }
  }
}
