package dev.sherd.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Jvm;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.RunningJvm;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;

/**
 * Random transactions at every level show no anomaly that one database forbids. For a long run, set
 * {@code -Dsherd.test.historySeconds=120}.
 */
@Tag("stress")
class HistoryTest {
  private static final int SECONDS = Integer.getInteger("sherd.test.historySeconds", 3);
  private static final int KEYS =
      (int) ((SECONDS + 30) * 1000L / Appender.WINDOW_MILLIS) * Appender.LIVE_KEYS;
  private static final int JVMS = 2;

  private final History history = new History();
  private final Random random = new Random(History.SEED);
  private final long epoch = System.currentTimeMillis();
  private int runs;
  private volatile boolean pausedLong;

  private static void create(Client client) throws SQLException {
    for (Level level : Level.of(client.backend())) {
      client.execute(
          "CREATE TABLE " + level.table() + " (id int PRIMARY KEY, items text NOT NULL)");
      client.execute("INSERT INTO " + level.table() + Sql.values(0, KEYS - 1, i -> i + ", ''"));
    }
  }

  private Map<String, Integer> anomalies(Client client) throws SQLException {
    history.anomalies().clear();
    for (Level level : Level.of(client.backend())) {
      Map<Long, List<Long>> lists = new HashMap<>();
      for (List<Object> row : client.rows("SELECT id, items FROM " + level.table()).values()) {
        lists.put(((Number) row.get(0)).longValue(), History.values((String) row.get(1)));
      }
      history.check(client.backend(), level, lists);
    }
    return history.anomalies();
  }

  /** Runs two threads at each of these levels for a moment. */
  private void appendHere(Cluster cluster, String url, List<Level> levels) throws Exception {
    long end = System.currentTimeMillis() + 250L * SECONDS;
    int first = ++runs * 10;
    Threads.run(
        Math.max(3, 2 * levels.size()),
        thread ->
            () -> {
              try (Client client = cluster.open(url, new Properties())) {
                new Appender(
                        client,
                        levels.get(thread % levels.size()),
                        first + thread,
                        epoch,
                        KEYS,
                        history::hear)
                    .runWhile(() -> System.currentTimeMillis() < end);
              }
              return true;
            });
  }

  @OnEachBackend
  void theCheckerPassesOnePlainDatabase(Cluster cluster) throws Exception {
    String url =
        cluster.withShards(1).databases().url(0)
            + cluster.backend().pick("?journal_mode=wal", "", "");
    Client plain = cluster.open(url, new Properties());
    create(plain);
    appendHere(cluster, url, Level.of(cluster.backend()));
    assertThat(anomalies(plain)).isEmpty();
    report(cluster.backend(), "one database");
  }

  @OnEachBackend
  void theCheckerFailsShardVisibility(Cluster cluster) throws Exception {
    create(cluster.with("sherd.visibility", "shard").sherd());
    List<Level> levels = Level.of(cluster.backend());
    Await.untilPasses(
        () -> {
          appendHere(cluster, cluster.url(), levels.subList(0, Math.min(2, levels.size())));
          assertThat(anomalies(cluster.sherd())).isNotEmpty();
        });
    report(cluster.backend(), "shard");
  }

  @OnEachBackend
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void noAnomalyComesOfKillsPausesAndARebalance(Cluster cluster) throws Exception {
    cluster.withSpares(1).with("sherd.recoveryInterval", "PT0.2S");
    if (cluster.backend() == Backend.SQLITE) {
      cluster.with("busy_timeout", 60_000);
    }
    create(cluster.sherd());
    cluster.sherd().execute(Interleaving.TABLE);
    List<Integer> keys = AnomalyTest.keys(cluster);
    AtomicBoolean going = new AtomicBoolean(true);
    AtomicBoolean moved = new AtomicBoolean();
    List<Object> counts =
        Threads.<Object>run(
            3,
            role ->
                () -> {
                  try {
                    return switch (role) {
                      case 0 -> harassAppenders(cluster, () -> going.get() && !moved.get(), going);
                      case 1 -> moveBuckets(cluster);
                      default -> playAnomalies(cluster, keys, going);
                    };
                  } finally {
                    moved.compareAndSet(false, role == 1);
                    going.compareAndSet(true, role == 1);
                  }
                });

    for (int shard : cluster.members()) {
      Await.untilPasses(() -> assertThat(cluster.preparedBranches(shard)).isEmpty());
    }
    assertThat(anomalies(cluster.sherd())).isEmpty();
    // A paused JVM can hold SQLite's lock past busy_timeout, as it would one file's.
    // A server ends the connection of a JVM that sleeps for long inside a gate.
    String expected = "40(001|P01)/.*|null/5" + (pausedLong ? "|(08...|57P01|25P03)/.*" : "");
    assertThat(history.errors().keySet()).allMatch(state -> state.matches(expected));
    report(cluster.backend(), counts.toString());
  }

