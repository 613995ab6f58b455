package dev.sherd.samples.tour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TourTest {
  @Test
  void showsKeysSpreadLifecyclePruningAndAReport(@TempDir Path folder) throws SQLException {
    LocalDate today = LocalDate.now(ZoneOffset.UTC);
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    Tour.run(folder, today, new PrintStream(printed, true, UTF_8));
    String output = printed.toString(UTF_8);

    assertThat(output)
        .contains(
            "Added 2,500 customers", "[4611686018427387904, ", "Loaded 100,000 rows over 40 days");

    List<Long> shards = numbers(output, "shard \\d +([\\d,]+) +#+");
    assertThat(shards).hasSize(4).allSatisfy(rows -> assertThat(rows).isBetween(16_000L, 21_500L));
    assertThat(sum(shards)).isEqualTo(75_000);

    List<Long> lastThirtyDays =
        today.minusDays(29).datesUntil(today.plusDays(1)).map(TourTest::partition).toList();
    assertThat(numbers(output, "(\\d{8}) +2500")).isEqualTo(lastThirtyDays);

    assertThat(numbers(output, "\\d +logins__g1__p(\\d+) +SELECT .*"))
        .containsExactly(partition(today));

    List<Long> cities = numbers(output, "[A-Z][a-z]+ +(\\d+) +\\d+");
    assertThat(cities).hasSize(5).isSortedAccordingTo(Comparator.reverseOrder());
    assertThat(sum(cities)).isEqualTo(75_000);
  }

  /** The first group of each line that matches. */
  private static List<Long> numbers(String output, String line) {
    return output
        .lines()
        .map(Pattern.compile(line)::matcher)
        .filter(Matcher::matches)
        .map(match -> Long.valueOf(match.group(1).replace(",", "")))
        .toList();
  }

  private static long partition(LocalDate day) {
    return Long.parseLong(day.format(DateTimeFormatter.BASIC_ISO_DATE));
  }

  private static long sum(List<Long> numbers) {
    return numbers.stream().mapToLong(Long::longValue).sum();
  }
}
