package dev.sherd.keygen;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class OrderedTest {
  private static List<Long> keys(Ordered order) {
    return LongStream.iterate(
            1, counter -> order.usableFrom(counter) == counter, counter -> counter + 1)
        .map(order::key)
        .limit(10)
        .boxed()
        .toList();
  }

  @Test
  void stepsUpOrDownToItsLimit() {
    assertThat(keys(new Ordered(1, 50, 101))).containsExactly(1L, 51L, 101L);
    assertThat(keys(new Ordered(3, -2, -2))).containsExactly(3L, 1L, -1L);
  }

  @Test
  void neverWrapsAround() {
    assertThat(keys(new Ordered(Long.MAX_VALUE - 1, 1, Long.MAX_VALUE)))
        .containsExactly(Long.MAX_VALUE - 1, Long.MAX_VALUE);
    assertThat(keys(new Ordered(Long.MIN_VALUE, Long.MAX_VALUE, Long.MAX_VALUE)))
        .containsExactly(Long.MIN_VALUE, -1L, Long.MAX_VALUE - 1);
    assertThat(keys(new Ordered(0, Long.MIN_VALUE, Long.MIN_VALUE)))
        .containsExactly(0L, Long.MIN_VALUE);
  }

  @Property(seed = "1")
  void counterAfterIsTheFirstBeyondAKey(@ForAll int start, @ForAll short step, @ForAll int key) {
    long increment = step == 0 ? 1 : step;
    Ordered order = new Ordered(start, increment, increment > 0 ? Long.MAX_VALUE : Long.MIN_VALUE);
    long counter = order.counterAfter(key);
    assertThat((order.key(counter) - key) * increment).isPositive();
    if (counter > 1) {
      assertThat((order.key(counter - 1) - key) * increment).isNotPositive();
    }
  }

  @Test
  void rejectsImpossibleSettings() {
    assertThatThrownBy(() -> new Ordered(1, 0, 9)).isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> new Ordered(1, -1, 9)).isInstanceOf(IllegalArgumentException.class);
  }
}
