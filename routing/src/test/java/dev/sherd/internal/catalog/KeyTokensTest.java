package dev.sherd.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class KeyTokensTest {
  @Test
  void tokensAreThoseThatCassandraPublishes() {
    assertThat(KeyTokens.of(0L)).isEqualTo(2945182322382062539L);
    assertThat(KeyTokens.of(1L)).isEqualTo(6292367497774912474L);
    assertThat(KeyTokens.of(-1L)).isEqualTo(7071048584287372947L);
    assertThat(KeyTokens.of(Long.MAX_VALUE)).isEqualTo(-1722304415079482439L);
    assertThat(KeyTokens.of("a")).isEqualTo(-8839064797231613815L);
    assertThat(KeyTokens.of("hello")).isEqualTo(-3758069500696749310L);
    assertThat(KeyTokens.of(UUID.fromString("550e8400-e29b-41d4-a716-446655440000")))
        .isEqualTo(4277286421682315655L);
    assertThat(ofBytes("fefefefefefefefe")).isEqualTo(-8927430733708461935L);
  }

  @Property(seed = "1")
  void anIntegerHashesAsEightBigEndianBytes(@ForAll long key) {
    assertThat(KeyTokens.of(key)).isEqualTo(ofBytes(HexFormat.of().toHexDigits(key)));
  }

  @Test
  void textHashesAsUtf8() {
    assertThat(KeyTokens.of("é😀")).isEqualTo(ofBytes("c3a9 f09f9880"));
  }

  @Test
  void datesHashAsDaysAndTimesAsMicroseconds() {
    assertThat(KeyTokens.of(LocalDate.of(1970, 1, 2))).isEqualTo(KeyTokens.of(1L));
    assertThat(KeyTokens.of(LocalDateTime.of(1970, 1, 1, 0, 0, 1)))
        .isEqualTo(KeyTokens.of(1_000_000L));
    assertThat(KeyTokens.of(Instant.EPOCH.minusNanos(1000))).isEqualTo(KeyTokens.of(-1L));
  }

  @Test
  void eachOfSeveralColumnsHasALengthItsBytesAndAZero() {
    assertThat(KeyTokens.ofColumns(Arrays.asList(7L, "ab", null)))
        .isEqualTo(ofBytes("0008 0000000000000007 00  0002 6162 00  0000 00"));
    assertThat(KeyTokens.ofColumns(List.of("a".repeat(258), "")))
        .isEqualTo(ofBytes("0102" + "61".repeat(258) + "00  0000 00"));
  }

  @Test
  void aSingleColumnHasNoFraming() {
    assertThat(KeyTokens.ofColumns(List.of("hello"))).isEqualTo(KeyTokens.of("hello"));
  }

  @Test
  void hashingDoesNotConsumeABuffer() {
    ByteBuffer key = ByteBuffer.wrap(new byte[] {1, 2, 3}, 1, 2);

    assertThat(KeyTokens.of(key)).isEqualTo(ofBytes("0203"));
    assertThat(key.remaining()).isEqualTo(2);
  }

  @Test
  void equalNumbersAreOneKey() {
    assertThat(KeyTokens.canonical(7.0)).isEqualTo(7L);
    assertThat(KeyTokens.canonical(-0.0)).isEqualTo(0L);
    assertThat(KeyTokens.canonical(new BigDecimal("7.00"))).isEqualTo(7L);
    assertThat(KeyTokens.canonical(new BigDecimal("7E+2"))).isEqualTo(700L);
    assertThat(KeyTokens.canonical(new BigDecimal("7.50"))).isEqualTo(new BigDecimal("7.5"));
  }

  @Test
  void aNumberPastSixtyFourBitsIsNotCutToFit() {
    BigDecimal past = new BigDecimal("9223372036854775808");

    assertThat(KeyTokens.canonical(past)).isEqualTo(past);
    assertThat(KeyTokens.canonical(past.negate())).isEqualTo(Long.MIN_VALUE);
    assertThat(KeyTokens.canonical(0x1p63)).isEqualTo(0x1p63);
    assertThat(KeyTokens.canonical(-0x1p63)).isEqualTo(Long.MIN_VALUE);
  }

  private static long ofBytes(String hex) {
    return KeyTokens.of(ByteBuffer.wrap(HexFormat.of().parseHex(hex.replace(" ", ""))));
  }
}
