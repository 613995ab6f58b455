package dev.sherd.internal.dialect.mysql;

import static java.time.temporal.ChronoField.NANO_OF_SECOND;

import dev.sherd.internal.dialect.Texts;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.GregorianCalendar;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;

/**
 * How a MariaDB or MySQL driver turns bound dates and times into the wall times that it sends.
 *
 * @param jvmZone the JVM's zone when this was learnt
 * @param timestampZone in which a Timestamp with no Calendar is written; null if nothing is known
 * @param dateZone the same for a {@code java.sql.Date}
 * @param roundsToMicros whether nanoseconds are rounded, not cut
 */
public record MySqlTimes(
    TimeZone jvmZone, @Nullable TimeZone timestampZone, TimeZone dateZone, boolean roundsToMicros) {
  /** 1901. Before it, java.util and java.time disagree on offsets, and later on calendars too. */
  private static final long EARLIEST_MILLIS = -2_177_452_800_000L;

  /** The start of the year 9999. */
  private static final long LATEST_MILLIS = 253_370_764_800_000L;

  /** For a driver that must be asked about every value. */
  public static MySqlTimes unknown() {
    return new MySqlTimes(TimeZone.getDefault(), null, TimeZone.getDefault(), false);
  }

  /** The wall time that is sent for a value, or null if only the driver can tell. */
  public @Nullable LocalDateTime sent(Object value, @Nullable Object calendar) {
    if (timestampZone == null) {
      return null;
    }
    if (value instanceof LocalDateTime time) {
      return isOrdinary(time.getYear()) ? inMicros(time) : null;
    }
    if (value instanceof LocalDate day) {
      return isOrdinary(day.getYear()) ? day.atStartOfDay() : null;
    }
    if (value instanceof Timestamp time) {
      return wallTime(Texts.epochMillis(time), time.getNanos(), zone(calendar, timestampZone));
    }
    if (value instanceof java.sql.Date day) {
      LocalDateTime time = wallTime(Texts.epochMillis(day), 0, zone(calendar, dateZone));
      return time == null ? null : time.toLocalDate().atStartOfDay();
    }
    Instant instant = instantOf(value);
    // With a zone of the connection's own, each driver takes each of these classes another way.
    if (instant == null
        || !timestampZone.getID().equals(jvmZone.getID())
        || instant.getEpochSecond() < 0
        || instant.getEpochSecond() > Integer.MAX_VALUE) {
      return null;
    }
    // One driver leaves an Instant's nanoseconds to the server, which may round what it would cut.
    boolean delicate =
        value instanceof Instant && !roundsToMicros && instant.getNano() % 1000 >= 500;
    return delicate
        ? null
        : wallTime(instant.toEpochMilli(), instant.getNano(), zone(null, jvmZone));
  }

  private static @Nullable Instant instantOf(Object value) {
    if (value instanceof OffsetDateTime time) {
      return time.toInstant();
    }
    if (value instanceof ZonedDateTime time) {
      return time.toInstant();
    }
    return value instanceof Instant instant ? instant : null;
  }

  private static boolean isOrdinary(int year) {
    return year >= 1 && year < 9999;
  }

  private @Nullable TimeZone zone(@Nullable Object calendar, TimeZone otherwise) {
    if (calendar != null) {
      return calendar instanceof GregorianCalendar given
              && given.getCalendarType().equals("gregory")
          ? given.getTimeZone()
          : null;
    }
    // After a change of the JVM's zone, one driver follows it and the other does not.
    return TimeZone.getDefault().getID().equals(jvmZone.getID()) ? otherwise : null;
  }

  private @Nullable LocalDateTime wallTime(long millis, int nanos, @Nullable TimeZone zone) {
    if (zone == null || millis < EARLIEST_MILLIS || millis > LATEST_MILLIS) {
      return null;
    }
    if (roundsToMicros && nanos >= 999_999_500) {
      // The next second may have another offset, and it is the driver's choice which applies.
      return null;
    }
    long second = Math.floorDiv(millis + zone.getOffset(millis), 1000);
    return inMicros(LocalDateTime.ofEpochSecond(second, nanos, ZoneOffset.UTC));
  }

  private @Nullable LocalDateTime inMicros(LocalDateTime time) {
    int rest = time.get(NANO_OF_SECOND) % 1000;
    if (!roundsToMicros || rest < 500) {
      return time.minusNanos(rest);
    }
    return time.get(NANO_OF_SECOND) >= 999_999_500 ? null : time.plusNanos(1000L - rest);
  }
}
