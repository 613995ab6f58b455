package dev.sherd.isolation;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** One run of an {@link Anomaly}'s script on the table {@code cells}, and what came of it. */
final class Interleaving {
  static final String TABLE = "CREATE TABLE cells (id int PRIMARY KEY, v int NOT NULL)";

  private final List<Client> clients;
  private final List<Integer> keys;
  private final List<List<Long>> reads =
      Stream.<List<Long>>generate(ArrayList::new).limit(3).toList();
  private final Set<Integer> committed = ConcurrentHashMap.newKeySet();
  private final Set<Integer> failed = ConcurrentHashMap.newKeySet();
  private String end;

  Interleaving(List<Client> clients, List<Integer> keys) {
    this.clients = clients;
    this.keys = keys;
  }

  /** Each transaction has a thread, so that one can wait for a lock while the others go on. */
  void play(String script, Level level, Duration patience) throws Exception {
    Client first = clients.get(0);
    Await.untilPasses(
        () -> {
          first.execute("DELETE FROM cells");
          first.execute("INSERT INTO cells VALUES (?, 10), (?, 20)", keys.get(0), keys.get(1));
        });
    for (Client client : clients) {
      client.connection().setTransactionIsolation(level.jdbc);
      client.connection().setAutoCommit(false);
    }
    List<ExecutorService> threads =
        Stream.generate(Executors::newSingleThreadExecutor).limit(3).toList();
    List<Future<?>> steps = new ArrayList<>();
    Map<Integer, Future<?>> latest = new HashMap<>();
    for (String step : script.split(", ", -1)) {
      int number = step.charAt(0) - '1';
      Future<?> earlier = latest.get(number);
      boolean queued = earlier != null && !earlier.isDone();
      Future<?> done = threads.get(number).submit(() -> take(number, step.substring(2)));
      steps.add(done);
      latest.put(number, done);
      try {
        done.get(queued ? 0 : patience.toMillis(), TimeUnit.MILLISECONDS);
      } catch (TimeoutException waitsForLock) {
        // A later step of another transaction will free it.
      }
    }
    threads.forEach(ExecutorService::shutdown);
    for (Future<?> step : steps) {
      step.get();
    }
    for (Client client : clients) {
      client.connection().rollback();
      client.connection().setAutoCommit(true);
    }
    String value = "SELECT v FROM cells WHERE id = ?";
    end = first.number(value, keys.get(0)) + " " + first.number(value, keys.get(1));
  }

  private Void take(int number, String action) throws SQLException {
    Client client = clients.get(number);
    try {
      if (!failed.contains(number)) {
        act(client, number, action);
      }
    } catch (SQLException e) {
      boolean conflict =
          client.backend() == Backend.SQLITE
              ? e.getErrorCode() == 5 || "40001".equals(e.getSQLState())
              : e.getSQLState().startsWith("40");
      if (!conflict) {
        throw e;
      }
      failed.add(number);
      client.connection().rollback();
    }
    return null;
  }

  private void act(Client client, int number, String action) throws SQLException {
    switch (action) {
      case "commit" -> {
        client.connection().commit();
        committed.add(number + 1);
      }
      case "rollback" -> client.connection().rollback();
      case "sum?" -> reads.get(number).add(client.number("SELECT sum(v) FROM cells"));
      case "big?" ->
          reads.get(number).add(client.number("SELECT count(*) FROM cells WHERE v >= 30"));
      case "+z", "+w" -> client.execute("INSERT INTO cells VALUES (?, 30)", key(action.charAt(1)));
      case "x?", "y?" ->
          reads
              .get(number)
              .add(client.number("SELECT v FROM cells WHERE id = ?", key(action.charAt(0))));
      default ->
          client.execute(
              "UPDATE cells SET v = " + (action.charAt(1) == '+' ? "v + ?" : "?") + " WHERE id = ?",
              Integer.valueOf(action.substring(2)),
              key(action.charAt(0)));
    }
  }

  private int key(char row) {
    return keys.get("xyzw".indexOf(row));
  }

  List<Long> reads(int transaction) {
    return reads.get(transaction - 1);
  }

  boolean committed(Integer... transactions) {
    return committed.containsAll(List.of(transactions));
  }

  /** Whether x and y have ended with these values. */
  boolean is(String values) {
    return end.equals(values);
  }

  boolean bothSawTheStartAndCommitted() {
    return committed(1, 2) && reads(1).equals(List.of(10L, 20L)) && reads(2).equals(reads(1));
  }
}
