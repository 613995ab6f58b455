package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.DynamicSql;
import dev.sherd.internal.backend.GeneratedKeys;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.LastKeyUse;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.metadata.ServerCode;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Runs a statement whose code could do on a server what Sherd does not see: reach a stand-in by SQL
 * that it builds, end the transaction, or use the last generated key.
 */
public final class ConnectionWatch {
  private static final ShardSql LAST_KEY = ShardSql.of(0, "SELECT LAST_INSERT_ID()");
  private static final Duration FENCE_PATIENCE = Duration.ofSeconds(10);

  private final StatementContext execution;
  private final Session session;
  private final ServerCode code;
  private final LastKeyUse lastKey;
  private final long keyBefore;

  /** The connections that have been told the last key. */
  private final Set<ShardConnection> told = new LinkedHashSet<>();

  public ConnectionWatch(StatementContext execution, ServerCode code, LastKeyUse lastKey) {
    this.execution = execution;
    this.session = execution.session();
    this.code = code;
    this.lastKey = lastKey;
    this.keyBefore = execution.values().lastInserted();
  }

  /** For a statement that has no plan, and runs on shard 0. */
  public static ConnectionWatch of(StatementContext execution, Tokens statement)
      throws SQLException {
    return new ConnectionWatch(
        execution,
        execution.session().routines().of(statement, true, true),
        execution.backend().sessions().lastKeyUse(statement, true));
  }

  /** Whether it could not follow the statement to a connection that is not the session's own. */
  boolean needsOwnConnections() {
    return code.dynamic() || lastKey == LastKeyUse.SETS;
  }

  /** Call it before the statement uses a connection. */
  void beforeUse(ShardConnection connection) throws SQLException {
    if (lastKey != LastKeyUse.NONE && told.add(connection)) {
      connection.update("DO LAST_INSERT_ID(?)", keyBefore);
    }
  }

  /**
   * Runs it.
   *
   * @param onlyShardZero whether the statement goes to shard 0 as it is
   */
  public <T> T run(boolean onlyShardZero, SqlWork<T> statement) throws SQLException {
    if (code.commits()
        && execution.transactions().participants().stream()
            .anyMatch(
                each -> each.shard() != 0 && execution.transactions().hasWritten(each.shard()))) {
      throw SqlState.REFUSED.error(
          "This routine may commit, and would commit shard 0's part of the transaction alone. Commit before you call it.");
    }
    StatementControl control = execution.control();
    int fetchSize = control.fetchSize();
    execution.watchWith(this);
    try {
      // A result that streams would go on running the code afterwards.
      control.setFetchSize(needsOwnConnections() ? 0 : fetchSize);
      T result = code.dynamic() ? guarded(onlyShardZero, statement) : statement.run();
      for (ShardConnection connection :
          lastKey == LastKeyUse.SETS ? told : Set.<ShardConnection>of()) {
        long key =
            requireNonNull(connection.first(LAST_KEY, row -> row.getBigDecimal(1).longValue()));
        execution.values().inserted(key == keyBefore ? GeneratedKeys.NONE : key);
      }
      return result;
    } finally {
      control.setFetchSize(fetchSize);
    }
  }

  private <T> T guarded(boolean onlyShardZero, SqlWork<T> statement) throws SQLException {
    DynamicSql rules = requireNonNull(execution.backend().dynamicSql());
    DynamicSql.Fence fence =
        rules.fence(
            execution.catalog().tables().stream()
                .filter(Table::hasStandIn)
                .map(table -> table.name().quoted(execution.syntax()))
                .toList());
    if (code.evasive() || (fence == null && code.commits())) {
      throw SqlState.REFUSED.error(
          "This code builds SQL as it runs, and also lists tables, ignores errors or commits. Sherd could not keep it from the distributed tables. Do that work in the application.");
    }
    return fence != null
        ? fenced(fence, statement)
        : execution.atomicity().undoably(() -> traced(rules, onlyShardZero, statement));
  }

  private <T> T fenced(DynamicSql.Fence fence, SqlWork<T> statement) throws SQLException {
    ConnectionPool pool = execution.cluster().pool();
    ShardConnection own = session.peek(0);
    try (ShardConnection holder = pool.borrow(0, pool.patient(FENCE_PATIENCE))) {
      Undo raised = holder.hold(fence.raise());
      Undo patience = own.hold(fence.impatience()::hold);
      try (raised;
          patience) {

        return statement.run();
      } catch (SQLException e) {
        throw Failure.kindOf(e) == FailureKind.LOCK_TIMEOUT
            ? SqlState.REFUSED.error(
                reached("a distributed table, or a lock that it waited too long for")
                    + " What it did before that stands.",
                e)
            : e;
      }
    }
  }

  private <T> T traced(DynamicSql rules, boolean onlyShardZero, SqlWork<T> statement)
      throws SQLException {
    if (onlyShardZero) {
      var unused = session.connection(0, Access.READ);
    }
    Jdbc.Call<Map<String, String>> traces = physical -> rules.traces(physical, !onlyShardZero);
    Map<ShardConnection, Map<String, String>> before = new HashMap<>();
    for (ShardConnection connection : List.copyOf(execution.transactions().participants())) {
      before.put(connection, connection.call(traces));
    }
    T result = statement.run();
    for (ShardConnection connection : List.copyOf(execution.transactions().participants())) {
      Map<String, String> then = before.getOrDefault(connection, Map.of());
      Map<String, String> now = connection.call(traces);
      for (String table :
          Stream.concat(then.keySet().stream(), now.keySet().stream()).sorted().toList()) {
        if (!then.getOrDefault(table, "").equals(now.get(table))) {
          Jdbc.discard(result instanceof Outcome outcome ? outcome.rows() : null);
          throw SqlState.REFUSED.error(reached(table) + " Nothing was changed.");
        }
      }
    }
    return result;
  }

  private static String reached(String what) {
    return "Code in the server has reached "
        + what
        + ", of which it could see only one shard's part or an empty stand-in. Do that work in the application.";
  }
}
