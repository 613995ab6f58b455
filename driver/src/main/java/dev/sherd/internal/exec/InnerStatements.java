package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.List;

/** Runs SQL on logical tables on behalf of a statement, inside that statement's transaction. */
public record InnerStatements(StatementContext outer, Access access) {

  /** A condition on columns, with a parameter for each. */
  public String matching(List<String> columns) {
    return columns.stream()
        .map(name -> outer.namespace().syntax().quoteName(name) + " = ?")
        .collect(joining(" AND "));
  }

  public String name(ObjectName table) {
    return table.quoted(outer.namespace().syntax());
  }

  public long update(String sql, List<Argument> arguments) throws SQLException {
    return run(sql, arguments).count();
  }

  public List<Argument.Fetched[]> query(String sql, List<Argument> arguments) throws SQLException {
    try (Rows rows = (Rows) requireNonNull(run(sql, arguments).rows())) {
      return rows.fetchAll();
    }
  }

  private Outcome run(String sql, List<Argument> arguments) throws SQLException {
    return outer.engine().executeInner(outer, access, sql, arguments);
  }
}
