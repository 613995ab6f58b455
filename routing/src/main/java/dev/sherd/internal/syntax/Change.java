package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE or a DELETE.
 *
 * @param verb from UPDATE or DELETE up to the first table
 * @param deleteTargets the names before FROM in {@code DELETE t FROM t JOIN u}
 * @param sources the tables as listed; the target is the first unless the statement names another
 * @param assignments empty for a DELETE
 */
public record Change(
    Span span,
    Dml.With with,
    Span verb,
    List<Expr.Name> deleteTargets,
    List<From> sources,
    List<Dml.Assignment> assignments,
    @Nullable Expr where,
    Span returningSpan,
    List<Dml.Item> returning,
    Dml.Paging paging)
    implements Dml {
  public boolean isDelete() {
    return assignments.isEmpty();
  }
}
