package dev.sherd.internal.dialect.sqlite;

import dev.sherd.internal.dialect.DdlDialect;
import dev.sherd.internal.sql.Syntax;
import java.util.List;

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
}
