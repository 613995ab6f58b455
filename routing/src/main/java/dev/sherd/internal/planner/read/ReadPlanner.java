package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.planner.rewrite.CteInliner;
import dev.sherd.internal.planner.rewrite.Draft;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.Rewrites;
import dev.sherd.internal.planner.rewrite.SherdCalls;
import dev.sherd.internal.planner.rewrite.Stars;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses the cheapest safe step for a query: route, scatter, combine or gather. */
public final class ReadPlanner {
  private ReadPlanner() {}

  public static ReadPlan plan(String sql, int arguments, Namespace namespace) throws SQLException {
    Draft draft = Rewrites.apply(Binding.of(sql, namespace), arguments);
    return draft.computing(plan(draft));
  }

  public static ReadPlan plan(Draft draft) throws SQLException {
    Binding binding = draft.binding();
    Query query = (Query) binding.statement();
    if (!SherdCalls.remaining(binding).isEmpty()) {
      return PerRowPlanner.plan(draft, query);
    }
    if (readsSystemView(binding)) {
      return new GatherPlanner(draft, "it reads one of Sherd's views").plan();
    }
    Colocation colocation = Colocation.of(binding, binding.block(query));
    PhysicalText text = PhysicalText.routed(binding);
    return new ReadPlan.Route(
        shardQuery(text, text.edits().render(), draft, colocation),
        draft.later(ReadPlanner::acrossShards));
  }

  public static boolean readsSystemView(Binding binding) {
    return binding.sources().stream().anyMatch(source -> SystemView.of(source.table()) != null);
  }

  public static boolean locks(Binding binding) {
    return binding.queries().stream().anyMatch(query -> !query.lock().isEmpty());
  }

  static ShardQuery shardQuery(PhysicalText text, String sql, Draft draft, Colocation colocation)
      throws SQLException {
    Binding binding = draft.binding();
    Source anchor = colocation.anchor();
    if (!locks(binding)) {
      return text.query(sql, draft, colocation, anchor, ShardQuery.Mode.READ);
    }
    // A statement for each partition is right only for a table of the outermost block.
    Block outermost = binding.block((Query) binding.statement());
    boolean splits = anchor != null && anchor.block().equals(outermost);
    return text.query(sql, draft, colocation, splits ? anchor : null, ShardQuery.Mode.LOCK);
  }

  private static ReadPlan acrossShards(Draft draft) throws SQLException {
    Binding binding = draft.binding();
    Query query = (Query) binding.statement();
    Block block = binding.block(query);
    Colocation colocation = Colocation.of(binding, block);
    String obstacle = colocation.obstacle();
    if (block != null && obstacle == null) {
      Draft expanded = withoutStars(draft, block, query);
      if (expanded != null) {
        return acrossShards(expanded);
      }
      ReadPlan plan = new ScatterPlanner(draft, block, colocation).plan();
      plan = plan != null ? plan : CombinePlanner.plan(draft, block, colocation);
      if (plan != null) {
        return plan;
      }
      obstacle = "its result cannot be put together from each shard's part";
    }
    ReadPlan simpler = ScalarSubqueries.evaluatedFirst(draft);
    return simpler != null ? simpler : gathered(draft, requireNonNull(obstacle));
  }

  static ReadPlan gathered(Draft written, String obstacle) throws SQLException {
    Draft draft = CteInliner.copied(written);
    if (locks(draft.binding())) {
      throw SqlState.REFUSED.error(
          "This locking read would lock copies, not the real rows, because "
              + obstacle
              + ". Lock each table in a statement of its own.");
    }
    ReadPlan grouped = JoinGroups.joinedFirst(draft);
    return grouped != null ? grouped : new GatherPlanner(draft, obstacle).plan();
  }

  /** Null if there is no star, if the result needs no known columns, or if they are not known. */
  private static @Nullable Draft withoutStars(Draft draft, Block block, Query query)
      throws SQLException {
    Edits edits = new Edits(draft.tokens());
    boolean concatenates =
        query.paging().order().isEmpty()
            && !block.aggregated()
            && !block.hasWindows()
            && !requireNonNull(block.select()).distinct();
    if (concatenates || !Stars.any(block) || !Stars.expand(block, draft.binding(), edits)) {
      return null;
    }
    return new Draft(Binding.of(edits.render(), draft.namespace()), draft.arguments(), List.of());
  }

  /** Whether the shards can run the query, or nearly all of it, without each other's rows. */
  static boolean runsAlone(String sql, Namespace namespace) throws SQLException {
    Binding binding = Binding.of(sql, namespace);
    if (binding.sources().stream().noneMatch(Source::keyed)) {
      return !readsSystemView(binding);
    }
    Block block = binding.block((Query) binding.statement());
    return block != null && Colocation.of(binding, block).obstacle() == null;
  }
}
