package dev.sherd.benchmarks.overhead;

import java.util.List;
import java.util.Locale;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.util.ListStatistics;

/**
 * What JMH found for one operation.
 *
 * @param bytes allocated on all threads
 */
record Score(double micros, double bytes) {
  /** Each measured iteration's, in order. */
  static List<Score> each(RunResult run) {
    return run.getBenchmarkResults().stream()
        .flatMap(fork -> fork.getIterationResults().stream())
        .map(Score::of)
        .toList();
  }

  private static Score of(IterationResult iteration) {
    Result<?> garbage = iteration.getSecondaryResults().get("gc.alloc.rate.norm");
    return new Score(
        iteration.getPrimaryResult().getScore(), garbage == null ? Double.NaN : garbage.getScore());
  }

  /** Of the iterations, since a slow spell of the machine moves it least. */
  static Score median(RunResult run) {
    List<Score> all = each(run);
    return new Score(
        percentile(50, all.size(), i -> all.get(i).micros),
        percentile(50, all.size(), i -> all.get(i).bytes));
  }

  static double percentile(int rank, int count, IntToDoubleFunction value) {
    return new ListStatistics(IntStream.range(0, count).mapToDouble(value).toArray())
        .getPercentile(rank);
  }

  String time() {
    return micros < 1
        ? format("%.0f ns", micros * 1000)
        : micros < 1000 ? format("%.1f µs", micros) : format("%.1f ms", micros / 1000);
  }

  static String size(double bytes) {
    return Math.abs(bytes) < 10_000 ? format("%,.0f B", bytes) : format("%,.0f KB", bytes / 1000);
  }

  static String format(String pattern, double number) {
    return String.format(Locale.ROOT, pattern, number);
  }
}
