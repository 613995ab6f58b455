package dev.sherd.internal.result;

import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Objects;

/**
 * What ResultSetMetaData tells of one column.
 *
 * @param nullable one of ResultSetMetaData's {@code columnNoNulls} and its siblings
 */
public record ColumnInfo(
    String label,
    String name,
    String table,
    String schema,
    String catalog,
    int type,
    String typeName,
    String className,
    int precision,
    int scale,
    int displaySize,
    int nullable,
    boolean autoIncrement,
    boolean signed,
    boolean caseSensitive) {

  /** A column that belongs to no table. */
  public static ColumnInfo of(String label, int type, String typeName, Class<?> javaType) {
    boolean number = Number.class.isAssignableFrom(javaType);
    return new ColumnInfo(
        label,
        label,
        "",
        "",
        "",
        type,
        typeName,
        javaType.getName(),
        number ? 19 : 0,
        0,
        number ? 20 : 255,
        ResultSetMetaData.columnNullableUnknown,
        false,
        number,
        !number);
  }

  public static ColumnInfo text(String label) {
    return of(label, Types.VARCHAR, "VARCHAR", String.class);
  }

  public static ColumnInfo bigint(String label) {
    return of(label, Types.BIGINT, "BIGINT", Long.class);
  }

  public static ColumnInfo read(ResultSetMetaData source, int column) throws SQLException {
    // Each of its getters would read the whole column from the source behind it.
    if (source instanceof ColumnsMetaData ours) {
      return ours.info(column);
    }
    return new ColumnInfo(
        source.getColumnLabel(column),
        source.getColumnName(column),
        Objects.requireNonNullElse(source.getTableName(column), ""),
        Objects.requireNonNullElse(source.getSchemaName(column), ""),
        Objects.requireNonNullElse(source.getCatalogName(column), ""),
        source.getColumnType(column),
        source.getColumnTypeName(column),
        source.getColumnClassName(column),
        source.getPrecision(column),
        source.getScale(column),
        source.getColumnDisplaySize(column),
        source.isNullable(column),
        source.isAutoIncrement(column),
        source.isSigned(column),
        source.isCaseSensitive(column));
  }

  /** This column's names and origin, with the type of another. */
  public ColumnInfo withTypeOf(ColumnInfo other) {
    return new ColumnInfo(
        label,
        name,
        table,
        schema,
        catalog,
        other.type,
        other.typeName,
        other.className,
        other.precision,
        other.scale,
        other.displaySize,
        nullable,
        autoIncrement,
        other.signed,
        other.caseSensitive);
  }

  public ColumnInfo inTable(String logicalTable, boolean generated) {
    return new ColumnInfo(
        label,
        name,
        logicalTable,
        schema,
        catalog,
        type,
        typeName,
        className,
        precision,
        scale,
        displaySize,
        nullable,
        generated,
        signed,
        caseSensitive);
  }
}
