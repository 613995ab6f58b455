package dev.sherd.internal.sql;

import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.sql.Token.Kind;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A text and its tokens. Immutable. */
public final class Tokens {
  private final String sql;
  private final Syntax syntax;
  private final List<Token> tokens;
  private final Token end;

  private Tokens(String sql, Syntax syntax, List<Token> tokens) {
    this.sql = sql;
    this.syntax = syntax;
    this.tokens = tokens;
    this.end =
        new Token(Kind.END, tokens.isEmpty() ? 0 : tokens.get(tokens.size() - 1).end(), "", "");
  }

  public static Tokens of(String sql, Syntax syntax) throws SQLException {
    if (sql.length() > Limits.STATEMENT_LENGTH) {
      throw SqlState.PAST_LIMIT.error(
          "The statement is longer than 64 MB. Split it, or bind large values as parameters.");
    }
    String plain = Lexer.withoutExecutedComments(sql, syntax);
    return new Tokens(plain, syntax, Lexer.split(plain, syntax));
  }

  /** The text that stands for a slot in rewritten SQL. */
  public static String slot(int number) {
    return Lexer.SLOT + Integer.toString(number);
  }

  /** The text that stands for an argument in rewritten SQL. */
  public static String marker(int argument) {
    return "?" + (argument + 1);
  }

  /** The whole text that was lexed, of which these tokens may be a part. */
  public String source() {
    return sql;
  }

  public Syntax syntax() {
    return syntax;
  }

  public int size() {
    return tokens.size();
  }

  public Span all() {
    return new Span(0, tokens.size());
  }

  /** Outside the statement there is an END token. */
  public Token get(int index) {
    return index >= 0 && index < tokens.size() ? tokens.get(index) : end;
  }

  public Tokens slice(Span span) {
    return new Tokens(sql, syntax, tokens.subList(span.from(), span.to()));
  }

  public String text() {
    return text(all());
  }

  public String text(Span span) {
    return span.isEmpty() ? "" : sql.substring(get(span.from()).start(), get(span.to() - 1).end());
  }

  /** The keywords and symbols, each after a space. */
  public String words(Span span) {
    return IntStream.range(span.from(), span.to())
        .mapToObj(i -> " " + get(i).word())
        .collect(Collectors.joining());
  }

  /** The white space and comments before a token. */
  public String gapBefore(int index) {
    return index == 0 ? "" : sql.substring(get(index - 1).end(), get(index).start());
  }

  /** The token as a name, spelled as the backend stores it. */
  public String name(int index) {
    Token token = get(index);
    String text = token.text();
    if (token.kind() != Kind.QUOTED_NAME && token.kind() != Kind.STRING) {
      return syntax.has(Feature.LOWERS_UNQUOTED_NAMES) ? Syntax.lowerAscii(text) : text;
    }
    String quote = text.substring(0, 1);
    String inner = text.substring(1, text.length() - 1);
    return quote.equals("[") ? inner : inner.replace(quote + quote, quote);
  }

  public String position(int index) {
    return position(sql, get(index).start());
  }

  static String position(String sql, int offset) {
    long line = sql.chars().limit(offset).filter(c -> c == '\n').count() + 1;
    return "line " + line + ", column " + (offset - sql.lastIndexOf('\n', offset - 1));
  }

  /** The statements between semicolons. Those inside a routine's or trigger's body do not count. */
  public List<Tokens> statements() {
    List<Tokens> statements = new ArrayList<>();
    int from = 0;
    int blocks = 0;
    int parentheses = 0;
    boolean routine = false;
    for (int i = 0; i <= size(); i++) {
      Token token = get(i);
      if (i == size() || (token.is(";") && blocks <= 0 && parentheses <= 0)) {
        if (i > from) {
          statements.add(from == 0 && i == size() ? this : slice(new Span(from, i)));
        }
        from = i + 1;
        blocks = 0;
        routine = false;
      } else if (routine) {
        blocks += blockChange(i);
      } else {
        parentheses += token.is("(") ? 1 : token.is(")") ? -1 : 0;
        routine = parentheses == 0 && opensRoutine(from, i);
      }
    }
    return statements;
  }

  private boolean opensRoutine(int statementStart, int index) {
    if (index - statementStart > 8 || !get(statementStart).is("CREATE")) {
      return false;
    }
    return switch (get(index).word()) {
      case "TRIGGER", "FUNCTION", "PROCEDURE", "EVENT" ->
          !get(index - 1).is("TABLE") && !get(index - 1).is("ON") && !get(index - 1).is("EXISTS");
      default -> false;
    };
  }

  private int blockChange(int index) {
    if (get(index - 1).is(".") || get(index - 1).is("END")) {
      return 0;
    }
    return switch (get(index).word()) {
      case "BEGIN", "CASE" -> 1;
      case "END" ->
          Set.of("IF", "LOOP", "WHILE", "REPEAT").contains(get(index + 1).word()) ? 0 : -1;
      default -> 0;
    };
  }
}
