package dev.sherd.internal.dialect.postgres;

import static java.time.temporal.ChronoField.NANO_OF_SECOND;

import dev.sherd.internal.dialect.Texts;
import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Calendar;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;

/**
 * Dates and times as pgjdbc sends them, and the spellings that no setting of the server affects.
 */
final class PostgresTimes {
  /** The year 1600. Before it, versions of pgjdbc differ in their calendar. */
  private static final long FIRST_MILLI = -11_676_096_000_000L;

  /** The year 9999. */
  private static final long LAST_MILLI = 253_370_764_800_000L;

  private final String text;
  private int at;
  private boolean failed;

  private PostgresTimes(String text) {
    this.text = text;
  }

  /**
   * A bound value in the classes of {@link PostgresArguments}; null if the server must be asked.
   */
  static @Nullable Object asSent(Object value, @Nullable Calendar calendar) {
    // pgjdbc's own subclass of Timestamp carries a calendar and a type.
    if (value.getClass() == Timestamp.class || value.getClass() == java.sql.Date.class) {
      return legacy(
          (java.util.Date) value,
          calendar == null ? TimeZone.getDefault() : calendar.getTimeZone());
    }
    if (!isOrdinary(value)) {
      return null;
    }
    if (value instanceof LocalDateTime time) {
      // Some versions pass it through the JVM's zone, which moves a time that a clock change skips.
      LocalDateTime rounded = time.plusNanos(toMicros(time.get(NANO_OF_SECOND)));
      return ZoneId.systemDefault().getRules().getTransition(rounded) == null ? rounded : null;
    }
    if (value instanceof OffsetDateTime time) {
      return time.toInstant().plusNanos(toMicros(time.get(NANO_OF_SECOND)));
    }
    return value instanceof LocalDate ? value : null;
  }

  private static @Nullable OffsetDateTime legacy(java.util.Date date, TimeZone zone) {
    long millis = Texts.epochMillis(date);
    if (millis < FIRST_MILLI || millis > LAST_MILLI) {
      return null;
    }
    Instant instant =
        date instanceof Timestamp time ? time.toInstant() : Instant.ofEpochMilli(millis);
    instant = instant.plusNanos(toMicros(instant.get(NANO_OF_SECOND)));
    int offset = zone.getOffset(instant.toEpochMilli());
    if (offset % 1000 != 0 || Math.abs(offset) > ZoneOffset.MAX.getTotalSeconds() * 1000) {
      return null;
    }
    OffsetDateTime time = instant.atOffset(ZoneOffset.ofTotalSeconds(offset / 1000));
    return date instanceof Timestamp ? time : time.with(LocalTime.MIDNIGHT);
  }

  /** What to add to round half up to whole microseconds, as pgjdbc does. */
  private static int toMicros(int nanos) {
    int rest = nanos % 1000;
    return rest < 500 ? -rest : 1000 - rest;
  }

  /** Whether it is a date or time in the years 1 to 9999, where no conversion can overflow. */
  static boolean isOrdinary(Object value) {
    if (value instanceof Instant instant) {
      return instant.getEpochSecond() >= -62_135_596_800L
          && instant.getEpochSecond() < 253_402_300_800L;
    }
    int year = 0;
    if (value instanceof LocalDate day) {
      year = day.getYear();
    } else if (value instanceof LocalDateTime time) {
      year = time.getYear();
    } else if (value instanceof OffsetDateTime time) {
      year = time.getYear();
    }
    return year >= 1 && year <= 9999;
  }

  /**
   * Reads text as a date, timestamp or timestamptz. An infinity is the class's MAX or MIN. Null if
   * the meaning depends on the connection's settings.
   */
  static @Nullable Object parseAs(String text, String type) {
    if (text.equals("infinity") || text.equals("-infinity")) {
      boolean past = text.startsWith("-");
      return switch (type) {
        case "date" -> past ? LocalDate.MIN : LocalDate.MAX;
        case "timestamp" -> past ? LocalDateTime.MIN : LocalDateTime.MAX;
        default -> past ? Instant.MIN : Instant.MAX;
      };
    }
    try {
      Object parsed = new PostgresTimes(text).dateAndTime();
      return parsed == null ? null : as(parsed, type);
    } catch (DateTimeException e) {
      // Such as 24:00:00, which the server accepts.
      return null;
    }
  }

  /** What the server makes of a wall time's text, with or without an offset. */
  static @Nullable Object as(Object written, String type) {
    if (type.equals("timestamptz")) {
      return written instanceof OffsetDateTime time ? time.toInstant() : null;
    }
    LocalDateTime wall =
        written instanceof OffsetDateTime time ? time.toLocalDateTime() : (LocalDateTime) written;
    return type.equals("date") ? wall.toLocalDate() : wall;
  }

  private @Nullable Object dateAndTime() {
    int year = digits(4, 7);
    int month = after('-');
    int day = after('-');
    LocalTime time = LocalTime.MIDNIGHT;
    ZoneOffset offset = null;
    if (isDigit(at + 1) && (accept(' ') || accept('T'))) {
      int hour = digits(2, 2);
      int minute = after(':');
      boolean seconds = accept(':');
      time =
          LocalTime.of(
              hour, minute, seconds ? digits(2, 2) : 0, seconds && accept('.') ? fraction() : 0);
      offset = accept('Z') ? ZoneOffset.UTC : offset();
    }
    boolean beforeChrist = at + 3 == text.length() && text.endsWith(" BC");
    if (failed || year == 0 || (at < text.length() && !beforeChrist)) {
      return null;
    }
    LocalDateTime wall = LocalDate.of(beforeChrist ? 1 - year : year, month, day).atTime(time);
    return offset == null ? wall : wall.atOffset(offset);
  }

  /** The server reads the fraction as a double, and rounds that half to even. */
  private int fraction() {
    int start = at;
    int digits = digits(1, 9);
    return 1000 * (int) Math.rint(digits / Math.pow(10, at - start) * 1e6);
  }

  private @Nullable ZoneOffset offset() {
    int sign = accept('+') ? 1 : accept('-') ? -1 : 0;
    if (sign == 0) {
      return null;
    }
    int hours = digits(2, 2);
    int minutes = accept(':') ? digits(2, 2) : 0;
    int seconds = accept(':') ? digits(2, 2) : 0;
    return ZoneOffset.ofHoursMinutesSeconds(sign * hours, sign * minutes, sign * seconds);
  }

  private int after(char separator) {
    failed |= !accept(separator);
    return digits(2, 2);
  }

  private int digits(int fewest, int most) {
    int start = at;
    int number = 0;
    while (at - start < most && isDigit(at)) {
      number = number * 10 + text.charAt(at++) - '0';
    }
    failed |= at - start < fewest;
    return number;
  }

  private boolean isDigit(int index) {
    return index < text.length() && text.charAt(index) >= '0' && text.charAt(index) <= '9';
  }

  private boolean accept(char expected) {
    boolean found = at < text.length() && text.charAt(at) == expected;
    at += found ? 1 : 0;
    return found;
  }
}
