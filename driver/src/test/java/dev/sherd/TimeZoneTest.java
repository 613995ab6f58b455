package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Jvm;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.List;
import java.util.TimeZone;

/** A partition follows the stored value, whatever the zone of the connection or the JVM. */
class TimeZoneTest {
  private static final String DAILY =
      "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(DATE_FORMAT(seen, '%Y%m%d'))";

  private static String instantType(Backend backend) {
    return backend.isPostgres() ? "timestamptz" : "timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP";
  }

  private static String setZone(Backend backend, String offset) {
    return backend.isPostgres()
        ? "SET TIME ZONE INTERVAL '" + offset + "' HOUR TO MINUTE"
        : "SET time_zone = '" + offset + "'";
  }

  @OnEachBackend(except = SQLITE)
  void theConnectionsZoneReadsTextButTheClustersZonePicksTheDay(Twin twin) throws SQLException {
    twin.create("CREATE TABLE t (id int, seen " + instantType(twin.backend()) + ")", DAILY);
    twin.execute(setZone(twin.backend(), "+09:00"));
    twin.execute("INSERT INTO t" + Sql.values(1, 8, i -> i + ", '2026-03-10 08:59:59'"));
    twin.execute(setZone(twin.backend(), "-05:00"));
    twin.execute("INSERT INTO t VALUES (9, ?)", LocalDateTime.parse("2026-03-11T19:00"));
    assertThat(twin.sherd().partitions("t")).containsExactly("20260309", "20260312");
    for (String offset : List.of("+09:00", "-05:00", "+00:00")) {
      twin.execute(setZone(twin.backend(), offset));
      twin.queries(
          """
          SELECT id FROM t WHERE seen >= '2026-03-10'
          SELECT id FROM t WHERE seen < '2026-03-12'
          SELECT id FROM t WHERE seen = '2026-03-10 08:59:59'
          SELECT id FROM t WHERE CAST(seen AS date) IN ('2026-03-10', '2026-03-11')
          SELECT CAST(seen AS date) AS d, COUNT(*) FROM t GROUP BY d
          SELECT MIN(seen), CAST(MAX(seen) AS date) FROM t
          SELECT id, CONCAT(seen, ''), ROW_NUMBER() OVER (ORDER BY id) FROM t
          """);
    }
  }

  @OnEachBackend(except = SQLITE)
  void aZonelessColumnKeepsTheWallTimeThatWasBound(Twin twin) throws Exception {
    twin.cluster().with("sherd.zone", "America/Lima");
    twin.create("CREATE TABLE t (id int, seen " + twin.backend().timestampType() + ")", DAILY);
    twin.execute(setZone(twin.backend(), "+09:00"));
    twin.execute("INSERT INTO t VALUES (1, '2026-03-01 00:30:00')");
    twin.execute("INSERT INTO t VALUES (2, ?)", OffsetDateTime.parse("2026-03-03T23:30-05:00"));
    twin.same(
        connection -> {
          try (PreparedStatement insert =
              connection.prepareStatement("INSERT INTO t VALUES (3, ?)")) {
            insert.setTimestamp(
                1,
                Timestamp.from(Instant.parse("2026-03-06T20:00:00Z")),
                Calendar.getInstance(TimeZone.getTimeZone("Asia/Tokyo")));
            return insert.executeUpdate();
          }
        });
    assertThat(twin.sherd().partitions("t"))
        .isEqualTo(
            twin.plain().lines("SELECT CAST(seen AS date) FROM t ORDER BY 1").stream()
                .map(day -> day.replace("-", ""))
                .toList());
  }

  @OnEachBackend(except = SQLITE)
  void jvmsInDifferentZonesFileInstantsAlike(Twin twin) throws Exception {
    twin.create("CREATE TABLE t (id int, seen " + instantType(twin.backend()) + ")", DAILY);
    for (String zone : List.of("Pacific/Kiritimati", "Pacific/Pago_Pago")) {
      List<String> answers =
          Jvm.run(
              List.of("-Duser.timezone=" + zone),
              AroundMidnight.class,
              twin.cluster().url(),
              twin.plainUrl());
      assertThat(answers).as(zone).hasSize(2).containsOnly(answers.get(1));
    }
  }

  /** Writes the instants beside a UTC midnight to each URL, and prints what ranges then find. */
  static final class AroundMidnight {
    public static void main(String[] urls) throws SQLException {
      Instant midnight = Instant.parse("2026-03-10T00:00:00Z");
      for (String url : urls) {
        try (Client client = new Client(Backend.POSTGRESQL, DriverManager.getConnection(url))) {
          List<Long> found = new ArrayList<>();
          for (Instant instant : List.of(midnight.minusSeconds(1), midnight)) {
            for (Object value :
                List.of(
                    Timestamp.from(instant),
                    instant.atOffset(ZoneOffset.ofHours(-3)),
                    LocalDateTime.ofInstant(instant, ZoneOffset.UTC))) {
              client.execute("INSERT INTO t VALUES (?, ?)", found.size(), value);
              for (String test : List.of("<", "=", ">")) {
                found.add(client.number("SELECT COUNT(*) FROM t WHERE seen " + test + " ?", value));
              }
            }
          }
          System.out.println(found);
        }
      }
    }
  }
}
