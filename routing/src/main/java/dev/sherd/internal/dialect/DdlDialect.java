package dev.sherd.internal.dialect;

import dev.sherd.internal.catalog.Table;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How one backend spells and names things in DDL. The defaults are standard SQL. Names that are
 * passed in are quoted already, unless a method returns a name.
 */
public interface DdlDialect {
  /**
   * Whether the backend itself accepts this declaration of an identity column.
   *
   * @param keyword the word that starts it, such as GENERATED; empty if only the type says so
   * @param serial the type in lower case if it is SERIAL or one of its kin; otherwise empty
   */
  boolean acceptsIdentity(String keyword, String serial);

  /** The integer type behind a SERIAL type, given the one that PostgreSQL would use. */
  default String serialType(String serial, String standard) {
    return standard;
  }

  /** The bits of the largest key that an ordered identity column of this type takes. */
  int identityBits(String type);

  /** What to write for a {@code varchar} with no length; null if that is valid as it is. */
  default @Nullable String unboundedVarchar() {
    return null;
  }

  /** A type for any text, whatever the database's character set. */
  default String unicodeText() {
    return "text";
  }

  /** An expression from which CREATE TABLE ... AS makes a {@code bigint} column. */
  default String bigintSample() {
    return "CAST(NULL AS bigint)";
  }

  /** Whether a column of this type points at a large object, which lies outside its table. */
  default boolean isLargeObject(String type) {
    return false;
  }

  /** System columns that Sherd's own statements use, and that a table therefore must not hide. */
  default List<String> reservedColumns() {
    return List.of();
  }

  /** Whether two tables of one schema cannot both have a constraint of this kind and name. */
  default boolean hasSchemaWideName(ConstraintKind kind) {
    return false;
  }

  /**
   * The name that the backend gives an unnamed constraint; null unless that includes the table's.
   *
   * @param inline whether it is declared within its column
   */
  default @Nullable String defaultName(
      String table, ConstraintKind kind, boolean inline, List<String> columns, Set<String> taken) {
    return null;
  }

  /** The name of the primary key on the column that Sherd adds; empty if it needs none. */
  default String hiddenKeyName(String table) {
    return "";
  }

  /** The name that a foreign key has once its table is renamed. */
  default String foreignKeyNameAfterRename(String key, String from, String to) {
    return key;
  }

  /**
   * The statements that set a comment, if it is not part of CREATE TABLE and the backend keeps it.
   *
   * @param object such as {@code TABLE t}
   */
  default List<String> commentOn(String object, String comment) {
    return List.of();
  }

  /** Creates an empty table with another's columns; null if the backend has no such statement. */
  default @Nullable String createLike(String table, String source) {
    return null;
  }

  /** The statements that let every user insert into a table of Sherd's. */
  default List<String> allowInserts(String table) {
    return List.of();
  }

  /** What makes DROP and TRUNCATE reach dependent objects, after a space; empty if nothing does. */
  default String cascade() {
    return "";
  }

  /** What keeps a new foreign key from being checked against the present rows, after a space. */
  default String withoutValidation() {
    return "";
  }

  /** The ALTER TABLE action that gives a nullable column another type. */
  default String changeType(String column, String type) {
    return "ALTER " + column + " TYPE " + type;
  }

  /** The ALTER TABLE action that drops the primary key of this name. */
  default String dropPrimaryKey(String name) {
    return "DROP CONSTRAINT " + name;
  }

  /** The ALTER TABLE action that drops a foreign key. */
  default String dropForeignKey(String name) {
    return "DROP CONSTRAINT " + name;
  }

  /** Null where a rollback undoes DDL. */
  default @Nullable UndoActions undoActions() {
    return null;
  }

  /** Null where ALTER TABLE can add and drop foreign keys. */
  default @Nullable DefinitionEditor definitionEditor() {
    return null;
  }

  /** ALTER TABLE actions that reverse others, for a backend on which DDL commits at once. */
  interface UndoActions {
    String dropIndex(String name);

    /** Gives a column its former name and definition. */
    String restoreColumn(String name, String definition);
  }

  /** Changes a table's foreign keys by replacing the CREATE TABLE that the backend has stored. */
  interface DefinitionEditor {
    /** The statements that do so, for the table's unquoted name. */
    List<String> replace(String table, String createStatement);

    /** The statements that give each partition the definition of its base. Null if they cannot. */
    @Nullable List<String> copyToPartitions(Table table);
  }

  /**
   * A column for those of Sherd's tables that have no key, where the server demands one; or empty.
   */
  default String surrogateKey() {
    return "";
  }

  /** The definitions of a table of Sherd's, with {@link #surrogateKey} if they have no other. */
  default String keyed(String columns) {
    return surrogateKey().isEmpty() || columns.contains("PRIMARY KEY")
        ? columns
        : columns + ", " + surrogateKey();
  }
}
