package dev.sherd.internal.partition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class GrainTest {
  private static final LocalDate LEAP_DAY = LocalDate.of(2024, 2, 29);

  @Test
  void anIdIsTheDatesDigits() {
    assertThat(
            Stream.of("%Y%m%d", "%Y%m", "%Y")
                .map(format -> Grain.ofFormat(format).orElseThrow().idOf(LEAP_DAY).number()))
        .containsExactly(20240229L, 202402L, 2024L);
    assertThat(Grain.ofFormat("%d")).isEmpty();
  }

  @Property(seed = "1")
  void aDayLiesBetweenItsPartitionsStartAndTheNext(
      @ForAll Grain grain, @ForAll @IntRange(max = 3_652_000) int days) {
    LocalDate day = Grain.FIRST_DAY.plusDays(days);
    PartitionId id = grain.idOf(day);
    assertThat(day).isAfterOrEqualTo(grain.firstDay(id)).isBefore(grain.nextStart(day));
    assertThat(grain.idOf(grain.nextStart(day).minusDays(1))).isEqualTo(id);
    assertThat(grain.idOf(grain.nextStart(day))).isGreaterThan(id);
  }

  @Test
  void daysWithoutAPartitionKeepTheirOrder() {
    LocalDate before = Grain.FIRST_DAY.minusDays(1);
    LocalDate after = Grain.LAST_DAY.plusDays(1);
    assertThat(Stream.of(before, Grain.FIRST_DAY, Grain.LAST_DAY, after).map(Grain::covers))
        .containsExactly(false, true, true, false);
    for (Grain grain : Grain.values()) {
      assertThat(Stream.of(before, Grain.FIRST_DAY, Grain.LAST_DAY, after).map(grain::idOf))
          .isSorted()
          .doesNotHaveDuplicates();
    }
  }

  @Test
  void countsPartitionsWithBothEnds() {
    assertThat(
            Stream.of(Grain.values())
                .map(grain -> grain.count(LocalDate.of(2023, 12, 31), LEAP_DAY)))
        .containsExactly(61L, 3L, 2L);
  }

  @Test
  void rejectsAnIdThatIsNoDate() {
    for (PartitionId id :
        List.of(
            PartitionId.of(20230229),
            PartitionId.of(202401),
            PartitionId.of(-1),
            PartitionId.of(Long.MAX_VALUE),
            PartitionId.of("20240101"))) {
      assertThatThrownBy(() -> Grain.DAY.firstDay(id)).isInstanceOf(DateTimeException.class);
    }
  }
}
