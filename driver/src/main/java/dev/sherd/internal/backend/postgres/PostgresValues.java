package dev.sherd.internal.backend.postgres;

import static dev.sherd.internal.dialect.postgres.PostgresDialect.SYNTAX;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.RowStream;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Texts;
import dev.sherd.internal.dialect.postgres.PostgresDialect;
import dev.sherd.internal.partition.CodePoints;
import dev.sherd.internal.sql.Argument;
import java.io.Reader;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGStatement;
import org.postgresql.core.BaseConnection;
import org.postgresql.jdbc.PgResultSet;

/** PostgreSQL's values, which travel as text with a type name that a cast accepts. */
final class PostgresValues implements Values {
  /** Other names are quoted, since {@code bit} and {@code char} alone mean a length of 1. */
  private static final Set<String> PLAIN_NAMES =
      Set.of(
          "int2",
          "int4",
          "int8",
          "numeric",
          "float4",
          "float8",
          "text",
          "varchar",
          "bpchar",
          "bool",
          "uuid",
          "bytea",
          "date",
          "time",
          "timetz",
          "timestamp",
          "timestamptz");

  private static final int CHARACTERS_A_STATEMENT = 4_000_000;

  private final PostgresDialect dialect;

  PostgresValues(PostgresDialect dialect) {
    this.dialect = dialect;
  }

  /** Turns pgjdbc's name for a type into SQL. It quotes only those outside the search path. */
  static String typeName(String reported) {
    int dot = reported.indexOf("\".\"");
    if (dot > 0 && reported.startsWith("\"") && reported.endsWith("\"")) {
      return SYNTAX.quoteName(reported.substring(1, dot))
          + "."
          + SYNTAX.quoteName(reported.substring(dot + 3, reported.length() - 1));
    }
    return switch (reported) {
      case "smallserial" -> "int2";
      case "serial" -> "int4";
      case "bigserial" -> "int8";
      default -> PLAIN_NAMES.contains(reported) ? reported : SYNTAX.quoteName(reported);
    };
  }

  /** The element of an array type that {@link #typeName} has named; null for other types. */
  static @Nullable String elementType(String array) {
    int dot = array.indexOf("\".\"");
    int start = dot < 0 ? 0 : dot + 2;
    if (!array.startsWith("\"_", start)) {
      return null;
    }
    String name = array.substring(start + 2, array.length() - 1);
    return dot < 0 && PLAIN_NAMES.contains(name)
        ? name
        : array.substring(0, start) + "\"" + name + "\"";
  }

  @Override
  public Reader<Argument.Fetched> reader(ResultSetMetaData columns, int column)
      throws SQLException {
    return reader(typeName(columns.getColumnTypeName(column)), column);
  }

  /** The metadata would ask the server's catalog whether the column is a SERIAL. */
  @Override
  public Reader<Argument.Fetched> reader(ResultSet rows, int column) throws SQLException {
    PgResultSet own = rows.unwrap(PgResultSet.class);
    BaseConnection connection = own.getStatement().getConnection().unwrap(BaseConnection.class);
    String type = connection.getTypeInfo().getPGType(own.getColumnOID(column));
    return reader(typeName(requireNonNull(type)), column);
  }

  private static Reader<Argument.Fetched> reader(String type, int column) {
    Reader<@Nullable String> text = PostgresTexts.reader(type, column);
    return row -> new Argument.Fetched(text.read(row), type);
  }

  @Override
  public void bind(PreparedStatement statement, int index, Argument.Fetched value)
      throws SQLException {
    // With no type of its own, the text is read by the input function of the placeholder's type.
    statement.setObject(index, value.value(), Types.OTHER);
  }

  @Override
  public Argument.Fetched made(@Nullable Object value, String type) {
    String name = type.equals("bigint") ? "int8" : type;
    return new Argument.Fetched(
        value == null ? null : value.toString(), name.isEmpty() ? null : name);
  }

  @Override
  public Argument.Bound untyped(@Nullable Object text) {
    return new Argument.Bound(Argument.Setter.TYPED_OBJECT, text, Types.OTHER, null);
  }

  @Override
  public boolean meansNoLimit(@Nullable Long bound) {
    return bound == null;
  }

  @Override
  public List<String> typeNames(ResultSetMetaData columns) throws SQLException {
    List<String> names = new ArrayList<>();
    for (int column = 1; column <= columns.getColumnCount(); column++) {
      names.add(typeName(columns.getColumnTypeName(column)));
    }
    return names;
  }

