package dev.sherd.internal.dialect.sqlite;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.AggregateSplit;
import dev.sherd.internal.dialect.DdlDialect;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Dialect.Trait;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.dialect.SystemCatalog;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.dialect.ValueTypeCache;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.sql.Words;
import dev.sherd.internal.syntax.Expr;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** SQLite, through sqlite-jdbc. */
public final class SqliteDialect implements Dialect {
  private static final Syntax SYNTAX =
      new Syntax(
          Feature.BRACKET_NAMES,
          Feature.BACKTICK_NAMES,
          Feature.NAMED_PARAMETERS,
          Feature.STRINGS_AS_NAMES,
          Feature.FLAT_JOINS,
          Feature.OPTIONAL_JOIN_CONDITIONS,
          Feature.IMPLICIT_RECURSION,
          Feature.IN_TABLE,
          Feature.ALIASES_IN_WHERE,
          Feature.LOOSE_SORT_TERMS,
          Feature.RETURNING_SEES_ONLY_TARGET,
          Feature.ALIASES_IN_EXPRESSIONS);
  private static final Set<Trait> TRAITS =
      EnumSet.of(
          Trait.DYNAMIC_TYPES,
          Trait.RENAMES_REWRITE_CODE,
          Trait.CASCADES_FIRE_TRIGGERS,
          Trait.TRIGGERS_WRITE_OWN_TABLE,
          Trait.RECURSIVE_TRIGGERS_PRAGMA,
          Trait.TYPE_AFFINITY,
          Trait.JSON_SUBTYPES,
          Trait.LIKE_IGNORES_ASCII_CASE,
          Trait.COMPOUND_ORDER_BY_EXPRESSIONS,
          Trait.UNLIMITED_LABELS,
          Trait.ROWS_OMIT_GENERATED_COLUMNS,
          Trait.UPDATE_CONFLICT_CLAUSES,
          Trait.REPLACE_DEFAULTS_NULLS,
          Trait.KEPT_KEY_NEEDS_RETURNING,
          Trait.EMPTIES_TABLES_BY_DELETE,
          Trait.BARE_COLUMNS,
          Trait.AUTO_INCREMENT,
          Trait.INSERT_RETURNING,
          Trait.LABELS_ARE_TEXT,
          Trait.SCHEMA_WIDE_INDEX_NAMES,
          Trait.ROWID_ALIAS);
  private static final Set<String> PURE =
      Words.of(
          """
          abs acos acosh asin asinh atan atan2 atanh ceil ceiling char charindex coalesce concat
          concat_ws cos cosh cot coth degrees difference exp floor format glob hex if ifnull iif
          instr json json_array json_array_length json_error_position json_extract json_insert
          json_object json_patch json_pretty json_quote json_remove json_replace json_set json_type
          json_valid jsonb jsonb_array jsonb_extract jsonb_insert jsonb_object jsonb_patch
          jsonb_remove jsonb_replace jsonb_set leftstr length like likelihood likely ln log log10
          log2 lower ltrim max min mod nullif octet_length padc padl padr pi pow power printf proper
          quote radians replace replicate reverse rightstr round rtrim sign sin sinh soundex sqlite_version
          sqrt square strfilter substr substring tan tanh trim trunc typeof unhex unicode unistr
          unlikely upper zeroblob json_each json_tree
          """);
  private static final Set<String> AGGREGATES =
      Words.of(
          """
          avg count group_concat string_agg sum total json_group_array json_group_object
          jsonb_group_array jsonb_group_object stdev variance mode median lower_quartile
          upper_quartile percentile percentile_cont percentile_disc
          """);
  private static final Set<String> DATE_FUNCTIONS =
      Words.of(
          "date time datetime julianday unixepoch strftime timediff current_date current_time"
              + " current_timestamp");

  private final DateStorage dates;

  /** How sqlite-jdbc stores a bound Date or Timestamp, which its options decide. */
  public enum DateStorage {
    MILLISECONDS,
    SECONDS,
    /** As text or as a Julian day; the driver itself is asked for the value. */
    FORMATTED
  }

  private final ValueTypeCache valueTypes = new ValueTypeCache(this::readType);

  public SqliteDialect(DateStorage dates) {
    this.dates = dates;
  }

  @Override
  public Syntax syntax() {
    return SYNTAX;
  }

  @Override
  public DdlDialect ddl() {
    return new SqliteDdl(SYNTAX);
  }

  @Override
  public SystemCatalog systemCatalog() {
    return new SqliteCatalog();
  }

  @Override
  public boolean has(Trait trait) {
    return TRAITS.contains(trait);
  }

  @Override
  public @Nullable Object received(Argument parameter) {
    return SqliteValueType.received(parameter, dates);
  }

  @Override
  public ValueType valueType(Column column) {
    return valueTypes.of(column);
  }

  private ValueType readType(Column column) {
    return new SqliteValueType(column.type(), column.collation(), SYNTAX, dates);
  }

  @Override
  public ValueType dateType() {
    return valueType(Column.of("", "", ""));
  }

  @Override
  public @Nullable Object canonical(Argument argument, Evaluator backend) throws SQLException {
    // sqlite-jdbc binds these as text, which a column of their type would turn back.
    Object given = argument instanceof Argument.Bound bound ? bound.value() : null;
    return valueType(
            Column.of(
                "",
                given instanceof BigDecimal ? "numeric" : given instanceof UUID ? "uuid" : "",
                ""))
        .stored(argument, backend);
  }

