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
  /**
   * One behaviour that some backends have. Test a trait only for what its comment says, never to
   * tell which backend this is; add another if none fits.
   */
  enum Trait {
    /**
     * A column can hold values of any type, so there is no date type, and one date column can hold
     * both text and numbers.
     */
    DYNAMIC_TYPES,
    /**
     * An expression carries an affinity and a collation, which decide how it compares and which its
     * value alone lacks.
     */
    TYPE_AFFINITY,
    /** A fetched value that is sent back as a parameter compares just as its expression did. */
    VALUES_COMPARE_AS_EXPRESSIONS,
    /** A JSON function marks its result for the next one, and a table does not keep the mark. */
    JSON_SUBTYPES,
    /** LIKE ignores the case of ASCII letters, whatever the collation. */
    LIKE_IGNORES_ASCII_CASE,
    /** NULL sorts after every value. */
    NULLS_SORT_LAST,
    /** IS NULL also looks for a zero date, which is an error where it is pushed into a union. */
    NULL_MATCHES_ZERO_DATE,
    /** A grouped query may name any column, and takes it from some row of the group. */
    BARE_COLUMNS,
    /** Inside an expression an average keeps digits that a quotient does not. */
    AVERAGES_KEEP_DIGITS,
    /** The ORDER BY of a UNION may name a column by repeating an arm's expression. */
    COMPOUND_ORDER_BY_EXPRESSIONS,
    /** A statement can name a temporary table only once. */
    READS_SCRATCH_ONCE,
    /** A query can lock its rows. */
    ROW_LOCKS,
    /** A locking read locks the rows that it scans, and not only those that it returns. */
    LOCKS_SCANNED_ROWS,
    /** A column with no alias is labelled with its expression's text. */
    LABELS_ARE_TEXT,
    /** A result column's label can have any length. */
    UNLIMITED_LABELS,
    /** A column of the catalog is labelled as it was typed, unless a subquery stands between. */
    CATALOG_LABELS_AS_TYPED,
    /** An INSERT with no column list may give fewer values than there are columns. */
    SHORT_ROWS,
    /** An INSERT with no column list gives no value for a generated column. */
    ROWS_OMIT_GENERATED_COLUMNS,
    /** An INSERT can have a RETURNING clause. */
    INSERT_RETURNING,
    /** An assignment sees the ones before it in the same SET. */
    SEQUENTIAL_ASSIGNMENTS,
    /**
     * UPDATE OR REPLACE and OR IGNORE resolve each row's conflict with the rows as they then are.
     */
    UPDATE_CONFLICT_CLAUSES,
    /** IGNORE skips a row whose change would break a foreign key. */
    IGNORE_SKIPS_FOREIGN_KEY_ERRORS,
    /** REPLACE may update the old row in place, and then applies no action of a foreign key. */
    REPLACE_MAY_UPDATE,
    /** REPLACE stores a NOT NULL column's default in place of a NULL. */
    REPLACE_DEFAULTS_NULLS,
    /** It has MERGE, and a CTE can write. */
    COMPOUND_WRITES,
    /** CURRENT_TIMESTAMP is the same in all statements of a transaction. */
    TRANSACTIONS_STOP_THE_CLOCK,
    /** Two expressions with parameters are never the same, even if their values are. */
    MATCHES_NO_PARAMETERS,
    /** A column that USING merges has the common type of its two sides. */
    USING_CONVERTS,
    /** NULL for an identity column asks for a key, and an explicit key advances the counter. */
    AUTO_INCREMENT,
    /** 0 for an identity column asks for a key. */
    ZERO_ASKS_FOR_KEY,
    /** A column of type INTEGER that is the whole primary key is an identity column. */
    ROWID_ALIAS,
    /** Generated keys are the whole row unless columns are named. */
    KEYS_ARE_WHOLE_ROWS,
    /** Only RETURNING tells the key of a row that an upsert updated, or whose key was given. */
    KEPT_KEY_NEEDS_RETURNING,
    /** A Blob or Clob is stored apart from its row, in the database that it was bound on. */
    LARGE_OBJECTS,
    /** It has CREATE SEQUENCE. */
    SEQUENCES,
    /** An identity column has a sequence, named {@code table_column_seq}. */
    IDENTITY_SEQUENCES,
    /** A database holds schemas, so a full name has three parts. */
    SCHEMAS,
    /** Index names are unique in a schema, not only in a table. */
    SCHEMA_WIDE_INDEX_NAMES,
    /** COMMENT is part of CREATE TABLE and ALTER TABLE. */
    INLINE_COMMENTS,
    /** KEY and INDEX can stand among a table's columns, and ALTER TABLE can drop an index. */
    INLINE_INDEXES,
    /** A column can say ON UPDATE, and then changes with its row. */
    ON_UPDATE_COLUMNS,
    /** ALTER TABLE can set and drop a column's default. */
    ALTERS_DEFAULTS,
    /** ALTER TABLE can make an existing column an identity column. */
    ALTER_ADDS_IDENTITY,
    /** Dropping any column also drops the checks that name no column. */
    DROP_COLUMN_DROPS_CHECKS,
    /**
     * A locking search for children locks every row that it scans, so a foreign key needs an index.
     */
    FOREIGN_KEYS_NEED_INDEXES,
    /** Dropping or emptying a table deletes its rows, with the actions of foreign keys. */
    EMPTIES_TABLES_BY_DELETE,
    /** TRUNCATE refuses a parent table even while foreign keys are turned off. */
    TRUNCATE_ALWAYS_CHECKS_CHILDREN,
    /** TRUNCATE starts the table's keys again, without being asked to. */
    TRUNCATE_RESTARTS_KEYS,
    /** A view of one table's rows can be written. */
    WRITABLE_VIEWS,
    /** A view's tables and columns are fixed when it is created. */
    VIEWS_BIND_AT_CREATION,
    /** A view keeps its meaning and its labels when a table or column that it reads is renamed. */
    VIEWS_FOLLOW_RENAMES,
    /**
     * Renaming a table rewrites the views and triggers that name it, and fails if any is broken.
     */
    RENAMES_REWRITE_CODE,
    /** A user sees only the triggers and routine bodies for which it has privileges. */
    PRIVILEGES_HIDE_CODE,
    /** A foreign key's action fires the child's triggers. */
    CASCADES_FIRE_TRIGGERS,
    /** AFTER triggers of rows wait for the end of the statement. */
    AFTER_TRIGGERS_WAIT,
    /** A trigger may write its own table. */
    TRIGGERS_WRITE_OWN_TABLE,
    /**
     * A trigger does not fire itself again, nor REPLACE one for DELETE, unless a pragma says so.
     */
    RECURSIVE_TRIGGERS_PRAGMA,
    /** LOCK TABLE takes a lock that lasts to the end of the transaction, and does nothing else. */
    TRANSACTIONS_LOCK_TABLES,
    /**
     * Given a list for a key's later column, it may scan all rows with the earlier columns' values.
     */
    SCANS_KEY_PREFIXES
  }

  Syntax syntax();

  boolean has(Trait trait);

  DdlDialect ddl();

  SystemCatalog systemCatalog();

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

  /**
   * A parameter as the backend receives it from its driver: null, a Long, a Double, a String or a
   * byte array. It is {@link ValueType#UNKNOWN} if only the driver could tell.
   */
  default @Nullable Object received(Argument parameter) {
    return ValueType.UNKNOWN;
  }

  /** The SQL that stands for a fetched value; it holds one {@code ?}. */
  default String placeholder(Argument.Fetched value) {
    return "?";
  }

  /** Whether a fetched value prints as an integer literal that compares as it does. */
  default boolean isInteger(Argument.Fetched value) {
    return value.value() instanceof Long || value.value() instanceof Integer;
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

  /** An expression for what a column or a variable holds once it is assigned this operand. */
  String assigned(String operand, Column column);

  /**
   * A variable in an expression of stored code.
   *
   * @param function the word before the parentheses that it is in
   * @param afterColumn with {@code beforeColumn}, whether it is compared with a table's column
   * @param asNumber whether it is computed with, or compared with a number
   */
  record Operand(
      @Nullable Object value,
      String function,
      boolean afterColumn,
      boolean beforeColumn,
      boolean asNumber) {}

  /** A marker that acts as a variable declared like this column does, and not as a parameter. */
  String asColumn(String marker, Column column, Operand operand) throws SQLException;

  /** A marker for a column's value that compares by the column's collation. */
  default String collated(String marker, Column column) {
    return column.collation().isEmpty() || column.collation().equals("default")
        ? marker
        : "(" + marker + " COLLATE " + syntax().quoteName(column.collation()) + ")";
  }

  /** An expression that fetches a stored column with all its digits. */
  default String lossless(Column column, String reference) {
    return reference;
  }

  /**
   * A clause that stops the backend from flattening a subquery; empty if it needs none to push a
   * join into a UNION ALL.
   */
  default String unionFence() {
    return "";
  }

  /**
   * Such a clause for a UNION ALL that a list of keys has narrowed; empty if the backend is as
   * quick to push the whole join into each arm.
   */
  default String narrowedUnionFence() {
    return "";
  }

  /**
   * A parameter that means just what the literal does, so that a statement can be reused; or else
   * the literal.
   */
  default Argument asParameter(Argument.Literal literal) {
    return literal;
  }

  /** An expression from which a scratch column takes the type {@code text} or {@code bigint}. */
  default String sampleOf(String type) {
    return "CAST(NULL AS " + type + ")";
  }

  /** What makes a query lock its rows, with a space before it; empty where rows have no locks. */
  default String lock(RowLock strength) {
    return "";
  }

  /**
   * For a function of advisory or named locks, an expression of its result's type that does
   * nothing. Null for any other function.
   */
  default @Nullable String namedLockResult(String function) {
    return null;
  }

  /** Follows {@link #lock} to spare the other tables of a join, where the dialect can. */
  default String lockOnly(String table) {
    return "";
  }

  /** Why rows are locked. */
  enum RowLock {
    /** So that no other transaction deletes them or changes their keys. */
    KEEP,
    UPDATE,
    DELETE
  }

  /** A DELETE of at most one of the rows that match. */
  String deleteOne(String table, String condition);

  /** A test for a query's values, in the form for which the backend uses the column's index. */
  default String inByIndex(String column, String query) {
    return "(" + column + ") IN (" + query + ")";
  }

  /** A DELETE whose condition has a subquery, in the form for which the backend uses an index. */
  default String deleteBySubquery(String table, String condition) {
    return "DELETE FROM " + table + " WHERE " + condition;
  }

  /** Null where RETURNING finds the row that an upsert has updated. */
  default @Nullable KeyCapture keyCapture() {
    return null;
  }

  /**
   * Saves the new primary key of the row that an upsert updates, so that a query can find the row.
   */
  interface KeyCapture {
    /** An expression that equals the column, and saves it as the key's part at this position. */
    String capturing(String column, int position);

    /** An expression for what was saved. */
    String captured(int position);
  }

  /** Columns that every table has without declaring them, and that mean nothing across shards. */
  Set<String> systemColumns();

  /** Whether SQL and keys mean under this {@code sql_mode} what they do under the cluster's. */
  default boolean readsAlikeUnder(String sqlMode) {
    return false;
  }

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

  /** What becomes of a column that is read through a UNION ALL of partitions. */
  enum UnderUnion {
    SAME,
    /** Its values arrive as they were, but expressions and sorts take them for another type. */
    ACTS_OTHERWISE,
    LOST
  }

  default UnderUnion underUnion(Column column) {
    return UnderUnion.SAME;
  }

  /**
   * Whether a statement that starts with this word, and names nothing of Sherd's, is right on shard
   * 0.
   */
  boolean runsOnFirstShard(String firstWord);

  /** What to add to an upsert's assignments, so that the driver can learn whether it met a row. */
  default String noteKeptKey(String column) {
    return "";
  }

  /** Whether the backend finds sooner which keys have a row than the distinct keys of all rows. */
  default boolean probesKeys() {
    return false;
  }

  /**
   * What stands in the parentheses of an IN for so many integers, which are given with commas.
   *
   * @param asQuery whether it must be a query. That is asked only if it {@link #probesKeys}
   */
  default String integerList(String integers, int count, boolean asQuery) {
    return integers;
  }
}
