package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement that reads or writes rows. */
public sealed interface Dml permits Query, Insert, Change {
  Span span();

  With with();

  /** A WITH clause; its span is empty if there is none. */
  record With(Span span, boolean recursive, List<Cte> tables) {}

  /**
   * One table of a WITH clause.
   *
   * @param extended whether SEARCH or CYCLE gives it more columns than its query has
   */
  record Cte(Span span, String name, List<String> columns, Query query, boolean extended) {}

  /** One result column, of a SELECT or of RETURNING. */
  record Item(Span span, Expr expr, @Nullable String alias) {}

  /** {@code column = value}, or {@code (a, b) = value}. */
  record Assignment(Span span, List<Expr.Name> columns, Expr value) {}

  /** Those of an UPDATE or an upsert; none for any other statement. */
  default List<Assignment> assignments() {
    return List.of();
  }

  /**
   * One term of an ORDER BY.
   *
   * @param nullsFirst null for the dialect's default
   */
  record Order(Expr expr, boolean descending, @Nullable Boolean nullsFirst) {}

  /**
   * ORDER BY and the clauses that cut the result short. Absent ones have empty spans.
   *
   * @param plain false for WITH TIES
   */
  record Paging(
      Span orderSpan,
      List<Order> order,
      Span limitSpan,
      @Nullable Expr limit,
      @Nullable Expr offset,
      boolean plain) {
    public boolean limits() {
      return !limitSpan.isEmpty();
    }
  }
}
