package dev.sherd.internal.jdbc;

import dev.sherd.internal.engine.Engine;
import dev.sherd.internal.engine.Scripts;
import dev.sherd.internal.error.BatchFailure;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs SQL text, and holds the results of the last execution. */
class LogicalStatement extends StatementBase {
  final LogicalConnection connection;
  final Results results = new Results(this);
  private final OpenStatements.Place place;
  private List<String> batch = new ArrayList<>();
  private boolean closeOnCompletion;
  private boolean closed;

  LogicalStatement(LogicalConnection connection) {
    this.connection = connection;
    control.setFetchSize(connection.defaultFetchSize());
    place = connection.openStatements.add(this);
  }

  static String checkSql(@Nullable String sql) throws SQLException {
    if (sql == null) {
      throw SqlState.BAD_VALUE.error("The SQL text cannot be null.");
    }
    return sql;
  }

  /** Closes the last execution's results, and returns the engine for the next. */
  final Engine startExecution() throws SQLException {
    checkOpen();
    results.discardAll();
    return connection.engine();
  }

  final ResultSet queryResult() throws SQLException {
    ResultSet rows = results.rows();
    if (rows == null) {
      throw SqlState.WRONG_RESULT_KIND.error(
          "The statement returned no result set. Use execute or executeUpdate.");
    }
    return rows;
  }

  void runText(String sql, KeyRequest keys, ResultKind expected) throws SQLException {
    connection.lock.run(
        () ->
            results.showFirst(
                new Scripts(startExecution()).executeText(checkSql(sql), keys, expected, control)));
  }

  @Override
  final boolean executeAny(String sql, KeyRequest keys) throws SQLException {
    runText(sql, keys, ResultKind.EITHER);
    return results.rows() != null;
  }

  @Override
  final long executeForCount(String sql, KeyRequest keys) throws SQLException {
    runText(sql, keys, ResultKind.COUNT);
    return results.count();
  }

  @Override
  public ResultSet executeQuery(String sql) throws SQLException {
    runText(sql, KeyRequest.NONE, ResultKind.ROWS);
    return queryResult();
  }

  @Override
  public void addBatch(String sql) throws SQLException {
    checkOpen();
    batch.add(checkSql(sql));
  }

  @Override
  public void clearBatch() throws SQLException {
    checkOpen();
    batch.clear();
  }

  @Override
  public long[] executeLargeBatch() throws SQLException {
    startExecution();
    List<String> entries = batch;
    batch = new ArrayList<>();
    long[] counts = new long[entries.size()];
    for (int i = 0; i < counts.length; i++) {
      try {
        counts[i] = executeForCount(entries.get(i), KeyRequest.NONE);
      } catch (SQLException e) {
        throw new BatchFailure(
            "Entry " + (i + 1) + " of the batch failed: " + e.getMessage(),
            Arrays.copyOf(counts, i),
            e);
      }
    }
    results.discardAll();
    return counts;
  }

  @Override
  public @Nullable ResultSet getResultSet() throws SQLException {
    checkOpen();
    return results.rows();
  }

  @Override
  public long getLargeUpdateCount() throws SQLException {
    checkOpen();
    return results.count();
  }

  @Override
  public ResultSet getGeneratedKeys() throws SQLException {
    checkOpen();
    return results.keys();
  }

  @Override
  public boolean getMoreResults() throws SQLException {
    checkOpen();
    results.advance();
    return results.rows() != null;
  }

  @Override
  public Connection getConnection() throws SQLException {
    checkOpen();
    return connection;
  }

  @Override
  public void closeOnCompletion() throws SQLException {
    checkOpen();
    closeOnCompletion = true;
  }

  @Override
  public boolean isCloseOnCompletion() throws SQLException {
    checkOpen();
    return closeOnCompletion;
  }

  final void resultSetClosed() throws SQLException {
    if (closeOnCompletion && results.isComplete()) {
      close();
    }
  }

  @Override
  public final boolean isClosed() {
    return closed || connection.isClosed();
  }

  @Override
  public final void close() throws SQLException {
    if (!closed) {
      closed = true;
      place.leave();
      results.discardAll();
    }
  }
}
