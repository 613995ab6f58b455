package dev.sherd.testing;

import static dev.sherd.testing.Backend.SQLITE;

import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Writes random conditions on a hash key {@code k}, a partition column {@code seen} and {@code v}.
 */
public final class PredicateGenerator extends Chooser {
  /** How a table holds its times. */
  public enum Times {
    NATIVE,
    UNIX_SECONDS,
    /** SQLite only: what a bound Timestamp is stored as. */
    MILLISECONDS,
    /** SQLite only: milliseconds, and text in several spellings. */
    MIXED
  }

  private final Times times;
  private final List<Object> parameters = new ArrayList<>();

  public PredicateGenerator(Random random, Backend backend, Times times) {
    super(random, backend);
    this.times = times;
  }

  /** The given text followed by a condition. */
  public Sql where(String start) {
    parameters.clear();
    return new Sql(start + " WHERE " + condition(3), new ArrayList<>(parameters));
  }

  /** A time near the turn of a month, in the table's form. */
  public Object time() {
    return time(times);
  }

  private Object time(Times form) {
    LocalDateTime time =
        LocalDate.of(2026, 2, 26)
            .plusDays(random.nextInt(6))
            .atTime(LocalTime.parse(any("00:00:00", "00:00:01", "12:00:00", "23:59:59")));
    String text = time.format(DateTimeFormatter.ISO_LOCAL_DATE_TIME).replace('T', ' ');
    return switch (form) {
      case NATIVE -> backend.time(text);
      case UNIX_SECONDS -> time.toEpochSecond(ZoneOffset.UTC);
      case MILLISECONDS -> Timestamp.from(time.toInstant(ZoneOffset.UTC));
      case MIXED ->
          any(
              List.<Object>of(
                  text,
                  time.toString(),
                  text.substring(0, 10),
                  text + any("+09:00", "-11:00", "Z", ".500"),
                  Timestamp.from(time.toInstant(ZoneOffset.UTC))));
    };
  }

  private String condition(int depth) {
    if (depth == 0 || oneIn(4)) {
      return test();
    }
    return switch (random.nextInt(6)) {
      case 0 -> "NOT (" + condition(depth - 1) + ")";
      case 1 -> "(" + condition(depth - 1) + " OR " + condition(depth - 1) + ")";
      case 2 -> condition(depth - 1) + " OR " + condition(depth - 1);
      default -> condition(depth - 1) + " AND " + condition(depth - 1);
    };
  }

  private String test() {
    String subject =
        any(
            "k",
            "k",
            "seen",
            "seen",
            "seen",
            "v",
            times == Times.UNIX_SECONDS ? "seen" : "date(seen)");
    return switch (random.nextInt(9)) {
      case 0, 1 ->
          subject + any(" IN (", " IN (", " NOT IN (") + list(3, () -> value(subject)) + ")";
      case 2, 3 ->
          subject
              + any(" BETWEEN ", " BETWEEN ", " NOT BETWEEN ")
              + value(subject)
              + " AND "
              + value(subject);
      case 4 -> subject + any(" IS NULL", " IS NOT NULL");
      case 5, 6 -> value(subject) + comparison() + subject;
      default -> subject + comparison() + value(subject);
    };
  }

  private String value(String subject) {
    if (oneIn(15)) {
      return "NULL";
    }
    Object value =
        switch (subject) {
          case "seen" ->
              backend == SQLITE && times != Times.UNIX_SECONDS && oneIn(5)
                  ? time(Times.MIXED)
                  : time();
          case "date(seen)" -> LocalDate.of(2026, 2, 25).plusDays(random.nextInt(8));
          default -> random.nextInt(14) - 2;
        };
    if (oneIn(2)) {
      parameters.add(value);
      return "?";
    }
    if (value instanceof Timestamp timestamp) {
      return Long.toString(timestamp.toInstant().toEpochMilli());
    }
    return value instanceof Number
        ? value.toString()
        : "'"
            + (value instanceof LocalDateTime time
                ? time.format(DateTimeFormatter.ISO_LOCAL_DATE_TIME).replace('T', ' ')
                : value)
            + "'";
  }
}
