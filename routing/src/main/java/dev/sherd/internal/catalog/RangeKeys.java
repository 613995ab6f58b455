package dev.sherd.internal.catalog;

import dev.sherd.internal.partition.CodePoints;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;

/**
 * Orders the canonical keys of {@link KeyTokens}, and writes them as text. Both are a storage
 * format. Numbers come before text, and text before binary, as in SQLite.
 */
public final class RangeKeys {
  private static final List<Class<?>> KINDS =
      List.of(
          Number.class,
          String.class,
          ByteBuffer.class,
          UUID.class,
          LocalDate.class,
          LocalDateTime.class,
          Instant.class);

  private RangeKeys() {}

  public static boolean areOfOneKind(Object a, Object b) {
    return kindOf(a) == kindOf(b);
  }

  private static int kindOf(Object key) {
    int kind = 0;
    while (!KINDS.get(kind).isInstance(key)) {
      kind++;
    }
    return kind;
  }

  public static int compare(Object a, Object b) {
    if (a instanceof Long x && b instanceof Long y) {
      return Long.compare(x, y);
    }
    if (!areOfOneKind(a, b)) {
      return Integer.compare(kindOf(a), kindOf(b));
    }
    if (a instanceof Number x) {
      return compareNumbers(x, (Number) b);
    }
    if (a instanceof String x) {
      return CodePoints.compare(x, (String) b);
    }
    if (a instanceof LocalDate x) {
      return x.compareTo((LocalDate) b);
    }
    if (a instanceof LocalDateTime x) {
      return x.compareTo((LocalDateTime) b);
    }
    return a instanceof Instant x
        ? x.compareTo((Instant) b)
        : Arrays.compareUnsigned(KeyTokens.encode(a), KeyTokens.encode(b));
  }

  /** NaN is the highest, as in PostgreSQL. */
  private static int compareNumbers(Number a, Number b) {
    return isFinite(a) && isFinite(b)
        ? exact(a).compareTo(exact(b))
        : Double.compare(isFinite(a) ? 0 : a.doubleValue(), isFinite(b) ? 0 : b.doubleValue());
  }

  private static boolean isFinite(Number number) {
    return !(number instanceof Double real) || Double.isFinite(real);
  }

  private static BigDecimal exact(Number number) {
    if (number instanceof BigDecimal decimal) {
      return decimal;
    }
    return number instanceof Double real
        ? new BigDecimal(real)
        : BigDecimal.valueOf(number.longValue());
  }

  static String stored(Object key) {
    if (key instanceof ByteBuffer) {
      return "binary " + HexFormat.of().formatHex(KeyTokens.encode(key));
    }
    String kind =
        key instanceof Number
            ? key instanceof Long ? "integer" : key instanceof Double ? "double" : "decimal"
            : List.of("", "text", "", "uuid", "date", "time", "instant").get(kindOf(key));
    return kind + " " + key;
  }

  static Object fromStored(String stored) {
    String[] parts = stored.split(" ", 2);
    return switch (parts[0]) {
      case "integer" -> Long.valueOf(parts[1]);
      case "double" -> Double.valueOf(parts[1]);
      case "decimal" -> new BigDecimal(parts[1]);
      case "text" -> parts[1];
      case "binary" -> ByteBuffer.wrap(HexFormat.of().parseHex(parts[1]));
      case "uuid" -> UUID.fromString(parts[1]);
      case "date" -> LocalDate.parse(parts[1]);
      case "time" -> LocalDateTime.parse(parts[1]);
      case "instant" -> Instant.parse(parts[1]);
      default -> throw new IllegalArgumentException("unknown kind of key " + parts[0]);
    };
  }
}
