package dev.sherd.internal.backend;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Runs Sherd's own small statements on a physical connection. */
public final class Jdbc {
  private Jdbc() {}

  /** Works on a physical connection. */
  @FunctionalInterface
  public interface Call<T> {
    T on(Connection connection) throws SQLException;
  }

  /** Works on a physical connection, and returns nothing. */
  @FunctionalInterface
  public interface Action {
    void on(Connection connection) throws SQLException;
  }

  /** Runs calls on one shard. */
  public interface Runner {
    <T> T call(Call<T> work) throws SQLException;

    default <T> List<T> list(Values.Reader<T> reader, String sql, Object... values)
        throws SQLException {
      return call(connection -> Jdbc.list(connection, reader, sql, values));
    }
  }

  /** Finds the application's driver for a URL, or says which one to add. */
  public static Connection connect(String url, Properties properties, String artifact)
      throws SQLException {
    java.sql.Driver driver;
    try {
      driver = DriverManager.getDriver(url);
    } catch (SQLException e) {
      throw SqlState.CANNOT_CONNECT.error(
          "The backend's JDBC driver is missing. Add " + artifact + " to the class path.");
    }
    return requireNonNull(driver.connect(url, properties));
  }

  public static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  public static int update(Connection connection, String sql, @Nullable Object... values)
      throws SQLException {
    try (PreparedStatement statement = prepare(connection, sql, values)) {
      return statement.executeUpdate();
    }
  }

  public static <T> List<T> list(
      Connection connection, Values.Reader<T> reader, String sql, @Nullable Object... values)
      throws SQLException {
    try (PreparedStatement statement = prepare(connection, sql, values);
        ResultSet rows = statement.executeQuery()) {
      List<T> all = new ArrayList<>();
      while (rows.next()) {
        all.add(reader.read(rows));
      }
      return all;
    }
  }

  /** Looks at one row. */
  @FunctionalInterface
  public interface Visitor {
    void visit(ResultSet row) throws SQLException;
  }

  public static void forEach(Connection connection, String sql, Visitor visitor)
      throws SQLException {
    list(
        connection,
        row -> {
          visitor.visit(row);
          return true;
        },
        sql);
  }

  public static <T> @Nullable T first(
      Connection connection, Values.Reader<T> reader, String sql, @Nullable Object... values)
      throws SQLException {
    List<T> all = list(connection, reader, sql, values);
    return all.isEmpty() ? null : all.get(0);
  }

  /** The first column of a query that always has a row. */
  public static String text(Connection connection, String query, @Nullable Object... values)
      throws SQLException {
    return list(connection, row -> row.getString(1), query, values).get(0);
  }

  /** Closes something whose failure to close changes nothing for the caller. */
  public static void discard(@Nullable AutoCloseable resource) {
    try {
      if (resource != null) {
        resource.close();
      }
    } catch (Exception e) {
      LoggerFactory.getLogger(Jdbc.class)
          .debug("Could not close a {}", resource == null ? "" : resource.getClass().getName(), e);
    }
  }

  private static PreparedStatement prepare(
      Connection connection, String sql, @Nullable Object[] values) throws SQLException {
    PreparedStatement statement = connection.prepareStatement(sql);
    try {
      for (int i = 0; i < values.length; i++) {
        statement.setObject(i + 1, values[i]);
      }
      return statement;
    } catch (SQLException e) {
      discard(statement);
      throw e;
    }
  }

  /** The columns of the current row. */
  public static long[] numbers(ResultSet row) throws SQLException {
    long[] numbers = new long[row.getMetaData().getColumnCount()];
    for (int i = 0; i < numbers.length; i++) {
      numbers[i] = row.getLong(i + 1);
    }
    return numbers;
  }
}
