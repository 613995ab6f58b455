package dev.sherd.internal.dialect.mysql;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.dialect.SystemCatalog;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The {@code information_schema} of MariaDB and MySQL. */
final class MySqlCatalog implements SystemCatalog {

  private static final Map<String, String> EXTENSIONS =
      Map.of(
          "statistics", "table_name",
          "partitions", "table_name",
          "referential_constraints", "table_name referenced_table_name",
          "key_column_usage", "table_name referenced_table_name");

  @Override
  public @Nullable String nameColumns(String schema, String table) {
    return schema.equals("information_schema") && !table.equals("sequences")
        ? EXTENSIONS.getOrDefault(table, INFORMATION_SCHEMA.get(table))
        : null;
  }

  @Override
  public String namesUserObject(String column) {
    return "(" + column + " REGEXP '" + OWN_OBJECTS + "') IS NOT TRUE";
  }

  @Override
  public Map<String, String> describe(ObjectName table, String column, Column.Identity identity) {
    return Map.of("extra", "auto_increment");
  }
}
