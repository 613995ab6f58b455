package dev.sherd.internal.query;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.metadata.FanOutLatency;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.cursor.LazyRows;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The way in for every read of tables. It takes the shards' connections, checks that the statement
 * was not routed by a stale catalog, and provides the {@link Visibility} that a caller requires.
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
    return new QueryExecutor(execution).open(plan, context, fetch, true);
  }

  /** Starts a query whose rows Sherd reads itself. */
  public Rows open(ReadPlan plan, PlanContext context, Fetch fetch) throws SQLException {
    return new QueryExecutor(execution).open(plan, context, fetch, false);
  }

  // ---- Statements that the cached catalog has routed

  /** Runs a query that one statement answers. */
  public ShardRows route(ShardSql sql, Fetch fetch) throws SQLException {
    execution.took(PlanStep.ROUTE);
    execution.freshness().checkLease(sql.shard(), execution.cluster().metadata().catalog().now());
    ShardRows rows = physical(sql, fetch);
    try {
      execution.freshness().checkAbsences();
      return rows;
    } catch (SQLException e) {
      Jdbc.discard(rows);
      throw e;
    }
  }

  /** Runs the statements side by side. */
  List<ShardRows> scatter(List<ShardSql> statements, Fetch fetch) throws SQLException {
    execution.freshness().checkLeases(statements);
    FanOutLatency latency = execution.planned().latency();
    List<ShardRows> results =
        execution.shards().queries(statements, execution.readAccess(), fetch, latency);
    try {
      // Only now, so that a partition which is in one of the snapshots cannot be missed.
      execution.freshness().checkAbsences();
      return results;
    } catch (SQLException | RuntimeException e) {
      Rows.closeAll(results);
      throw e;
    }
  }

  /** Runs each statement only once the rows of the one before have been read. */
  Rows oneAfterAnother(List<ShardSql> statements, int hiddenColumns) throws SQLException {
    execution.freshness().checkRoute(statements);
    return new LazyRows(
        execution, statements, sql -> physical(sql, Fetch.ALL).hideLast(hiddenColumns));
  }

  /** The connection for a query that is passed through, which the caller then sends. */
  public ShardConnection passThrough(ShardSql sql) throws SQLException {
    execution.freshness().checkRoute(List.of(sql));
    return execution.connection(sql.shard(), execution.readAccess());
  }

  // ---- Physical tables that the caller has chosen

  public ShardRows physical(ShardSql sql, Fetch fetch) throws SQLException {
    ShardConnection connection = execution.connection(sql.shard(), execution.readAccess());
    return execution.shards().query(connection, sql, fetch);
  }

  /** Reads a global index in the transaction. It locks no rows, whatever the statement does. */
  List<ShardRows> index(List<ShardSql> statements) throws SQLException {
    Footprint footprint = execution.footprint();
    Access access = execution.readAccess() == Access.READ ? Access.READ : Access.READ_FOR_WRITE;
    execution.expect(footprint.reading());
    try {
      return execution.shards().queries(statements, access, Fetch.ALL, new FanOutLatency());
    } finally {
      execution.expect(footprint);
    }
  }

  /**
   * Reads the latest committed rows, if the statement's writes would find rows that its snapshot
   * hides. Otherwise null. A locking read would find them too, but invite deadlocks.
   */
  @Nullable ShardRows pastSnapshot(ShardSql sql) throws SQLException {
    if (!execution.footprint().locksRows()
        || execution.backend().transactions().writesSee() != TransactionRules.WritesSee.LATEST_ROWS
        || execution.transactions().participant(sql.shard()) == null
        || !execution.session().settings().isolation().keepsSnapshot()) {
      return null;
    }
    try (ShardConnection separate = execution.session().separateConnection(sql.shard())) {
      return execution.shards().query(separate, sql, Fetch.ALL);
    }
  }
}
