package dev.sherd.internal.session;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.commit.Gates;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.metadata.Versions;
import dev.sherd.internal.plan.Lanes;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Tells one try of a statement whether a commit of several shards fell inside it. Make it before
 * the first read. It either compares the gates' marks with those that it began with, or closes the
 * gates.
 */
public final class CommitWatch implements AutoCloseable {
  /** A few shards answer sooner than other threads could be woken for them. */
  private static final int MOST_IN_SEQUENCE = 4;

  private final Session session;
  private final ClusterServices cluster;
  private boolean vouches;
  private final Gates gates;
  private IntToLongFunction marks;
  private boolean lookedAgain;
  private Gates.@Nullable Closure closure;
  private long closedAt;

  public CommitWatch(Session session) {
    this(session, Lanes.ALL);
  }

  /** One that minds only the commits that wrote one of these {@link Lanes}. */
  public CommitWatch(Session session, int lanes) {
    this.session = session;
    this.cluster = session.cluster();
    this.gates = cluster.commits().gates().forLanes(lanes);
    this.marks = gates.quietMarks();
  }

  /** Whether the marks have a chance of proving it for these shards. */
  public boolean isQuiet(BitSet shards) {
    for (int shard = shards.nextSetBit(0); shard >= 0; shard = shards.nextSetBit(shard + 1)) {
      if (marks.applyAsLong(shard) == Gates.BUSY) {
        return false;
      }
    }
    return true;
  }

  /**
   * As {@link #isQuiet}, with a new look at the gates if need be. Nothing may have been read yet.
   *
   * @param needed those of the shards that the statement cannot do without
   */
  public boolean becomesQuiet(BitSet shards, BitSet needed) throws SQLException {
    if (!isQuiet(shards)) {
      BitSet optional = (BitSet) shards.clone();
      optional.andNot(needed);
      long start = System.nanoTime();
      marks = gates.freshMarks(shards, optional);
      waitedSince(start);
      lookedAgain = true;
    }
    return isQuiet(shards);
  }

  /** The shards that are not known to be out of reach. */
  public BitSet reachableShards() {
    BitSet up = new BitSet();
    Arrays.stream(cluster.metadata().catalog().shards())
        .filter(cluster.pool()::isUp)
        .forEach(up::set);
    return up;
  }

  /**
   * Returns the shards whose gates it has closed. See {@link Gates#close}.
   *
   * @param needed those of the shards that the statement cannot do without
   */
  public BitSet closeGates(BitSet shards, BitSet needed, BitSet exclusive, Duration longest)
      throws SQLException {
    BitSet optional = (BitSet) shards.clone();
    optional.andNot(needed);
    boolean busy = !isQuiet(shards);
    if (busy && !session.transactions().hasWorked()) {
      session.waits().letCommittersBy();
    }
    closedAt = System.nanoTime();
    closure = gates.close(shards, optional, exclusive, longest);
    waitedSince(closedAt);
    vouchFor(closure.shards());
    return closure.shards();
  }

  private void waitedSince(long start) {
    long nanos = System.nanoTime() - start;
    cluster.statistics().observers().forEach(observer -> observer.waitedAtGate(nanos));
  }

  /** The caller will ask {@link #sawNoCommit} of these shards, so it need not pass their gates. */
  public void vouchFor(BitSet shards) {
    vouches = true;
    session.waits().watched.or(shards);
    session.waits().watchesAllTables = closure != null || gates.equals(cluster.commits().gates());
  }

  /** See {@link Gates#askForMark}. */
  public void askForMark(ShardConnection connection) {
    gates.askForMark(connection);
  }

  /** A number that changes whenever a row has left or reached one of these shards. */
  public long moves(BitSet shards) throws SQLException {
    try (Gates.Closure all =
        gates.close(shards, new BitSet(), new BitSet(), SnapshotPolicy.LONGEST_SNAPSHOT)) {
      return all.moves();
    }
  }

  public boolean hasClosed(int shard) {
    return closure != null && closure.shards().get(shard);
  }

  /**
   * Whether no commit has come through a shard's gate, which is opened if it was closed. Ask once
   * for each shard, after it has taken its last snapshot.
   *
   * @param asked as for {@link Gates#isUnchanged}
   */
  public boolean sawNoCommit(int shard, @Nullable ShardConnection asked) throws SQLException {
    if (hasClosed(shard)) {
      return requireNonNull(closure).open(shard);
    }
    boolean unchanged = gates.isUnchanged(shard, marks.applyAsLong(shard), asked);
    if (!unchanged && lookedAgain) {
      gates.noteCrowded();
    }
    return unchanged;
  }

  /** As {@link #sawNoCommit(int, ShardConnection)}, for each of these. */
  public boolean sawNoCommit(BitSet shards) throws SQLException {
    for (int shard = shards.nextSetBit(0); shard >= 0; shard = shards.nextSetBit(shard + 1)) {
      if (!sawNoCommit(shard, null)) {
        return false;
      }
    }
    return true;
  }

  /**
   * Has each connection's transaction take its snapshot, and returns what those hold by shard. A
   * shard that is not needed is left out if its connection fails. Open gates are asked for their
   * marks.
   */
  public Map<Integer, Versions> takeSnapshots(List<ShardConnection> connections, BitSet needed)
      throws SQLException {
    Map<Integer, Versions> found = new ConcurrentHashMap<>();
    Workers.Task snapshot =
        i -> {
          ShardConnection connection = connections.get(i);
          if (!hasClosed(connection.shard()) && !connection.isReplica()) {
            askForMark(connection);
          }
          try {
            found.put(connection.shard(), cluster.metadata().tables().versions(connection));
          } catch (SQLException e) {
            if (needed.get(connection.shard()) || !Failure.kindOf(e).isOutage()) {
              throw e;
            }
          }
        };
    if (connections.size() > MOST_IN_SEQUENCE && cluster.backend().isRemote()) {
      cluster.workers().runAll(connections.size(), snapshot);
    } else {
      for (int i = 0; i < connections.size(); i++) {
        snapshot.run(i);
      }
    }
    return found;
  }

  /**
   * Runs work for a shard that is not needed, and gives up if that is down or hangs. Returns
   * whether it has run.
   */
  public static boolean ifReachable(SqlTask work) throws SQLException {
    try {
      TimeLimits.background().run(work);
      return true;
    } catch (SQLException e) {
      if (!Failure.kindOf(e).isOutage()) {
        throw e;
      }
      return false;
    }
  }

  /** The error that starts the statement again. Whoever throws it has left no effect. */
  public static SQLException torn() {
    return new Failure(FailureKind.TORN_READ, Failure.OWN)
        .raise(
            "Other transactions kept committing while this statement read its shards, so it could"
                + " have seen one in part. Narrow it, or run it under REPEATABLE READ.",
            SqlState.ROLLED_BACK.code(),
            0,
            null);
  }

  @Override
  public void close() {
    if (vouches) {
      vouches = false;
      session.waits().watched.clear();
    }
    if (closure != null) {
      closure.close();
      session.waits().closedGates(closedAt);
    }
  }
}
