package dev.sherd.internal.backend.mysql;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Syntax.Feature;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the output of SHOW CREATE TABLE. Its strings have backslash escapes whatever the SQL mode,
 * so the dialect's lexer cannot be used.
 */
final class MySqlCreateText {
  private static final Syntax ESCAPED = new Syntax(Feature.BACKSLASH_ESCAPES);

  private MySqlCreateText() {}

  /** Each column's default, in the columns' order; null for none or NULL. */
  static List<@Nullable String> defaults(String create, int columns) {
    int open = next(create, 0, '(');
    List<@Nullable String> defaults = new ArrayList<>();
    for (String element :
        split(create.substring(open + 1, next(create, open + 1, ')')), ',').subList(0, columns)) {
      List<String> words = split(element.strip(), ' ');
      int keyword = words.subList(1, words.size()).indexOf("DEFAULT") + 1;
      defaults.add(
          keyword == 0 || words.get(keyword + 1).equals("NULL") ? null : words.get(keyword + 1));
    }
    return defaults;
  }

  /** The text with its strings written as the given syntax reads them. */
  static String respelled(String sql, Syntax syntax) {
    if (syntax.has(Feature.BACKSLASH_ESCAPES)) {
      return sql;
    }
    StringBuilder out = new StringBuilder();
    for (int i = 0; i < sql.length(); i = after(sql, i)) {
      String part = sql.substring(i, after(sql, i));
      out.append(
          part.startsWith("'")
              ? syntax.quoteString(requireNonNull(ESCAPED.stringValue(part)))
              : part);
    }
    return out.toString();
  }

  private static List<String> split(String text, char separator) {
    List<String> parts = new ArrayList<>();
    int from = 0;
    while (from <= text.length()) {
      int to = next(text, from, separator);
      parts.add(text.substring(from, to));
      from = to + 1;
    }
    return parts;
  }

  /** The next such character outside quotes and parentheses, or the end. */
  private static int next(String text, int from, char wanted) {
    int depth = 0;
    for (int i = from; i < text.length(); i = after(text, i)) {
      char c = text.charAt(i);
      if (c == wanted && depth == 0) {
        return i;
      }
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    }
    return text.length();
  }

  /** The position after one character, or after the quoted text that it opens. */
  private static int after(String text, int start) {
    char quote = text.charAt(start);
    if (quote != '\'' && quote != '"' && quote != '`') {
      return start + 1;
    }
    int i = start + 1;
    while (i < text.length()) {
      char c = text.charAt(i);
      boolean doubled = c == quote && i + 1 < text.length() && text.charAt(i + 1) == quote;
      if (c == quote && !doubled) {
        return i + 1;
      }
      i += doubled || (c == '\\' && quote == '\'') ? 2 : 1;
    }
    return text.length();
  }
}
