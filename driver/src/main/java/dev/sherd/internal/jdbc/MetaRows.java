package dev.sherd.internal.jdbc;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ValuesCursor;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A shard's metadata result, copied into memory without the rows about Sherd's own objects. */
final class MetaRows {
  /** The columns of JDBC's metadata results that name an object which Sherd may have made. */
  private static final Set<String> OBJECT_NAMES =
      Set.of(
          "TABLE_NAME",
          "PKTABLE_NAME",
          "FKTABLE_NAME",
          "SUPERTABLE_NAME",
          "FUNCTION_NAME",
          "PROCEDURE_NAME");

  /** sqlite-jdbc lists the index behind a table's key as a system table. */
  private static final Pattern KEY_INDEX = Pattern.compile("sqlite_autoindex_(.+)_[0-9]+");

  private final List<ColumnInfo> columns;
  private final List<Row> rows = new ArrayList<>();

  /** One row, whose values go by JDBC's labels. */
  final class Row {
    private final @Nullable Object[] values;

    private Row(@Nullable Object[] values) {
      this.values = values;
    }

    @Nullable String text(String label) {
      int index = indexOf(label);
      Object value = index < 0 ? null : values[index];
      return value == null ? null : value.toString();
    }

    String name(String label) {
      return Objects.requireNonNullElse(text(label), "");
    }

    void set(String label, @Nullable Object value) {
      values[indexOf(label)] = value;
    }
  }

  private MetaRows(List<ColumnInfo> columns) {
    this.columns = columns;
  }

  /** Reads the result to its end and closes it. */
  static MetaRows readVisible(ResultSet source) throws SQLException {
    try (source) {
      ResultSetMetaData metaData = source.getMetaData();
      List<ColumnInfo> columns = new ArrayList<>();
      for (int column = 1; column <= metaData.getColumnCount(); column++) {
        columns.add(ColumnInfo.read(metaData, column));
      }
      MetaRows copy = new MetaRows(columns);
      while (source.next()) {
        @Nullable Object[] values = new Object[columns.size()];
        for (int i = 0; i < values.length; i++) {
          values[i] = source.getObject(i + 1);
        }
        copy.rows.add(copy.new Row(values));
      }
      copy.rows.removeIf(
          row -> OBJECT_NAMES.stream().map(row::text).anyMatch(MetaRows::isInternal));
      copy.rows.removeIf(row -> Column.AUTO_ID.equals(row.text("COLUMN_NAME")));
      return copy;
    }
  }

  private static boolean isInternal(@Nullable String name) {
    if (name == null) {
      return false;
    }
    Matcher index = KEY_INDEX.matcher(name);
    return Catalog.isInternalName(index.matches() ? index.group(1) : name);
  }

  /** Adds a row of NULLs. */
  Row add() {
    rows.add(new Row(new Object[columns.size()]));
    return rows.get(rows.size() - 1);
  }

  /** The live list. Rows that are added must come from a result of the same JDBC method. */
  List<Row> rows() {
    return rows;
  }

  ResultSet toResultSet() {
    List<@Nullable Object[]> values = new ArrayList<>();
    rows.forEach(row -> values.add(row.values));
    return CursorResultSet.ofMetaData(new ValuesCursor(columns, values));
  }

  private int indexOf(String label) {
    for (int i = 0; i < columns.size(); i++) {
      if (columns.get(i).label().equalsIgnoreCase(label)) {
        return i;
      }
    }
    return -1;
  }
}