  private void report(Backend backend, String what) {
    List<Integer> commits = Level.of(backend).stream().map(history::acknowledged).toList();
    System.out.printf(
        "%s, %s: commits %s, errors %s, anomalies %s%n",
        backend, what, commits, history.errors(), history.anomalies());
    assertThat(commits.get(0)).as("commits").isPositive();
  }

  /** A running {@link Appender}, and the thread that hears it. */
  private record Worker(RunningJvm jvm, FutureTask<Void> hearing) {
    void kill() throws Exception {
      try (jvm) {
        jvm.kill();
        hearing.get();
      }
    }
  }

  private Worker start(Cluster cluster) throws IOException {
    RunningJvm jvm =
        Jvm.start(
            Appender.class,
            cluster.url(),
            cluster.backend().name(),
            "" + ++runs,
            "" + epoch,
            "" + KEYS);
    FutureTask<Void> hearing =
        new FutureTask<>(
            () -> {
              jvm.forEachLine(history::hear);
              return null;
            });
    new Thread(hearing).start();
    return new Worker(jvm, hearing);
  }

  /** Kills and pauses the JVMs by turns. A long run has pauses that the servers do not sit out. */
  private String harassAppenders(Cluster cluster, BooleanSupplier moving, AtomicBoolean going)
      throws Exception {
    List<Worker> workers = new ArrayList<>();
    int blows = 0;
    try {
      while (workers.size() < JVMS) {
        workers.add(start(cluster));
      }
      Await.untilPasses(
          () ->
              assertThat(Level.of(cluster.backend()))
                  .allMatch(level -> history.acknowledged(level) > 0));
      long end = System.currentTimeMillis() + 1000L * SECONDS;
      while (going.get()
          && (blows < 2 || System.currentTimeMillis() < end || moving.getAsBoolean())) {
        Thread.sleep(500 + random.nextInt(1000));
        int victim = blows / 2 % JVMS;
        if (blows++ % 2 == 0) {
          try (AutoCloseable paused = workers.get(victim).jvm.pause()) {
            boolean isLong = blows % 16 == 15;
            pausedLong = pausedLong || isLong;
            Thread.sleep(isLong ? 7000 : 300);
          }
        } else {
          workers.get(victim).kill();
          workers.set(victim, start(cluster));
        }
      }
    } finally {
      for (Worker worker : workers) {
        worker.kill();
      }
    }
    return blows / 2 + " kills, " + (blows + 1) / 2 + " pauses";
  }

  private String moveBuckets(Cluster cluster) throws Exception {
    Client admin = cluster.connectAsAnotherJvm();
    Await.untilPasses(() -> assertThat(history.acknowledged(Level.SERIALIZABLE)).isPositive());
    admin.execute(cluster.adding(4));
    admin.execute("ALTER CLUSTER REBALANCE");
    return "a rebalance";
  }

  private static String playAnomalies(Cluster cluster, List<Integer> keys, AtomicBoolean going)
      throws Exception {
    List<Client> clients = List.of(cluster.connect(), cluster.connect(), cluster.connect());
    List<Anomaly> anomalies = List.of(Anomaly.values());
    int played = 0;
    for (; going.get(); played++) {
      Anomaly anomaly = anomalies.get(played % anomalies.size());
      assertThat(
              anomaly.occurs(
                  clients, keys, anomaly.forbiddenAt(cluster.backend()), AnomalyTest.BLOCKED))
          .as("%s", anomaly)
          .isFalse();
    }
    return played + " classic scripts";
  }
}