  @Override
  public FunctionKind functionKind(Expr.Call call) {
    String name = call.name();
    if (AGGREGATES.contains(name)
        || ((name.equals("min") || name.equals("max")) && call.arguments().size() == 1)) {
      return FunctionKind.AGGREGATE;
    }
    if (DATE_FUNCTIONS.contains(name)) {
      return dateFunctionKind(call);
    }
    if (name.equals("random") || name.equals("randomblob")) {
      return FunctionKind.VOLATILE;
    }
    return PURE.contains(name) ? FunctionKind.PURE : FunctionKind.UNKNOWN;
  }

  /**
   * A date function reads the clock if an argument is 'now'. A parameter could hold that, so any
   * call with only constant arguments counts.
   */
  private static FunctionKind dateFunctionKind(Expr.Call call) {
    boolean constant =
        !call.anyMatch(
            part ->
                part instanceof Expr.Name
                    || part instanceof Expr.Subquery
                    || (part instanceof Expr.Call inner
                        && !DATE_FUNCTIONS.contains(inner.name())
                        && (!PURE.contains(inner.name()) || inner.name().matches("min|max"))));
    boolean now =
        call.arguments().stream()
            .anyMatch(
                part ->
                    part instanceof Expr.Constant text
                        && text.literal().text().equalsIgnoreCase("'now'"));
    return constant ? FunctionKind.CLOCK : now ? FunctionKind.VOLATILE : FunctionKind.PURE;
  }

  @Override
  public @Nullable AggregateSplit split(String function, AggregateCall call) {
    return switch (function) {
      case "count" -> new AggregateSplit(List.of(call.write("count", "")), "coalesce(sum({0}), 0)");
      case "sum", "total", "min", "max" ->
          new AggregateSplit(List.of(call.write(function, "")), function + "({0})");
      // Unlike sum, total cannot overflow, and avg does not either.
      case "avg" ->
          new AggregateSplit(
              List.of(call.write("total", ""), call.write("count", "")), "(total({0}) / sum({1}))");
      default -> null;
    };
  }

  @Override
  public String assigned(String operand, Column column) {
    return ((SqliteValueType) valueType(column)).withAffinity(operand);
  }

  @Override
  public String sameValue(Column column, String value, boolean exactly) {
    String name = SYNTAX.quoteName(column.name());
    String same = name + " IS " + value;
    return exactly ? same + " AND quote(" + name + ") = quote(" + value + ")" : same;
  }

  @Override
  public String deleteOne(String table, String condition) {
    return "DELETE FROM "
        + table
        + " WHERE _rowid_ = (SELECT _rowid_ FROM "
        + table
        + " WHERE "
        + condition
        + " LIMIT 1)";
  }

  @Override
  public String unionFence() {
    return "LIMIT -1 OFFSET 0";
  }

  @Override
  public Set<String> systemColumns() {
    return Set.of("rowid", "_rowid_", "oid");
  }

  @Override
  public boolean isOwnDatabase(String qualifier) {
    return qualifier.equalsIgnoreCase("main");
  }

  @Override
  public boolean datesInSeconds() {
    return dates == DateStorage.SECONDS;
  }

  /** SQLite's integers all have 64 bits, but an application reads an INT column into an int. */
  @Override
  public int positiveBits(String type) {
    return switch (Syntax.lowerAscii(type)) {
      case "int", "int4", "serial", "mediumint" -> 31;
      default -> 63;
    };
  }

  /**
   * SQLite compares a foreign key under the parent's collation, and under its affinity if that is
   * numeric.
   */
  @Override
  public String parentValue(Column child, Column parent, Argument value) {
    boolean number =
        value instanceof Argument.Fetched fetched
            ? fetched.value() instanceof Number
            : value instanceof Argument.Bound bound && bound.value() instanceof Number;
    boolean converts =
        number
            && ((SqliteValueType) valueType(parent)).isNumeric()
            && !((SqliteValueType) valueType(child)).isNumeric();
    String collation = parent.collation().isEmpty() ? "BINARY" : parent.collation();
    boolean collates =
        !collation.equalsIgnoreCase(child.collation().isEmpty() ? "BINARY" : child.collation());
    return (converts ? "CAST(? AS NUMERIC)" : "?")
        + (collates ? " COLLATE " + syntax().quoteName(collation) : "");
  }

  /**
   * Binds a small integer. That is safe because neither a literal nor a parameter has an affinity,
   * and SQLite plans again for a value that could choose a partial index.
   */
  @Override
  public Argument asParameter(Argument.Literal literal) {
    String text = literal.text();
    for (int i = 0; i < text.length(); i++) {
      if (text.length() > 18 || text.charAt(i) < '0' || text.charAt(i) > '9') {
        return literal;
      }
    }
    return new Argument.Bound(Argument.Setter.LONG, Long.valueOf(text));
  }

  @Override
  public boolean runsOnFirstShard(String firstWord) {
    return firstWord.matches(
        "ATTACH|DELETE|DETACH|EXPLAIN|INSERT|REPLACE|SELECT|UPDATE|VALUES|WITH");
  }

  /** A column on the left has its way. */
  @Override
  public String asColumn(String marker, Column column, Operand operand) {
    return operand.afterColumn() ? marker : collated(marker, column);
  }
}
