package dev.sherd.internal.transaction;

import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.commit.Commit;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.metadata.CatalogOverlay;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.Lanes;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Limits;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.Set;

/**
 * The work of one transaction on the shards that it touches. Each shard joins when it is first
 * used. {@link TransactionManager} knows which state it is in, and what may happen next.
 */
final class Transaction {
  /** What began a transaction, and so what ends it. */
  enum Scope {
    /** BEGIN, or a statement with auto-commit off. */
    APPLICATION,
    /** SQLite's SAVEPOINT, whose RELEASE commits. */
    SAVEPOINT,
    /** One auto-commit statement. */
    STATEMENT,
    /** One auto-commit statement that writes a single shard. */
    ONE_SHARD_STATEMENT
  }

  private final TransactionServices services;
  private final SessionDefaults defaults;
  private final Scope scope;
  private final Options.CommitMode mode;
  private final boolean atomic;
  private final Participants participants = new Participants();
  private final ConcurrencyControl locks;

  /** They judge the rows as they are at the end, so a rollback to a savepoint forgets none. */
  private final Queue<SqlTask> deferredChecks = new ArrayDeque<>();

  private Commit commit;
  private WrittenShards written = WrittenShards.NONE;
  private long writes;
  private ShardUse use = new ShardUse();
  private Snapshots snapshots;
  private boolean sentOptions;

  Transaction(TransactionServices services, SessionDefaults defaults, Scope scope) {
    this.services = services;
    this.defaults = defaults;
    this.scope = scope;
    this.mode = defaults.commitMode();
    this.atomic =
        (scope == Scope.STATEMENT || (scope != Scope.ONE_SHARD_STATEMENT && !defaults.readOnly()))
            && mode == Options.CommitMode.ATOMIC
            && services.commits().obstacle() == null;
    this.commit = services.commits().begin(atomic);
    this.snapshots = new Snapshots(services.metadata(), this);
    this.locks = services.concurrencyControl(this);
  }

  Scope scope() {
    return scope;
  }

  Participants participants() {
    return participants;
  }

  Set<ShardConnection> connections() {
    return participants.connections();
  }

  ConcurrencyControl locks() {
    return locks;
  }

  Queue<SqlTask> deferredChecks() {
    return deferredChecks;
  }

  boolean hasJoined() {
    return !connections().isEmpty();
  }

  Snapshots snapshots() {
    return snapshots;
  }

  ShardUse use() {
    return use;
  }

  /** False if the connection or the transaction itself is read-only. */
  boolean mayWrite() {
    return !defaults.readOnly() && !Boolean.TRUE.equals(options().readOnly());
  }

  boolean isReadOnly() {
    return defaults.readOnly();
  }

  /** Whether an access of this kind is sure to leave it with one written shard at most. */
  boolean writesOneShard(Access access) {
    return scope == Scope.ONE_SHARD_STATEMENT
        || (mode == Options.CommitMode.SINGLE_SHARD && access != Access.SCHEMA);
  }

  TransactionOptions options() {
    return LocalSetting.optionsOf(participants.settings());
  }

  Isolation isolation(ShardConnection any) throws SQLException {
    Isolation own = options().isolation();
    return own != null ? own : defaults.isolation(any);
  }

