package dev.sherd.benchmarks.overhead;

import java.util.List;
import java.util.function.ToDoubleBiFunction;

/** The iterations of a run of {@link Statements}: the raw driver's, the contender's, and so on. */
record Pairs(List<Score> iterations) {
  Score raw() {
    return new Score(
        percentile(50, (raw, own) -> raw.micros()), percentile(50, (raw, own) -> raw.bytes()));
  }

  /** The median, as it is shown. */
  double ratio() {
    return Math.round(100 * ratio(50)) / 100.0;
  }

  double ratio(int rank) {
    return percentile(rank, (raw, own) -> own.micros() / raw.micros());
  }

  double moreBytes() {
    return percentile(50, (raw, own) -> own.bytes() - raw.bytes());
  }

  private double percentile(int rank, ToDoubleBiFunction<Score, Score> figure) {
    return Score.percentile(
        rank,
        iterations.size() / 2,
        pair -> figure.applyAsDouble(iterations.get(2 * pair), iterations.get(2 * pair + 1)));
  }
}
