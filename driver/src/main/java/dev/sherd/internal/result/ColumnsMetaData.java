package dev.sherd.internal.result;

import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.sql.SqlState;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** ResultSetMetaData over {@link ColumnInfo}s, which are asked for only when a getter needs one. */
public final class ColumnsMetaData extends SelfWrapper implements ResultSetMetaData {
  /** Called at each getter, with an index that is in range. */
  @FunctionalInterface
  public interface ColumnSource {
    ColumnInfo column(int oneBased) throws SQLException;
  }

  private final int width;
  private final ColumnSource source;
  private final @Nullable ResultSetMetaData labels;
  private final @Nullable SqlWork<ResultSetMetaData> types;

  public ColumnsMetaData(int width, ColumnSource source) {
    this(width, source, null);
  }

  /**
   * Takes labels and names from {@code labels}: ORMs ask only for these, and the rest is costly.
   */
  public ColumnsMetaData(int width, ColumnSource source, @Nullable ResultSetMetaData labels) {
    this(width, source, labels, null);
  }

  /** Also takes the types from elsewhere: MyBatis asks for each column's with every result. */
  public ColumnsMetaData(
      int width,
      ColumnSource source,
      @Nullable ResultSetMetaData labels,
      @Nullable SqlWork<ResultSetMetaData> types) {
    this.types = types;
    this.width = width;
    this.source = source;
    this.labels = labels;
  }

  public static ColumnsMetaData of(List<ColumnInfo> columns) {
    List<ColumnInfo> copy = List.copyOf(columns);
    return new ColumnsMetaData(copy.size(), column -> copy.get(column - 1));
  }

  /** Returns {@code column} if a result of this width has it. */
  public static int checkIndex(int column, int width) throws SQLException {
    if (column < 1 || column > width) {
      throw SqlState.BAD_INDEX.error(
          "There is no column " + column + ": the result has " + width + ", counted from 1.");
    }
    return column;
  }

  ColumnInfo info(int column) throws SQLException {
    return source.column(checkIndex(column, width));
  }

  @Override
  public int getColumnCount() {
    return width;
  }

  @Override
  public String getColumnLabel(int column) throws SQLException {
    return labels == null ? info(column).label() : labels.getColumnLabel(checkIndex(column, width));
  }

  @Override
  public String getColumnName(int column) throws SQLException {
    return labels == null ? info(column).name() : labels.getColumnName(checkIndex(column, width));
  }

  @Override
  public String getTableName(int column) throws SQLException {
    return info(column).table();
  }

  @Override
  public String getSchemaName(int column) throws SQLException {
    return info(column).schema();
  }

  @Override
  public String getCatalogName(int column) throws SQLException {
    return info(column).catalog();
  }

  @Override
  public int getColumnType(int column) throws SQLException {
    return types == null
        ? info(column).type()
        : types.run().getColumnType(checkIndex(column, width));
  }

  @Override
  public String getColumnTypeName(int column) throws SQLException {
    return types == null
        ? info(column).typeName()
        : types.run().getColumnTypeName(checkIndex(column, width));
  }

  @Override
  public String getColumnClassName(int column) throws SQLException {
    return types == null
        ? info(column).className()
        : types.run().getColumnClassName(checkIndex(column, width));
  }

  @Override
  public int getPrecision(int column) throws SQLException {
    return info(column).precision();
  }

  @Override
  public int getScale(int column) throws SQLException {
    return info(column).scale();
  }

  @Override
  public int getColumnDisplaySize(int column) throws SQLException {
    return info(column).displaySize();
  }

  @Override
  public int isNullable(int column) throws SQLException {
    return info(column).nullable();
  }

  @Override
  public boolean isAutoIncrement(int column) throws SQLException {
    return info(column).autoIncrement();
  }

  @Override
  public boolean isSigned(int column) throws SQLException {
    return info(column).signed();
  }

  @Override
  public boolean isCaseSensitive(int column) throws SQLException {
    return info(column).caseSensitive();
  }

  @Override
  public boolean isSearchable(int column) throws SQLException {
    checkIndex(column, width);
    return true;
  }

  @Override
  public boolean isCurrency(int column) throws SQLException {
    checkIndex(column, width);
    return false;
  }

  @Override
  public boolean isReadOnly(int column) throws SQLException {
    checkIndex(column, width);
    return true;
  }

  @Override
  public boolean isWritable(int column) throws SQLException {
    checkIndex(column, width);
    return false;
  }

  @Override
  public boolean isDefinitelyWritable(int column) throws SQLException {
    checkIndex(column, width);
    return false;
  }
}
