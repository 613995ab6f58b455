package dev.sherd.internal.sql;

import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.sql.Token.Kind;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Splits text into tokens as the backend would. Comments and white space are left between them. */
final class Lexer {
  static final char SLOT = '\0';

  private static final String OPERATOR_CHARACTERS = "+-*/<>=~!@#%^&|`";
  private static final List<String> LONG_SYMBOLS =
      List.of("<=>", "->>", "<=", ">=", "<>", "!=", "==", "||", "&&", "<<", ">>", "->", ":=", "::");

  /** Most tokens of a long statement are commas and parentheses, which so share their texts. */
  private static final List<String> ONE_CHARACTER =
      IntStream.range(0, 128).mapToObj(Character::toString).toList();

  private static final Pattern EXECUTED = Pattern.compile("/\\*(M?)!(\\d{5,6})?");

  private final String sql;
  private final Syntax syntax;
  private final List<Token> tokens = new ArrayList<>();
  private int at;

  private Lexer(String sql, Syntax syntax) {
    this.sql = sql;
    this.syntax = syntax;
  }

  /**
   * Blanks the marks around each comment that the server would execute, so that its content is
   * read, and sent, as any other SQL. Positions stay as they were.
   */
  static String withoutExecutedComments(String sql, Syntax syntax) throws SQLException {
    if (!syntax.has(Feature.EXECUTED_COMMENTS) || !EXECUTED.matcher(sql).find()) {
      return sql;
    }
    Lexer lexer = new Lexer(sql, syntax);
    char[] text = sql.toCharArray();
    for (boolean inside = false; lexer.skipBlanks(); ) {
      int start = lexer.at;
      int mark = inside && sql.startsWith("*/", start) ? 2 : lexer.executedMark();
      if (mark == 0) {
        var unused = lexer.scan();
      } else {
        inside = sql.charAt(start) == '/';
        lexer.at += mark;
        Arrays.fill(text, start, lexer.at, ' ');
      }
    }
    return new String(text);
  }

  static List<Token> split(String sql, Syntax syntax) throws SQLException {
    Lexer lexer = new Lexer(sql, syntax);
    while (lexer.skipBlanks()) {
      int start = lexer.at;
      Kind kind = lexer.scan();
      String text =
          lexer.at == start + 1 && sql.charAt(start) < ONE_CHARACTER.size()
              ? ONE_CHARACTER.get(sql.charAt(start))
              : sql.substring(start, lexer.at);
      if (lexer.tokens.size() == Limits.TOKENS) {
        throw SqlState.PAST_LIMIT.error(
            "The statement has more than 2,000,000 words, values and symbols. Split it.");
      }
      String word = kind == Kind.WORD ? Syntax.upperAscii(text) : kind == Kind.SYMBOL ? text : "";
      lexer.tokens.add(new Token(kind, start, text, word));
    }
    return lexer.tokens;
  }

  /** Returns whether a token follows. */
  private boolean skipBlanks() {
    while (at < sql.length()) {
      char c = sql.charAt(at);
      if (c == ' ' || (c >= '\t' && c <= '\r') || (c == '\uFEFF' && at == 0)) {
        at++;
      } else if (startsLineComment(c)) {

        char alsoEnds = syntax.has(Feature.CARRIAGE_RETURN_ENDS_COMMENTS) ? '\r' : '\n';
        while (at < sql.length() && peek(0) != '\n' && peek(0) != alsoEnds) {
          at++;
        }
      } else if (c == '/' && peek(1) == '*' && executedMark() == 0) {
        skipBlockComment();
      } else {
        return true;
      }
    }
    return false;
  }

  private boolean startsLineComment(char c) {
    if (c == '-' && peek(1) == '-') {
      return !syntax.has(Feature.HASH_COMMENTS) || peek(2) <= ' ';
    }
    return c == '#' && syntax.has(Feature.HASH_COMMENTS);
  }

  /** The length of the mark that opens a comment which the server would execute; otherwise 0. */
  private int executedMark() {
    if (!syntax.has(Feature.EXECUTED_COMMENTS) || peek(0) != '/') {
      return 0;
    }
    Matcher mark = EXECUTED.matcher(sql).region(at, sql.length());
    if (!mark.lookingAt()) {
      return 0;
    }
    int version = mark.group(2) == null ? 0 : Integer.parseInt(mark.group(2));
    boolean mariaDb = syntax.has(Feature.MARIADB_COMMENTS);
    boolean forOther =
        mark.group(1).isEmpty() ? mariaDb && version >= 50_700 && version <= 99_999 : !mariaDb;
    return forOther || version > syntax.version() ? 0 : mark.end() - at;
  }

  private void skipBlockComment() {
    at += 2;
    int depth = 1;
    while (at < sql.length() && depth > 0) {
      if (sql.startsWith("*/", at)) {
        depth--;
        at += 2;
      } else if (sql.startsWith("/*", at) && syntax.has(Feature.NESTED_COMMENTS)) {
        depth++;
        at += 2;
      } else {
        at++;
      }
    }
  }

