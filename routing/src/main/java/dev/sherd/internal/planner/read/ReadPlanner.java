package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.CteInliner;
import dev.sherd.internal.planner.rewrite.NamedLockCalls;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.SherdCalls;
import dev.sherd.internal.planner.rewrite.StarExpander;
import dev.sherd.internal.planner.rewrite.StatementRewriter;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Chooses the cheapest safe step for a query: route, scatter, combine or gather. */
public final class ReadPlanner {
  private ReadPlanner() {}

  public static ReadPlan plan(String sql, int arguments, Namespace namespace) throws SQLException {
    BoundStatement bound =
        StatementRewriter.apply(Binding.of(sql, namespace), arguments, ReadPlanner::plan);
    return bound.withComputed(plan(bound));
  }

  public static ReadPlan plan(BoundStatement bound) throws SQLException {
    Binding binding = bound.binding();
    Query query = (Query) binding.statement();
    if (!SherdCalls.remaining(binding).isEmpty()) {
      return PerRowPlanner.plan(bound, query);
    }
    if (!NamedLockCalls.offShardZero(binding).isEmpty()) {
      return PerRowPlanner.planLocks(bound, query);
    }
    if (readsSystemView(binding)) {
      return new GatherPlanner(bound, "it reads one of Sherd's views").plan();
    }
    return route(bound, statement -> LockingPlanner.plan(statement, acrossShards(statement)));
  }

  static ReadPlan route(BoundStatement bound, BoundStatement.Step<ReadPlan> otherwise)
      throws SQLException {
    Binding binding = bound.binding();
    Block block = binding.block((Query) binding.statement());
    Colocation colocation = Colocation.of(binding, block);
    PhysicalText text = PhysicalText.routed(binding);
    Source anchor = colocation.anchor();
    return new ReadPlan.Route(
        shardQuery(text, text.edits().render(), bound, colocation),
        block != null
            && binding.blocks().size() == 1
            && !block.aggregated()
            && colocation.obstacle() == null
            && anchor != null
            && hasUniqueKey(anchor),
        bound.deferred(otherwise));
  }

  /** Whether its filters give one value for each column of a unique global index. */
  private static boolean hasUniqueKey(Source source) {
    Set<ColumnRef> pinned = new HashSet<>();
    for (Condition fact : source.facts()) {
      if (fact instanceof Condition.Compare compare && compare.isOneEquality()) {
        pinned.add(compare.column());
      }
    }
    return requireNonNull(source.table()).globalIndexes().stream()
        .filter(index -> index.local().unique() && index.formula() == null)
        .anyMatch(index -> index.columns().stream().map(source::ref).allMatch(pinned::contains));
  }

  public static boolean readsSystemView(Binding binding) {
    return binding.sources().stream().anyMatch(source -> SystemView.of(source.table()) != null);
  }

  public static boolean locks(Binding binding) {
    return binding.queries().stream().anyMatch(query -> !query.lock().isEmpty());
  }

  static ShardQuery shardQuery(
      PhysicalText text, String sql, BoundStatement bound, Colocation colocation)
      throws SQLException {
    Binding binding = bound.binding();
    Source anchor = colocation.anchor();
    if (!locks(binding)) {
      return text.query(sql, bound, colocation, anchor, ShardQuery.Mode.READ);
    }
    // A statement for each partition is right only for a table of the outermost block.
    Block outermost = binding.block((Query) binding.statement());
    boolean splits = anchor != null && anchor.block().equals(outermost);
    return text.query(sql, bound, colocation, splits ? anchor : null, ShardQuery.Mode.LOCK);
  }

  static ReadPlan acrossShards(BoundStatement bound) throws SQLException {
    Binding binding = bound.binding();
    Query query = (Query) binding.statement();
    Block block = binding.block(query);
    if (block != null && block.items().isEmpty()) {
      // Merging and scratch tables need a column, so the query gets one that the result hides.
      String sql =
          new Edits(bound.tokens()).append(requireNonNull(block.select()).head(), " 1").render();
      return new ReadPlan.PerRow(bound.planQuery(sql), List.of(), 1);
    }
    Colocation colocation = Colocation.of(binding, block);
    String obstacle = colocation.obstacle();
    if (block != null && obstacle == null) {
      BoundStatement expanded = withoutStars(bound, block, query);
      if (expanded != null) {
        return acrossShards(expanded);
      }
      ReadPlan plan = new ScatterPlanner(bound, block, colocation).plan();
      plan = plan != null ? plan : CombinePlanner.plan(bound, block, colocation);
      if (plan != null) {
        return new PreselectionPlanner(bound, block).around(plan);
      }
      obstacle = "its result cannot be put together from each shard's part";
    }
    ReadPlan simpler = ConcatPlanner.plan(bound);
    simpler = simpler != null ? simpler : ConcatPlanner.scatter(bound);
    simpler = simpler != null ? simpler : ScalarSubqueries.plan(bound);
    return simpler != null ? simpler : gather(bound, requireNonNull(obstacle));
  }

  static ReadPlan gather(BoundStatement written, String obstacle) throws SQLException {
    BoundStatement bound = CteInliner.apply(written);
    Block first = bound.binding().firstBlock(((Query) bound.binding().statement()).body());
    if (first != null && first.items().isEmpty()) {
      throw SqlState.REFUSED.error("A set operation across shards needs a column. Select 1.");
    }
    Span lock = ((Query) bound.binding().statement()).lock();
    if (bound.has(Dialect.Trait.LOCKS_SCANNED_ROWS)
        && !lock.isEmpty()
        && !bound.tokens().words(lock).matches(".* (SKIP|OF) .*")) {
      return new ReadPlan.LockingSources(
          new GatherPlanner(bound, obstacle).plan(), " " + bound.tokens().text(lock));
    }
    if (locks(bound.binding())) {
      throw SqlState.REFUSED.error(
          "This locking read would lock copies, not the real rows, because "
              + obstacle
              + ". Lock each table in a statement of its own.");
    }
    ReadPlan grouped = JoinPushdown.plan(bound);
    grouped = grouped != null ? grouped : CountPushdown.plan(bound);
    return grouped != null ? grouped : new GatherPlanner(bound, obstacle).plan();
  }

  /**
   * The statement with its stars expanded; null if it has none, or if expanding is needless or
   * impossible.
   */
  private static @Nullable BoundStatement withoutStars(
      BoundStatement bound, Block block, Query query) throws SQLException {
    Edits edits = new Edits(bound.tokens());
    boolean concatenates =
        query.paging().order().isEmpty()
            && !block.aggregated()
            && !block.hasWindows()
            && !requireNonNull(block.select()).distinct();
    if (concatenates
        || !StarExpander.any(block)
        || !StarExpander.expand(block, bound.binding(), edits)) {
      return null;
    }
    return bound.withText(edits.render(), bound.arguments());
  }

  /** Whether the shards can run the query, or nearly all of it, without each other's rows. */
  static boolean runsOnShards(String sql, Namespace namespace) throws SQLException {
    Binding binding = Binding.of(sql, namespace);
    if (binding.sources().stream().noneMatch(Source::keyed)) {
      return !readsSystemView(binding);
    }
    Block block = binding.block((Query) binding.statement());
    return block != null && Colocation.of(binding, block).obstacle() == null;
  }
}
