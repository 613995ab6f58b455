package dev.sherd.benchmarks.isolation;

import dev.sherd.benchmarks.TempFolder;
import dev.sherd.benchmarks.Turns;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/**
 * Compares the default visibility with {@code sherd.visibility=shard} on the same rows, and hot
 * accounts with one plain database.
 *
 * <p>Properties: {@code runs}, and {@code cluster.url}, which names four empty databases with
 * {@code {0..3}} and leaves the tables there. The default is four SQLite files.
 */
public final class IsolationCosts {
  private static final String SHARDS = "{0..3}";
  private static final String TABLE = "account";
  private static final int HOT_ACCOUNTS = 10;

  private final String url;
  private final int repetitions;
  private final int runs;
  private final StringBuilder report = new StringBuilder();
  private final int[] low;
  private final int[] high;

  /** Something that a teller does again and again. */
  @FunctionalInterface
  private interface Scenario {
    void run(Teller teller) throws SQLException;
  }

  IsolationCosts(String url, int repetitions, int runs) throws SQLException {
    if (!url.contains(SHARDS)) {
      throw new IllegalArgumentException("The URL must name its four shards with " + SHARDS + ".");
    }
    this.url = url;
    this.repetitions = repetitions;
    this.runs = runs;
    try (Teller teller = new Teller(url, TABLE, true)) {
      teller.create();
      low = teller.accountsOn(0);
      high = teller.accountsOn(1);
    }
  }

  public static void main(String[] args) throws Exception {
    String given = System.getProperty("cluster.url", "");
    try (TempFolder folder = new TempFolder()) {
      String url = given.isEmpty() ? folder.clusterUrl(4) + "?synchronous=normal" : given;
      System.out.print(new IsolationCosts(url, 200, 10 * Integer.getInteger("runs", 3) + 1).run());
    }
  }

  private String under(String option) {
    return url + (url.contains("?") ? "&" : "?") + option;
  }

  String run() throws SQLException, InterruptedException, ExecutionException {
    compare(
        "one shard, read and write",
        false,
        teller -> {
          teller.balance(high[0]);
          teller.add(high[0], 0);
          teller.connection.commit();
        });
    compare("one shard, two writes", false, teller -> teller.transfer(high[0], high[1]));
    compare("two-shard commit", false, teller -> teller.transfer(low[0], high[0]));
    compare("small scatter", true, teller -> teller.sum("SELECT id FROM @ ORDER BY id LIMIT 10"));
    compare("sum of all shards", true, teller -> teller.sum("SELECT sum(balance) FROM @"));
    compare(
        "point selects under strict",
        "strict",
        true,
        teller -> {
          teller.balance(low[0]);
          teller.balance(high[0]);
        });
    besideReader();
    if (!url.contains(":sqlite:")) {
      hotAccounts();
      deadlocks();
    }
    return report.toString();
  }

  private void compare(String title, boolean autoCommit, Scenario scenario) throws SQLException {
    compare(title, "atomic", autoCommit, scenario);
  }

  private void compare(String title, String visibility, boolean autoCommit, Scenario scenario)
      throws SQLException {
    try (Teller base = new Teller(under("sherd.visibility=shard"), TABLE, autoCommit);
        Teller other = new Teller(under("sherd.visibility=" + visibility), TABLE, autoCommit)) {
      List<Turns.Work> both = List.of(() -> scenario.run(base), () -> scenario.run(other));
      // The compiler needs some thousands of runs of each path.
      var unused = Turns.medians(both, repetitions, runs);
      double[] micros = Turns.medians(both, repetitions / 4 + 1, 4 * runs);
      report.append(
          "%8.1f us %8.1f us  %.2f  %s%n"
              .formatted(micros[0], micros[1], micros[1] / micros[0], title));
    }
  }

