package dev.sherd.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.internal.error.SqlTask;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Queries that read a broadcast table in one step, and the shards' own rows in another. */
class BroadcastStepsTest {
  /** Each gives the one live rate, which every sale has. A torn read gives none, or two. */
  private static final List<String> QUERIES =
      List.of(
          "SELECT coalesce(min(s.rate), 0) FROM sales s JOIN rates r ON r.id = s.rate WHERE r.live = 1",
          "SELECT id FROM rates r WHERE live = 1 AND EXISTS (SELECT * FROM sales WHERE rate = r.id)",
          "SELECT id FROM rates r WHERE id = (SELECT max(id) FROM rates WHERE live = 1) AND EXISTS (SELECT * FROM sales WHERE rate = r.id)",
          "SELECT id FROM rates WHERE live = 1 UNION ALL SELECT rate FROM sales");

  private int rate = 1;

  private static void create(Cluster cluster) throws SQLException {
    Client client = cluster.sherd();
    client.script(
        """
        CREATE TABLE rates (id int PRIMARY KEY, live int) DISTRIBUTED BY BROADCAST
        CREATE TABLE sales (id int, rate int, d int NOT NULL) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(d)
        CREATE INDEX by_rate ON sales (rate)
        CREATE TABLE report (id int, n int) DISTRIBUTED BY HASH(id)
        INSERT INTO rates VALUES (1, 1), (2, 0), (3, 0)
        """);
    client.execute("INSERT INTO sales" + Sql.values(1, 12, i -> i + ", 1, 1"));
  }

  private void changeRate(Client writer) throws SQLException {
    rate = rate % 3 + 1;
    writer.connection().setAutoCommit(false);
    writer.execute("UPDATE rates SET live = CASE WHEN id = ? THEN 1 ELSE 0 END", rate);
    writer.execute("UPDATE sales SET rate = ?", rate);
    writer.connection().setAutoCommit(true);
  }

  /** One whose plans have not learned from an earlier torn read to take snapshots. */
  private static Client newReader(Cluster cluster, boolean autoCommit) throws SQLException {
    Client reader = cluster.connectAsAnotherJvm();
    reader.connection().setAutoCommit(autoCommit);
    return reader;
  }

  private static void assertWhole(Client reader, String query) throws SQLException {
    assertThat(reader.numbers(query).stream().distinct()).as(query).hasSize(1).doesNotContain(0L);
  }

  /** Runs it until it knows the gates' marks, and then with a commit just after its first step. */
  private void interrupt(Interceptor driver, Client writer, SqlTask statement) throws SQLException {
    statement.run();
    statement.run();
    AtomicBoolean due = new AtomicBoolean(true);

    driver.set(
        (call, proceed) -> {
          Object result = proceed.call();
          if (call.sql().contains("rates__g") && due.getAndSet(false)) {
            changeRate(writer);
          }
          return result;
        });
    statement.run();
    driver.clear();
    assertThat(due).isFalse();
  }

  @OnEachBackend
  void noCommitFallsBetweenTheSteps(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      create(cluster);
      Client writer = cluster.connectAsAnotherJvm();
      Client reader = cluster.connect();
      for (String query : QUERIES) {
        interrupt(driver, writer, () -> assertWhole(reader, query));
      }
      cluster.disconnect();
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void rowsThatDisagreeRaiseNoError(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      create(cluster);
      Client writer = cluster.connectAsAnotherJvm();
      String joined = " 120 / count(*) FROM sales s JOIN rates r ON r.id = s.rate WHERE r.live = 1";
      for (String sql :
          List.of(
              "INSERT INTO report SELECT 1," + joined,
              "INSERT INTO report VALUES (1, (SELECT" + joined + "))",
              "INSERT INTO report SELECT 1, 10 / count(*) FROM rates r WHERE live = 1 AND EXISTS (SELECT * FROM sales WHERE rate = r.id)")) {
        for (boolean autoCommit : List.of(true, false)) {
          Client reader = newReader(cluster, autoCommit);
          interrupt(driver, writer, () -> reader.execute(sql));
          reader.connection().setAutoCommit(true);
        }
      }
      assertThat(writer.numbers("SELECT n FROM report")).hasSize(18).containsOnly(10L);

      // The key leads to one shard, which then raises the error itself.
      String routed =
          "SELECT 10 / count(*) FROM sales s JOIN rates r ON r.id = s.id WHERE r.live = 1";
      for (boolean autoCommit : List.of(true, false)) {
        Client reader = newReader(cluster, autoCommit);
        interrupt(
            driver,
            writer,
            () -> {
              reader.connection().setAutoCommit(autoCommit);
              assertThat(reader.number(routed)).isEqualTo(10);
              reader.connection().setAutoCommit(true);
            });
      }
      cluster.disconnect();
    }
  }

  @OnEachBackend(only = {Backend.POSTGRESQL, Backend.MARIADB, Backend.MYSQL})
  void aFirstStepThatFindsNothingStillMindsACommit(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      create(cluster);
      Client writer = cluster.connectAsAnotherJvm();
      Client reader = cluster.connectAsAnotherJvm();
      String report = "SELECT n FROM report WHERE id = ?";
      String query =
          "SELECT id FROM rates r WHERE live = 7 AND EXISTS (SELECT * FROM sales WHERE rate = r.id)";
      writer.execute(
          "INSERT INTO report VALUES (?, 0), (?, 0)", cluster.keyOn(0), cluster.keyOn(1));
      assertThat(reader.numbers(query)).isEmpty();
      reader.connection().setTransactionIsolation(Level.READ_COMMITTED.jdbc);
      reader.connection().setAutoCommit(false);
      reader.number(report, cluster.keyOn(1));
      writer.connection().setAutoCommit(false);
      writer.execute("UPDATE report SET n = 1 WHERE id = ?", cluster.keyOn(0));
      writer.execute("UPDATE rates SET live = 7 WHERE id = 1");
      try (HalfCommit half = HalfCommit.of(driver, writer)) {
        assertThat(reader.number(report, cluster.keyOn(0))).isOne();
        assertThat(half.<List<Long>>meet(List.of(() -> reader.numbers(query))))
            .containsExactly(List.of(1L));
      }
      reader.connection().commit();
      cluster.disconnect();
    }
  }

  @OnEachBackend
  void theyHoldBesideAWriter(Cluster cluster) throws Exception {
    create(cluster);
    AtomicInteger reading = new AtomicInteger(2);
    Threads.run(
        3,
        role ->
            () -> {
              Client client = cluster.connectAsAnotherJvm();
              while (role == 0 && reading.get() > 0) {
                changeRate(client);
                // The pauses let readers find the gates quiet.
                Thread.sleep(rate * 5L);
              }
              try {
                for (int round = 0; role > 0 && round < 40; round++) {
                  assertWhole(client, QUERIES.get(round % QUERIES.size()));
                }
              } finally {
                reading.addAndGet(role > 0 ? -1 : 0);
              }
              return true;
            });
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void whileNothingCommitsTheyTakeNoSnapshot(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      create(cluster);
      Client reader = cluster.connect();
      for (String query : QUERIES) {
        assertWhole(reader, query);
        List<String> sent = new CopyOnWriteArrayList<>();
        driver.set(
            (call, proceed) -> {
              sent.add(call.sql());
              return proceed.call();
            });
        assertWhole(reader, query);
        driver.clear();
        assertThat(sent).as(query).isNotEmpty().noneMatch(sql -> sql.contains("REPEATABLE READ"));
      }
      cluster.disconnect();
    }
  }
}
