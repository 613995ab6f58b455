package dev.sherd.internal.result;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.sql.SqlState;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.sql.Date;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** JDBC's conversions of in-memory values. A number that does not fit is an error. */
final class Conversions {
  /** More digits than any backend's numbers have; bounds the work that "1e999999999" asks for. */
  private static final int MOST_DIGITS = 200_000;

  private static final Map<Class<?>, Function<Object, Object>> BY_TYPE =
      Map.ofEntries(
          to(String.class, Conversions::text),
          to(Boolean.class, Conversions::truth),
          to(Byte.class, value -> whole(value).byteValueExact()),
          to(Short.class, value -> whole(value).shortValueExact()),
          to(Integer.class, value -> whole(value).intValueExact()),
          to(Long.class, value -> whole(value).longValueExact()),
          to(BigInteger.class, Conversions::whole),
          to(BigDecimal.class, Conversions::decimal),
          to(Float.class, Conversions::singlePrecision),
          to(Double.class, Conversions::doublePrecision),
          to(UUID.class, Conversions::uuid),
          to(byte[].class, value -> text(value).getBytes(UTF_8)),
          to(LocalDateTime.class, Conversions::dateTime),
          to(LocalDate.class, value -> dateTime(value).toLocalDate()),
          to(LocalTime.class, Conversions::time),
          to(Timestamp.class, Conversions::timestamp),
          to(Date.class, value -> Date.valueOf(dateTime(value).toLocalDate())),
          to(Time.class, value -> Time.valueOf(time(value))),
          to(Instant.class, value -> timestamp(value).toInstant()),
          to(OffsetDateTime.class, value -> timestamp(value).toInstant().atOffset(ZoneOffset.UTC)));

  private Conversions() {}

  static <T> T convert(Object value, Class<T> type, int column) throws SQLException {
    if (type.isInstance(value)) {
      return type.cast(value instanceof byte[] bytes ? bytes.clone() : value);
    }
    Function<Object, Object> conversion = BY_TYPE.get(type);
    if (conversion == null) {
      throw cannotRead(value, type, column, null);
    }
    try {
      return type.cast(conversion.apply(value));
    } catch (ArithmeticException e) {
      throw SqlState.OUT_OF_RANGE.error(
          "The value "
              + value
              + " of column "
              + column
              + " does not fit in "
              + type.getSimpleName()
              + ". Read it as a wider type.",
          e);
    } catch (IllegalArgumentException | DateTimeException e) {
      throw cannotRead(value, type, column, e);
    }
  }

  private static SQLException cannotRead(
      Object value, Class<?> type, int column, @Nullable Throwable cause) {
    return SqlState.BAD_CAST.error(
        "The "
            + value.getClass().getSimpleName()
            + " in column "
            + column
            + " cannot be read as "
            + type.getSimpleName()
            + ".",
        cause);
  }

  private static <T> Map.Entry<Class<?>, Function<Object, Object>> to(
      Class<T> type, Function<Object, T> conversion) {
    return Map.entry(type, conversion::apply);
  }

  private static String text(Object value) {
    if (value instanceof byte[] bytes) {
      return new String(bytes, UTF_8);
    }
    return value instanceof BigDecimal decimal ? decimal.toPlainString() : value.toString();
  }

  private static boolean truth(Object value) {
    return switch (text(value).strip().toLowerCase(Locale.ROOT)) {
      case "true", "t", "yes", "y", "on" -> true;
      case "false", "f", "no", "n", "off" -> false;
      default -> decimal(value).signum() != 0;
    };
  }

  private static BigDecimal decimal(Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal;
    }
    if (value instanceof Boolean truth) {
      return truth ? BigDecimal.ONE : BigDecimal.ZERO;
    }
    return new BigDecimal(text(value).strip());
  }

  /** Drops a fraction, as every backend's driver does. */
  private static BigInteger whole(Object value) {
    if (value instanceof Long || value instanceof Integer) {
      return BigInteger.valueOf(((Number) value).longValue());
    }
    BigDecimal decimal = value instanceof Double real ? new BigDecimal(real) : decimal(value);
    long digits = (long) decimal.precision() - decimal.scale();
    if (digits > MOST_DIGITS) {
      throw new ArithmeticException("too many digits");
    }
    return digits <= 0 ? BigInteger.ZERO : decimal.toBigInteger();
  }

  private static double doublePrecision(Object value) {
    if (value instanceof Double || value instanceof Float) {
      return ((Number) value).doubleValue();
    }
    double result = decimal(value).doubleValue();
    if (Double.isInfinite(result)) {
      throw new ArithmeticException("overflow");
    }
    return result;
  }

  private static float singlePrecision(Object value) {
    double wide = doublePrecision(value);
    if (Double.isFinite(wide) && Float.isInfinite((float) wide)) {
      throw new ArithmeticException("overflow");
    }
    return (float) wide;
  }

  private static UUID uuid(Object value) {
    if (value instanceof byte[] bytes && bytes.length == 16) {
      ByteBuffer halves = ByteBuffer.wrap(bytes);
      return new UUID(halves.getLong(), halves.getLong());
    }
    return UUID.fromString(text(value));
  }

  private static Timestamp timestamp(Object value) {
    if (value instanceof Instant instant) {
      return Timestamp.from(instant);
    }
    if (value instanceof OffsetDateTime moment) {
      return Timestamp.from(moment.toInstant());
    }
    return value instanceof Timestamp timestamp ? timestamp : Timestamp.valueOf(dateTime(value));
  }

  private static LocalDateTime dateTime(Object value) {
    if (value instanceof Instant || value instanceof OffsetDateTime) {
      return timestamp(value).toLocalDateTime();
    }
    // The zoneless types of java.sql and java.time all print as ISO text, or nearly.
    String text = text(value).strip().replace(' ', 'T');
    return text.contains("T") ? LocalDateTime.parse(text) : LocalDate.parse(text).atStartOfDay();
  }

  private static LocalTime time(Object value) {
    String text = text(value).strip();
    return text.contains("-") ? dateTime(value).toLocalTime() : LocalTime.parse(text);
  }
}