  /** Three writers, who lock in one order, and a reader who never pauses. */
  private void besideReader() throws SQLException, InterruptedException, ExecutionException {
    try (Crowd base = new Crowd();
        Crowd atomic = new Crowd()) {
      for (Crowd crowd : List.of(base, atomic)) {
        String own = crowd.equals(base) ? under("sherd.visibility=shard") : url;
        crowd.add(
            new Teller(own, TABLE, true),
            (teller, random) -> {
              if (teller.sum("SELECT balance FROM @") != 0 && crowd.equals(atomic)) {
                throw new IllegalStateException("A reader saw half of a transfer.");
              }
              return true;
            });
        for (int writer = 0; writer < 3; writer++) {
          crowd.add(
              new Teller(own, TABLE, false),
              (teller, random) -> {
                int from = random.nextInt(Teller.ACCOUNTS - 1);
                return teller.tryTransfer(from, random.nextInt(from + 1, Teller.ACCOUNTS));
              });
        }
      }
      long[][] counts = byTurns(base, atomic);
      count("reads beside transfers", counts[0][0], counts[1][0]);
      count(
          "transfers beside a reader",
          Arrays.stream(counts[0]).skip(1).sum(),
          Arrays.stream(counts[1]).skip(1).sum());
    }
  }

  /** Eight writers, who lock in any order. */
  private void hotAccounts() throws SQLException, InterruptedException, ExecutionException {
    String plain = url.replace("jdbc:sherd:", "jdbc:").replace(SHARDS, "0");
    try (Teller teller = new Teller(plain, "plain", true);
        Crowd one = new Crowd();
        Crowd sherd = new Crowd()) {
      teller.create();
      Crowd.Step transfer =
          (each, random) -> {
            int from = random.nextInt(HOT_ACCOUNTS);
            return each.tryTransfer(from, (from + random.nextInt(1, HOT_ACCOUNTS)) % HOT_ACCOUNTS);
          };
      for (int writer = 0; writer < 8; writer++) {
        one.add(new Teller(plain, "plain", false), transfer);
        sherd.add(new Teller(url, TABLE, false), transfer);
      }
      // PostgreSQL takes a second for each deadlock, so short turns would say nothing.
      Duration time = Duration.ofMillis((long) repetitions * runs / 2);
      count(
          "hot accounts, against one database",
          Arrays.stream(one.run(time)).sum(),
          Arrays.stream(sherd.run(time)).sum());
    }
  }

  /** Two drivers that share no state, as two JVMs have, lock two rows in opposite orders. */
  private void deadlocks() throws SQLException, InterruptedException, ExecutionException {
    long longest = 0;
    try (Teller first = new Teller(url, TABLE, false);
        Teller second = new Teller(under("sherd.scatter=warn"), TABLE, false)) {
      for (int run = 0; run <= runs / 3; run++) {
        first.add(low[0], 0);
        second.add(high[0], 0);
        long start = System.nanoTime();
        FutureTask<Boolean> other = new FutureTask<>(() -> second.tryTransfer(high[0], low[0]));
        new Thread(other).start();
        if (first.tryTransfer(low[0], high[0]) == other.get()) {
          throw new IllegalStateException("A deadlock did not have exactly one victim.");
        }
        longest = Math.max(longest, System.nanoTime() - start);
      }
    }
    report.append("%8d ms  longest deadlock between two drivers%n".formatted(longest / 1_000_000));
  }

  private long[][] byTurns(Crowd... crowds) throws InterruptedException, ExecutionException {
    long[][] totals = new long[crowds.length][4];
    for (int run = -runs / 4; run < runs / 2 + 1; run++) {
      for (int i = 0; i < crowds.length; i++) {
        long[] counts = crowds[i].run(Duration.ofMillis(repetitions));
        for (int thread = 0; thread < counts.length && run >= 0; thread++) {
          totals[i][thread] += counts[thread];
        }
      }
    }
    return totals;
  }

  private void count(String title, long base, long other) {
    report.append("%8d    %8d     %.2f  %s%n".formatted(base, other, (double) other / base, title));
  }
}
