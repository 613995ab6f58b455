package dev.sherd.internal.transfer;

import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.dialect.Dialect;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One imported column: how its values are read from any driver, bound, and compared. */
final class Field {
  private enum Kind {
    AS_IS,
    NUMBER,
    FLOAT,
    DOUBLE,
    TRUTH,
    DAY,
    WALL_TIME,
    INSTANT,
    BYTES,
    TEXT,
    PADDED,
    JSON
  }

  final String name;
  private final Kind kind;
  private final boolean untypedText;

  /**
   * The target's type decides, unless its values carry their own.
   *
   * @param column its position in both results
   */
  Field(
      String name,
      ResultSetMetaData source,
      ResultSetMetaData target,
      int column,
      Dialect dialect,
      boolean sameBackend)
      throws SQLException {
    this.name = name;
    boolean dynamic = dialect.has(Dialect.Trait.DYNAMIC_TYPES);
    Kind own = dynamic && sameBackend ? Kind.AS_IS : kindOf(dynamic ? source : target, column);
    this.kind =
        own == Kind.WALL_TIME && kindOf(source, column) == Kind.INSTANT ? Kind.INSTANT : own;
    this.untypedText = dialect.has(Dialect.Trait.SCHEMAS);
  }

  private static Kind kindOf(ResultSetMetaData columns, int column) throws SQLException {
    String type = String.valueOf(columns.getColumnTypeName(column)).toLowerCase(Locale.ROOT);
    return switch (columns.getColumnType(column)) {
      case Types.TINYINT,
          Types.SMALLINT,
          Types.INTEGER,
          Types.BIGINT,
          Types.NUMERIC,
          Types.DECIMAL ->
          Kind.NUMBER;
      case Types.REAL -> Kind.FLOAT;
      case Types.FLOAT, Types.DOUBLE -> type.equals("money") ? Kind.TEXT : Kind.DOUBLE;
      case Types.BOOLEAN, Types.BIT ->
          !type.equals("bit") || columns.getPrecision(column) <= 1 ? Kind.TRUTH : Kind.AS_IS;
      case Types.DATE -> type.equals("year") ? Kind.NUMBER : Kind.DAY;
      case Types.TIMESTAMP -> type.equals("timestamptz") ? Kind.INSTANT : Kind.WALL_TIME;
      case Types.TIMESTAMP_WITH_TIMEZONE -> Kind.INSTANT;
      case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB -> Kind.BYTES;
      case Types.CHAR, Types.NCHAR -> Kind.PADDED;
      default -> type.startsWith("json") ? Kind.JSON : Kind.TEXT;
    };
  }

  @Nullable Object read(ResultSet row, int column) throws SQLException {
    Object value =
        switch (kind) {
          case AS_IS -> row.getObject(column);
          case NUMBER -> row.getBigDecimal(column);
          case FLOAT -> row.getFloat(column);
          case DOUBLE -> row.getDouble(column);
          // MySQL's BOOLEAN is a small integer, and may hold any.
          case TRUTH ->
              String.valueOf(row.getString(column)).matches("-\\d+|[2-9]|\\d\\d+")
                  ? row.getBigDecimal(column)
                  : (Object) row.getBoolean(column);
          case DAY -> row.getObject(column) == null ? null : row.getObject(column, LocalDate.class);
          case WALL_TIME ->
              row.getObject(column) == null ? null : row.getObject(column, LocalDateTime.class);
          case INSTANT -> row.getTimestamp(column);
          case BYTES -> row.getBytes(column);
          case TEXT, PADDED, JSON -> row.getString(column);
        };
    return value == null || row.wasNull()
        ? null
        : value instanceof BigDecimal number
                && number.scale() == 0
                && number.toBigInteger().bitLength() < Long.SIZE
            ? (Object) number.longValue()
            : value;
  }

  void bind(PreparedStatement statement, int parameter, @Nullable Object value)
      throws SQLException {
    if (untypedText && value instanceof String) {
      statement.setObject(parameter, value, Types.OTHER);
    } else {
      statement.setObject(parameter, value);
    }
  }

  /** Equal for values that differ only in how a backend writes them. */
  @Nullable Object comparable(@Nullable Object value) {
    if (value instanceof Long || value instanceof Integer || value instanceof BigDecimal) {
      return KeyTokens.canonical(new BigDecimal(value.toString()));
    }
    if (value instanceof String text) {
      // A binary JSON type sorts the keys and spaces the text anew.
      return kind == Kind.JSON
          ? text.chars().filter(c -> !Character.isWhitespace(c)).sorted().boxed().toList()
          : kind == Kind.PADDED ? text.stripTrailing() : text;
    }
    return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
  }
}
