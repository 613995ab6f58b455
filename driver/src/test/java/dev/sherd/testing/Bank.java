package dev.sherd.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;

/**
 * Threads that move money between accounts until they are stopped, and note what was acknowledged.
 */
public final class Bank implements AutoCloseable {
  public static final int ACCOUNTS = 40;
  public static final long TOTAL = 100L * ACCOUNTS;

  private final Set<Long> acknowledged = ConcurrentHashMap.newKeySet();
  private final Set<String> errors = ConcurrentHashMap.newKeySet();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Future<?>> tellers = new ArrayList<>();
  private volatile boolean stopped;

  public static void create(Client client) throws SQLException {
    client.execute("CREATE TABLE accounts (id int PRIMARY KEY, balance bigint NOT NULL)");
    client.execute(
        "CREATE TABLE transfers (id "
            + client.backend().identityType()
            + ", payer int NOT NULL, payee int NOT NULL, amount int NOT NULL, receipt bigint UNIQUE,"
            + " FOREIGN KEY (payer) REFERENCES accounts (id)) DISTRIBUTED BY HASH(id)");
    client.execute(
        "CREATE TABLE tally (id int PRIMARY KEY, transfers bigint NOT NULL) DISTRIBUTED BY BROADCAST");
    client.execute("INSERT INTO tally VALUES (1, 0)");
    client.execute("INSERT INTO accounts" + Sql.values(0, ACCOUNTS - 1, id -> id + ", 100"));
  }

  /** An account of the first shard, and one of the last. */
  public static int[] apart(Client client) throws SQLException {
    NavigableMap<Long, Integer> byBucket = new TreeMap<>();
    for (int id = 0; id < ACCOUNTS; id++) {
      byBucket.put(client.number("SELECT SHERD_BUCKET(?)", id), id);
    }
    return new int[] {byBucket.firstEntry().getValue(), byBucket.lastEntry().getValue()};
  }

  public Bank(String url, int count) {
    for (int teller = 1; teller <= count; teller++) {
      int seed = teller;
      tellers.add(threads.submit(() -> work(url, seed)));
    }
  }

  private Void work(String url, int seed) throws InterruptedException {
    Random random = new Random(seed);
    long receipt = seed * 1_000_000L;
    while (!stopped) {
      try (Client client = new Client(null, DriverManager.getConnection(url))) {
        client.connection().setAutoCommit(false);
        while (!stopped) {
          transfer(client, ++receipt, random);
        }
      } catch (SQLException e) {
        errors.add(e.getSQLState() + " " + e.getMessage());
        Thread.sleep(20);
      }
    }
    return null;
  }

  private void transfer(Client client, long receipt, Random random) throws SQLException {
    int payer = random.nextInt(ACCOUNTS - 1);
    int payee = payer + 1 + random.nextInt(ACCOUNTS - payer - 1);
    int amount = random.nextInt(21) - 10;
    if (receipt % 10 == 0) {
      client.execute("UPDATE tally SET transfers = transfers + 1");
    }
    client.execute("UPDATE accounts SET balance = balance - ? WHERE id = ?", amount, payer);
    client.execute("UPDATE accounts SET balance = balance + ? WHERE id = ?", amount, payee);
    client.execute(
        "INSERT INTO transfers (payer, payee, amount, receipt) VALUES (?, ?, ?, ?)",
        payer,
        payee,
        amount,
        receipt);
    client.connection().commit();
    acknowledged.add(receipt);
  }

  /**
   * Waits for so many more transfers, and returns the receipts of all that are acknowledged by
   * then.
   */
  public Set<Long> await(int more) throws InterruptedException {
    int wanted = acknowledged.size() + more;
    Await.untilPasses(
        () ->
            assertThat(acknowledged.size())
                .as("transfers, with %s", errors)
                .isGreaterThanOrEqualTo(wanted));
    return Set.copyOf(acknowledged);
  }

  /** Each error's SQLState and message. */
  public Set<String> errors() {
    return errors;
  }

  /** Asserts that these transfers are there, and that each one that is there is whole. */
  public static void audit(Client client, Set<Long> receipts) throws SQLException {
    assertThat(client.number("SELECT sum(balance) FROM accounts")).isEqualTo(TOTAL);
    long[] balances = new long[ACCOUNTS];
    Arrays.fill(balances, 100);
    for (List<Object> row : client.rows("SELECT payer, payee, amount FROM transfers").values()) {
      balances[((Number) row.get(0)).intValue()] -= ((Number) row.get(2)).longValue();
      balances[((Number) row.get(1)).intValue()] += ((Number) row.get(2)).longValue();
    }
    assertThat(client.numbers("SELECT balance FROM accounts ORDER BY id"))
        .isEqualTo(LongStream.of(balances).boxed().toList());
    List<Long> stored = client.numbers("SELECT receipt FROM transfers");
    assertThat(new HashSet<>(stored).containsAll(receipts))
        .as("every acknowledged transfer is there")
        .isTrue();
    assertThat(client.number("SELECT transfers FROM tally"))
        .isEqualTo(stored.stream().filter(receipt -> receipt % 10 == 0).count());
  }

  @Override
  public void close() throws InterruptedException, ExecutionException {
    stopped = true;
    threads.shutdown();
    for (Future<?> teller : tellers) {
      teller.get();
    }
  }
}
