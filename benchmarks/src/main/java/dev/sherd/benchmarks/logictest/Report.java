package dev.sherd.benchmarks.logictest;

import static java.util.stream.Collectors.joining;

import dev.sherd.benchmarks.logictest.Judge.Outcome;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** The table of verdicts, and the first records that were not right. */
final class Report {
  private final int listed;
  private final Map<Verdict, Integer> totals = new EnumMap<>(Verdict.class);
  private final StringBuilder examples = new StringBuilder();

  Report(int listed) {
    this.listed = listed;
  }

  static String heading() {
    return row("file", verdict -> verdict.heading);
  }

  /** Returns the file's row of the table. */
  String add(String file, List<Outcome> outcomes) {
    Map<Verdict, Integer> counts = new EnumMap<>(Verdict.class);
    for (Outcome outcome : outcomes) {
      Verdict verdict = outcome.verdict();
      totals.merge(verdict, 1, Integer::sum);
      if (counts.merge(verdict, 1, Integer::sum) <= listed && verdict != Verdict.RIGHT) {
        Step step = outcome.step();
        examples.append(
            "%n%s:%d: %s%n  %s%n  %s%n"
                .formatted(
                    file,
                    step.line(),
                    verdict.heading,
                    step.sql().replaceAll("\\s*\n\\s*", " "),
                    outcome.detail()));
      }
    }
    return row(file, verdict -> counts.getOrDefault(verdict, 0));
  }

  int count(Verdict verdict) {
    return totals.getOrDefault(verdict, 0);
  }

  String summary() {
    String legend =
        Stream.of(Verdict.values())
            .map(verdict -> "%12s: %s%n".formatted(verdict.heading, verdict.meaning))
            .collect(joining());
    return "%s%n%n%s%s".formatted(row("total", this::count), legend, examples);
  }

  private static String row(String file, Function<Verdict, Object> cell) {
    return Stream.of(Verdict.values())
        .map(verdict -> "%12s".formatted(cell.apply(verdict)))
        .collect(joining("", "", "  " + file));
  }
}