  /** Makes a connection ready for a statement. See {@link TransactionManager#enlist}. */
  void enlist(ShardConnection connection, Access access, Footprint footprint, int highestShard)
      throws SQLException {
    int shard = connection.shard();
    use.calledUserCode |= footprint.callsUserCode();
    use.hasDependents |= footprint.hasDependents();
    use.lanes |= footprint.callsUserCode() ? Lanes.ALL : 0;
    if (access != Access.READ && use.idle.get(shard) && !services.backend().locksRows()) {
      // A file cannot be written from an old snapshot, and nothing has been read from this one.
      drop(connection);
    }
    locks.beforeUse(access);
    boolean joins = !connections().contains(connection);
    boolean usesRows = access.writes() || footprint.kind().usesRows();
    if (usesRows) {
      snapshots.requireNotMissed(shard);
    }
    boolean serializable = usesRows && access != Access.SCHEMA && isSerializable(connection);
    if (serializable
        && !use.used.isEmpty()
        && (!use.used.get(shard) || use.used.cardinality() > 1)) {
      new Serializer(services).requireKept(access.writes() || !written.rows().isEmpty(), atomic);
    }
    if (joins) {
      join(connection);
    } else {
      participants.catchUp(connection);
    }
    use.idle.clear(shard);
    boolean readsLock =
        serializable && services.rules().writesSee() == TransactionRules.WritesSee.LATEST_ROWS;
    boolean takesLocks = access.writes() || footprint.locksRows() || readsLock;
    if (usesRows) {
      use.used.set(shard);
    }
    if (takesLocks) {
      use.locked.set(shard);
    }
    if (access != Access.READ || serializable || !footprint.isPlainQuery()) {
      use.acted.set(shard);
    }
    // Plain reads go side by side, in no order.
    locks.afterJoin(
        connection,
        access,
        joins,
        footprint,
        readsLock ? Limits.SHARDS : takesLocks ? highestShard : -1);
    if (access.writes()) {
      WrittenShards more =
          access == Access.SCHEMA ? written.withSchema(shard) : written.withRows(shard);
      more.requireCommittable(mode, atomic, services.commits().obstacle());
      commit.willWrite(connection);
      written = more;
      if (access == Access.SCHEMA
          || footprint.lanes() == Lanes.ALL
          || (footprint.locksRows() && footprint.hasDependents())) {
        use.heldParents.clear();
      }
      use.writes++;
      use.lanes |= footprint.lanes();
    }
  }

  private boolean isSerializable(ShardConnection any) throws SQLException {
    return services.backend().locksRows() && isolation(any) == Isolation.SERIALIZABLE;
  }

  /** Has a shard join, if it has not, for the sake of a snapshot or a setting. */
  void reserve(ShardConnection connection) throws SQLException {
    if (connections().contains(connection)) {
      participants.catchUp(connection);
    } else {
      locks.beforeUse(Access.READ);
      join(connection);
      use.idle.set(connection.shard());
      locks.afterJoin(connection, Access.READ, true, Footprint.NONE, -1);
    }
  }

  /** Lets go of the shards that have joined and were never used. Never fails. */
  void dropUnused() {
    if (!use.idle.isEmpty()) {
      List.copyOf(connections()).stream()
          .filter(each -> use.idle.get(each.shard()))
          .forEach(this::drop);
    }
  }

  /**
   * Goes on without a connection that has nothing to lose. An open result keeps it in its
   * transaction.
   */
  void letGo(ShardConnection connection) {
    if (!connection.isShared()) {
      drop(connection);
      return;
    }
    connection.markDirty();
    connections().remove(connection);
  }

  private void drop(ShardConnection connection) {
    rollBack(connection);
    leave(connection);
    connections().remove(connection);
    use.idle.clear(connection.shard());
  }

  /** Whether a shard's part is gone with its connection. */
  boolean hasLostShard() {
    for (ShardConnection connection : connections()) {
      if (connection.isBroken() && !use.idle.get(connection.shard())) {
        return true;
      }
    }
    return false;
  }

  private void join(ShardConnection connection) throws SQLException {
    sentOptions |= !options().isEmpty();
    try {
      participants.join(connection, commit);
    } catch (SQLException e) {
      rollBack(connection);
      leave(connection);
      throw e;
    }
  }

  /** Sends a setting to the shards that have joined, and keeps it for the others. */
  void set(LocalSetting setting) throws SQLException {
    // It may change a lock timeout, so Sherd's own bound comes off first.
    locks.liftBounds();
    for (ShardConnection connection : connections()) {
      participants.catchUp(connection);
      connection.execute(connection.scoped(setting.sql()));
    }
    participants.settings().add(setting);
  }

  /** The settings that outlast it if it commits. */
  List<Setting> lastingSettings() {
    List<Setting> lasting = new ArrayList<>();
    for (LocalSetting setting : participants.settings()) {
      if (setting instanceof LocalSetting.Variable variable && variable.lasting() != null) {
        lasting.add(variable.lasting());
      }
    }
    return lasting;
  }

  void countWrite() {
    writes++;
  }

  long writes() {
    return writes;
  }

  WrittenShards written() {
    return written;
  }

  /** Later writes were never sent, so their shards do not count as written. */
  void forgetWritesSince(WrittenShards earlier) {
    written = earlier;
  }

  /** Returns the catalog changes that the savepoint had. */
  CatalogOverlay rollbackTo(int position) throws SQLException {
    use.readTables.clear();
    use.heldParents.clear();
    locks.rolledBackToSavepoint();
    commit.rolledBackToSavepoint();
    Participants.Savepoint savepoint = participants.rollbackTo(position);
    written = savepoint.written();
    return savepoint.overlay();
  }

