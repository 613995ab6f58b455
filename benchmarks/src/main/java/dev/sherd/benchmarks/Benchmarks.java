package dev.sherd.benchmarks;

import java.util.Collection;
import java.util.Locale;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/**
 * Runs the benchmark and prints Sherd's time as a ratio to the raw driver's. Takes JMH's options.
 */
public final class Benchmarks {
  private Benchmarks() {}

  public static void main(String[] args) throws CommandLineOptionException, RunnerException {
    System.out.println(run(args));
  }

  static String run(String... jmhOptions) throws CommandLineOptionException, RunnerException {
    Collection<RunResult> results =
        new Runner(
                new OptionsBuilder()
                    .parent(new CommandLineOptions(jmhOptions))
                    .include(PointSelect.class.getName())
                    .shouldFailOnError(true)
                    .build())
            .run();
    double raw = score(results, PointSelect.RAW);
    double sherd = score(results, PointSelect.SHERD);
    return String.format(
        Locale.ROOT,
        "Point select: Sherd %.2f us, raw sqlite-jdbc %.2f us, ratio %.2f",
        sherd,
        raw,
        sherd / raw);
  }

  /** NaN for a contender that the options left out. */
  private static double score(Collection<RunResult> results, String contender) {
    return results.stream()
        .filter(result -> contender.equals(result.getParams().getParam("contender")))
        .mapToDouble(result -> result.getPrimaryResult().getScore())
        .findFirst()
        .orElse(Double.NaN);
  }
}
