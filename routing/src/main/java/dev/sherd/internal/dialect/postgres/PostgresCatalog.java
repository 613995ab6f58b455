package dev.sherd.internal.dialect.postgres;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.dialect.SystemCatalog;
import dev.sherd.keygen.Ordered;
import java.util.Map;
import java.util.Objects;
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

  @Override
  public Map<String, String> describe(Column.Identity identity) {
    Sequence sequence = identity.sequence();
    Ordered order = sequence.order() instanceof Ordered ordered ? ordered : Ordered.FROM_ONE;
    boolean rises = order.increment() > 0;
    return Map.of(
        "is_identity",
        "YES",
        "identity_generation",
        identity.always() ? "ALWAYS" : "BY DEFAULT",
        "identity_start",
        Long.toString(Objects.requireNonNullElse(sequence.origin(), order.start())),
        "identity_increment",
        Long.toString(order.increment()),
        "identity_maximum",
        Long.toString(rises ? order.limit() : -1),
        "identity_minimum",
        Long.toString(rises ? 1 : order.limit()));
  }
}
