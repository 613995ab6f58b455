package dev.sherd.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.SQLTransactionRollbackException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;

/** A deadlock across shards ends with one victim, and no other wait is broken. */
class DeadlockDetectionTest {
  private static final String BY_KEY = "UPDATE t SET n = n + 1 WHERE id = ?";

  private final List<Integer> keys = new ArrayList<>();

  /** The timeout is far too short for the waits here, and must play no part. */
  private Cluster create(Cluster cluster) throws SQLException {
    cluster.withShards(3).with("sherd.deadlockTimeout", "PT0.001S");
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL)");
    cluster.sherd().execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
    for (int shard = 0; shard < 3; shard++) {
      keys.add(cluster.keyOn(shard));
    }
    return cluster;
  }

  private static Client begin(Client client) throws SQLException {
    client.connection().setAutoCommit(false);
    return client;
  }

  /** Each client takes its first lock, and once all have, its second. Returns how many gave way. */
  private static long victims(List<Client> clients, IntFunction<Sql> first, IntFunction<Sql> second)
      throws Exception {
    CyclicBarrier allLocked = new CyclicBarrier(clients.size());
    return Threads.run(
            clients.size(),
            i ->
                () -> {
                  Client client = begin(clients.get(i));
                  try {
                    run(client, first.apply(i));
                    allLocked.await();
                    run(client, second.apply(i));
                    client.connection().commit();
                    return false;
                  } catch (SQLTransactionRollbackException e) {
                    assertThat(e.getMessage()).contains("deadlock");
                    assertThat(e.getSQLState()).isEqualTo("40001");
                    return true;
                  }
                })
        .stream()
        .filter(victim -> victim)
        .count();
  }

  private static void run(Client client, Sql sql) throws SQLException {
    if (sql.text().startsWith("SELECT")) {
      client.rows(sql.text(), sql.parameters().toArray());
    } else {
      client.execute(sql.text(), sql.parameters().toArray());
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aCycleHasOneVictimWithinAJvmAndBetweenThem(Cluster cluster) throws Exception {
    create(cluster);
    List<Client> together = List.of(cluster.connect(), cluster.connect(), cluster.connect());
    List<Client> apart =
        List.of(
            cluster.connectAsAnotherJvm(),
            cluster.connectAsAnotherJvm(),
            cluster.connectAsAnotherJvm());
    long expected = 0;
    for (List<Client> all : List.of(together, apart)) {
      for (int size = 2; size <= 3; size++) {
        int members = size;
        assertThat(
                victims(
                    all.subList(0, size),
                    i -> Sql.of(BY_KEY, keys.get(i)),
                    i -> Sql.of(BY_KEY, keys.get((i + 1) % members))))
            .isOne();
        expected += 2 * (size - 1L);
        assertThat(cluster.sherd().number("SELECT sum(n) FROM t")).isEqualTo(expected);
      }
    }
    Await.untilPasses(
        () -> {
          for (int shard : cluster.members()) {
            assertThat(cluster.shard(shard).count("sherd_waiter")).isZero();
          }
        });
  }

  @OnEachBackend(except = Backend.SQLITE)
  void sharedLocksAndAdvisoryLocksCountToo(Cluster cluster) throws Exception {
    create(cluster);
    List<Client> two = List.of(cluster.connect(), cluster.connectAsAnotherJvm());
    String share =
        "SELECT n FROM t WHERE id = ? "
            + cluster.backend().pick("", "FOR SHARE", "LOCK IN SHARE MODE");
    assertThat(victims(two, i -> Sql.of(share, keys.get(i)), i -> Sql.of(BY_KEY, keys.get(1 - i))))
        .isOne();
    if (cluster.backend().isPostgres()) {
      List<Sql> locks =
          List.of(Sql.of("SELECT pg_advisory_xact_lock(1)"), Sql.of(BY_KEY, keys.get(2)));
      assertThat(victims(two, locks::get, i -> locks.get(1 - i))).isOne();
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void anHonestWaitIsNotBroken(Cluster cluster) throws Exception {
    Client holder = begin(create(cluster).connect());
    Client waiter = begin(cluster.connectAsAnotherJvm());
    holder.execute(BY_KEY, keys.get(0));
    holder.execute(BY_KEY, keys.get(1));
    waiter.execute(BY_KEY, keys.get(2));
    FutureTask<Integer> waiting = new FutureTask<>(() -> waiter.execute(BY_KEY, keys.get(0)));
    new Thread(waiting).start();
    Await.untilPasses(() -> assertThat(cluster.shard(0).count("sherd_waiter")).isOne());
    // Past the least timeout that InnoDB has, and several looks.
    assertThrows(TimeoutException.class, () -> waiting.get(1100, TimeUnit.MILLISECONDS));
    holder.connection().commit();
    assertThat(waiting.get()).isOne();
    waiter.connection().commit();
  }

  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void rowsThatAreNamedByTheirKeysNeedNoViewOfTheServers(Cluster cluster) throws Exception {
    String url = create(cluster).with("sherd.deadlockTimeout", "PT1H").urlOfLimitedUser();
    List<Client> two =
        List.of(cluster.open(url, cluster.properties()), cluster.open(url, cluster.properties()));
    assertThat(
            victims(
                two,
                i -> Sql.of("SELECT n FROM t WHERE id = ? FOR UPDATE", keys.get(i)),
                i -> Sql.of(BY_KEY, keys.get(1 - i))))
        .isOne();
  }

  @OnEachBackend(except = Backend.SQLITE)
  void checksOfConstraintsFailNoAutoCommitStatement(Cluster cluster) throws Exception {
    cluster
        .sherd()
        .script(
            """
        CREATE TABLE parent (id int PRIMARY KEY)
        CREATE TABLE child (id int PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE)
        INSERT INTO parent VALUES (0), (1)
        """);
    AtomicInteger deleting = new AtomicInteger(2);
    AtomicInteger ids = new AtomicInteger();
    Threads.run(
        4,
        role ->
            () -> {
              Client client = cluster.connect();
              try {
                for (int round = 0; role < 2 && round < 25; round++) {
                  assertThat(client.execute("DELETE FROM parent WHERE id = ?", role)).isOne();
                  client.execute("INSERT INTO parent VALUES (?)", role);
                }
              } finally {
                deleting.addAndGet(role < 2 ? -1 : 0);
              }
              while (role >= 2 && deleting.get() > 0) {
                try {
                  client.execute(
                      "INSERT INTO child VALUES (?, ?)", ids.incrementAndGet(), ids.get() % 2);
                } catch (SQLIntegrityConstraintViolationException noParent) {
                  assertThat(noParent.getMessage()).contains("foreign key");
                }
              }
              return true;
            });
  }
}
