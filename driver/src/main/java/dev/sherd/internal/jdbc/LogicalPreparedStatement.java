package dev.sherd.internal.jdbc;

import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.engine.Engine;
import dev.sherd.internal.engine.Prepared;
import dev.sherd.internal.engine.Scripts;
import dev.sherd.internal.exec.BatchOutcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Argument.Bound;
import dev.sherd.internal.sql.SqlState;
import java.sql.ParameterMetaData;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a planned statement, or several, with the parameters that have been set. */
final class LogicalPreparedStatement extends ParameterSetters {
  private final List<Prepared> statements;
  private final Prepared prepared;
  private final @Nullable Argument[] parameters;
  private List<@Nullable Argument[]> entries = new ArrayList<>();

  LogicalPreparedStatement(LogicalConnection connection, List<Prepared> statements)
      throws SQLException {
    super(connection);
    this.statements = statements;
    this.prepared = statements.get(0);
    int count = 0;
    for (Prepared each : statements) {
      count += each.parameterCount();
    }
    this.parameters = new Argument[count];
  }

  @Override
  void set(int index, Bound value) throws SQLException {
    checkOpen();
    parameters[UntypedParameters.checkIndex(index, parameters.length) - 1] = value;
  }

  @Override
  public void clearParameters() throws SQLException {
    checkOpen();
    Arrays.fill(parameters, null);
  }

  private void run(ResultKind expected) throws SQLException {
    TimeLimits earlier = connection.lock.enter();
    try {
      if (statements.size() == 1) {
        results.show(startExecution().execute(prepared, parameters, expected, control));
      } else {
        results.showFirst(
            new Scripts(startExecution()).executeAll(statements, parameters, expected, control));
      }
    } finally {
      connection.lock.exit(earlier);
    }
  }

  @Override
  public boolean execute() throws SQLException {
    run(ResultKind.EITHER);
    return results.rows() != null;
  }

  @Override
  public ResultSet executeQuery() throws SQLException {
    run(ResultKind.ROWS);
    return queryResult();
  }

  @Override
  public int executeUpdate() throws SQLException {
    return narrow(executeLargeUpdate());
  }

  @Override
  public long executeLargeUpdate() throws SQLException {
    run(ResultKind.COUNT);
    return results.count();
  }

  @Override
  public void addBatch() throws SQLException {
    checkOpen();
    if (statements.size() > 1) {
      throw SqlState.REFUSED.error(
          "An entry of a batch must be one statement. Prepare each by itself.");
    }
    entries.add(parameters.clone());
  }

  @Override
  public void addBatch(String sql) throws SQLException {
    throw takesNoText();
  }

  @Override
  public void clearBatch() throws SQLException {
    checkOpen();
    entries.clear();
  }

  @Override
  public long[] executeLargeBatch() throws SQLException {
    return connection.lock.call(this::runBatch);
  }

  private long[] runBatch() throws SQLException {
    Engine engine = startExecution();
    if (entries.isEmpty()) {
      return new long[0];
    }
    List<@Nullable Argument[]> batch = entries;
    entries = new ArrayList<>();
    BatchOutcome outcome = engine.executeBatch(prepared, batch, control);
    results.showKeys(outcome.keys());
    long[] counts = new long[outcome.counts().size()];
    Arrays.setAll(counts, outcome.counts()::get);
    return counts;
  }

  @Override
  public @Nullable ResultSetMetaData getMetaData() throws SQLException {
    checkOpen();
    return connection.lock.<@Nullable ResultSetMetaData>call(
        () -> connection.engine().describe(prepared, parameters));
  }

  @Override
  public ParameterMetaData getParameterMetaData() throws SQLException {
    checkOpen();
    return new UntypedParameters(parameters.length);
  }

  @Override
  void runText(String sql, KeyRequest keys, ResultKind expected) throws SQLException {
    throw takesNoText();
  }

  private static SQLException takesNoText() {
    return SqlState.BAD_VALUE.error(
        "A PreparedStatement runs only the SQL that it was prepared with. Use createStatement for"
            + " other text.");
  }
}
