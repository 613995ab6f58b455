package dev.sherd.internal.partition;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class PartitionIdTest {
  @Test
  void numbersSortBeforeTextsAndTextsByCodePoint() {
    assertThat(
            List.of(
                PartitionId.of(-1),
                PartitionId.of(9),
                PartitionId.of(10),
                PartitionId.of(""),
                PartitionId.of("10"),
                PartitionId.of("9"),
                PartitionId.of("ｚ"),
                PartitionId.of("😀")))
        .isSorted();
  }

  @Property(seed = "1")
  void theStoredFormReadsBack(@ForAll long number, @ForAll String text) {
    for (PartitionId id :
        List.of(
            PartitionId.of(number), PartitionId.of(text), PartitionId.of(Long.toString(number)))) {
      assertThat(PartitionId.fromStored(id.stored())).isEqualTo(id);
    }
  }

  @Property(seed = "1")
  void codePointOrderIsUtf8Order(@ForAll Random random) {
    int[] letters = "a\u00e9\ud7ff\ue000\uffff😀😁𐀀".codePoints().toArray();
    Supplier<String> word =
        () ->
            random
                .ints(random.nextInt(4), 0, letters.length)
                .mapToObj(i -> Character.toString(letters[i]))
                .collect(joining());
    String a = word.get();
    String b = word.get();
    assertThat(Integer.signum(CodePoints.compare(a, b)))
        .isEqualTo(Integer.signum(Arrays.compareUnsigned(a.getBytes(UTF_8), b.getBytes(UTF_8))));
  }
}
