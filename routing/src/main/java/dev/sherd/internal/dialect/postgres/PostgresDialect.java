package dev.sherd.internal.dialect.postgres;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.dialect.AggregateSplit;
import dev.sherd.internal.dialect.DdlDialect;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Dialect.Trait;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.dialect.SystemCatalog;
import dev.sherd.internal.dialect.Texts;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.dialect.ValueTypeCache;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.sql.Words;
import dev.sherd.internal.syntax.Expr;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL, through pgjdbc.
 *
 * <p>A column's type is SQL as {@code format_type} prints it, with a domain replaced by its base
 * type. What only the server's catalog knows of it follows in a comment.
 */
public final class PostgresDialect implements Dialect {
  private static final int LONGEST_LIST = 500;

  /** Follows the name of an enum type. */
  public static final String ENUM = " /* enum */";

  /** Follows a type under a collation that calls different strings equal. */
  public static final String NONDETERMINISTIC = " /* nondeterministic */";

  /** The same for every server. */
  public static final Syntax SYNTAX =
      new Syntax(
          Feature.DOLLAR_STRINGS,
          Feature.RADIX_INTEGERS,
          Feature.NESTED_COMMENTS,
          Feature.CARRIAGE_RETURN_ENDS_COMMENTS,
          Feature.ESCAPE_STRINGS,
          Feature.CUSTOM_OPERATORS,
          Feature.CLOCK_WORDS,
          Feature.ADJACENT_STRINGS,
          Feature.KEYWORD_EXPRESSIONS,
          Feature.RESERVED_PAGING_WORDS,
          Feature.LATERAL_JOINS,
          Feature.ANY_TYPE_LITERALS,
          Feature.ONLY_TABLE,
          Feature.PARTS_AS_TARGETS,
          Feature.TABLE_QUERIES,
          Feature.ALIASED_JOINS,
          Feature.EMPTY_SELECT_LISTS,
          Feature.SESSION_KEYWORDS,
          Feature.ROLLUP_AND_CUBE,
          Feature.WHOLE_ROW_REFERENCES,
          Feature.FUNCTIONS_NAME_COLUMNS,
          Feature.USING_COLUMNS_FIRST,
          Feature.LOWERS_UNQUOTED_NAMES,
          Feature.CASE_SENSITIVE_TABLES);

  private static final Pattern BOUNDED_TEXT =
      Pattern.compile(
          "(?i)(?:(varchar|character\\s+varying)|char|character)\\s*\\(\\s*(\\d{1,8})\\s*\\)");

  private static final Set<Trait> TRAITS =
      EnumSet.of(
          Trait.NULLS_SORT_LAST,
          Trait.CASCADES_FIRE_TRIGGERS,
          Trait.AFTER_TRIGGERS_WAIT,
          Trait.TRIGGERS_WRITE_OWN_TABLE,
          Trait.INSERT_RETURNING,
          Trait.SHORT_ROWS,
          Trait.KEYS_ARE_WHOLE_ROWS,
          Trait.ROW_LOCKS,
          Trait.WRITABLE_VIEWS,
          Trait.SCHEMA_WIDE_INDEX_NAMES,
          Trait.COMPOUND_WRITES,
          Trait.TRANSACTIONS_STOP_THE_CLOCK,
          Trait.MATCHES_NO_PARAMETERS,
          Trait.USING_CONVERTS,
          Trait.LARGE_OBJECTS,
          Trait.VALUES_COMPARE_AS_EXPRESSIONS,
          Trait.IDENTITY_SEQUENCES,
          Trait.ALTERS_DEFAULTS,
          Trait.ALTER_ADDS_IDENTITY,
          Trait.TRUNCATE_ALWAYS_CHECKS_CHILDREN,
          Trait.VIEWS_BIND_AT_CREATION,
          Trait.VIEWS_FOLLOW_RENAMES,
          Trait.TRANSACTIONS_LOCK_TABLES,
          Trait.SCANS_KEY_PREFIXES,
          Trait.SEQUENCES,
          Trait.SCHEMAS);
  private static final Set<String> CODE_POINT_COLLATIONS =
      Words.of("C POSIX C.UTF-8 C.utf8 C.UTF8 C.utf-8 ucs_basic pg_c_utf8 pg_unicode_fast");
  private static final Set<String> FIRST_SHARD_STATEMENTS =
      Words.of(
"""
( { CALL CHECKPOINT CLOSE CLUSTER COPY DEALLOCATE DECLARE DELETE EXECUTE EXPLAIN FETCH IMPORT INSERT
LISTEN LOCK MERGE MOVE NOTIFY REFRESH SECURITY SELECT TABLE UNLISTEN UPDATE VALUES WITH
""");
  private static final Set<String> SYSTEM_COLUMNS = Words.of("ctid xmin xmax cmin cmax tableoid");
  private static final Pattern WITHOUT_EQUALITY =
      Pattern.compile("(json|jsonpath|xml|point|polygon|box|circle|path)(\\[])?");
  private static final Pattern MODIFIERS = Pattern.compile("\\((\\d{1,8})(?:, ?(-?\\d{1,4}))?\\)");

