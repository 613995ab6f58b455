package dev.sherd.internal.sql;

import java.util.Arrays;
import java.util.Collection;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How one dialect spells SQL: what the lexer and the parser must allow for.
 *
 * @param version the server's, as a comment under {@link Feature#EXECUTED_COMMENTS} writes it
 */
public record Syntax(Set<Feature> features, int version) {
  /** One rule that some dialects have. Test it only for what it says, never to tell the backend. */
  public enum Feature {
    BRACKET_NAMES,
    BACKTICK_NAMES,
    DOUBLE_QUOTED_STRINGS,
    BACKSLASH_ESCAPES,
    DOLLAR_STRINGS,
    /** {@code E'a'} takes backslash escapes, and {@code B'1'} and {@code N'a'} are strings too. */
    ESCAPE_STRINGS,
    /** Strings that follow each other are one string. */
    ADJACENT_STRINGS,
    NESTED_COMMENTS,
    CARRIAGE_RETURN_ENDS_COMMENTS,
    /** {@code #} starts a comment, and {@code --} does so only before a space. */
    HASH_COMMENTS,
    /** The content of a comment that starts with {@code /*!} is executed. */
    EXECUTED_COMMENTS,
    /**
     * So is that of one which starts with {@code /*M!}, but not if it is for MySQL 5.7 or later.
     */
    MARIADB_COMMENTS,
    /** {@code 0x1F}, {@code 0o17} and {@code 0b11} are whole numbers, and not strings of bytes. */
    RADIX_INTEGERS,
    /** A name may start with a digit, so {@code t.1a} holds no number. */
    DIGITS_START_NAMES,
    /** {@code :a}, {@code @a} and {@code $a} are parameters. */
    NAMED_PARAMETERS,
    /** {@code @a} is a variable of the connection. */
    VARIABLES,
    /** Any run of operator characters is an operator, and {@code ??} is a question mark. */
    CUSTOM_OPERATORS,
    /** A time may be given by one of the {@link ClockWords}. */
    CLOCK_WORDS,
    /**
     * {@code ||}, {@code &&}, XOR and {@code :=} are operators that bind more loosely than a
     * comparison.
     */
    LOGICAL_SYMBOLS,
    /** DIV, MOD and BINARY are operators. */
    KEYWORD_OPERATORS,
    /**
     * It has the standard's keyword forms, such as ANY, INTERVAL, LOCALTIME and POSITION(a IN b).
     */
    KEYWORD_EXPRESSIONS,
    /** USER, SESSION_USER, CURRENT_ROLE and CURRENT_SCHEMA are calls without parentheses. */
    SESSION_KEYWORDS,
    /** Any expression may follow INTERVAL. */
    INTERVAL_EXPRESSIONS,
    /** The name of any type may stand before a string, as a cast. */
    ANY_TYPE_LITERALS,
    /** {@code _utf8mb4'a'} gives a string's character set. */
    CHARSET_INTRODUCERS,
    /** {@code VALUES(column)} is the new row's value in an upsert. */
    VALUES_FUNCTION,
    /** NEXTVAL takes a sequence's name, and CONVERT a type, where an expression would stand. */
    BARE_NAME_ARGUMENTS,
    /** {@code x IN t} means {@code x IN (SELECT * FROM t)}. */
    IN_TABLE,
    /** A table's name is a value: its whole row. */
    WHOLE_ROW_REFERENCES,
    /** OFFSET, FETCH and LOCK IN start a clause, and are never an alias. */
    RESERVED_PAGING_WORDS,
    /** {@code ROLLUP (a)} and {@code CUBE (a)} are grouping sets, not calls. */
    ROLLUP_AND_CUBE,
    /** A CTE can name itself without RECURSIVE. */
    IMPLICIT_RECURSION,
    /** {@code FROM DUAL} means no table. */
    DUAL_TABLE,
    /** {@code TABLE t} means {@code SELECT * FROM t}. */
    TABLE_QUERIES,
    /** A join in parentheses may have an alias, which hides the names of its tables. */
    ALIASED_JOINS,
    /** A SELECT may have no result column. */
    EMPTY_SELECT_LISTS,
    /** A term of GROUP BY may say ASC or DESC, which sorts the result. */
    GROUP_BY_SORTS,
    /** A write may name an element or a field of a column. */
    PARTS_AS_TARGETS,
    /** ONLY may stand before a table's name. */
    ONLY_TABLE,
    /** LATERAL is a keyword. */
    LATERAL_JOINS,
    /** Every kind of join may leave out ON and USING. */
    OPTIONAL_JOIN_CONDITIONS,
    /** IGNORE, LOW_PRIORITY and the like may follow a write's verb. */
    WRITE_MODIFIERS,
    /** An UPDATE or DELETE may name a join, and say which of its tables it writes. */
    MULTI_TABLE_WRITES,
    /** RETURNING can name only the written table, and not by its alias. */
    RETURNING_SEES_ONLY_TARGET,
    /** A string may stand where a name is expected. */
    STRINGS_AS_NAMES,
    /** A comma in FROM binds as tightly as JOIN, and ON may name any table of the FROM. */
    FLAT_JOINS,
    /** {@code *} lists the columns of USING first. */
    USING_COLUMNS_FIRST,
    /** Expressions in GROUP BY, HAVING and ORDER BY may name a result column. */
    ALIASES_IN_EXPRESSIONS,
    /** WHERE may name a result column. */
    ALIASES_IN_WHERE,
    /**
     * A term of ORDER BY or GROUP BY still names a result column under COLLATE, a plus sign or in
     * hexadecimal, and only a written alias hides a table's column.
     */
    LOOSE_SORT_TERMS,
    /** A result column with no alias is named after its function, also under a cast. */
    FUNCTIONS_NAME_COLUMNS,
    /** Names that differ in the case of any letter are equal, not only of an ASCII one. */
    UNICODE_CASE_FOLDING,
    /** In HAVING, a result column hides a table's column of the same name. */
    HAVING_PREFERS_ALIASES,
    /** With no GROUP BY and no aggregate, HAVING is a filter of rows and makes no group. */
    HAVING_FILTERS_ROWS,
    /** Unquoted names are stored in lower case, and all names are compared exactly. */
    LOWERS_UNQUOTED_NAMES,
    CASE_SENSITIVE_TABLES
  }

  public Syntax(Feature... features) {
    this(EnumSet.copyOf(Arrays.asList(features)), 0);
  }

  public boolean has(Feature feature) {
    return features.contains(feature);
  }

  /** The form in which equal names of columns are equal strings. */
  public String columnKey(String storedName) {
    if (has(Feature.LOWERS_UNQUOTED_NAMES)) {
      return storedName;
    }
    return has(Feature.UNICODE_CASE_FOLDING)
        ? storedName.toLowerCase(Locale.ROOT)
        : lowerAscii(storedName);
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
