package dev.sherd.testing;

import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Two writes of different JVMs, of which the second waits for the first. */
public final class Overlap {
  private Overlap() {}

  /** Commits the first once the second has had time to block. Returns the second's count. */
  public static int run(Cluster cluster, String first, String second) throws Exception {
    Client holder = cluster.connectAsAnotherJvm();
    Client waiter = cluster.connectAsAnotherJvm();
    holder.connection().setAutoCommit(false);
    holder.execute(first);
    FutureTask<Integer> waiting = new FutureTask<>(() -> waiter.execute(second));
    new Thread(waiting).start();
    assertThrows(TimeoutException.class, () -> waiting.get(400, TimeUnit.MILLISECONDS));
    holder.connection().commit();
    return waiting.get(30, TimeUnit.SECONDS);
  }
}
