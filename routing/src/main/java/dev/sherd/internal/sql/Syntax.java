package dev.sherd.internal.sql;

import java.util.Arrays;
import java.util.Collection;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How one dialect spells SQL: what the lexer and the parser must allow for. */
public record Syntax(Set<Feature> features) {
  /** A rule that some dialects have and others lack. */
  public enum Feature {
    BRACKET_NAMES,
    BACKTICK_NAMES,
    DOUBLE_QUOTED_STRINGS,
    BACKSLASH_ESCAPES,
    DOLLAR_STRINGS,
    NESTED_COMMENTS,
    /** {@code #} comments, {@code --} only before a space, and {@code /*!} that is executed. */
    MYSQL_COMMENTS,
    /** {@code :a}, {@code @a} and {@code $a} are parameters. */
    NAMED_PARAMETERS,
    /** {@code @a} is a variable of the connection. */
    VARIABLES,
    /** Any run of operator characters is an operator, and {@code ??} is a question mark. */
    CUSTOM_OPERATORS,
    /** {@code ||}, {@code &&} and XOR are logical operators; DIV, MOD and BINARY are operators. */
    MYSQL_OPERATORS,
    /** A string may stand where a name is expected. */
    STRINGS_AS_NAMES,
    /** A comma in FROM binds as tightly as JOIN, and ON may name any table of the FROM. */
    FLAT_JOINS,
    /** {@code *} lists the columns of USING first. */
    USING_COLUMNS_FIRST,
    /** WHERE, and expressions in GROUP BY, HAVING and ORDER BY, may name a result column. */
    ALIASES_IN_EXPRESSIONS,
    /** In HAVING, a result column hides a table's column of the same name. */
    HAVING_PREFERS_ALIASES,
    /** Unquoted names are stored in lower case, and all names are compared exactly. */
    LOWERS_UNQUOTED_NAMES,
    CASE_SENSITIVE_TABLES
  }

  public Syntax(Feature... features) {
    this(EnumSet.copyOf(Arrays.asList(features)));
  }

  public boolean has(Feature feature) {
    return features.contains(feature);
  }

  /** The form in which equal names of columns are equal strings. */
  public String columnKey(String storedName) {
    if (has(Feature.LOWERS_UNQUOTED_NAMES)) {
      return storedName;
    }
    return has(Feature.VARIABLES) ? storedName.toLowerCase(Locale.ROOT) : lowerAscii(storedName);
  }

  /** The form in which equal names of tables and their aliases are equal strings. */
  public String tableKey(String storedName) {
    return has(Feature.CASE_SENSITIVE_TABLES) ? storedName : columnKey(storedName);
  }

  public String quoteName(String name) {
    String quote = has(Feature.DOUBLE_QUOTED_STRINGS) ? "`" : "\"";
    return quote + name.replace(quote, quote + quote) + quote;
  }

  public String quoteNames(Collection<String> names) {
    return names.stream().map(this::quoteName).collect(Collectors.joining(", "));
  }

  public String quoteString(String text) {
    String escaped = has(Feature.BACKSLASH_ESCAPES) ? text.replace("\\", "\\\\") : text;
    return "'" + escaped.replace("'", "''") + "'";
  }

  /** The text of a plain string literal, or null if it is another kind of literal. */
  public @Nullable String stringValue(String literal) {
    char quote = literal.charAt(0);
    if (quote != '\'' && !(quote == '"' && has(Feature.DOUBLE_QUOTED_STRINGS))) {
      return null;
    }
    StringBuilder text = new StringBuilder(literal.length());
    for (int i = 1; i < literal.length() - 1; i++) {
      char c = literal.charAt(i);
      if (c == '\\' && has(Feature.BACKSLASH_ESCAPES)) {
        text.append(unescape(literal.charAt(++i)));
      } else {
        text.append(c);
        i += c == quote ? 1 : 0;
      }
    }
    return text.toString();
  }

  private static String unescape(char escaped) {
    return switch (escaped) {
      case '0' -> "\0";
      case 'b' -> "\b";
      case 'n' -> "\n";
      case 'r' -> "\r";
      case 't' -> "\t";
      case 'Z' -> "\032";
      case '%', '_' -> "\\" + escaped;
      default -> String.valueOf(escaped);
    };
  }

  public static String lowerAscii(String text) {
    return shiftCase(text, 'A', 'a');
  }

  static String upperAscii(String text) {
    return shiftCase(text, 'a', 'A');
  }

  private static String shiftCase(String text, char from, char to) {
    char[] shifted = null;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c >= from && c < from + 26) {
        shifted = shifted == null ? text.toCharArray() : shifted;
        shifted[i] = (char) (c - from + to);
      }
    }
    return shifted == null ? text : new String(shifted);
  }
}
