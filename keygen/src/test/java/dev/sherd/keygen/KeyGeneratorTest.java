package dev.sherd.keygen;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyGeneratorTest {
  private final Store store = new Store();

  private static List<Long> take(KeyGenerator keys, int count) throws SQLException {
    List<Long> taken = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      taken.add(keys.next());
    }
    return taken;
  }

  private KeyGenerator ordered(int largestBlock) {
    return new KeyGenerator(Ordered.FROM_ONE, store, largestBlock);
  }

  @Test
  void leasesGrowingBlocksAndLeavesNoGap() throws SQLException {
    assertThat(take(ordered(100), 1000))
        .isEqualTo(LongStream.rangeClosed(1, 1000).boxed().toList());
    assertThat(store.blocks).isSorted().endsWith(100).hasSizeLessThan(15);
  }

  @Test
  void threadsAndGeneratorsNeverRepeatAKey() throws Exception {
    CounterStore shared = CounterStore.inMemory();
    KeyOrder order = BitReversed.LONG.skipping(1, 1L << 61);
    List<KeyGenerator> generators =
        List.of(new KeyGenerator(order, shared, 7), new KeyGenerator(order, shared, 100));
    List<Callable<List<Long>>> tasks =
        IntStream.range(0, 6)
            .<Callable<List<Long>>>mapToObj(i -> () -> take(generators.get(i % 2), 5000))
            .toList();
    ExecutorService threads = Executors.newFixedThreadPool(6);
    try {
      Set<Long> keys = new HashSet<>();
      for (Future<List<Long>> taken : threads.invokeAll(tasks)) {
        keys.addAll(taken.get());
      }
      assertThat(keys).hasSize(30_000).allMatch(key -> key > 1L << 61);
    } finally {
      threads.shutdownNow();
    }
  }

  @Test
  void blocksOfOneKeepOrderAcrossGenerators() throws SQLException {
    KeyGenerator a = ordered(1);
    KeyGenerator b = ordered(1);
    assertThat(List.of(a.next(), b.next(), b.next(), a.next())).containsExactly(1L, 2L, 3L, 4L);
  }

  @Test
  void blocksOfOneKeepOrderAfterAnExplicitKey() throws SQLException {
    KeyGenerator a = ordered(1);
    KeyGenerator b = ordered(1);
    a.advancePast(500);
    assertThat(List.of(b.next(), a.next(), b.next())).isSorted().allMatch(key -> key > 500);
  }

  @Test
  void anExplicitKeyMovesLaterKeysPastIt() throws SQLException {
    KeyGenerator keys = ordered(100);
    assertThat(keys.next()).isEqualTo(1);
    keys.advancePast(10);
    assertThat(keys.next()).isEqualTo(11);
    keys.advancePast(3);
    assertThat(keys.next()).isEqualTo(12);
    keys.advancePast(5000);
    assertThat(ordered(100).next()).isGreaterThan(5000);
    assertThat(keys.next()).isGreaterThan(5000);
  }

  @Test
  void anExplicitKeyLeavesBitReversedKeysAlone() throws SQLException {
    KeyGenerator keys = new KeyGenerator(BitReversed.LONG, store, 100);
    keys.advancePast(5000);
    assertThat(keys.next()).isEqualTo(1L << 62);
  }

  @Test
  void closingGivesUnusedCountersBack() throws SQLException {
    KeyGenerator keys = ordered(100);
    assertThat(take(keys, 3)).endsWith(3L);
    assertThat(keys.counterInHand()).hasValue(4);
    keys.close();
    assertThat(keys.counterInHand()).isEmpty();
    assertThat(ordered(100).next()).isEqualTo(4);
    assertThat(keys.next()).isGreaterThan(4);
  }

  @Test
  void aFailedLeaseCanBeRetried() throws SQLException {
    KeyGenerator keys = ordered(100);
    store.down = true;
    assertThatThrownBy(keys::next).hasMessage("down");
    store.down = false;
    assertThat(keys.next()).isEqualTo(1);
  }

  @Test
  void saysWhenKeysRunOut() throws SQLException {
    KeyGenerator keys = new KeyGenerator(new BitReversed(3, 1, 2, 5), store, 2);
    assertThat(take(keys, 3)).containsExactly(6L, 1L, 7L);
    assertThatThrownBy(keys::next).hasFieldOrPropertyWithValue("SQLState", "2200H");

    KeyGenerator atTheEnd = ordered(100);
    atTheEnd.advancePast(Long.MAX_VALUE);
    assertThatThrownBy(atTheEnd::next).hasFieldOrPropertyWithValue("SQLState", "2200H");
  }

  @Test
  void uuidsAreVersionFour() {
    assertThat(Stream.generate(UuidKeys::next).limit(100))
        .doesNotHaveDuplicates()
        .allMatch(
            key ->
                key.matches("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"));
  }

  private static final class Store implements CounterStore {
    final List<Integer> blocks = new ArrayList<>();
    boolean down;
    private long free = 1;

    @Override
    public long lease(long atLeast, int count) throws SQLException {
      if (down) {
        throw new SQLException("down");
      }
      blocks.add(count);
      free = Math.max(free, atLeast) + count;
      return free - count;
    }

    @Override
    public void giveBack(long first, long end) {
      free = free == end ? first : free;
    }
  }
}
