package dev.sherd.benchmarks.overhead;

import java.util.Locale;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;

/**
 * What JMH found for one operation.
 *
 * @param micros the median of the iterations, which a slow spell of the machine moves least
 * @param bytes allocated on all threads
 */
record Score(double micros, double bytes) {
  static Score of(RunResult run) {
    Result<?> garbage = run.getSecondaryResults().get("gc.alloc.rate.norm");
    return new Score(
        run.getPrimaryResult().getStatistics().getPercentile(50),
        garbage == null ? Double.NaN : garbage.getStatistics().getPercentile(50));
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
