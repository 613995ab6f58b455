package dev.sherd.internal.query.cursor;

import dev.sherd.internal.backend.Values;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.sql.Argument;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows that Sherd made itself, of Longs, Strings and nulls. */
public final class InMemoryRows implements Rows {
  private final List<ColumnInfo> columns;
  private final ValuesCursor cursor;
  private final Values values;

  public InMemoryRows(List<ColumnInfo> columns, List<@Nullable Object[]> rows, Values values) {
    this.columns = columns;
    this.cursor = new ValuesCursor(columns, rows);
    this.values = values;
  }

  @Override
  public boolean next() throws SQLException {
    return cursor.next();
  }

  @Override
  public ResultSet holder(int column) throws SQLException {
    return cursor.holder(column);
  }

  @Override
  public Argument.Fetched fetch(int column) throws SQLException {
    return values.made(
        holder(column).getObject(column),
        columns.get(column - 1).type() == Types.BIGINT ? "bigint" : "text");
  }

  @Override
  public int width() {
    return columns.size();
  }

  @Override
  public ResultSetMetaData metaData() throws SQLException {
    return cursor.metaData();
  }

  @Override
  public void close() throws SQLException {
    cursor.close();
  }
}
