package dev.sherd.internal.write;

import dev.sherd.internal.backend.GeneratedKeys;
import dev.sherd.internal.backend.GeneratedKeys.Watch;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.WriteRules;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.BatchOutcome;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.TransactionManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs on shard 0 a statement that needs nothing of Sherd, as the backend's driver would. */
public final class PassThroughExecutor {
  private final StatementContext execution;
  private final StatementControl control;
  private final TransactionManager transactions;
  private final GeneratedKeys keyRules;

  public PassThroughExecutor(StatementContext execution) {
    this.execution = execution;
    this.control = execution.control();
    this.transactions = execution.transactions();
    this.keyRules = execution.backend().keys();
  }

  /** Runs a statement that does not write. */
  public Outcome read(
      Plan.PassThrough plan, PlanContext context, KeyRequest keys, ResultKind expected)
      throws SQLException {
    ShardSql sql = plan.sql().fill(0, context, List.of());
    start();
    return sendChecked(new ReadGateway(execution).passThrough(sql), plan, sql, keys, expected);
  }

  Outcome write(
      WriteGateway gateway,
      Plan.PassThrough plan,
      PlanContext context,
      KeyRequest keys,
      ResultKind expected)
      throws SQLException {
    ShardSql sql = plan.sql().fill(0, context, List.of());
    WriteRules rules = execution.backend().writes();
    // Left to the backend, shard 0 would commit alone.
    if (transactions.hasJoined() && rules.commitsBefore(sql.sql())) {
      transactions.commitIfOpen();
    }
    start();
    SqlWork<Outcome> send = () -> sendChecked(gateway.passThrough(sql), plan, sql, keys, expected);
    // Its count does not tell whether another table that it read was a stand-in, so it may have to
    // be rolled back.
    Outcome outcome =
        plan.readsOtherTables()
                && !transactions.inTransaction()
                && rules.canRunInTransaction(sql.sql(), control.fetchSize())
            ? execution.atomicity().atomicallyOnOneShard(send)
            : send.run();
    if (outcome.rows() == null) {
      execution.values().changed(outcome.count());
    }
    return outcome;
  }

  /** Until the plan has run once, a table that it takes for shard 0's may be a distributed one. */
  private void start() {
    execution.took(PlanStep.PASS_THROUGH);
    if (!execution.planned().isProven() || execution.freshness().endsLeases()) {
      execution.freshness().reliesOn(0);
    }
  }

  private Outcome sendChecked(
      ShardConnection connection,
      Plan.PassThrough plan,
      ShardSql sql,
      KeyRequest keys,
      ResultKind expected)
      throws SQLException {
    // The driver checks a statement's kind of result only if that travels alone.
    if (!plan.ordinary() || expected == (plan.writes() ? ResultKind.ROWS : ResultKind.COUNT)) {
      connection.flush();
    }
    Watch watch = watch(connection, plan, sql);
    ShardSql returning =
        plan.inserts() && keys.wanted() && expected != ResultKind.ROWS
            ? keyRules.withReturning(connection, sql, keys)
            : null;
    Outcome outcome;
    try {
      outcome =
          returning == null
              ? send(connection, sql, plan.inserts(), keys, expected)
              : sendForKeys(returning);
    } catch (SQLException e) {
      throw Failure.kindOf(e) == FailureKind.STAND_IN && execution.freshness().wasStale(0)
          ? new StaleCatalogException()
          : e;
    }
    try {
      // If rows changed, the statement hit the real table and not its empty stand-in, so no second
      // check is needed.
      if (!plan.writes() || transactions.inTransaction() || !changedRows(outcome)) {
        requireNoStandIn(sql, plan.writes());
      }
      execution.planned().prove();
      if (watch != null && changedRows(outcome)) {
        execution.values().inserted(watch.key(outcome.count()));
        if (outcome.rows() == null && returning == null) {
          Cursor key = keyRules.fromLastInsertId(execution.values().lastInserted());
          return new Outcome.OfCount(outcome.count(), key);
        }
      }
      return outcome;
    } catch (SQLException e) {
      Jdbc.discard(outcome.rows());
      throw e;
    }
  }

  private static boolean changedRows(Outcome outcome) throws SQLException {
    return outcome.rows() instanceof ShardRows rows ? rows.hasNext() : outcome.count() > 0;
  }

  /** Null unless the statement inserts, and the driver will not tell its last insert id. */
  private @Nullable Watch watch(ShardConnection connection, Plan.PassThrough plan, ShardSql sql)
      throws SQLException {
    return plan.inserts() && !keyRules.comeFromDriver()
        ? keyRules.watch(connection, sql, execution.values().lastInserted())
        : null;
  }

  private void requireNoStandIn(ShardSql sql, boolean writes) throws SQLException {
    if (execution.freshness().passedStandIn(sql.sql())) {
      StaleCatalogException stale =
          new StaleCatalogException("A table of this statement has just been distributed.");
      // Outside a savepoint, only a rollback takes such a write back.
      throw writes && !transactions.isOneShardStatement() && transactions.hasJoined()
          ? transactions.rollBackForRetry(stale)
          : stale;
    }
  }

  private Outcome sendForKeys(ShardSql returning) throws SQLException {
    try (WriteResultBuilder result = new WriteResultBuilder(execution, ReturningKind.KEYS)) {
      long count = result.run(List.of(returning), Access.WRITE, false);
      return new Outcome.OfCount(count, result.keys());
    }
  }

