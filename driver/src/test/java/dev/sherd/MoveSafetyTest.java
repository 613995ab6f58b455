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
import dev.sherd.testing.Threads;
import dev.sherd.testing.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;

/** Moves lose no write and spoil no read, whoever dies, sleeps or works meanwhile. */
@Tag("stress")
class MoveSafetyTest {
  /** For a death before every single statement, set {@code -Dsherd.test.deathStride=1}. */
  private static final int STRIDE = Integer.getInteger("sherd.test.deathStride", 211);

  /** The first write to die before. Runs with different ones can share a small stride's work. */
  private static final int FIRST = Integer.getInteger("sherd.test.firstDeath", 1 + STRIDE / 2);

  private static final List<String> MOVES =
      List.of(
          "ALTER TABLE t DISTRIBUTED BY HASH(id)",
          "ALTER CLUSTER DRAIN SHARD 0",
          "ALTER TABLE t DISTRIBUTED BY HASH(k) PARTITION BY VALUE(p)",
          "ALTER CLUSTER REBALANCE");

  private static void create(Twin twin, String table, int rows) throws SQLException {
    create(twin, table, rows, "");
  }

  private static void create(Twin twin, String table, int rows, String more) throws SQLException {
    twin.before(
        "CREATE TABLE %1$s (id int PRIMARY KEY, k int, p int NOT NULL, code int UNIQUE, n int NOT NULL%2$s)\nINSERT INTO %1$s"
                .formatted(table, more)
            + Sql.values(1, rows, i -> i + ", " + i % 50 + ", " + i % 2 + ", " + i + ", 0"));
  }

  @OnEachBackend
  void readersAndWritersGoOn(Twin twin) throws Exception {
    Cluster cluster = twin.cluster().withShards(3).withSpares(1);
    create(twin, "t", 1500);
    twin.before("CREATE TABLE log (k int, n int)");
    Client admin = twin.sherd();
    AtomicBoolean moving = new AtomicBoolean(true);
    Threads.run(
        3,
        role ->
            () -> {
              if (role == 0) {
                try {
                  admin.execute("ALTER TABLE log DISTRIBUTED BY HASH(k)");
                  for (String move : MOVES) {
                    admin.execute(move);
                  }
                } finally {
                  moving.set(false);
                }
                return true;
              }
              Client client = cluster.connectAsAnotherJvm();
              Random random = new Random(role);
              for (int round = 0; moving.get(); round++) {
                int id = 1 + random.nextInt(1000);
                if (role == 1) {
                  assertThat(client.lines("SELECT count(*), sum(id) FROM t WHERE id <= 1000"))
                      .containsExactly("1000|500500");
                  assertThat(client.numbers("SELECT id FROM t WHERE code = ?", id))
                      .containsExactly((long) id);
                } else {

                  for (String sql :
                      List.of(
                          "UPDATE t SET n = n + 1 WHERE id = " + id,
                          "INSERT INTO t VALUES (%1$d, %2$d, %3$d, %1$d, 0)"
                              .formatted(2000 + round, id % 60, id % 3),
                          "DELETE FROM t WHERE id = " + (1001 + random.nextInt(1000 + round)),
                          "UPDATE t SET k = k + 1, code = -code WHERE id = "
                              + (1001 + random.nextInt(500)),
                          "INSERT INTO log VALUES (" + id % 7 + ", NULL)",
                          "UPDATE log SET n = " + round + " WHERE n IS NULL AND k = " + id % 5)) {
                    assertThat(client.execute(sql)).as(sql).isEqualTo(twin.plain().execute(sql));
                  }
                }
              }
              return true;
            });
    cluster.assertTidy("t", "log");
  }

  /** What a killed JVM throws in place of all that it would have done. */
  private static final class Death extends Error {
    private static final long serialVersionUID = 1;
  }

