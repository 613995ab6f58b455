package dev.sherd.internal.analysis;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Whether each shard can produce a block's rows, up to and including WHERE, from its own data.
 *
 * <p>It can if there is an anchor: a hashed table of which each such row holds exactly one row, and
 * whose key the facts tie to the key of every other hashed table, in subqueries too. Then the rows
 * for one key need only that key's shard.
 *
 * @param anchor null if the block has none
 * @param joinedByKey the hashed sources that are tied to the anchor
 * @param obstacle why the shards cannot work apart; null if they can
 */
public record Colocation(
    @Nullable Source anchor, Set<Source> joinedByKey, @Nullable String obstacle) {
  /** Of the statement's outermost block. */
  public static Colocation of(Binding binding, @Nullable Block block) {
    Colocation best =
        new Colocation(null, Set.of(), "its rows do not each come from one row of a hashed table");
    List<Source> candidates = block == null ? List.of() : anchors(binding, block);
    for (Source anchor : candidates) {
      Colocation found = around(binding, anchor);
      if (best.anchor == null || found.joinedByKey.size() > best.joinedByKey.size()) {
        best = found;
      }
    }
    return best;
  }

  public static Colocation around(Binding binding, Source anchor) {
    Set<Source> colocated = new LinkedHashSet<>(List.of(anchor));
    boolean grew = true;
    while (grew) {
      grew = false;
      for (Source source : binding.sources) {
        if (source.keyed()
            && !colocated.contains(source)
            && colocated.stream().anyMatch(other -> sharesKey(binding, source, other))) {
          grew = colocated.add(source);
        }
      }
    }
    String obstacle = obstacle(binding, anchor, colocated);
    colocated.remove(anchor);
    return new Colocation(anchor, colocated, obstacle);
  }

  /** What the rows of one statement share: the anchor's key, each part with its equal columns. */
  public List<Set<ColumnRef>> key(Binding binding) {
    Source source = requireNonNull(anchor);
    List<Set<ColumnRef>> key = new ArrayList<>(key(binding, source));
    if (binding.readsSeparately(source)) {
      String column = requireNonNull(requireNonNull(source.table).partitioning()).column();
      key.add(binding.equalTo(source.ref(column), source));
    }
    return key;
  }

  private static List<Set<ColumnRef>> key(Binding binding, Source source) {
    return source.key().stream().map(column -> binding.equalTo(column, source)).toList();
  }

  private static List<Source> anchors(Binding binding, Block block) {
    List<Source> anchors = new ArrayList<>();
    for (Source source : block.sources) {
      Block inner =
          source.query != null && binding.ownsQuery(source) ? binding.block(source.query) : null;
      if ((source.keyed() || binding.readsSeparately(source)) && !source.nullable) {
        anchors.add(source);
      } else if (inner != null
          && !source.nullable
          && !inner.limits()
          && !showsOrder(binding, inner, block)) {
        anchors(binding, inner).stream()
            .filter(anchor -> new Grouping(binding, inner).keepsApart(key(binding, anchor)))
            .forEach(anchors::add);
      }
    }
    return anchors;
  }

  /**
   * Whether a subquery's ORDER BY could show in the result. SQL does not promise that, but backends
   * keep the order and programs rely on it.
   */
  private static boolean showsOrder(Binding binding, Block inner, Block outer) {
    if (inner.paging == null || inner.paging.order().isEmpty()) {
      return false;
    }
    boolean listsRows =
        outer.hasWindows()
            || outer.laterExpressions.stream()
                .anyMatch(
                    expr ->
                        expr.anyMatch(
                            part ->
                                binding.isAggregate(part)
                                    && !((Expr.Call) part)
                                        .name()
                                        .matches("count|sum|total|avg|min|max")));
    boolean grouped = outer.select != null && !outer.select.groupBy().isEmpty();
    return listsRows
        || grouped
        || (!outer.aggregated && (outer.paging == null || outer.paging.order().isEmpty()));
  }

  /** Whether each relevant row of the source has the same distribution key as the other's row. */
  public static boolean sharesKey(Binding binding, Source source, Source other) {
    List<Set<ColumnRef>> key = key(binding, source);
    List<ColumnRef> otherKey = other.key();
    return key.size() == otherKey.size()
        && requireNonNull(source.table)
            .distribution()
            .placesLike(requireNonNull(other.table).distribution())
        && IntStream.range(0, key.size()).allMatch(i -> key.get(i).contains(otherKey.get(i)));
  }

  private static @Nullable String obstacle(Binding binding, Source anchor, Set<Source> colocated) {
    for (Source source : binding.sources) {
      if (binding.readsSeparately(source)
          && (!source.equals(anchor) || !isOutermost(binding, source))) {
        return "the partitions of " + source + " cannot be read as one";
      }
      if (source.single() && !source.equals(anchor)) {
        return source + " is on shard 0 only";
      }
      if (source.keyed() && !colocated.contains(source)) {
        return source + " is not joined to " + anchor + " by their distribution keys";
      }
    }
    for (Query query : binding.queries) {
      boolean perShard =
          !query.span().equals(binding.statement.span())
              && !binding.isCorrelated(query.span())
              && colocated.stream().noneMatch(source -> query.span().contains(source.node.span()));
      if (perShard && (query.paging().limits() || !binding.isRepeatable(query.span()))) {
        return "a subquery could give each shard another result";
      }
    }
    return null;
  }

  private static boolean isOutermost(Binding binding, Source source) {
    return binding.statement instanceof Query query
        ? source.block.equals(binding.block(query))
        : source.equals(binding.target);
  }
}
