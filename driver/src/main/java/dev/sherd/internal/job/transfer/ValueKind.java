package dev.sherd.internal.job.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What a column holds, as far as reading it from any driver goes. */
enum ValueKind {
  /** Each value has a type of its own. */
  AS_IS,
  NUMBER,
  FLOAT,
  DOUBLE,
  BOOLEAN,
  DATE,
  LOCAL_DATE_TIME,
  INSTANT,
  BYTES,
  TEXT,
  PADDED;

  static ValueKind of(ResultSetMetaData columns, int column) throws SQLException {
    String type = typeName(columns, column);
    return switch (columns.getColumnType(column)) {
      case Types.TINYINT,
          Types.SMALLINT,
          Types.INTEGER,
          Types.BIGINT,
          Types.NUMERIC,
          Types.DECIMAL ->
          NUMBER;
      case Types.REAL -> FLOAT;
      case Types.FLOAT, Types.DOUBLE -> type.equals("money") ? TEXT : DOUBLE;
      case Types.BOOLEAN, Types.BIT ->
          !type.equals("bit") || columns.getPrecision(column) <= 1 ? BOOLEAN : AS_IS;
      case Types.DATE -> type.equals("year") ? NUMBER : DATE;
      case Types.TIMESTAMP -> type.equals("timestamptz") ? INSTANT : LOCAL_DATE_TIME;
      case Types.TIMESTAMP_WITH_TIMEZONE -> INSTANT;
      case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB -> BYTES;
      case Types.CHAR, Types.NCHAR -> PADDED;
      default -> TEXT;
    };
  }

  static String typeName(ResultSetMetaData columns, int column) throws SQLException {
    return String.valueOf(columns.getColumnTypeName(column)).toLowerCase(Locale.ROOT);
  }

  @Nullable Object read(ResultSet row, int column) throws SQLException {
    // MySQL's drivers give null for a zero date, though not as a text.
    if (this == DATE || this == LOCAL_DATE_TIME) {
      return row.getObject(column) == null
          ? row.getString(column)
          : this == DATE
              ? row.getObject(column, LocalDate.class)
              : row.getObject(column, LocalDateTime.class);
    }
    Object value =
        switch (this) {
          case NUMBER -> row.getBigDecimal(column);
          case FLOAT -> row.getFloat(column);
          case DOUBLE -> row.getDouble(column);
          // MySQL's BOOLEAN is a small integer, and may hold any.
          case BOOLEAN ->
              String.valueOf(row.getString(column)).matches("-\\d+|[2-9]|\\d\\d+")
                  ? row.getBigDecimal(column)
                  : (Object) row.getBoolean(column);
          case INSTANT -> row.getTimestamp(column);
          case BYTES -> row.getBytes(column);
          case TEXT, PADDED -> row.getString(column);
          default -> row.getObject(column);
        };
    return row.wasNull() ? null : value;
  }

  /** The same value as this kind holds it; null if that would change it. */
  @Nullable Object convert(Object value) {
    try {
      return switch (this) {
        case NUMBER -> number(value);
        case FLOAT -> value instanceof Float ? value : exactly(number(value).floatValue(), value);
        case DOUBLE ->
            value instanceof Double || value instanceof Float
                ? (Object) ((Number) value).doubleValue()
                : exactly(number(value).doubleValue(), value);
        case BOOLEAN -> toBoolean(value);
        case DATE ->
            localDateTime(value).toLocalTime().equals(LocalTime.MIDNIGHT)
                ? localDateTime(value).toLocalDate()
                : null;
        case LOCAL_DATE_TIME -> localDateTime(value);
        case INSTANT ->
            value instanceof Timestamp
                ? value
                : value instanceof String text && text.matches(".*:\\d\\d(\\.\\d+)?(Z|[+-][\\d:]+)")
                    ? Timestamp.from(OffsetDateTime.parse(text.replace(' ', 'T')).toInstant())
                    : Timestamp.valueOf(localDateTime(value));
        case BYTES ->
            value instanceof String text
                ? text.getBytes(UTF_8)
                : value instanceof byte[] ? value : null;
        case TEXT, PADDED ->
            value instanceof byte[]
                ? null
                : value instanceof BigDecimal number ? number.toPlainString() : value.toString();
        case AS_IS -> value;
      };
    } catch (NumberFormatException | DateTimeException e) {
      return null;
    }
  }

  private static BigDecimal number(Object value) {
    return value instanceof Boolean truth
        ? BigDecimal.valueOf(truth ? 1 : 0)
        : new BigDecimal(value.toString().strip());
  }

  /** It counts as the same if it prints as the same, or is the very same binary number. */
  private static @Nullable Object exactly(Number rounded, Object value) {
    return number(rounded).compareTo(number(value)) == 0 || value.equals(rounded.doubleValue())
        ? rounded
        : null;
  }

  private static Object toBoolean(Object value) {
    String text = value.toString().toLowerCase(Locale.ROOT);
    return text.matches("1|t|true")
        ? (Object) true
        : text.matches("0|f|false") ? (Object) false : number(value);
  }

  /** A whole number is what sqlite-jdbc stores for a Timestamp. */
  private static LocalDateTime localDateTime(Object value) {
    if (value instanceof Long || value instanceof Timestamp) {
      return (value instanceof Timestamp time ? time : new Timestamp((Long) value))
          .toLocalDateTime();
    }
    String text = value.toString().replace(' ', 'T');
    return text.contains("T") ? LocalDateTime.parse(text) : LocalDate.parse(text).atStartOfDay();
  }
}
