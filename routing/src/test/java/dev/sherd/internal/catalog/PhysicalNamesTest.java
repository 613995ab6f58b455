package dev.sherd.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.internal.partition.PartitionId;
import java.util.Locale;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class PhysicalNamesTest {
  @Provide
  Arbitrary<String> names() {
    return Arbitraries.of("a", "Z", "_", " ", "é", "表", "😀")
        .list()
        .ofMinSize(1)
        .ofMaxSize(80)
        .map(parts -> String.join("", parts));
  }

  @Provide
  Arbitrary<PartitionId> partitions() {
    return Arbitraries.oneOf(
        Arbitraries.longs().map(PartitionId::of),
        Arbitraries.strings().alpha().numeric().ofMaxLength(30).map(PartitionId::of),
        names().map(PartitionId::of));
  }

  @Test
  void aNameCarriesItsGenerationAndPartition() {
    assertThat(PhysicalNames.of("logins", 1, null)).isEqualTo("logins__g1");
    assertThat(PhysicalNames.of("logins", 1, PartitionId.of(20260328)))
        .isEqualTo("logins__g1__p20260328");
    assertThat(PhysicalNames.of("t", 2, PartitionId.of(-5))).isEqualTo("t__g2__pm5");
    assertThat(PhysicalNames.of("t", 2, PartitionId.of("oslo"))).isEqualTo("t__g2__poslo");
    assertThat(PhysicalNames.of("t", 2, PartitionId.of("New York")))
        .isEqualTo("t__g2__pnewyork_815eca977c7d75f7");
  }

  @Test
  void onlyANamePastSixtyThreeBytesIsShortened() {
    assertThat(PhysicalNames.of("a".repeat(59), 1, null)).isEqualTo("a".repeat(59) + "__g1");
    assertThat(PhysicalNames.of("a".repeat(60), 1, null))
        .isEqualTo("a".repeat(46) + "_11ee391211c6__g1");
  }

  @Property(seed = "1")
  void everyNameFitsInWholeCharactersAndIsKnownAsPhysical(
      @ForAll("names") String logical, @ForAll("partitions") PartitionId partition) {
    String physical = PhysicalNames.of(logical, 12, partition);
    byte[] bytes = physical.getBytes(UTF_8);

    assertThat(bytes.length).isLessThanOrEqualTo(63);
    assertThat(new String(bytes, UTF_8)).isEqualTo(physical);
    assertThat(Catalog.isInternalName(physical)).isTrue();
  }

  @Property(seed = "2")
  void namesThatDifferOnlyAtTheEndStayApart(
      @ForAll("names") String stem, @ForAll("partitions") PartitionId partition) {
    assertThat(PhysicalNames.of(stem + "1", 1, partition))
        .isNotEqualTo(PhysicalNames.of(stem + "2", 1, partition));
  }

  @Test
  void partitionsStayApartWhereNamesIgnoreCase() {
    assertThat(
            Stream.of("oslo", "Oslo", "OSLO", "oslo ", "os-lo", "", "'")
                .map(
                    text ->
                        PhysicalNames.of("t", 1, PartitionId.of(text)).toLowerCase(Locale.ROOT)))
        .doesNotHaveDuplicates();
  }

  @Property(seed = "3")
  void aMessageGetsTheLogicalNameBack(
      @ForAll("names") String logical, @ForAll("partitions") PartitionId partition) {
    String message = "UNIQUE constraint failed: " + PhysicalNames.of(logical, 1, partition) + ".id";

    assertThat(PhysicalNames.toLogical(message, () -> Stream.of("other", logical)))
        .isEqualTo("UNIQUE constraint failed: " + logical + ".id");
  }
}
