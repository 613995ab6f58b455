package dev.sherd.internal.pool;

import dev.sherd.internal.backend.TransactionRules;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Sees to the transactions of one pool that are over, but whose COMMIT or ROLLBACK waits for the
 * next statement of their connection. That spares a reader one round trip. Thread-safe.
 */
final class LateCommits {
  /** An idle connection lingers for this long at least, and twice that at most. */
  private static final Duration LINGER = Duration.ofMillis(10);

  /** Code can also come to a shard without Sherd's knowledge. */
  private static final long TRUSTED_NANOS = 1_000_000_000;

  private final ShardPool pool;
  private final AtomicBoolean sweepIsDue = new AtomicBoolean();
  private volatile @Nullable Verdict verdict;

  /** Whether the shard's plain queries were found to do nothing but read. */
  private record Verdict(boolean onlyRead, int epoch, long at) {}

  LateCommits(ShardPool pool) {
    this.pool = pool;
  }

  /** Whether the connection's transaction, of plain queries, has nothing that it could lose. */
  boolean allow(Connection connection) throws SQLException {
    TransactionRules rules = pool.backend.transactions();
    if (pool.replica != ConnectionPool.PRIMARY || rules.beginning(connection) == null) {
      return false;
    }
    Verdict known = verdict;
    int epoch = pool.statementEpoch();
    long now = System.nanoTime();
    if (known == null || known.epoch != epoch || now - known.at > TRUSTED_NANOS) {
      known = new Verdict(!rules.hasHiddenCode(connection), epoch, now);
      verdict = known;
    }
    return known.onlyRead;
  }

  /** Call it once a connection that lingers is idle. */
  void sweepSoon() {
    if (!sweepIsDue.get() && !sweepIsDue.getAndSet(true)) {
      var unused = pool.cluster.workers.startAfter(LINGER, this::sweep);
    }
  }

  private void sweep() {
    sweepIsDue.set(false);
    long before = System.nanoTime() - LINGER.toNanos();
    send(each -> each.lastUsed() - before < 0);
    if (pool.hasIdle(ShardConnection::lingers)) {
      sweepSoon();
    }
  }

  /** Frees the locks that finished transactions still hold on their tables. */
  void sendAll() {
    send(each -> true);
  }

  private void send(Predicate<ShardConnection> due) {
    for (ShardConnection connection : pool.takeIdle(each -> each.lingers() && due.test(each))) {
      connection.stopLingering();
      pool.giveBack(connection);
    }
  }
}
