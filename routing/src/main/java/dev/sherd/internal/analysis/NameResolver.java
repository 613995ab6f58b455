package dev.sherd.internal.analysis;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.sql.WholeNumbers;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.syntax.Operator;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Resolves the names in expressions, and expands stars. */
final class NameResolver {

  private final Binding binding;
  private final Binder binder;
  private final Syntax syntax;

  NameResolver(Binding binding, Binder binder) {
    this.binding = binding;
    this.binder = binder;
    this.syntax = binding.syntax();
  }

  void resolveAll(List<? extends Expr> expressions, Scope scope, @Nullable Block block)
      throws SQLException {
    for (Expr expr : expressions) {
      resolve(expr, scope, block);
    }
  }

  /** Leaves alone a name that is resolved already. */
  void resolve(@Nullable Expr expr, Scope scope, @Nullable Block block) throws SQLException {
    if (expr == null || binding.references.containsKey(expr)) {
      return;
    }
    if (expr instanceof Expr.Comparison comparison && notesSameRow(comparison, scope)) {
      return;
    }
    if (expr instanceof Expr.Name name) {
      record(name, name(name, scope));
    } else if (expr instanceof Expr.Star star && !star.qualifier().isEmpty()) {
      record(star, wholeRow(qualifier(star, star.qualifier(), scope)));
    } else if (expr instanceof Expr.Subquery subquery) {
      binder.query(subquery.query(), scope, block);
    }
    List<Expr> children = expr.children();
    resolveAll(children, scope, block);
    if (!children.isEmpty()) {
      binding.operations.add(expr);
    }
    if (expr instanceof Expr.Call call) {
      binding.calls.put(call, binding.namespace.functionKind(call));
      noteOuterAggregate(call, block);
    }
  }

  /**
   * Records a self-join by {@code a.ctid = b.ctid}, as Hibernate writes it, so that it can be
   * rewritten to compare primary keys.
   */
  private boolean notesSameRow(Expr.Comparison comparison, Scope scope) {
    List<Source> sides = new ArrayList<>();
    for (Expr side : comparison.children()) {
      Source source =
          side instanceof Expr.Name name && name.parts().size() == 2 && name.last().equals("ctid")
              ? scope.source(name.parts().subList(0, 1), syntax)
              : null;
      if (source != null
          && source.table != null
          && source.table.hasStandIn()
          && !source.table.identifyingKey().isEmpty()) {
        sides.add(source);
      }
    }
    boolean same =
        sides.size() == 2
            && comparison.operator() == Operator.EQUAL
            && binding.dialect().systemColumns().contains("ctid")
            && Objects.equals(sides.get(0).table, sides.get(1).table);
    if (same) {
      binding.sameRows.put(comparison.span(), sides);
    }
    return same;
  }

  /** An aggregate over outer columns only belongs to the outer query. */
  private void noteOuterAggregate(Expr.Call call, @Nullable Block block) {
    if (!binding.isAggregate(call) || (block != null && block.parent == null)) {
      return;
    }
    Set<Block> owners = new HashSet<>();
    binding.references.forEach(
        (expr, reference) -> {
          if (call.span().contains(expr.span())) {
            reference.columns().stream()
                .filter(column -> !call.span().contains(column.source().node.span()))
                .forEach(column -> owners.add(column.source().block));
          }
        });
    if (!owners.contains(block)) {
      owners.forEach(owner -> owner.opaque = true);
    }
  }

  private Reference name(Expr.Name name, Scope scope) throws SQLException {
    List<String> qualifier = name.parts().subList(0, name.parts().size() - 1);
    Reference reference =
        qualifier.isEmpty()
            ? scope.resolve(name.last(), syntax)
            : scope.resolve(qualifier, name.last(), syntax);
    Source named = qualifier.isEmpty() ? null : qualifier(name, qualifier, scope);
    if (reference instanceof Reference.ToColumn column && named != null) {
      binding.qualifiers.put(name, column.column().source());
    }
    if (!(reference instanceof Reference.Uncertain)) {
      return reference;
    }
    // RETURNING xmax = 0 tells whether an upsert inserted the row. Its own shard can answer that,
    // so it is allowed.
    boolean ofUpsert =
        name.last().equals("xmax")
            && binding.statement instanceof Insert insert
            && insert.returningSpan().contains(name.span());
    if (!ofUpsert && binding.dialect().systemColumns().contains(Syntax.lowerAscii(name.last()))) {
      ColumnRef alias = rowidAlias(named == null ? scope.sources() : List.of(named));
      if (alias != null) {
        return new Reference.ToColumn(alias);
      }
      refuseSystemColumn(name, named, scope);
    }
    Source row =
        qualifier.isEmpty() && syntax.has(Feature.WHOLE_ROW_REFERENCES)
            ? scope.source(name.parts(), syntax)
            : null;
    return row == null || !reference.columns().isEmpty() ? reference : wholeRow(row);
  }

