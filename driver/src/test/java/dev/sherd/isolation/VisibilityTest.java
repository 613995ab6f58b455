package dev.sherd.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A statement sees a transaction whole or not at all, and so does whoever has got one of its locks.
 */
class VisibilityTest {
  private static final List<String> TOTALS =
      List.of(
          "SELECT sum(balance) FROM account",
          "SELECT sum(a.balance) FROM account a JOIN owner o ON o.account = a.id",
          "SELECT sum(a.balance + b.balance) FROM account a JOIN account b ON b.code = a.code + 100",
          "SELECT sum(balance) + (SELECT sum(balance) FROM account WHERE code > 100) FROM account WHERE code < 100");

  private int low;
  private int high;

  /** Twelve accounts of 100, whose codes make pairs. */
  private void create(Cluster cluster) throws SQLException {
    cluster
        .sherd()
        .script(
            """
            CREATE TABLE account (id int PRIMARY KEY, code int UNIQUE, balance int NOT NULL)
            CREATE TABLE owner (id int PRIMARY KEY, account int)
            """);
    cluster
        .sherd()
        .execute(
            "INSERT INTO account"
                + Sql.values(1, 12, i -> i + ", " + (i <= 6 ? i : i + 94) + ", 100"));
    cluster.sherd().execute("INSERT INTO owner" + Sql.values(1, 12, i -> (i + 50) + ", " + i));
    low = cluster.keyOn(0);
    high = cluster.keyOn(2);
  }

  private static Client begin(Client client, Level level) throws SQLException {
    if (level != null && client.backend() != Backend.SQLITE) {
      client.connection().setTransactionIsolation(level.jdbc);
    }
    client.connection().setAutoCommit(false);
    return client;
  }

  private static void transfer(Client client, int from, int to, int amount) throws SQLException {
    client.execute("UPDATE account SET balance = balance - ? WHERE id = ?", amount, from);
    client.execute("UPDATE account SET balance = balance + ? WHERE id = ?", amount, to);
  }

  private static long balance(Client client, int id) throws SQLException {
    return client.number("SELECT balance FROM account WHERE id = ?", id);
  }