  @Override
  public @Nullable SortOrder sortOrder(
      ResultSetMetaData columns, int column, @Nullable String collation) throws SQLException {
    String type = typeName(columns.getColumnTypeName(column));
    boolean byCodePoint = collation != null && dialect.sortsByCodePoint(collation);
    return switch (type) {
      case "int2", "int4", "int8" ->
          order(row -> orNull(row, row.getLong(column)), Long.class, Long::compare);
      // Adding zero turns -0 into 0. Java, too, puts NaN last.
      case "float4" ->
          order(row -> orNull(row, row.getFloat(column) + 0f), Float.class, Float::compare);
      case "float8" ->
          order(row -> orNull(row, row.getDouble(column) + 0d), Double.class, Double::compare);
      case "numeric" ->
          order(
              row -> numeric(row.getString(column)), Number.class, PostgresValues::compareNumerics);
      case "bool" ->
          order(row -> orNull(row, row.getBoolean(column)), Boolean.class, Boolean::compare);
      case "bytea" -> order(row -> row.getBytes(column), byte[].class, Arrays::compareUnsigned);
      case "date", "timestamp", "timestamptz" ->
          order(
              row -> PostgresTexts.time(row, column, type),
              LocalDateTime.class,
              LocalDateTime::compareTo);
      // Their texts have fields of fixed width, the largest first.
      case "uuid", "time" ->
          order(PostgresTexts.reader(type, column)::read, String.class, String::compareTo);
      case "text", "varchar" ->
          byCodePoint
              ? order(row -> row.getString(column), String.class, CodePoints::compare)
              : null;
      case "bpchar" ->
          byCodePoint
              ? order(row -> unpadded(row.getString(column)), String.class, CodePoints::compare)
              : null;
      default -> null;
    };
  }

  private static <T> SortOrder order(
      Reader<@Nullable Object> key, Class<T> type, Comparator<T> comparator) {
    return new SortOrder(key, (a, b) -> comparator.compare(type.cast(a), type.cast(b)));
  }

  private static @Nullable Object orNull(ResultSet row, Object justRead) throws SQLException {
    return row.wasNull() ? null : justRead;
  }

  private static @Nullable String unpadded(@Nullable String text) {
    return text == null ? null : Texts.withoutTrailingSpaces(text);
  }

  private static @Nullable Number numeric(@Nullable String text) {
    if (text == null) {
      return null;
    }
    return text.equals("NaN") || text.endsWith("Infinity")
        ? Double.valueOf(text)
        : new BigDecimal(text);
  }

  /** Beside NaN or an infinity, every finite number sorts as 0 does. */
  private static int compareNumerics(Number a, Number b) {
    if (a instanceof BigDecimal x && b instanceof BigDecimal y) {
      return x.compareTo(y);
    }
    return Double.compare(a instanceof Double x ? x : 0, b instanceof Double y ? y : 0);
  }

  /** Sends each column as one array of texts, which the server unnests side by side. */
  @Override
  public void load(
      Connection connection, String table, List<Argument.Fetched[]> rows, Dialect dialect)
      throws SQLException {
    if (rows.isEmpty()) {
      return;
    }
    String unnesting = unnesting(rows.get(0));
    if (unnesting == null) {
      Values.super.load(connection, table, rows, dialect);
      return;
    }
    try (PreparedStatement insert =
        connection.prepareStatement("INSERT INTO " + table + " " + unnesting)) {
      int from = 0;
      long characters = 0;
      for (int i = 0; i < rows.size(); i++) {
        for (Argument.Fetched value : rows.get(i)) {
          characters += value.value() instanceof String text ? text.length() + 4 : 4;
        }
        if (characters >= CHARACTERS_A_STATEMENT || i == rows.size() - 1) {
          send(connection, insert, rows.subList(from, i + 1));
          from = i + 1;
          characters = 0;
        }
      }
    }
  }

  @Override
  public RowStream stream(Connection connection, String table) throws SQLException {
    return PoolerConnection.withSettings(connection, () -> new CopyWriter(connection, table));
  }

  private static void send(
      Connection connection, PreparedStatement insert, List<Argument.Fetched[]> rows)
      throws SQLException {
    for (int column = 0; column < rows.get(0).length; column++) {
      insert.setArray(column + 1, connection.createArrayOf("text", texts(rows, column)));
    }
    insert.executeUpdate();
  }

  /**
   * A query that takes {@link #texts} for each column. Null if there is none, or a type is unknown.
   */
  static @Nullable String unnesting(Argument.Fetched[] row) {
    StringJoiner sql = new StringJoiner(", ", "SELECT ", "");
    for (Argument.Fetched value : row) {
      if (value.type() == null) {
        return null;
      }
      sql.add("CAST(unnest(CAST(? AS text[])) AS " + value.type() + ")");
    }
    return row.length == 0 ? null : sql.toString();
  }

  static @Nullable String[] texts(List<Argument.Fetched[]> rows, int column) {
    @Nullable String[] texts = new String[rows.size()];
    for (int i = 0; i < texts.length; i++) {
      texts[i] = Objects.toString(rows.get(i)[column].value(), null);
    }
    return texts;
  }

  /**
   * From its sixth run on, pgjdbc would fetch some types in binary, and print them in its own way.
   */
  @Override
  public boolean keepTextual(PreparedStatement statement) throws SQLException {
    statement.unwrap(PGStatement.class).setPrepareThreshold(0);
    return true;
  }
}
