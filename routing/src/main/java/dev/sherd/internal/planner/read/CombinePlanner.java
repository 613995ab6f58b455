package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Grouping;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.dialect.AggregateSplit;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.GatherInput;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.planner.rewrite.Aliases;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.LosslessColumns;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.StarExpander;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Plans a query whose FROM and WHERE run on the shards and whose later clauses run in the backend's
 * engine. Shards send partial aggregates where every aggregate splits, and otherwise the columns of
 * their rows.
 */
final class CombinePlanner {
  private final BoundStatement bound;
  private final Binding binding;
  private final Query query;
  private final Query.Select select;
  private final Block block;
  private final Colocation colocation;
  private final boolean partial;
  private final Edits finish;
  private final ScratchColumns columns;

  /** The shards' select list. Each item renders itself with the given edits. */
  private final List<Function<Edits, String>> shardItems = new ArrayList<>();

  private final Map<String, Integer> positions = new HashMap<>();
  private final Edits logical;
  private final Set<Integer> shardGroups = new TreeSet<>();
  private final Set<Integer> finalGroups = new LinkedHashSet<>();
  private boolean possible = true;

  /** Whether the shards' query is being rendered only to learn its column types. */
  private boolean typesOnly;

  private CombinePlanner(
      BoundStatement bound, Block block, Colocation colocation, boolean partial) {
    this.bound = bound;
    this.binding = bound.binding();
    this.query = (Query) binding.statement();
    this.select = requireNonNull(block.select());
    this.block = block;
    this.colocation = colocation;
    this.partial = partial;
    this.finish = new Edits(bound.tokens());
    this.logical = withAliasesInlined(new Edits(bound.tokens()));
    this.columns = new ScratchColumns(binding.dialect());
  }

  /** Null if a later clause needs more than the shards could send. */
  static @Nullable ReadPlan plan(BoundStatement bound, Block block, Colocation colocation)
      throws SQLException {
    if (StarExpander.any(block)
        || (!block.aggregated() && requireNonNull(block.select()).having() != null)) {
      return null;
    }
    boolean splits =
        block.aggregated() && !block.opaque() && !requireNonNull(block.select()).groupingSets();
    ReadPlan plan = splits ? new CombinePlanner(bound, block, colocation, true).plan() : null;
    return plan != null ? plan : new CombinePlanner(bound, block, colocation, false).plan();
  }

  private @Nullable ReadPlan plan() throws SQLException {
    for (Expr term : partial ? select.groupBy() : List.<Expr>of()) {
      int column = pushDown(term);
      shardGroups.add(column);
      finalGroups.add(column);
    }
    select.items().forEach(item -> rewrite(item.expr(), false));
    Set<Expr> terms = Collections.newSetFromMap(new IdentityHashMap<>());
    terms.addAll(select.groupBy());
    terms.addAll(select.distinctOn());
    query.paging().order().forEach(order -> terms.add(order.expr()));
    for (Expr expr : block.laterExpressions()) {
      if (terms.contains(expr)
          && binding.reference(expr.bare()) instanceof Reference.ToOutput output) {
        finish.replace(expr.span(), Integer.toString(output.position() + 1));
      } else if (!select.itemsSpan().contains(expr.span())
          && !(partial && select.groupSpan().contains(expr.span()))) {
        rewrite(expr, false);
      }
    }
    if (!possible
        || binding.sources().stream()
            .anyMatch(source -> query.paging().limitSpan().contains(source.node().span()))) {
      return null;
    }
    if (shardItems.isEmpty()) {
      add(edits -> partial ? "count(*)" : "1", ExprType.NONE);
    }
    PhysicalText text = PhysicalText.routed(binding);
    String sql = shardText(text.edits()) + " " + bound.tokens().text(query.lock());
    ReadPlan rows =
        new ReadPlan.Scatter(
            ReadPlanner.shardQuery(text, sql.strip(), bound, colocation),
            null,
            ScatterPlanner.reason(colocation));
    typesOnly = true;
    GatherInput input =
        columns.input(
            requireNonNull(colocation.anchor()).toString(),
            rows,
            shardText(PhysicalText.emptied(binding)));
    String why =
        partial
            ? "its groups have rows on several shards"
            : "its aggregates or windows need all their rows in one place";
    return new ReadPlan.Gather(
        List.of(input),
        bound.template(finishText()),
        PhysicalText.overEmptyTables(binding),
        partial,
        why);
  }

