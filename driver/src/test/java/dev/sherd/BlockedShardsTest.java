package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Await;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** A scatter waits on all shards at once, and whatever stops it stops it on all. */
class BlockedShardsTest {
  private static final String TOTAL = "SELECT SUM(n) FROM t";

  private static Client create(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    sherd.execute("CREATE TABLE t (id int PRIMARY KEY, n int) DISTRIBUTED BY HASH(id)");
    sherd.execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 1"));
    return sherd;
  }

  /** Locks the table on every shard from the given one up. */
  private static void block(Cluster cluster, int from) throws SQLException {
    for (int shard = from; shard < cluster.shards(); shard++) {
      cluster
          .shard(shard)
          .script(
              cluster.backend().isPostgres()
                  ? "BEGIN\nLOCK TABLE t__g1"
                  : "LOCK TABLES t__g1 WRITE");
    }
  }

  private static void unblock(Cluster cluster, int from) throws SQLException {
    for (int shard = from; shard < cluster.shards(); shard++) {
      cluster.shard(shard).execute(cluster.backend().isPostgres() ? "ROLLBACK" : "UNLOCK TABLES");
    }
  }

  private static long waiters(Cluster cluster) throws SQLException {
    String sql =
        cluster.backend().isPostgres()
            ? "SELECT COUNT(*) FROM pg_locks WHERE NOT granted"
            : "SELECT COUNT(*) FROM information_schema.processlist WHERE state LIKE 'Waiting for"
                + " table%'";
    try (Client observer = cluster.open(cluster.databases().url(0), new Properties())) {
      return observer.number(sql);
    }
  }

  @OnEachBackend(except = SQLITE)
  void oneCancelEndsAScatterOnEveryServer(Cluster cluster) throws Exception {
    assertCancels(cluster, "SELECT n FROM t ORDER BY id", 4);
  }

  @OnEachBackend(except = SQLITE)
  void cancelReachesAnAggregateThatWaitsForItsFirstShard(Cluster cluster) throws Exception {
    assertCancels(cluster, TOTAL, 1);
  }

  private static void assertCancels(Cluster cluster, String sql, int waiters) throws Exception {
    Client sherd = create(cluster);
    block(cluster, 0);
    ExecutorService thread = Executors.newSingleThreadExecutor();
    try (Statement statement = sherd.connection().createStatement()) {
      Future<SQLException> outcome =
          thread.submit(() -> assertRefused(() -> statement.executeQuery(sql)));
      try {
        Await.untilPasses(() -> assertThat(waiters(cluster)).isGreaterThanOrEqualTo(waiters));
        statement.cancel();
        Await.untilPasses(() -> assertThat(waiters(cluster)).as("waits after cancel").isZero());
      } finally {
        unblock(cluster, 0);
      }
      assertThat(outcome.get().getSQLState())
          // Connector/J gives the server's state, or none if its own cancel is first.
          .isIn(cluster.backend().isPostgres() ? List.of("57014") : List.of("70100", "57014"));
    } finally {
      thread.shutdownNow();
    }
    assertThat(sherd.number(TOTAL)).isEqualTo(20);
  }

  @OnEachBackend(except = SQLITE)
  void aWriteThatTimesOutEndsEverywhereAndChangesNothing(Cluster cluster) throws Exception {
    Client sherd = create(cluster);
    block(cluster, 2);
    try (Statement statement = sherd.connection().createStatement()) {
      statement.setQueryTimeout(1);
      assertRefused(() -> statement.executeUpdate("UPDATE t SET n = 2"));
      Await.untilPasses(() -> assertThat(waiters(cluster)).isZero());
    }
    unblock(cluster, 2);
    assertThat(sherd.number(TOTAL)).isEqualTo(20);
  }

  @OnEachBackend(except = SQLITE)
  void theServersAndTheNetworksTimeOutsReachShardsOpenedLater(Cluster cluster) throws SQLException {
    create(cluster);
    Client bySetting = cluster.connect();
    bySetting.execute(
        cluster.backend().isPostgres() ? "SET lock_timeout = 200" : "SET lock_wait_timeout = 1");
    Client byNetwork = cluster.connect();
    byNetwork.connection().setNetworkTimeout(Runnable::run, 1000);
    block(cluster, 3);
    assertRefused(() -> bySetting.rows(TOTAL), "shard 3", "lock");
    assertRefused(() -> byNetwork.rows("SELECT n FROM t WHERE id = ?", cluster.keyOn(3)), "shard");
    unblock(cluster, 3);
  }
}