  private final String database;
  private final String defaultCollation;
  private final boolean utf8;
  private final ValueTypeCache valueTypes = new ValueTypeCache(this::readType);

  /**
   * Describes one cluster's servers.
   *
   * @param defaultCollation the database's
   * @param utf8 whether the database's encoding is UTF-8, whose bytes sort as code points do
   */
  public PostgresDialect(String database, String defaultCollation, boolean utf8) {
    this.database = database;
    this.defaultCollation = defaultCollation;
    this.utf8 = utf8;
  }

  @Override
  public Syntax syntax() {
    return SYNTAX;
  }

  @Override
  public DdlDialect ddl() {
    return new PostgresDdl(this);
  }

  @Override
  public SystemCatalog systemCatalog() {
    return new PostgresCatalog();
  }

  @Override
  public boolean has(Trait trait) {
    return TRAITS.contains(trait);
  }

  /** Whether text under this collation sorts by code point. */
  public boolean sortsByCodePoint(String collation) {
    return utf8
        && CODE_POINT_COLLATIONS.contains(
            collation.equals("default") ? defaultCollation : collation);
  }

  @Override
  public ValueType valueType(Column column) {
    return valueTypes.of(column);
  }

  private ValueType readType(Column column) {
    String type = column.type();
    if (type.endsWith(ENUM)) {
      return PostgresTextType.ofEnum(type.substring(0, type.length() - ENUM.length()));
    }
    Matcher modifiers = MODIFIERS.matcher(type);
    boolean modified = modifiers.find();
    Integer size = modified ? Integer.valueOf(modifiers.group(1)) : null;
    Integer scale =
        !modified ? null : Integer.valueOf(modifiers.group(2) == null ? "0" : modifiers.group(2));
    boolean ordered = sortsByCodePoint(column.collation());
    return switch (Syntax.lowerAscii(modifiers.replaceFirst(""))) {
      case "smallint", "integer", "bigint", "int", "int2", "int4", "int8" ->
          PostgresNumberType.integer(type);
      case "numeric", "decimal" -> PostgresNumberType.numeric(type, scale);
      case "text" -> PostgresTextType.ofText(ordered);
      case "character varying", "varchar" -> PostgresTextType.ofVarchar(type, size, ordered);
      case "character", "char", "bpchar" -> PostgresTextType.ofChar(type);
      case "uuid" -> PostgresPlainType.UUIDS;
      case "bytea" -> PostgresPlainType.BYTES;
      case "boolean", "bool" -> PostgresPlainType.BOOLEANS;
      case "date" -> PostgresTimeType.DATES;
      case "timestamp without time zone", "timestamp" -> PostgresTimeType.wallTimes(size);
      case "timestamp with time zone", "timestamptz" -> PostgresTimeType.instants(size);
      default -> new Unhashable(type);
    };
  }

  @Override
  public ValueType dateType() {
    return PostgresTimeType.DATES;
  }

  @Override
  public @Nullable Object canonical(Argument argument, Evaluator backend) throws SQLException {
    Object value = PostgresArguments.read(argument, backend);
    if (value instanceof PostgresArguments.Foreign) {
      return backend.evaluate("CAST(?1 AS text)", argument).value();
    }
    if (value instanceof PostgresArguments.Padded padded) {
      return Texts.withoutTrailingSpaces(padded.text());
    }
    if (value instanceof PostgresArguments.Untyped untyped) {
      return untyped.text();
    }
    if (value instanceof Boolean truth) {
      return truth ? 1L : 0L;
    }
    if (value instanceof OffsetDateTime time) {
      return time.toLocalDateTime();
    }
    return value instanceof BigDecimal number ? KeyTokens.canonical(number) : value;
  }

  @Override
  public @Nullable String namedLockResult(String function) {
    String name = PostgresFunctions.unqualified(function);
    // Listeners are on shard 0 too, and a transaction that has notified cannot be prepared.
    if (!name.equals("pg_notify")
        && !name.startsWith("pg_advisory_")
        && !name.startsWith("pg_try_advisory_")) {
      return null;
    }
    return name.matches("pg_try_.*|pg_advisory_unlock(_shared)?")
        ? "CAST(NULL AS boolean)"
        : "CAST(NULL AS void)";
  }

  @Override
  public String lockOnly(String table) {
    return " OF " + SYNTAX.quoteName(table);
  }

  @Override
  public FunctionKind functionKind(Expr.Call call) {
    return PostgresFunctions.kind(call.name(), call.arguments().size());
  }

