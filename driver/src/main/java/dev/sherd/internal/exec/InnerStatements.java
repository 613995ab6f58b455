package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.List;

/** Runs SQL on logical tables on behalf of a statement, inside that statement's transaction. */
public record InnerStatements(StatementContext outer, Access access) {

  /** A condition on columns, with a parameter for each. */
  public String matching(List<String> columns) {
    return columns.stream()
        .map(name -> outer.syntax().quoteName(name) + " = ?")
        .collect(joining(" AND "));
  }

  public String name(ObjectName table) {
    return table.quoted(outer.syntax());
  }

  /** A SELECT list of all the table's columns, each with all its digits. */
  public String selectAll(Table table) {
    return "SELECT " + columns(table.columns(), outer.dialect());
  }

  public static String columns(List<Column> columns, Dialect dialect) {
    return columns.stream()
        .map(column -> dialect.lossless(column, dialect.syntax().quoteName(column.name())))
        .collect(joining(", "));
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
