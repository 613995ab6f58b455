package dev.sherd.internal.dialect.postgres;

import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.Texts;
import dev.sherd.internal.dialect.Uuids;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Argument.Setter;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.Calendar;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads an argument as the server receives it, before any column has a say.
 *
 * <p>The result's class tells its SQL type: Long, BigDecimal or (for NaN and the infinities) Double
 * for an exact number; String for text and varchar; Boolean, UUID, ByteBuffer, LocalDate,
 * LocalDateTime and Instant; or one of the records here. An OffsetDateTime stands for its text with
 * no type, which is how pgjdbc sends a Timestamp or a Date.
 */
final class PostgresArguments {
  /** A string that takes the type of whatever it meets. */
  record Untyped(String text) {}

  /** A {@code char(n)}. */
  record Padded(String text) {}

  /** A value of any other type, or one that only the server can read. */
  record Foreign(String text) {}

  /** The exponent is bounded, since a key is hashed with all its digits. */
  private static final Pattern DECIMAL =
      Pattern.compile("[+-]?(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d{1,6})?");

  private static final int LARGEST_SCALE = 1000;
  private static final int SAFE_DIGITS = 18;

  private PostgresArguments() {}

  static @Nullable Object read(Argument argument, Evaluator backend) throws SQLException {
    Object known = null;
    if (argument instanceof Argument.Bound bound) {
      Object value = bound.value();
      if (value == null) {
        return null;
      }
      if (value instanceof String text
          && bound.setter() == Setter.TYPED_OBJECT
          && bound.sqlType() == Types.OTHER) {
        return new Untyped(Texts.asSent(text));
      }
      known = sendsAsItIs(bound, value) ? bound(value, bound.detail()) : null;
    } else if (argument instanceof Argument.Literal literal) {
      if (literal.text().equalsIgnoreCase("null")) {
        return null;
      }
      known = literal(literal.text());
    } else if (argument instanceof Argument.Fetched fetched) {
      return fetched.type() == null
          ? read(Argument.Bound.of(fetched.value()), backend)
          : fetched(fetched);
    }
    if (known != null) {
      return known;
    }
    // A SELECT gives the type text to what has none.
    Argument.Fetched echo = backend.evaluate("?1", argument);
    return "text".equals(echo.type()) && echo.value() instanceof String text
        ? new Untyped(text)
        : fetched(echo);
  }

  /** Has the server convert the argument to a type. */
  static @Nullable Object cast(Argument argument, String type, Evaluator backend)
      throws SQLException {
    return fetched(backend.evaluate("CAST(?1 AS " + type + ")", argument));
  }

  /** The characters of a string that a column of another type may be about to read. */
  static @Nullable String text(Object value) {
    return value instanceof Untyped untyped
        ? untyped.text()
        : value instanceof String text ? text : null;
  }

  static @Nullable Object fetched(Argument.Fetched fetched) {
    Object value = fetched.value();
    if (value == null) {
      return null;
    }
    String text = value.toString();
    String type = String.valueOf(fetched.type());
    Object known =
        switch (type) {
          case "int2", "int4", "int8", "numeric" -> number(text);
          case "text", "varchar" -> Texts.asSent(text);
          case "bpchar" -> new Padded(Texts.asSent(text));
          case "bool" -> truth(text);
          case "uuid" -> uuid(text);
          case "bytea" -> bytes(text);
          case "date", "timestamp", "timestamptz" -> PostgresTimes.parseAs(text, type);
          default -> null;
        };
    return known == null ? new Foreign(text) : known;
  }

