package dev.sherd.internal.query;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.ReadView;
import dev.sherd.internal.exec.ReadView.Target;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.Deferred;
import dev.sherd.internal.plan.Lanes;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.query.cursor.ConcatRows;
import dev.sherd.internal.query.cursor.MergedRows;
import dev.sherd.internal.query.cursor.PagedRows;
import dev.sherd.internal.query.cursor.PerRowRows;
import dev.sherd.internal.query.cursor.ReadAheadRows;
import dev.sherd.internal.session.Numbers;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs the plan of a query for {@link ReadGateway}. Its public methods serve EXPLAIN. */
public final class QueryExecutor {
  private static final long DEEP_PAGE = 10_000;

  private final StatementContext execution;
  private final ReadGateway reads;

  /** A LIMIT and an OFFSET as numbers. */
  public record Page(long offset, long limit) {
    static final Page ALL = new Page(0, Long.MAX_VALUE);

    /** The most rows that any one shard could contribute. */
    public long end() {
      return limit == 0 ? 0 : offset + limit < 0 ? Long.MAX_VALUE : offset + limit;
    }
  }

  public QueryExecutor(StatementContext execution) {
    this.execution = execution;
    this.reads = new ReadGateway(execution);
  }

  /**
   * Starts a query.
   *
   * @param outermost whether the application gets the result, and so needs exact labels
   */
  Rows open(ReadPlan plan, PlanContext context, Fetch fetch, boolean outermost)
      throws SQLException {
    if (plan instanceof ReadPlan.Route route) {
      Rows found = route.byUniqueKey() ? onLikelyShard(route, context, fetch) : null;
      if (found != null) {
        return found;
      }
      LockGuard guard = route.query().locks() ? LockGuard.of(execution) : null;
      return guard != null && guard.guardsRead()
          ? guard.read(
              () -> route(route, context, new Fetch(0, fetch.maxRows()), outermost),
              rows -> isProven(route, rows))
          : route(route, context, fetch, outermost);
    }
    if (plan instanceof ReadPlan.LockOneByOne locking) {
      OneByOneLocker locker = new OneByOneLocker(execution, locking, context);
      if (!locker.applies()) {
        return open(locking.whole(), context, fetch, outermost);
      }
      execution.took(PlanStep.SCATTER);
      return execution
          .atomicity()
          .atomically(
              () -> {
                Rows rows = locker.open(page(locking.paging(), context, fetch.maxRows()));
                LockGuard.of(execution).followedRows();
                return rows != null
                    ? rows
                    : open(locking.whole(), context, new Fetch(0, fetch.maxRows()), outermost);
              });
    }
    if (plan instanceof ReadPlan.NamedLocks locks) {
      return new NamedLockCaller(execution, locks)
          .open(open(locks.inner(), context, fetch, outermost));
    }
    if (plan instanceof ReadPlan.Scatter scatter) {
      execution.took(PlanStep.SCATTER);
      return scatter(scatter, context, fetch, outermost);
    }
    if (plan instanceof ReadPlan.Gather gather) {
      if (gather.inputs().size() > 1) {
        expectSteps(gather);
      }
      execution.took(gather.partial() ? PlanStep.COMBINE : PlanStep.GATHER);
      return new GatherExecutor(execution, gather, context).open(fetch, outermost);
    }
    if (plan instanceof ReadPlan.Preselected preselected) {
      List<Argument> keys = keys(preselected, context);
      return keys.isEmpty()
          ? open(preselected.whole(), context, fetch, outermost)
          : open(
              preselected.narrowed().get(context),
              context.with(preselected.argument(), new Argument.Many(keys)),
              fetch,
              outermost);
    }
    if (plan instanceof ReadPlan.LockingSources locking) {
      execution.lockSourcesWith(locking.clause());
      try {
        return open(locking.inner(), context, fetch, outermost);
      } finally {
        execution.lockSourcesWith(null);
      }
    }
    if (plan instanceof ReadPlan.Concat concat) {
      return arms(concat, context, fetch, outermost);
    }
    if (plan instanceof ReadPlan.Computing computing) {
      PlanContext computed = context.computing(computing.first(), computing.values());
      return open(computing.inner(), computed, fetch, outermost);
    }
    if (plan instanceof ReadPlan.PerRow perRow) {
      Rows inner = open(perRow.inner(), context, fetch, outermost);
      return new PerRowRows(inner, perRow, context, execution.backend().values());
    }
    return execution.engine().systemView(execution, ((ReadPlan.ViewRows) plan).view());
  }

  private void expectSteps(ReadPlan plan) throws SQLException {
    ReadView view = execution.view();
    if (view != null) {
      view.expectSteps(stepsOfOwnRows(plan));
    }
  }

