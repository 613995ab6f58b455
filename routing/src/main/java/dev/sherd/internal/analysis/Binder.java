package dev.sherd.internal.analysis;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the sources and blocks of a statement, and hands each expression to be resolved. */
final class Binder {
  private final Binding binding;
  private final Syntax syntax;
  private final NameResolver names;
  private final Deque<Dml.Cte> ctes = new ArrayDeque<>();

  Binder(Binding binding) {
    this.binding = binding;
    this.syntax = binding.syntax();
    this.names = new NameResolver(binding, this);
  }

  void bind() throws SQLException {
    Dml statement = binding.statement;
    if (statement instanceof Query query) {
      query(query, null, null);
    } else if (statement instanceof Insert insert) {
      with(insert.with(), null, null);
      insert(insert);
    } else if (statement instanceof Change change) {
      with(change.with(), null, null);
      change(change);
    }
  }

  void query(Query query, @Nullable Scope outer, @Nullable Block parent) throws SQLException {
    binding.queries.add(query);
    with(query.with(), outer, parent);
    if (query.body() instanceof Query.Select select) {
      select(select, query.paging(), outer, parent);
    } else {
      body(query.body(), outer, parent);
    }
    for (Expr bound : Arrays.asList(query.paging().limit(), query.paging().offset())) {
      names.resolve(bound, Scope.empty(outer), parent);
    }
    query.with().tables().forEach(cte -> ctes.pop());
  }

  private void with(Dml.With with, @Nullable Scope outer, @Nullable Block parent)
      throws SQLException {
    if (with.recursive()) {
      with.tables().forEach(ctes::push);
    }
    for (Dml.Cte cte : with.tables()) {
      query(cte.query(), outer, parent);
      if (!with.recursive()) {
        ctes.push(cte);
      }
    }
  }

  private void body(Query.Body body, @Nullable Scope outer, @Nullable Block parent)
      throws SQLException {
    if (body instanceof Query.Select select) {
      select(select, null, outer, parent);
    } else if (body instanceof Query.Nested nested) {
      query(nested.query(), outer, parent);
    } else if (body instanceof Query.SetOperation operation) {
      for (Query.Body arm : operation.arms()) {
        body(arm, outer, parent);
      }
    } else if (body instanceof Query.Values values) {
      names.resolveAll(values.rows(), Scope.empty(outer), parent);
    }
  }

  private void select(
      Query.Select select,
      Dml.@Nullable Paging paging,
      @Nullable Scope outer,
      @Nullable Block parent)
      throws SQLException {
    From from = select.from();
    Block block =
        new Block(parent, select, paging, from == null ? List.of() : List.of(from), select.where());
    binding.blocksBySelect.put(select, block);
    Scope scope = sources(block, outer);
    names.items(select.items(), scope, block);
    boolean aliases = syntax.has(Feature.ALIASES_IN_EXPRESSIONS);
    Scope later = scope.withAliases(aliases ? block : null);
    names.resolve(select.where(), syntax.has(Feature.ALIASES_IN_WHERE) ? later : scope, block);
    for (Expr term : select.groupBy()) {
      names.term(term, later, block, false);
    }
    names.having(select.having(), later, block);
    names.resolveAll(select.windows(), later, block);
    List<Expr> sorted = new ArrayList<>(select.distinctOn());
    if (paging != null) {
      paging.order().forEach(order -> sorted.add(order.expr()));
    }
    for (Expr term : sorted) {
      names.term(term, later, block, true);
    }
    block.laterExpressions.addAll(select.groupBy());
    block.laterExpressions.addAll(select.having() == null ? List.of() : List.of(select.having()));
    block.laterExpressions.addAll(select.windows());
    block.laterExpressions.addAll(sorted);
    block.aggregated =
        !select.groupSpan().isEmpty()
            || (select.having() != null && !syntax.has(Feature.HAVING_FILTERS_ROWS));
    for (Expr expr : block.laterExpressions) {
      block.aggregated |= expr.anyMatch(binding::isAggregate);
      block.opaque |=
          expr.anyMatch(
              part ->
                  part instanceof Expr.Call call
                      && call.window() == null
                      && binding.kind(call) == FunctionKind.UNKNOWN);
    }
  }

