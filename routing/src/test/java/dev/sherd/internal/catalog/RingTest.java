package dev.sherd.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.internal.sql.Limits;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class RingTest {
  @Test
  void bucketsCutTheTokensInSignedOrder() {
    assertThat(Ring.bucketOf(Long.MIN_VALUE)).isZero();
    assertThat(Ring.bucketOf(-1)).isEqualTo(2047);
    assertThat(Ring.bucketOf(0)).isEqualTo(2048);
    assertThat(Ring.bucketOf(Long.MAX_VALUE)).isEqualTo(4095);
  }

  @Test
  void aRingIsStoredAsItsRuns() {
    assertThat(Ring.even(1).stored()).isEqualTo("0:0");
    assertThat(Ring.even(3).stored()).isEqualTo("0:0 1366:1 2731:2");
  }

  @Property(seed = "1", tries = 100)
  void aNewRingSharesTheBucketsEvenlyAndReadsBack(
      @ForAll @IntRange(min = 1, max = Limits.SHARDS) int shards) {
    Ring ring = Ring.even(shards);
    int[] expected = IntStream.range(0, 4096).map(bucket -> bucket * shards / 4096).toArray();

    assertThat(owners(ring)).isEqualTo(expected);
    assertThat(owners(Ring.fromStored(ring.stored(), shards))).isEqualTo(expected);
  }

  @Test
  void aShardCanOwnSeveralRuns() {
    Ring ring = Ring.fromStored("0:1 1:0 4095:1", 2);

    assertThat(owners(ring)).startsWith(1, 0).endsWith(0, 1);
    assertThat(ring.stored()).isEqualTo("0:1 1:0 4095:1");
  }

  private static int[] owners(Ring ring) {
    return IntStream.range(0, Ring.BUCKETS)
        .map(bucket -> ring.shardOf(((long) bucket << 52) ^ Long.MIN_VALUE))
        .toArray();
  }

  @Property(seed = "2", tries = 60)
  void aNewShardTakesItsShareAndNothingElseMoves(@ForAll @IntRange(min = 2, max = 200) int shards) {
    Ring before = Ring.even(shards).withShard();
    Ring grown = before.balanced(-1);
    assertThat(
            IntStream.range(0, Ring.BUCKETS)
                .filter(bucket -> grown.ownerOf(bucket) != before.ownerOf(bucket))
                .map(grown::ownerOf))
        .containsOnly(shards)
        .hasSize(Ring.BUCKETS / (shards + 1));
    assertThat(grown.balanced(-1).ownsLike(grown)).isTrue();
    Ring drained = grown.balanced(1);
    assertThat(
            IntStream.range(0, Ring.BUCKETS)
                .filter(bucket -> drained.ownerOf(bucket) != grown.ownerOf(bucket))
                .map(grown::ownerOf))
        .containsOnly(1);
    assertThat(owners(drained)).doesNotContain(1);
    assertThat(drained.ownerCount()).isEqualTo(shards);
  }
}
