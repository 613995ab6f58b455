package dev.sherd.internal.analysis;

import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Query;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gives each source the facts that its rows must meet to affect the result.
 *
 * <p>Facts flow down: from WHERE to every table of the block, from an inner join's ON to both
 * sides, from an outer join's ON to the side that it does not keep, and from a block into its
 * subqueries. Leaving out a row that fails them can only add rows of NULLs, which fail the same
 * facts.
 */
final class FactFinder {
  private final Binding binding;
  private final Conditions conditions;
  private final IdentityHashMap<Expr, List<Condition>> read = new IdentityHashMap<>();

  private final Set<Block> visited = new HashSet<>();

  FactFinder(Binding binding) {
    this.binding = binding;
    this.conditions = new Conditions(binding);
  }

  void find() {
    // A CTE is visited before the block that uses it, which visits it again with more facts where
    // that is safe.
    for (Block block : binding.blocks) {
      if (!visited.contains(block)) {
        block(block, List.of());
      }
    }
  }

  private void query(Query.Body body, List<Condition> inherited) {
    if (body instanceof Query.Select select) {
      block(binding.block(select), inherited);
    } else if (body instanceof Query.Nested nested) {
      query(nested.query().body(), inherited);
    } else if (body instanceof Query.SetOperation operation) {
      operation.arms().forEach(arm -> query(arm, inherited));
    }
  }

  private void block(Block block, List<Condition> inherited) {
    visited.add(block);
    List<Condition> facts = plus(inherited, of(block.where));
    for (From from : block.from) {
      facts = plus(facts, ofEveryRow(from));
    }
    for (From from : block.from) {
      from(from, facts);
    }
    condition(block.where, facts);
    for (Expr expr : block.laterExpressions) {
      subqueries(expr, facts);
    }
  }

  /**
   * @param facts include those of every row of this item
   */
  private void from(From from, List<Condition> facts) {
    if (from instanceof From.Parenthesised group) {
      from(group.inner(), facts);
    } else if (from instanceof From.Join join) {
      From.Kind kind = join.kind();
      List<Condition> matched =
          kind == From.Kind.INNER || kind == From.Kind.FULL ? facts : plus(facts, ofJoin(join));
      List<Condition> left = kind.keepsRight() ? plus(matched, ofEveryRow(join.left())) : facts;
      List<Condition> right = kind.keepsLeft() ? plus(matched, ofEveryRow(join.right())) : facts;
      from(join.left(), left);
      from(join.right(), right);
      condition(
          join.on(),
          kind == From.Kind.INNER ? facts : kind == From.Kind.FULL ? List.of() : matched);
    } else {
      Source source = binding.source(from);
      source.facts = facts;
      if (source.query != null && binding.ownsQuery(source)) {
        link(source, source.query);
        query(source.query.body(), facts);
      }
    }
  }

  private void link(Source source, Query query) {
    List<String> names = source.columns == null ? List.of() : source.columns;
    for (int i = 0; i < names.size(); i++) {
      ColumnRef inner = filterable(query, i);
      if (inner != null && !names.get(i).isEmpty()) {
        binding.links.add(new Condition.Same(new ColumnRef(source, names.get(i)), inner));
      }
    }
  }

  /**
   * The column behind a result column, if filtering by it before the query equals doing so after.
   */
  private @Nullable ColumnRef filterable(Query query, int position) {
    Block block = binding.block(query);
    if (block == null || block.outputs == null || position >= block.outputs.size()) {
      return null;
    }
    ColumnRef column = block.outputs.get(position).column();
    boolean own = column != null && column.source().block.equals(block);
    return column != null
            && own
            && !block.limits()
            && new Grouping(binding, block).keepsApart(List.of(Set.of(column)))
        ? column
        : null;
  }

  /** Visits the subqueries of a condition. In {@code x IN (SELECT y ...)} only y = x matters. */
  private void condition(@Nullable Expr condition, List<Condition> facts) {
    for (Expr conjunct : Expr.conjuncts(condition)) {
      if (conjunct.bare() instanceof Expr.In in && in.set() instanceof Expr.Subquery subquery) {
        List<Expr> operands =
            in.operand().bare() instanceof Expr.Row row ? row.items() : List.of(in.operand());
        List<Condition> equal = new ArrayList<>();
        for (int i = 0; i < operands.size(); i++) {
          ColumnRef outer = binding.column(operands.get(i));
          ColumnRef inner = filterable(subquery.query(), i);
          if (outer != null && inner != null && binding.sameFamily(outer, inner)) {
            equal.add(new Condition.Same(outer, inner));
          }
        }
        subqueries(in.operand(), facts);
        query(subquery.query().body(), plus(facts, equal));
      } else {
        subqueries(conjunct, facts);
      }
    }
  }

  private void subqueries(Expr expr, List<Condition> facts) {
    expr.walk(
        part -> {
          if (part instanceof Expr.Subquery subquery) {
            query(subquery.query().body(), facts);
          }
          return true;
        });
  }

  private List<Condition> ofEveryRow(From from) {
    if (from instanceof From.Parenthesised group) {
      return ofEveryRow(group.inner());
    }
    if (!(from instanceof From.Join join)) {
      return List.of();
    }
    List<Condition> left = join.kind().keepsRight() ? List.of() : ofEveryRow(join.left());
    List<Condition> right = join.kind().keepsLeft() ? List.of() : ofEveryRow(join.right());
    return plus(plus(left, right), join.kind() == From.Kind.INNER ? ofJoin(join) : List.of());
  }

  private List<Condition> ofJoin(From.Join join) {
    List<Condition> facts = new ArrayList<>(of(join.on()));
    binding.usingPairs(join).stream()
        .filter(pair -> binding.sameFamily(pair.left(), pair.right()))
        .forEach(facts::add);
    return facts;
  }

  private List<Condition> of(@Nullable Expr condition) {
    return condition == null ? List.of() : read.computeIfAbsent(condition, conditions::of);
  }

  private static List<Condition> plus(List<Condition> some, List<Condition> more) {
    if (some.isEmpty() || more.isEmpty()) {
      return some.isEmpty() ? more : some;
    }
    List<Condition> all = new ArrayList<>(some);
    all.addAll(more);
    return all;
  }
}
