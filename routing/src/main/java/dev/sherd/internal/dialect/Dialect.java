package dev.sherd.internal.dialect;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One backend's SQL, as far as planning depends on it. Immutable. */
public interface Dialect {
  /** A behaviour that some backends have. */
  enum Trait {
    /** Values carry their own types, so one date column can hold both text and numbers. */
    DYNAMIC_TYPES,
    /** A grouped query may name any column, and takes it from some row of the group. */
    BARE_COLUMNS,
    /** Inside an expression an average keeps digits that a quotient does not. */
    AVERAGES_KEEP_DIGITS,
    /** A statement can name a temporary table only once. */
    READS_SCRATCH_ONCE,
    /** A column of the catalog is labelled as it was typed, unless a subquery stands between. */
    CATALOG_LABELS_AS_TYPED,
    /** IS NULL also looks for a zero date, which is an error where it is pushed into a union. */
    NULL_MATCHES_ZERO_DATE,
    /** REPLACE may update the old row in place, and then applies no action of a foreign key. */
    REPLACE_MAY_UPDATE,
    NULLS_SORT_LAST,
    /** NULL for an identity column asks for a key, and an explicit key advances the counter. */
    AUTO_INCREMENT,
    /** So does 0. */
    ZERO_ASKS_FOR_KEY,
    /** An assignment sees the ones before it in the same SET. */
    SEQUENTIAL_ASSIGNMENTS,
    INSERT_RETURNING,
    /** An INSERT with no column list may give fewer values than there are columns. */
    SHORT_ROWS,
    /** Generated keys are the whole row unless columns are named. */
    KEYS_ARE_WHOLE_ROWS,
    /** A column with no alias is labelled with its expression's text. */
    LABELS_ARE_TEXT,
    ROW_LOCKS,
    /** Index names are unique in a schema, not only in a table. */
    SCHEMA_WIDE_INDEX_NAMES,
    /** The backend names unnamed constraints after their table. */
    DERIVED_CONSTRAINT_NAMES,
    /** COMMENT is part of CREATE TABLE. */
    INLINE_COMMENTS,
    /** COMMENT ON is a statement. */
    COMMENT_STATEMENTS,
    /** KEY and INDEX can stand among a table's columns. */
    INLINE_INDEXES,
    /** {@code varchar} must have a length. */
    VARCHAR_NEEDS_LENGTH,
    /** A column of type INTEGER that is the whole primary key is an identity column. */
    ROWID_ALIAS,
    /** It has MERGE, and a WITH can write. */
    COMPOUND_WRITES,
    /** A Blob or Clob is stored apart from its row, in the database that it was bound on. */
    LARGE_OBJECTS,
    SEQUENCES,
    SCHEMAS
  }

  Syntax syntax();

  boolean has(Trait trait);

  ValueType valueType(Column column);

  /** The type of {@code date(x)}. */
  ValueType dateType();

  /** The canonical form of a value that belongs to no column, for SHERD_TOKEN. */
  @Nullable Object canonical(Argument argument, Evaluator backend) throws SQLException;

  /** {@link FunctionKind#UNKNOWN} for a function that is not built in. */
  FunctionKind functionKind(Expr.Call call);

  /**
   * Returns null for an aggregate that needs all its rows in one place.
   *
   * @param call writes a call of the given function on the aggregate's arguments, with its FILTER
   */
  @Nullable AggregateSplit split(String function, AggregateCall call);

  /** Writes calls over one aggregate's arguments. */
  @FunctionalInterface
  interface AggregateCall {
    /**
     * The text of one call.
     *
     * @param suffix text to follow the argument, which is then put in parentheses; may be empty
     */
    String write(String function, String suffix);
  }

  /** The SQL that stands for a fetched value; it holds one {@code ?}. */
  default String placeholder(Argument.Fetched value) {
    return "?";
  }

  /**
   * A condition that is true where a column holds the given value, NULL included.
   *
   * @param exactly whether values that only the collation calls equal must differ
   */
  String sameValue(Column column, String value, boolean exactly);

  /**
   * A marker for a parent's value, with which a child's column compares as their foreign key does.
   */
  default String parentValue(Column child, Column parent, Argument value) {
    return "?";
  }

  /** An expression that fetches a stored column with all its digits. */
  default String lossless(Column column, String reference) {
    return reference;
  }

  /**
   * What keeps a subquery apart, where an aggregate would stop a join from entering a UNION ALL.
   */
  default String unionFence() {
    return "";
  }

  /**
   * A parameter that means just what the literal does, so that a statement can be reused; or else
   * the literal.
   */
  default Argument asParameter(Argument.Literal literal) {
    return literal;
  }

  /** Some value, from which a column takes the type {@code text} or {@code bigint}. */
  default String sampleOf(String type) {
    return "CAST(NULL AS " + type + ")";
  }

  /** What makes a query lock its rows, with a space before it; empty where rows have no locks. */
  default String lock(RowLock strength) {
    return "";
  }

  /** Why rows are locked. */
  enum RowLock {
    /** So that they stay, with their keys. */
    KEEP,
    UPDATE,
    DELETE
  }

  /** A DELETE of at most one of the rows that match. */
  String deleteOne(String table, String condition);

  /** Columns that every table has without declaring them, and that mean nothing across shards. */
  Set<String> systemColumns();

  /** Whether this qualifier names the database that the connection is in. */
  boolean isOwnDatabase(String qualifier);

  /** Whether a number stored in a date column counts seconds, not milliseconds. */
  default boolean datesInSeconds() {
    return false;
  }

  /** 31 or 63: the bits of a positive value of an integer type. Fewer for small types. */
  int positiveBits(String type);

  /** The most arguments that one statement may carry. */
  default int mostArguments() {
    return 32_000;
  }
}