  private String finishText() {
    finish
        .replace(query.with().span(), "")
        .replace(query.lock(), "")
        .replace(select.source(), " FROM " + Tokens.slot(0) + " ");
    String groups = finalGroups.stream().map(columns::read).collect(Collectors.joining(", "));
    if (partial) {
      finish.replace(select.groupSpan(), "GROUP BY " + groups);
    } else if (!groups.isEmpty()) {
      finish.append(select.groupSpan(), ", " + groups);
    }
    return finish.render();
  }

  private String shardText(Edits physical) {
    Edits edits = withAliasesInlined(physical);
    String items =
        shardItems.stream().map(item -> item.apply(edits)).collect(Collectors.joining(", "));
    String with = query.with().span().isEmpty() ? "" : edits.render(query.with().span()) + " ";
    String groups =
        shardGroups.stream()
            .map(column -> Integer.toString(column + 1))
            .collect(Collectors.joining(", "));
    // A shard with no rows must not send a row of NULLs for the columns outside aggregates.
    String grouping =
        !partial ? "" : groups.isEmpty() ? " HAVING count(*) > 0" : " GROUP BY " + groups;
    return with + "SELECT " + items + " " + edits.render(select.source()) + grouping;
  }

  private Edits withAliasesInlined(Edits edits) {
    Aliases.inline(new Span(select.source().from(), query.span().to()), binding, edits);
    return edits;
  }

  private void rewrite(Expr expr, boolean inAggregate) {
    Reference reference = binding.reference(expr);
    Integer group =
        partial && !bound.has(Dialect.Trait.BARE_COLUMNS) ? positions.get(key(expr)) : null;
    if (group != null && finalGroups.contains(group)) {
      finish.replace(expr.span(), columns.read(group));
    } else if (reference instanceof Reference.ToOutput alias) {
      finish.replace(expr.span(), "(" + finish.render(alias.output().item().expr().span()) + ")");
    } else if (reference instanceof Reference.ToColumn) {
      possible &= !partial || bound.has(Dialect.Trait.BARE_COLUMNS);
      finish.replace(expr.span(), columns.read(pushDown(expr)));
    } else if (reference != null) {
      possible &= reference.columns().isEmpty() && !(expr instanceof Expr.Constant);
    } else if (partial && expr instanceof Expr.Call call && binding.isAggregate(call)) {
      split(call);
    } else if (expr instanceof Expr.Subquery
        || (expr instanceof Expr.Other other && other.operator().equals("EXISTS"))) {
      subquery(expr, inAggregate);
    } else {
      // A subquery that yields a set of rows cannot be sent as one column.
      boolean takesSet =
          expr instanceof Expr.In
              || (expr instanceof Expr.Other other
                  && Set.of("ANY", "ALL", "SOME", "ARRAY", "IN").contains(other.operator()));
      possible &=
          !takesSet
              || expr.children().stream().noneMatch(child -> child.bare() instanceof Expr.Subquery);
      expr.children().forEach(child -> rewrite(child, inAggregate || binding.isAggregate(expr)));
    }
  }

  /**
   * Has the shards evaluate a subquery for each row or group. That is impossible for an aggregate
   * with no GROUP BY, which returns a row even for no input.
   */
  private void subquery(Expr expr, boolean inAggregate) {
    boolean perGroup = block.aggregated() && !inAggregate;
    Block inner =
        expr instanceof Expr.Subquery scalar ? binding.firstBlock(scalar.query().body()) : null;
    possible &=
        !block.opaque()
            && !Aliases.occurIn(expr.span(), binding)
            && binding.isRepeatable(expr.span())
            && !(perGroup && (select.groupBy().isEmpty() || select.groupingSets()))
            && (inner == null || (inner.outputs() != null && inner.outputs().size() == 1));
    int column = pushDown(expr);
    if (perGroup && !bound.has(Dialect.Trait.BARE_COLUMNS)) {
      finalGroups.add(column);
    }
    finish.replace(expr.span(), columns.read(column));
  }