  /** The INTEGER PRIMARY KEY of the one table, for which rowid is another name. */
  private @Nullable ColumnRef rowidAlias(List<Source> sources) {
    Table table =
        sources.size() == 1 && binding.dialect().has(Dialect.Trait.ROWID_ALIAS)
            ? sources.get(0).table
            : null;
    Column key =
        table == null || table.primaryKey().size() != 1
            ? null
            : table.column(table.primaryKey().get(0));
    return key != null && key.type().equalsIgnoreCase("integer")
        ? sources.get(0).ref(key.name())
        : null;
  }

  private static void refuseSystemColumn(
      Expr.Name name, @Nullable Source named, @Nullable Scope scope) throws SQLException {
    while (scope != null && scope.sources().isEmpty()) {
      scope = scope.outer();
    }
    for (Source source :
        named != null ? List.of(named) : scope == null ? List.<Source>of() : scope.sources()) {
      if (source.table != null && source.table.hasStandIn()) {
        throw SqlState.REFUSED.error(
            name.last()
                + " means nothing across the shards of "
                + source
                + ". Use its primary key.");
      }
    }
  }

  private @Nullable Source qualifier(Expr expr, List<String> qualifier, Scope scope) {
    Source source = scope.source(qualifier, syntax);
    if (source != null) {
      binding.qualifiers.put(expr, source);
    }
    return source;
  }

  private static Reference wholeRow(@Nullable Source source) throws SQLException {
    if (source == null) {
      return new Reference.Uncertain(List.of());
    }
    List<String> names = source.columns == null ? List.of("") : source.columns;
    if (source.query == null && names.contains(Column.AUTO_ID)) {
      throw SqlState.REFUSED.error(
          "A whole row of " + source + " would show its hidden key. List its columns.");
    }
    return new Reference.Uncertain(
        names.stream().map(name -> new ColumnRef(source, name)).toList());
  }

  private void record(Expr expr, Reference reference) {
    binding.references.put(expr, reference);
  }

  /** A term of GROUP BY or ORDER BY, which may be a result column's position or name. */
  void term(Expr term, Scope scope, Block block, boolean aliasFirst) throws SQLException {
    boolean looksThrough = syntax.has(Feature.LOOSE_SORT_TERMS);
    Expr core = term.bare();
    while (looksThrough && core instanceof Expr.Collate collate) {
      core = collate.operand().bare();
    }
    // SQLite reads +1 as a position too.
    Expr number =
        looksThrough
                && core instanceof Expr.Other sign
                && sign.operator().equals("+")
                && sign.children().size() == 1
            ? sign.children().get(0).bare()
            : core;
    BigInteger ordinal =
        number instanceof Expr.Constant constant
            ? WholeNumbers.parse(
                constant.literal().text(), looksThrough || syntax.has(Feature.RADIX_INTEGERS))
            : null;
    if (ordinal != null && ordinal.bitLength() < Integer.SIZE) {
      int position = ordinal.intValue() - 1;
      boolean known = block.outputs != null && position >= 0 && position < block.outputs.size();
      record(
          core,
          known ? new Reference.ToOutput(block, position) : new Reference.Uncertain(List.of()));
    } else if (core instanceof Expr.Name name && name.parts().size() == 1) {
      Reference.ToOutput alias = scope.withAliases(block).alias(name.last(), syntax);
      boolean written =
          alias != null && (alias.output().item().alias() != null || alias.output().fromStar());
      if (alias != null
          && ((aliasFirst && (written || !looksThrough))
              || scope.named(name.last(), syntax).isEmpty())) {
        record(core, alias);
      }
    }
    resolve(term, scope, block);
  }

