package dev.sherd.isolation;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Threads;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Runs random transactions that append to lists and read them, and tells what each has seen. As a
 * main class it prints that until it is killed.
 */
public final class Appender {
  /** How many lists are in use at a time. Later ones take over, so that none grows long. */
  static final int LIVE_KEYS = 6;

  static final long WINDOW_MILLIS = 250;
  private static final long CALLS = 1_000_000;

  private final Client client;
  private final Level level;
  private final Random random;
  private final long epoch;
  private final int keys;
  private final Consumer<String> out;
  private long id;

  /**
   * One thread's work.
   *
   * @param number seeds it, and starts its transactions' ids
   * @param epoch when the first lists came into use
   */
  Appender(Client client, Level level, long number, long epoch, int keys, Consumer<String> out) {
    this.client = client;
    this.level = level;
    this.random = new Random(History.SEED + number);
    this.epoch = epoch;
    this.keys = keys;
    this.out = out;
    this.id = number * CALLS;
  }

  /** Takes a URL, the backend, the number of this run, the epoch and the number of lists. */
  public static void main(String[] arguments) throws Exception {
    Backend backend = Backend.valueOf(arguments[1]);
    List<Level> levels = Level.of(backend);
    Threads.run(
        3,
        thread ->
            () -> {
              try (Client client = new Client(backend, DriverManager.getConnection(arguments[0]))) {
                new Appender(
                        client,
                        levels.get(thread % levels.size()),
                        Long.parseLong(arguments[2]) * 3 + thread,
                        Long.parseLong(arguments[3]),
                        Integer.parseInt(arguments[4]),
                        System.out::println)
                    .runWhile(() -> true);
              }
              return true;
            });
  }

  void runWhile(BooleanSupplier wanted) throws SQLException {
    client.connection().setTransactionIsolation(level.jdbc);
    client.connection().setAutoCommit(false);
    while (wanted.getAsBoolean()) {
      transaction(++id);
    }
  }

  /** Tells {@code try}, with its steps, before it commits; then {@code yes} or {@code no}. */
  private void transaction(long own) throws SQLException {
    long base = (System.currentTimeMillis() - epoch) / WINDOW_MILLIS * LIVE_KEYS % keys;
    boolean readOnly = random.nextInt(3) == 0;
    // Appends go in rising order, since each deadlock would stall all that use its rows.
    int[] written =
        random.ints(readOnly ? 0 : 1 + random.nextInt(3), 0, LIVE_KEYS).sorted().toArray();
    StringBuilder steps = new StringBuilder("try " + own + " " + level);
    boolean told = false;
    try {
      for (int step = 0; step <= written.length; step++) {
        for (int reads = readOnly ? 2 : random.nextInt(2); reads > 0; reads--) {
          steps.append(read(base));
        }
        if (step < written.length) {
          steps.append(append(base + written[step], own * 10 + step));
        }
      }
      out.accept(steps.toString());
      told = true;
      client.connection().commit();
      out.accept("yes " + own);
    } catch (SQLException e) {
      if (!told || !"08007".equals(e.getSQLState())) {
        out.accept("no " + own + " " + e.getSQLState() + "/" + e.getErrorCode());
      }
      client.connection().rollback();
    }
  }

  private String append(long key, long value) throws SQLException {
    String longer = client.backend().pick("items || ?", "items || ?", "CONCAT(items, ?)");
    int count =
        client.execute(
            "UPDATE " + level.table() + " SET items = " + longer + " WHERE id = ?",
            "," + value,
            key);
    return count == 1 ? " a:" + key + "=" + value : " missing";
  }

  private String read(long base) throws SQLException {
    int from = random.nextInt(LIVE_KEYS);
    int count = random.nextBoolean() ? 1 : 1 + random.nextInt(LIVE_KEYS - from);
    String select = "SELECT id, items FROM " + level.table() + " WHERE id ";
    List<String> rows =
        count == 1
            ? client.lines(select + "= ?", base + from)
            : client.lines(select + "BETWEEN ? AND ?", base + from, base + from + count - 1);
    return rows.size() == count ? " r:" + String.join(";", rows).replace('|', '=') : " missing";
  }
}
