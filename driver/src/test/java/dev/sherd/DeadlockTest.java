package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CyclicBarrier;

/** Transactions that lock rows on several servers never wait for each other for ever. */
class DeadlockTest {
  private int low;
  private int high;

  private Cluster create(Cluster cluster) throws SQLException {
    cluster.withShards(3).with("sherd.deadlockTimeout", "PT0.2S");
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL)");
    cluster.sherd().execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
    low = cluster.keyOn(0);
    high = cluster.keyOn(2);
    return cluster;
  }

  private static Client begin(Cluster cluster) throws SQLException {
    return begin(cluster.connect());
  }

  private static Client begin(Cluster cluster, String url) throws SQLException {
    return begin(cluster.open(url, cluster.properties()));
  }

  private static Client begin(Client client) throws SQLException {
    client.connection().setAutoCommit(false);
    return client;
  }

  @OnEachBackend(except = Backend.SQLITE)
  void withoutTheServersWaitsATimeoutRollsOneBackEverywhere(Cluster cluster) throws Exception {
    String url = create(cluster).urlOfLimitedUser();
    for (String lock :
        List.of("UPDATE t SET n = n WHERE id = %s", "SELECT n FROM t WHERE id = %s FOR UPDATE")) {
      cluster.sherd().execute("UPDATE t SET n = 0");
      CyclicBarrier bothLocked = new CyclicBarrier(2);
      List<String> states =
          Threads.run(
              2,
              i ->
                  () -> {
                    try (Client client = begin(cluster, url)) {
                      // No single key is named, so Sherd cannot tell by itself who holds the row.
                      int own = i == 0 ? low : high;
                      client.execute("UPDATE t SET n = 1 WHERE id IN (?, ?)", own, own);
                      bothLocked.await();
                      client.execute(lock.formatted(i == 0 ? high : low));
                      client.connection().commit();
                      return "committed";
                    } catch (SQLTransactionRollbackException e) {
                      assertThat(e.getMessage()).contains("sherd.deadlockTimeout");
                      return e.getSQLState();
                    }
                  });
      assertThat(states).containsExactly("committed", "40001");
      assertThat(cluster.sherd().numbers("SELECT id FROM t WHERE n = 1"))
          .containsExactly((long) low);
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void otherWaitsAreTheBackendsOwn(Cluster cluster) throws Exception {
    Client waiter = begin(create(cluster), cluster.urlOfLimitedUser());
    Client holder = begin(cluster);
    String timeout =
        cluster.backend().pick("", "current_setting('lock_timeout')", "@@innodb_lock_wait_timeout");
    String probe = "SELECT " + timeout + " FROM t WHERE id = " + low;
    List<String> own = waiter.lines(probe);
    waiter.execute("UPDATE t SET n = 1 WHERE id = ?", low);
    waiter.execute("UPDATE t SET n = 1 WHERE id = ?", high);
    assertThat(waiter.lines(probe)).isNotEqualTo(own);
    waiter.connection().commit();
    assertThat(waiter.lines(probe)).isEqualTo(own);
    waiter.execute("UPDATE t SET n = 2 WHERE id = ?", low);
    assertThat(waiter.lines(probe)).isEqualTo(own);
    waiter.connection().rollback();

    holder.execute("UPDATE t SET n = 3 WHERE id = ?", low);
    waiter.execute("UPDATE t SET n = 4 WHERE id = ?", high);
    assertThat(
            assertRefused(() -> waiter.rows("SELECT n FROM t WHERE id = ? FOR UPDATE NOWAIT", low))
                .getMessage())
        .doesNotContain("deadlock");
    waiter.connection().rollback();
    holder.connection().rollback();
  }

  @OnEachBackend
  void statementsOverAllShardsQueueAndDoNotDeadlock(Cluster cluster) throws Exception {
    create(cluster).with("sherd.deadlockTimeout", "PT0.001S");
    Threads.run(
        4,
        thread ->
            () -> {
              try (Client client = cluster.connect()) {
                for (int i = 0; i < 15; i++) {
                  assertThat(client.execute("UPDATE t SET n = n + 1 WHERE id IN (?, ?)", high, low))
                      .isEqualTo(2);
                }
              }
              return null;
            });
    assertThat(cluster.sherd().number("SELECT SUM(n) FROM t")).isEqualTo(120);
  }

  /** The fixture's own check compares the copies. */
  @OnEachBackend
  void concurrentBroadcastWritesLeaveEqualCopies(Cluster cluster) throws Exception {
    cluster
        .withShards(3)
        .sherd()
        .script(
            """
        CREATE TABLE b (id int PRIMARY KEY, n bigint NOT NULL) DISTRIBUTED BY BROADCAST
        CREATE TABLE days (day int NOT NULL, n bigint NOT NULL) DISTRIBUTED BY BROADCAST PARTITION BY VALUE(day)
        """);
    List<Integer> written =
        Threads.run(
            4,
            thread ->
                () -> {
                  int done = 0;
                  Random random = new Random(thread);
                  try (Client client = cluster.connectAsAnotherJvm()) {
                    for (int i = 0; i < 40; i++) {
                      int id = thread * 100 + i;
                      List<String> writes =
                          List.of(
                              "INSERT INTO b VALUES (" + id + ", 1)",
                              "UPDATE b SET n = (n * 3 + " + id + ") % 1000003",
                              "DELETE FROM b WHERE n % 7 = 0",
                              "INSERT INTO days VALUES (" + i / 10 + ", 1)",
                              "UPDATE days SET n = (n * 3 + (SELECT COUNT(*) FROM b)) % 1000003");
                      try {
                        client.execute(writes.get(random.nextInt(writes.size())));
                        done++;
                      } catch (SQLTransactionRollbackException e) {
                        assertThat(cluster.backend().isMySqlFamily()).as("%s", e).isTrue();
                      }
                    }
                  }
                  return done;
                });
    assertThat(written).allMatch(count -> count > 20);
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aTimeoutAlsoBoundsADeferredCheck(Cluster cluster) throws Exception {
    create(cluster)
        .sherd()
        .execute(
            "CREATE TABLE child (id int REFERENCES t DEFERRABLE INITIALLY DEFERRED) DISTRIBUTED BY HASH(id)");
    for (String mode : List.of("sequential", "atomic")) {
      Client committer = begin(cluster, cluster.with("sherd.commit", mode).urlOfLimitedUser());
      Client holder = begin(cluster);
      committer.execute("INSERT INTO child VALUES (?)", low);
      committer.execute("UPDATE t SET n = 1 WHERE id = ?", high);
      holder.rows("SELECT n FROM t WHERE id = ? FOR UPDATE", low);
      assertThat(assertRefused(committer.connection()::commit).getSQLState()).isEqualTo("40001");
      holder.connection().rollback();
      assertThat(cluster.sherd().number("SELECT SUM(n) FROM t")).isZero();
    }
  }

  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void ignoreCannotSplitTheCopiesOfAParent(Cluster cluster) throws SQLException {
    cluster
        .sherd()
        .script(
            """
        CREATE TABLE b (id int PRIMARY KEY) DISTRIBUTED BY BROADCAST
        CREATE TABLE child (id int PRIMARY KEY, b int, FOREIGN KEY (b) REFERENCES b (id))
        INSERT INTO b VALUES (1)
        INSERT INTO child VALUES (1, 1)
        """);
    cluster.refusesWith("0A000", "DELETE IGNORE FROM b", "IGNORE");
    cluster.refusesWith("0A000", "UPDATE IGNORE b SET id = 2", "IGNORE");
  }

  @OnEachBackend(only = Backend.SQLITE)
  void aWriterKeepsTheFilesThatItHasRead(Cluster cluster) throws Exception {
    Client writer = begin(create(cluster));
    writer.execute("UPDATE t SET n = 1 WHERE id = ?", low);
    writer.rows("SELECT n FROM t WHERE id = ?", high);
    Client other = cluster.connect("busy_timeout=10");
    assertRefused(() -> other.execute("UPDATE t SET n = 5 WHERE id = ?", high), "SQLITE_BUSY");
    writer.execute("UPDATE t SET n = 1 WHERE id = ?", high);
    writer.connection().commit();
  }
}
