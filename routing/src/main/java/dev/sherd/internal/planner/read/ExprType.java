package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An expression's affinity and collation, on a backend with {@link Dialect.Trait#TYPE_AFFINITY}.
 * Reading it from a scratch column must restore both, or it would compare differently.
 *
 * @param affinity a declared type; null for none
 * @param collation empty for a column's default; null if the expression has none at all
 * @param explicit whether the collation comes from COLLATE, and so wins over a column's
 */
record ExprType(
    @Nullable String affinity, boolean cast, @Nullable String collation, boolean explicit) {
  static final ExprType NONE = new ExprType(null, false, null, false);
  private static final ExprType AS_STORED = new ExprType("", false, "", false);

  /** Null if it cannot be told. */
  static @Nullable ExprType of(Expr expr, Binding binding) {
    if (binding.dialect().has(Dialect.Trait.TYPE_AFFINITY)) {
      return derive(expr, binding);
    }
    ColumnRef column = binding.column(expr);
    return column == null ? new ExprType("", false, null, false) : of(column, binding);
  }

  static @Nullable ExprType of(Output output, Binding binding) {
    if (output.column() != null && output.fromStar()) {
      return of(output.column(), binding);
    }
    return output.fromStar() && binding.dialect().has(Dialect.Trait.TYPE_AFFINITY)
        ? null
        : of(output.item().expr(), binding);
  }

  static @Nullable ExprType of(ColumnRef column, Binding binding) {
    Column stored = binding.origin(column);
    if (stored != null) {
      return new ExprType(stored.type(), false, stored.collation(), false);
    }
    if (!binding.dialect().has(Dialect.Trait.TYPE_AFFINITY)) {
      return new ExprType("", false, null, false);
    }
    Output output = binding.output(column);
    ExprType inner = output == null ? null : of(output, binding);
    if (inner == null) {
      return column.source().node() instanceof From.Function ? AS_STORED : null;
    }
    return new ExprType(
        inner.affinity, inner.cast, Objects.requireNonNullElse(inner.collation, ""), false);
  }

  private static @Nullable ExprType derive(Expr written, Binding binding) {
    Expr expr = written.bare();
    Reference reference = expr instanceof Expr.Star ? null : binding.reference(expr);
    if (reference instanceof Reference.ToOutput output) {
      return of(output.output(), binding);
    }
    if (reference != null) {
      List<ColumnRef> columns = reference.columns();
      return columns.isEmpty() ? NONE : columns.size() == 1 ? of(columns.get(0), binding) : null;
    }
    if (expr instanceof Expr.Subquery subquery) {
      Block block = binding.block(subquery.query());
      List<Output> outputs = block == null ? null : block.outputs();
      ExprType first = outputs == null ? null : of(outputs.get(0), binding);
      return first == null ? null : new ExprType(first.affinity, first.cast, null, false);
    }
    boolean plus =
        expr instanceof Expr.Other other
            && other.operator().equals("+")
            && other.children().size() == 1;
    if (!plus && !(expr instanceof Expr.Collate) && !(expr instanceof Expr.Cast)) {
      return expr.anyMatch(Expr.Collate.class::isInstance) ? explicitCollation(expr) : NONE;
    }
    ExprType inner = derive(expr.children().get(0), binding);
    if (inner == null) {
      return null;
    }
    if (expr instanceof Expr.Collate collate) {
      return new ExprType(inner.affinity, inner.cast, collate.collation(), true);
    }
    return new ExprType(
        expr instanceof Expr.Cast cast ? cast.type() : null,
        !plus,
        inner.collation,
        inner.explicit);
  }

  /** The leftmost COLLATE anywhere in an expression is that of the whole. */
  private static ExprType explicitCollation(Expr expr) {
    while (!(expr instanceof Expr.Collate)) {
      expr =
          expr.children().stream()
              .filter(child -> child.anyMatch(Expr.Collate.class::isInstance))
              .findFirst()
              .orElseThrow();
    }
    return new ExprType(null, false, ((Expr.Collate) expr).collation(), true);
  }

  /** The collation by which it sorts; null if that is not known. */
  @Nullable String sortCollation(Dialect dialect) {
    return collation == null && dialect.has(Dialect.Trait.TYPE_AFFINITY) ? "" : collation;
  }

  Column scratchColumn(String name) {
    return Column.of(
        name, affinity == null || cast ? "" : affinity, collation == null ? "" : collation);
  }

  /** An expression over the scratch column that has this type again. */
  String read(String column, Dialect dialect) {
    if (!dialect.has(Dialect.Trait.TYPE_AFFINITY)) {
      return column;
    }
    String value = column;
    if (collation == null) {
      // A subquery keeps an affinity and drops a collation; a function drops both.
      value =
          affinity == null || cast ? "coalesce(" + column + ", NULL)" : "(SELECT " + column + ")";
    } else if (affinity == null) {
      value = "(+" + column + ")";
    }
    value = cast ? "CAST(" + value + " AS " + affinity + ")" : value;
    return explicit
        ? "(" + value + " COLLATE " + dialect.syntax().quoteName(requireNonNull(collation)) + ")"
        : value;
  }
}
