package dev.sherd.internal.jdbc;

import java.sql.SQLException;
import java.util.List;

/** Closes several things, each of them even if an earlier one fails. */
final class Closing {
  @FunctionalInterface
  interface Step {
    void run() throws SQLException;
  }

  private Closing() {}

  /** Throws the first failure, with later ones suppressed. */
  static void all(List<Step> steps) throws SQLException {
    for (int i = 0; i < steps.size(); i++) {
      try {
        steps.get(i).run();
      } catch (SQLException | RuntimeException failure) {
        for (Step step : steps.subList(i + 1, steps.size())) {
          after(failure, step);
        }
        throw failure;
      }
    }
  }

  /** Cleans up without hiding the failure that made it necessary. */
  static void after(Exception failure, Step step) {
    try {
      step.run();
    } catch (SQLException | RuntimeException also) {
      failure.addSuppressed(also);
    }
  }
}
