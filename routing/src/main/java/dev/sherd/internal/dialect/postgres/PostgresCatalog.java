package dev.sherd.internal.dialect.postgres;

import dev.sherd.internal.dialect.SystemCatalog;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's {@code pg_catalog} and {@code information_schema}. */
final class PostgresCatalog implements SystemCatalog {

  private static final Map<String, String> PG_CATALOG =
      Map.of(
          "pg_class",
          "relname",
          "pg_type",
          "typname",
          "pg_proc",
          "proname",
          "pg_trigger",
          "tgname",
          "pg_tables",
          "tablename",
          "pg_indexes",
          "tablename");

  @Override
  public @Nullable String nameColumns(String schema, String table) {
    return switch (schema) {
      case "information_schema" -> INFORMATION_SCHEMA.get(table);
      case "", "pg_catalog" -> PG_CATALOG.get(table);
      default -> null;
    };
  }

  @Override
  public String namesUserObject(String column) {
    return column + " !~ '" + OWN_OBJECTS + "'";
  }
}