  private void insert(Insert insert) throws SQLException {
    if (insert.query() != null) {
      query(insert.query(), null, null);
    }
    for (List<Expr> row : insert.rows()) {
      names.resolveAll(row, Scope.empty(null), null);
      for (Expr value : row) {
        requireOneRow(value);
      }
    }
    Block block = new Block(null, null, null, List.of(insert.target()), null);
    binding.blocks.add(block);
    Source target = stored(insert.target(), block);
    binding.target = target;
    Source proposed = new Source(insert.target(), insert.rowAlias(), block);
    proposed.columns = target.columns;
    Scope scope = Scope.of(Scope.of(null, proposed), target);
    assignments(insert.assignments(), scope, block);
    names.resolveAll(insert.conditions(), scope, block);
    block.laterExpressions.addAll(insert.conditions());
    names.items(insert.returning(), scope, block);
  }

  private void change(Change change) throws SQLException {
    Block block = new Block(null, null, change.paging(), change.sources(), change.where());
    // The table that is written is never a CTE, even one of the same name.
    if (change.sources().get(0) instanceof From.Named first) {
      stored(first, block);
    }
    Scope scope = sources(block, null);
    names.resolve(change.where(), scope, block);
    assignments(change.assignments(), scope, block);
    binding.targets = targets(change, block, scope);
    Source target = binding.targets.get(0);
    binding.target = target;
    boolean targetOnly = syntax.has(Feature.RETURNING_SEES_ONLY_TARGET);
    names.items(change.returning(), targetOnly ? Scope.of(null, target) : scope, block);
    for (Dml.Order order : change.paging().order()) {
      names.resolve(order.expr(), scope, block);
      block.laterExpressions.add(order.expr());
    }
    names.resolve(change.paging().limit(), Scope.empty(null), block);
  }

  private List<Source> targets(Change change, Block block, Scope scope) throws SQLException {
    Set<Source> written = new LinkedHashSet<>();
    if (!change.deleteTargets().isEmpty()) {
      for (Expr.Name named : change.deleteTargets()) {
        Source source = scope.source(named.parts(), syntax);
        if (source == null) {
          throw SqlState.UNKNOWN_TABLE.error("The DELETE does not read " + named.last() + ".");
        }
        written.add(source);
      }
    } else if (change.sources().get(0) instanceof From.Named first) {
      written.add(binding.source(first));
    } else {
      for (Dml.Assignment assignment : change.assignments()) {
        names.resolve(assignment.columns().get(0), scope, block);
        ColumnRef column = binding.column(assignment.columns().get(0));
        written.add(column == null ? block.sources.get(0) : column.source());
      }
    }
    return List.copyOf(written);
  }

  private void assignments(List<Dml.Assignment> assignments, Scope scope, Block block)
      throws SQLException {
    for (Dml.Assignment assignment : assignments) {
      names.resolve(assignment.value(), scope, block);
      requireOneRow(assignment.value());
      block.laterExpressions.add(assignment.value());
      for (Expr.Name column : assignment.columns()) {
        if (column.parts().size() > 1 && syntax.has(Feature.MULTI_TABLE_WRITES)) {
          names.resolve(column, scope, block);
        }
      }
    }
  }

  /**
   * Refuses an aggregate in a written value. The planner may move the value into a select list,
   * where the backend would accept it.
   */
  private void requireOneRow(Expr value) throws SQLException {
    if (value.anyMatch(
        part ->
            binding.isAggregate(part)
                || (part instanceof Expr.Call call && call.window() != null))) {
      throw SqlState.SYNTAX.error("A written value cannot be an aggregate or a window function.");
    }
  }

