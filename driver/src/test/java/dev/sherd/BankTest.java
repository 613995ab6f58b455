package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Databases;
import dev.sherd.testing.Jvm;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rebalancer;
import dev.sherd.testing.RunningJvm;
import dev.sherd.testing.Server;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Teller;
import java.io.IOException;
import java.sql.DriverManager;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;

/**
 * Several JVMs move money while they, and their servers, are killed at random. For a long run, set
 * {@code -Dsherd.test.kills=500}.
 */
@Tag("stress")
class BankTest {
  private static final int KILLS = Integer.getInteger("sherd.test.kills", 4);
  private static final int TELLERS = 3;

  private final Random random = new Random(Long.getLong("sherd.test.seed", 20260328));
  private final Map<String, Set<Long>> said = new ConcurrentHashMap<>();
  private final Map<String, Integer> errors = new ConcurrentSkipListMap<>();
  private final List<Server> servers = new ArrayList<>();
  private final List<String> shardUrls = new ArrayList<>();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private String url;
  private int runs;

  /** A running teller, and the thread that reads what it says. */
  private record Desk(RunningJvm jvm, FutureTask<Void> reader, Semaphore transfers) {
    void awaitTransfer() throws InterruptedException {
      transfers.drainPermits();
      assertThat(transfers.tryAcquire(2, TimeUnit.MINUTES)).as("a transfer is made").isTrue();
    }