  /** Whether some shard's part did not survive the error. */
  boolean wasEndedBy(SQLException error) {
    return hasLostShard()
        || connections().stream()
            .filter(connection -> !use.idle.get(connection.shard()))
            .anyMatch(connection -> services.rules().wasRolledBack(connection.connection(), error));
  }

  Commit protocol() {
    return commit;
  }

  /** Commits. After a failure the caller must {@link #end} it all the same. */
  void commit() throws SQLException {
    if (connections().size() > 1) {
      // The first to join may have to decide the commit, even if it was never used.
      use.idle.clear(connections().iterator().next().shard());
      dropUnused();
    }
    List<ShardConnection> all = new ArrayList<>(connections());
    all.sort(Comparator.comparingInt(ShardConnection::shard));
    try {
      beforeCommit(all);
      new Committer(services, commit, written, use, connections()).run(atomic);
    } catch (SQLException e) {
      // A shard that was prepared or has committed keeps the transaction's SETs.
      if (!lastingSettings().isEmpty()) {
        all.forEach(ShardConnection::markDirty);
      }
      throw e;
    } finally {
      for (ShardConnection connection : all) {
        if (!connections().contains(connection)) {
          leave(connection);
        }
      }
    }
  }

  private void beforeCommit(List<ShardConnection> all) throws SQLException {
    // A query may have written through a function. Only shard 0 has tables that one can name.
    if (!all.isEmpty()
        && all.get(0).shard() == 0
        && !all.get(0).isReplica()
        && use.used.get(0)
        && use.calledUserCode
        && atomic
        && commit.mindsUnseenWrites()) {
      written = written.withRows(0);
    }
    for (ShardConnection connection : all) {
      if (written.rows().get(connection.shard()) && services.rules().commitsWaitForLocks()) {
        locks.beforeCommit(connection);
      }
    }
    noteUnseenActs();
    // Files are serializable, so two readers must not see two commits in opposite orders.
    use.needsGates |= !services.backend().locksRows() && scope != Scope.ONE_SHARD_STATEMENT;
    if (use.used.cardinality() > 1 && !all.isEmpty() && isSerializable(all.get(0))) {
      List<ShardConnection> used = all.stream().filter(each -> use.used.get(each.shard())).toList();
      try {
        if (new Serializer(services)
            .takeTickets(used, atomic && mayWrite() && !written.rows().isEmpty())) {
          used.forEach(each -> written = written.withRows(each.shard()));
        }
      } catch (SQLException e) {
        throw Commit.failedBefore(e);
      }
    }
  }

  /** A setting or a stored function may have done more on any shard than its queries show. */
  private void noteUnseenActs() {
    if (!participants.settings().isEmpty() || use.calledUserCode) {
      connections().forEach(each -> use.acted.set(each.shard()));
    }
  }

  /** Before a rollback: spares the shards that only answered plain queries its round trip. */
  void rollBackReadersLater() {
    noteUnseenActs();
    for (ShardConnection connection : List.copyOf(connections())) {
      try {
        if (!use.acted.get(connection.shard()) && connection.endLater(false)) {
          leave(connection);
          connections().remove(connection);
        }
      } catch (SQLException e) {
        connection.discard();
      }
    }
  }

  /** Rolls back what its shards have left open. Its savepoints and settings stay. Never fails. */
  void undoShards() {
    leaveShards();
    deferredChecks.clear();
    written = WrittenShards.NONE;
    use = new ShardUse();
    snapshots = new Snapshots(services.metadata(), this);
    commit = services.commits().begin(atomic);
  }

  /** Rolls back what is left open, and gives back all that it holds. Never fails. */
  void end() {
    leaveShards();
    locks.releaseClusterLock();
  }

  private void leaveShards() {
    for (ShardConnection connection : connections()) {
      rollBack(connection);
      leave(connection);
    }
    connections().clear();
    locks.shardsLeft();
  }

  /** A connection that cannot roll back is discarded, which rolls back too. */
  private void rollBack(ShardConnection connection) {
    try {
      commit.rollback(connection);
    } catch (SQLException e) {
      connection.discard();
    }
  }

  private void leave(ShardConnection connection) {
    connection.transactionEnded();
    try {
      if (sentOptions && !connection.isBroken()) {
        connection.run(services.rules()::forgetOptions);
      }
    } catch (SQLException e) {
      connection.discard();
    }
  }
}
