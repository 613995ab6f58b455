package dev.sherd.internal.partition;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;

/**
 * The days on which instants fall. Some zones set their clocks back across midnight, so a later
 * instant can fall on an earlier day, and the bounds of a range must allow for that.
 */
public final class ZonedDays {
  private static final long FIRST_SECOND = -100_000_000_000L;
  private static final long LAST_SECOND = 300_000_000_000L;

  private ZonedDays() {}

  /** A second far outside the four-digit years gives some day that is outside them too. */
  public static LocalDate dayOf(long epochSecond, ZoneId zone) {
    return LocalDate.ofInstant(instant(epochSecond), zone);
  }

  /** The earliest day of any instant from the given one on. */
  public static LocalDate earliestFrom(long epochSecond, ZoneId zone) {
    LocalDate day = dayOf(epochSecond, zone);
    ZoneOffsetTransition next = zone.getRules().nextTransition(instant(epochSecond));
    LocalDate afterChange = next == null ? day : next.getDateTimeAfter().toLocalDate();
    return afterChange.isBefore(day) ? afterChange : day;
  }

  /** The latest day of any instant up to the given one. */
  public static LocalDate latestUpTo(long epochSecond, ZoneId zone) {
    LocalDate day = dayOf(epochSecond, zone);
    ZoneOffsetTransition last =
        zone.getRules().previousTransition(instant(epochSecond).plusSeconds(1));
    LocalDate beforeChange =
        last == null ? day : last.getDateTimeBefore().minusSeconds(1).toLocalDate();
    return beforeChange.isAfter(day) ? beforeChange : day;
  }

  private static Instant instant(long epochSecond) {
    return Instant.ofEpochSecond(Math.max(FIRST_SECOND, Math.min(LAST_SECOND, epochSecond)));
  }
}
