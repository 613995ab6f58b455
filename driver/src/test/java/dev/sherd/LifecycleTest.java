package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** LIFECYCLE n keeps the n largest partition values. Each test starts on 2026-03-28. */
class LifecycleTest {
  private static Client create(Cluster cluster, int keep) throws SQLException {
    cluster
        .sherd()
        .execute(
            "CREATE TABLE logs (id bigint NOT NULL, seen date NOT NULL, PRIMARY KEY (id, seen))"
                + " DISTRIBUTED BY HASH(id) PARTITION BY VALUE(DATE_FORMAT(seen, '%Y%m%d'))"
                + " LIFECYCLE "
                + keep);
    return cluster.sherd();
  }

  /** Inserts one row for each day of March, with the day as its key. */
  private static void insert(Client client, int... days) throws SQLException {
    for (int day : days) {
      client.execute(row(day));
    }
  }

  private static String row(int day) {
    return "INSERT INTO logs VALUES (%d, '2026-03-%02d')".formatted(day, day);
  }

  private static List<Long> days(Client client) throws SQLException {
    return client.numbers("SELECT id FROM logs ORDER BY id");
  }

  private static long stored(Cluster cluster) throws SQLException {
    return cluster.storedRows("logs").stream().mapToLong(Long::longValue).sum();
  }

  @OnEachBackend
  void keepsACountOfPartitionsOverAllShardsNotAnAge(Cluster cluster) throws SQLException {
    Client sherd = create(cluster, 3);
    insert(sherd, 1, 2, 9, 20, 5);
    assertThat(days(sherd)).containsExactly(5L, 9L, 20L);
    cluster.advanceClock(Duration.ofDays(400));
    assertThat(days(sherd)).containsExactly(5L, 9L, 20L);
    assertThat(sherd.partitions("logs")).containsExactly("20260305", "20260309", "20260320");
  }

  @OnEachBackend
  void anExpiredPartitionIsHiddenFromEveryStatement(Cluster cluster) throws SQLException {
    Client sherd = create(cluster, 2);
    insert(sherd, 1, 2);
    try (PreparedStatement select =
        sherd
            .connection()
            .prepareStatement("SELECT id FROM logs WHERE id = 1 AND seen = '2026-03-01'")) {
      assertThat(Rows.of(select.executeQuery()).lines()).hasSize(1);
      insert(cluster.connect(), 3);
      assertThat(Rows.of(select.executeQuery()).lines()).isEmpty();
    }
    assertThat(sherd.execute("DELETE FROM logs WHERE id = 1")).isZero();
    assertThat(sherd.route("SELECT * FROM logs").partitions()).doesNotContain("20260301");
    assertThat(stored(cluster)).isEqualTo(3);
  }

  @OnEachBackend
  void aFailedOrRolledBackInsertExpiresNothing(Cluster cluster) throws SQLException {
    Client sherd = create(cluster, 2);
    insert(sherd, 1, 2);
    cluster.refuses(row(3) + ", (4, '2026-03-04'), (2, '2026-03-02')");
    sherd.connection().setAutoCommit(false);
    insert(sherd, 5, 6);
    assertThat(days(cluster.connect())).containsExactly(1L, 2L);
    sherd.connection().rollback();
    sherd.connection().setAutoCommit(true);
    assertThat(days(sherd)).containsExactly(1L, 2L);
    insert(sherd, 7);
    assertThat(days(sherd)).containsExactly(2L, 7L);
  }

  @OnEachBackend
  void aCommitExpiresWhatItsRowsPushOut(Cluster cluster) throws SQLException {
    Client sherd = create(cluster, 2);
    sherd.connection().setAutoCommit(false);
    insert(sherd, 1, 2, 3, 4);
    sherd.connection().commit();
    assertThat(days(sherd)).containsExactly(3L, 4L);
  }

  @OnEachBackend
  void aFuturePartitionCountsOnlyWhenItsTimeComes(Cluster cluster) throws SQLException {
    Client sherd = create(cluster, 2);
    insert(sherd, 27, 28, 30);
    sherd.execute("INSERT INTO logs VALUES (99, '2062-03-28')");
    cluster.advanceClock(Duration.ofDays(1));
    assertThat(days(sherd)).containsExactly(27L, 28L, 30L, 99L);
    cluster.advanceClock(Duration.ofDays(1));
    assertThat(days(sherd)).containsExactly(28L, 30L, 99L);
  }

