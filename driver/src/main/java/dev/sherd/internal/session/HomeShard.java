package dev.sherd.internal.session;

import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.transaction.TransactionManager;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Chooses the shard for work that any shard can do, and another if that one is out of reach. */
public final class HomeShard {
  private final Session session;
  private final ClusterServices cluster;
  private final TransactionManager transactions;
  private final Leases leases;
  private final boolean ofApplication;

  HomeShard(Session session, Leases leases, boolean ofApplication) {
    this.session = session;
    this.cluster = session.cluster();
    this.transactions = session.transactions();
    this.leases = leases;
    this.ofApplication = ofApplication;
  }

  /** The shard that the transaction touched first, or else {@link #shard}. */
  public int joinedOrAny() {
    ShardConnection first = transactions.firstParticipant();
    return first != null ? first.shard() : shard();
  }

  /** The lowest shard that is not known to be out of reach. The call could do with another. */
  public int shard() {
    int[] shards = cluster.metadata().catalog().shards();
    for (int shard : shards) {
      if (leases.isPinned(shard) || transactions.participant(shard) != null) {
        return shard;
      }
      if (cluster.pool().isUp(shard)) {
        if (ofApplication && shards.length > 1) {
          session.limits().canDoWithout(shard);
        }
        return shard;
      }
    }
    return shards[0];
  }

  /** Whether a call failed only for want of a shard that it had chosen freely. */
  public boolean canAvoid(Failure failure) {
    return failure.kind() == FailureKind.UNREACHABLE
        && session.limits().isOptional(failure.shard());
  }

  /** Runs work that any shard can do and that is safe to repeat, such as reading metadata. */
  public <T extends @Nullable Object> T run(ShardWork<T> work) throws SQLException {
    for (int attempt = 1; ; attempt++) {
      int chosen = shard();
      try {
        return work.on(chosen);
      } catch (SQLException e) {
        Failure failure = Failure.of(e);
        boolean lost =
            RetryPolicy.RECONNECT.cures(failure.kind())
                && RetryPolicy.RECONNECT.allowsAfter(attempt)
                && transactions.participant(chosen) == null;
        if (!lost && !(canAvoid(failure) && shard() > chosen)) {
          throw e;
        }
      }
    }
  }

  /** Work on one shard. */
  @FunctionalInterface
  public interface ShardWork<T extends @Nullable Object> {
    T on(int shard) throws SQLException;
  }
}
