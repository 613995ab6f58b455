package dev.sherd.internal.query.cursor;

import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ColumnsMetaData;
import dev.sherd.internal.sql.Argument;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;

/** Rows that are another cursor's, apart from what a subclass overrides. */
public abstract class ForwardingRows implements Rows {
  /** The cursor that has the current row. */
  protected Rows current;

  protected ForwardingRows(Rows current) {
    this.current = current;
  }

  @Override
  public boolean next() throws SQLException {
    return current.next();
  }

  @Override
  public ResultSet holder(int column) throws SQLException {
    return current.holder(column);
  }

  @Override
  public Argument.Fetched fetch(int column) throws SQLException {
    return current.fetch(column);
  }

  @Override
  public List<String> typeNames() throws SQLException {
    return current.typeNames();
  }

  @Override
  public int width() throws SQLException {
    return current.width();
  }

  /** Follows the current row, since in SQLite a column's type does. */
  @Override
  public ResultSetMetaData metaData() throws SQLException {
    return new ColumnsMetaData(
        width(),
        column -> ColumnInfo.read(current.metaData(), column),
        current.metaData(),
        () -> current.metaData());
  }

  @Override
  public void close() throws SQLException {
    current.close();
  }
}
