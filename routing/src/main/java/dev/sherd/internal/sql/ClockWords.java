package dev.sherd.internal.sql;

import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's texts for a time, such as {@code 'now'}. Each shard would read its own clock for
 * one.
 */
public final class ClockWords {
  private static final Map<String, String> EXPRESSIONS =
      Map.of(
          "now",
          "CURRENT_TIMESTAMP",
          "now()",
          "CURRENT_TIMESTAMP",
          "today",
          "CURRENT_DATE",
          "tomorrow",
          "CURRENT_DATE + 1",
          "yesterday",
          "CURRENT_DATE - 1");

  /** Finds one of them. In SQL it passes over the function now(), but the text 'now()' is one. */
  public static final Pattern ANY =
      Pattern.compile("(?i)(?<![a-z_])(?:now|today|tomorrow|yesterday)(?![a-z_]|\\(\\)[^'$])");

  private static final Pattern TIME_TYPE =
      Pattern.compile("(?i)(pg_catalog\\.)?(date|time(stamp)?(tz)?)\\b[^\\[]*");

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
}
