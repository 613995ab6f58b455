package dev.sherd.internal.backend;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Argument;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Moves values between a backend and Java without changing them. */
public interface Values {
  /** Reads one column of the current row. */
  @FunctionalInterface
  interface Reader<T extends @Nullable Object> {
    T read(ResultSet row) throws SQLException;
  }

  /**
   * Sorts one column exactly as the backend does.
   *
   * @param key gives null for NULL, which the comparator never sees
   */
  record SortOrder(Reader<@Nullable Object> key, Comparator<Object> comparator) {}

  /** What it reads goes back through {@link #bind} as the same value of the same type. */
  Reader<Argument.Fetched> reader(ResultSetMetaData columns, int column) throws SQLException;

  /** The same, where the result itself can tell the column's type more cheaply. */
  default Reader<Argument.Fetched> reader(ResultSet rows, int column) throws SQLException {
    return reader(rows.getMetaData(), column);
  }

  /** Binds a fetched value to the {@code ?} of the dialect's placeholder for it. */
  void bind(PreparedStatement statement, int index, Argument.Fetched value) throws SQLException;

  /**
   * Null unless Java can compare the column exactly as the backend does.
   *
   * @param collation that of a text column; null if it is not known
   */
  @Nullable SortOrder sortOrder(ResultSetMetaData columns, int column, @Nullable String collation)
      throws SQLException;

  /** Adds rows to a scratch table, as fast as the backend can take them. */
  default void load(
      Connection connection, String table, List<Argument.Fetched[]> rows, Dialect dialect)
      throws SQLException {
    String places =
        Arrays.stream(rows.get(0)).map(dialect::placeholder).collect(Collectors.joining(", "));
    try (PreparedStatement insert =
        connection.prepareStatement("INSERT INTO " + table + " VALUES (" + places + ")")) {
      for (Argument.Fetched[] row : rows) {
        for (int i = 0; i < row.length; i++) {
          bind(insert, i + 1, row[i]);
        }
        insert.addBatch();
      }
      insert.executeBatch();
    }
  }

  /**
   * Begins to load a table, which is named with its columns. The connection is in a transaction.
   */
  default RowStream stream(Connection connection, String table) throws SQLException {
    throw new UnsupportedOperationException("Only a backend with a driverApi loads rows");
  }

  /**
   * A Long, a String or null that Sherd made, as if fetched.
   *
   * @param type {@code bigint}, {@code text}, or empty for a text that takes any column's type
   */
  default Argument.Fetched made(@Nullable Object value, String type) {
    return new Argument.Fetched(value, null);
  }

  /** A parameter for a text that is to take the type of its context, such as a UUID's. */
  default Argument.Bound untyped(@Nullable Object text) {
    return Argument.Bound.of(text);
  }

  /** Whether this LIMIT or OFFSET, which is NULL or negative, means that there is none. */
  default boolean meansNoLimit(@Nullable Long bound) {
    return false;
  }

  /**
   * Whether a text that was read from this column is what is stored there. A driver replaces bytes
   * that are not UTF-8.
   */
  static boolean isStoredText(String text, ResultSet row, int column) throws SQLException {
    return text.indexOf(0xFFFD) < 0 || Arrays.equals(text.getBytes(UTF_8), row.getBytes(column));
  }

  /** Whether an open result of a write keeps its transaction from committing. */
  default boolean resultsHoldWrites() {
    return false;
  }

  /**
   * Each column's type as a CAST names it, if the dialect's aggregates need that; otherwise empty.
   */
  default List<String> typeNames(ResultSetMetaData columns) throws SQLException {
    return List.of();
  }

  /**
   * Keeps a statement from being prepared on the server, and so its results in text form. Returns
   * whether it now differs from a new one.
   */
  default boolean keepTextual(PreparedStatement statement) throws SQLException {
    return false;
  }

  /** What a connection needs in order to store these values again; null if nothing. */
  default @Nullable Setting toStoreAgain(Stream<Argument> values) {
    return null;
  }
}
