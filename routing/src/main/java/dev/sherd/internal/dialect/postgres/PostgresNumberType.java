package dev.sherd.internal.dialect.postgres;

import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A PostgreSQL integer or numeric column. */
final class PostgresNumberType implements PostgresValueType {
  private final String type;
  private final Category category;
  private final @Nullable Integer scale;

  /** NaN sorts above every number, so no range of partitions could find it. */
  private final boolean finiteOnly;

  private final PostgresNumberType forPartitions;

  private PostgresNumberType(
      String type, Category category, @Nullable Integer scale, boolean finiteOnly) {
    this.type = type;
    this.category = category;
    this.scale = scale;
    this.finiteOnly = finiteOnly;
    this.forPartitions = finiteOnly ? this : new PostgresNumberType(type, category, scale, true);
  }

  static PostgresNumberType integer(String type) {
    return new PostgresNumberType(type, Category.INTEGER, 0, true);
  }

  static PostgresNumberType numeric(String type, @Nullable Integer scale) {
    return new PostgresNumberType(type, Category.NUMBER, scale, false);
  }

  @Override
  public Category category() {
    return category;
  }

  @Override
  public String family() {
    return category == Category.INTEGER ? "integer" : "numeric";
  }

  @Override
  public ValueType forPartitions() {
    return forPartitions;
  }

  /** A value out of range is placed like any other, and its shard rejects it. */
  @Override
  public @Nullable Object store(Object value, Argument argument, Evaluator backend)
      throws SQLException {
    Object number = number(value);
    if (number == null || number instanceof Double) {
      number = PostgresArguments.cast(argument, type, backend);
    }
    if (number instanceof Long whole && scale != null && scale < 0) {
      number = BigDecimal.valueOf(whole);
    }
    if (number instanceof BigDecimal decimal) {
      return KeyTokens.canonical(
          scale == null || decimal.scale() <= scale
              ? decimal
              : decimal.setScale(scale, RoundingMode.HALF_UP));
    }
    if (number instanceof Double && finiteOnly) {
      throw SqlState.BAD_VALUE.error(
          "The value " + number + " names no partition. Give a finite number.");
    }
    return number;
  }

  /** Against a float the server rounds the column, so that several of its values can match. */
  @Override
  public @Nullable Object compare(Object value, Argument argument, Evaluator backend)
      throws SQLException {
    Number number = number(value);
    if (number == null || (number instanceof Double && finiteOnly)) {
      return UNKNOWN;
    }
    return number instanceof BigDecimal decimal ? KeyTokens.canonical(decimal) : number;
  }

  private static @Nullable Number number(Object value) {
    if (value instanceof Number number) {
      return number;
    }
    String text = PostgresArguments.text(value);
    return text == null ? null : PostgresArguments.number(text);
  }

  @Override
  public Argument asStored(Argument argument, Evaluator backend) throws SQLException {
    return Argument.Bound.of(stored(argument, backend));
  }
}
