package dev.sherd.internal.sql;

import java.sql.SQLException;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's texts for a time, such as {@code 'now'}. Each shard would read its own clock for
 * one.
 */
public final class ClockWords {
  /** Each is a sum, so that a cast of it is labelled by its type, as a cast of the word is. */
  private static final Map<String, String> EXPRESSIONS =
      Map.of(
          "now",
          "CURRENT_TIMESTAMP + INTERVAL '0'",
          "now()",
          "CURRENT_TIMESTAMP + INTERVAL '0'",
          "today",
          "CURRENT_DATE + 0",
          "tomorrow",
          "CURRENT_DATE + 1",
          "yesterday",
          "CURRENT_DATE - 1");

  /** Finds one of them. In SQL it passes over the function now(), but the text 'now()' is one. */
  public static final Pattern ANY =
      Pattern.compile("(?i)(?<![a-z_])(?:now|today|tomorrow|yesterday)(?![a-z_]|\\(\\)[^'$])");

  private static final Pattern TIME_TYPE =
      Pattern.compile("(?i)(pg_catalog\\.)?(date|time(stamp)?(tz)?)\\b[^\\[]*");

  private static final Pattern HOLDS_TIMES = Pattern.compile("(?i)date|time|ts(tz)?(multi)?range");

  private ClockWords() {}

  /** What a literal stands for where it is read as a time; null unless it is just such a word. */
  public static @Nullable String expression(String literal, Syntax syntax) {
    String text =
        syntax.has(Syntax.Feature.CLOCK_WORDS) && literal.length() < 20
            ? syntax.stringValue(literal)
            : null;
    return text == null ? null : EXPRESSIONS.get(Syntax.lowerAscii(text.strip()));
  }

  /** Whether a value of this type can be given by one. */
  public static boolean suit(String type, Syntax syntax) {
    return syntax.has(Syntax.Feature.CLOCK_WORDS) && TIME_TYPE.matcher(type).matches();
  }

  /** As {@link #suit}, or it is an array or a range of such a type. */
  public static boolean occurIn(String type, Syntax syntax) {
    return syntax.has(Syntax.Feature.CLOCK_WORDS) && HOLDS_TIMES.matcher(type).lookingAt();
  }

  /** For a value that a broadcast table's copies would each read as a time. */
  public static Argument requireNone(Argument value) throws SQLException {
    Object given =
        value instanceof Argument.Literal literal
            ? literal.text()
            : value instanceof Argument.Bound bound ? bound.value() : null;
    if (given instanceof String text && ANY.matcher(text).find()) {
      throw SqlState.REFUSED.error(
          "The copies of a broadcast table would each read their own clock for a value such as 'now'. Use CURRENT_DATE or CURRENT_TIMESTAMP.");
    }
    return value;
  }
}
