package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Await;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Relays;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Work;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.function.Executable;

/** A shard that is down fails only what needs it, and is used again when it returns. */
class OutageTest {
  private static final String POINT = "SELECT n FROM t WHERE id = ?";
  private static final String TOTAL = "SELECT SUM(n) FROM t";

  private static void create(Cluster cluster) throws SQLException {
    cluster
        .sherd()
        .execute(
            "CREATE TABLE t (id int, p int, n int) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)");
    cluster.sherd().execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0, 1"));
  }

  private static Client connect(Cluster cluster, Relays relays) throws SQLException {
    return cluster.open(relays.url(), cluster.properties());
  }

  private static void assertOnlyItsStatementsFail(Cluster cluster, Client client, int down)
      throws SQLException {
    int lost = cluster.keyOn(down);
    int kept = cluster.keyOn(1);
    List<Executable> needIt =
        List.of(
            () -> client.rows(POINT, lost),
            () -> client.rows(TOTAL),
            () -> client.rows("SELECT id FROM t"),
            () -> client.execute("UPDATE t SET n = 2"),
            () -> client.execute("INSERT INTO t VALUES (?, 0, 1), (?, 0, 1)", kept, lost),
            () -> client.execute("ALTER TABLE t ADD COLUMN extra int"));
    for (Executable statement : needIt) {
      SQLException failure = assertRefused(statement, "shard " + down);
      assertThat(failure.getMessage()).doesNotContain("password=pw");
      assertThat(client.numbers(POINT, kept)).containsExactly(1L);
    }
    assertThat(client.execute("INSERT INTO t VALUES (?, 1, 0)", kept)).isEqualTo(1);
    assertThat(client.number("SELECT COUNT(*) FROM t WHERE id IN (?, ?)", kept, cluster.keyOn(3)))
        .isEqualTo(3);
    assertThat(client.execute("DELETE FROM t WHERE id = ? AND p > 0", kept)).isEqualTo(1);
    assertThat(cluster.sherd().lines(TOTAL)).containsExactly("20");
    assertThat(cluster.sherd().rows("SELECT * FROM t").labels()).hasSize(3);
  }

  private static void assertSurvives(Cluster cluster, int down, boolean atOpening)
      throws Exception {
    create(cluster);
    try (Relays relays = new Relays(cluster)) {
      if (atOpening) {
        relays.of(down).goDown();
      }
      try (Client client = connect(cluster, relays)) {
        if (!atOpening) {
          assertThat(client.number(TOTAL)).isEqualTo(20);
          relays.of(down).goDown();
        }
        assertOnlyItsStatementsFail(cluster, client, down);
        try (Client later = connect(cluster, relays)) {
          assertThat(later.numbers(POINT, cluster.keyOn(1))).containsExactly(1L);
        }
        relays.of(down).comeBack();
        Await.untilPasses(() -> assertThat(client.number(TOTAL)).isEqualTo(20));
        assertThat(client.execute("UPDATE t SET n = 2")).isEqualTo(20);
      }
    }
  }

  @OnEachBackend(except = SQLITE)
  void aShardGoesDownAndReturns(Cluster cluster) throws Exception {
    assertSurvives(cluster, 2, false);
  }

  @OnEachBackend(except = SQLITE)
  void theFirstShardGoesDownAndReturns(Cluster cluster) throws Exception {
    assertSurvives(cluster, 0, false);
  }

  @OnEachBackend(except = SQLITE)
  void aClusterOpensWithoutAShard(Cluster cluster) throws Exception {
    assertSurvives(cluster, 2, true);
  }

  @OnEachBackend(except = SQLITE)
  void aClusterOpensWithoutItsFirstShard(Cluster cluster) throws Exception {
    assertSurvives(cluster, 0, true);
  }

  @OnEachBackend(except = SQLITE)
  void aClusterIsFoundedOnlyWhenEveryShardAnswers(Cluster cluster) throws Exception {
    try (Relays relays = new Relays(cluster)) {
      relays.of(3).goDown();
      assertRefused(() -> connect(cluster, relays), "shard 3");
      relays.of(3).comeBack();
      connect(cluster, relays).close();
    }
    create(cluster);
  }

  @OnEachBackend(except = SQLITE)
  void aTransactionThatLostAShardCommitsNowhere(Cluster cluster) throws Exception {
    create(cluster);
    try (Relays relays = new Relays(cluster);
        Client client = connect(cluster, relays)) {
      client.execute(
          cluster.backend().isPostgres() ? "SET lock_timeout = '11s'" : "SET @a = '11s'");
      client.connection().setAutoCommit(false);
      client.execute("UPDATE t SET n = 2");
      relays.of(2).goDown();
      relays.of(2).comeBack();
      assertRefused(() -> client.rows(POINT, cluster.keyOn(2)), "shard 2");
      assertRefused(() -> client.connection().commit());
      client.connection().rollback();
      assertThat(client.number(TOTAL)).isEqualTo(20);
      String setting = cluster.backend().isPostgres() ? "current_setting('lock_timeout')" : "@a";
      assertThat(client.lines("SELECT " + setting + " FROM t")).containsOnly("11s");
    }
  }

  @OnEachBackend(except = SQLITE)
  void aStreamThatLosesAShardFailsInsteadOfEndingEarly(Cluster cluster) throws Exception {
    create(cluster);
    // Each shard sends far more than its sockets can buffer.
    String sql = "SELECT REPEAT('x', 10000000) FROM t";
    try (Relays relays = new Relays(cluster);
        Client client = connect(cluster, relays);
        Statement statement = client.connection().createStatement()) {
      statement.setFetchSize(1);
      ResultSet rows = statement.executeQuery(sql);
      assertThat(rows.next()).isTrue();
      relays.of(3).goDown();
      assertRefused(
          () -> {
            while (rows.next()) {}
          },
          "shard 3");
    }
  }

  @OnEachBackend(except = SQLITE)
  void aPoolServesTheOtherShardsThroughAnOutage(Cluster cluster) throws Exception {
    create(cluster);
    try (Relays relays = new Relays(cluster);
        SherdDataSource pool = new SherdDataSource(relays.url())) {
      Work<Long> total = connection -> new Client(cluster.backend(), connection).number(TOTAL);
      try (Connection connection = pool.getConnection()) {
        assertThat(total.on(connection)).isEqualTo(20);
        relays.of(0).goDown();
        assertRefused(() -> total.on(connection), "shard 0");
      }
      try (Client client = new Client(cluster.backend(), pool.getConnection())) {
        assertThat(client.connection().isValid(30)).isTrue();
        assertThat(client.numbers(POINT, cluster.keyOn(1))).containsExactly(1L);
      }
      relays.of(0).comeBack();
      Await.untilPasses(
          () -> {
            try (Connection connection = pool.getConnection()) {
              assertThat(total.on(connection)).isEqualTo(20);
            }
          });
    }
  }
}
