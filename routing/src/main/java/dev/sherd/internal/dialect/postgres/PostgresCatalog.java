package dev.sherd.internal.dialect.postgres;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.IdentitySequences;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.dialect.SystemCatalog;
import dev.sherd.keygen.Ordered;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
  public Map<String, String> describe(ObjectName table, String column, Column.Identity identity) {
    if (!identity.serial()) {
      return options(identity);
    }
    String name =
        Stream.of(table.schema(), IdentitySequences.name(table, column))
            .skip(table.schema().equals("public") ? 1 : 0)
            .map(
                part ->
                    part.matches("[a-z_][a-z0-9_]*")
                        ? part
                        : PostgresDialect.SYNTAX.quoteName(part))
            .collect(Collectors.joining("."));
    return Map.of(
        "column_default", "nextval(" + PostgresDialect.SYNTAX.quoteString(name) + "::regclass)");
  }

  @Override
  public @Nullable String sequenceRow(ObjectName table, Column column, Column.Identity identity) {
    if (!identity.serial()) {
      return null;
    }
    Map<String, String> options = options(identity);
    String bits =
        column.type().equals("smallint") ? "16" : column.type().equals("integer") ? "32" : "64";
    return Stream.of(
            table.schema(),
            IdentitySequences.name(table, column.name()),
            column.type(),
            bits,
            "2",
            "0",
            options.get("identity_start"),
            options.get("identity_minimum"),
            options.get("identity_maximum"),
            options.get("identity_increment"),
            "NO")
        .map(PostgresDialect.SYNTAX::quoteString)
        .collect(Collectors.joining(", ", "SELECT current_database(), ", ""));
  }

  private static Map<String, String> options(Column.Identity identity) {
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
