package dev.sherd.internal.exec;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.sql.Argument;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A cursor whose values can also be taken out, to be sent to a shard or a scratch table. */
public interface Rows extends Cursor {
  /** A column of the current row, counted from 1. */
  Argument.Fetched fetch(int column) throws SQLException;

  default Argument.Fetched[] fetchRow() throws SQLException {
    Argument.Fetched[] row = new Argument.Fetched[width()];
    for (int i = 0; i < row.length; i++) {
      row[i] = fetch(i + 1);
    }
    return row;
  }

  default List<Argument.Fetched[]> fetchAll() throws SQLException {
    List<Argument.Fetched[]> all = new ArrayList<>();
    while (next()) {
      all.add(fetchRow());
    }
    return all;
  }

  /** The backend's name for each column's type, where values do not carry their own. */
  default List<String> typeNames() throws SQLException {
    return List.of();
  }

  /** Closes all, even if one fails. */
  static void closeAll(Collection<? extends @Nullable Rows> all) {
    all.forEach(Jdbc::discard);
  }

  /** Copies metadata, so that it outlives its cursor. */
  static List<ColumnInfo> columnsOf(ResultSetMetaData metaData) throws SQLException {
    List<ColumnInfo> columns = new ArrayList<>();
    for (int column = 1; column <= metaData.getColumnCount(); column++) {
      columns.add(ColumnInfo.read(metaData, column));
    }
    return columns;
  }
}
