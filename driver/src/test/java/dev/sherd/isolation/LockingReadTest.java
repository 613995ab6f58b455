package dev.sherd.isolation;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;

/** Locks and the reads of writes protect what they would on one database. */
class LockingReadTest {
  private static Client inTransaction(Cluster cluster) throws SQLException {
    Client client = cluster.connectAsAnotherJvm();
    client.connection().setAutoCommit(false);
    return client;
  }

  /** Starts the waiter, gives it time to block, and then lets the holder finish. */
  private static <T> T behind(Client holder, Callable<T> waiter, String... more) throws Exception {
    FutureTask<T> waiting = new FutureTask<>(waiter);
    new Thread(waiting).start();
    Thread.sleep(60);
    for (String sql : more) {
      holder.execute(sql);
    }
    holder.connection().commit();
    return waiting.get();
  }

  private static void createAccounts(Cluster cluster) throws SQLException {
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY, n int)");
    cluster.sherd().execute("INSERT INTO t" + Sql.values(1, 12, i -> i + ", 100"));
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aLimitedReadTakesTheRowThatIsFirstAfterItsWait(Cluster cluster) throws Exception {
    createAccounts(cluster);
    String last = "SELECT id FROM t ORDER BY id DESC LIMIT 1 FOR UPDATE";
    Client holder = inTransaction(cluster);
    Client waiter = inTransaction(cluster);
    assertThat(holder.number(last)).isEqualTo(12);
    assertThat(behind(holder, () -> waiter.number(last), "INSERT INTO t VALUES (13, 0)"))
        .isEqualTo(13);
    waiter.connection().commit();
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aLimitedReadThatFindsNothingLocksTheGaps(Cluster cluster) throws Exception {
    createAccounts(cluster);
    Client holder = inTransaction(cluster);
    assertThat(holder.lines("SELECT id FROM t WHERE n = 5 LIMIT 1 FOR UPDATE")).isEmpty();
    cluster
        .sherd()
        .execute("SET innodb_lock_wait_timeout = " + (cluster.backend() == MYSQL ? 1 : 0));
    assertThat(cluster.refuses("INSERT INTO t VALUES (50, 5)").getErrorCode()).isEqualTo(1205);
    holder.connection().commit();
  }

  @OnEachBackend(except = SQLITE)
  void aLimitedJoinReturnsEachRowOnceDespiteTies(Cluster cluster) throws SQLException {
    createAccounts(cluster);
    cluster
        .sherd()
        .execute("CREATE TABLE line (id int, k int, PRIMARY KEY (id, k)) DISTRIBUTED BY HASH(id)");
    cluster.sherd().execute("INSERT INTO line" + Sql.values(0, 39, i -> (1 + i % 2) + ", " + i));
    assertThat(
            cluster
                .sherd()
                .numbers(
                    "SELECT l.k FROM t JOIN line l ON l.id = t.id ORDER BY t.n LIMIT 18 FOR UPDATE"))
        .hasSize(18)
        .doesNotHaveDuplicates();
  }

  @OnEachBackend(except = SQLITE)
  void aBroadcastRowHasOneLock(Cluster cluster) throws SQLException {
    createAccounts(cluster);
    cluster.sherd().execute("CREATE TABLE b (id int PRIMARY KEY) DISTRIBUTED BY BROADCAST");
    cluster.sherd().execute("INSERT INTO b VALUES (1)");
    List<Client> rivals = List.of(inTransaction(cluster), inTransaction(cluster));
    List<Long> locked = new ArrayList<>();
    for (int i = 0; i < rivals.size(); i++) {
      rivals.get(i).execute("UPDATE t SET n = 0 WHERE id = ?", cluster.keyOn(i + 2));
      locked.addAll(rivals.get(i).numbers("SELECT id FROM b FOR UPDATE SKIP LOCKED"));
    }
    assertThat(locked).containsExactly(1L);
    for (Client rival : rivals) {
      rival.close();
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aWriteReadsPastItsSnapshot(Cluster cluster) throws SQLException {
    createAccounts(cluster);
    cluster
        .sherd()
        .execute(
            "CREATE TABLE p (id int, d int NOT NULL, n int) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(d)");
    cluster.sherd().execute("INSERT INTO p VALUES (1, 1, 1), (1, 2, 1)");
    cluster.sherd().execute("CREATE TABLE copy (id int PRIMARY KEY, n int)");
    Client writer = inTransaction(cluster);
    assertThat(writer.number("SELECT sum(n) FROM t")).isEqualTo(1200);
    cluster.sherd().script("UPDATE t SET n = 150\nUPDATE p SET n = 2");
    writer.script(
"""
INSERT INTO copy SELECT 1, sum(n) FROM t
INSERT INTO copy SELECT 2, n FROM p WHERE id = 1 ORDER BY d LIMIT 1
INSERT INTO copy VALUES (3, 0)
UPDATE copy SET n = (SELECT max(n) FROM t) WHERE id = 3
""");
    assertThat(writer.numbers("SELECT n FROM copy ORDER BY id")).containsExactly(1800L, 2L, 150L);
    writer.connection().commit();
  }

  @OnEachBackend(except = SQLITE)
  void aBatchThatRepeatsALookUpFindsARowThatMoves(Cluster cluster) throws Exception {
    cluster
        .sherd()
        .execute(
            "CREATE TABLE u (place int NOT NULL, code int NOT NULL UNIQUE, n int) DISTRIBUTED BY HASH(place)");
    cluster
        .sherd()
        .execute("INSERT INTO u VALUES (?, 1, 0), (?, 2, 0)", cluster.keyOn(0), cluster.keyOn(1));
    Client mover = inTransaction(cluster);
    mover.execute("UPDATE u SET place = ? WHERE code = 2", cluster.keyOn(3));
    List<List<Integer>> codes = List.of(List.of(1), List.of(1), List.of(2));
    assertThat(
            behind(
                mover, () -> cluster.sherd().batch("UPDATE u SET n = n + 1 WHERE code = ?", codes)))
        .containsExactly(1, 1, 1);
  }

  @OnEachBackend(except = SQLITE)
  void anAutoCommitLockingReadSeesATransferWhole(Cluster cluster) throws Exception {
    createAccounts(cluster);
    Client holder = inTransaction(cluster);
    holder.execute("UPDATE t SET n = n - 10 WHERE id = ?", cluster.keyOn(3));
    List<Long> balances =
        behind(
            holder,
            () -> cluster.sherd().numbers("SELECT n FROM t FOR UPDATE"),
            "UPDATE t SET n = n + 10 WHERE id = " + cluster.keyOn(0));
    assertThat(balances.stream().mapToLong(n -> n).sum()).isEqualTo(1200);
  }

  @OnEachBackend(except = SQLITE)
  void serializableCoversPartitionsThatAreNotThereYet(Cluster cluster) throws Exception {
    cluster
        .sherd()
        .execute(
            "CREATE TABLE p (k int, d int NOT NULL) DISTRIBUTED BY HASH(k) PARTITION BY VALUE(d)");
    CyclicBarrier bothHaveRead = new CyclicBarrier(2);
    List<Boolean> committed =
        Threads.run(
            2,
            day ->
                () -> {
                  Client client = inTransaction(cluster);
                  client.connection().setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
                  assertThat(client.number("SELECT count(*) FROM p WHERE k = 9")).isZero();
                  bothHaveRead.await();
                  try {
                    client.execute("INSERT INTO p VALUES (9, ?)", day);
                    client.connection().commit();
                    return true;
                  } catch (SQLTransactionRollbackException conflict) {
                    return false;
                  }
                });
    assertThat(committed).containsExactlyInAnyOrder(true, false);
  }

  @OnEachBackend(only = POSTGRESQL)
  void aRowLimitDoesNotCutTheWaitForCommitsShort(Cluster cluster) throws Exception {
    cluster.sherd().execute("CREATE TABLE c (k int, pair int, n int) DISTRIBUTED BY HASH(k)");
    int lock = cluster.keyOn(0);
    int counter = cluster.keyOn(3);
    cluster
        .sherd()
        .execute(
            "INSERT INTO c"
                + Sql.values(0, 5, i -> (i < 3 ? lock : counter) + ", " + i % 3 + ", 0"));
    Threads.run(
        6,
        thread ->
            () -> {
              Client client = inTransaction(cluster);
              try (PreparedStatement read =
                  client
                      .connection()
                      .prepareStatement(
                          "SELECT n FROM c WHERE k = " + counter + " AND pair = " + thread % 3)) {
                read.setMaxRows(1);
                for (int round = 0; round < 60; round++) {
                  client.execute(
                      "UPDATE c SET n = n + 1 WHERE k = ? AND pair = ?", lock, thread % 3);
                  int seen = Integer.parseInt(Rows.of(read.executeQuery()).lines().get(0));
                  client.execute(
                      "UPDATE c SET n = ? WHERE k = ? AND pair = ?", seen + 1, counter, thread % 3);
                  client.connection().commit();
                }
              }
              return true;
            });
    assertThat(cluster.sherd().numbers("SELECT DISTINCT n FROM c")).containsExactly(120L);
  }
}
