package dev.sherd.benchmarks.overhead;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The arithmetic behind the published figures, on given scores. */
class ComparisonTest {
  /** Takes the raw driver's microseconds and Sherd's, in turn. */
  private static Comparison of(int moreBytes, double... micros) {
    List<Score> scores = new ArrayList<>();
    for (int i = 0; i < micros.length; i++) {
      scores.add(new Score(micros[i], 1000 + i % 2 * moreBytes));
    }
    return new Comparison(Scenario.REUSED, "SQLite", Map.of(Contender.SHERD, new Pairs(scores)));
  }

  @Test
  void theRatioIsTheMedianOfThePairsOwnRatios() {
    // The ratio of the two medians would be 1.20.
    assertThat(of(64, 10, 10.5, 40, 40, 20, 24).row())
        .isEqualTo(
            "| Point select, statement reused | SQLite | 20.0 µs | 1.05 | 1.00 to 1.20 | 1.10, 200 B | 64 B |  |  |\n");
  }

  @Test
  void onlyAFigureOverItsTargetIsAMiss() {
    assertThat(of(200, 100, 110).row()).doesNotContain("miss");
    assertThat(of(200, 100, 111).row()).contains("| 1.11 **miss** |", "| 200 B |");
    assertThat(of(201, 100, 110).row()).contains("| 1.10 |", "| 201 B **miss** |");
  }
}
