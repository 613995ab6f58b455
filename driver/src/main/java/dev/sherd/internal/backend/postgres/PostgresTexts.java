package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.Values;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Reads a column as text that the server reads back as the same value, whatever its settings.
 *
 * <p>pgjdbc switches a statement to binary transfer after a few runs, and {@code getString} then
 * goes through Java classes that cannot hold every value. {@code getBytes} gives the field as it
 * came, in either format, so the types at risk are decoded here.
 */
final class PostgresTexts {
  private static final LocalDateTime EPOCH = LocalDateTime.of(2000, 1, 1, 0, 0);
  private static final long MICROS_A_DAY = 86_400_000_000L;

  private PostgresTexts() {}

  static Values.Reader<@Nullable String> reader(String type, int column) {
    return switch (type) {
      case "bytea" -> row -> hex(row.getBytes(column));
      case "date", "timestamp", "timestamptz" -> row -> format(time(row, column, type), type);
      case "time", "timetz" -> row -> timeOfDay(row, column);
      default ->
          PostgresValues.elementType(type) == null
              ? row -> row.getString(column)
              : row -> array(row, column);
    };
  }

  private static @Nullable String hex(byte @Nullable [] bytes) {
    return bytes == null ? null : "\\x" + HexFormat.of().formatHex(bytes);
  }

  /** A date's midnight, a timestamp, or a timestamptz in UTC. The infinities are MAX and MIN. */
  static @Nullable LocalDateTime time(ResultSet row, int column, String type) throws SQLException {
    byte[] field = row.getBytes(column);
    if (field == null) {
      return null;
    }
    if (field.length == Integer.BYTES) {
      int days = ByteBuffer.wrap(field).getInt();
      return days == Integer.MAX_VALUE
          ? LocalDateTime.MAX
          : days == Integer.MIN_VALUE ? LocalDateTime.MIN : EPOCH.plusDays(days);
    }
    // The only text of eight characters is "infinity".
    if (field.length == Long.BYTES
        && (field[0] != 'i' || !row.getString(column).equals("infinity"))) {
      long micros = ByteBuffer.wrap(field).getLong();
      return micros == Long.MAX_VALUE
          ? LocalDateTime.MAX
          : micros == Long.MIN_VALUE ? LocalDateTime.MIN : EPOCH.plus(micros, ChronoUnit.MICROS);
    }
    return parse(row.getString(column), type);
  }

  /** pgjdbc closes a connection whose DateStyle is not ISO. */
  private static LocalDateTime parse(String printed, String type) {
    if (printed.endsWith("infinity")) {
      return printed.startsWith("-") ? LocalDateTime.MIN : LocalDateTime.MAX;
    }
    boolean beforeChrist = printed.endsWith(" BC");
    String text = beforeChrist ? printed.substring(0, printed.length() - 3) : printed;
    int dash = text.indexOf('-');
    int year = Integer.parseInt(text, 0, dash, 10);
    LocalDate day =
        LocalDate.of(
            beforeChrist ? 1 - year : year, twoDigits(text, dash + 1), twoDigits(text, dash + 4));
    if (type.equals("date")) {
      return day.atStartOfDay();
    }
    int end =
        type.equals("timestamp")
            ? text.length()
            : Math.max(text.lastIndexOf('+'), text.lastIndexOf('-'));
    int nanos =
        end > dash + 16
            ? Integer.parseInt(text, dash + 16, end, 10) * (int) Math.pow(10, dash + 25 - end)
            : 0;
    LocalDateTime wall =
        day.atTime(
            twoDigits(text, dash + 7),
            twoDigits(text, dash + 10),
            twoDigits(text, dash + 13),
            nanos);
    return end == text.length() ? wall : wall.minusSeconds(offsetSeconds(text, end));
  }

  /** The server's offsets go past the 18 hours of a ZoneOffset. */
  private static int offsetSeconds(String text, int sign) {
    int hours = text.indexOf(':', sign) < 0 ? text.length() : text.indexOf(':', sign);
    int seconds = Integer.parseInt(text, sign + 1, hours, 10) * 3600;
    seconds += hours < text.length() ? twoDigits(text, hours + 1) * 60 : 0;
    seconds += hours + 3 < text.length() ? twoDigits(text, hours + 4) : 0;
    return text.charAt(sign) == '-' ? -seconds : seconds;
  }

  private static int twoDigits(String text, int at) {
    return Integer.parseInt(text, at, at + 2, 10);
  }

  private static @Nullable String format(@Nullable LocalDateTime time, String type) {
    if (time == null) {
      return null;
    }
    if (time.equals(LocalDateTime.MAX) || time.equals(LocalDateTime.MIN)) {
      return time.getYear() > 0 ? "infinity" : "-infinity";
    }
    boolean beforeChrist = time.getYear() < 1;
    String year = Integer.toString(beforeChrist ? 1 - time.getYear() : time.getYear());
    StringBuilder text = new StringBuilder("0".repeat(Math.max(0, 4 - year.length()))).append(year);
    text.append(time.getMonthValue() < 10 ? "-0" : "-").append(time.getMonthValue());
    text.append(time.getDayOfMonth() < 10 ? "-0" : "-").append(time.getDayOfMonth());
    if (!type.equals("date")) {
      DateTimeFormatter.ISO_LOCAL_TIME.formatTo(time, text.append(' '));
    }
    return text.append(type.equals("timestamptz") ? "+00" : "")
        .append(beforeChrist ? " BC" : "")
        .toString();
  }

  /** A binary field starts with a zero byte, which text never holds. */
  private static @Nullable ByteBuffer binary(ResultSet row, int column) throws SQLException {
    byte[] field = row.getBytes(column);
    return field != null && field.length > 0 && field[0] == 0 ? ByteBuffer.wrap(field) : null;
  }

  private static @Nullable String timeOfDay(ResultSet row, int column) throws SQLException {
    ByteBuffer field = binary(row, column);
    if (field == null) {
      return row.getString(column);
    }
    long micros = field.getLong();
    String time =
        micros == MICROS_A_DAY
            ? "24:00:00"
            : DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.ofNanoOfDay(micros * 1000));
    return field.hasRemaining() ? time + ZoneOffset.ofTotalSeconds(-field.getInt()) : time;
  }

  /** pgjdbc's text for a binary array lacks the bounds. */
  private static @Nullable String array(ResultSet row, int column) throws SQLException {
    ByteBuffer field = binary(row, column);
    String text = row.getString(column);
    if (field == null || text == null || text.startsWith("[")) {
      return text;
    }
    StringBuilder bounds = new StringBuilder();
    boolean usual = true;
    for (int dimension = 0; dimension < field.getInt(0); dimension++) {
      int length = field.getInt(12 + 8 * dimension);
      int lower = field.getInt(16 + 8 * dimension);
      usual &= lower == 1;
      bounds.append('[').append(lower).append(':').append(lower + length - 1).append(']');
    }
    return usual ? text : bounds + "=" + text;
  }
}
