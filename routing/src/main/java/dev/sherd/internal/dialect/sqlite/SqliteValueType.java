package dev.sherd.internal.dialect.sqlite;

import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.Texts;
import dev.sherd.internal.dialect.Uuids;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.dialect.sqlite.SqliteDialect.DateStorage;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Syntax;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A SQLite column: its affinity and collation, and what sqlite-jdbc makes of a bound value.
 * Conversions between text and fractions are left to SQLite, whose rounding is its own.
 */
final class SqliteValueType implements ValueType {
  private static final Pattern SMALL_INTEGER = Pattern.compile("[+-]?\\d{1,18}");
  private static final Pattern NUMERIC_TEXT =
      Pattern.compile("\\s*+[+-]?(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d++)?\\s*+");

  private static final Set<String> BUILT_IN_COLLATIONS = Set.of("binary", "nocase", "rtrim");

  private enum Affinity {
    INTEGER,
    TEXT,
    NONE,
    REAL,
    NUMERIC
  }

  private final String type;
  private final Affinity affinity;
  private final String collation;
  private final Syntax syntax;
  private final DateStorage dates;

  SqliteValueType(String declaredType, String collation, Syntax syntax, DateStorage dates) {
    this.type = Syntax.lowerAscii(declaredType);
    this.affinity = affinityOf(type);
    this.collation = collation.isEmpty() ? "binary" : Syntax.lowerAscii(collation);
    this.syntax = syntax;
    this.dates = dates;
  }

  private static Affinity affinityOf(String type) {
    if (type.contains("int")) {
      return Affinity.INTEGER;
    }
    if (type.contains("char") || type.contains("clob") || type.contains("text")) {
      return Affinity.TEXT;
    }
    if (type.contains("blob") || type.isEmpty()) {
      return Affinity.NONE;
    }
    return type.contains("real") || type.contains("floa") || type.contains("doub")
        ? Affinity.REAL
        : Affinity.NUMERIC;
  }

  @Override
  public Category category() {
    if (!BUILT_IN_COLLATIONS.contains(collation)) {
      return Category.UNHASHABLE;
    }
    if (type.equals("uuid")) {
      return Category.OTHER;
    }
    return switch (affinity) {
      case INTEGER -> Category.INTEGER;
      case TEXT -> Category.TEXT;
      case NONE -> Category.OTHER;
      case REAL -> Category.NUMBER;
      case NUMERIC ->
          type.equals("date")
              ? Category.DATE
              : type.contains("time") ? Category.TIMESTAMP : Category.NUMBER;
    };
  }

  @Override
  public String family() {
    Affinity kind = isNumeric() ? Affinity.NUMERIC : affinity;
    return (type.equals("uuid") ? type : kind.name()) + " " + collation;
  }

  /** A UUID is placed by its bytes, whatever the case of its text. */
  @Override
  public boolean splitsInOrder() {
    return !type.equals("uuid");
  }

  @Override
  public int dateSlack() {
    // date() applies the offset at the end of a text, and the partition does not.
    return 1;
  }

  @Override
  public @Nullable Object stored(Argument argument, Evaluator backend) throws SQLException {
    Object value = withNumericAffinity(raw(argument, backend), backend);
    if (affinity == Affinity.TEXT && value instanceof Number) {
      value =
          value instanceof Long
              ? value.toString()
              : backend.evaluate("CAST(?1 AS TEXT)", argument).value();
    } else if (affinity == Affinity.REAL && value instanceof Long number) {
      value = (double) number;
    } else if (type.equals("uuid") && value instanceof String text && Uuids.isCanonical(text)) {
      return UUID.fromString(text);
    }
    return canonical(value);
  }

