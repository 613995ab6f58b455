package dev.sherd.internal.session;

import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.metadata.Versions;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.Isolation;
import dev.sherd.internal.transaction.LocalSetting;
import dev.sherd.internal.transaction.Snapshots;
import dev.sherd.internal.transaction.TransactionManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/** Decides what a session's reads must agree with, and takes a transaction's common snapshot. */
public final class SnapshotPolicy {
  /** Taking snapshots is quick, unless a server has begun to hang. */
  public static final Duration LONGEST_SNAPSHOT = Duration.ofSeconds(1);

  private final Session session;
  private final ClusterServices cluster;
  private final TransactionManager transactions;
  private final TransactionRules.WritesSee writesSee;
  private final boolean enabled;
  private boolean leftLateReplicas;

  /** What shares one snapshot of all shards. */
  public enum Scope {
    /** Nothing does, or the transaction's locks make snapshots needless. */
    NONE,
    STATEMENT,
    TRANSACTION,
    /**
     * InnoDB's default level, which no one has asked for. Each shard keeps its first snapshot, and
     * shards take theirs together once a statement reads several.
     */
    SHARD
  }

  SnapshotPolicy(Session session, boolean ofApplication) {
    this.session = session;
    this.cluster = session.cluster();
    this.transactions = session.transactions();
    this.writesSee = cluster.backend().transactions().writesSee();
    this.enabled = ofApplication && cluster.options().visibility() != Options.Visibility.SHARD;
  }

  /** Whether the session has the guarantees of {@code sherd.visibility=atomic}. */
  public boolean isEnabled() {
    return enabled
        && cluster.commits().gates().isReady()
        && cluster.metadata().catalog().shards().length > 1;
  }

  /** Elsewhere it takes round trips to switch a connection to auto-commit mode and back. */
  boolean detachesReads() {
    return writesSee == TransactionRules.WritesSee.SNAPSHOT
        && cluster.metadata().catalog().shards().length > 1;
  }

  public Scope scope() throws SQLException {
    if (!isEnabled()) {
      return Scope.NONE;
    }
    if (!transactions.inTransaction()) {
      return Scope.STATEMENT;
    }
    if (writesSee == TransactionRules.WritesSee.BOTH) {
      return Scope.TRANSACTION;
    }
    Isolation level = session.settings().isolation();
    if (!level.keepsSnapshot()) {
      return Scope.STATEMENT;
    }
    if (writesSee == TransactionRules.WritesSee.SNAPSHOT) {
      return Scope.TRANSACTION;
    }
    return level == Isolation.SERIALIZABLE
        ? Scope.NONE
        : session.settings().choseIsolation() ? Scope.TRANSACTION : Scope.SHARD;
  }

  /**
   * Whether a statement on this shard would see a commit that ends now, and not wait for it by
   * itself as a lock does.
   */
  boolean seesNewCommits(int shard, boolean query) throws SQLException {
    if (!transactions.inTransaction()) {
      return true;
    }
    if (writesSee == TransactionRules.WritesSee.BOTH) {
      return false;
    }
    Isolation level = session.settings().isolation();
    return !level.keepsSnapshot()
        || (!transactions.snapshots().has(shard)
            && (writesSee == TransactionRules.WritesSee.SNAPSHOT
                || (query && level != Isolation.SERIALIZABLE)));
  }

  /**
   * Whether a plain read would give the shard a snapshot that one database would take only later.
   */
  public boolean wouldStartEarly(int shard) throws SQLException {
    return writesSee == TransactionRules.WritesSee.LATEST_ROWS
        && keepsSnapshots()
        && !transactions.snapshots().has(shard);
  }

  private boolean keepsSnapshots() throws SQLException {
    Scope scope = scope();
    return scope == Scope.TRANSACTION || scope == Scope.SHARD;
  }

  /** Call it before each statement of a transaction. It may take the common snapshot. */
  void before(int shard, Access access, Footprint.Kind kind) throws SQLException {
    if (!enabled || kind == Footprint.Kind.UTILITY || transactions.snapshots().areCommon()) {
      return;
    }
    boolean startsNow =
        switch (writesSee) {
          case SNAPSHOT -> !transactions.isOneShardStatement() && !importsSnapshot();
          case LATEST_ROWS -> kind == Footprint.Kind.QUERY;
          // No one else can commit to a file that a writer has read.
          case BOTH -> access == Access.READ && kind.usesRows() && !transactions.holdsWriterLock();
        };
    if (startsNow && scope() == Scope.TRANSACTION) {
      BitSet needed = new BitSet();
      needed.set(shard);
      takeCommon(needed);
    }
  }