  @OnEachBackend
  void noQueryFallsInsideACommit(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      create(cluster);
      List<Callable<Long>> readers = new ArrayList<>();
      for (String total : TOTALS) {
        // Twice, so that each reader knows the gates' marks and first tries without closing them.
        assertThat(cluster.sherd().number(total) + cluster.sherd().number(total)).isEqualTo(2400);
        for (Level level : Arrays.asList(null, Level.READ_COMMITTED, Level.REPEATABLE_READ)) {
          Client reader = begin(cluster.connect(), level);
          readers.add(() -> reader.number(total));
        }
        Client alone = cluster.connect();
        readers.add(() -> alone.number(total));
      }
      Client writer = begin(cluster.connectAsAnotherJvm(), null);
      transfer(writer, low, high, 7);
      assertThat(HalfCommit.of(driver, writer).meet(readers)).containsOnly(1200L);
      cluster.disconnect();
    }
  }

  @OnEachBackend
  void whoeverHasMetACommitSeesTheRestOfIt(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      create(cluster);
      Backend backend = cluster.backend();
      List<String> meetings =
          Sql.lines(
              backend,
              """
              SELECT balance FROM account WHERE id = #
              UPDATE account SET balance = balance WHERE id = #
              [postgresql mariadb mysql] SELECT balance FROM account WHERE id = # FOR UPDATE
              [postgresql] SELECT pg_advisory_xact_lock(42)
              """);
      for (String commit : List.of("atomic", "sequential")) {
        Client writer = cluster.connect("sherd.commit=" + commit);
        Client follower = cluster.connect("sherd.commit=" + commit, "sherd.scatter=warn");
        for (String meeting : meetings) {
          for (Level level : Arrays.asList(null, Level.READ_COMMITTED)) {
            long expected = balance(writer, high) + 1;
            begin(writer, null).execute(meeting.replace("#", "" + low));
            transfer(writer, low, high, 1);
            begin(follower, level);
            Callable<Long> follow =
                () -> {
                  follower.execute(meeting.replace("#", "" + low));
                  return balance(follower, high);
                };
            HalfCommit half =
                commit.equals("atomic")
                    ? HalfCommit.of(driver, writer)
                    : new HalfCommit(driver, writer, "COMMIT", 2);
            assertThat(half.meet(List.of(follow)))
                .as("%s, %s, %s", commit, meeting, level)
                .containsExactly(expected);
            follower.connection().rollback();
          }
        }
      }
      cluster.disconnect();
    }
  }

  @OnEachBackend(only = Backend.MARIADB)
  void aSharedLockProtectsAlthoughPreparingReleasesIt(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      create(cluster);
      cluster.sherd().execute("INSERT INTO owner VALUES (?, 0)", high);
      Client writer = begin(cluster.connect(), null);
      writer.rows("SELECT 1 FROM account WHERE id = ?", low);
      writer.rows("SELECT 1 FROM owner WHERE id = ? LOCK IN SHARE MODE", high);
      transfer(writer, low, high, 7);
      Client follower = begin(cluster.connect(), null);
      Callable<Long> follow =
          () -> {
            follower.execute("UPDATE owner SET account = 1 WHERE id = ?", high);
            return balance(follower, high);
          };
      assertThat(HalfCommit.of(driver, writer).meet(List.of(follow))).containsExactly(107L);
      cluster.disconnect();
    }
  }

  @OnEachBackend
  void strictVisibilityReachesTheNextAutoCommitStatement(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      create(cluster);
      Client writer = begin(cluster.connect(), null);
      Client reader = cluster.connect("sherd.visibility=strict");
      transfer(writer, low, high, 7);
      Callable<Long> both = () -> balance(reader, low) + balance(reader, high);
      assertThat(HalfCommit.of(driver, writer).meet(List.of(both))).containsExactly(200L);
      cluster.disconnect();
    }
  }

  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void aLookAtTheMarksLeavesNoGateClosed(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      create(cluster);
      Set<Connection> closed = ConcurrentHashMap.newKeySet();
      driver.set(
          (call, proceed) -> {
            if (call.sql().contains("SUM(moves)") && !call.connection().getAutoCommit()) {
              closed.add(call.connection());
            } else if (call.sql().equals("ROLLBACK")) {
              closed.remove(call.connection());
            }
            return proceed.call();
          });
      Client client = cluster.sherd();
      for (int round = 0; round < 3; round++) {
        // This closes the gates, over the connections that then look at the marks.
        begin(client, Level.REPEATABLE_READ).count("account");
        client.execute("UPDATE account SET balance = balance");
        client.connection().setAutoCommit(true);
        assertThat(client.count("account")).isEqualTo(12);
        assertThat(closed).isEmpty();
      }
      cluster.disconnect();
    }
  }

  @OnEachBackend
  void totalsHoldBesideTransfersAndMovingRows(Cluster cluster) throws Exception {
    create(cluster);
    cluster
        .sherd()
        .execute(
            "CREATE TABLE moving (place int NOT NULL, code int NOT NULL UNIQUE) DISTRIBUTED BY HASH(place)");
    cluster.sherd().execute("INSERT INTO moving VALUES (1, 7)");
    cluster.sherd().execute("CREATE TABLE visit (id int PRIMARY KEY)");
    AtomicInteger reading = new AtomicInteger(2);
    Threads.run(
        5,
        role ->
            () -> {
              Client client = cluster.connectAsAnotherJvm();
              Random random = new Random(role);
              while (role < 3 && reading.get() > 0) {
                if (role == 0) {
                  assertThat(
                          client.execute(
                              "UPDATE moving SET place = ? WHERE code = 7", random.nextInt(20)))
                      .isOne();
                } else {
                  int from = 1 + random.nextInt(11);
                  transfer(
                      begin(client, null),
                      from,
                      from + 1 + random.nextInt(12 - from),
                      1 + random.nextInt(9));
                  client.connection().commit();
                }
              }
              try {
                for (int round = 0; role >= 3 && round < 25; round++) {
                  readTotals(client, role == 4 && cluster.backend() != Backend.SQLITE, round);
                }
              } finally {
                reading.addAndGet(role >= 3 ? -1 : 0);
              }
              return true;
            });
  }

  private static void readTotals(Client client, boolean afterWriting, int round)
      throws SQLException {
    if (afterWriting) {
      client.connection().setTransactionIsolation(Level.READ_COMMITTED.jdbc);
      begin(client, null).execute("INSERT INTO visit VALUES (?), (?)", round, round + 1);
    }
    for (String total : TOTALS) {
      assertThat(client.number(total)).as(total).isEqualTo(1200);
    }
    for (String moving :
        List.of(
            "SELECT count(*) FROM moving",
            "SELECT count(*) FROM moving WHERE code = 7",
            "SELECT 1 FROM moving WHERE code = 7")) {
      assertThat(client.numbers(moving)).as(moving).containsExactly(1L);
    }
    if (afterWriting) {
      client.connection().rollback();
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aWriteOfSeveralShardsMeetsNoHalfOfACommit(Cluster cluster) throws Exception {
    cluster.sherd().execute("CREATE TABLE pair (id int, n int) DISTRIBUTED BY HASH(id)");
    List<Integer> keys = List.of(cluster.keyOn(0), cluster.keyOn(3));
    AtomicBoolean going = new AtomicBoolean(true);
    Threads.run(
        2,
        role ->
            () -> {
              Client client = cluster.connectAsAnotherJvm();
              while (role == 0 && going.get()) {
                client.execute("INSERT INTO pair VALUES (?, 0), (?, 0)", keys.get(0), keys.get(1));
              }
              try {
                for (int round = 0; role == 1 && round < 60; round++) {
                  client.connection().setAutoCommit(round % 2 == 0);
                  assertThat(client.execute("UPDATE pair SET n = n + 1")).isEven();
                  assertThat(client.lines("SELECT id FROM pair FOR UPDATE").size()).isEven();
                  assertThat(client.execute("DELETE FROM pair")).isEven();
                  client.connection().setAutoCommit(true);
                }
              } finally {
                going.set(false);
              }
              return true;
            });
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aLongQueryHoldsNoGate(Cluster cluster) throws Exception {
    create(cluster);

    cluster.sherd().execute("CREATE TABLE visit (id int PRIMARY KEY)");
    String slow = "SELECT sum(balance + length(pg_sleep(0.1)::text)) FROM account";
    for (boolean afterWriting : List.of(false, true)) {
      Client reader = begin(cluster.connect(), null);
      if (afterWriting) {
        reader.execute("INSERT INTO visit" + Sql.values(1, 12, Integer::toString));
      }
      Client writer = begin(cluster.connectAsAnotherJvm(), null);
      FutureTask<Long> total = new FutureTask<>(() -> reader.number(slow));
      new Thread(total).start();
      int besideIt = 0;
      while (!total.isDone()) {
        transfer(writer, low, high, 1);
        writer.connection().commit();
        String sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
        besideIt += cluster.shard(0).number(sleeping) > 0 ? 1 : 0;
      }
      assertThat(total.get()).isEqualTo(1200);
      assertThat(besideIt).as("commits while it ran").isGreaterThan(2);
      reader.connection().rollback();
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aSnapshotReadsPastAPartitionThatIsNewer(Cluster cluster) throws Exception {
    cluster
        .sherd()
        .execute(
            "CREATE TABLE event (id int, day int NOT NULL) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)");
    cluster.sherd().execute("INSERT INTO event" + Sql.values(1, 8, i -> i + ", 1"));
    Client reader = begin(cluster.connect(), Level.REPEATABLE_READ);
    assertThat(reader.number("SELECT count(*) FROM event WHERE id = 1")).isOne();
    cluster.connectAsAnotherJvm().execute("INSERT INTO event" + Sql.values(1, 8, i -> i + ", 2"));
    assertThat(reader.count("event")).isEqualTo(8);
    assertThat(reader.number("SELECT count(*) FROM event WHERE id = 1 AND day = 2")).isZero();
  }

  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void aLockGotThroughAnIndexDoesNotStartTheSnapshot(Cluster cluster) throws Exception {
    create(cluster);
    Client follower = begin(cluster.connect(), null);
    for (int code = 1; code <= 6; code++) {
      follower.rows("SELECT 1 FROM account WHERE code = ? FOR UPDATE", code);
    }
    follower.rows("SELECT 1 FROM owner ORDER BY id LIMIT 1 FOR UPDATE");
    cluster.sherd().execute("INSERT INTO owner" + Sql.values(100, 111, i -> i + ", 0"));
    assertThat(follower.count("owner")).isEqualTo(24);
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aReaderMindsACommitThatReachesItsTableByACascade(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      create(cluster);
      cluster
          .sherd()
          .script(
"""
CREATE TABLE card (id int PRIMARY KEY)
CREATE TABLE charge (id int PRIMARY KEY REFERENCES card ON DELETE CASCADE)
INSERT INTO card SELECT id FROM account
INSERT INTO charge SELECT id FROM account
""");
      String count = "SELECT count(*) FROM charge";
      assertThat(cluster.sherd().number(count) + cluster.sherd().number(count)).isEqualTo(24);
      Client reader = cluster.sherd();
      Client writer = begin(cluster.connectAsAnotherJvm(), null);
      writer.execute("DELETE FROM card WHERE id IN (?, ?)", low, high);
      assertThat(HalfCommit.of(driver, writer).<Long>meet(List.of(() -> reader.number(count))))
          .containsExactly(10L);
      cluster.disconnect();
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aScatterOfAnotherTableDoesNotExcuseATransactionFromWaiting(Cluster cluster)
      throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      create(cluster);
      Client reader = begin(cluster.connect(), Level.READ_COMMITTED);
      for (int i = 0; i < 3; i++) {
        assertThat(reader.numbers("SELECT id FROM owner")).hasSize(12);
        reader.connection().commit();
      }
      Client writer = begin(cluster.connectAsAnotherJvm(), null);
      transfer(writer, low, high, 7);
      Callable<Long> total =
          () ->
              balance(reader, low)
                  + reader.numbers("SELECT id FROM owner").size()
                  + balance(reader, high);
      assertThat(HalfCommit.of(driver, writer).meet(List.of(total))).containsExactly(212L);
      cluster.disconnect();
    }
  }
}
