package dev.sherd.internal.sql;

/** The tokens from one index up to but not including another. */
public record Span(int from, int to) {
  public static Span at(int token) {
    return new Span(token, token + 1);
  }

  public boolean isEmpty() {
    return from >= to;
  }

  public boolean contains(Span other) {
    return from <= other.from && other.to <= to;
  }
}
