package dev.sherd.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** One-line statements over a connection, be it Sherd's or a backend's. */
public record Client(Backend backend, Connection connection) implements AutoCloseable {
  /** Runs a statement and returns its update count. */
  public int execute(String sql, Object... parameters) throws SQLException {
    if (parameters.length == 0) {
      try (Statement statement = connection.createStatement()) {
        statement.execute(sql);
        return statement.getUpdateCount();
      }
    }
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      Sql.of(sql, parameters).bind(statement);
      return statement.executeUpdate();
    }
  }

  /** Runs each line of a script. */
  public void script(String script) throws SQLException {
    for (String sql : Sql.lines(backend, script)) {
      execute(sql);
    }
  }

  /** Runs a statement and returns the text of its warnings. */
  public List<String> warnings(String sql, Object... parameters) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      Sql.of(sql, parameters).bind(statement);
      statement.execute();
      List<String> messages = new ArrayList<>();
      for (SQLWarning next = statement.getWarnings(); next != null; next = next.getNextWarning()) {
        messages.add(next.getMessage());
      }
      return messages;
    }
  }

  /** Runs a prepared batch, with a list of parameters for each entry. */
  public int[] batch(String sql, List<? extends List<?>> entries) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (List<?> entry : entries) {
        Sql.of(sql, entry.toArray()).bind(statement);
        statement.addBatch();
      }
      return statement.executeBatch();
    }
  }

  /** Runs an INSERT and returns its generated keys. */
  public List<Long> insert(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.executeUpdate(sql, Statement.RETURN_GENERATED_KEYS);
      return firstColumn(Rows.of(statement.getGeneratedKeys())).stream()
          .map(Long::valueOf)
          .toList();
    }
  }

  public Rows rows(String sql, Object... parameters) throws SQLException {
    if (parameters.length == 0) {
      try (Statement statement = connection.createStatement()) {
        return Rows.of(statement.executeQuery(sql));
      }
    }
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      Sql.of(sql, parameters).bind(statement);
      return Rows.of(statement.executeQuery());
    }
  }

  /** Each row as its values joined by {@code |}. */
  public List<String> lines(String sql, Object... parameters) throws SQLException {
    return rows(sql, parameters).lines();
  }

  /** The first column of a query. */
  public List<Long> numbers(String sql, Object... parameters) throws SQLException {
    return firstColumn(rows(sql, parameters)).stream().map(Long::valueOf).toList();
  }

  /** The first value of a query's only row. */
  public long number(String sql, Object... parameters) throws SQLException {
    List<Long> numbers = numbers(sql, parameters);
    assertThat(numbers).as(sql).hasSize(1);
    return numbers.get(0);
  }

  public long count(String table) throws SQLException {
    return number("SELECT COUNT(*) FROM " + backend.quote(table));
  }

  /** The tables that the metadata shows. */
  public List<String> tables() throws SQLException {
    // pgjdbc's query takes a new session several times as long to plan.
    if (connection instanceof org.postgresql.PGConnection) {
      return lines(
          "SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind = 'r'"
              + " AND nspname !~ '^(pg_|information_schema)' ORDER BY nspname, relname");
    }
    return Rows.of(
            connection
                .getMetaData()
                .getTables(connection.getCatalog(), null, "%", new String[] {"TABLE"}))
        .column("TABLE_NAME");
  }

  public Route route(String sql, Object... parameters) throws SQLException {
    return Route.of(rows("EXPLAIN ROUTE " + sql, parameters));
  }

  /** What SHOW CREATE TABLE prints. */
  public String ddl(String table) throws SQLException {
    List<Object> row = rows("SHOW CREATE TABLE " + backend.quote(table)).values().get(0);
    return row.get(row.size() - 1).toString();
  }

  /** A table's live partitions, in text order. */
  public List<String> partitions(String table) throws SQLException {
    return lines(
            "SELECT partition_id FROM information_schema.sherd_partitions WHERE table_name = ?",
            table)
        .stream()
        .sorted()
        .toList();
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }

  private static List<String> firstColumn(Rows rows) {
    return rows.values().stream().map(row -> String.valueOf(row.get(0))).toList();
  }
}
