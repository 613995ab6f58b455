package dev.sherd.internal.backend.mysql;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.dialect.mysql.MySqlTimes;
import dev.sherd.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TimeZone;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Learns how a MariaDB or MySQL driver sends dates. Its options say what to expect, and samples
 * sent through it must bear that out; otherwise the driver is asked about each value.
 */
final class MySqlTimeProbe {
  private static final DateTimeFormatter TEXT =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);

  /** Both seasons and both ends of a day, with nanoseconds that show rounding. */
  private static final List<Instant> SAMPLES =
      List.of(
          Instant.parse("2021-01-15T00:10:20.123456789Z"),
          Instant.parse("2021-07-15T23:50:20.123456789Z"));

  private MySqlTimeProbe() {}

  static MySqlTimes learn(Connection connection, ClusterConfig config, boolean mariaDbDriver)
      throws SQLException {
    TimeZone jvm = TimeZone.getDefault();
    TimeZone zone = preservesInstants(config, mariaDbDriver) ? connectionZone(config, jvm) : jvm;
    if (zone == null || !isOn(config.backendOption("pureLocalDateTime"), true)) {
      return MySqlTimes.unknown();
    }
    List<Object> values = new ArrayList<>();
    for (Instant sample : SAMPLES) {
      values.addAll(
          List.of(
              Timestamp.from(sample),
              new java.sql.Date(sample.toEpochMilli()),
              LocalDateTime.ofInstant(sample, ZoneOffset.UTC),
              sample,
              sample.atOffset(ZoneOffset.UTC),
              sample.atZone(ZoneOffset.UTC)));
    }
    List<String> received = received(connection, values);
    for (boolean rounds : new boolean[] {false, true}) {
      MySqlTimes times = new MySqlTimes(jvm, zone, mariaDbDriver ? zone : jvm, rounds);
      if (IntStream.range(0, values.size())
          .allMatch(i -> agrees(times.sent(values.get(i), null), received.get(i)))) {
        return times;
      }
    }
    return MySqlTimes.unknown();
  }

  private static boolean agrees(@Nullable LocalDateTime predicted, String received) {
    return predicted == null || TEXT.format(predicted).equals(received);
  }

  private static List<String> received(Connection connection, List<Object> values)
      throws SQLException {
    String sql =
        "SELECT "
            + String.join(
                ", ", Collections.nCopies(values.size(), "CAST(CAST(? AS DATETIME(6)) AS CHAR)"));
    Values.Reader<List<String>> texts =
        row -> {
          List<String> all = new ArrayList<>();
          for (int i = 1; i <= values.size(); i++) {
            all.add(row.getString(i));
          }
          return all;
        };
    return requireNonNull(Jdbc.first(connection, texts, sql, values.toArray()));
  }

  private static boolean preservesInstants(ClusterConfig config, boolean mariaDbDriver) {
    return isOn(config.backendOption("preserveInstants"), !mariaDbDriver);
  }

  private static boolean isOn(@Nullable String option, boolean otherwise) {
    return option == null
        ? otherwise
        : Set.of("", "true", "yes", "1").contains(Syntax.lowerAscii(option));
  }

  /** Null if each server has its own say, or the name is not one that Java knows. */
  private static @Nullable TimeZone connectionZone(ClusterConfig config, TimeZone jvm) {
    List<String> names =
        Stream.of("connectionTimeZone", "serverTimezone", "timezone")
            .map(config::backendOption)
            .filter(Objects::nonNull)
            .toList();
    if (names.isEmpty() || names.equals(List.of("LOCAL"))) {
      return jvm;
    }
    try {
      return names.size() > 1
          ? null
          : TimeZone.getTimeZone(ZoneId.of(names.get(0).replace("%2F", "/").replace("%2B", "+")));
    } catch (DateTimeException e) {
      return null;
    }
  }
}
