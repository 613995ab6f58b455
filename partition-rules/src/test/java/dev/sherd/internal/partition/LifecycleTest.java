package dev.sherd.internal.partition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.LocalDate;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class LifecycleTest {
  private static final LocalDate TODAY = LocalDate.of(2026, 3, 28);

  private static PartitionId edge(int keep, Grain grain, long... used) {
    return new Lifecycle(keep, grain)
        .edgeFor(new TreeSet<>(LongStream.of(used).mapToObj(PartitionId::of).toList()), TODAY);
  }

  @Test
  void theEdgeIsTheSmallestValueKept() {
    assertThat(edge(2, Grain.DAY, 20200101, 20250101, 20260301))
        .isEqualTo(PartitionId.of(20250101));
    assertThat(edge(3, Grain.DAY, 20250101, 20260301)).isNull();
  }

  @Test
  void futureDatesDoNotCountButLargeNumbersDo() {
    assertThat(edge(1, Grain.DAY, 20260327, 20260328, 20260329))
        .isEqualTo(PartitionId.of(20260328));
    assertThat(edge(1, Grain.MONTH, 202602, 202603, 202604)).isEqualTo(PartitionId.of(202603));
    assertThat(edge(1, Grain.YEAR, 2062)).isNull();
    assertThat(edge(1, null, 20260328, 20620328)).isEqualTo(PartitionId.of(20620328));
  }

  @Test
  void anEdgeOnlyRises() {
    PartitionId low = PartitionId.of(1);
    PartitionId high = PartitionId.of(2);
    assertThat(
            List.of(
                Lifecycle.higher(low, high),
                Lifecycle.higher(high, low),
                Lifecycle.higher(high, null),
                Lifecycle.higher(null, high)))
        .containsOnly(high);
  }

  @Test
  void onlyValuesBelowTheEdgeAreExpired() {
    assertThat(Lifecycle.isExpired(PartitionId.of(1), PartitionId.of(2))).isTrue();
    assertThat(Lifecycle.isExpired(PartitionId.of(2), PartitionId.of(2))).isFalse();
    assertThat(Lifecycle.isExpired(PartitionId.of(1), null)).isFalse();
  }

  @Test
  void keepsAtLeastOne() {
    assertThatThrownBy(() -> new Lifecycle(0, null)).isInstanceOf(IllegalArgumentException.class);
  }
}