  private Scope sources(Block block, @Nullable Scope outer) throws SQLException {
    binding.blocks.add(block);
    Scope scope = Scope.empty(outer);
    List<Map.Entry<Expr, Scope>> conditions = new ArrayList<>();
    for (From from : block.from) {
      scope = scope.join(from(from, block, scope, conditions), From.Kind.INNER, List.of(), binding);
    }
    for (Map.Entry<Expr, Scope> on : conditions) {
      names.resolve(
          on.getKey(), on.getValue().inside(syntax.has(Feature.FLAT_JOINS) ? scope : outer), block);
    }
    return scope;
  }

  /**
   * @param before the items to the left, which a lateral item can name
   */
  private Scope from(From from, Block block, Scope before, List<Map.Entry<Expr, Scope>> conditions)
      throws SQLException {
    if (from instanceof From.Parenthesised group) {
      return from(group.inner(), block, before, conditions);
    }
    if (!(from instanceof From.Join join)) {
      return Scope.of(before.outer(), source(from, block, before));
    }
    Scope left = from(join.left(), block, before, conditions);
    Scope right =
        from(
            join.right(),
            block,
            before.join(left, From.Kind.INNER, List.of(), binding),
            conditions);
    right.sources().forEach(source -> source.nullable |= join.kind().keepsLeft());
    left.sources().forEach(source -> source.nullable |= join.kind().keepsRight());
    Scope both = left.join(right, join.kind(), names.using(join, left, right), binding);
    if (join.on() != null) {
      conditions.add(Map.entry(join.on(), both));
    }
    return both;
  }

  private Source source(From from, Block block, Scope before) throws SQLException {
    if (from instanceof From.Named named) {
      Dml.Cte cte = named.name().size() == 1 ? cte(named.name().get(0)) : null;
      if (cte == null || binding.sourcesByNode.containsKey(named)) {
        return stored(named, block);
      }
      Source source = add(named, named.exposedName(), block);
      source.cte = cte;
      source.query = cte.query();
      source.columns =
          cte.extended()
              ? null
              : renamed(renamed(outputNames(cte.query()), cte.columns()), named.alias().columns());
      return source;
    }
    if (from instanceof From.Derived derived) {
      query(derived.query(), derived.lateral() ? before : before.outer(), block);
      Source source = add(derived, Objects.requireNonNullElse(derived.alias().name(), ""), block);
      source.query = derived.query();
      source.columns = renamed(outputNames(derived.query()), derived.alias().columns());
      return source;
    }
    From.Function function = (From.Function) from;
    names.resolve(function.call(), before, block);
    return add(
        function,
        Objects.requireNonNullElse(function.alias().name(), function.call().name()),
        block);
  }

  private Source stored(From.Named named, Block block) throws SQLException {
    Source known = binding.sourcesByNode.get(named);
    if (known != null) {
      return known;
    }
    Source source = add(named, named.exposedName(), block);
    Table table = binding.namespace.table(named.name());
    source.table = table;
    source.columns =
        table == null
            ? null
            : renamed(table.columns().stream().map(Column::name).toList(), named.alias().columns());
    return source;
  }

  private Source add(From node, String name, Block block) {
    Source source = new Source(node, name, block);
    block.sources.add(source);
    binding.sources.add(source);
    binding.sourcesByNode.put(node, source);
    return source;
  }

  private Dml.@Nullable Cte cte(String name) {
    String key = syntax.columnKey(name);
    return ctes.stream()
        .filter(cte -> syntax.columnKey(cte.name()).equals(key))
        .findFirst()
        .orElse(null);
  }

  private @Nullable List<String> outputNames(Query query) {
    Block first = binding.firstBlock(query.body());
    return first == null || first.outputs == null
        ? null
        : first.outputs.stream().map(Output::name).toList();
  }

  /** Applies a list of column aliases. A repeated name is ambiguous, so it becomes empty. */
  private @Nullable List<String> renamed(@Nullable List<String> names, List<String> newNames) {
    if (names == null) {
      return null;
    }
    List<String> all = new ArrayList<>(newNames);
    all.addAll(names.subList(Math.min(names.size(), newNames.size()), names.size()));
    Set<String> seen = new HashSet<>();
    all.replaceAll(name -> seen.add(syntax.columnKey(name)) ? name : "");
    return all;
  }
}