  /**
   * An estimate: the view notices a step that this has missed, and has the statement start again.
   */
  private int stepsOfOwnRows(ReadPlan plan) {
    if (plan instanceof ReadPlan.Gather gather) {
      return gather.inputs().stream().mapToInt(input -> stepsOfOwnRows(input.plan())).sum();
    }
    if (plan instanceof ReadPlan.Concat concat) {
      return concat.arms().stream().mapToInt(this::stepsOfOwnRows).sum();
    }
    if (plan instanceof ReadPlan.Preselected preselected) {
      return stepsOfOwnRows(preselected.keys()) + stepsOfOwnRows(preselected.whole());
    }
    return plan instanceof ReadPlan.Route route && target(route) == Target.BROADCAST_COPY ? 0 : 1;
  }

  /**
   * With one shard a broadcast write passes no gate. A statement of all lanes has a function or a
   * policy, which may read any table.
   */
  private Target target(ReadPlan.Route route) {
    return route.query().readsAnyCopy()
            && execution.ring().shards().length > 1
            && execution.footprint().lanes() != Lanes.ALL
        ? Target.BROADCAST_COPY
        : Target.OWN_ROWS;
  }

  /** None if the query is to run whole. */
  private List<Argument> keys(ReadPlan.Preselected plan, PlanContext context) throws SQLException {
    // A second read of a shard that the transaction has written would keep its gate closed.
    if (execution.view() == null || execution.transactions().hasWorked()) {
      return List.of();
    }
    expectSteps(plan);
    List<Argument> keys = new ArrayList<>();
    try (Rows rows = open(plan.keys(), context, Fetch.ALL, false)) {
      while (rows.next()) {
        Argument.Fetched key = rows.fetchRow()[0];
        if (key.value() == null || keys.size() == ReadPlan.Preselected.MOST_KEYS) {
          return List.of();
        }
        keys.add(key);
      }
    }
    return keys;
  }

  /** A row that is found by a unique key needs no index to vouch for it. Null if none is. */
  @SuppressWarnings("ReferenceEquality") // It must be the statement's only read.
  private @Nullable Rows onLikelyShard(ReadPlan.Route route, PlanContext context, Fetch fetch)
      throws SQLException {
    Plan plan = execution.planned().plan();
    ShardSql sql =
        plan.step() == route && plan.computed().isEmpty() && plan.footprint().detachable()
            ? route.query().onLikelyShard(context)
            : null;
    if (sql == null) {
      return null;
    }
    ShardRows rows = reads.point(sql, fetch);
    boolean found = false;
    try {
      found = rows.hasNext();
      return found ? rows : null;
    } finally {
      Jdbc.discard(found ? null : rows);
    }
  }

  private Rows arms(ReadPlan.Concat plan, PlanContext context, Fetch fetch, boolean outermost)
      throws SQLException {
    expectSteps(plan);
    List<Rows> results = new ArrayList<>();
    try {
      for (ReadPlan arm : plan.arms()) {
        results.add(open(arm, context, new Fetch(0, fetch.maxRows()), outermost));
      }
      execution.took(PlanStep.SCATTER);
      return new ConcatRows(results);
    } catch (SQLException | RuntimeException e) {
      Rows.closeAll(results);
      throw e;
    }
  }

  private Rows route(ReadPlan.Route route, PlanContext context, Fetch fetch, boolean outermost)
      throws SQLException {
    ShardSql one = oneStatement(route, context);
    if (one == null) {
      if (execution.planned().plan().stars() != Plan.Stars.NONE
          && expandsStars(route.otherwise().get(context))) {
        execution.freshness().reliesOn(execution.session().home().shard());
      }
      return open(route.otherwise().get(context), context, fetch, outermost);
    }
    if (!outermost && fetch.fetchSize() > 0 && target(route) == Target.BROADCAST_COPY) {
      return reads.streamCopy(one, fetch);
    }
    ShardRows rows =
        route.query().locks()
            ? KnownRows.locking(
                execution,
                route.query(),
                one,
                context,
                () -> reads.route(one, true, Target.OWN_ROWS, fetch),
                ShardRows::hasNext)
            : reads.route(one, false, target(route), fetch);
    ReadView view = execution.usedView();
    if (view != null && route.byUniqueKey() && isProven(route, rows)) {
      view.acceptLookUp();
    }
    return rows;
  }

  /**
   * Whether the result is right even if a commit fell between a look-up and the read of its row.
   */
  private boolean isProven(ReadPlan.Route route, Rows rows) throws SQLException {
    IndexReader indexes = IndexReader.of(execution);
    return route.byUniqueKey()
        && indexes.isOneAnswer()
        && (indexes.entries() == 0 || (rows instanceof ShardRows shard && shard.hasNext()));
  }

  private static boolean expandsStars(ReadPlan plan) {
    return !(plan instanceof ReadPlan.Scatter scatter) || !scatter.order().isEmpty();
  }

  /** Null unless one statement on one shard answers the whole query. */
  public static @Nullable ShardSql oneStatement(ReadPlan.Route route, PlanContext context)
      throws SQLException {
    ShardSql point = route.query().onPoint(context);
    if (point != null) {
      return point;
    }
    BitSet shards = route.query().shards(context);
    List<ShardSql> statements =
        shards.cardinality() > 1 || route.query().separatesPartitions(shards, context)
            ? null
            : route.query().on(shards, context);
    return statements == null || statements.size() > 1 ? null : statements.get(0);
  }

