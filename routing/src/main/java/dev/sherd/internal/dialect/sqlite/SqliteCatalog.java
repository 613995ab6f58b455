package dev.sherd.internal.dialect.sqlite;

import dev.sherd.internal.dialect.SystemCatalog;
import org.jspecify.annotations.Nullable;

/** SQLite's schema table. */
final class SqliteCatalog implements SystemCatalog {

  @Override
  public @Nullable String nameColumns(String schema, String table) {
    return table.matches("sqlite_master|sqlite_schema") ? "tbl_name name" : null;
  }

  @Override
  public String namesUserObject(String column) {
    return "%1$s NOT GLOB '*__g[0-9]*' AND %1$s NOT GLOB 'sherd_guard_*' AND %1$s NOT IN ('%2$s')"
        .formatted(column, String.join("', '", OWN_TABLES));
  }
}
