package dev.sherd.internal.result;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows that are already in memory. */
public final class ValuesCursor implements Cursor {
  private final ValuesResultSet rows;
  private final int width;
  private final ResultSetMetaData metaData;

  public ValuesCursor(List<ColumnInfo> columns, List<@Nullable Object[]> rows) {
    this.width = columns.size();
    this.metaData = ColumnsMetaData.of(columns);
    this.rows = new ValuesResultSet(metaData, rows.iterator());
  }

  /** A holder that is already on its one row. Its columns are labelled 1, 2 and so on. */
  public static ResultSet row(@Nullable Object[] values) {
    ResultSetMetaData metaData =
        new ColumnsMetaData(
            values.length,
            column -> ColumnInfo.of(Integer.toString(column), Types.OTHER, "OTHER", Object.class));
    ValuesResultSet holder =
        new ValuesResultSet(metaData, Collections.<@Nullable Object[]>singleton(values).iterator());
    holder.advance();
    return holder;
  }

  @Override
  public boolean next() throws SQLException {
    return rows.next();
  }

  @Override
  public ResultSet holder(int column) {
    return rows;
  }

  @Override
  public int width() {
    return width;
  }

  @Override
  public ResultSetMetaData metaData() {
    return metaData;
  }

  @Override
  public void close() {
    rows.close();
  }
}