  /** Runs text that has no parameters, and whose question marks are not to be taken for any. */
  public Outcome sendText(ShardConnection connection, String text, ResultKind expected)
      throws SQLException {
    String escaped = execution.backend().escapeMarkers(execution.namespace().lex(text));
    ShardSql sql = new ShardSql(connection.shard(), escaped, List.of(), List.of(), false);
    return send(connection, sql, false, KeyRequest.NONE, expected);
  }

  private Outcome send(
      ShardConnection connection,
      ShardSql given,
      boolean inserts,
      KeyRequest asked,
      ResultKind expected)
      throws SQLException {
    KeyRequest keys = keyRules.forDriver(asked, inserts);
    if (keys.wanted()) {
      connection.flush();
    }
    ShardSql carrier = connection.pipelined(given);
    ShardSql sql = keys.wanted() ? uncached(carrier) : execution.shards().forQuery(carrier);
    PreparedStatement statement = null;
    try {
      statement = prepare(connection, sql, keys);
      connection.bind(statement, sql);
      boolean tuned = Fetch.of(control).applyTo(statement);
      sql = execution.shards().asTheApplicationWould(statement, sql);
      control.starting(statement);
      long since = execution.session().log().calling();
      ResultSet rows = null;
      long count = -1;
      if (expected == ResultKind.ROWS) {
        rows = connection.query(statement);
      } else if (expected == ResultKind.COUNT) {
        count = connection.count(statement);
      } else if (connection.execute(statement)) {
        rows = statement.getResultSet();
      } else {
        count = statement.getLargeUpdateCount();
      }
      execution.shards().called(connection, since);
      takeWarnings(connection, statement);
      Cursor generated = generatedKeys(statement, inserts, keys.wanted() && count >= 0);
      if (rows != null) {
        return Outcome.ofRows(
            new ShardRows(execution.shards(), connection, sql, statement, rows, tuned));
      }
      control.finished(statement, connection);
      connection.giveBack(tuned ? uncached(sql) : sql, statement);
      return new Outcome.OfCount(count, generated);
    } catch (SQLException e) {
      throw execution.shards().abandon(connection, sql, statement, e);
    }
  }

  /** Call it inside a transaction. */
  BatchOutcome batch(
      WriteGateway gateway, Plan.PassThrough plan, List<ShardSql> entries, KeyRequest asked)
      throws SQLException {
    KeyRequest keys = keyRules.forDriver(asked, plan.inserts());
    ShardSql given = keys.wanted() ? uncached(entries.get(0)) : entries.get(0);
    start();
    ShardConnection connection = gateway.passThrough(given);
    connection.flush();
    Watch watch = watch(connection, plan, given);
    ShardSql sql = connection.planApart(given);
    transactions.countWrite(entries.size());
    PreparedStatement statement = null;
    List<Long> counts;
    Cursor generated;
    try {
      statement = prepare(connection, sql, keys);
      counts =
          Arrays.stream(execution.shards().batch(connection, statement, entries)).boxed().toList();
      generated = generatedKeys(statement, plan.inserts(), keys.wanted());
      connection.giveBack(sql, statement);
    } catch (SQLException e) {
      throw execution.shards().abandon(connection, sql, statement, e);
    }
    if (watch != null) {
      execution.values().inserted(watch.key(BatchExecutor.total(counts)));
      generated = keyRules.fromLastInsertId(execution.values().lastInserted());
    }
    // An insert into a stand-in fails by itself.
    if (!plan.inserts()) {
      requireNoStandIn(sql, false);
    }
    execution.planned().prove();
    return BatchExecutor.outcome(execution, counts, generated);
  }

  private static ShardSql uncached(ShardSql sql) {
    return new ShardSql(sql.shard(), sql.sql(), sql.arguments(), List.of(), false);
  }

  private PreparedStatement prepare(ShardConnection connection, ShardSql sql, KeyRequest keys)
      throws SQLException {
    if (!keys.wanted()) {
      return connection.prepare(sql, control.scrolls());
    }
    if (!keys.names().isEmpty()) {
      return connection
          .connection()
          .prepareStatement(sql.sql(), keys.names().toArray(String[]::new));
    }
    int[] positions = keys.positions().stream().mapToInt(Integer::intValue).toArray();
    return positions.length == 0
        ? connection.connection().prepareStatement(sql.sql(), Statement.RETURN_GENERATED_KEYS)
        : connection.connection().prepareStatement(sql.sql(), positions);
  }

  private @Nullable Cursor generatedKeys(Statement statement, boolean inserts, boolean wanted)
      throws SQLException {
    if (inserts) {
      execution.values().forgetLastValue();
    }
    if (!wanted) {
      return null;
    }
    try (ResultSet generated = statement.getGeneratedKeys()) {
      List<ColumnInfo> columns = Rows.columnsOf(generated.getMetaData());
      List<@Nullable Object[]> rows = new ArrayList<>();
      while (generated.next()) {
        rows.add(WriteResultBuilder.objects(generated, columns.size()));
      }
      if (inserts && !rows.isEmpty() && rows.get(0)[0] instanceof Number key) {
        execution.values().inserted(key.longValue());
      }
      return new ValuesCursor(columns, rows);
    }
  }

  private void takeWarnings(ShardConnection connection, Statement statement) throws SQLException {
    SQLWarning warning = statement.getWarnings();
    if (warning != null) {
      control.warn(warning);
      statement.clearWarnings();
      if (execution.backend().sessions().keepsWarnings()) {
        connection.reserve();
      }
    }
  }
}
