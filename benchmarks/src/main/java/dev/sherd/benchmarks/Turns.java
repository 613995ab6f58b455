package dev.sherd.benchmarks;

import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;

/**
 * Times pieces of work side by side. They take turns, so a slow spell of the machine hits them
 * alike.
 */
public final class Turns {
  public static final int WARM_UP_RUNS = 5;

  private Turns() {}

  /** One repetition. */
  @FunctionalInterface
  public interface Work {
    void run() throws SQLException;
  }

  /** Each contender's microseconds for one repetition, as the median of the runs. */
  public static double[] medians(List<Work> contenders, int repetitions, int runs)
      throws SQLException {
    double[][] micros = new double[contenders.size()][runs];
    for (int run = -WARM_UP_RUNS; run < runs; run++) {
      for (int contender = 0; contender < contenders.size(); contender++) {
        long start = System.nanoTime();
        for (int i = 0; i < repetitions; i++) {
          contenders.get(contender).run();
        }
        micros[contender][Math.max(0, run)] = (System.nanoTime() - start) / 1000.0 / repetitions;
      }
    }
    return Arrays.stream(micros)
        .mapToDouble(times -> Arrays.stream(times).sorted().toArray()[runs / 2])
        .toArray();
  }
}