  @OnEachBackend
  void aRowOutsideTheWindowIsRefused(Cluster cluster) throws SQLException {
    Client sherd = create(cluster, 2);
    insert(sherd, 5, 6, 7);
    cluster.refuses("INSERT INTO logs VALUES (50, '2026-03-05')", "logs", "LIFECYCLE");
    cluster.refuses(
        "INSERT INTO logs VALUES (50, '2026-03-07'), (51, '2026-03-01')", "logs", "LIFECYCLE");
    cluster.refuses("UPDATE logs SET seen = '2026-03-01' WHERE id = 7", "logs", "LIFECYCLE");
  }

  @OnEachBackend
  void droppingAPartitionByHandRevivesNothing(Cluster cluster) throws SQLException {
    Client sherd = create(cluster, 2);
    insert(sherd, 1, 2, 3);
    sherd.execute("ALTER TABLE logs DROP PARTITION (20260303)");
    assertThat(days(sherd)).containsExactly(2L);
    assertThat(days(cluster.connectAsAnotherJvm())).containsExactly(2L);
    cluster.refuses("INSERT INTO logs VALUES (50, '2026-03-01')", "logs");
  }

  @OnEachBackend
  void anExpiredPartitionIsDroppedAfterADay(Cluster cluster) throws SQLException {
    Client sherd = create(cluster, 1);
    insert(sherd, 1, 2);
    assertThat(days(sherd)).containsExactly(2L);
    cluster.advanceClock(Duration.ofHours(23));
    assertThat(days(sherd)).containsExactly(2L);
    assertThat(stored(cluster)).isEqualTo(2);
    cluster.advanceClock(Duration.ofHours(2));
    assertThat(days(sherd)).containsExactly(2L);
    for (int i = 0; i < 4; i++) {
      assertThat(cluster.physicalTables(i, "logs")).doesNotContain("logs__g1__p20260301");
    }
  }

  @OnEachBackend
  void dropAfterSetsTheDelayAndSurvivesAReopening(Cluster cluster) throws SQLException {
    insert(create(cluster.with("sherd.dropAfter", "PT5M"), 1), 1, 2);
    assertThat(days(cluster.sherd())).containsExactly(2L);
    cluster.disconnect();
    cluster.advanceClock(Duration.ofMinutes(6));
    assertThat(days(cluster.connectAsAnotherJvm())).containsExactly(2L);
    assertThat(stored(cluster)).isEqualTo(1);
  }

  @OnEachBackend
  void aLargerLifecycleBringsHiddenPartitionsBack(Cluster cluster) throws SQLException {
    Client sherd = create(cluster, 4);
    insert(sherd, 1, 2, 3, 4);
    sherd.execute("ALTER TABLE logs LIFECYCLE 1");
    assertThat(days(sherd)).containsExactly(4L);
    sherd.execute("ALTER TABLE logs LIFECYCLE 3");
    assertThat(days(sherd)).containsExactly(2L, 3L, 4L);
    cluster.advanceClock(Duration.ofDays(2));
    assertThat(days(sherd)).containsExactly(2L, 3L, 4L);
    assertThat(stored(cluster)).isEqualTo(3);
  }

  @OnEachBackend
  void purgeDropsHiddenPartitionsNow(Cluster cluster) throws SQLException {
    Client sherd = create(cluster, 2);
    insert(sherd, 1, 2, 3);
    sherd.execute("ALTER TABLE logs PURGE");
    assertThat(stored(cluster)).isEqualTo(2);
    sherd.execute("ALTER TABLE logs LIFECYCLE 9");
    assertThat(days(sherd)).containsExactly(2L, 3L);
  }

  @OnEachBackend
  void anotherJvmHidesItWithinASecond(Cluster cluster) throws SQLException {
    insert(create(cluster, 2), 1, 2);
    Client other = cluster.connectAsAnotherJvm();
    String firstDay = "SELECT COUNT(*) FROM logs WHERE id = 1 AND seen = '2026-03-01'";
    assertThat(other.number(firstDay)).isEqualTo(1);
    insert(cluster.sherd(), 3);
    cluster.advanceClock(Duration.ofMillis(1001));
    assertThat(other.number(firstDay)).isZero();
  }

  @OnEachBackend
  void plainValuesAreKeptInNumericOrder(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    sherd.execute(
        "CREATE TABLE t (id int, p int) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p) LIFECYCLE 2");
    sherd.execute("INSERT INTO t VALUES (1, -20), (2, 9), (3, 10), (4, 99991231)");
    assertThat(sherd.numbers("SELECT p FROM t ORDER BY p")).containsExactly(10L, 99991231L);
  }
}
