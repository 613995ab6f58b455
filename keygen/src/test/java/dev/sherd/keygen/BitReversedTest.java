package dev.sherd.keygen;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class BitReversedTest {
  @Test
  void givesTheDocumentedKeys() {
    assertThat(BitReversed.LONG.key(1)).isEqualTo(4611686018427387904L);
    assertThat(BitReversed.LONG.key(100)).isEqualTo(1369094286720630784L);
    assertThat(BitReversed.INT.key(1)).isEqualTo(1 << 30);
    assertThat(BitReversed.INT.key(Integer.MAX_VALUE)).isEqualTo(Integer.MAX_VALUE);
  }

  @Property(seed = "1")
  void keysArePositiveAndGiveTheirCounterBack(@ForAll @LongRange(min = 1) long counter) {
    long key = BitReversed.LONG.key(counter);
    assertThat(key).isPositive();
    assertThat(BitReversed.LONG.key(key)).isEqualTo(counter);
  }

  @Test
  void skipsExactlyTheKeysInAnyRange() {
    for (long min = -1; min <= 34; min++) {
      for (long max = min; max <= 34; max++) {
        BitReversed order = new BitReversed(5, 1, min, max);
        for (long from = 1; from <= 33; from++) {
          long expected =
              LongStream.rangeClosed(from, 31)
                  .filter(
                      counter ->
                          order.key(counter) < order.skipMin()
                              || order.key(counter) > order.skipMax())
                  .findFirst()
                  .orElse(KeyOrder.EXHAUSTED);
          assertThat(order.usableFrom(from)).as("%s from %d", order, from).isEqualTo(expected);
        }
      }
    }
  }

  @Test
  void jumpsOverARangeTooWideToCountThrough() {
    assertThat(BitReversed.LONG.skipping(2, Long.MAX_VALUE).usableFrom(1)).isEqualTo(1L << 62);
    assertThat(BitReversed.LONG.skipping(1, Long.MAX_VALUE - 1).usableFrom(1))
        .isEqualTo(Long.MAX_VALUE);
    assertThat(BitReversed.LONG.skipping(1, Long.MAX_VALUE).usableFrom(1))
        .isEqualTo(KeyOrder.EXHAUSTED);
  }

  @Test
  void startsAtItsFirstCounterAndEndsAtItsWidth() {
    assertThat(BitReversed.LONG.startingAt(100).usableFrom(1)).isEqualTo(100);
    assertThat(BitReversed.INT.usableFrom(1L << 31)).isEqualTo(KeyOrder.EXHAUSTED);
  }

  @Test
  void rejectsImpossibleSettings() {
    assertThatThrownBy(() -> new BitReversed(64, 1, 0, 0))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> BitReversed.LONG.startingAt(0))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> BitReversed.LONG.skipping(2, 1))
        .isInstanceOf(IllegalArgumentException.class);
  }
}
