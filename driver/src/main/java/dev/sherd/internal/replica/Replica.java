package dev.sherd.internal.replica;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Replication;
import dev.sherd.internal.error.FailureLog;
import dev.sherd.internal.metadata.MetadataTables;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What this JVM knows of one replica of one shard. Thread-safe. */
public final class Replica {
  private static final int MOST_SAMPLES = 256;

  /** After it has kept a statement waiting in vain, others do not wait for it for this long. */
  private static final long SLOW_NANOS = 200_000_000;

  private final int shard;
  private final int number;
  private final ConnectionPool pool;
  private final Replication replication;
  private final MetadataTables tables;
  private final FailureLog failures;

  /** The primary's positions that it had not reached at the last look, oldest first. */
  private final Deque<Sample> pending = new ArrayDeque<>();

  /** When the primary was at the latest position that this replica is known to have reached. */
  private volatile @Nullable Long asOf;

  private volatile boolean answers;
  private final AtomicLong catalogVersion = new AtomicLong();
  private volatile @Nullable String reached;
  private volatile long slowUntil = System.nanoTime();

  private record Sample(long time, String position) {}

  Replica(
      int shard, int number, ConnectionPool pool, Replication replication, MetadataTables tables) {
    this.shard = shard;
    this.number = number;
    this.pool = pool;
    this.replication = replication;
    this.tables = tables;
    this.failures = new FailureLog(Replica.class, "follow a replica of shard " + shard);
  }

  public int shard() {
    return shard;
  }

  /** That of its set of replicas in the pool. */
  public int number() {
    return number;
  }

  /** At most how old its rows are; null while it is down, or has never been seen to follow. */
  public @Nullable Duration lag() {
    Long time = asOf;
    return time == null || !answers ? null : Duration.ofNanos(System.nanoTime() - time);
  }

  /** A version of the catalog that it is known to have. */
  public long catalogVersion() {
    return catalogVersion.get();
  }

  public void hasCatalog(long version) {
    catalogVersion.accumulateAndGet(version, Math::max);
  }

  public boolean isSlow() {
    return System.nanoTime() - slowUntil < 0;
  }

  /** It is passed over until the next look finds it well. */
  public void failed() {
    answers = false;
  }

  /** Whether it has reached one of its primary's positions, or does so in a moment. */
  public boolean reaches(String position) throws SQLException {
    boolean waits = !isSlow();
    boolean there =
        pool.useReplica(shard, number, connection -> hasReached(connection, position, waits));
    if (!there && waits) {
      slowUntil = System.nanoTime() + SLOW_NANOS;
    }
    return there;
  }

  private boolean hasReached(ShardConnection connection, String position, boolean waits)
      throws SQLException {
    // A server that has restarted may have to apply part of its log again.
    if (position.equals(reached) && answers) {
      return true;
    }
    boolean there = connection.call(physical -> replication.hasReached(physical, position, waits));
    reached = there ? position : null;
    return there;
  }

  /** Only one thread at a time may call it. */
  void look() {
    answers =
        failures.attempt(
            () -> {
              long time = System.nanoTime();
              requireSameHistory();
              String position =
                  Replicas.position(pool, replication, shard, false, connection -> {});
              if (position.isEmpty()) {
                throw SqlState.NOT_READY.error(
                    "The primary has no global transaction ids. Turn its binary log and GTIDs on.");
              }
              if (pending.size() == MOST_SAMPLES) {
                pending.removeLast();
              }
              pending.add(new Sample(time, position));
              pool.useReplica(shard, number, this::advance);
            });
    if (!answers) {
      // It may come back as another copy.
      catalogVersion.set(0);
    }
  }

  private void requireSameHistory() throws SQLException {
    String applied =
        pool.useReplica(
            shard,
            number,
            connection ->
                requireNonNull(
                    connection.first(
                        ShardSql.of(shard, replication.appliedQuery()), row -> row.getString(1))));
    if (replication.hasDiverged(
        applied, Replicas.position(pool, replication, shard, true, connection -> {}))) {
      asOf = null;
      pending.clear();
      throw SqlState.NOT_READY.error("It has changes that its primary lacks. Build it anew.");
    }
  }

  private boolean advance(ShardConnection connection) throws SQLException {
    reached = null;
    if (hasReached(connection, pending.getLast().position, true)) {
      asOf = pending.getLast().time;
      pending.clear();
    }
    while (!pending.isEmpty() && hasReached(connection, pending.getFirst().position, false)) {
      asOf = pending.remove().time;
    }
    hasCatalog(tables.versions(connection).catalog());
    return true;
  }
}
