package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.Jvm;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.RunningJvm;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import dev.sherd.testing.Tripwire;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Building a global index on a table that has rows, and gets more meanwhile. */
class IndexBuildTest {
  private static final int ROWS = 2600;

  private static Client fill(Cluster cluster, String key) throws SQLException {
    Client client = cluster.withShards(2).sherd();
    client.execute(
        "CREATE TABLE t (team int NOT NULL, id int, code int, kind int"
            + key
            + ") DISTRIBUTED BY HASH(team)");
    client.execute(
        "INSERT INTO t"
            + Sql.values(
                1, ROWS, i -> i % 5 + ", " + i + ", " + i + ", " + (i % 11 == 0 ? null : i % 3)));
    return client;
  }

  private static List<String> jobs(Client client) throws SQLException {
    return client.lines(
        "SELECT table_name, object_name, state, rows_done, rows_total FROM information_schema.sherd_jobs ORDER BY started_at");
  }

  @OnEachBackend
  void rowsThatAnotherJvmWritesMeanwhileAreNotMissed(Cluster cluster) throws Exception {
    Client client = fill(cluster, ", PRIMARY KEY (team, id)");
    Client other = cluster.connectAsAnotherJvm();
    AtomicBoolean built = new AtomicBoolean();
    CountDownLatch writing = new CountDownLatch(1);
    Threads.run(
        2,
        thread ->
            () -> {
              if (thread == 0) {
                writing.await();
                try {
                  client.execute("CREATE UNIQUE GLOBAL INDEX by_code ON t (code)");
                } finally {
                  built.set(true);
                }
              }
              for (int i = 1; thread == 1 && !built.get(); i++) {
                int old = i * 37 % ROWS;
                try {
                  other.execute("INSERT INTO t VALUES (?, ?, ?, 0)", i % 5, ROWS + i, ROWS + i);
                  other.execute(
                      "UPDATE t SET code = -code WHERE team = ? AND id = ?", old % 5, old);
                  other.execute("DELETE FROM t WHERE team = ? AND id = ?", (old + 1) % 5, old + 1);
                } catch (SQLTransactionRollbackException conflict) {
                  assertThat(cluster.backend()).isNotEqualTo(Backend.SQLITE);
                }
                writing.countDown();
              }
              return true;
            });
    assertThat(client.lines("CHECK TABLE t")).containsExactly("t|check|status|OK");
    assertThat(other.rows("EXPLAIN ROUTE SELECT * FROM t WHERE code = 5").column("tables").get(0))
        .matches("sherd_index.*|t__g2");
  }

  @OnEachBackend
  void aJvmThatHasNotHeardOfTheIndexCannotWritePastIt(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.withShards(2).databases().url(0))) {
      Client client = cluster.sherd();
      client.execute("CREATE TABLE t (id int PRIMARY KEY, code int)");
      Client frozen = cluster.connectAsAnotherJvm();
      AtomicBoolean first = new AtomicBoolean(true);
      driver.set(
          (call, proceed) -> {
            if (call.sql().contains("4711") && first.getAndSet(false)) {
              client.execute("CREATE UNIQUE INDEX by_code ON t (code)");
            }
            return proceed.call();
          });
      frozen.execute("INSERT INTO t VALUES (" + cluster.keyOn(0) + ", 4711)");
      assertThat(client.lines("SELECT code FROM t WHERE code = 4711")).containsExactly("4711");
    }
  }

  @OnEachBackend
  void equalRowsEachGetAnEntry(Cluster cluster) throws Exception {
    Client client = fill(cluster, "");
    client.execute("CREATE GLOBAL INDEX by_kind ON t (kind)");
    assertThat(jobs(client)).containsExactly("t|by_kind|done|" + ROWS + "|" + ROWS);
    assertThat(client.execute("DELETE FROM t WHERE kind = 1 AND id < 8")).isEqualTo(3);
  }

  @OnEachBackend
  void aDuplicateFailsTheBuildAndLeavesNoIndex(Cluster cluster) throws Exception {
    Client client = fill(cluster, ", PRIMARY KEY (team, id)");
    client.execute("INSERT INTO t VALUES (?, 0, ?, 0)", cluster.keyOn(1 - cluster.shardOf(2)), 2);
    for (String sql :
        Sql.lines(
            cluster.backend(),
            """
            CREATE UNIQUE INDEX by_code ON t (code)
            [postgresql mariadb mysql] ALTER TABLE t ADD CONSTRAINT by_code UNIQUE (code)
            """)) {
      assertThat(assertRefused(() -> client.execute(sql)).getMessage())
          .containsPattern("(?i)duplicate|unique");
      assertThat(client.ddl("t")).doesNotContain("by_code");
      assertThat(cluster.shard(1).tables()).noneMatch(name -> name.startsWith("sherd_index"));
    }
    assertThat(jobs(client)).allMatch(job -> job.startsWith("t|by_code|failed"));
    client.execute("DELETE FROM t WHERE id = 0");
    client.execute("CREATE UNIQUE INDEX by_code ON t (code)");
  }

  @OnEachBackend(only = {Backend.SQLITE, Backend.POSTGRESQL})
  void aBuildIsPartOfItsTransaction(Cluster cluster) throws Exception {
    Client client = fill(cluster, ", PRIMARY KEY (team, id)");
    client.connection().setAutoCommit(false);
    client.execute("INSERT INTO t VALUES (1, 0, 0, 0)");
    client.execute("CREATE UNIQUE INDEX by_code ON t (code)");
    assertThat(client.lines("SELECT id FROM t WHERE code = 0")).containsExactly("0");
    client.connection().rollback();
    client.execute("INSERT INTO t VALUES (1, 0, 2, 0)");
  }

  @OnEachBackend
  void anotherJvmFinishesABuildThatWasKilled(Cluster cluster) throws Exception {
    fill(cluster, ", PRIMARY KEY (team, id)");
    cluster.disconnect();
    try (RunningJvm victim = Jvm.start(Victim.class, cluster.url(), cluster.databases().url(0))) {
      assertThat(victim.receive()).isEqualTo(Tripwire.STOPPED);
    }
    Client client = cluster.sherd();
    assertThat(jobs(client))
        .singleElement()
        .asString()
        .matches("t\\|by_code\\|running\\|[1-9]\\d*\\|" + ROWS);
    assertThat(client.lines("SELECT id FROM t WHERE code = " + ROWS)).containsExactly("" + ROWS);
    Await.untilPasses(
        () ->
            assertThat(
                    client
                        .rows("EXPLAIN ROUTE SELECT * FROM t WHERE code = 5")
                        .column("tables")
                        .get(0))
                .startsWith("sherd_index"));
    assertThat(jobs(client)).containsExactly("t|by_code|done|" + ROWS + "|" + ROWS);
  }

  /** Stops at the second chunk. */
  static final class Victim {
    public static void main(String[] arguments) throws SQLException {
      AtomicInteger chunks = new AtomicInteger();
      new Interceptor(arguments[1])
          .set(
              (call, proceed) -> {
                if (call.sql().matches("(?s).*t__g.* OFFSET .*") && chunks.incrementAndGet() == 2) {
                  System.out.println(Tripwire.STOPPED);
                  new CountDownLatch(1).await();
                }
                return proceed.call();
              });
      try (Client client = new Client(null, DriverManager.getConnection(arguments[0]))) {
        client.execute("CREATE UNIQUE GLOBAL INDEX by_code ON t (code)");
      }
    }
  }
}
