package dev.sherd.internal.engine;

import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.ddl.UninterpretedDdl;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.ConnectionWatch;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import java.sql.CallableStatement;
import java.sql.SQLException;

/** The call of a stored routine. Those live on shard 0, and can name no distributed table. */
public final class RoutineCall {
  private static final Footprint ANYTHING = Footprint.of(Footprint.Kind.QUERY, true, true);

  private final Engine engine;
  private final Tokens tokens;
  private final ShardConnection connection;

  public RoutineCall(Engine engine, String sql) throws SQLException {
    this.engine = engine;
    this.tokens = Tokens.of(sql, engine.session().cluster().dialect().syntax());
    if (!tokens.get(0).word().matches("\\{|CALL|SELECT") || tokens.statements().size() > 1) {
      throw SqlState.REFUSED.error(
          "prepareCall takes one call of a routine, or one SELECT. Use prepareStatement.");
    }
    if (Planner.mayCallSherd(tokens)) {
      throw SqlState.REFUSED.error(
          "Only Sherd can answer a function in this call, such as nextval or set_config. Use prepareStatement.");
    }
    this.connection = engine.session().peek(0);
    // The backend's own statement belongs to this connection, and a routine may leave anything in
    // it.
    engine.session().allowFor(SessionEffect.KEEPS_STATE, connection);
  }

  /** The backend's own statement, to be executed through {@link #run} only. */
  public CallableStatement prepare(int type, int concurrency) throws SQLException {
    return connection.call(physical -> physical.prepareCall(tokens.source(), type, concurrency));
  }

  /** Executes it inside the transaction. */
  public Object run(SqlWork<Object> execute) throws SQLException {
    Session session = engine.session();
    StatementControl control = new StatementControl();
    engine.begin(control);
    session.log().begin();
    try {
      return engine.attempt(
          control,
          execution -> {
            execution.took(PlanStep.PASS_THROUGH);
            execution.freshness().reliesOn(0);
            execution.freshness().checkAbsences();
            UninterpretedDdl.requireNoListedName(tokens, execution.namespace());
            execution.freshness().settle();
            execution.expect(ANYTHING);
            boolean reads =
                tokens.get(0).is("SELECT") || session.transactions().defaults().readOnly();
            return ConnectionWatch.of(execution, tokens)
                .run(
                    true,
                    () -> {
                      if (!execution
                          .connection(0, reads ? Access.READ : Access.WRITE)
                          .equals(connection)) {
                        throw SqlState.NOT_READY.error(
                            "The connection has been reset since the call was prepared. Prepare it again.");
                      }
                      return connection.call(physical -> execute.run());
                    });
          });
    } catch (SQLException e) {
      throw session.log().failed(e);
    } finally {
      session.log().end(tokens.text(), 1);
      control.end();
    }
  }
}
