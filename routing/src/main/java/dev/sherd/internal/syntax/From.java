package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An item of a FROM clause. */
public sealed interface From {
  Span span();

  /**
   * The name that an item goes by, and new names for its columns.
   *
   * @param span empty if there is no alias
   */
  record Alias(Span span, @Nullable String name, List<String> columns) {}

  /**
   * A table, a view or a CTE.
   *
   * @param hints index hints after the alias
   */
  record Named(Span span, Span nameSpan, List<String> name, Alias alias, Span hints)
      implements From {
    /** PostgreSQL's ONLY with a space after it, if that begins the name; or else empty. */
    public String only() {
      return nameSpan.to() - nameSpan.from() == 2 * name.size() ? "ONLY " : "";
    }

    public String exposedName() {
      String given = alias.name();
      return given == null ? name.get(name.size() - 1) : given;
    }
  }

  /** A subquery. */
  record Derived(Span span, Query query, Alias alias, boolean lateral) implements From {}

  /** A function that returns rows. */
  record Function(Span span, Expr.Call call, Alias alias) implements From {}

  /** Items in parentheses. */
  record Parenthesised(Span span, From inner) implements From {}

  /**
   * Two items joined, by a comma too.
   *
   * @param natural the position of the keyword NATURAL, or -1
   */
  record Join(
      Span span,
      Kind kind,
      From left,
      From right,
      @Nullable Expr on,
      List<String> using,
      int natural)
      implements From {}

  /** Which sides of a join keep their rows without a match. */
  enum Kind {
    INNER,
    LEFT,
    RIGHT,
    FULL;

    public boolean keepsLeft() {
      return this == LEFT || this == FULL;
    }

    public boolean keepsRight() {
      return this == RIGHT || this == FULL;
    }
  }
}
