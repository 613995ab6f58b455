package dev.sherd.internal.exec;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ColumnsMetaData;
import dev.sherd.internal.sql.Argument;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The result of one statement on one physical connection. */
public final class ShardRows implements Rows {
  private final ShardExecutor executor;
  private final StatementControl control;
  private final ShardConnection connection;
  private final ShardSql sql;
  private final PreparedStatement statement;
  private final ResultSet rows;
  private final boolean tuned;
  private int hidden;
  private @Nullable Runnable onClose;
  private @Nullable List<Values.Reader<Argument.Fetched>> readers;
  private @Nullable ResultSetMetaData described;
  private boolean peeked;
  private boolean found;
  private boolean closed;

  /**
   * Takes over an executed statement.
   *
   * @param tuned whether it has a fetch size or a row limit, which the next user must not inherit
   */
  public ShardRows(
      ShardExecutor executor,
      ShardConnection connection,
      ShardSql sql,
      PreparedStatement statement,
      ResultSet rows,
      boolean tuned) {
    this.executor = executor;
    this.control = executor.control();
    this.connection = connection;
    this.sql = sql;
    this.statement = statement;
    this.rows = rows;
    this.tuned = tuned;
    connection.retain();
  }

  /** Hides the columns that Sherd added for sorting. */
  public ShardRows hideLast(int columns) {
    hidden = columns;
    return this;
  }

  public void onClose(Runnable action) {
    onClose = action;
  }

  public int shard() {
    return connection.shard();
  }

  public ResultSet physical() {
    return rows;
  }

  /** Whether the next call of {@link #next} will find a row. */
  public boolean hasNext() throws SQLException {
    found = next();
    peeked = true;
    return found;
  }

  @Override
  public boolean next() throws SQLException {
    if (peeked) {
      peeked = false;
      return found;
    }
    try {
      return rows.next();
    } catch (SQLException e) {
      throw failed(e);
    }
  }

  /** Tells the session of an error that the physical result gave. */
  public SQLException failed(SQLException error) {
    return executor.failedLater(connection.explain(error, sql.tables()));
  }

  @Override
  public ResultSet holder(int column) {
    return rows;
  }

  @Override
  public Argument.Fetched fetch(int column) throws SQLException {
    if (readers == null) {
      readers = new ArrayList<>();
      ResultSetMetaData columns = rows.getMetaData();
      for (int each = 1; each <= columns.getColumnCount(); each++) {
        readers.add(executor.values().reader(rows, each));
      }
    }
    return readers.get(column - 1).read(rows);
  }

  @Override
  public List<String> typeNames() throws SQLException {
    return executor.values().typeNames(rows.getMetaData());
  }

  @Override
  public int width() throws SQLException {
    return described().getColumnCount() - hidden;
  }

  /** It is kept, since a driver may answer from it after its result has been closed. */
  private ResultSetMetaData described() throws SQLException {
    if (described == null) {
      described = rows.getMetaData();
    }
    return described;
  }

  @Override
  public ResultSetMetaData metaData() throws SQLException {
    ResultSetMetaData physical = described();
    return new ColumnsMetaData(
        width(),
        column -> executor.logical(ColumnInfo.read(physical, column)),
        physical,
        () -> physical);
  }

  /** A driver may keep its labels from run to run. Some also take a table's name and a dot. */
  @Override
  public int findColumn(String label) {
    try {
      return hidden == 0 && label != null && label.indexOf('.') < 0 ? rows.findColumn(label) : 0;
    } catch (SQLException none) {
      return 0;
    }
  }

  @Override
  public void close() throws SQLException {
    if (closed || control.keepsOpen(this)) {
      return;
    }
    closed = true;
    control.finished(statement, connection);
    try {
      if (!connection.isBroken()) {
        rows.close();
        if (tuned) {
          statement.setMaxRows(0);
          statement.setFetchSize(0);
        }
        connection.giveBack(sql, statement);
      }
    } catch (SQLException e) {
      Jdbc.discard(statement);
      throw connection.explain(e, sql.tables());
    } finally {
      if (onClose != null) {
        onClose.run();
      }
      connection.close();
    }
  }
}
