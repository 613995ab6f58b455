package dev.sherd.benchmarks.logictest;

import dev.sherd.benchmarks.logictest.Step.Sort;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells whether two answers differ only in an order that the query leaves open. */
final class OpenOrder {
  private static final Pattern NESTED = Pattern.compile("\\([^()]*\\)");
  private static final Pattern ORDER_BY = Pattern.compile("(?is)\\bORDER\\s+BY\\b(.*)");
  private static final Pattern POSITION = Pattern.compile("(?i)\\s*\\d+(\\s+(ASC|DESC))?[\\s;]*");

  private OpenOrder() {}

  static boolean explains(String sql, Answer actual, Answer plain) {
    if (!actual.sorted(Sort.ROWSORT).equals(plain.sorted(Sort.ROWSORT))) {
      return false;
    }
    Matcher orderBy = ORDER_BY.matcher(outermost(sql));
    if (!orderBy.find()) {
      return true;
    }
    // Ties can be recognised only where the sort keys are columns of the answer.
    return Stream.of(orderBy.group(1).split(","))
        .allMatch(
            key ->
                POSITION.matcher(key).matches() && column(actual, key).equals(column(plain, key)));
  }

  private static List<String> column(Answer answer, String key) {
    int index = Integer.parseInt(key.replaceAll("\\D", "")) - 1;
    return answer.rows().stream().map(row -> row.get(index)).toList();
  }

  private static String outermost(String sql) {
    String text = sql.replaceAll("'[^']*'", " _ ");
    while (NESTED.matcher(text).find()) {
      text = NESTED.matcher(text).replaceAll(" _ ");
    }
    return text;
  }
}
