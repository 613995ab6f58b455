package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Beans;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;

/** Whatever goes wrong at whichever step of a commit, what it reports is true of every shard. */
@Tag("stress")
class CommitFaultTest {
  private static final int SHARDS = 3;

  private enum Fault {
    /** The step is not run, and the connection lives. */
    FAIL,
    /** The step is run, and then an error comes over a living connection. */
    FAIL_AFTER,
    CUT,
    DROP_REPLY,
    /** Every connection of the transaction is lost before the step. */
    CUT_ALL,
    /** The step waits while another JVM tries to recover the transaction. */
    STALL
  }

  /** What one commit met and said. The step is null if it had fewer. */
  private record Trial(String step, SQLException error) {
    String state() {
      return error == null ? "committed" : String.valueOf(error.getSQLState());
    }
  }

  @OnEachBackend
  void everyStepFailsInEveryWay(Cluster cluster) throws Exception {
    cluster.withShards(SHARDS).with("sherd.recoveryInterval", "PT0.02S");
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL)");
    List<Integer> keys = List.of(cluster.keyOn(1), cluster.keyOn(0), cluster.keyOn(2));
    cluster.sherd().execute("INSERT INTO t" + Sql.values(0, 2, i -> keys.get(i) + ", 0"));
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      // It recovers nothing in the background, so that is left to the other JVM.
      Client victim = cluster.open(cluster.url().replace("PT0.02S", "PT1H"), cluster.properties());
      victim.connection().setAutoCommit(false);
      long value = 0;
      for (Fault fault : Fault.values()) {
        List<String> states = new ArrayList<>();
        for (int step = 1; ; step++) {
          Trial trial = commit(cluster, driver, victim, keys, fault, step);
          value = check(cluster, victim, trial, value, fault + " at " + trial);
          if (trial.step == null) {
            break;
          }
          states.add(trial.state());
        }
        checkStates(fault, states, cluster.backend());
      }
    }
  }

  private static Trial commit(
      Cluster cluster, Interceptor driver, Client victim, List<Integer> keys, Fault fault, int step)
      throws SQLException {
    Set<Connection> used = ConcurrentHashMap.newKeySet();
    driver.set(
        (call, proceed) -> {
          if (call.sql().contains("UPDATE") && call.sql().contains("t__g")) {
            used.add(call.connection());
          }
          return proceed.call();
        });
    for (int key : keys) {
      victim.execute("UPDATE t SET n = n + 1 WHERE id = ?", key);
    }
    AtomicInteger steps = new AtomicInteger();
    AtomicReference<String> met = new AtomicReference<>();
    driver.set(
        (call, proceed) -> {
          if (!used.contains(call.connection()) || steps.incrementAndGet() != step) {
            return proceed.call();
          }
          met.set(call.sql());
          if (fault == Fault.STALL) {
            recoverMeanwhile(cluster);
            return proceed.call();
          }
          if (fault == Fault.FAIL_AFTER || fault == Fault.DROP_REPLY) {
            proceed.call();
          }
          if (fault == Fault.FAIL || fault == Fault.FAIL_AFTER) {
            throw new SQLException("injected", "58030", 10);
          }
          for (Connection connection : fault == Fault.CUT_ALL ? used : Set.of(call.connection())) {
            connection.abort(Runnable::run);
            connection.close();
          }
          throw new SQLException("injected", "08006");
        });
    try {
      victim.connection().commit();
      return new Trial(met.get(), null);
    } catch (SQLException e) {
      return new Trial(met.get(), e);
    } finally {
      driver.clear();
      // This lets go of the connections that were cut after their last step.
      assertThat(victim.connection().isValid(1)).isTrue();
    }
  }

  /** Opening a cluster recovers all that it can. A reader that used the gates would wait. */
  private static void recoverMeanwhile(Cluster cluster) throws SQLException {
    try (Client other = cluster.connect("sherd.visibility=shard")) {
      assertThat(other.count("t")).isEqualTo(SHARDS);
    }
  }

  /** Returns the value that every row has now. */
  private static long check(Cluster cluster, Client victim, Trial trial, long before, String what)
      throws Exception {
    Client other = cluster.sherd();
    if (trial.error == null) {
      assertThat(victim.numbers("SELECT n FROM t")).as(what).containsOnly(before + 1);
      victim.connection().rollback();
    }
    Await.untilPasses(
        () ->
            assertThat(cluster.shard(0).lines(cluster.backend().preparedBranches()))
                .as(what)
                .isEmpty());
    Set<Long> values = new HashSet<>(other.numbers("SELECT n FROM t"));
    assertThat(values).as(what).hasSize(1);
    long value = values.iterator().next();
    if (!trial.state().equals("08007")) {
      assertThat(value).as(what).isEqualTo(trial.error == null ? before + 1 : before);
    }
    return value;
  }

  /** Failures before the commit point roll back, and those after it are not the caller's. */
  private static void checkStates(Fault fault, List<String> states, Backend backend) {
    String rolledBack = backend == Backend.SQLITE ? "08006" : "40001";
    // Another thread can meet its closed file first, and sqlite-jdbc gives that no state.
    String cutElsewhere = backend == Backend.SQLITE ? "(08006|null)" : rolledBack;
    assertThat(String.join(" ", states) + " ")
        .as("%s", fault)
        .matches(
            switch (fault) {
              case FAIL -> "(58030 ){3,}(committed ){2,}";
              case FAIL_AFTER -> "(58030 ){2,}08007 (committed ){2,}";
              case DROP_REPLY -> "(" + rolledBack + " ){2,}08007 (committed ){2,}";
              case CUT -> "(" + rolledBack + " ){2,}(08007 )?(committed ){2,}";
              case CUT_ALL -> "(" + cutElsewhere + " ){2,}(08007 )?(committed ){2,}";
              case STALL -> "(committed ){5,}";
            });
  }

  @OnEachBackend
  void aPartialSequentialCommitListsItsShards(Cluster cluster) throws Exception {
    cluster.withShards(SHARDS).with("sherd.commit", "sequential");
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      Client client = cluster.sherd();
      client.execute("CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL)");
      client.execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
      client.connection().setAutoCommit(false);
      client.execute("UPDATE t SET n = 1");
      AtomicInteger commits = new AtomicInteger();
      Thread committer = Thread.currentThread();
      driver.set(
          (call, proceed) -> {
            if (committer.equals(Thread.currentThread())
                && call.sql().equals("COMMIT")
                && commits.incrementAndGet() == SHARDS) {
              throw new SQLException("injected", "58030");
            }
            return proceed.call();
          });
      assertThat(
              assertRefused(client.connection()::commit, "Shards [0, 1] committed", "shard 2")
                  .getSQLState())
          .isEqualTo("08007");
      assertThat(client.number("SELECT COUNT(*) FROM t WHERE n = 0"))
          .isEqualTo(cluster.storedRows("t").get(2));
      assertThat(Beans.of(client.connection()).getCommitsInDoubt()).isEqualTo(1);
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void onlySeveralWritersCostMoreThanPlainStatements(Cluster cluster) throws Exception {
    cluster.withShards(SHARDS);
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      Client client = cluster.sherd();
      client.execute("CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL)");
      client.execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
      int key = cluster.keyOn(1);
      List<Interceptor.Call> calls = new CopyOnWriteArrayList<>();
      client.connection().setAutoCommit(false);
      driver.set(
          (call, proceed) -> {
            calls.add(call);
            return proceed.call();
          });

      client.execute("UPDATE t SET n = 1 WHERE id = ?", key);
      client.connection().commit();
      Connection used = calls.get(calls.size() - 1).connection();
      for (Interceptor.Call call : calls) {
        used = call.sql().startsWith("UPDATE") ? call.connection() : used;
      }
      assertThat(sentOn(used, calls)).containsExactly("UPDATE", "COMMIT");

      client.rows("SELECT SUM(n) FROM t");
      client.execute("UPDATE t SET n = 2 WHERE id = ?", key);
      client.connection().commit();
      assertThat(calls).noneMatch(call -> call.sql().contains("PREPARE "));

      client.execute("UPDATE t SET n = 3");
      client.connection().commit();
      assertThat(calls).filteredOn(call -> call.sql().contains("PREPARE ")).hasSize(SHARDS - 1);
    }
  }

  private static List<String> sentOn(Connection connection, List<Interceptor.Call> calls) {
    return calls.stream()
        .filter(call -> call.connection().equals(connection))
        .map(call -> call.sql().replaceFirst(" .*", ""))
        .toList();
  }

  @OnEachBackend(only = Backend.SQLITE)
  void aFullDiskUnderTheRecordLeavesNoShardChanged(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      Client client = cluster.sherd();
      client.execute("CREATE TABLE t (id int PRIMARY KEY)");
      AtomicBoolean first = new AtomicBoolean(true);
      driver.set(
          (call, proceed) -> {
            if (call.sql().startsWith("INSERT INTO sherd_redo") && first.getAndSet(false)) {
              // SQLite ends the transaction by itself then.
              new Client(Backend.SQLITE, call.connection()).execute("ROLLBACK");
              throw new SQLException("[SQLITE_FULL] injected", null, 13);
            }
            return proceed.call();
          });
      assertRefused(
          () -> client.execute("INSERT INTO t" + Sql.values(1, 20, Integer::toString)), "injected");
      try (Client other = cluster.connectAsAnotherJvm()) {
        assertThat(other.count("t")).isZero();
      }
    }
  }

  @OnEachBackend(only = Backend.SQLITE)
  void aReadOnlyFileIsReadDuringAnothersCommit(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.withShards(2).databases().url(0))) {
      cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY)");
      Client reader = cluster.connect("open_mode=1");
      List<Long> counts = new ArrayList<>();
      AtomicBoolean first = new AtomicBoolean(true);
      driver.set(
          (call, proceed) -> {
            if (call.sql().equals("COMMIT") && first.getAndSet(false)) {
              counts.add(reader.count("t"));
            }
            return proceed.call();
          });
      cluster.sherd().execute("INSERT INTO t" + Sql.values(1, 20, Integer::toString));
      assertThat(counts).containsExactly(0L);
    }
  }

  @OnEachBackend(only = Backend.SQLITE)
  void aWriteThatRollsItselfBackLeavesResultsOpen(Cluster cluster) throws Exception {
    Client client = cluster.sherd();
    client.execute("CREATE TABLE t (id int PRIMARY KEY)");
    client.execute("INSERT INTO t" + Sql.values(1, 20, Integer::toString));
    int key = cluster.keyOn(2);
    try (Statement statement = client.connection().createStatement();
        ResultSet rows = statement.executeQuery("SELECT id FROM t")) {
      assertRefused(() -> client.execute("INSERT OR ROLLBACK INTO t VALUES (?)", key), "UNIQUE");
      assertThat(Rows.of(rows).values()).hasSize(20);
    }
  }
}
