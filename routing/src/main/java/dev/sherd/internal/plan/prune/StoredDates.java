package dev.sherd.internal.plan.prune;

import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.partition.Grain;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import org.jspecify.annotations.Nullable;

/** Reads dates out of canonical values. */
public final class StoredDates {
  private static final int DATE_LENGTH = 10;

  private StoredDates() {}

  /**
   * The day of a value that needs no zone: a date, a wall time, or a text that starts with a date.
   */
  public static @Nullable LocalDate dayOf(Object value) {
    if (value instanceof LocalDate day) {
      return Grain.covers(day) ? day : null;
    }
    if (value instanceof LocalDateTime time) {
      return dayOf(time.toLocalDate());
    }
    if (!(value instanceof String text) || text.length() < DATE_LENGTH) {
      return null;
    }
    for (int i = 0; i < DATE_LENGTH; i++) {
      char c = text.charAt(i);
      if ((i == 4 || i == 7) ? c != '-' : (c < '0' || c > '9')) {
        return null;
      }
    }
    try {
      return LocalDate.of(
          Integer.parseInt(text, 0, 4, 10),
          Integer.parseInt(text, 5, 7, 10),
          Integer.parseInt(text, 8, 10, 10));
    } catch (DateTimeException e) {
      return null;
    }
  }

  /** Whether nothing on the value's day sorts before it. */
  static boolean startsItsDay(Object value) {
    if (value instanceof LocalDateTime time) {
      return time.toLocalTime().equals(LocalTime.MIDNIGHT);
    }
    return !(value instanceof String text) || text.length() == DATE_LENGTH;
  }

  public static int ticksPerSecond(Dialect dialect) {
    return dialect.datesInSeconds() ? 1 : 1000;
  }

  /** Stops at the ends of the 64-bit range. */
  public static long floor(Number number) {
    if (number instanceof BigDecimal decimal && Math.abs(decimal.doubleValue()) < 1e19) {
      BigDecimal whole = decimal.setScale(0, RoundingMode.FLOOR);
      return whole
          .max(BigDecimal.valueOf(Long.MIN_VALUE))
          .min(BigDecimal.valueOf(Long.MAX_VALUE))
          .longValue();
    }
    return number instanceof Long whole ? whole : (long) Math.floor(number.doubleValue());
  }
}
