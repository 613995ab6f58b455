package dev.sherd.internal.dialect.postgres;

import static java.time.temporal.ChronoField.NANO_OF_SECOND;

import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.dialect.postgres.PostgresArguments.Foreign;
import dev.sherd.internal.dialect.postgres.PostgresArguments.Untyped;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.ClockWords;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** A PostgreSQL date, timestamp or timestamptz column. */
final class PostgresTimeType implements PostgresValueType {
  private static final String DATE = "date";
  private static final String WALL_TIME = "timestamp";
  private static final String INSTANT = "timestamptz";
  private static final int FINEST = 6;
  private static final long YEAR_2000 = 946_684_800;

  /**
   * The wall time of an instant, or NULL near a clock change. The server compares in instants, and
   * only there do two wall times name one instant, or sort otherwise than theirs.
   */
  private static final String STEADY_WALL_TIME =
      "(SELECT CAST(v AS timestamp) FROM (SELECT CAST(?1 AS timestamptz)) AS given (v)"
          + " WHERE extract(timezone FROM v) = extract(timezone FROM v - interval '48 hours')"
          + " AND extract(timezone FROM v) = extract(timezone FROM v + interval '48 hours'))";

  static final PostgresTimeType DATES = new PostgresTimeType(DATE, FINEST, false);

  private final String type;
  private final int precision;

  /** Whether compared values only bound partitions, and so may be of another class. */
  private final boolean bounds;

  private final PostgresTimeType forPartitions;

  private PostgresTimeType(String type, int precision, boolean bounds) {
    this.type = type;
    this.precision = precision;
    this.bounds = bounds;
    this.forPartitions = bounds ? this : new PostgresTimeType(type, precision, true);
  }

  static PostgresTimeType wallTimes(@Nullable Integer precision) {
    return new PostgresTimeType(WALL_TIME, precision == null ? FINEST : precision, false);
  }

  static PostgresTimeType instants(@Nullable Integer precision) {
    return new PostgresTimeType(INSTANT, precision == null ? FINEST : precision, false);
  }

  @Override
  public Category category() {
    return type.equals(DATE) ? Category.DATE : Category.TIMESTAMP;
  }

  @Override
  public String family() {
    return type;
  }

  @Override
  public ValueType forPartitions() {
    return forPartitions;
  }

  @Override
  public int dateSlack() {
    return type.equals(INSTANT) ? 1 : 0;
  }

  @Override
  public @Nullable Object store(Object value, Argument argument, Evaluator backend)
      throws SQLException {
    Object own = converted(value);
    if (own != null && PostgresTimes.isOrdinary(own)) {
      return rounded(own);
    }
    if (readsClock(value)) {
      throw SqlState.REFUSED.error(
          "A value such as 'now' or 'today' is read from each shard's own clock, so it cannot place a row."
              + " Use CURRENT_DATE, CURRENT_TIMESTAMP or a parameter.");
    }
    return PostgresArguments.cast(argument, typeWithPrecision(), backend);
  }

  @Override
  public @Nullable Object compare(Object value, Argument argument, Evaluator backend)
      throws SQLException {
    if (value instanceof Instant && !type.equals(INSTANT)) {
      boolean asks = bounds && PostgresTimes.isOrdinary(value);
      return ordinary(
          asks ? PostgresArguments.fetched(backend.evaluate(STEADY_WALL_TIME, argument)) : null);
    }
    if (value instanceof LocalDateTime time
        && type.equals(DATE)
        && !time.toLocalTime().equals(LocalTime.MIDNIGHT)) {
      return ordinary(bounds ? time : null);
    }
    Object own = converted(value);
    // The statement makes the same conversion, so it would meet the same error.
    if (own == null
        && (value instanceof Untyped ? !readsClock(value) : PostgresTimes.isOrdinary(value))) {
      own = PostgresArguments.cast(argument, type, backend);
    }
    return ordinary(own);
  }

  private static Object ordinary(@Nullable Object value) {
    return value != null && PostgresTimes.isOrdinary(value) ? value : UNKNOWN;
  }

  private static boolean readsClock(Object value) {
    String text = value instanceof Foreign foreign ? foreign.text() : PostgresArguments.text(value);
    return text != null && ClockWords.ANY.matcher(text).find();
  }

  /** The value in this type, or null where that takes the connection's settings. */
  private @Nullable Object converted(Object value) {
    String text = PostgresArguments.text(value);
    if (text != null) {
      return PostgresTimes.parseAs(text, type);
    }
    if (value instanceof Instant) {
      return type.equals(INSTANT) ? value : null;
    }
    if (value instanceof LocalDate day) {
      return type.equals(DATE) ? day : PostgresTimes.as(day.atStartOfDay(), type);
    }
    return value instanceof LocalDateTime || value instanceof OffsetDateTime
        ? PostgresTimes.as(value, type)
        : null;
  }

  private Object rounded(Object value) {
    if (precision >= FINEST) {
      return value;
    }
    if (value instanceof LocalDateTime time) {
      return time.plusNanos(
          correction(time.toEpochSecond(ZoneOffset.UTC), time.get(NANO_OF_SECOND)));
    }
    Instant instant = (Instant) value;
    return instant.plusNanos(correction(instant.getEpochSecond(), instant.get(NANO_OF_SECOND)));
  }

  /** The server counts from the year 2000, and rounds a half away from there. */
  private int correction(long epochSecond, int nanos) {
    int unit = (int) Math.pow(10, 9 - precision);
    int rest = nanos % unit;
    boolean up = epochSecond >= YEAR_2000 ? rest >= unit / 2 : rest > unit / 2;
    return up ? unit - rest : -rest;
  }

  @Override
  public Argument asStored(Argument argument, Evaluator backend) throws SQLException {
    return backend.evaluate("CAST(?1 AS " + typeWithPrecision() + ")", argument);
  }

  private String typeWithPrecision() {
    return precision < FINEST ? type + "(" + precision + ")" : type;
  }
}
