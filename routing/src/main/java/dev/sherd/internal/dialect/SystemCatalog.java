package dev.sherd.internal.dialect;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The tables in which a backend lists its objects, and how to leave Sherd's own out of them. */
public interface SystemCatalog {
  /** Sherd's bookkeeping tables, in order. */
  List<String> OWN_TABLES = Catalog.BOOKKEEPING.stream().sorted().toList();

  /**
   * A regular expression for Sherd's objects, with the index and array type that a table may bring.
   */
  String OWN_OBJECTS =
      "__g[0-9]+($|_)|^sherd_guard$|^sherd_stand_in_has_no_rows|^_?("
          + String.join("|", OWN_TABLES)
          + ")(_pkey)?$";

  /** {@link #nameColumns} for the standard's {@code information_schema}. */
  Map<String, String> INFORMATION_SCHEMA =
      Map.of(
          "tables",
          "table_name",
          "columns",
          "table_name column_name",
          "table_constraints",
          "table_name constraint_name",
          "key_column_usage",
          "table_name",
          "constraint_column_usage",
          "table_name",
          "triggers",
          "trigger_name",
          "routines",
          "routine_name",
          "sequences",
          "sequence_name");

  /**
   * The columns of a catalog table that name an object, with spaces between; null for any other
   * table.
   *
   * @param schema in lower case, like the table; empty if the statement gives none
   */
  @Nullable String nameColumns(String schema, String table);

  /** A condition that is true unless the column names one of Sherd's objects. */
  String namesUserObject(String column);

  /** What {@code information_schema.columns} says of such a column, by the name of each field. */
  default Map<String, String> describe(ObjectName table, String column, Column.Identity identity) {
    return Map.of();
  }

  /** The row that {@code information_schema.sequences} lacks for such a column, as a query. */
  default @Nullable String sequenceRow(ObjectName table, Column column, Column.Identity identity) {
    return null;
  }
}