  @OnEachBackend
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void anotherJvmFinishesAMoveWhereverItWasCutOff(Backend backend) throws Exception {
    boolean cut = true;
    for (int step = FIRST; cut; step += STRIDE) {
      try (Twin twin = new Twin(backend);
          Interceptor driver = new Interceptor(twin.plainUrl())) {
        Cluster cluster = twin.cluster().withShards(2).withSpares(1);
        twin.before("CREATE TABLE parent (id int PRIMARY KEY)\nINSERT INTO parent VALUES (0), (1)");
        create(twin, "t", 30, ", CONSTRAINT up FOREIGN KEY (p) REFERENCES parent (id)");
        twin.before(
            "CREATE TABLE child (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id))\nINSERT INTO child VALUES (1), (2)");
        twin.create("CREATE TABLE copied (id int PRIMARY KEY)", "DISTRIBUTED BY BROADCAST");
        cut = false;
        int id = 100;
        for (String move :
            List.of(
                MOVES.get(0),
                "ALTER TABLE child DISTRIBUTED BY HASH(id)",
                cluster.adding(2),
                MOVES.get(3),
                MOVES.get(2))) {
          cut |= dies(cluster, driver, move, step);
          // Whoever comes next finds the job silent at once.
          cluster.forgetHeartbeats();
          twin.query("SELECT * FROM t");
          twin.execute("INSERT INTO t VALUES (?, 1, 1, ?, 0)", ++id, id);
          twin.execute("INSERT INTO copied VALUES (?)", id);
          twin.execute("UPDATE t SET n = n + 1");
          try {
            twin.sherd().execute(move);
          } catch (SQLException e) {
            assertThat(e.getMessage())
                .as("%s at %d", move, step)
                .contains("shard 2 of this cluster");
          }
          twin.script("[sqlite] PRAGMA foreign_keys = ON");
          twin.fails("INSERT INTO child VALUES (99)");
          twin.fails("DELETE FROM parent");
          twin.check();
          cluster.assertTidy("t", "copied");
        }
        assertThat(cluster.storedRows("t")).hasSize(3).allMatch(rows -> rows > 0);
      }
    }
  }

  /** Cuts a JVM's connections just before one of its writes. Returns false if it has fewer. */
  private static boolean dies(Cluster cluster, Interceptor driver, String move, int step)
      throws Exception {
    Set<Connection> used = ConcurrentHashMap.newKeySet();
    AtomicInteger left = new AtomicInteger(step);
    Thread victim = Thread.currentThread();
    try (Client client = cluster.connectAsAnotherJvm()) {
      driver.set(
          (call, proceed) -> {
            if (Thread.currentThread().equals(victim) && !call.sql().equals("ROLLBACK")) {
              used.add(call.connection());
              if (left.get() <= 0
                  || (!call.sql().matches("(?s)\\s*(SELECT|SHOW|SET|PRAGMA|DO RELEASE).*")
                      && left.decrementAndGet() == 0)) {
                for (Connection connection : used) {
                  connection.close();
                }
                throw new Death();
              }
            }
            return proceed.call();
          });
      try {
        client.execute(move);
        return false;
      } catch (Death death) {
        return true;
      } finally {
        driver.clear();
      }
    }
  }

  /** Stops the first statement that matches just before it is sent, until the work is done. */
  private static <T> T asleepDuring(
      Interceptor driver, String sent, Callable<T> sleeper, Callable<?> work) throws Exception {
    CountDownLatch asleep = new CountDownLatch(1);
    CountDownLatch woken = new CountDownLatch(1);
    FutureTask<T> task = new FutureTask<>(sleeper);
    Thread thread = new Thread(task);
    driver.set(
        (call, proceed) -> {
          if (Thread.currentThread().equals(thread)
              && asleep.getCount() > 0
              && call.sql().matches(sent)) {
            asleep.countDown();
            woken.await();
          }
          return proceed.call();
        });
    thread.start();
    try {
      assertThat(asleep.await(30, TimeUnit.SECONDS)).isTrue();
      work.call();
    } finally {
      woken.countDown();
    }
    return task.get(30, TimeUnit.SECONDS);
  }

