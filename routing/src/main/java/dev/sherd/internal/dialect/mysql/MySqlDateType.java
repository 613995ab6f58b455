package dev.sherd.internal.dialect.mysql;

import static java.time.temporal.ChronoField.NANO_OF_SECOND;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Argument.Literal;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A date, datetime or timestamp column. The last holds an instant, read in the session's zone. */
final class MySqlDateType extends MySqlValueType {
  private static final int INCORRECT_DATE = 1292;
  private static final int DATE_LENGTH = 10;
  private static final int MINUTES_LENGTH = 16;
  private static final int SECONDS_LENGTH = 19;
  private static final int MICROS_LENGTH = 26;
  private static final int[] NANOS_IN_LAST_DIGIT = {
    1_000_000_000, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000
  };
  private static final DateTimeFormatter TO_SECONDS =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);
  private static final Pattern DATE_LIKE =
      Pattern.compile(
          "\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?([ T][\\d:.]+([+-]\\d\\d:\\d\\d)?)?|\\d{8}|\\d{14}");

  /** Near a clock change a wall time can mean two instants, and the two orders disagree. */
  private static final String SECONDS_UNLESS_CLOCKS_CHANGE =
      "IF(UNIX_TIMESTAMP(?1 + INTERVAL 8 HOUR) - UNIX_TIMESTAMP(?1 - INTERVAL 8 HOUR) = 57600, UNIX_TIMESTAMP(?1), NULL)";

  private final MySqlTypeName type;
  private final boolean wholeDays;
  private final boolean instant;
  private final boolean forPartitions;
  private final MySqlDateType partitionType;

  MySqlDateType(Column column, MySqlTypeName type, MySqlArguments arguments) {
    this(column, type, arguments, false);
  }

  private MySqlDateType(
      Column column, MySqlTypeName type, MySqlArguments arguments, boolean forPartitions) {
    super(column, arguments);
    this.type = type;
    this.wholeDays = type.name().equals("date");
    this.instant = type.name().equals("timestamp");
    this.forPartitions = forPartitions;
    this.partitionType = forPartitions ? this : new MySqlDateType(column, type, arguments, true);
  }

  @Override
  public Category category() {
    return wholeDays ? Category.DATE : Category.TIMESTAMP;
  }

  @Override
  public String family() {
    return type.name();
  }

  /**
   * Also compares with values finer than the column, which bound a range though they are no key.
   */
  @Override
  public ValueType forPartitions() {
    return partitionType;
  }

  @Override
  public int dateSlack() {
    return instant ? 1 : 0;
  }

  @Override
  Object store(Object value, Argument argument, Evaluator backend) throws SQLException {
    LocalDateTime given = wallTime(value, argument, backend);
    LocalDateTime time = given == null ? null : kept(given);
    if (given == null
        && String.valueOf(value).matches("(0000-\\d\\d|\\d{4}-00|\\d{4}-\\d\\d-00).*")) {
      throw unpredictable(value, "Give a real date, with no zero year, month or day.");
    }
    if (given == null || time == null || time.getYear() > 9999) {
      throw incorrect(value, "a real date, with no zero year, month or day", INCORRECT_DATE);
    }
    if (wholeDays) {
      if (!time.toLocalDate().equals(given.toLocalDate())
          || !castsTo(time.toLocalDate(), value, argument, backend)) {
        // Whether the server rounds it into the next day depends on how the driver sends it.
        throw unpredictable(value, "Give the date without a time.");
      }
      return time.toLocalDate();
    }
    Instant moment = instant ? instantOf(time, "UNIX_TIMESTAMP(?1)", backend) : null;
    if (instant
        && (moment == null
            || (moment.getEpochSecond() > Integer.MAX_VALUE && !arguments.settings().mariaDb()))) {
      throw incorrect(
          value,
          "a time within the range of TIMESTAMP, or make the column a DATETIME",
          INCORRECT_DATE);
    }
    return moment == null ? time : moment;
  }

  @Override
  Object compare(Object value, Argument argument, Evaluator backend) throws SQLException {
    // Anything else may be compared as a number or as text.
    boolean dated =
        value instanceof LocalDateTime
            || (value instanceof String text
                && (parse(text) != null || DATE_LIKE.matcher(text).matches()));
    LocalDateTime time = dated ? wallTime(value, argument, backend) : null;
    if (time == null) {
      return UNKNOWN;
    }
    boolean fits =
        wholeDays
            ? time.toLocalTime().equals(LocalTime.MIDNIGHT)
            : time.get(NANO_OF_SECOND) % NANOS_IN_LAST_DIGIT[type.size()] == 0;
    if (!fits && !forPartitions) {
      return UNKNOWN;
    }
    if (instant) {
      return Objects.requireNonNullElse(
          instantOf(time, SECONDS_UNLESS_CLOCKS_CHANGE, backend), UNKNOWN);
    }
    return wholeDays && fits ? time.toLocalDate() : time;
  }

  /** In microseconds; null for what is no real date. */
  private static @Nullable LocalDateTime wallTime(
      Object value, Argument argument, Evaluator backend) throws SQLException {
    LocalDateTime time =
        value instanceof LocalDateTime given
            ? given
            : value instanceof String text ? parse(text) : null;
    if (time != null) {
      return time;
    }
    return backend.evaluate("CAST(CAST(?1 AS DATETIME(6)) AS CHAR)", argument).value()
            instanceof String text
        ? parse(text)
        : null;
  }

  /** A text with more than six decimals can have been rounded on its way to a wall time. */
  private static boolean castsTo(LocalDate day, Object value, Argument argument, Evaluator backend)
      throws SQLException {
    return value instanceof LocalDateTime
        || (value instanceof String text && parse(text) != null)
        || day.toString()
            .equals(backend.evaluate("CAST(CAST(?1 AS DATE) AS CHAR)", argument).value());
  }

  private LocalDateTime kept(LocalDateTime time) {
    int unit = NANOS_IN_LAST_DIGIT[type.size()];
    int rest = time.get(NANO_OF_SECOND) % unit;
    return arguments.settings().roundsFractions() && rest >= unit / 2
        ? time.plusNanos((long) unit - rest)
        : time.minusNanos(rest);
  }

  /** Null where the expression gives NULL or 0, as the servers do outside the type's range. */
  private static @Nullable Instant instantOf(
      LocalDateTime time, String expression, Evaluator backend) throws SQLException {
    Object seconds =
        backend.evaluate(expression, new Literal("'" + TO_SECONDS.format(time) + "'")).value();
    return seconds instanceof Number number && number.longValue() > 0
        ? Instant.ofEpochSecond(number.longValue(), time.get(NANO_OF_SECOND))
        : null;
  }

  /** Reads {@code yyyy-mm-dd[ hh:mm[:ss[.ffffff]]]}; null for any other form, or no real date. */
  static @Nullable LocalDateTime parse(String text) {
    int length = text.length();
    boolean fraction = length > SECONDS_LENGTH + 1 && length <= MICROS_LENGTH;
    if (length != DATE_LENGTH
        && length != MINUTES_LENGTH
        && length != SECONDS_LENGTH
        && !fraction) {
      return null;
    }
    for (int i = 0; i < length; i++) {
      char c = text.charAt(i);
      boolean expected =
          switch (i) {
            case 4, 7 -> c == '-';
            case DATE_LENGTH -> c == ' ' || c == 'T';
            case 13, MINUTES_LENGTH -> c == ':';
            case SECONDS_LENGTH -> c == '.';
            default -> c >= '0' && c <= '9';
          };
      if (!expected) {
        return null;
      }
    }
    int year = field(text, 0, 4);
    int nanos =
        fraction
            ? field(text, SECONDS_LENGTH + 1, length)
                * NANOS_IN_LAST_DIGIT[length - SECONDS_LENGTH - 1]
            : 0;
    try {
      return year == 0
          ? null
          : LocalDateTime.of(
              year,
              field(text, 5, 7),
              field(text, 8, 10),
              field(text, 11, 13),
              field(text, 14, 16),
              field(text, 17, 19),
              nanos);
    } catch (DateTimeException e) {
      return null;
    }
  }

  private static int field(String text, int from, int to) {
    return to > text.length() ? 0 : Integer.parseInt(text, from, to, 10);
  }

  @Override
  public Argument asStored(Argument argument, Evaluator backend) throws SQLException {
    Object value = requireNonNull(arguments.received(argument, backend));
    LocalDateTime time = kept(requireNonNull(wallTime(value, argument, backend)));
    return new Literal("'" + (wholeDays ? time.toLocalDate() : time) + "'");
  }
}