  @Override
  public @Nullable AggregateSplit split(String function, AggregateCall call) {
    String name = PostgresFunctions.unqualified(function);
    return switch (name) {
      case "count" ->
          new AggregateSplit(
              List.of(call.write(name, "")), "CAST(coalesce(sum({0}), 0) AS bigint)");
      // The sum of integers is a bigint, but the sum of those would be a numeric.
      case "sum" -> new AggregateSplit(List.of(call.write(name, "")), "CAST(sum({0}) AS {type})");
      case "min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or", "bit_xor" ->
          new AggregateSplit(List.of(call.write(name, "")), name + "({0})");
      // avg adds reals in double precision, to which a product widens them.
      case "avg" ->
          new AggregateSplit(
              List.of(call.write("sum", " * 1"), call.write("count", "")), "(sum({0}) / sum({1}))");
      default -> null;
    };
  }

  @Override
  public String placeholder(Argument.Fetched value) {
    return value.type() == null ? "?" : "CAST(? AS " + value.type() + ")";
  }

  @Override
  public boolean isInteger(Argument.Fetched value) {
    String type = value.type();
    return value.value() != null && ("int8".equals(type) || "int4".equals(type));
  }

  /** A cast would cut a text that is too long, where an assignment fails. */
  @Override
  public String assigned(String operand, Column column) {
    Matcher text = BOUNDED_TEXT.matcher(column.type());
    if (!text.matches()) {
      return "CAST(" + operand + " AS " + column.type() + ")";
    }
    String type = text.group(1) == null ? "bpchar" : "varchar";
    return "pg_catalog.\"%s\"(CAST(%s AS %1$s), %d, false)"
        .formatted(type, operand, Integer.parseInt(text.group(2)) + 4);
  }

  @Override
  public String sameValue(Column column, String value, boolean exactly) {
    String name = SYNTAX.quoteName(column.name());
    String sameText =
        "CAST(" + name + " AS text) COLLATE \"C\" IS NOT DISTINCT FROM CAST(" + value + " AS text)";
    if (exactly
        ? valueType(column) instanceof Unhashable
        : WITHOUT_EQUALITY.matcher(column.type()).matches()) {
      return sameText;
    }
    // Equality is spelled out, since no index serves IS NOT DISTINCT FROM.
    String equal =
        "(" + name + " = " + value + " OR (" + name + " IS NULL AND " + value + " IS NULL))";
    return exactly ? equal + " AND " + sameText : equal;
  }

  @Override
  public String lock(RowLock strength) {
    return switch (strength) {
      case KEEP -> " FOR KEY SHARE";
      case UPDATE -> " FOR NO KEY UPDATE";
      case DELETE -> " FOR UPDATE";
    };
  }

  @Override
  public String deleteOne(String table, String condition) {
    return "DELETE FROM "
        + table
        + " WHERE (tableoid, ctid) = (SELECT tableoid, ctid FROM "
        + table
        + " WHERE "
        + condition
        + " LIMIT 1 FOR UPDATE)";
  }

  @Override
  public boolean runsOnFirstShard(String firstWord) {
    return FIRST_SHARD_STATEMENTS.contains(firstWord);
  }

  @Override
  public Set<String> systemColumns() {
    return SYSTEM_COLUMNS;
  }

  @Override
  public boolean isOwnDatabase(String qualifier) {
    return qualifier.equals(database);
  }

  @Override
  public int positiveBits(String type) {
    return switch (Syntax.lowerAscii(type)) {
      case "smallint", "int2", "smallserial", "serial2" -> 15;
      case "integer", "int", "int4", "serial", "serial4" -> 31;
      default -> 63;
    };
  }

  /** A type whose equal values can differ in their text, or of which nothing is known. */
  private record Unhashable(String family) implements ValueType {
    @Override
    public Category category() {
      return Category.UNHASHABLE;
    }

    @Override
    public Object stored(Argument argument, Evaluator backend) throws SQLException {
      throw SqlState.REFUSED.error(
          "A value of type "
              + family
              + " cannot place a row. Use an integer, numeric, text, uuid, bytea or date column.");
    }

    @Override
    public Object compared(Argument argument, Evaluator backend) {
      return UNKNOWN;
    }

    @Override
    public boolean keepsOrder() {
      return false;
    }
  }

  /** Out of a subquery, a collation no longer overrides the other operand's. */
  @Override
  public String asColumn(String marker, Column column, Operand operand) {
    String collated = collated(marker, column);
    return collated.equals(marker) ? marker : "(SELECT " + collated + ")";
  }

  /** With IN it would scan a table of millions of rows for each few thousand values. */
  @Override
  public String inByIndex(String column, String query) {
    return column + " = ANY (ARRAY(" + query + "))";
  }

  /** The planner weighs each value of a list, which for a long one costs more than the search. */
  @Override
  public String integerList(String integers, int count, boolean asQuery) {
    return asQuery || count > LONGEST_LIST
        ? "SELECT pg_catalog.unnest(CAST('{" + integers + "}' AS bigint[]))"
        : integers;
  }

  @Override
  public boolean probesKeys() {
    return true;
  }

  @Override
  public String narrowedUnionFence() {
    return "OFFSET 0";
  }
}
