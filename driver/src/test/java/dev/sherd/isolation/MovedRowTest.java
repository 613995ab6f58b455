package dev.sherd.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Threads;
import java.sql.SQLTransactionRollbackException;
import java.util.List;
import java.util.concurrent.FutureTask;

/** A write or a locking read that waits for a row finds it where it has moved to. */
class MovedRowTest {
  private static final List<String> WAITERS =
      List.of(
          "UPDATE t SET n = n + 1 WHERE code = 7",
          "DELETE FROM t WHERE code = 7",
          "SELECT n FROM t WHERE code = 7 FOR UPDATE",
          "SELECT n FROM t WHERE code = 7 ORDER BY n LIMIT 1 FOR UPDATE");

  @OnEachBackend
  void byAScanOfAllShards(Cluster cluster) throws Exception {
    followsEachMove(cluster, "code int NOT NULL", "");
  }

  @OnEachBackend
  void byAGlobalIndex(Cluster cluster) throws Exception {
    followsEachMove(cluster, "code int NOT NULL UNIQUE", "");
  }

  @OnEachBackend
  void intoAPartitionThatIsNew(Cluster cluster) throws Exception {
    followsEachMove(cluster, "code int NOT NULL", "PARTITION BY VALUE(day)");
  }

  private static void followsEachMove(Cluster cluster, String code, String partitions)
      throws Exception {
    Client mover = cluster.sherd();
    mover.execute(
        "CREATE TABLE t (place int NOT NULL, day int NOT NULL, %s, n int) DISTRIBUTED BY HASH(place) %s"
            .formatted(code, partitions));
    Client waiter = cluster.connectAsAnotherJvm();
    int day = 0;
    for (String sql : cluster.backend() == Backend.SQLITE ? WAITERS.subList(0, 2) : WAITERS) {
      for (int to : new int[] {0, 2, 3}) {
        mover.execute("DELETE FROM t");
        mover.execute("INSERT INTO t VALUES (?, 0, 7, 0)", cluster.keyOn(2));
        mover.connection().setAutoCommit(false);
        mover.execute("UPDATE t SET place = ?, day = ? WHERE code = 7", cluster.keyOn(to), ++day);
        waiter.connection().setAutoCommit(to != 3 && day % 2 == 0);
        FutureTask<Integer> found =
            new FutureTask<>(
                () -> sql.startsWith("SELECT") ? waiter.lines(sql).size() : waiter.execute(sql));
        new Thread(found).start();
        Thread.sleep(40);
        mover.connection().setAutoCommit(true);
        assertThat(found.get()).as("%s, after a move to shard %d", sql, to).isOne();
        waiter.connection().setAutoCommit(true);
        assertThat(mover.numbers("SELECT n FROM t"))
            .isEqualTo(
                sql.startsWith("DELETE") ? List.of() : List.of(sql.startsWith("UPDATE") ? 1L : 0L));
      }
    }
  }

  @OnEachBackend
  void noIncrementIsLostWhileTheRowKeepsMoving(Cluster cluster) throws Exception {
    cluster
        .sherd()
        .execute(
            "CREATE TABLE t (place int NOT NULL, code int NOT NULL UNIQUE, n int) DISTRIBUTED BY HASH(place)");
    cluster.sherd().execute("INSERT INTO t VALUES (1, 7, 0)");
    int[] places = {cluster.keyOn(0), cluster.keyOn(3)};
    List<Integer> made =
        Threads.run(
            3,
            role ->
                () -> {
                  Client client = cluster.connectAsAnotherJvm();
                  int count = 0;
                  for (int round = 0; round < 20; round++) {
                    try {
                      assertThat(
                              role == 0
                                  ? client.execute(
                                      "UPDATE t SET place = ? WHERE code = 7", places[round % 2])
                                  : client.execute(
                                      "UPDATE t SET n = n + 1 WHERE code "
                                          + (role == 1 ? "= 7" : "> 6")))
                          .isOne();
                      count++;
                    } catch (SQLTransactionRollbackException deadlock) {
                      assertThat(cluster.backend().isMySqlFamily()).as("%s", deadlock).isTrue();
                    }
                  }
                  return count;
                });
    assertThat(cluster.sherd().number("SELECT n FROM t")).isEqualTo(made.get(1) + made.get(2));
  }
}
