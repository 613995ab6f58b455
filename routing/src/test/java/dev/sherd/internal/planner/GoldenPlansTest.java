package dev.sherd.internal.planner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class GoldenPlansTest {
  @ParameterizedTest(name = "{0}")
  @MethodSource("plans")
  void aStatementKeepsItsPlan(String sql, String plan) {
    assertThat(PlanPrinter.print(sql)).isEqualTo(plan);
  }

  static Stream<Arguments> plans() throws IOException {
    try (InputStream in = requireNonNull(GoldenPlansTest.class.getResourceAsStream("plans.txt"))) {
      String text =
          new String(in.readAllBytes(), UTF_8)
              .lines()
              .filter(line -> !line.startsWith("#"))
              .collect(Collectors.joining("\n"));
      return Stream.of(text.strip().split("\n\n+", -1))
          .map(entry -> entry.split("\n", 2))
          .map(parts -> Arguments.of(parts[0], parts[1]));
    }
  }
}
