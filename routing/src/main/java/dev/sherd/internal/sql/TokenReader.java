package dev.sherd.internal.sql;

import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.sql.Token.Kind;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A position in a statement's tokens, with the small steps that every parser takes. */
public final class TokenReader {
  private final Tokens tokens;
  private int at;
  private int depth;

  public TokenReader(Tokens tokens) {
    this.tokens = tokens;
  }

  public Tokens tokens() {
    return tokens;
  }

  public boolean has(Feature feature) {
    return tokens.syntax().has(feature);
  }

  public int position() {
    return at;
  }

  public void moveTo(int position) {
    at = position;
  }

  /** The tokens read since the given position. */
  public Span since(int from) {
    return new Span(from, at);
  }

  public Token peek() {
    return tokens.get(at);
  }

  public Token peek(int ahead) {
    return tokens.get(at + ahead);
  }

  public boolean atEnd() {
    return at >= tokens.size();
  }

  public Token next() throws SQLException {
    if (atEnd()) {
      throw unexpected("more");
    }
    return tokens.get(at++);
  }

  /** Whether these keywords or symbols come next, in this order. */
  public boolean sees(String... words) {
    for (int i = 0; i < words.length; i++) {
      if (!peek(i).is(words[i])) {
        return false;
      }
    }
    return true;
  }

  public boolean seesAny(Set<String> words) {
    return words.contains(peek().word());
  }

  public boolean accept(String... words) {
    boolean seen = sees(words);
    at += seen ? words.length : 0;
    return seen;
  }

  public boolean acceptAny(String... alternatives) {
    for (String word : alternatives) {
      if (accept(word)) {
        return true;
      }
    }
    return false;
  }

  public void expect(String... words) throws SQLException {
    if (!accept(words)) {
      throw unexpected(String.join(" ", words));
    }
  }

  public void expectEnd() throws SQLException {
    if (!atEnd()) {
      throw unexpected("the end of the statement");
    }
  }

  public String name() throws SQLException {
    boolean string = peek().text().startsWith("'") && has(Feature.STRINGS_AS_NAMES);
    if (!peek().isName() && !string) {
      throw unexpected("a name");
    }
    return tokens.name(at++);
  }

  /** A name with its qualifiers, such as {@code schema.table}. */
  public List<String> qualifiedName() throws SQLException {
    List<String> parts = new ArrayList<>(2);
    do {
      parts.add(name());
    } while (!peek(1).is("*") && accept("."));
    return parts;
  }

  /** A qualified name as it was typed. */
  public String nameText() throws SQLException {
    int start = at;
    qualifiedName();
    return tokens.text(since(start));
  }

  /** {@code (a, b)}. */
  public List<String> nameList() throws SQLException {
    List<String> names = new ArrayList<>();
    expect("(");
    do {
      names.add(name());
    } while (accept(","));
    expect(")");
    return names;
  }

  public String string() throws SQLException {
    String value = peek().kind() == Kind.STRING ? tokens.syntax().stringValue(peek().text()) : null;
    if (value == null) {
      throw unexpected("a string");
    }
    at++;
    return value;
  }

  /** The next string, which may be in dollar quotes. */
  public String code() throws SQLException {
    String literal = peek().text();
    if (peek().kind() != Kind.STRING || !literal.startsWith("$")) {
      return string();
    }
    at++;
    int tag = literal.indexOf('$', 1) + 1;
    return literal.substring(tag, literal.length() - tag);
  }

  public long integer() throws SQLException {
    String sign = accept("-") ? "-" : "";
    accept("+");
    try {
      long value = Long.parseLong(sign + (peek().kind() == Kind.NUMBER ? peek().text() : ""));
      at++;
      return value;
    } catch (NumberFormatException e) {
      throw unexpected("a whole number of at most 64 bits");
    }
  }

  /** Skips one token, or a whole parenthesised group. */
  public void skip() throws SQLException {
    int open = 0;
    do {
      Token token = next();
      open += token.is("(") || token.is("[") ? 1 : token.is(")") || token.is("]") ? -1 : 0;
    } while (open > 0);
  }

  /** Moves to the next token that is this keyword or symbol, at any depth. */
  public void skipTo(String word) throws SQLException {
    while (!sees(word)) {
      next();
    }
  }

  /** As {@link #skipTo}, but moves past that token. */
  public void skipPast(String word) throws SQLException {
    skipTo(word);
    at++;
  }

  /** Skips to the next comma or closing parenthesis of the current level, or to the end. */
  public void skipElement() throws SQLException {
    while (!atEnd() && !sees(",") && !sees(")")) {
      skip();
    }
  }

  /** Counts a level of recursion, so that deep input is refused before the stack overflows. */
  public void descend() throws SQLException {
    if (++depth > Limits.NESTING + 1) {
      throw SqlState.PAST_LIMIT.error(
          "The statement is nested more than " + Limits.NESTING + " levels deep. Flatten it.");
    }
  }

  public void ascend() {
    depth--;
  }

  /** A syntax error at the current token. It never quotes a string, which could be a password. */
  public SQLException unexpected(String expected) {
    Token token = peek();
    String found =
        atEnd() ? "the end" : token.kind() == Kind.STRING ? "a string" : "\"" + token.text() + "\"";
    return SqlState.SYNTAX.error(
        "Expected " + expected + " but found " + found + " at " + tokens.position(at) + ".");
  }
}
