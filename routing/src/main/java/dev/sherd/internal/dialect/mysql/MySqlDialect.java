package dev.sherd.internal.dialect.mysql;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.KeyTokens;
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
import dev.sherd.internal.sql.Argument.Bound;
import dev.sherd.internal.sql.Argument.Fetched;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Words;
import dev.sherd.internal.syntax.Expr;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** MariaDB and MySQL, through either's driver. */
public final class MySqlDialect implements Dialect {
  /** Where an upsert leaves the new and the old key of a row that it has met. */
  public static final String KEPT_KEY = "@sherd_kept_key";

  private static final Set<String> FIRST_SHARD_STATEMENTS =
      Words.of(
"""
( { CACHE CALL CHECKSUM DEALLOCATE DELETE EXECUTE EXPLAIN FLUSH GET HANDLER HELP INSERT INSTALL KILL
LOAD LOCK PURGE REPLACE SELECT SET SIGNAL TABLE UNINSTALL UNLOCK UPDATE VALUES WITH
""");

  private final MySqlSettings settings;
  private final Syntax syntax;
  private final Set<Trait> traits;
  private final MySqlArguments arguments;
  private final ValueType dateType;

  /** Shared by all columns, since each keeps the weights that it has asked for. */
  private final Map<String, MySqlCollation> collations = new ConcurrentHashMap<>();

  private final ValueTypeCache valueTypes = new ValueTypeCache(this::readType);

  public MySqlDialect(MySqlSettings settings) {
    this.settings = settings;
    this.syntax = settings.syntax();
    this.traits = traitsOf(settings);
    this.arguments = new MySqlArguments(settings, syntax);
    this.dateType =
        new MySqlDateType(Column.of("", "date", ""), MySqlTypeName.of("date"), arguments)
            .forPartitions();
  }

  private static Set<Trait> traitsOf(MySqlSettings settings) {
    Set<Trait> traits =
        EnumSet.of(
            Trait.AUTO_INCREMENT,
            Trait.PRIVILEGES_HIDE_CODE,
            Trait.TRUNCATE_RESTARTS_KEYS,
            Trait.LABELS_ARE_TEXT,
            Trait.ROW_LOCKS,
            Trait.LOCKS_SCANNED_ROWS,
            Trait.WRITABLE_VIEWS,
            Trait.INLINE_COMMENTS,
            Trait.INLINE_INDEXES,
            Trait.IGNORE_SKIPS_FOREIGN_KEY_ERRORS,
            Trait.ON_UPDATE_COLUMNS,
            Trait.ALTERS_DEFAULTS,
            Trait.DROP_COLUMN_DROPS_CHECKS,
            Trait.FOREIGN_KEYS_NEED_INDEXES,
            Trait.VIEWS_BIND_AT_CREATION);
    if (settings.mariaDb()) {
      traits.addAll(
          List.of(
              Trait.JSON_SUBTYPES,
              Trait.INSERT_RETURNING,
              Trait.SEQUENCES,
              Trait.CATALOG_LABELS_AS_TYPED));
    } else {
      traits.addAll(
          List.of(
              Trait.AVERAGES_KEEP_DIGITS,
              Trait.READS_SCRATCH_ONCE,
              Trait.REPLACE_MAY_UPDATE,
              Trait.NULL_MATCHES_ZERO_DATE));
    }
    Map.of(
            "ONLY_FULL_GROUP_BY",
            Trait.BARE_COLUMNS,
            "NO_AUTO_VALUE_ON_ZERO",
            Trait.ZERO_ASKS_FOR_KEY,
            "SIMULTANEOUS_ASSIGNMENT",
            Trait.SEQUENTIAL_ASSIGNMENTS)
        .forEach(
            (mode, unlessSet) -> {
              if (!settings.modes().contains(mode)) {
                traits.add(unlessSet);
              }
            });
    return traits;
  }

  @Override
  public Syntax syntax() {
    return syntax;
  }

  @Override
  public DdlDialect ddl() {
    return new MySqlDdl(this, settings.needsKeys());
  }

  @Override
  public SystemCatalog systemCatalog() {
    return new MySqlCatalog();
  }

  @Override
  public boolean has(Trait trait) {
    return traits.contains(trait);
  }

  @Override
  public ValueType valueType(Column column) {
    return valueTypes.of(column);
  }

  private ValueType readType(Column column) {
    MySqlTypeName type = MySqlTypeName.of(column.type());
    return switch (type.name()) {
      case "decimal", "year" -> new MySqlNumberType(column, type, arguments);
      case "date", "datetime", "timestamp" -> new MySqlDateType(column, type, arguments);
      case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" ->
          new MySqlBinaryType(column, type, arguments);
      case "char", "varchar", "tinytext", "text", "mediumtext", "longtext" ->
          textType(column, type);
      case "uuid" -> new MySqlUuidType(column, arguments);
      default ->
          type.bits() > 0
              ? new MySqlNumberType(column, type, arguments)
              : new MySqlValueType.Unhashable(column, arguments);
    };
  }

  private ValueType textType(Column column, MySqlTypeName type) {
    MySqlCollation collation =
        collations.computeIfAbsent(
            column.collation(), name -> new MySqlCollation(name, settings.mariaDb()));
    return collation.isHashable()
        ? new MySqlTextType(column, type, collation, arguments)
        : new MySqlValueType.Unhashable(column, arguments);
  }

  /** MariaDB's JSON is such a longtext, with a check that marks it. */
  @Override
  public UnderUnion underUnion(Column column) {
    if (column.type().contains("zerofill") || column.type().contains(Column.INVISIBLE)) {
      return UnderUnion.LOST;
    }
    String type = MySqlTypeName.of(column.type()).name();
    return type.equals("enum")
            || type.equals("set")
            || (settings.mariaDb()
                && type.equals("longtext")
                && column.collation().equals("utf8mb4_bin"))
        ? UnderUnion.ACTS_OTHERWISE
        : UnderUnion.SAME;
  }

