package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Servers' prepared branches and decisions are cleaned up, and only the cluster's own. */
class RecoveryTest {
  private static void create(Cluster cluster) throws SQLException {
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL)");
    cluster.sherd().execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
  }

  /** Leaves a committed transaction's branches prepared, as a JVM that dies at that point does. */
  private static void leaveBranches(Cluster cluster, String... statements) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0));
        Client victim = cluster.connect("sherd.recoveryInterval=PT1H")) {
      victim.connection().setAutoCommit(false);
      for (String sql : statements) {
        victim.script(sql);
      }
      driver.set(
          (call, proceed) -> {
            if (call.sql().matches("(XA COMMIT|COMMIT PREPARED) .*")
                && !call.sql().endsWith("PHASE")) {
              throw new SQLException("injected", "08006");
            }
            return proceed.call();
          });
      victim.connection().commit();
      victim.connection().close();
    }
  }

  private static List<String> branches(Cluster cluster) throws SQLException {
    return cluster.shard(0).lines(cluster.backend().preparedBranches());
  }

  @OnEachBackend(except = Backend.SQLITE)
  void openingTheClusterFinishesItsOwnBranchesAndNoOthers(Cluster cluster, Cluster neighbour)
      throws Exception {
    for (Cluster each : List.of(cluster, neighbour)) {
      create(each.withShards(2));
      each.disconnect();
      leaveBranches(each, "UPDATE t SET n = 1");
    }
    assertThat(branches(cluster)).hasSize(2);
    assertThat(cluster.connect("sherd.recoveryInterval=PT1H").number("SELECT SUM(n) FROM t"))
        .isEqualTo(20);
    assertThat(branches(cluster)).hasSize(1);
    assertThat(neighbour.sherd().number("SELECT SUM(n) FROM t")).isEqualTo(20);
    assertThat(branches(cluster)).isEmpty();
  }

  @OnEachBackend(except = Backend.SQLITE)
  void decisionsGoOnceTheirBranchesHave(Cluster cluster) throws Exception {
    create(cluster.with("sherd.recoveryInterval", "PT0.05S"));
    for (int i = 0; i < 10; i++) {
      cluster.sherd().execute("UPDATE t SET n = n + 1");
    }
    Await.untilPasses(() -> assertThat(cluster.shard(0).count("sherd_commit")).isZero());
  }

  @OnEachBackend
  void theLastConnectionToCloseLeavesNoRecord(Cluster cluster) throws Exception {
    create(cluster.with("sherd.recoveryInterval", "PT1H"));
    String table = cluster.backend().pick("sherd_redo", "sherd_commit", "sherd_commit");
    assertThat(cluster.shard(0).count(table)).isPositive();
    cluster.disconnect();
    assertThat(cluster.shard(0).count(table)).isZero();
  }

  @OnEachBackend(except = Backend.SQLITE)
  void whatAFunctionWritesCommitsWithTheRest(Cluster cluster) throws Exception {
    create(cluster.withShards(2));
    cluster
        .sherd()
        .script(
            """
        CREATE TABLE audit (n int) DISTRIBUTED BY SINGLE
        [postgresql] CREATE FUNCTION note() RETURNS int LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit VALUES (1); RETURN 1; END'
        [mariadb mysql] CREATE FUNCTION note() RETURNS int MODIFIES SQL DATA BEGIN INSERT INTO audit VALUES (1); RETURN 1; END
        """);
    int key = cluster.keyOn(1);
    cluster.disconnect();
    leaveBranches(cluster, "UPDATE t SET n = 1 WHERE id = " + key, "SELECT note()");
    assertThat(branches(cluster)).hasSize(1);
    assertThat(cluster.sherd().number("SELECT SUM(n) FROM t")).isEqualTo(1);
    assertThat(cluster.sherd().count("audit")).isEqualTo(1);
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void ddlAndRowsOfOneTransactionAreBothRecovered(Cluster cluster) throws Exception {
    create(cluster);
    int key = cluster.keyOn(2);
    cluster.disconnect();
    leaveBranches(cluster, "ALTER TABLE t ADD m int", "UPDATE t SET m = 7 WHERE id = " + key);
    assertThat(branches(cluster)).hasSize(3);
    assertThat(cluster.sherd().number("SELECT SUM(m) FROM t")).isEqualTo(7);
  }

  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void aStatementThatCommitsFirstCommitsEveryShard(Twin twin) throws Exception {
    twin.execute("CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL)");
    twin.create("CREATE TABLE s (n int)", "DISTRIBUTED BY SINGLE");
    twin.execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
    for (String sql : List.of("ANALYZE TABLE t", "CHECK TABLE s")) {
      for (Client client : List.of(twin.sherd(), twin.plain())) {
        client.connection().setAutoCommit(false);
        client.execute("UPDATE t SET n = n + 1");
        client.rows(sql);
        client.connection().rollback();
      }
      twin.query("SELECT * FROM t");
    }
  }

  @OnEachBackend(only = {Backend.SQLITE, Backend.POSTGRESQL})
  void aTruncateThatWasCutOffErasesNoLaterRow(Cluster cluster) throws Exception {
    create(cluster.withShards(2));
    int key = cluster.keyOn(1);
    try (Interceptor driver = new Interceptor(cluster.databases().url(0));
        Client victim = cluster.connectAsAnotherJvm()) {
      victim.connection().setAutoCommit(false);
      victim.execute("TRUNCATE TABLE t");
      AtomicInteger commits = new AtomicInteger();
      driver.set(
          (call, proceed) -> {
            if (call.sql().startsWith("COMMIT") && commits.incrementAndGet() == 2) {
              throw new SQLException("injected", "08006");
            }
            return proceed.call();
          });
      victim.connection().commit();
    }
    cluster.sherd().execute("INSERT INTO t VALUES (?, 7)", key);
    assertThat(cluster.connectAsAnotherJvm().numbers("SELECT n FROM t")).containsExactly(7L);
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aBranchThatAnotherRolePreparedIsFinished(Cluster cluster) throws Exception {
    create(cluster.withShards(2));
    cluster
        .admin(0)
        .script("CREATE ROLE tenant\nCREATE ROLE gateway LOGIN PASSWORD 'gate' IN ROLE tenant");
    for (int shard = 0; shard < 2; shard++) {
      cluster.shard(shard).execute("GRANT ALL ON ALL TABLES IN SCHEMA public TO tenant");
    }
    String url =
        cluster.url().replaceFirst("user=\\w+&password=\\w+", "user=gateway&password=gate");
    Client client = cluster.open(url, cluster.properties());
    client.script("BEGIN\nSET LOCAL ROLE tenant\nUPDATE t SET n = 1\nCOMMIT");
    assertThat(branches(cluster)).isEmpty();
    assertThat(client.lines("SELECT DISTINCT current_user::text, n FROM t"))
        .containsExactly("gateway|1");
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aWriteThatLooksLikeAQueryCanFailTheCommit(Cluster cluster) throws Exception {
    create(cluster.withShards(2));
    Client client = cluster.sherd();
    client.execute(
        "CREATE TABLE s (n int UNIQUE DEFERRABLE INITIALLY DEFERRED) DISTRIBUTED BY SINGLE");
    client.connection().setAutoCommit(false);
    client.execute("UPDATE t SET n = 1 WHERE id = ?", cluster.keyOn(1));
    client.rows("EXPLAIN ANALYZE INSERT INTO s VALUES (1), (1)");
    assertThat(assertRefused(client.connection()::commit).getSQLState()).isEqualTo("23505");
    assertThat(client.number("SELECT SUM(n) FROM t")).isZero();
  }
}
