package dev.sherd.internal.dialect.sqlite;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.DdlDialect;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Syntax;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** SQLite's DDL. Its constraints have no names that matter, and ALTER TABLE cannot change them. */
record SqliteDdl(Syntax syntax) implements DdlDialect, DdlDialect.DefinitionEditor {

  @Override
  public boolean acceptsIdentity(String keyword, String serial) {
    return serial.isEmpty() && (keyword.isEmpty() || keyword.equals("AUTOINCREMENT"));
  }

  /** Every integer column holds 64 bits, whatever its declared type. */
  @Override
  public int identityBits(String type) {
    return 63;
  }

  /** {@link SqliteDialect#deleteOne} finds a row by it. */
  @Override
  public List<String> reservedColumns() {
    return List.of("_rowid_");
  }

  @Override
  public DefinitionEditor definitionEditor() {
    return this;
  }

  /** SQLite's documented way to change constraints without copying the table. */
  @Override
  public List<String> replace(String table, String createStatement) {
    return List.of(
        "PRAGMA writable_schema = ON",
        "UPDATE sqlite_master SET sql = "
            + syntax.quoteString(createStatement)
            + " WHERE type = 'table' AND name = "
            + syntax.quoteString(table)
            + " COLLATE NOCASE",
        "PRAGMA writable_schema = RESET");
  }

  /**
   * Each ALTER TABLE reads the whole schema again, so one for each partition takes quadratic time.
   */
  @Override
  public @Nullable List<String> copyToPartitions(Table table) {
    String base = table.base().name();
    PartitionId longest =
        table.partitioning() != null && table.partitioning().grain() != null
            ? PartitionId.of(99_991_231)
            : new PartitionId(0, "Of the longest kind");
    if (base.contains("(") || !table.physical(longest).name().startsWith(base + "__p")) {
      return null;
    }
    return List.of(
        "PRAGMA writable_schema = ON",
        ("UPDATE sqlite_master SET sql = substr(sql, 1, instr(sql, '(') - 1) || (SELECT substr(sql, instr(sql, '(')) FROM sqlite_master WHERE type = 'table' AND name = %s)"
                + " WHERE type = 'table' AND name IN (SELECT %s || label FROM sherd_partition WHERE table_id = %d)")
            .formatted(syntax.quoteString(base), syntax.quoteString(base + "__p"), table.id()),
        "PRAGMA writable_schema = RESET");
  }
}
