package dev.sherd.internal.catalog;

import dev.sherd.internal.sql.Syntax;
import org.jspecify.annotations.Nullable;

/**
 * A column as the backend reports it, with what Sherd adds.
 *
 * @param collation empty where the type has none
 * @param defaultSql the default's expression; Sherd evaluates it if {@code filled}
 * @param computed whether the backend computes it from other columns
 * @param filled whether the default calls one of Sherd's functions
 */
public record Column(
    String name,
    String type,
    String collation,
    boolean nullable,
    @Nullable String defaultSql,
    boolean computed,
    boolean filled,
    @Nullable Identity identity,
    @Nullable String comment) {

  /** The key column that Sherd adds to a table with neither a primary key nor a clause. */
  public static final String AUTO_ID = "__adb_auto_id__";

  /** Follows the type of a column that {@code *} and an INSERT with no list leave out. */
  public static final String INVISIBLE = " /* invisible */";

  /** Follows the type of a column that each change of its row sets to the current time. */
  public static final String UPDATES_ITSELF = " /* on update */";

  /**
   * How Sherd fills an identity column.
   *
   * @param always whether an explicit value is refused
   */
  public record Identity(Sequence sequence, boolean always, boolean serial) {
    public Identity(Sequence sequence, boolean always) {
      this(sequence, always, false);
    }

    public Identity with(Sequence other) {
      return new Identity(other, always, serial);
    }

    /** PostgreSQL's catalog shows a SERIAL as a default and a sequence, and not as an identity. */
    public Identity asSerial(boolean declared) {
      return new Identity(sequence, always, declared);
    }
  }

  public static Column of(String name, String type, String collation) {
    return new Column(name, type, collation, true, null, false, false, null, null);
  }

  /** The type as DDL declares it, with its collation. */
  public String declaredType(Syntax syntax) {
    return type + (collation.isEmpty() ? "" : " COLLATE " + syntax.quoteName(collation));
  }

  public boolean hidden() {
    return name.equals(AUTO_ID);
  }

  public boolean visible() {
    return !hidden() && !type.contains(INVISIBLE);
  }

  /** Whether Sherd supplies the value when an INSERT does not. */
  public boolean generated() {
    return filled || identity != null;
  }

  public Column withIdentity(@Nullable Identity other) {
    return new Column(
        name, type, collation, nullable, defaultSql, computed, filled, other, comment);
  }

  /** With a default for Sherd to evaluate, or without one. */
  public Column withFilledDefault(@Nullable String sql) {
    String kept = filled ? null : defaultSql;
    return new Column(
        name,
        type,
        collation,
        nullable,
        sql == null ? kept : sql,
        computed,
        sql != null,
        identity,
        comment);
  }

  public Column withComment(@Nullable String text) {
    return new Column(
        name, type, collation, nullable, defaultSql, computed, filled, identity, text);
  }

  /** This column, with all that only Sherd knows taken from another. */
  public Column withAdditionsOf(Column other) {
    return withIdentity(other.identity)
        .withFilledDefault(other.filled ? other.defaultSql : null)
        .withComment(other.comment);
  }
}
