package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Operator;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * Cuts a statement into the fragments to gather: whole subqueries where the shards can run them,
 * and otherwise single tables, with only the needed columns of the filtered rows.
 */
final class FragmentFinder {
  private final BoundStatement bound;
  private final Binding binding;
  private final Syntax syntax;
  private final List<Fragment> fragments = new ArrayList<>();

  /** Conditions that moved into a fragment. */
  private final List<Span> moved = new ArrayList<>();

  FragmentFinder(BoundStatement bound) throws SQLException {
    this.bound = bound;
    this.binding = bound.binding();
    this.syntax = binding.syntax();
    List<Block> outerFirst = new ArrayList<>(binding.blocks());
    outerFirst.sort(
        Comparator.comparingInt((Block block) -> span(block).from())
            .thenComparingInt(block -> -span(block).to()));
    for (Block block : outerFirst) {
      if (!isTaken(span(block)) && !takeWhole(block)) {
        for (Source source : block.sources()) {
          take(source);
        }
      }
    }
    if (binding.calls().stream()
        .anyMatch(
            call ->
                call.isFullTextSearch()
                    && bound.tokens().words(call.span()).contains(" AGAINST")
                    && !isTaken(call.span()))) {
      throw SqlState.REFUSED.error(
          "This MATCH would have to search gathered rows, which have no index. Make it a condition of its own in WHERE.");
    }
  }

  List<Fragment> fragments() {
    return fragments;
  }

  List<Span> moved() {
    return moved;
  }

  private Span span(Block block) {
    Query.Select select = requireNonNull(block.select());
    return binding.queries().stream()
        .filter(query -> query.body().span().equals(select.span()))
        .map(Query::span)
        .findFirst()
        .orElse(select.span());
  }

  private boolean isTaken(Span span) {
    return moved.stream().anyMatch(other -> other.contains(span))
        || fragments.stream().anyMatch(fragment -> fragment.replaced().contains(span));
  }

  private boolean canFetch(Span span) {
    return binding.isSelfContained(span)
        && binding.sources().stream()
            .anyMatch(source -> source.stored() && span.contains(source.node().span()));
  }

  /**
   * Whether a set operation's ORDER BY repeats an expression of this arm, whose text must then
   * stay.
   */
  private boolean isSortedByItsText(Span arm) {
    return binding.queries().stream()
        .filter(
            query ->
                query.body() instanceof Query.SetOperation operation
                    && operation.arms().stream().anyMatch(each -> each.span().equals(arm)))
        .flatMap(query -> query.paging().order().stream())
        .anyMatch(
            order ->
                !(order.expr() instanceof Expr.Constant)
                    && bound.has(Dialect.Trait.COMPOUND_ORDER_BY_EXPRESSIONS));
  }

  /**
   * Whether a JSON function may take the subquery's result, whose JSON subtype a scratch table
   * would lose: directly, or as a column that another such function has made.
   */
  private boolean mayPassJson(Span subquery) {
    List<Span> calls =
        binding.calls().stream()
            .filter(call -> call.name().startsWith("json"))
            .map(Expr.Call::span)
            .toList();
    return bound.has(Dialect.Trait.JSON_SUBTYPES)
        && (calls.stream().anyMatch(call -> call.contains(subquery))
            || (calls.stream().anyMatch(subquery::contains)
                && !calls.stream().allMatch(subquery::contains)));
  }

