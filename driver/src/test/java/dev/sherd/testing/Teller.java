package dev.sherd.testing;

import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Random;

/**
 * A main class that moves money between accounts until it is killed. It prints {@code try ID}
 * before a transfer, and then {@code yes ID} or {@code no ID} if it learns the outcome.
 */
public final class Teller {
  public static final int ACCOUNTS = 60;
  private static final int THREADS = 2;

  private Teller() {}

  /** Takes a URL and the number of this run, which seeds it and starts its transfers' ids. */
  public static void main(String[] arguments) throws Exception {
    int run = Integer.parseInt(arguments[1]);
    Threads.run(
        THREADS,
        thread ->
            () -> {
              work(arguments[0], run, run * THREADS + thread);
              return null;
            });
  }

  private static void work(String url, int run, long seed) throws InterruptedException {
    Random random = new Random(seed);
    long id = seed * 10_000_000;
    while (true) {
      try (Client client = new Client(null, DriverManager.getConnection(url))) {
        while (true) {
          if (random.nextInt(4) == 0) {
            deposit(client, ++id, random);
          } else {
            transfer(client, ++id, run, random);
          }
        }
      } catch (SQLException serverDown) {
        Thread.sleep(50);
      }
    }
  }

  private static void transfer(Client client, long id, int run, Random random) throws SQLException {
    int from = random.nextInt(ACCOUNTS);
    int to = (from + 1 + random.nextInt(ACCOUNTS - 1)) % ACCOUNTS;
    int amount = 1 + random.nextInt(100);
    int book = run % 40;
    boolean committing = false;
    client.connection().setAutoCommit(false);
    System.out.println("try " + id);
    try {
      if (id % 10 == 0) {
        client.execute("UPDATE tally SET transfers = transfers + 1");
      }
      // Most lock in the order of the shards, and a few can deadlock.
      int sign = id % 50 == 1 || isLower(client, from, to) ? 1 : -1;
      String move = "UPDATE accounts SET balance = balance + ? WHERE id = ?";
      client.execute(move, -sign * amount, sign > 0 ? from : to);
      client.execute(move, sign * amount, sign > 0 ? to : from);
      client.execute(
          "INSERT INTO ledger VALUES (?, ?, ?, ?, ?), (?, ?, ?, ?, ?)",
          id,
          from,
          book,
          -amount,
          -id,
          id,
          to,
          book,
          amount,
          id);
      committing = true;
      client.connection().commit();
      System.out.println("yes " + id);
    } catch (SQLException e) {
      if (!(committing && "08007".equals(e.getSQLState()))) {
        System.out.println("no " + id + " " + e.getSQLState() + "/" + e.getErrorCode());
      }
      client.connection().rollback();
    }
  }

  private static boolean isLower(Client client, int account, int other) throws SQLException {
    return client.number(
            "SELECT CASE WHEN SHERD_BUCKET(?) < SHERD_BUCKET(?) THEN 1 ELSE 0 END", account, other)
        == 1;
  }

  /** One auto-commit statement on a row that transfers change too, and that a replay could undo. */
  private static void deposit(Client client, long id, Random random) throws SQLException {
    client.connection().setAutoCommit(true);
    System.out.println("deposit " + id);
    client.execute(
        "UPDATE accounts SET deposits = deposits + 1 WHERE id = ?", random.nextInt(ACCOUNTS));
    System.out.println("deposited " + id);
  }
}
