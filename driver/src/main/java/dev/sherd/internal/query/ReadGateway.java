package dev.sherd.internal.query;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.exec.ReadView;
import dev.sherd.internal.exec.ReadView.Target;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.metadata.FanOutLatency;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.planner.rewrite.SharedLocks;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.cursor.LazyRows;
import dev.sherd.internal.session.ServerChoice;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.Isolation;
import dev.sherd.internal.transaction.TransactionOptions;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The way in for every read of tables. It takes the shards' connections, checks that the statement
 * was not routed by a stale catalog, keeps the statement from seeing a commit in part, and provides
 * the {@link Visibility} that a caller requires.
 */
public record ReadGateway(StatementContext execution) {
  /** Makes sure that reads from now on see this much, on every shard. */
  public void require(Visibility needed) throws SQLException {
    require(needed, execution.ring().shards());
  }

  /** As {@link #require(Visibility)}, on some shards. */
  public void require(Visibility needed, int... shards) throws SQLException {
    if (needed == Visibility.PREPARED_COMMITS) {
      execution.cluster().commits().awaitPrepared(shards);
    } else {
      Arrays.stream(shards).forEach(execution.freshness()::reliesOn);
      execution.freshness().checkAbsences();
    }
  }

  // ---- Plans

  /** Starts a statement's own query, whose columns get their exact labels. */
  public Rows result(ReadPlan plan, PlanContext context) throws SQLException {
    Fetch fetch = execution.isInner() ? Fetch.ALL : Fetch.of(execution.control());
    if (execution.transactions().isOwnStatement()) {
      // The commit would end a result that streams.
      fetch = new Fetch(0, fetch.maxRows());
    }
    Rows rows = new QueryExecutor(execution).open(plan, context, fetch, true);
    try {
      execution.verifyReads();
      return rows;
    } catch (SQLException | RuntimeException e) {
      Jdbc.discard(rows);
      throw e;
    }
  }

  /** Starts a query that gives some of the statement's own rows. */
  Rows part(ReadPlan plan, PlanContext context) throws SQLException {
    return new QueryExecutor(execution).open(plan, context, Fetch.ALL, true);
  }

  /** Runs statements that lock and count the rows of a write, and returns the sum. */
  public long lockAndCount(List<ShardSql> statements) throws SQLException {
    execution.freshness().checkLeases(statements);
    List<ShardRows> counts =
        execution
            .shards()
            .queries(statements, Access.READ_FOR_WRITE, Fetch.ALL, new FanOutLatency());
    try {
      long rows = 0;
      for (ShardRows count : counts) {
        rows += count.next() ? count.physical().getLong(1) : 0;
      }
      return rows;
    } finally {
      Rows.closeAll(counts);
    }
  }

  /** Goes through the shards in rising order, so that two such statements queue. */
  public void lockTables(CompoundPlan.LockTables plan) throws SQLException {
    execution.session().endFinishedReads();
    for (int shard : execution.ring().shards()) {
      for (String sql : shard == 0 ? plan.onFirst() : plan.onOthers()) {
        execution.shards().updates(List.of(ShardSql.of(shard, sql)), Access.READ_FOR_WRITE);
      }
    }
  }

  /** Starts a query whose rows Sherd reads itself. */
  public Rows open(ReadPlan plan, PlanContext context, Fetch fetch) throws SQLException {
    return new QueryExecutor(execution).open(plan, context, fetch, false);
  }

  // ---- Statements that the cached catalog has routed

  /** Runs a query that one statement answers, and that is its statement's only read. */
  public ShardRows point(ShardSql sql, Fetch fetch) throws SQLException {
    return point(sql, fetch, false);
  }

  private ShardRows point(ShardSql sql, Fetch fetch, boolean onlyReads) throws SQLException {
    execution.took(PlanStep.ROUTE);
    execution.freshness().checkLease(sql.shard(), execution.cluster().metadata().catalog().now());
    ShardRows rows = physical(sql, fetch);
    try {
      execution.freshness().checkAbsences(onlyReads ? execution.usedView() : null);
      return rows;
    } catch (SQLException e) {
      Jdbc.discard(rows);
      throw e;
    }
  }

