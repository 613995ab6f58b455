package dev.sherd.internal.pool;

import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.error.SqlWork;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * One attempt to connect to a server. A login to one that hangs cannot be interrupted, so it runs
 * on another thread, and its connection goes to the pool if the caller has left by then.
 */
final class Login {
  private final ShardPool pool;
  private final ConnectionPool cluster;
  private final CompletableFuture<ShardConnection> result = new CompletableFuture<>();
  private final CountDownLatch ended = new CountDownLatch(1);
  private final long start = System.nanoTime();

  Login(ShardPool pool, ConnectionPool cluster) {
    this.pool = pool;
    this.cluster = cluster;
  }

  ShardConnection await(SqlWork<ShardConnection> connecting, TimeLimits limits)
      throws SQLException {
    cluster.workers.start(() -> run(connecting));
    try {
      var unused = limits.await(limits.networkPatience(), nanos -> isOver(nanos, limits));
    } catch (SQLException stopped) {
      if (result.cancel(false)) {
        throw stopped;
      }
    }
    if (result.cancel(false)) {
      throw pool.errors.hangs(pool.shard);
    }
    try {
      return result.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof SQLException cause) {
        throw cause;
      }
      throw e;
    }
  }

  private void run(SqlWork<ShardConnection> connecting) {
    try {
      ShardConnection connection = connecting.run();
      if (!result.complete(connection)) {
        pool.giveBack(connection);
      }
    } catch (SQLException | RuntimeException | Error e) {
      result.completeExceptionally(e);
    }
    ended.countDown();
  }

  /** Whether the login has ended, or is so late that this caller gives up. */
  private boolean isOver(long nanos, TimeLimits limits) throws InterruptedException {
    if (ended.await(nanos, TimeUnit.NANOSECONDS)) {
      return true;
    }
    boolean late = cluster.isLate(start);
    if (late) {
      pool.health.set(ShardHealth.Status.HANGING);
    }
    return late && pool.isGivenUpBy(limits);
  }
}