  /** Call it once the statement has passed the shard's gate. */
  void after(int shard, Footprint.Kind kind) throws SQLException {
    if (kind == Footprint.Kind.QUERY && wouldStartEarly(shard)) {
      transactions.snapshots().add(shard);
    }
  }

  /**
   * No predicate lock covers a table that is not there. But whoever gives a partition its first row
   * leaves a mark, so a serializable transaction reads the marks.
   */
  public void dependOnAbsentPartitions(BitSet shards) throws SQLException {
    if (enabled
        && cluster.backend().locksRows()
        && transactions.inTransaction()
        && session.settings().isolation() == Isolation.SERIALIZABLE) {
      for (int shard : shards.stream().toArray()) {
        Footprint read = Footprint.of(Footprint.Kind.QUERY, false, false);
        cluster
            .metadata()
            .tables()
            .readMarks(session.connection(shard, Access.READ, read, shard, ServerChoice.PRIMARY));
      }
    }
  }

  /** As START TRANSACTION WITH CONSISTENT SNAPSHOT does. */
  void takeNow() throws SQLException {
    if (keepsSnapshots()) {
      BitSet home = new BitSet();
      home.set(session.home().shard());
      takeCommon(home);
    }
  }

  private boolean importsSnapshot() {
    List<LocalSetting> settings = transactions.localSettings();
    return !settings.isEmpty()
        && settings.stream().anyMatch(LocalSetting.Snapshot.class::isInstance);
  }

  /** Gives all shards that have no snapshot one together, unless that has been done. */
  public void takeCommon(BitSet needed) throws SQLException {
    for (int attempt = 1; !transactions.snapshots().areCommon() && !tryCommon(needed); attempt++) {
      if (leftLateReplicas) {
        leftLateReplicas = false;
        continue;
      }
      boolean files = !cluster.backend().locksRows();
      // A server cannot give up a snapshot and keep its transaction's other work.
      if ((!files && transactions.hasWorked())
          || !RetryPolicy.REREAD.allowsAfter(files ? attempt / 10 : attempt * 10)) {
        throw SqlState.ROLLED_BACK.error("The shards could not take one snapshot in time.");
      }
      if (files) {
        transactions.dropReserved();
      } else {
        transactions.restart();
      }
    }
  }

  private boolean tryCommon(BitSet needed) throws SQLException {
    try (CommitWatch watch = new CommitWatch(session)) {
      Snapshots snapshots = transactions.snapshots();
      // A shard that the statement needs joins first, since the first may have to decide the
      // commit.
      List<ShardConnection> connections = new ArrayList<>();
      for (int shard : needed.stream().toArray()) {
        connections.add(session.reserve(shard, ServerChoice.REPLICA_FOR_SNAPSHOT));
      }
      if (transactions.holdsWriterLock()) {
        return true;
      }
      for (int shard :
          watch.reachableShards().stream().filter(each -> !needed.get(each)).toArray()) {
        var unused =
            CommitWatch.ifReachable(
                () -> connections.add(session.reserve(shard, ServerChoice.REPLICA_FOR_SNAPSHOT)));
      }
      connections.removeIf(each -> snapshots.has(each.shard()));
      BitSet shards = new BitSet();
      connections.forEach(each -> shards.set(each.shard()));
      // Serializable transactions must not see two commits of one shard each in opposite orders.
      boolean alone =
          writesSee == TransactionRules.WritesSee.SNAPSHOT
              && session.settings().isolation() == Isolation.SERIALIZABLE;
      BitSet closed =
          watch.closeGates(shards, needed, alone ? shards : new BitSet(), LONGEST_SNAPSHOT);
      connections.removeIf(each -> !closed.get(each.shard()));
      if (!session.replicas().catchUp(connections)) {
        connections.stream().filter(ShardConnection::isReplica).forEach(session::letGo);
        leftLateReplicas = true;
        return false;
      }
      Map<Integer, Versions> versions = watch.takeSnapshots(connections, needed);
      BitSet taken = new BitSet();
      versions.keySet().forEach(taken::set);
      if (!watch.sawNoCommit(taken)) {
        return false;
      }
      BitSet unreached = new BitSet();
      for (int shard : cluster.metadata().catalog().shards()) {
        unreached.set(
            shard, !taken.get(shard) && !snapshots.has(shard) && scope() == Scope.TRANSACTION);
      }
      snapshots.setCommon(versions, unreached);
      return true;
    }
  }
}
