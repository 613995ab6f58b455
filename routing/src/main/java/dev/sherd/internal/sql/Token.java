package dev.sherd.internal.sql;

/**
 * One token of a statement.
 *
 * @param start the offset of its first character
 * @param word a keyword in upper case, or a symbol; empty for any other token
 */
public record Token(Kind kind, int start, String text, String word) {
  /** What a token is. */
  public enum Kind {
    WORD,
    QUOTED_NAME,
    STRING,
    NUMBER,
    /** A parameter. */
    MARKER,
    /** A place that Sherd fills with a physical name; never part of a user's text. */
    SLOT,
    VARIABLE,
    SYMBOL,
    END
  }

  public int end() {
    return start + text.length();
  }

  public boolean is(String keywordOrSymbol) {
    return word.equals(keywordOrSymbol);
  }

  public boolean isName() {
    return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
  }

  /** Whether it is {@code @a}, and not the server's own {@code @@a}. */
  public boolean isUserVariable() {
    return kind == Kind.VARIABLE && text.startsWith("@") && !text.startsWith("@@");
  }

  public boolean isLiteral() {
    return kind == Kind.STRING || kind == Kind.NUMBER;
  }

  /** The number after the first character of a numbered marker or a slot. */
  public int number() {
    return Integer.parseInt(text, 1, text.length(), 10);
  }
}
