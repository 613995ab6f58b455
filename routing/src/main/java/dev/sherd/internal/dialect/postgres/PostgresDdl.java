package dev.sherd.internal.dialect.postgres;

import dev.sherd.internal.dialect.ConstraintKind;
import dev.sherd.internal.dialect.DdlDialect;
import dev.sherd.internal.dialect.DefaultNames;
import dev.sherd.internal.dialect.Dialect;
import java.util.List;
import java.util.Set;

/** PostgreSQL's DDL. It names constraints after their table, and indexes share a schema's names. */
record PostgresDdl(Dialect dialect) implements DdlDialect {

  @Override
  public boolean acceptsIdentity(String keyword, String serial) {
    return !keyword.startsWith("AUTO");
  }

  @Override
  public int identityBits(String type) {
    return dialect.positiveBits(type);
  }

  @Override
  public boolean isLargeObject(String type) {
    return type.matches("(?i)oid|lo|oid\\[]");
  }

  @Override
  public boolean hasSchemaWideName(ConstraintKind kind) {
    return kind.hasIndex();
  }

  @Override
  public String defaultName(
      String table, ConstraintKind kind, boolean inline, List<String> columns, Set<String> taken) {
    return switch (kind) {
      case PRIMARY -> DefaultNames.derive(table, List.of(), "pkey", taken);
      case UNIQUE -> DefaultNames.derive(table, columns, "key", taken);
      case FOREIGN -> DefaultNames.derive(table, columns, "fkey", taken);
      case CHECK -> DefaultNames.derive(table, columns, "check", taken);
      default -> DefaultNames.derive(table, columns, "excl", taken);
    };
  }

  @Override
  public String hiddenKeyName(String table) {
    return DefaultNames.derive(table, List.of(), "auto_id", Set.of());
  }

  @Override
  public List<String> commentOn(String object, String comment) {
    return List.of("COMMENT ON " + object + " IS " + dialect.syntax().quoteString(comment));
  }

  @Override
  public String createLike(String table, String source) {
    return "CREATE TABLE " + table + " (LIKE " + source + ")";
  }

  @Override
  public List<String> allowInserts(String table) {
    return List.of("GRANT INSERT ON " + table + " TO PUBLIC");
  }

  @Override
  public String cascade() {
    return " CASCADE";
  }

  @Override
  public String withoutValidation() {
    return " NOT VALID";
  }
}
