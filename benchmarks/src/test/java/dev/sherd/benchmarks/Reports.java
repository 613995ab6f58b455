package dev.sherd.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.regex.Pattern;

/** Reads the figures back from a benchmark's report. */
public final class Reports {
  private static final Pattern NUMBER = Pattern.compile("\\d[\\d,]*(\\.\\d+)?");

  private Reports() {}

  /** The numbers of the one line that has the label, up to the label. */
  public static double[] figuresBefore(String label, String report) {
    List<String> lines = report.lines().filter(line -> line.contains(label)).toList();
    assertThat(lines).as("lines with '%s' in:%n%s", label, report).hasSize(1);
    return NUMBER
        .matcher(lines.get(0).substring(0, lines.get(0).indexOf(label)))
        .results()
        .mapToDouble(number -> Double.parseDouble(number.group().replace(",", "")))
        .toArray();
  }

  /** Asserts that a line's ratio is its time over the base's, for times rounded to the unit. */
  public static void assertRatio(String report, String label, String baseLabel, double unit) {
    double base = figuresBefore(baseLabel, report)[0];
    double[] timeAndRatio = figuresBefore(label, report);
    assertThat(base).isPositive();
    assertThat(timeAndRatio[1])
        .as("ratio of '%s' in:%n%s", label, report)
        .isBetween(
            (timeAndRatio[0] - unit) / (base + unit) - 0.01,
            (timeAndRatio[0] + unit) / (base - unit) + 0.01);
  }
}
