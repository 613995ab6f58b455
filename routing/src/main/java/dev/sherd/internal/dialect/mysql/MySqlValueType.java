package dev.sherd.internal.dialect.mysql;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.Texts;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A MariaDB or MySQL column. Subclasses convert what the server receives, which is never null. */
abstract class MySqlValueType implements ValueType {
  private static final int NULL_NOT_ALLOWED = 1048;
  private static final int INCORRECT_VALUE = 1366;

  final Column column;
  final MySqlArguments arguments;

  MySqlValueType(Column column, MySqlArguments arguments) {
    this.column = column;
    this.arguments = arguments;
  }

  abstract Object store(Object value, Argument argument, Evaluator backend) throws SQLException;

  abstract Object compare(Object value, Argument argument, Evaluator backend) throws SQLException;

  @Override
  public final @Nullable Object stored(Argument argument, Evaluator backend) throws SQLException {
    Object value = arguments.received(argument, backend);
    if (value == null && !column.nullable() && column.identity() == null) {
      // INSERT IGNORE would store a zero or the present time instead. The error is the server's.
      throw SqlState.exception(
          "Column '" + column.name() + "' cannot be null", "23000", NULL_NOT_ALLOWED, null);
    }
    return value == null ? null : store(value, argument, backend);
  }

  @Override
  public final @Nullable Object compared(Argument argument, Evaluator backend) throws SQLException {
    Object value = arguments.received(argument, backend);
    return value == null ? null : compare(value, argument, backend);
  }

  /** For a value that a strict server rejects, and that a lax one would replace by another. */
  final SQLException incorrect(Object value, String expected) {
    return incorrect(value, expected, INCORRECT_VALUE);
  }

  final SQLException incorrect(Object value, String expected, int vendorCode) {
    return SqlState.exception(
        describe(value) + " is not valid there. Give " + expected + ".",
        SqlState.BAD_DATE.code(),
        vendorCode,
        null);
  }

  final SQLException unpredictable(Object value, String cure) {
    return SqlState.REFUSED.error(
        describe(value) + " is one whose place Sherd cannot tell. " + cure);
  }

  private String describe(Object value) {
    String text =
        value instanceof byte[]
            ? "(binary)"
            : value instanceof MySqlArguments.Other other ? other.text() : value.toString();
    return "The value '"
        + Texts.abbreviated(text)
        + "' for the column "
        + column.name()
        + " ("
        + column.type()
        + "), which places rows,";
  }

  /** The text that a string column makes of a number, a date or the like. */
  final String asText(Object value, Argument argument, Evaluator backend) throws SQLException {
    if (value instanceof String || value instanceof Long) {
      return value.toString();
    }
    if (value instanceof Double) {
      // The server writes it with as many digits as the column has room for.
      throw unpredictable(value, "Give a string, not a floating-point number.");
    }
    if (backend.evaluate("CAST(?1 AS CHAR)", argument).value() instanceof String text) {
      return text;
    }
    throw incorrect(value, "a string");
  }

  /** A type whose equal values cannot be told by their bytes. */
  static final class Unhashable extends MySqlValueType {
    Unhashable(Column column, MySqlArguments arguments) {
      super(column, arguments);
    }

    @Override
    public Category category() {
      return Category.UNHASHABLE;
    }

    @Override
    public String family() {
      return column.type() + " " + column.collation();
    }

    @Override
    public boolean keepsOrder() {
      return false;
    }

    @Override
    Object store(Object value, Argument argument, Evaluator backend) throws SQLException {
      throw unpredictable(value, "Place rows by a column of an exact type.");
    }

    @Override
    Object compare(Object value, Argument argument, Evaluator backend) {
      return UNKNOWN;
    }
  }
}
