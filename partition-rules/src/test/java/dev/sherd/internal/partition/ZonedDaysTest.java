package dev.sherd.internal.partition;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ZonedDaysTest {
  @Test
  void theZoneDecidesTheDay() {
    long second = Instant.parse("2026-03-01T15:00:00Z").getEpochSecond();
    assertThat(ZonedDays.dayOf(second - 1, ZoneId.of("Asia/Tokyo"))).isEqualTo("2026-03-01");
    assertThat(ZonedDays.dayOf(second, ZoneId.of("Asia/Tokyo"))).isEqualTo("2026-03-02");
  }

  @Test
  void extremeSecondsFallOutsideAllPartitions() {
    assertThat(ZonedDays.dayOf(Long.MIN_VALUE, ZoneOffset.UTC)).isBefore(Grain.FIRST_DAY);
    assertThat(ZonedDays.dayOf(Long.MAX_VALUE, ZoneOffset.UTC)).isAfter(Grain.LAST_DAY);
  }

  @Test
  void boundsAllowForAClockSetBackAcrossMidnight() {
    // At this instant St. John's went from 00:01 on the 29th to 23:01 on the 28th.
    ZoneId zone = ZoneId.of("America/St_Johns");
    long change = Instant.parse("2006-10-29T02:31:00Z").getEpochSecond();
    List<Long> seconds =
        LongStream.rangeClosed(-150, 150).map(step -> change + step * 30).boxed().toList();
    List<LocalDate> days = seconds.stream().map(second -> ZonedDays.dayOf(second, zone)).toList();
    assertThat(days.get(149)).isAfter(days.get(150));
    for (int i = 0; i < seconds.size(); i++) {
      assertThat(ZonedDays.earliestFrom(seconds.get(i), zone))
          .isEqualTo(Collections.min(days.subList(i, days.size())));
      assertThat(ZonedDays.latestUpTo(seconds.get(i), zone))
          .isEqualTo(Collections.max(days.subList(0, i + 1)));
    }
  }
}
