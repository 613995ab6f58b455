package dev.sherd.benchmarks.isolation;

import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Threads that work side by side for a while, each over a connection of its own. */
final class Crowd implements AutoCloseable {
  private final List<Teller> tellers = new ArrayList<>();
  private final List<Step> steps = new ArrayList<>();

  /** One repetition. Returns whether it counts. */
  @FunctionalInterface
  interface Step {
    boolean take(Teller teller, Random random) throws SQLException;
  }

  void add(Teller teller, Step step) {
    tellers.add(teller);
    steps.add(step);
  }

  /** Returns each thread's count. */
  long[] run(Duration time) throws InterruptedException, ExecutionException {
    long end = System.nanoTime() + time.toNanos();
    List<FutureTask<Long>> threads = new ArrayList<>();
    for (int i = 0; i < tellers.size(); i++) {
      int number = i;
      threads.add(
          new FutureTask<>(
              () -> {
                Random random = new Random(end + number);
                long count = 0;
                do {
                  count += steps.get(number).take(tellers.get(number), random) ? 1 : 0;
                } while (System.nanoTime() - end < 0);
                return count;
              }));
    }
    threads.forEach(task -> new Thread(task).start());
    long[] counts = new long[threads.size()];
    for (int i = 0; i < counts.length; i++) {
      counts[i] = threads.get(i).get();
    }
    return counts;
  }

  @Override
  public void close() throws SQLException {
    for (Teller teller : tellers) {
      teller.close();
    }
  }
}