  private Rows scatter(ReadPlan.Scatter plan, PlanContext context, Fetch fetch, boolean outermost)
      throws SQLException {
    Deferred<ReadPlan> sortedInScratch = plan.sortedElsewhere();
    if (sortedInScratch != null && sortedInScratch.isMade()) {
      return open(sortedInScratch.get(context), context, fetch, outermost);
    }
    Page page = page(plan.paging(), context, fetch.maxRows());
    BitSet shards = plan.query().shards(context);
    List<ShardSql> statements = statements(plan, shards, page, context);
    execution.guardScatter(shards, plan.reason());

    boolean skips = plan.paging() != null && plan.paging().skips();
    Rows inShardOrder =
        plan.inShardOrder() && skips && statements.size() > 1
            ? pageInShardOrder(plan, statements, page)
            : null;
    if (inShardOrder != null) {
      return inShardOrder;
    }
    boolean deep = skips && page.offset > DEEP_PAGE;
    int fetchSize = (deep && fetch.fetchSize() == 0 ? Fetch.STREAM : fetch).fetchSize();
    List<ShardRows> results =
        reads.scatter(
            statements, plan.query().locks(), new Fetch(fetchSize, skips ? 0 : fetch.maxRows()));
    try {
      if (execution.planned().plan().stars() != Plan.Stars.NONE) {
        requireSameColumns(results);
      }
      results.forEach(result -> result.hideLast(plan.hidden()));
      Rows rows =
          sortedInScratch == null || results.size() == 1
              ? concat(results, fetch)
              : MergedRows.of(results, plan.order(), execution.backend().values());
      if (rows != null) {
        return skips ? new PagedRows(rows, page.offset, page.limit, execution.control()) : rows;
      }
    } catch (SQLException | RuntimeException e) {
      Rows.closeAll(results);
      throw e;
    }
    Rows.closeAll(results);
    return open(requireNonNull(sortedInScratch).get(context), context, fetch, outermost);
  }

  private Rows concat(List<ShardRows> results, Fetch fetch) throws SQLException {
    // A remote shard has computed and sent all such rows by now.
    boolean ahead =
        fetch.partial()
            && results.size() > 1
            && !execution.backend().isRemote()
            && !execution.planned().latency().isQuick();
    return new ConcatRows(
        ahead ? ReadAheadRows.of(results, execution.cluster().workers()) : results);
  }

  private @Nullable Rows pageInShardOrder(
      ReadPlan.Scatter plan, List<ShardSql> statements, Page page) throws SQLException {
    List<ShardSql> order = new ArrayList<>(statements);
    if (plan.order().get(0).descending()) {
      Collections.reverse(order);
    }
    Rows rows = reads.oneAfterAnother(order, plan.hidden());
    try {
      return rows == null
          ? null
          : new PagedRows(rows, page.offset, page.limit, execution.control());
    } catch (SQLException | RuntimeException e) {
      Jdbc.discard(rows);
      throw e;
    }
  }

  /** Columns differ while DDL has reached only some shards. Recovery awaits or finishes it. */
  private void requireSameColumns(List<ShardRows> results) throws SQLException {
    for (ShardRows result : results) {
      if (result.width() != results.get(0).width()) {
        Rows.closeAll(results);
        execution.cluster().metadata().ddlLog().recover();
        throw new StaleCatalogException();
      }
    }
  }

  public static List<ShardSql> statements(
      ReadPlan.Scatter plan, BitSet shards, Page page, PlanContext context) throws SQLException {
    ReadPlan.Paging paging = plan.paging();
    PlanContext limited =
        paging == null ? context : context.with(paging.shardLimit(), Argument.Bound.of(page.end()));
    return plan.query().on(shards, limited);
  }

  public Page page(ReadPlan.@Nullable Paging paging, PlanContext context, long maxRows)
      throws SQLException {
    if (paging == null) {
      return Page.ALL;
    }
    long limit = bound(paging.limit(), context, "LIMIT", Long.MAX_VALUE);
    return new Page(
        bound(paging.offset(), context, "OFFSET", 0),
        maxRows > 0 && paging.skips() ? Math.min(limit, maxRows) : limit);
  }

  /** A LIMIT or an OFFSET as a number, or {@code none} if there is none. */
  private long bound(@Nullable Value value, PlanContext context, String clause, long none)
      throws SQLException {
    if (value == null) {
      return none;
    }
    Long number = Numbers.whole(context.resolve(value), execution.cluster(), clause);
    if (number != null && number >= 0) {
      return number;
    }
    if (execution.backend().values().meansNoLimit(number)) {
      return none;
    }
    // The backend's own error is the one that an application expects.
    execution.evaluate(
        (clause.equals("LIMIT") ? "1 " : "1 LIMIT 1 ") + clause + " ?1", context.resolve(value));
    throw SqlState.BAD_VALUE.error(
        "The value of " + clause + " must not be " + (number == null ? "NULL." : "negative."));
  }
}