  private boolean takeWhole(Block block) throws SQLException {
    Span span = span(block);
    List<Output> outputs = block.outputs();
    String sql = bound.tokens().text(span);
    if (span.equals(binding.statement().span())
        || outputs == null
        || outputs.isEmpty()
        || isSortedByItsText(span)
        || mayPassJson(span)
        || !canFetch(span)
        || !ReadPlanner.runsOnShards(sql, bound.namespace())) {
      return false;
    }
    ScratchColumns columns = new ScratchColumns(binding.dialect());
    StringJoiner items = new StringJoiner(", ");
    for (Output output : outputs) {
      ExprType type = ExprType.of(output, binding);
      if (type == null) {
        return false;
      }
      String read = columns.read(columns.add(type));
      // A constant stays in the text, where it takes its type from the other arms of a UNION.
      Expr expr = output.item().expr();

      boolean constant = expr.isValue() && !requireNonNull(block.select()).groupingSets();
      items.add(
          (constant ? bound.tokens().text(expr.span()) : read)
              + (output.name().isEmpty() ? "" : " AS " + syntax.quoteName(output.name())));
    }
    Map<ColumnRef, Integer> exposes = new HashMap<>();
    for (Source user : binding.sources()) {
      List<String> names =
          user.query() != null && user.query().span().equals(span) ? user.columns() : null;
      for (int i = 0; names != null && i < names.size(); i++) {
        exposes.put(new ColumnRef(user, names.get(i)), i);
      }
    }
    String label =
        "a subquery on "
            + binding.sources().stream()
                .filter(source -> source.stored() && span.contains(source.node().span()))
                .findFirst()
                .orElseThrow();
    int rank = block.aggregated() || block.limits() || block.where() != null ? 0 : 3;
    fragments.add(
        new Fragment(
            label,
            span,
            table -> "SELECT " + items + " FROM " + table,
            columns.columns(),
            sql,
            List.of(),
            exposes,
            null,
            false,
            rank));
    return true;
  }

  private void take(Source source) throws SQLException {
    Span span = source.node().span();
    String from = bound.tokens().text(span);
    if (source.stored() && source.table() == null) {
      throw SqlState.UNKNOWN_TABLE.error("There is no table " + from + ".");
    }
    if (!source.stored() && !isPlainSubquery(source, from)) {
      return;
    }
    SystemView view = SystemView.of(source.table());
    FilterPushdown filters = new FilterPushdown(binding, source);
    List<Expr> pushed = new ArrayList<>();
    for (Expr conjunct : view == null ? filters.applicable() : List.<Expr>of()) {
      if (filters.needsOnlySource(conjunct)
          && (!conjunct.anyMatch(Expr.Subquery.class::isInstance)
              || runsOnShardsWith(from, conjunct))) {
        pushed.add(conjunct);
        moved.add(conjunct.span());
      }
    }
    List<String> conditions =
        new ArrayList<>(
            pushed.stream()
                .map(conjunct -> "(" + bound.tokens().text(conjunct.span()) + ")")
                .toList());
    conditions.addAll(view == null ? filters.implied(pushed) : List.of());
    List<ColumnRef> needed = needed(source, view != null);
    List<Column> columns = new ArrayList<>();
    Map<ColumnRef, Integer> exposes = new HashMap<>();
    StringJoiner reads = new StringJoiner(", ");
    boolean plain = true;
    for (ColumnRef column : needed) {
      ExprType type = requireNonNull(ExprType.of(column, binding));
      String name = syntax.quoteName(column.name());
      exposes.put(column, columns.size());
      columns.add(type.scratchColumn(column.name()));
      reads.add(type.read(name, binding.dialect()) + " AS " + name);
      plain &= type.read(name, binding.dialect()).equals(name);
    }
    String items =
        needed.isEmpty()
            ? "1"
            : needed.stream()
                .map(column -> column.quoted(syntax))
                .collect(Collectors.joining(", "));
    String alias = source.name().isEmpty() ? "" : " AS " + syntax.quoteName(source.name());
    UnaryOperator<String> replacement =
        plain
            ? table -> table + alias
            : table -> "(SELECT " + reads + " FROM " + table + ")" + alias;
    boolean equality =
        source.facts().stream()
            .anyMatch(
                fact ->
                    fact instanceof Condition.Compare compare
                        && compare.operator() == Operator.EQUAL
                        && !conditions.isEmpty());
    boolean mayRepeat = ignoresRepeats(source, needed);
    Table table = source.table();
    int rank = equality ? 1 : !conditions.isEmpty() ? 2 : table != null && !table.keyed() ? 3 : 4;
    fragments.add(
        new Fragment(
            source.stored() ? source.toString() : "a subquery",
            span,
            replacement,
            needed.isEmpty() ? List.of(Column.of("sherd_row", "", "")) : columns,
            "SELECT " + (mayRepeat ? "DISTINCT " : "") + items + " FROM " + from,
            conditions,
            exposes,
            view == null ? source : null,
            mayRepeat,
            rank));
  }

