package dev.sherd.internal.session;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.commit.CommitProtocol;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.replica.Replica;
import dev.sherd.internal.replica.Replicas;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Isolation;
import dev.sherd.internal.transaction.TransactionManager;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Sends a read-only session's statements to replicas.
 *
 * <p>A replica that has reached the position at which its primary stands now answers as the primary
 * would. So whatever keeps a read on the primaries from seeing a commit in part holds for replicas
 * too, if that position is asked for just before the read. Only a read that has nothing to agree
 * with may skip this, and see older rows.
 */
public final class ReplicaReads {
  private static final Set<FailureKind> OF_A_REPLICA =
      EnumSet.of(
          FailureKind.CONFLICT,
          FailureKind.MISSING_OBJECT,
          FailureKind.READ_ONLY,
          FailureKind.UNSUPPORTED);

  private final Session session;
  private final TransactionManager transactions;
  private final Replicas replicas;
  private final boolean enabled;

  /** By shard, the replica that it read last. Another could be further behind. */
  private final Map<Integer, Replica> chosen = new HashMap<>();

  /** The shards on whose primaries it has done something that it must go on seeing. */
  private final BitSet ahead = new BitSet();

  /** By shard, a position after that. No replica is read before it has reached it. */
  private final Map<Integer, Floor> floors = new HashMap<>();

  /** The shards that the transaction reads on their primaries from now on. */
  private final BitSet onPrimary = new BitSet();

  /** Those whose rows the transaction has read on a replica. */
  private final BitSet read = new BitSet();

  /** Those for which the running statement has been given a replica. */
  private final BitSet inUse = new BitSet();

  private record Floor(String position, Set<Replica> reachedBy) {}

  /** Borrows a connection to a replica, or to {@link ConnectionPool#PRIMARY}. */
  @FunctionalInterface
  interface Borrowing {
    ShardConnection from(int replica) throws SQLException;
  }

  ReplicaReads(Session session, boolean ofApplication) {
    this.session = session;
    this.transactions = session.transactions();
    this.replicas = session.cluster().replicas();
    this.enabled = ofApplication && !replicas.all().isEmpty();
  }

  boolean isEnabled() {
    return enabled;
  }

  /** Whether the session's reads may go to replicas as things stand. */
  public boolean isActive() {
    return enabled && transactions.isReadOnly() && !session.hasPins();
  }

  void startStatement() {
    inUse.clear();
    if (!transactions.hasJoined()) {
      onPrimary.clear();
      read.clear();
    }
  }

  /** The rest of the transaction joins no more replicas. */
  void keepToPrimaries() {
    if (enabled) {
      onPrimary.set(0, Limits.SHARDS);
    }
  }

  /** The session's own connection to the shard. The transaction may leave a replica for it. */
  ShardConnection own(int shard, ServerChoice source, Borrowing borrowing) throws SQLException {
    ShardConnection joined = transactions.participant(shard);
    if (joined == null) {
      return borrow(shard, source, borrowing);
    }
    if (!joined.isReplica()) {
      return borrow(
          shard, source == ServerChoice.JOINED ? source : ServerChoice.PRIMARY, borrowing);
    }
    boolean bound = isBound(shard);
    if (bound && source == ServerChoice.PRIMARY) {
      throw SqlState.READ_ONLY.error(
          "This read-only transaction has its snapshot on a replica, where it cannot write"
              + " or take locks. Run the statement in a transaction that is not read-only.");
    }
    Replica replica = requireNonNull(chosen.get(shard));
    if (bound
        || (source != ServerChoice.PRIMARY
            && isActive()
            && isFit(
                replica, source == ServerChoice.JOINED ? ServerChoice.CURRENT_REPLICA : source))) {
      inUse.set(shard);
      return borrowing.from(joined.replica());
    }
    session.letGo(joined);
    return borrow(shard, ServerChoice.PRIMARY, borrowing);
  }

  /** Call it before a statement reads rows over a connection of the transaction's. */
  void reads(ShardConnection connection) {
    if (connection.isReplica()) {
      read.set(connection.shard());
    }
  }

  /** Whether the transaction must stay with the snapshot that it has on the shard's replica. */
  private boolean isBound(int shard) throws SQLException {
    return (read.get(shard) || transactions.snapshots().has(shard))
        && session.settings().isolation().keepsSnapshot();
  }

  /** Any connection to the shard. */
  ShardConnection borrow(int shard, ServerChoice source, Borrowing borrowing) throws SQLException {
    if (!enabled || source == ServerChoice.JOINED) {
      return borrowing.from(ConnectionPool.PRIMARY);
    }
    Replica replica = source == ServerChoice.PRIMARY ? null : pick(shard);
    if (replica != null && isFit(replica, source)) {
      try {
        ShardConnection connection = borrowing.from(replica.number());
        chosen.put(shard, replica);
        inUse.set(shard);
        return connection;
      } catch (SQLException e) {
        passOver(replica, e);
      }
    }
    onPrimary.set(shard);
    if (!transactions.isReadOnly()
        || session.cluster().options().visibility() == Options.Visibility.STRICT) {
      ahead.set(shard);
    }
    return borrowing.from(ConnectionPool.PRIMARY);
  }