  void having(@Nullable Expr having, Scope scope, Block block) throws SQLException {
    if (having != null && syntax.has(Feature.HAVING_PREFERS_ALIASES)) {
      List<Expr> groups = block.select == null ? List.of() : block.select.groupBy();
      having.walk(
          part -> {
            if (part instanceof Expr.Name name && name.parts().size() == 1) {
              Reference alias = scope.alias(name.last(), syntax);
              List<ColumnRef> columns = scope.resolve(name.last(), syntax).columns();
              if (alias != null
                  && groups.stream()
                      .noneMatch(
                          group ->
                              columns.stream()
                                  .anyMatch(column -> column.equals(binding.column(group))))) {
                record(name, alias);
              }
            }
            return !(part instanceof Expr.Call call
                && binding.dialect().functionKind(call) == FunctionKind.AGGREGATE);
          });
    }
    resolve(having, scope, block);
  }

  /** A select list, or RETURNING. */
  void items(List<Dml.Item> items, Scope scope, Block block) throws SQLException {
    List<Output> outputs = new ArrayList<>();
    boolean complete = true;
    for (Dml.Item item : items) {
      if (item.expr() instanceof Expr.Star star) {
        complete &= expand(item, star, scope, outputs);
      } else {
        resolve(item.expr(), scope, block);
        block.laterExpressions.add(item.expr());
        outputs.add(new Output(outputName(item), item, binding.column(item.expr())));
      }
    }
    block.items = items;
    block.outputs = complete ? outputs : null;
  }

  private boolean expand(Dml.Item item, Expr.Star star, Scope scope, List<Output> outputs) {
    Source only = star.qualifier().isEmpty() ? null : qualifier(star, star.qualifier(), scope);
    if (only == null && !star.qualifier().isEmpty()) {
      return false;
    }
    Scope covered = only == null ? scope : Scope.of(null, only);
    List<ColumnRef> columns = new ArrayList<>();
    for (Scope.Visible visible : covered.visible()) {
      if (!isHidden(visible)) {
        columns.addAll(visible.columns());
        outputs.add(
            new Output(
                visible.name(),
                item,
                visible.columns().size() == 1 ? visible.columns().get(0) : null));
      }
    }
    covered.sources().stream()
        .filter(source -> source.columns == null)
        .forEach(source -> columns.add(new ColumnRef(source, "")));
    record(star, new Reference.Uncertain(columns));
    return covered.complete();
  }

  private static boolean isHidden(Scope.Visible visible) {
    if (visible.columns().isEmpty()) {
      return false;
    }
    ColumnRef first = visible.columns().get(0);
    Column stored = first.source().tableColumn(first.name());
    return stored != null && !stored.visible();
  }

  private String outputName(Dml.Item item) {
    if (item.alias() != null) {
      return item.alias();
    }
    Expr expr = item.expr().bare();
    boolean byFunction = syntax.has(Feature.FUNCTIONS_NAME_COLUMNS);
    while (expr instanceof Expr.Collate || (byFunction && expr instanceof Expr.Cast)) {
      expr = expr.children().get(0).bare();
    }
    if (expr instanceof Expr.Name name) {
      return name.last();
    }
    return byFunction && expr instanceof Expr.Call call ? call.name() : "";
  }

  /** The names that a join merges, by USING or NATURAL. */
  List<String> using(From.Join join, Scope left, Scope right) throws SQLException {
    List<String> names = new ArrayList<>(join.using());
    if (join.natural() >= 0) {
      if (!left.complete() || !right.complete()) {
        throw SqlState.REFUSED.error(
            "The columns of this NATURAL JOIN are not known. Write it with USING.");
      }
      left.visible().stream()
          .filter(
              column ->
                  !isHidden(column)
                      && !column.name().isEmpty()
                      && !right.named(column.name(), syntax).isEmpty())
          .forEach(column -> names.add(column.name()));
    }
    List<Condition.Same> pairs = new ArrayList<>();
    for (String name : names) {
      List<ColumnRef> a = left.inside(null).resolve(name, syntax).columns();
      List<ColumnRef> b = right.inside(null).resolve(name, syntax).columns();

      if (a.size() == 1 && b.size() == 1) {
        pairs.add(new Condition.Same(a.get(0), b.get(0)));
      }
    }
    binding.usingPairs.put(join, pairs);
    binding.usingNames.put(join, names);
    return names;
  }
}
