package dev.sherd.testing;

import java.time.Duration;
import org.junit.jupiter.api.function.Executable;

/** Waits for something that another thread, process or server does. */
public final class Await {
  private static final Duration HANG_GUARD = Duration.ofSeconds(30);
  private static final long LONGEST_PAUSE_MILLIS = 20;

  private Await() {}

  /** Repeats a check until it passes, and throws its last failure if it never does. */
  public static void untilPasses(Executable check) throws InterruptedException {
    long start = System.nanoTime();
    for (long pause = 1; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
      try {
        check.execute();
        return;
      } catch (Throwable notYet) {
        if (System.nanoTime() - start > HANG_GUARD.toNanos()) {
          throw new AssertionError("Still failing after " + HANG_GUARD + ": " + notYet, notYet);
        }
      }
      Thread.sleep(pause);
    }
  }
}
