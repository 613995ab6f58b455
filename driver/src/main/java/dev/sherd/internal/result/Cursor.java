package dev.sherd.internal.result;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;

/**
 * Rows pulled one at a time. Values are read from the backend's own result set wherever there is
 * one, so every getter converts as the backend's driver does.
 */
public interface Cursor extends AutoCloseable {
  boolean next() throws SQLException;

  /**
   * The result set that holds this column of the current row, at the same index. It may have more
   * columns than this cursor shows. Valid only after {@link #next} returned true.
   */
  ResultSet holder(int column) throws SQLException;

  /** The number of columns that the application sees. */
  int width() throws SQLException;

  /** Logical names only, and {@link #width} columns. */
  ResultSetMetaData metaData() throws SQLException;

  /** The first column with this label, in any case, if that is quick to tell; otherwise 0. */
  default int findColumn(String label) {
    return 0;
  }

  /** Safe to call twice. */
  @Override
  void close() throws SQLException;
}