  /** Runs a query that one statement answers. */
  ShardRows route(ShardSql sql, boolean locks, Target target, Fetch fetch) throws SQLException {
    boolean onlyReads = onlyReads(locks);
    return step(List.of(sql), locks, target, only -> point(only.get(0), fetch, onlyReads));
  }

  /** Ask outside a step, which has a footprint of its own. */
  private boolean onlyReads(boolean locks) {
    return !locks && execution.footprint().kind() == Footprint.Kind.QUERY;
  }

  /** Sends the statements of one step of a plan. */
  @FunctionalInterface
  private interface Step<T> {
    T send(List<ShardSql> statements) throws SQLException;
  }

  /** A write's own footprint does not tell whether one of its reads is plain, so this says it. */
  private <T> T step(List<ShardSql> statements, boolean locks, Target target, Step<T> step)
      throws SQLException {
    boolean ofIndex = target == Target.GLOBAL_INDEX;
    Footprint footprint = execution.footprint();
    boolean readsTables = !statements.get(0).tables().isEmpty();
    boolean sharesLocks = readsTables && !ofIndex && locksSources();
    boolean plain = readsTables && !locks && !sharesLocks;
    if (locks || execution.guidesLocks() || (sharesLocks && execution.sourceLock() != null)) {
      LockGuard.of(execution).noteLocking(statements);
    }
    if (sharesLocks) {
      execution.expect(footprint.locking());
    } else if (plain || (!locks && !footprint.callsUserCode())) {
      // A function can read tables too.
      execution.expect(footprint.as(plain ? Footprint.Kind.QUERY : Footprint.Kind.EXPRESSION));
    }
    try {
      if (sharesLocks) {
        return step.send(
            SharedLocks.addTo(
                statements,
                Objects.requireNonNullElse(
                    execution.sourceLock(), execution.dialect().lock(Dialect.RowLock.KEEP)),
                execution.dialect()));
      }
      ReadView view =
          plain && !execution.guidesLocks() && !(ofIndex && footprint.locksRows())
              ? execution.view()
              : null;
      return step.send(view == null ? statements : view.beforeRead(statements, target));
    } finally {
      execution.expect(footprint);
    }
  }

  /** Under REPEATABLE READ, InnoDB locks all that a write reads, and so reads past its snapshot. */
  private boolean locksSources() throws SQLException {
    if (execution.sourceLock() != null) {
      return true;
    }
    return execution.backend().transactions().writesSee() == TransactionRules.WritesSee.LATEST_ROWS
        && execution.isApplicationsWrite()
        && !execution.guidesLocks()
        && execution.transactions().inTransaction()
        && execution.session().snapshots().isEnabled()
        && execution.session().settings().isolation() == Isolation.REPEATABLE_READ;
  }

  /** As {@link #route}, over a connection that can stream outside a transaction too. */
  ShardRows streamCopy(ShardSql sql, Fetch fetch) throws SQLException {
    execution.took(PlanStep.ROUTE);
    return queries(List.of(sql), false, Target.BROADCAST_COPY, fetch, new FanOutLatency()).get(0);
  }

  /** Runs the statements side by side. */
  List<ShardRows> scatter(List<ShardSql> statements, boolean locks, Fetch fetch)
      throws SQLException {
    return queries(statements, locks, Target.OWN_ROWS, fetch, execution.planned().latency());
  }

  private List<ShardRows> queries(
      List<ShardSql> statements, boolean locks, Target target, Fetch fetch, FanOutLatency latency)
      throws SQLException {
    execution.freshness().checkLeases(statements);
    List<ShardRows> results =
        step(
            statements,
            locks,
            target,
            all ->
                readsLatest()
                    ? eachAside(all)
                    : execution.shards().queries(all, execution.readAccess(), fetch, latency));
    try {
      // Only now, so that a partition which is in one of the snapshots cannot be missed.
      execution.freshness().checkAbsences(onlyReads(locks) ? execution.usedView() : null);
      return results;
    } catch (SQLException | RuntimeException e) {
      Rows.closeAll(results);
      throw e;
    }
  }

  private List<ShardRows> eachAside(List<ShardSql> statements) throws SQLException {
    List<ShardRows> results = new ArrayList<>();
    try {
      for (ShardSql sql : statements) {
        results.add(physical(sql, Fetch.ALL));
      }
      return results;
    } catch (SQLException | RuntimeException e) {
      Rows.closeAll(results);
      throw e;
    }
  }