  @Override
  public @Nullable Object compared(Argument argument, Evaluator backend) throws SQLException {
    Object value = withNumericAffinity(raw(argument, backend), backend);
    // The fetched value may come from a CAST, whose affinity would have applied to a column that
    // has none.
    boolean lent =
        affinity == Affinity.NONE
            && argument instanceof Argument.Fetched
            && !(value instanceof String);
    if (lent || (affinity == Affinity.TEXT && value instanceof Number)) {
      return UNKNOWN;
    }
    return type.equals("uuid") ? stored(argument, backend) : canonical(value);
  }

  boolean isNumeric() {
    return affinity != Affinity.TEXT && affinity != Affinity.NONE;
  }

  /** A cast compares equal to its operand only where the affinity would convert that. */
  String withAffinity(String operand) {
    String converts = " WHEN CAST(%1$s AS %2$s) = %1$s THEN CAST(%1$s AS %2$s)";
    String cases =
        switch (affinity) {
          case NONE -> "";
          case TEXT -> converts.formatted(operand, "TEXT");
          case REAL -> converts.formatted(operand, "REAL");
          case INTEGER, NUMERIC ->
              converts.formatted(operand, "INTEGER") + converts.formatted(operand, "NUMERIC");
        };
    return cases.isEmpty() ? operand : "CASE" + cases + " ELSE " + operand + " END";
  }

  /** Applies a numeric affinity. */
  private @Nullable Object withNumericAffinity(@Nullable Object value, Evaluator backend)
      throws SQLException {
    if (!isNumeric() || !(value instanceof String text) || !NUMERIC_TEXT.matcher(text).matches()) {
      return value;
    }
    if (SMALL_INTEGER.matcher(text).matches()) {
      return Long.parseLong(text);
    }
    return plain(backend.evaluate("CAST(?1 AS NUMERIC)", Argument.Bound.of(text)).value());
  }

  private @Nullable Object canonical(@Nullable Object value) {
    if (value instanceof Double number) {
      return KeyTokens.canonical(number);
    }
    if (value instanceof String text) {
      return switch (collation) {
        case "nocase" -> Texts.foldedAsSqlite(text);
        case "rtrim" -> Texts.withoutTrailingSpaces(text);
        default -> text;
      };
    }
    return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
  }

  /** The value as SQLite receives it: null, Long, Double, String or byte[]. */
  private @Nullable Object raw(Argument argument, Evaluator backend) throws SQLException {
    if (argument instanceof Argument.Literal literal) {
      String text = syntax.stringValue(literal.text());
      if (text != null || literal.equals(Argument.Literal.NULL)) {
        return plain(text);
      }
      if (SMALL_INTEGER.matcher(literal.text()).matches()) {
        return Long.parseLong(literal.text());
      }
    }
    Object value = received(argument, dates);
    return UNKNOWN.equals(value) ? plain(backend.evaluate("?1", argument).value()) : value;
  }

  /** As {@link #raw}, but {@link #UNKNOWN} where SQLite would have to be asked. */
  static @Nullable Object received(Argument argument, DateStorage dates) {
    if (argument instanceof Argument.Fetched fetched) {
      return plain(fetched.value());
    }
    Object value = argument instanceof Argument.Bound bound ? bound.value() : UNKNOWN;
    boolean simple =
        value instanceof Long
            || value instanceof Integer
            || value instanceof String
            || value instanceof Double
            || value instanceof Boolean
            || value instanceof byte[];
    if (value == null || simple) {
      return plain(value);
    }
    if (value instanceof java.util.Date date && dates != DateStorage.FORMATTED) {
      return Texts.epochMillis(date) / (dates == DateStorage.SECONDS ? 1000 : 1);
    }
    return value instanceof BigDecimal
            || value instanceof UUID
            || value instanceof java.time.temporal.Temporal
        ? value.toString()
        : UNKNOWN;
  }

  private static @Nullable Object plain(@Nullable Object value) {
    if (value instanceof Integer number) {
      return (long) number;
    }
    if (value instanceof Boolean truth) {
      return truth ? 1L : 0L;
    }
    if (value instanceof String text) {
      return Texts.asSent(text);
    }
    return value instanceof Double number && number.isNaN() ? null : value;
  }
}
