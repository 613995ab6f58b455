package dev.sherd.isolation;

import static org.assertj.core.api.Assertions.assertThat;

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

  private static void assertWhole(Client reader, String query) throws SQLException {
    assertThat(reader.numbers(query).stream().distinct()).as(query).hasSize(1).doesNotContain(0L);
  }

  @OnEachBackend
  void noCommitFallsBetweenTheSteps(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      create(cluster);
      Client writer = cluster.connectAsAnotherJvm();
      Client reader = cluster.connect();
      for (String query : QUERIES) {
        // Twice, so that the reader knows the gates' marks.
        assertWhole(reader, query);
        assertWhole(reader, query);
        AtomicBoolean due = new AtomicBoolean(true);
        driver.set(
            (call, proceed) -> {
              if (call.sql().contains("sales__g") && due.getAndSet(false)) {
                changeRate(writer);
              }
              return proceed.call();
            });
        assertWhole(reader, query);
        driver.clear();
        assertThat(due).isFalse();
      }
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