  /**
   * Runs each statement only once the rows of the one before have been read. Null if that could
   * show a commit in part.
   */
  @Nullable Rows oneAfterAnother(List<ShardSql> statements, int hiddenColumns) throws SQLException {
    execution.freshness().checkRoute(statements);
    if (execution.guidesLocks() || locksSources()) {
      return null;
    }
    ReadView view = execution.view();
    Map<Integer, ShardConnection> snapshots =
        view == null ? Map.of() : view.beforeLateReads(statements);
    if (snapshots == null) {
      return null;
    }
    return new LazyRows(
        execution,
        statements,
        sql -> late(sql, snapshots.get(sql.shard())).hideLast(hiddenColumns),
        () -> snapshots.values().forEach(ShardConnection::close));
  }

  private ShardRows late(ShardSql sql, @Nullable ShardConnection snapshot) throws SQLException {
    if (snapshot == null) {
      return physical(sql, Fetch.ALL);
    }
    ShardRows rows = execution.shards().query(snapshot.join(TimeLimits.current()), sql, Fetch.ALL);
    if (ReadView.hidesRows(
        snapshot, execution.backend().transactions().countingHidden(Set.copyOf(sql.tables())))) {
      rows.close();
      throw SqlState.ROLLED_BACK.error(
          "A table was emptied or rewritten while its rows were being read.");
    }
    return rows;
  }

  /** The connection for a query that is passed through, which the caller then sends. */
  public ShardConnection passThrough(ShardSql sql) throws SQLException {
    execution.verifyReads();
    execution.freshness().checkRoute(List.of(sql));
    return execution.unflushed(sql.shard(), execution.readAccess());
  }

  // ---- Physical tables that the caller has chosen

  public ShardRows physical(ShardSql sql, Fetch fetch) throws SQLException {
    return readsLatest()
        ? aside(sql, execution.transactions().hasWritten(sql.shard()))
        : execution.shards().query(sql, execution.readAccess(), fetch);
  }

  /** Whether plain reads must go by the transaction's snapshots. */
  private boolean readsLatest() {
    return execution.readsLatest() && execution.footprint().kind() == Footprint.Kind.QUERY;
  }

  /** Reads a global index in the transaction. It locks no rows, whatever the statement does. */
  List<ShardRows> index(List<ShardSql> statements) throws SQLException {
    Access access = execution.readAccess() == Access.READ ? Access.READ : Access.READ_FOR_WRITE;
    return statements.isEmpty()
        ? List.of()
        : step(
            statements,
            false,
            Target.GLOBAL_INDEX,
            all -> {
              execution.expect(execution.footprint().reading());
              return execution.shards().queries(all, access, Fetch.ALL, new FanOutLatency());
            });
  }

  /**
   * Reads the latest committed rows, if the statement's writes would find rows that its snapshot
   * hides. Otherwise null. A locking read would find them too, but invite deadlocks.
   */
  @Nullable ShardRows pastSnapshot(ShardSql sql) throws SQLException {
    if (!execution.footprint().locksRows()
        || execution.backend().transactions().writesSee() != TransactionRules.WritesSee.LATEST_ROWS
        || (execution.transactions().participant(sql.shard()) == null
            && !wouldStartSnapshot(sql.shard()))
        || !execution.session().settings().isolation().keepsSnapshot()) {
      return null;
    }
    return aside(sql, false);
  }

  /** See {@link SnapshotPolicy#wouldStartEarly}. */
  boolean wouldStartSnapshot(int shard) throws SQLException {
    return execution.session().snapshots().wouldStartEarly(shard);
  }

  /**
   * Reads the latest rows over another connection.
   *
   * @param uncommitted whether to see every transaction's writes, and so this one's own
   */
  ShardRows aside(ShardSql sql, boolean uncommitted) throws SQLException {
    try (ShardConnection separate =
        execution
            .session()
            .extras()
            .forRead(sql.shard(), execution.footprint().reading(), ServerChoice.PRIMARY)) {
      if (uncommitted) {
        separate.execute(TransactionOptions.of(Isolation.READ_UNCOMMITTED).sql());
      }
      return execution.shards().query(separate, sql, Fetch.ALL);
    }
  }
}
