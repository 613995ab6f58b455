package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A query with all its clauses.
 *
 * @param lock FOR UPDATE or one of its kin; empty if there is none
 */
public record Query(Span span, Dml.With with, Body body, Dml.Paging paging, Span lock)
    implements Dml {

  /** What produces a query's rows. */
  public sealed interface Body {
    Span span();
  }

  /**
   * One SELECT.
   *
   * @param head from SELECT up to the first result column
   * @param source FROM and WHERE
   * @param groupSpan GROUP BY
   * @param windowSpan WINDOW
   * @param groupingSets whether it has ROLLUP, CUBE or GROUPING SETS
   */
  public record Select(
      Span span,
      Span head,
      boolean distinct,
      List<Expr> distinctOn,
      List<Dml.Item> items,
      Span source,
      @Nullable From from,
      @Nullable Expr where,
      Span groupSpan,
      List<Expr> groupBy,
      boolean groupingSets,
      @Nullable Expr having,
      Span windowSpan,
      List<Expr> windows)
      implements Body {
    public Span itemsSpan() {
      return new Span(head.to(), source.from());
    }
  }

  /**
   * Queries joined by UNION, INTERSECT or EXCEPT.
   *
   * @param unionAll whether all the operators are UNION ALL
   */
  public record SetOperation(Span span, List<Body> arms, boolean unionAll) implements Body {}

  /** A VALUES list. */
  public record Values(Span span, List<Expr.Row> rows) implements Body {}

  /** A query in parentheses. */
  public record Nested(Span span, Query query) implements Body {}
}
