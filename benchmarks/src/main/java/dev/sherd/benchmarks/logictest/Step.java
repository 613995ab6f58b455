package dev.sherd.benchmarks.logictest;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One record of a script. */
sealed interface Step {
  int line();

  String sql();

  record Command(int line, String sql, boolean mustFail) implements Step {}

  /**
   * A query and its answer.
   *
   * @param types a letter for each column: I, R or T
   * @param label queries that share one must share their answer
   * @param expected the values, or one line with their hash; null if the script gives neither
   */
  record Query(
      int line,
      String sql,
      String types,
      Sort sort,
      @Nullable String label,
      @Nullable List<String> expected)
      implements Step {}

  enum Sort {
    NOSORT,
    ROWSORT,
    VALUESORT
  }
}
