package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An INSERT or REPLACE.
 *
 * @param verb from INSERT up to the table
 * @param columns null if the statement lists none
 * @param parts the subscripts and fields after each listed column, which are mostly empty
 * @param rows the values of each row; empty if they come from a query
 * @param tail the conflict clauses
 * @param assignments those of an upsert
 * @param conditions every other expression in the tail
 * @param rowAlias the name that the tail gives the new row
 */
public record Insert(
    Span span,
    Dml.With with,
    Span verb,
    From.Named target,
    @Nullable List<String> columns,
    List<String> parts,
    Overriding overriding,
    List<List<Expr>> rows,
    @Nullable Query query,
    Conflict conflict,
    Span tail,
    List<Dml.Assignment> assignments,
    List<Expr> conditions,
    String rowAlias,
    Span returningSpan,
    List<Dml.Item> returning)
    implements Dml {

  /** What becomes of a row that breaks a constraint. */
  public enum Conflict {
    FAIL,
    SKIP,
    REPLACE,
    UPDATE
  }

  /** Whose value an identity column gets, if the statement gives one. */
  public enum Overriding {
    NONE,
    /** The statement's, even under GENERATED ALWAYS. */
    SYSTEM,
    /** The sequence's. */
    USER
  }

  public String part(int column) {
    return column < parts.size() ? parts.get(column) : "";
  }
}
