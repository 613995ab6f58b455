package dev.sherd.internal.analysis;

import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Query;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One SELECT, or the tables and conditions of a write. */
public final class Block {
  final @Nullable Block parent;
  final Query.@Nullable Select select;
  final Dml.@Nullable Paging paging;
  final List<From> from;
  final @Nullable Expr where;
  final List<Source> sources = new ArrayList<>();

  /** Every expression outside FROM and WHERE. */
  final List<Expr> laterExpressions = new ArrayList<>();

  List<Dml.Item> items = List.of();
  @Nullable List<Output> outputs;
  boolean aggregated;
  boolean opaque;

  Block(
      @Nullable Block parent,
      Query.@Nullable Select select,
      Dml.@Nullable Paging paging,
      List<From> from,
      @Nullable Expr where) {
    this.parent = parent;
    this.select = select;
    this.paging = paging;
    this.from = from;
    this.where = where;
  }

  public Query.@Nullable Select select() {
    return select;
  }

  public List<From> from() {
    return from;
  }

  public @Nullable Expr where() {
    return where;
  }

  public List<Source> sources() {
    return Collections.unmodifiableList(sources);
  }

  public List<Expr> laterExpressions() {
    return Collections.unmodifiableList(laterExpressions);
  }

  /** The select list, or RETURNING. */
  public List<Dml.Item> items() {
    return items;
  }

  /** Null if a star covers columns that are not known. */
  public @Nullable List<Output> outputs() {
    return outputs;
  }

  /** Whether it has groups or aggregates. */
  public boolean aggregated() {
    return aggregated;
  }

  /**
   * Whether it may aggregate in a way that planning cannot see: through an unknown function, or a
   * subquery that aggregates this block's columns.
   */
  public boolean opaque() {
    return opaque;
  }

  public boolean hasWindows() {
    return laterExpressions.stream()
        .anyMatch(
            expr -> expr.anyMatch(part -> part instanceof Expr.Call call && call.window() != null));
  }

  public boolean limits() {
    return paging != null && paging.limits();
  }

  public boolean isSorted() {
    return paging != null && !paging.order().isEmpty();
  }
}