  @Override
  public ValueType dateType() {
    return dateType;
  }

  /** Text is taken as under a binary collation. */
  @Override
  public @Nullable Object canonical(Argument argument, Evaluator backend) throws SQLException {
    if (argument instanceof Bound bound
        && (bound.value() instanceof UUID || bound.value() instanceof LocalDate)) {
      return bound.value();
    }
    Object value = arguments.received(argument, backend);
    if (value instanceof BigDecimal number) {
      return KeyTokens.canonical(number);
    }
    if (value instanceof Double number) {
      return KeyTokens.canonical(number);
    }
    if (value instanceof LocalDateTime time
        && argument instanceof Fetched fetched
        && MySqlKind.DATE.describes(fetched)) {
      return time.toLocalDate();
    }
    if (value instanceof MySqlArguments.Other other) {
      return other.text();
    }
    return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
  }

  @Override
  public @Nullable String namedLockResult(String function) {
    return switch (function) {
      case "get_lock", "release_lock", "release_all_locks", "is_free_lock", "is_used_lock" ->
          "NULLIF(1, 1)";
      default -> null;
    };
  }

  @Override
  public FunctionKind functionKind(Expr.Call call) {
    return MySqlFunctions.kindOf(call);
  }

  @Override
  public @Nullable AggregateSplit split(String function, AggregateCall call) {
    return MySqlFunctions.split(function, call);
  }

  @Override
  public String placeholder(Fetched value) {
    return MySqlKind.placeholder(value);
  }

  /**
   * What to select for a column whose value will be stored again. The server sends a FLOAT as text
   * of six digits, which is not enough to tell it from its neighbours.
   */
  @Override
  public String lossless(Column column, String reference) {
    return MySqlTypeName.of(column.type()).name().equals("float")
        ? "CAST(" + reference + " AS DOUBLE)"
        : reference;
  }

  @Override
  public String assigned(String operand, Column column) {
    String value = MySqlTypeName.of(column.type()).cast(operand);
    return column.collation().isEmpty()
        ? new MySqlVariables(settings.mariaDb()).collated(value, MySqlVariables.collation(column))
        : value;
  }

  @Override
  public String asColumn(String marker, Column column, Operand operand) throws SQLException {
    return new MySqlVariables(settings.mariaDb()).asColumn(marker, column, operand);
  }

  @Override
  public String collated(String marker, Column column) {
    return new MySqlVariables(settings.mariaDb()).collated(marker, column.collation());
  }

  @Override
  public String sameValue(Column column, String value, boolean exactly) {
    String name = syntax.quoteName(column.name());
    String same = name + " <=> " + value;
    if (!exactly || column.collation().isEmpty()) {
      return same;
    }
    return same
        + " AND CAST(CONVERT("
        + name
        + " USING utf8mb4) AS BINARY) <=> CAST("
        + value
        + " AS BINARY)";
  }

  /** A table made from a plain cast of NULL would have no room in that column. */
  @Override
  public String sampleOf(String type) {
    return type.equals("bigint")
        ? "NULLIF(" + Long.MAX_VALUE + ", " + Long.MAX_VALUE + ")"
        : "CAST(NULL AS CHAR(65535))";
  }

  @Override
  public String lock(RowLock strength) {
    return strength == RowLock.KEEP ? " LOCK IN SHARE MODE" : " FOR UPDATE";
  }

  @Override
  public String deleteOne(String table, String condition) {
    return "DELETE FROM " + table + " WHERE " + condition + " LIMIT 1";
  }

  /** MariaDB uses an index for the subquery only in the form for several tables. */
  @Override
  public String deleteBySubquery(String table, String condition) {
    return "DELETE " + table + " FROM " + table + " WHERE " + condition;
  }

  /**
   * It takes an assignment that sees the earlier ones. Only MariaDB can turn that off, and it has
   * RETURNING.
   */
  @Override
  public @Nullable KeyCapture keyCapture() {
    return has(Trait.SEQUENTIAL_ASSIGNMENTS) ? new UserVariables() : null;
  }

  /** {@code _rowid} is another name for an integer primary key, which planning would not see. */
  @Override
  public Set<String> systemColumns() {
    return Set.of("_rowid");
  }

  @Override
  public String noteKeptKey(String column) {
    return ", %1$s = IF((%2$s := CONCAT(VALUES(%1$s), ' ', %1$s)) IS NULL, %1$s, %1$s)"
        .formatted(column, KEPT_KEY);
  }

  @Override
  public boolean runsOnFirstShard(String firstWord) {
    return FIRST_SHARD_STATEMENTS.contains(firstWord);
  }

  @Override
  public boolean readsAlikeUnder(String sqlMode) {
    return settings.readsAlikeUnder(Set.copyOf(Arrays.asList(sqlMode.split(",", -1))));
  }

  @Override
  public boolean isOwnDatabase(String qualifier) {
    return syntax.tableKey(qualifier).equals(syntax.tableKey(settings.database()));
  }

  @Override
  public int positiveBits(String type) {
    MySqlTypeName parts = MySqlTypeName.of(type);
    int bits = parts.bits() == 0 ? Long.SIZE : parts.bits();
    return parts.unsigned() && bits < Integer.SIZE ? bits : bits - 1;
  }

  private static final class UserVariables implements KeyCapture {

    @Override
    public String capturing(String column, int position) {
      return "IF(LENGTH(" + captured(position) + " := " + column + ") < 0, NULL, " + column + ")";
    }

    @Override
    public String captured(int position) {
      return "@sherd_key" + position;
    }
  }
}