  private void split(Expr.Call call) {
    List<Expr> arguments = call.arguments();
    boolean extreme = call.name().equals("min") || call.name().equals("max");
    // Equal keys lie on one shard, so no shard's distinct keys repeat on another.
    boolean disjoint =
        !ReadPlanner.locks(binding)
            && new Grouping(binding, block).covers(arguments, colocation.key(binding))
            && select.groupBy().size() == shardGroups.size()
            && !hasOtherDistinct(call);
    boolean losesDigits =
        call.name().equals("avg")
            && bound.has(Dialect.Trait.AVERAGES_KEEP_DIGITS)
            && (Aliases.occurIn(
                    select.having() == null ? call.span() : select.having().span(), binding)
                || select.items().stream()
                    .noneMatch(item -> item.expr().span().equals(call.span())));
    if (losesDigits
        || !call.ordering().isEmpty()
        || (call.distinct() && !extreme && !disjoint && call.filter() != null)) {
      possible = false;
    } else if (call.distinct() && !extreme && !disjoint) {
      for (Expr argument : arguments) {
        if (!(argument instanceof Expr.Constant) && !(argument instanceof Expr.Marker)) {
          int column = pushDown(argument);
          shardGroups.add(column);
          finish.replace(argument.span(), columns.read(column));
        }
      }
    } else {
      partials(call, extreme);
    }
  }

  private boolean hasOtherDistinct(Expr.Call call) {
    return binding.calls().stream()
        .anyMatch(other -> other.distinct() && !other.span().equals(call.span()));
  }

  private void partials(Expr.Call call, boolean extreme) {
    Function<Edits, @Nullable AggregateSplit> splitter =
        edits ->
            binding
                .dialect()
                .split(call.name(), (function, suffix) -> write(call, function, suffix, edits));
    AggregateSplit split = call.arguments().size() > 1 ? null : splitter.apply(logical);
    ExprType argument =
        extreme && split != null ? ExprType.of(call.arguments().get(0), binding) : ExprType.NONE;
    if (split == null || argument == null) {
      possible = false;
      return;
    }
    String whole = split.finish();
    for (int i = 0; i < split.partials().size(); i++) {
      int part = i;
      int column =
          add(
              edits -> requireNonNull(splitter.apply(edits)).partials().get(part),
              new ExprType(
                  "", false, argument.sortCollation(binding.dialect()), argument.explicit()));
      whole =
          whole
              .replace("{" + i + "}", columns.read(column))
              .replace("{type}", Tokens.slot(1 + column) + " ");
    }
    finish.replace(call.span(), whole);
  }

  private static String write(Expr.Call call, String function, String suffix, Edits edits) {
    String argument =
        call.arguments().isEmpty() ? "*" : edits.render(call.arguments().get(0).span());
    Expr filter = call.filter();
    return function
        + "("
        + (call.distinct() ? "DISTINCT " : "")
        + (suffix.isEmpty() ? argument : "(" + argument + ")" + suffix)
        + ")"
        + (filter == null ? "" : " FILTER (WHERE " + edits.render(filter.span()) + ")");
  }

  /** Has the shards send an expression, and returns its column. */
  private int pushDown(Expr expr) {
    ExprType type = ExprType.of(expr, binding);
    possible &= type != null && !(expr.bare() instanceof Expr.Row);
    Integer known = positions.get(key(expr));
    if (known != null) {
      return known;
    }
    int column =
        add(
            edits ->
                typesOnly
                    ? edits.render(expr.span())
                    : LosslessColumns.column(
                        binding.column(expr), edits.render(expr.span()), binding),
            type == null ? ExprType.NONE : type);
    positions.put(key(expr), column);
    return column;
  }

  private int add(Function<Edits, String> item, ExprType type) {
    return positions.computeIfAbsent(
        "=" + item.apply(logical),
        text -> {
          shardItems.add(item);
          return columns.add(type);
        });
  }

  /** A key that is equal for expressions which differ only in qualifiers and outer parentheses. */
  private String key(Expr expr) {
    Expr bare = expr.bare();
    if (binding.reference(bare) instanceof Reference.ToOutput alias) {
      return key(alias.output().item().expr());
    }
    Edits spelled = new Edits(bound.tokens());
    bare.walk(
        part -> {
          ColumnRef column = part instanceof Expr.Name ? binding.column(part) : null;
          if (column != null) {
            spelled.replace(part.span(), column.quoted(binding.syntax()));
          }
          return true;
        });
    return spelled.render(bare.span());
  }
}