  /**
   * Whether an EXISTS reads one column that has repeated values. It must be an integer, whose equal
   * values are the same.
   */
  private boolean ignoresRepeats(Source source, List<ColumnRef> needed) throws SQLException {
    Block block = source.block();
    Table table = source.table();
    if (table == null
        || !source.keyed()
        || needed.size() != 1
        || block.select() == null
        || block.sources().size() != 1) {
      return false;
    }
    Column column = binding.origin(needed.get(0));
    return bound.tokens().get(span(block).from() - 2).is("EXISTS")
        && bound.tokens().get(span(block).to()).is(")")
        && !block.aggregated()
        && !block.opaque()
        && !block.hasWindows()
        && !block.limits()
        && binding.isRepeatable(span(block))
        && column != null
        && binding.dialect().valueType(column).category() == ValueType.Category.INTEGER
        && !table.primaryKey().equals(List.of(column.name()));
  }

  /** A subquery in FROM that takes filters as a table does. */
  private boolean isPlainSubquery(Source source, String from) throws SQLException {
    List<String> names = source.columns();
    Query query = source.query();
    return source.node() instanceof From.Derived
        && query != null
        && names != null
        && !names.contains("")
        // Otherwise the fragment would equal the whole statement, and planning would never end.
        && !(source.block().sources().size() == 1
            && span(source.block()).equals(binding.statement().span())
            && source.block().where() == null)
        && query.paging().order().isEmpty()
        && !mayPassJson(source.node().span())
        && canFetch(source.node().span())
        && names.stream()
            .allMatch(name -> ExprType.of(new ColumnRef(source, name), binding) != null)
        && ReadPlanner.runsOnShards("SELECT 1 FROM " + from, bound.namespace());
  }

  private boolean runsOnShardsWith(String from, Expr conjunct) throws SQLException {
    return ReadPlanner.runsOnShards(
        "SELECT 1 FROM " + from + " WHERE " + bound.tokens().text(conjunct.span()),
        bound.namespace());
  }

  /** {@code EXISTS (SELECT * ...)} reads no column. */
  private boolean isStarOfExists(Expr expr) {
    int at = expr.span().from();
    return expr instanceof Expr.Star
        && bound.tokens().get(at - 1).is("SELECT")
        && bound.tokens().get(at - 3).is("EXISTS")
        && binding.queries().stream()
            .anyMatch(
                query ->
                    query.span().from() == at - 1
                        && query.body() instanceof Query.Select select
                        && select.groupBy().isEmpty()
                        && query.paging().order().isEmpty());
  }

  private List<ColumnRef> needed(Source source, boolean all) {
    Set<String> names = new HashSet<>();
    for (Map.Entry<Expr, Reference> use : binding.referencesIn(bound.tokens().all())) {
      if (!isStarOfExists(use.getKey())
          && moved.stream().noneMatch(span -> span.contains(use.getKey().span()))) {
        use.getValue().columns().stream()
            .filter(column -> column.source().equals(source))
            .forEach(column -> names.add(syntax.columnKey(column.name())));
      }
    }
    binding.forEachJoin(
        (join, using) -> {
          if (join.span().contains(source.node().span())) {
            using.forEach(name -> names.add(syntax.columnKey(name)));
          }
        });
    return requireNonNull(source.columns()).stream()
        .filter(name -> all || names.contains(syntax.columnKey(name)))
        .map(name -> new ColumnRef(source, name))
        .toList();
  }
}
