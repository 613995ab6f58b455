package dev.sherd.benchmarks.twin;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The reasons for which two answers to one statement may both be right. */
enum OpenAnswer {
  LIMIT_WITHOUT_ORDER(
      "\\b(SELECT|UPDATE|DELETE)\\b((?!ORDER\\s+BY|SELECT).)*\\b(LIMIT|FETCH\\s+FIRST)\\b"),
  GAPS_IN_GENERATED_KEYS("nextval\\('\\w+_\\w+_seq'"),
  AGGREGATE_WITHOUT_ORDER("\\b(array_agg|string_agg|group_concat|jsonb?_agg)\\s*\\((?![^)]*ORDER)"),
  CLOCK_OR_CHANCE("\\b(now|random|rand|clock_timestamp|sysdate|uuid)\\s*\\(|current_timestamp"),
  PLAN("^\\s*EXPLAIN\\b"),
  /** Sherd adds the layout to it. */
  TABLE_DEFINITION("^\\s*SHOW\\s+CREATE\\b");

  private final Pattern pattern;

  OpenAnswer(String pattern) {
    this.pattern = Pattern.compile(pattern, Pattern.CASE_INSENSITIVE | Pattern.DOTALL);
  }

  static @Nullable String reasonFor(String sql) {
    return Arrays.stream(values())
        .filter(reason -> reason.pattern.matcher(sql).find())
        .map(reason -> reason.name().toLowerCase(Locale.ROOT).replace('_', ' '))
        .findFirst()
        .orElse(null);
  }

  /** The leading terms of a query's last ORDER BY that are result columns, as their positions. */
  static List<Integer> sortColumns(String sql, List<String> labels) {
    String terms =
        sql.replaceAll("/\\*.*?\\*/", "")
            .replaceFirst("(?is).*\\bORDER\\s+BY\\b([^()]*?)(\\b(LIMIT|FOR)\\b[^()]*)?$|.*", "$1");
    return Arrays.stream(terms.split(",", -1))
        .map(term -> term.strip().replaceFirst("(?is)\\s+(ASC|DESC|NULLS)\\b.*", ""))
        .map(term -> term.matches("\\d{1,3}") ? Integer.parseInt(term) - 1 : labels.indexOf(term))
        .takeWhile(column -> column >= 0 && column < labels.size())
        .toList();
  }
}