    void kill() throws Exception {
      jvm.kill();
      reader.get();
      jvm.close();
    }
  }

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
  }

  @OnEachBackend
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void everyAcknowledgedTransferIsThereOnce(Backend backend) throws Exception {
    run(backend, false);
  }

  @OnEachBackend
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void alsoWhileTheClusterGrowsAndItsBucketsMove(Backend backend) throws Exception {
    run(backend, true);
  }

  private void run(Backend backend, boolean moves) throws Exception {
    Assumptions.assumeTrue(Backend.available().contains(backend));
    open(backend);
    List<Desk> desks = new ArrayList<>();
    while (desks.size() < TELLERS) {
      desks.add(hire());
    }
    RunningJvm admin = moves ? startAdmin() : null;
    int crashes = 0;
    for (int kill = 1; kill <= KILLS; kill++) {
      int victim = random.nextInt(TELLERS);
      desks.get(victim).awaitTransfer();
      Thread.sleep(random.nextInt(150));
      if (admin != null && kill % 2 == 1) {
        admin.receive();
        Thread.sleep(random.nextInt(1200));
        admin.kill();
        admin = startAdmin();
      } else if (!servers.isEmpty() && kill % 4 == 2) {
        servers.get(random.nextInt(servers.size())).crash();
        crashes++;
      } else {
        desks.get(victim).kill();
        desks.set(victim, hire());
      }
    }
    if (admin != null) {
      admin.kill();
      try (Client client =
          new Client(backend, DriverManager.getConnection(url + "&sherd.admin=true"))) {
        Await.untilPasses(() -> Rebalancer.add(client, shardUrls.get(4)));
        Await.untilPasses(() -> client.execute("ALTER CLUSTER REBALANCE"));
        System.out.println(
            client.lines(
                "SELECT kind, state, count(*) FROM information_schema.sherd_jobs GROUP BY kind, state"));
        assertThat(
                client.lines(
                    "SELECT error FROM information_schema.sherd_jobs WHERE state <> 'done'"))
            .isEmpty();
      }
    } else {
      shardUrls.remove(4);
    }
    for (Desk desk : desks) {
      desk.awaitTransfer();
    }
    for (Desk desk : desks) {
      desk.kill();
    }
    System.out.println(
        backend
            + ": "
            + KILLS
            + " kills, "
            + crashes
            + " of them servers; "
            + audit(backend, moves));
  }

  /** Four shards and a spare; on two servers, so that one can crash while the other lives. */
  private void open(Backend backend) throws Exception {
    if (backend == Backend.SQLITE) {
      Databases files = backend.createDatabases(5);
      opened.push(files);
      url = files.sherdUrl("{0..3}") + "?busy_timeout=60000";
      IntStream.range(0, 5).mapToObj(files::url).forEach(shardUrls::add);
    } else {
      List<Databases> halves = new ArrayList<>();
      while (servers.size() < 2) {
        Server server = backend.newServer();
        opened.push(server);
        servers.add(server);
        halves.add(server.create(3));
      }
      IntStream.range(0, 5).mapToObj(i -> halves.get(i % 2).url(i / 2)).forEach(shardUrls::add);
      url = Databases.clusterOf(shardUrls.subList(0, 4)) + "&sherd.deadlockTimeout=PT1S";
    }
    try (Client client = new Client(backend, DriverManager.getConnection(url))) {
      client.script(
          """
          CREATE TABLE accounts (id int PRIMARY KEY, balance bigint NOT NULL, deposits bigint NOT NULL)
          CREATE TABLE ledger (transfer bigint, account int, book int, amount int, receipt bigint UNIQUE) DISTRIBUTED BY HASH(account) PARTITION BY VALUE(book)
          CREATE TABLE tally (id int PRIMARY KEY, transfers bigint NOT NULL) DISTRIBUTED BY BROADCAST
          INSERT INTO tally VALUES (1, 0)
          """);
      client.execute(
          "INSERT INTO accounts" + Sql.values(0, Teller.ACCOUNTS - 1, i -> i + ", 0, 0"));
    }
  }

  private RunningJvm startAdmin() throws IOException {
    RunningJvm admin = Jvm.start(Rebalancer.class, url + "&sherd.admin=true", shardUrls.get(4));
    opened.push(admin);
    return admin;
  }

  private Desk hire() throws IOException {
    RunningJvm jvm = Jvm.start(Teller.class, url, Integer.toString(++runs));
    opened.push(jvm);
    Semaphore transfers = new Semaphore(0);
    FutureTask<Void> reader =
        new FutureTask<>(
            () -> {
              jvm.forEachLine(line -> hear(line, transfers));
              return null;
            });
    new Thread(reader).start();
    return new Desk(jvm, reader, transfers);
  }

  private void hear(String line, Semaphore transfers) {
    String[] words = line.split(" ", -1);
    said(words[0]).add(Long.valueOf(words[1]));
    if (words[0].equals("yes")) {
      transfers.release();
    } else if (words[0].equals("no")) {
      errors.merge(words[2], 1, Integer::sum);
    }
  }

  private Set<Long> said(String word) {
    return said.computeIfAbsent(word, each -> ConcurrentHashMap.newKeySet());
  }

  private String audit(Backend backend, boolean moves) throws Exception {
    try (Client client = new Client(backend, DriverManager.getConnection(url))) {
      Set<Long> tallies = new HashSet<>();
      for (String shardUrl : shardUrls) {
        try (Client shard = new Client(backend, DriverManager.getConnection(shardUrl))) {
          Await.untilPasses(() -> assertThat(shard.lines(backend.preparedBranches())).isEmpty());
          tallies.add(
              shard.number(
                  "SELECT transfers FROM "
                      + shard.tables().stream()
                          .filter(name -> name.startsWith("tally__"))
                          .findFirst()
                          .orElseThrow()));
        }
      }
      Map<Long, List<Long>> amounts = new HashMap<>();
      long[] balances = new long[Teller.ACCOUNTS];
      for (List<Object> row :
          client.rows("SELECT transfer, account, amount FROM ledger").values()) {
        long amount = ((Number) row.get(2)).longValue();
        amounts
            .computeIfAbsent(((Number) row.get(0)).longValue(), id -> new ArrayList<>())
            .add(amount);
        balances[((Number) row.get(1)).intValue()] += amount;
      }
      assertThat(client.lines("CHECK TABLE ledger, accounts"))
          .containsExactly("ledger|check|status|OK", "accounts|check|status|OK");
      Set<Long> made = amounts.keySet();
      assertThat(amounts.values())
          .as("both halves, once")
          .allMatch(two -> two.size() == 2 && two.get(0) + two.get(1) == 0);
      assertThat(said("yes").stream().filter(id -> !made.contains(id)))
          .as("acknowledged and lost")
          .isEmpty();
      assertThat(said("no").stream().filter(made::contains)).as("rejected and made").isEmpty();
      assertThat(client.numbers("SELECT balance FROM accounts ORDER BY id"))
          .isEqualTo(LongStream.of(balances).boxed().toList());
      assertThat(tallies)
          .as("every copy of the tally")
          .containsExactly(made.stream().filter(id -> id % 10 == 0).count());
      assertThat(client.number("SELECT SUM(deposits) FROM accounts"))
          .isBetween((long) said("deposited").size(), (long) said("deposit").size());
      if (backend == Backend.SQLITE) {
        assertThat(errors.keySet())
            .as("writers take turns with no errors")
            .isSubsetOf(moves ? Set.of("40001/0") : Set.of());
      }
      return "%d acknowledged, %d rejected %s, %d unanswered of which %d were made"
          .formatted(
              said("yes").size(),
              said("no").size(),
              errors,
              said("try").size() - said("yes").size() - said("no").size(),
              made.size() - said("yes").size());
    }
  }
}
