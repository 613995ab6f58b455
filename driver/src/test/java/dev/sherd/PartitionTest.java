package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The PARTITION BY forms, and how partitions come to exist. */
class PartitionTest {
  private static final List<String> TIMES =
      List.of(
          "2024-12-31 23:59:59",
          "2025-01-01 00:00:00",
          "2025-01-31 12:00:00",
          "2025-02-01 00:00:00");
  private static final Map<String, List<String>> PARTITIONS =
      Map.of(
          "%Y%m%d", List.of("20241231", "20250101", "20250131", "20250201"),
          "%Y%m", List.of("202412", "202501", "202502"),
          "%Y", List.of("2024", "2025"));

  private static void createDaily(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE t (id bigint NOT NULL, seen " + twin.backend().timestampType() + ")",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(DATE_FORMAT(seen, '%Y%m%d'))");
  }

  @OnEachBackend
  void eachFormatGroupsTimesAndUnixSeconds(Twin twin) throws SQLException {
    for (String format : PARTITIONS.keySet()) {
      String dated = "dated" + format.length();
      String unix = "unix" + format.length();
      twin.create(
          "CREATE TABLE " + dated + " (id int, seen " + twin.backend().timestampType() + ")",
          "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(DATE_FORMAT(seen, '" + format + "'))");
      twin.create(
          "CREATE TABLE " + unix + " (id int, seen bigint)",
          "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(FROM_UNIXTIME(seen, '" + format + "'))");
      for (String time : TIMES) {
        twin.execute(
            "INSERT INTO " + dated + " VALUES (?, ?)",
            TIMES.indexOf(time),
            twin.backend().time(time));
        twin.execute(
            "INSERT INTO "
                + unix
                + " VALUES (1, "
                + Instant.parse(time.replace(' ', 'T') + "Z").getEpochSecond()
                + ")");
      }
      assertThat(twin.sherd().partitions(dated)).isEqualTo(PARTITIONS.get(format));
      assertThat(twin.sherd().partitions(unix)).isEqualTo(PARTITIONS.get(format));
      twin.query("SELECT * FROM " + unix + " WHERE seen >= 1735689600");
      assertThat(
              twin.sherd()
                  .route("SELECT * FROM " + unix + " WHERE seen <= 1735689599")
                  .partitions())
          .containsExactly(PARTITIONS.get(format).get(0));
    }
  }

  @OnEachBackend
  void valueMakesAPartitionForEachNumberDateOrText(Twin twin) throws SQLException {
    twin.create("CREATE TABLE n (id int, p int)", "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)");
    twin.create("CREATE TABLE d (id int, p date)", "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)");
    twin.create(
        "CREATE TABLE s (id int, p varchar(20))", "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)");
    twin.script(
        """
        INSERT INTO n VALUES (1, 5), (2, -5), (3, '5'), (4, 10)
        INSERT INTO d VALUES (1, '2026-03-01'), (2, '2026-03-02'), (3, '2026-03-01')
        INSERT INTO s VALUES (1, 'eu'), (1, 'EU'), (2, 'us'), (3, '')
        """);
    assertThat(twin.sherd().partitions("n")).containsExactly("-5", "10", "5");
    assertThat(twin.sherd().partitions("d")).hasSize(2);
    twin.queries(
        """
        SELECT * FROM n WHERE p > -5 AND p < 10
        SELECT * FROM d WHERE p >= '2026-03-02'
        SELECT * FROM s WHERE p = 'eu'
        SELECT * FROM s WHERE p > 'a'
        """);
  }

  @OnEachBackend
  void anyTextIsSafeAsAPartitionValue(Twin twin) throws SQLException {
    Backend backend = twin.cluster().backend();
    String exact =
        backend == Backend.MARIADB || backend == Backend.MYSQL ? " COLLATE utf8mb4_bin" : "";
    twin.create(
        "CREATE TABLE t (id int, p varchar(300)" + exact + ")",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)");
    for (String value :
        List.of(
            "a'; DROP TABLE t",
            "a\"b`c",
            "a\\",
            "a b",
            "a_b",
            "?",
            "😀",
            "x".repeat(200) + "1",
            "x".repeat(200) + "2")) {
      twin.execute("INSERT INTO t VALUES (1, ?)", value);
      assertThat(twin.query("SELECT p FROM t WHERE p = ?", value).lines()).containsExactly(value);
    }
  }

  @OnEachBackend
  void aNullOrUnreadableValueIsRefused(Twin twin) throws SQLException {
    createDaily(twin);
    Cluster cluster = twin.cluster();
    cluster.refuses("INSERT INTO t VALUES (1, '2026-03-01 10:00:00'), (2, NULL)", "seen");
    cluster.refuses("INSERT INTO t (id) VALUES (1)", "seen");
    cluster.refuses("INSERT INTO t VALUES (1, 'not a date')", "not a date");
    cluster.refuses("INSERT INTO t VALUES (1, '2026-13-45 10:00:00')", "2026-13-45");
    assertThat(twin.sherd().partitions("t")).isEmpty();
  }

  @OnEachBackend
  void aTransactionCreatesPartitionsAndReadsThem(Twin twin) throws SQLException {
    createDaily(twin);
    twin.begin();
    twin.script("INSERT INTO t VALUES (1, '2026-03-01 10:00:00')");
    twin.rollback();
    assertThat(twin.sherd().partitions("t")).isEmpty();
    twin.begin();
    twin.execute("INSERT INTO t VALUES (1, '2026-03-01 11:00:00')");
    twin.execute("INSERT INTO t VALUES (1, '2026-03-02 10:00:00')");
    twin.batch(
        "INSERT INTO t VALUES (?, ?)",
        IntStream.rangeClosed(3, 6)
            .mapToObj(i -> List.of(i, twin.backend().time("2026-03-0" + i + " 10:00:00")))
            .toList());
    twin.query("SELECT * FROM t");
    twin.commit();
    assertThat(twin.sherd().partitions("t")).hasSize(6);
  }

  @OnEachBackend
  void aSavepointUndoesRowsInANewPartition(Twin twin) throws SQLException {
    createDaily(twin);
    twin.begin();
    twin.execute("SAVEPOINT s");
    twin.execute("INSERT INTO t VALUES (1, '2026-03-01 10:00:00'), (2, '2026-03-02 10:00:00')");
    twin.execute("ROLLBACK TO SAVEPOINT s");
    twin.execute("INSERT INTO t VALUES (1, '2026-03-01 11:00:00')");
    twin.commit();
    assertThat(twin.sherd().partitions("t")).containsExactly("20260301");
  }

  @OnEachBackend
  void theZoneTurnsAnInstantIntoADay(Cluster cluster) throws SQLException {
    Client sherd = cluster.with("sherd.zone", "Asia/Tokyo").sherd();
    sherd.execute(
        "CREATE TABLE t (id int, seen bigint) DISTRIBUTED BY HASH(id) PARTITION BY"
            + " VALUE(FROM_UNIXTIME(seen, '%Y%m%d'))");
    long midnight = Instant.parse("2026-03-01T15:00:00Z").getEpochSecond();
    sherd.execute("INSERT INTO t VALUES (1, ?), (2, ?)", midnight - 1, midnight);
    assertThat(sherd.partitions("t")).containsExactly("20260301", "20260302");
  }

  @OnEachBackend
  void aValueIsPlacedAsItIsStored(Twin twin) throws SQLException {
    createDaily(twin);
    twin.execute("INSERT INTO t VALUES (1, '2026-03-01 23:59:59.9999999')");
    twin.execute("INSERT INTO t VALUES (2, ?)", LocalDateTime.parse("2026-03-03T23:59:59.9999999"));
    twin.execute("INSERT INTO t VALUES (3, ?)", LocalDateTime.parse("2026-03-05T03:04"));
    twin.execute("INSERT INTO t VALUES (4, ?)", Timestamp.valueOf("2026-03-06 23:30:00"));
    twin.execute("INSERT INTO t VALUES (5, ?)", LocalDate.parse("2026-03-07"));
    twin.queries(
        "SELECT id FROM t WHERE seen >= '2026-03-02'\nSELECT id FROM t WHERE seen < '2026-03-04'");
    twin.query("SELECT id FROM t WHERE seen = ?", Timestamp.valueOf("2026-03-06 23:30:00"));
  }

  @OnEachBackend(only = SQLITE)
  void aColumnThatGetsTextAndMillisecondsWarns(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    sherd.execute(
        "CREATE TABLE t (id int, seen timestamp) DISTRIBUTED BY HASH(id) PARTITION BY"
            + " VALUE(DATE_FORMAT(seen, '%Y%m%d'))");
    assertThat(sherd.warnings("INSERT INTO t VALUES (1, '2026-03-01 10:00:00')")).isEmpty();
    assertThat(sherd.warnings("INSERT INTO t VALUES (1, ?)", Timestamp.from(Cluster.NOW)))
        .anyMatch(text -> text.contains("seen"));
  }

  @OnEachBackend(only = SQLITE)
  void aQueryReadsMorePartitionsThanOneCompoundSelectHolds(Twin twin) throws SQLException {
    twin.cluster().withShards(1);
    twin.create("CREATE TABLE t (id int, p int)", "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)");
    twin.execute("INSERT INTO t" + Sql.values(1, 600, i -> "1, " + i));
    twin.query("SELECT COUNT(*), SUM(p) FROM t WHERE id = ?", 1);
  }

  @OnEachBackend
  void partitionsAreDroppedByHand(Twin twin) throws SQLException {
    createDaily(twin);
    twin.execute(
        "INSERT INTO t" + Sql.values(1, 30, i -> i + ", '2026-03-0" + (1 + i % 3) + " 10:00:00'"));
    twin.sherd().execute("ALTER TABLE t DROP PARTITION (20260301, 20260303)");
    twin.plain().execute("DELETE FROM t WHERE id % 3 <> 1");
    assertThat(twin.sherd().partitions("t")).containsExactly("20260302");
    twin.script("INSERT INTO t VALUES (1, '2026-03-01 10:00:00')");
  }
}
