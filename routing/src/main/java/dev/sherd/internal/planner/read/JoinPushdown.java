package dev.sherd.internal.planner.read;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.planner.rewrite.Aliases;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.ColumnLabels;
import dev.sherd.internal.planner.rewrite.StarExpander;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Operator;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Wraps tables that the shards can join into a subquery, so that a gather moves the rows of their
 * join and not those of each table.
 */
final class JoinPushdown {
  private static final String NAME = "sherd_join";

  private final BoundStatement bound;
  private final Binding binding;
  private final Block block;
  private final Query.Select select;
  private final List<Expr> conjuncts = new ArrayList<>();

  private JoinPushdown(BoundStatement bound, Block block, Query.Select select) {
    this.bound = bound;
    this.binding = bound.binding();
    this.block = block;
    this.select = select;
  }

  /** Null if no block has such tables beside others. */
  static @Nullable ReadPlan plan(BoundStatement bound) throws SQLException {
    for (Block block : bound.binding().blocks()) {
      Query.Select select = block.select();
      String sql =
          select == null || block.sources().size() < 3
              ? null
              : new JoinPushdown(bound, block, select).rewrite();
      if (sql != null) {
        BoundStatement grouped = bound.withText(sql, bound.arguments());
        ReadPlan again = plan(grouped);
        return again != null
            ? again
            : new GatherPlanner(grouped, "not all its tables are joined by their distribution keys")
                .plan();
      }
    }
    return null;
  }

  private @Nullable String rewrite() throws SQLException {
    if (StarExpander.any(block)
        || !block.from().stream().allMatch(this::collectInnerJoins)
        || Aliases.occurIn(select.source(), binding)) {
      return null;
    }
    conjuncts.addAll(Expr.conjuncts(block.where()));
    List<Source> group = group();
    if (group.size() < 2 || group.size() == block.sources().size()) {
      return null;
    }
    List<Expr> inside = conjuncts.stream().filter(conjunct -> isWithin(conjunct, group)).toList();
    Edits edits = new Edits(bound.tokens());
    String name = NAME + binding.sources().size();
    Map<ColumnRef, String> exposed = expose(group, inside, name, edits);
    if (exposed == null) {
      return null;
    }
    Syntax syntax = binding.syntax();
    String items =
        exposed.entrySet().stream()
            .map(entry -> entry.getKey().quoted(syntax) + " AS " + entry.getValue())
            .collect(Collectors.joining(", "));
    String joined =
        "SELECT "
            + (items.isEmpty() ? "1 AS c0" : items)
            + " FROM "
            + list(group, edits)
            + where(inside, edits);
    if (!ReadPlanner.runsOnShards(joined, bound.namespace())) {
      return null;
    }
    List<Source> others =
        block.sources().stream().filter(source -> !group.contains(source)).toList();
    List<Expr> outside = conjuncts.stream().filter(conjunct -> !isWithin(conjunct, group)).toList();
    edits.replace(
        select.source(),
        "FROM (" + joined + ") AS " + name + ", " + list(others, edits) + where(outside, edits));
    ColumnLabels.keep(binding, edits);
    return edits.render();
  }

  private boolean collectInnerJoins(From from) {
    if (from instanceof From.Join join) {
      conjuncts.addAll(Expr.conjuncts(join.on()));
      return join.kind() == From.Kind.INNER
          && join.using().isEmpty()
          && join.natural() < 0
          && collectInnerJoins(join.left())
          && collectInnerJoins(join.right());
    }
    return from instanceof From.Parenthesised group ? collectInnerJoins(group.inner()) : true;
  }

  /**
   * The first set of tables that are joined by their distribution keys, with the broadcast tables
   * that they look up by primary key.
   */
  private List<Source> group() {
    for (Source anchor : block.sources()) {
      List<Source> group =
          new ArrayList<>(
              block.sources().stream()
                  .filter(
                      source ->
                          anchor.keyed()
                              && source.keyed()
                              && Colocation.sharesKey(binding, source, anchor))
                  .toList());
      boolean grew = !group.isEmpty();
      while (grew) {
        grew =
            group.addAll(
                block.sources().stream()
                    .filter(source -> !group.contains(source) && isLookedUp(source, group))
                    .toList());
      }
      if (group.size() > 1) {
        return group;
      }
    }
    return List.of();
  }

  /** A join by a primary key cannot add rows. */
  private boolean isLookedUp(Source source, List<Source> group) {
    Table table = source.table();
    return table != null
        && table.broadcast()
        && !table.identifyingKey().isEmpty()
        && table.identifyingKey().stream()
            .allMatch(
                column ->
                    conjuncts.stream()
                        .anyMatch(conjunct -> equates(conjunct, source.ref(column), group)));
  }

  private boolean equates(Expr conjunct, ColumnRef column, List<Source> group) {
    if (!(conjunct.bare() instanceof Expr.Comparison comparison)
        || comparison.operator() != Operator.EQUAL) {
      return false;
    }
    ColumnRef left = binding.column(comparison.left());
    ColumnRef right = binding.column(comparison.right());
    ColumnRef other = column.equals(left) ? right : column.equals(right) ? left : null;
    return other != null && group.contains(other.source());
  }

  private boolean isWithin(Expr conjunct, List<Source> group) {
    return binding.isRepeatable(conjunct.span())
        && !conjunct.anyMatch(Expr.Subquery.class::isInstance)
        && binding.columnsIn(conjunct.span()).stream()
            .allMatch(column -> group.contains(column.source()));
  }

  /** Renames the group's columns wherever they are used outside it; null if one is uncertain. */
  private @Nullable Map<ColumnRef, String> expose(
      List<Source> group, List<Expr> inside, String name, Edits edits) {
    Map<ColumnRef, String> exposed = new LinkedHashMap<>();
    for (Map.Entry<Expr, Reference> use : binding.referencesIn(bound.tokens().all())) {
      Span span = use.getKey().span();
      if (use.getValue().columns().stream().anyMatch(column -> group.contains(column.source()))
          && inside.stream().noneMatch(conjunct -> conjunct.span().contains(span))) {
        if (!(use.getValue() instanceof Reference.ToColumn column)) {
          return null;
        }
        edits.replace(
            span,
            name
                + "."
                + exposed.computeIfAbsent(
                    column.column(), added -> name + "_" + (exposed.size() + 1)));
      }
    }
    return exposed;
  }

  private static String list(List<Source> sources, Edits edits) {
    return sources.stream()
        .map(source -> edits.render(source.node().span()))
        .collect(Collectors.joining(", "));
  }

  private static String where(List<Expr> conditions, Edits edits) {
    return conditions.isEmpty()
        ? ""
        : conditions.stream()
            .map(part -> "(" + edits.render(part.span()) + ")")
            .collect(Collectors.joining(" AND ", " WHERE ", ""));
  }
}
