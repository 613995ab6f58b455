package dev.sherd.internal.dialect.mysql;

import dev.sherd.internal.dialect.ConstraintKind;
import dev.sherd.internal.dialect.DdlDialect;
import dev.sherd.internal.dialect.DefaultNames;
import dev.sherd.internal.dialect.Dialect;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The DDL of MariaDB and MySQL. Each statement commits at once, so a failed change is undone by
 * more DDL.
 */
record MySqlDdl(Dialect dialect, boolean needsKeys) implements DdlDialect, DdlDialect.UndoActions {
  /** The server names an unnamed foreign key with its table's name, this, and a number. */
  private static final String FOREIGN_KEY_INFIX = "_ibfk_";

  @Override
  public boolean acceptsIdentity(String keyword, String serial) {
    return keyword.equals("AUTO_INCREMENT") || (keyword.isEmpty() && serial.equals("serial"));
  }

  @Override
  public String serialType(String serial, String standard) {
    return serial.equals("serial") ? "bigint unsigned" : standard;
  }

  @Override
  public int identityBits(String type) {
    return Math.min(63, dialect.positiveBits(type) + (type.contains("unsigned") ? 1 : 0));
  }

  @Override
  public String unboundedVarchar() {
    return "varchar(255)";
  }

  @Override
  public String unicodeText() {
    return "text CHARACTER SET utf8mb4";
  }

  @Override
  public String bigintSample() {
    return Long.toString(Long.MAX_VALUE);
  }

  @Override
  public boolean hasSchemaWideName(ConstraintKind kind) {
    return !kind.hasIndex();
  }

  @Override
  public @Nullable String defaultName(
      String table, ConstraintKind kind, boolean inline, List<String> columns, Set<String> taken) {
    if (kind != ConstraintKind.FOREIGN || inline) {
      return null;
    }
    return IntStream.iterate(1, n -> n + 1)
        .mapToObj(n -> DefaultNames.shorten(table) + FOREIGN_KEY_INFIX + n)
        .filter(name -> !taken.contains(name))
        .findFirst()
        .orElseThrow();
  }

  @Override
  public String foreignKeyNameAfterRename(String key, String from, String to) {
    return key.replace(from + FOREIGN_KEY_INFIX, to + FOREIGN_KEY_INFIX);
  }

  @Override
  public String createLike(String table, String source) {
    return "CREATE TABLE " + table + " LIKE " + source;
  }

  @Override
  public String changeType(String column, String type) {
    return "MODIFY " + column + " " + type + " NULL";
  }

  @Override
  public String dropPrimaryKey(String name) {
    return "DROP PRIMARY KEY";
  }

  @Override
  public String dropForeignKey(String name) {
    return "DROP FOREIGN KEY " + name;
  }

  @Override
  public UndoActions undoActions() {
    return this;
  }

  @Override
  public String dropIndex(String name) {
    return "DROP INDEX " + name;
  }

  @Override
  public String restoreColumn(String name, String definition) {
    return "CHANGE COLUMN " + name + " " + definition;
  }

  @Override
  public String surrogateKey() {
    return needsKeys ? "sherd_surrogate bigint NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY" : "";
  }
}
