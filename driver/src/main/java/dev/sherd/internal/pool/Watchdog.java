package dev.sherd.internal.pool;

import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.concurrent.Workers;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * Looks after the pools in the background: closes surplus idle connections, shows the servers that
 * a slow commit is alive, and frees the calls that are stuck on a server which hangs.
 *
 * <p>A long wait alone proves nothing, since the query may be slow or waiting for a lock. So the
 * watchdog asks the server over another connection, and acts only if that gets no answer either. It
 * ends only the calls that would sooner fail than wait.
 */
final class Watchdog {
  static final Duration INTERVAL = Duration.ofMillis(250);

  private final Workers workers;
  private final Set<ShardPool> probing = ConcurrentHashMap.newKeySet();
  private final Set<ShardConnection> pinging = ConcurrentHashMap.newKeySet();

  Watchdog(Workers workers) {
    this.workers = workers;
  }

  void visit(ShardPool pool) {
    long now = System.nanoTime();
    pool.closeSurplus(now);
    if (!pool.backend.isRemote()) {
      return;
    }
    for (ShardConnection slow :
        pool.find(each -> each.isKeptAlive() && now - each.lastUsed() > ShardHealth.FRESH_NANOS)) {
      if (pinging.add(slow)) {
        workers.start(
            () -> {
              slow.signOfLife();
              pinging.remove(slow);
            });
      }
    }
    Predicate<ShardConnection> stuck = connection -> isStuck(pool, connection, now);
    if (pool.health.status() == ShardHealth.Status.HANGING) {
      pool.condemn(stuck).forEach(connection -> workers.start(connection::sever));
    }
    if ((!pool.find(stuck).isEmpty() || pool.health.isMissed())
        && pool.health.isDueForCheck(now)
        && !pool.isWaitingForLogin()
        && probing.add(pool)) {
      workers.start(() -> probe(pool));
    }
  }

  private static boolean isStuck(ShardPool pool, ShardConnection connection, long now) {
    TimeLimits call = connection.currentCall();
    return call != null
        && pool.isGivenUpBy(call)
        && now - connection.lastUsed() > ShardHealth.FRESH_NANOS;
  }

  /** The pool notes what it learns. */
  private void probe(ShardPool pool) {
    try {
      // A little longer than a login may take, so that a late one counts as hanging.
      if (!pool.answers(ShardHealth.PATIENCE.plus(INTERVAL))) {
        pool.health.set(pool.health.status());
      }
    } finally {
      probing.remove(pool);
    }
  }
}