  @OnEachBackend
  void aStatementThatSleptThroughTheDistributionOfItsTableIsRight(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      List<String> statements =
          List.of(
              "SELECT count(*) FROM t0",
              "UPDATE t1 SET n = 5 WHERE id = 3",
              "INSERT INTO t2 VALUES (50, 1, 1, 50, 0)",
              "DELETE FROM other WHERE id NOT IN (SELECT id FROM t3)");
      twin.cluster().withShards(2);
      twin.before("CREATE TABLE other (id int)\nINSERT INTO other VALUES (1), (99)");
      for (int i = 0; i < statements.size(); i++) {
        create(twin, "t" + i, 10);
      }
      for (int i = 0; i < statements.size(); i++) {
        String sql = statements.get(i);
        String move = "ALTER TABLE t" + i + " DISTRIBUTED BY HASH(id)";
        Client sleeper = twin.cluster().connectAsAnotherJvm();
        Function<Client, Callable<Long>> run =
            client -> () -> sql.startsWith("SELECT") ? client.number(sql) : client.execute(sql);
        assertThat(
                asleepDuring(
                    driver,
                    "(?!SELECT (name|strict)).* t" + i + "\\b.*",
                    run.apply(sleeper),
                    () -> twin.sherd().execute(move)))
            .as(sql)
            .isEqualTo(run.apply(twin.plain()).call());
      }
    }
  }

  @OnEachBackend
  void aStatementThatSleptThroughARebalanceIsRight(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      Cluster cluster = twin.cluster().withShards(2).withSpares(1);
      twin.script(
          "CREATE TABLE t (id int PRIMARY KEY, n int)\nINSERT INTO t"
              + Sql.values(1, 20, i -> i + ", 0"));
      for (String verb : List.of("SELECT count(*) FROM t", "UPDATE t SET n = 5")) {
        String sql = verb + " WHERE id = " + cluster.keyOn(0);
        Function<Client, Callable<Long>> run =
            client -> () -> sql.startsWith("SELECT") ? client.number(sql) : client.execute(sql);
        assertThat(
                asleepDuring(
                    driver,
                    ".*t__g.*",
                    run.apply(cluster.connectAsAnotherJvm()),
                    () -> twin.sherd().execute(MOVES.get(1))))
            .isOne()
            .isEqualTo(run.apply(twin.plain()).call());
        twin.sherd().execute(MOVES.get(3));
      }
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aMoverThatSleptThroughItsOwnMoveWritesNothingMore(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      twin.script(
          "CREATE TABLE t (id int PRIMARY KEY, k int)\nINSERT INTO t VALUES (1, 1), (2, 2)");
      Client sleeper = twin.cluster().connectAsAnotherJvm();
      String move = "ALTER TABLE t DISTRIBUTED BY BROADCAST";
      asleepDuring(
          driver,
          "UPDATE sherd_mover.*",
          () -> sleeper.execute(move),
          () -> {
            Await.untilPasses(
                () -> {
                  twin.cluster().forgetHeartbeats();
                  twin.sherd().count("t");
                  assertThat(twin.sherd().ddl("t")).contains("BROADCAST");
                });
            return twin.execute("INSERT INTO t VALUES (3, 3)");
          });
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void anOlderSnapshotIsRefusedTheRowsThatMoved(Twin twin) throws Exception {
    Cluster cluster = twin.cluster().withShards(2).withSpares(1);
    twin.script(
        "CREATE TABLE t (id int PRIMARY KEY)\nINSERT INTO t"
            + Sql.values(1, 20, Integer::toString));
    twin.create("CREATE TABLE other (id int PRIMARY KEY)", "DISTRIBUTED BY RANGE(id) SPLIT AT (5)");
    Client reader = cluster.connect();
    reader.connection().setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    reader.connection().setAutoCommit(false);
    reader.count("other");
    twin.sherd().execute(MOVES.get(1));
    assertThat(reader.count("other")).isZero();
    assertThat(assertRefused(() -> reader.count("t")).getSQLState()).isEqualTo("40001");
    assertThat(reader.count("t")).isEqualTo(20);
    reader.connection().rollback();
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aLongTransactionHoldsUpTheMoveAndNobodyElse(Twin twin) throws Exception {
    Cluster cluster = twin.cluster().withShards(2);
    twin.script(
        "CREATE TABLE t (id int PRIMARY KEY, n int)\nINSERT INTO t"
            + Sql.values(1, 20, i -> i + ", 0"));
    Client holder = cluster.connectAsAnotherJvm();
    Client admin = cluster.connectAsAnotherJvm();
    holder.connection().setAutoCommit(false);
    holder.number("SELECT count(*) FROM t WHERE id = ?", cluster.keyOn(1));
    FutureTask<Integer> move =
        new FutureTask<>(() -> admin.execute("ALTER TABLE t DISTRIBUTED BY BROADCAST"));
    new Thread(move).start();
    Await.untilPasses(
        () ->
            assertThat(twin.sherd().lines("SELECT state FROM information_schema.sherd_jobs"))
                .containsExactly("running"));
    twin.script("UPDATE t SET n = 1\nCREATE TABLE unrelated (id int)");
    for (String ddl : List.of("ALTER TABLE t ADD COLUMN more int", "TRUNCATE TABLE t")) {
      assertThat(assertRefused(() -> twin.sherd().execute(ddl), "sherd_jobs").getSQLState())
          .isEqualTo("55000");
    }
    assertThat(move.isDone()).isFalse();
    holder.connection().commit();
    move.get(30, TimeUnit.SECONDS);
  }
}