  /** Whether the target type, if there is one, is the one that the value has anyway. */
  private static boolean sendsAsItIs(Argument.Bound bound, Object value) {
    if (bound.setter() != Setter.TYPED_OBJECT) {
      return true;
    }
    return bound.detail() == null
        && switch (bound.sqlType()) {
          case Types.BIGINT -> value instanceof Long || value instanceof Integer;
          case Types.INTEGER -> value instanceof Integer;
          case Types.SMALLINT -> value instanceof Short;
          case Types.NUMERIC, Types.DECIMAL -> value instanceof BigDecimal;
          case Types.VARCHAR, Types.LONGVARCHAR -> value instanceof String;
          case Types.BOOLEAN, Types.BIT -> value instanceof Boolean;
          case Types.BINARY, Types.VARBINARY -> value instanceof byte[];
          case Types.OTHER -> value instanceof UUID;
          case Types.DATE -> value instanceof LocalDate || value instanceof java.sql.Date;
          case Types.TIMESTAMP -> value instanceof LocalDateTime || value instanceof Timestamp;
          case Types.TIMESTAMP_WITH_TIMEZONE -> value instanceof OffsetDateTime;
          default -> false;
        };
  }

  private static @Nullable Object bound(Object value, @Nullable Object detail) {
    if (value instanceof Long || value instanceof UUID || value instanceof Boolean) {
      return value;
    }
    if (value instanceof Integer || value instanceof Short || value instanceof Byte) {
      return ((Number) value).longValue();
    }
    if (value instanceof String text) {
      return Texts.asSent(text);
    }
    if (value instanceof BigDecimal number) {
      return Math.abs((long) number.scale()) <= LARGEST_SCALE ? number : null;
    }
    if (value instanceof byte[] bytes) {
      return ByteBuffer.wrap(bytes);
    }
    if (value instanceof Double || value instanceof Float) {
      return new Foreign(value.toString());
    }
    return PostgresTimes.asSent(value, detail instanceof Calendar calendar ? calendar : null);
  }

  /** Backslashes are left to the server, where a setting decides what they mean. */
  private static @Nullable Object literal(String literal) {
    char first = literal.charAt(0);
    if (first == '$') {
      int tag = literal.indexOf('$', 1) + 1;
      return tag == 0
          ? null
          : new Untyped(Texts.asSent(literal.substring(tag, literal.length() - tag)));
    }
    int quote = first == 'e' || first == 'E' ? 1 : 0;
    if (literal.startsWith("'", quote)) {
      String body = literal.substring(quote + 1, literal.length() - 1);
      return body.indexOf('\\') < 0 ? new Untyped(Texts.asSent(body.replace("''", "'"))) : null;
    }
    if (literal.equalsIgnoreCase("true") || literal.equalsIgnoreCase("false")) {
      return Boolean.valueOf(literal);
    }
    return number(literal);
  }

  /** Null for any but the plain spellings. */
  static @Nullable Number number(String text) {
    int start = text.startsWith("-") ? 1 : 0;
    int end = start;
    while (end < text.length() && text.charAt(end) >= '0' && text.charAt(end) <= '9') {
      end++;
    }
    if (end == text.length() && end > start && end - start <= SAFE_DIGITS) {
      return Long.valueOf(text);
    }
    return switch (text) {
      case "NaN", "Infinity", "-Infinity" -> Double.valueOf(text);
      default -> DECIMAL.matcher(text).matches() ? new BigDecimal(text) : null;
    };
  }

  static @Nullable Boolean truth(String text) {
    return switch (text) {
      case "t", "true", "TRUE", "1" -> Boolean.TRUE;
      case "f", "false", "FALSE", "0" -> Boolean.FALSE;
      default -> null;
    };
  }

  static @Nullable UUID uuid(String text) {
    return Uuids.isCanonical(text) ? UUID.fromString(text) : null;
  }

  static @Nullable ByteBuffer bytes(String text) {
    boolean hex =
        text.startsWith("\\x")
            && text.length() % 2 == 0
            && text.chars().skip(2).allMatch(HexFormat::isHexDigit);
    return hex ? ByteBuffer.wrap(HexFormat.of().parseHex(text, 2, text.length())) : null;
  }
}