  private @Nullable Replica pick(int shard) throws SQLException {
    if (!isActive() || onPrimary.get(shard)) {
      return null;
    }
    Replica last = chosen.get(shard);
    Replica replica =
        last != null && (replicas.isUsable(last) || transactions.participant(shard) != null)
            ? last
            : replicas.any(shard);
    // A standby cannot run such a transaction, and InnoDB's would lock the replica's rows.
    return replica == null || session.settings().isolation() == Isolation.SERIALIZABLE
        ? null
        : replica;
  }

  private boolean isFit(Replica replica, ServerChoice source) throws SQLException {
    int shard = replica.shard();
    if (!replicas.isUsable(replica)) {
      return false;
    }
    if (ahead.get(shard)) {
      floors.put(shard, new Floor(position(shard, true, false), new HashSet<>()));
      ahead.clear(shard);
    }
    Floor floor = floors.get(shard);
    if (floor != null && !floor.reachedBy.contains(replica)) {
      if (!reaches(replica, floor.position)) {
        return false;
      }
      floor.reachedBy.add(replica);
    }
    if (source == ServerChoice.REPLICA_FOR_SNAPSHOT) {
      return !replica.isSlow();
    }
    CatalogCache cache = session.cluster().metadata().catalog();
    long committed = cache.catalogVersion(shard);
    boolean due = session.waits().isDue(shard);
    // Under an older catalog it would lack the rows that have moved here since.
    boolean mayLag =
        source == ServerChoice.RECENT_REPLICA
            && !due
            && !keepsSnapshots()
            && replica.equals(chosen.getOrDefault(shard, replica))
            && replica.catalogVersion() >= Math.max(cache.latest().version(), committed);
    if (!mayLag && (replica.isSlow() || !reaches(replica, position(shard, false, due)))) {
      return false;
    }
    replica.hasCatalog(committed);
    if (due) {
      session.waits().passed(shard);
    }
    return true;
  }

  /** Whether a later statement could read other shards beside the snapshot that is taken now. */
  private boolean keepsSnapshots() throws SQLException {
    return transactions.inTransaction()
        && session.snapshots().isEnabled()
        && session.settings().isolation().keepsSnapshot();
  }

  private String position(int shard, boolean unflushed, boolean pastGate) throws SQLException {
    CommitProtocol commits = session.cluster().commits();
    commits.catchUp(shard);
    return replicas.position(shard, unflushed, pastGate ? commits.gates()::pass : primary -> {});
  }

  private boolean reaches(Replica replica, String position) throws SQLException {
    try {
      return replica.reaches(position);
    } catch (SQLException e) {
      passOver(replica, e);
      return false;
    }
  }

  private static void passOver(Replica replica, SQLException error) throws SQLException {
    if (Failure.kindOf(error) == FailureKind.STOPPED) {
      throw error;
    }
    replica.failed();
  }

  /**
   * Has the replicas among these connections catch up, just before they take their snapshots. If
   * one does not, it returns false, and the next try goes to the primaries.
   */
  public boolean catchUp(List<ShardConnection> connections) throws SQLException {
    List<Replica> used =
        connections.stream()
            .filter(ShardConnection::isReplica)
            .map(connection -> requireNonNull(chosen.get(connection.shard())))
            .toList();
    AtomicBoolean late = new AtomicBoolean();
    if (!used.isEmpty()) {
      session
          .cluster()
          .workers()
          .runAll(
              used.size(),
              i ->
                  late.compareAndSet(
                      false, !reaches(used.get(i), position(used.get(i).shard(), false, false))));
    }
    if (late.get()) {
      keepToPrimaries();
    }
    return !late.get();
  }

  /**
   * Whether a statement is to run again on the primaries, since its error may be only a replica's.
   *
   * @param first whether it is its transaction's first, which the caller will begin anew
   */
  public boolean fallsBackAfter(SQLException error, boolean first) throws SQLException {
    Failure failure = Failure.of(error);
    int shard = failure.shard();
    if (!failure.fromShard()
        || !inUse.get(shard)
        || !(failure.kind().isOutage()
            || OF_A_REPLICA.contains(failure.kind())
            || SqlState.NOT_READY.matches(error))) {
      return false;
    }
    if (failure.kind().isOutage()) {
      requireNonNull(chosen.get(shard)).failed();
    }
    ShardConnection joined = transactions.participant(shard);
    if (first) {
      read.clear();
    } else if (joined != null && joined.isReplica()) {
      if (isBound(shard)) {
        return false;
      }
      session.letGo(joined);
    }
    inUse.clear();
    keepToPrimaries();
    return true;
  }
}