  private Kind scan() throws SQLException {
    char c = peek(0);
    if (c == '\'' || (c == '"' && syntax.has(Feature.DOUBLE_QUOTED_STRINGS))) {
      return quoted(c, syntax.has(Feature.BACKSLASH_ESCAPES), Kind.STRING);
    }
    if (c == '"' || (c == '`' && syntax.has(Feature.BACKTICK_NAMES))) {
      return quoted(c, false, Kind.QUOTED_NAME);
    }
    if (c == '[' && syntax.has(Feature.BRACKET_NAMES)) {
      return through("]", at + 1, Kind.QUOTED_NAME);
    }
    if (isDigit(c) || (c == '.' && isDigit(peek(1)) && !followsName())) {
      return number();
    }
    if (peek(1) == '\'' && isStringPrefix(c)) {
      at++;
      return quoted(
          '\'', c == 'e' || c == 'E' || syntax.has(Feature.BACKSLASH_ESCAPES), Kind.STRING);
    }
    if (c == '$' && syntax.has(Feature.DOLLAR_STRINGS)) {
      return dollar();
    }
    if ((c == ':' || c == '@' || c == '$')
        && isWordPart(peek(1))
        && syntax.has(Feature.NAMED_PARAMETERS)) {
      return rest(Lexer::isWordPart, Kind.MARKER);
    }
    if (isWordPart(c)) {
      return rest(Lexer::isWordPart, Kind.WORD);
    }
    if (c == '@' && syntax.has(Feature.VARIABLES)) {
      return rest(next -> isWordPart(next) || next == '@' || next == '.', Kind.VARIABLE);
    }
    if (c == '?' && peek(1) == '?' && syntax.has(Feature.CUSTOM_OPERATORS)) {
      at += 2;
      return Kind.SYMBOL;
    }
    if (c == '?' || c == SLOT) {
      return rest(Lexer::isDigit, c == SLOT ? Kind.SLOT : Kind.MARKER);
    }
    return symbol();
  }

  private boolean followsName() {
    Token last = tokens.isEmpty() ? null : tokens.get(tokens.size() - 1);
    return last != null
        && last.isName()
        && last.end() == at
        && syntax.has(Feature.DIGITS_START_NAMES);
  }

  private boolean isStringPrefix(char c) {
    String prefixes =
        syntax.has(Feature.ESCAPE_STRINGS)
            ? "xXbBnNeE"
            : syntax.has(Feature.BACKSLASH_ESCAPES) ? "xXbBnN" : "xX";
    return prefixes.indexOf(c) >= 0;
  }

  private Kind rest(IntPredicate part, Kind kind) {
    at++;
    while (at < sql.length() && part.test(sql.charAt(at))) {
      at++;
    }
    return kind;
  }

  private Kind quoted(char quote, boolean escapes, Kind kind) throws SQLException {
    int start = at++;
    while (at < sql.length()) {
      char c = sql.charAt(at++);
      if ((c == '\\' && escapes) || (c == quote && peek(0) == quote)) {
        at++;
      } else if (c == quote) {
        return kind;
      }
    }
    throw unterminated(start);
  }

  private Kind through(String closer, int from, Kind kind) throws SQLException {
    int close = sql.indexOf(closer, from);
    if (close < 0) {
      throw unterminated(at);
    }
    at = close + closer.length();
    return kind;
  }

  private Kind dollar() throws SQLException {
    int length = 1;
    while (isWordPart(peek(length)) && peek(length) != '$') {
      length++;
    }
    if (peek(length) != '$' || isDigit(peek(1))) {
      return rest(Lexer::isDigit, Kind.VARIABLE);
    }
    return through(sql.substring(at, at + length + 1), at + length + 1, Kind.STRING);
  }

  /** Letters that follow belong to the token, as in 0x1F, 1e5 and 1_000. */
  private Kind number() {
    boolean hex = peek(0) == '0' && (peek(1) == 'x' || peek(1) == 'X');
    boolean fraction = false;
    while (true) {
      char c = peek(0);
      if (!hex
          && (c == 'e' || c == 'E')
          && (peek(1) == '+' || peek(1) == '-')
          && isDigit(peek(2))) {
        at += 2;
      } else if (isWordPart(c) || (c == '.' && !fraction && !hex)) {
        fraction |= c == '.';
        at++;
      } else {
        return Kind.NUMBER;
      }
    }
  }

  private Kind symbol() {
    if (syntax.has(Feature.CUSTOM_OPERATORS) && OPERATOR_CHARACTERS.indexOf(peek(0)) >= 0) {
      return customOperator();
    }

    if ("<>=!|&-:".indexOf(peek(0)) >= 0) {
      for (String symbol : LONG_SYMBOLS) {
        if (sql.startsWith(symbol, at)) {
          at += symbol.length();
          return Kind.SYMBOL;
        }
      }
    }
    at++;
    return Kind.SYMBOL;
  }

  /** PostgreSQL's rule: the longest run, but {@code =-} is two operators. */
  private Kind customOperator() {
    int start = at;
    boolean exotic = false;
    do {
      exotic |= "~!@#%^&|`".indexOf(peek(0)) >= 0;
      at++;
    } while (OPERATOR_CHARACTERS.indexOf(peek(0)) >= 0
        && at - start < 64
        && !sql.startsWith("--", at)
        && !sql.startsWith("/*", at));
    while (!exotic && at - start > 1 && (peek(-1) == '+' || peek(-1) == '-')) {
      at--;
    }
    return Kind.SYMBOL;
  }

  private SQLException unterminated(int start) {
    return SqlState.SYNTAX.error(
        "The quote that opens at " + Tokens.position(sql, start) + " is never closed.");
  }

  private char peek(int ahead) {
    return at + ahead < sql.length() ? sql.charAt(at + ahead) : ' ';
  }

  private static boolean isDigit(int c) {
    return c >= '0' && c <= '9';
  }

  static boolean isWordPart(int c) {
    int lower = c | 0x20;
    return (lower >= 'a' && lower <= 'z') || isDigit(c) || c == '_' || c == '$' || c >= 0x80;
  }
}
