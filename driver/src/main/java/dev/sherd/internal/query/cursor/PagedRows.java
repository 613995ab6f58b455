package dev.sherd.internal.query.cursor;

import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ColumnsMetaData;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The rows from an offset on, up to a limit. */
public final class PagedRows extends ForwardingRows {

  private long left;

  /** Whether the input already stands on the page's first row. */
  private boolean ahead;

  /** Its columns, once the limit is reached and the shards' cursors are closed. */
  private @Nullable ResultSetMetaData finalColumns;

  /** Skips at once, so that the statement's time-out covers it. */
  public PagedRows(Rows inner, long offset, long limit, StatementControl control)
      throws SQLException {
    super(inner);
    this.left = limit;
    for (long skipped = 0; skipped < offset && left > 0; skipped++) {
      control.check();
      left = inner.next() ? left : 0;
    }
    // SQLite types an expression by the row at hand, which must not be a skipped one.
    if (offset > 0 && left > 0) {
      ahead = inner.next();
      left = ahead ? left : 0;
    }
  }

  @Override
  public boolean next() throws SQLException {
    if (left > 0) {
      left--;
      boolean found = ahead || current.next();
      ahead = false;
      return found;
    }
    // A cursor that is left open would keep its shard's snapshot, which one database's would not.
    if (finalColumns == null && current instanceof ForwardingRows) {
      finalColumns = ColumnsMetaData.of(Rows.columnsOf(current.metaData()));
      current.close();
    }
    return false;
  }

  @Override
  public int width() throws SQLException {
    return finalColumns == null ? current.width() : finalColumns.getColumnCount();
  }

  @Override
  public ResultSetMetaData metaData() throws SQLException {
    return finalColumns != null
        ? finalColumns
        : new ColumnsMetaData(
            width(), column -> ColumnInfo.read(columns(), column), null, this::columns);
  }

  private ResultSetMetaData columns() throws SQLException {
    return finalColumns == null ? current.metaData() : finalColumns;
  }
}
