package dev.sherd.internal.partition;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class PartitionRangesTest {
  private static PartitionRanges between(long low, long high) {
    return PartitionRanges.between(PartitionId.of(low), PartitionId.of(high));
  }

  private static PartitionRanges any(Random random) {
    Supplier<PartitionId> end =
        () -> random.nextInt(8) == 0 ? null : PartitionId.of(random.nextInt(20));
    return PartitionRanges.union(
        Stream.generate(() -> PartitionRanges.between(end.get(), end.get()))
            .limit(random.nextInt(5))
            .toList());
  }

  /** The members from -1 to 20, once for each range that holds them. */
  private static List<Long> members(PartitionRanges set) {
    return set.ranges().stream()
        .flatMap(
            range ->
                LongStream.rangeClosed(
                        range.low() == null ? -1 : range.low().number(),
                        range.high() == null ? 20 : range.high().number())
                    .boxed())
        .toList();
  }

  @Property(seed = "1")
  void unionAndIntersectionAreThoseOfSets(@ForAll Random random) {
    PartitionRanges a = any(random);
    PartitionRanges b = any(random);
    assertThat(members(PartitionRanges.union(List.of(a, b))))
        .isEqualTo(
            Stream.concat(members(a).stream(), members(b).stream()).distinct().sorted().toList());
    assertThat(members(a.intersect(b)))
        .isEqualTo(members(a).stream().filter(members(b)::contains).toList());
    assertThat(members(a.intersect(PartitionRanges.ALL))).isEqualTo(members(a));
  }

  @Test
  void aBackwardRangeIsEmpty() {
    assertThat(between(2, 1).ranges()).isEmpty();
  }

  @Test
  void sizeCountsPossiblePartitions() {
    assertThat(between(20260227, 20260302).size(Grain.DAY)).isEqualTo(4);
    assertThat(between(202511, 202602).size(Grain.MONTH)).isEqualTo(4);
    assertThat(
            PartitionRanges.union(List.of(between(-1, 1), PartitionRanges.of(PartitionId.of("a"))))
                .size(null))
        .isEqualTo(4);
    assertThat(PartitionRanges.NONE.size(null)).isZero();
  }

  @Test
  void anOpenOrTextRangeHasNoEnd() {
    assertThat(
            Stream.of(
                    PartitionRanges.ALL,
                    PartitionRanges.between(PartitionId.of(1), null),
                    between(Long.MIN_VALUE, Long.MAX_VALUE),
                    PartitionRanges.between(PartitionId.of("a"), PartitionId.of("b")))
                .map(set -> set.size(null)))
        .containsOnly(Long.MAX_VALUE);
  }
}
