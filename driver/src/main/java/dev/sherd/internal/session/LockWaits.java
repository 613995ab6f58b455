package dev.sherd.internal.session;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Link;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a transaction out of a lasting deadlock across servers, which no one server can see.
 *
 * <p>In any such cycle, some transaction waits on one shard while it holds locks on a higher one.
 * Only such waits are bounded; all others last as long as the backend lets them.
 */
final class LockWaits {
  /** DDL waits for whole transactions, and is costlier to run again than the other party. */
  private static final int DDL_FACTOR = 10;

  private final @Nullable ServerCommits server;
  private final Duration timeout;
  private final Map<Link, Duration> limited = new HashMap<>();
  private int highestLocked = -1;
  private boolean changesSchema;

  LockWaits(Cluster cluster) {
    this.server = cluster.shardCount() > 1 ? cluster.backend().serverCommits() : null;
    this.timeout = cluster.options().deadlockTimeout();
  }

  /** DDL waits for plain readers too, whose own waits are not bounded. */
  void noteSchemaChange() {
    changesSchema = true;
  }

  /**
   * Call it before each statement on a link.
   *
   * @param locks whether the statement may lock rows
   */
  void before(Link link, boolean locks) throws SQLException {
    ServerCommits commits = server;
    if (commits == null) {
      return;
    }
    if (link.shard() < highestLocked || changesSchema) {
      Duration limit = limited.get(link);
      if (limit == null) {
        Duration longest = changesSchema ? timeout.multipliedBy(DDL_FACTOR) : timeout;
        link.run(connection -> commits.limitWaits(connection, longest));
        limited.put(link, longest);
        limit = longest;
      }
      link.suspectDeadlockAfter(limit);
    }
    highestLocked = locks ? Math.max(highestLocked, link.shard()) : highestLocked;
  }

  /**
   * Call it when the transaction has ended, and before anything that could change the bounds. Never
   * fails: a connection that would keep its bound is closed.
   */
  void lift() {
    for (Link link : limited.keySet()) {
      link.suspectDeadlockAfter(null);
      try {
        link.run(requireNonNull(server)::liftLimit);
      } catch (SQLException e) {
        link.close();
      }
    }
    limited.clear();
  }
}
