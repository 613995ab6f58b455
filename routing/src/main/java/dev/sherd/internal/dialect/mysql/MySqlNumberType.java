package dev.sherd.internal.dialect.mysql;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Argument.Literal;
import dev.sherd.internal.sql.SqlState;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An integer, decimal or year column. A value out of range is placed at the nearest end of it,
 * where a lax server stores it; a strict one then rejects it with its own error.
 */
final class MySqlNumberType extends MySqlValueType {
  /** Decimals of up to this many digits are distinct as doubles. */
  private static final int DOUBLE_DIGITS = 15;

  private static final int OUT_OF_RANGE = 1264;
  private static final int FIRST_YEAR = 1901;
  private static final int LAST_YEAR = 2155;
  private static final Pattern NUMERIC_TEXT =
      Pattern.compile(" *+([+-]?(?:\\d{1,35}(?:\\.\\d{0,30})?|\\.\\d{1,30})(?:[eE][+-]?\\d)?) *+");
  private static final Pattern PLAIN_TEXT = Pattern.compile("-?\\d{1,15}\\.\\d{1,15}");
  private static final Pattern NUMERIC_BYTES =
      Pattern.compile("0x\\p{XDigit}{1,16}|0b[01]{1,64}|[bB]'[01]{1,64}'");

  private final MySqlTypeName type;
  private final boolean decimal;
  private final boolean year;
  private final BigDecimal least;
  private final BigDecimal greatest;
  private final long leastWhole;
  private final long greatestWhole;

  MySqlNumberType(Column column, MySqlTypeName type, MySqlArguments arguments) {
    super(column, arguments);
    this.type = type;
    this.decimal = type.name().equals("decimal");
    this.year = type.name().equals("year");
    if (year) {
      least = BigDecimal.valueOf(FIRST_YEAR);
      greatest = BigDecimal.valueOf(LAST_YEAR);
    } else if (decimal) {
      greatest =
          new BigDecimal(BigInteger.TEN.pow(type.size()).subtract(BigInteger.ONE), type.scale());
      least = type.unsigned() ? BigDecimal.ZERO : greatest.negate();
    } else {
      BigInteger count = BigInteger.ONE.shiftLeft(type.unsigned() ? type.bits() : type.bits() - 1);
      greatest = new BigDecimal(count.subtract(BigInteger.ONE));
      least = type.unsigned() ? BigDecimal.ZERO : new BigDecimal(count.negate());
    }
    leastWhole = least.max(BigDecimal.valueOf(Long.MIN_VALUE)).longValue();
    greatestWhole = greatest.min(BigDecimal.valueOf(Long.MAX_VALUE)).longValue();
  }

  @Override
  public Category category() {
    return decimal || year ? Category.NUMBER : Category.INTEGER;
  }

  @Override
  public String family() {
    return decimal || year ? type.name() : "integer";
  }

  @Override
  Object store(Object value, Argument argument, Evaluator backend) throws SQLException {
    if (value instanceof Long whole && whole >= leastWhole && whole <= greatestWhole) {
      return value;
    }
    BigDecimal number =
        exact(value, argument, backend).setScale(type.scale(), RoundingMode.HALF_UP);
    if (mayWrap(value, argument)) {
      throw SqlState.exception(
          "Out of range value for column '" + column.name() + "'",
          SqlState.OUT_OF_RANGE.code(),
          OUT_OF_RANGE,
          null);
    }
    BigDecimal clipped = number.max(least).min(greatest);
    if (year && clipped.compareTo(number) != 0) {
      throw unpredictable(
          value, "Give a year of four digits, from " + FIRST_YEAR + " to " + LAST_YEAR + ".");
    }
    return KeyTokens.canonical(clipped);
  }

  private BigDecimal exact(Object value, Argument argument, Evaluator backend) throws SQLException {
    if (value instanceof Long whole) {
      return BigDecimal.valueOf(whole);
    }
    if (value instanceof BigDecimal number) {
      return number;
    }
    if (value instanceof String text) {
      Matcher number = NUMERIC_TEXT.matcher(text);
      if (!number.matches()) {
        throw incorrect(value, "a number");
      }
      return new BigDecimal(number.group(1));
    }
    if (value instanceof Double real && !year) {
      // An integer column rounds a double to even; a decimal one starts from its shortest digits.
      return decimal
          ? exact(
              requireNonNull(
                  backend
                      .evaluate("CAST(?1 AS DECIMAL(65, " + type.scale() + "))", argument)
                      .value()),
              argument,
              backend)
          : new BigDecimal(Math.rint(real));
    }
    if (value instanceof byte[] bytes
        && argument instanceof Literal literal
        && NUMERIC_BYTES.matcher(literal.text()).matches()) {
      BigInteger number = new BigInteger(1, bytes);
      // With the top bit set, it is negative in some columns and not in others.
      if (number.bitLength() < Long.SIZE) {
        return new BigDecimal(number);
      }
    }
    throw unpredictable(value, "Give a number.");
  }

  @Override
  Object compare(Object value, Argument argument, Evaluator backend) {
    Object number = comparable(value);
    // The server reads 26 as the year 2026.
    boolean misread =
        year && !(number instanceof Long whole && whole >= FIRST_YEAR && whole <= LAST_YEAR);
    return misread || mayWrap(value, argument) ? UNKNOWN : number;
  }

  /** In a statement that it has prepared, MySQL takes such a parameter's bits as unsigned. */
  private boolean mayWrap(Object value, Argument argument) {
    return type.unsigned()
        && value instanceof Long whole
        && whole < 0
        && !(argument instanceof Literal);
  }

  private Object comparable(Object value) {
    if (value instanceof Long) {
      return value;
    }
    if (value instanceof BigDecimal number) {
      // An index look-up may round a finer value to the column's scale.
      return number.stripTrailingZeros().scale() <= type.scale()
          ? KeyTokens.canonical(number)
          : UNKNOWN;
    }
    // The rest are compared as doubles, which is exact only while both sides have few digits.
    if (decimal && type.size() > DOUBLE_DIGITS && type.scale() > 0) {
      return UNKNOWN;
    }
    if (value instanceof Double real) {
      return real == Math.rint(real) && Math.abs(real) < 1e15 ? (Object) real.longValue() : UNKNOWN;
    }
    if (!(value instanceof String text)) {
      return UNKNOWN;
    }
    if (MySqlArguments.isWhole(text, DOUBLE_DIGITS)) {
      return Long.parseLong(text);
    }
    // MariaDB compares an integer with a string as decimals.
    boolean exact = !decimal && arguments.settings().mariaDb() && MySqlArguments.isWhole(text, 20);
    boolean brief = text.length() <= DOUBLE_DIGITS + 1 && PLAIN_TEXT.matcher(text).matches();
    return exact || brief ? comparable(new BigDecimal(text)) : UNKNOWN;
  }

  @Override
  public Argument asStored(Argument argument, Evaluator backend) throws SQLException {
    return Argument.Bound.of(stored(argument, backend));
  }
}
