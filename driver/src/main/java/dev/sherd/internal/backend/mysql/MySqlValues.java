package dev.sherd.internal.backend.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.mysql.MySqlKind;
import dev.sherd.internal.partition.CodePoints;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Argument.Fetched;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Syntax.Feature;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Comparator;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * MariaDB's and MySQL's values: Long, BigDecimal, Double, byte[] or String. Dates and times stay in
 * the server's text, since no Java class holds a zero date or a time of 800 hours.
 */
final class MySqlValues implements Values {
  /** The scale of a double that the server writes in full. Connector/J reports it as 0. */
  private static final int UNROUNDED = 31;

  private static final DateTimeFormatter DATE_TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);
  private static final Pattern BY_CODE_POINT =
      Pattern.compile("(utf8mb4|utf8mb3|utf8|ascii)(_nopad|_0900)?_bin");

  private final boolean mariaDb;
  private final boolean mariaDbDriver;

  private enum Form {
    INTEGER,
    DECIMAL,
    BITS,
    FLOAT,
    DOUBLE,
    DATE,
    DATETIME,
    TIME,
    BYTES,
    GEOMETRY,
    JSON,
    TEXT,
    /** CHAR, which is also how the drivers report ENUM and SET, and types such as UUID. */
    OTHER
  }

  MySqlValues(boolean mariaDb, boolean mariaDbDriver) {
    this.mariaDb = mariaDb;
    this.mariaDbDriver = mariaDbDriver;
  }

  /** By the type's name, since driver options change its JDBC code. */
  private static Form formOf(ResultSetMetaData columns, int column) throws SQLException {
    String name = Syntax.lowerAscii(String.valueOf(columns.getColumnTypeName(column)));
    return switch (name.replace(" unsigned", "")) {
      case "boolean", "tinyint", "smallint", "mediumint", "int", "integer", "year" -> Form.INTEGER;
      case "bigint" -> columns.isSigned(column) ? Form.INTEGER : Form.DECIMAL;
      case "decimal" -> Form.DECIMAL;

      case "bit" -> Form.BITS;
      case "float" -> Form.FLOAT;
      case "double" -> Form.DOUBLE;

      case "date" -> Form.DATE;
      case "datetime", "timestamp" -> Form.DATETIME;
      case "time" -> Form.TIME;
      case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> Form.BYTES;
      case "geometry",
          "point",
          "linestring",
          "polygon",
          "multipoint",
          "multilinestring",
          "multipolygon",
          "geometrycollection",
          "vector" ->
          Form.GEOMETRY;
      case "json" -> Form.JSON;
      case "varchar", "tinytext", "text", "mediumtext", "longtext" -> Form.TEXT;
      default -> Form.OTHER;
    };
  }

  @Override
  public Reader<Fetched> reader(ResultSetMetaData columns, int column) throws SQLException {
    return switch (formOf(columns, column)) {
      case INTEGER ->
          row -> {
            long number = row.getLong(column);
            return new Fetched(row.wasNull() ? null : number, null);
          };
      case DECIMAL -> row -> new Fetched(narrowed(row.getBigDecimal(column)), null);
      case BITS -> bits(columns, column);
      case FLOAT ->
          row -> {
            double number = row.getFloat(column);
            return MySqlKind.FLOAT.of(row.wasNull() ? null : number);
          };
      case DOUBLE ->
          row -> {
            double number = row.getDouble(column);
            return MySqlKind.DOUBLE.of(row.wasNull() ? null : number);
          };

      case DATE -> row -> dated(MySqlKind.DATE, row.getString(column));
      case DATETIME -> dateTimes(column, columns.getScale(column));
      case TIME -> times(column, columns.getScale(column));
      case BYTES, GEOMETRY -> row -> new Fetched(row.getBytes(column), null);
      case JSON ->
          mariaDb
              ? row -> new Fetched(row.getString(column), null)
              : row -> MySqlKind.JSON.of(row.getString(column));
      case TEXT, OTHER -> row -> new Fetched(row.getString(column), null);
    };
  }

  private static @Nullable Object narrowed(@Nullable BigDecimal number) {
    return number != null && number.scale() == 0 && number.unscaledValue().bitLength() < Long.SIZE
        ? (Object) number.longValue()
        : number;
  }

  /**
   * A BIT column is sent as its bytes, and an expression over one as bytes or as decimal digits.
   */
  private static Reader<Fetched> bits(ResultSetMetaData columns, int column) throws SQLException {
    boolean computed = columns.getTableName(column).isEmpty();
    int width = columns.getPrecision(column);
    if (width == 1) {
      // TINYINT(1) is reported as BIT(1) too.
      return row -> {
        long number = row.getLong(column);
        boolean digit =
            computed && (number == '0' || number == '1') && row.getBytes(column).length == 1;
        return new Fetched(row.wasNull() ? null : digit ? number - '0' : number, null);
      };
    }
    return row -> {
      byte[] bytes = row.getBytes(column);
      return new Fetched(
          bytes == null
              ? null
              : narrowed(
                  new BigDecimal(computed ? computedBits(bytes, width) : new BigInteger(1, bytes))),
          null);
    };
  }

  private static BigInteger computedBits(byte[] bytes, int width) throws SQLException {
    BigInteger raw = new BigInteger(1, bytes);
    String text = new String(bytes, UTF_8);
    if (!text.matches("0|[1-9]\\d*")) {
      return raw;
    }
    if (bytes.length == (width + 7) / 8 && raw.bitLength() <= width) {
      throw SqlState.REFUSED.error(
          "The server sent an expression of type BIT in a form that has two readings. Make it a number, as in max(flags + 0).");
    }
    return new BigInteger(text);
  }

  /**
   * MariaDB's driver, in its own text, drops the leading zeros of a fraction under the binary
   * protocol.
   */
  private static @Nullable String time(@Nullable Duration time, int scale) {
    if (time == null) {
      return null;
    }
    Duration size = time.abs();
    String text =
        String.format(
            Locale.ROOT,
            "%s%02d:%02d:%02d.%06d",
            time.isNegative() ? "-" : "",
            size.toHours(),
            size.toMinutesPart(),
            size.toSecondsPart(),
            size.toNanosPart() / 1000);
    return withScale(text, scale);
  }

  private static String withScale(String sixDecimals, int scale) {
    return sixDecimals.substring(
        0, sixDecimals.length() - (scale == 0 ? 7 : Math.max(0, 6 - scale)));
  }

  private Reader<Fetched> times(int column, int scale) {
    return row ->
        MySqlKind.TIME.of(
            mariaDbDriver
                ? time(row.getObject(column, Duration.class), scale)
                : row.getString(column));
  }

  private Reader<Fetched> dateTimes(int column, int scale) {
    if (!mariaDbDriver) {
      return row -> dated(MySqlKind.DATETIME, row.getString(column));
    }
    // This driver's text has been through the JVM's zone, which moves a time that its clocks skip.
    GregorianCalendar utc = GregorianCalendar.from(Instant.EPOCH.atZone(ZoneOffset.UTC));

    return row -> {
      String text = row.getString(column);
      if (text == null || !isRealDate(text)) {
        return MySqlKind.IRREGULAR_DATE.of(text);
      }
      Instant time = row.getTimestamp(column, (Calendar) utc.clone()).toInstant();
      return MySqlKind.DATETIME.of(
          withScale(DATE_TIME.format(time.atOffset(ZoneOffset.UTC)), scale));
    };
  }

  private static Fetched dated(MySqlKind kind, @Nullable String text) {
    return (text == null || isRealDate(text) ? kind : MySqlKind.IRREGULAR_DATE).of(text);
  }

  private static boolean isRealDate(String text) {
    int year = Integer.parseInt(text, 0, 4, 10);
    int month = Integer.parseInt(text, 5, 7, 10);
    return year > 0
        && month > 0
        && YearMonth.of(year, month).isValidDay(Integer.parseInt(text, 8, 10, 10));
  }

  @Override
  public void bind(PreparedStatement statement, int index, Fetched fetched) throws SQLException {
    Object value = fetched.value();
    if (value instanceof Long number) {
      statement.setLong(index, number);
    } else if (value instanceof String || value instanceof Double) {
      // A driver writes a double in a form that the server reads as a decimal.
      statement.setString(index, value.toString());
    } else {
      statement.setObject(index, value);
    }
  }

  @Override
  public @Nullable SortOrder sortOrder(
      ResultSetMetaData columns, int column, @Nullable String collation) throws SQLException {
    Reader<Fetched> reader = reader(columns, column);
    Comparator<Object> order =
        switch (formOf(columns, column)) {
          case INTEGER, DECIMAL, BITS -> MySqlValues::compareExact;
          // Adding 0.0 makes the two zeros equal.
          case DOUBLE ->
              columns.getScale(column) % UNROUNDED != 0
                  ? null
                  : Comparator.comparingDouble(value -> (Double) value + 0.0);
          case DATE, DATETIME -> (a, b) -> comparePadded((String) a, (String) b);
          case TIME -> Comparator.comparing(value -> signedDigits((String) value));
          case BYTES -> (a, b) -> Arrays.compareUnsigned((byte[]) a, (byte[]) b);
          case TEXT -> textOrder(collation);
          // A FLOAT arrives rounded to six digits, so unequal values would tie.
          case FLOAT, GEOMETRY, JSON, OTHER -> null;
        };
    return order == null ? null : new SortOrder(row -> reader.read(row).value(), order);
  }

  private static int compareExact(Object a, Object b) {
    return a instanceof Long x && b instanceof Long y
        ? Long.compare(x, y)
        : decimal(a).compareTo(decimal(b));
  }

  private static BigDecimal decimal(Object number) {
    return number instanceof Long whole ? BigDecimal.valueOf(whole) : (BigDecimal) number;
  }

  /** {@code -100:02:03.5} sorts as -1000203.5 does. */
  private static BigDecimal signedDigits(String time) {
    return new BigDecimal(time.replace(":", ""));
  }

  private static @Nullable Comparator<Object> textOrder(@Nullable String collation) {
    Matcher name = BY_CODE_POINT.matcher(collation == null ? "" : collation);
    if (!name.matches()) {
      return null;
    }
    return name.group(2) == null
        ? (a, b) -> comparePadded((String) a, (String) b)
        : (a, b) -> CodePoints.compare((String) a, (String) b);
  }

  /** By code point, with the shorter text filled up with spaces. */
  private static int comparePadded(String a, String b) {
    int i = 0;
    while (i < a.length() || i < b.length()) {
      int x = i < a.length() ? a.codePointAt(i) : ' ';
      int y = i < b.length() ? b.codePointAt(i) : ' ';
      if (x != y) {
        return Integer.compare(x, y);
      }
      i += Character.charCount(x);
    }
    return 0;
  }

  @Override
  public void load(Connection connection, String table, List<Fetched[]> rows, Dialect dialect)
      throws SQLException {
    new MySqlLoader(
            connection,
            table,
            this,
            !mariaDbDriver && !dialect.syntax().has(Feature.BACKSLASH_ESCAPES))
        .load(rows);
  }

  /** Tables can hold dates that the session's SQL mode would not let in. */
  @Override
  public @Nullable Setting toStoreAgain(Stream<Argument> values) {
    return values.anyMatch(
            value ->
                value instanceof Fetched fetched && MySqlKind.IRREGULAR_DATE.describes(fetched))
        ? MySqlLoader.IRREGULAR_DATES
        : null;
  }
}
