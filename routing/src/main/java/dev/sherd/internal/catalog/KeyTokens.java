package dev.sherd.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Encodes keys and hashes them. A storage format.
 *
 * <p>A key is given in canonical form, in which values that the backend calls equal are equal
 * objects: null, Long, Double or BigDecimal (only for what is no 64-bit integer), String,
 * ByteBuffer, UUID, LocalDate, LocalDateTime or Instant.
 */
public final class KeyTokens {
  private KeyTokens() {}

  public static long of(@Nullable Object key) {
    return key instanceof Long number ? Murmur3.token(number) : Murmur3.token(encode(key));
  }

  public static long ofColumns(List<@Nullable Object> key) {
    if (key.size() == 1) {
      return of(key.get(0));
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (Object column : key) {
      byte[] bytes = encode(column);
      out.write(bytes.length >>> 8);
      out.write(bytes.length);
      out.writeBytes(bytes);
      out.write(0);
    }
    return Murmur3.token(out.toByteArray());
  }

  public static Object canonical(double number) {
    boolean whole = number == Math.rint(number) && number >= -0x1p63 && number < 0x1p63;
    return whole ? (Object) (long) number : (Object) number;
  }

  public static Object canonical(BigDecimal number) {
    BigDecimal stripped = number.stripTrailingZeros();
    boolean whole =
        stripped.scale() <= 0
            && stripped.precision() - (long) stripped.scale() <= 19
            && stripped.toBigInteger().bitLength() < 64;
    return whole ? (Object) stripped.longValue() : stripped;
  }

  static byte[] encode(@Nullable Object key) {
    if (key == null) {
      return new byte[0];
    }
    if (key instanceof String text) {
      return text.getBytes(UTF_8);
    }
    if (key instanceof BigDecimal number) {
      return number.toPlainString().getBytes(UTF_8);
    }
    if (key instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return bytes;
    }
    if (key instanceof UUID uuid) {
      return ByteBuffer.allocate(16)
          .putLong(uuid.getMostSignificantBits())
          .putLong(uuid.getLeastSignificantBits())
          .array();
    }
    return ByteBuffer.allocate(8).putLong(eightBytes(key)).array();
  }

  private static long eightBytes(Object key) {
    if (key instanceof Double number) {
      return Double.doubleToLongBits(number);
    }
    if (key instanceof LocalDate day) {
      return day.toEpochDay();
    }
    if (key instanceof LocalDateTime time) {
      return eightBytes(time.toInstant(ZoneOffset.UTC));
    }
    if (key instanceof Instant instant) {
      return instant.getEpochSecond() * 1_000_000
          + instant.getLong(java.time.temporal.ChronoField.MICRO_OF_SECOND);
    }
    return (Long) key;
  }
}
