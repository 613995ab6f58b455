package dev.sherd.internal.transaction;

import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.commit.Commit;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.metadata.CatalogOverlay;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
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
  private boolean calledUserCode;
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

  boolean isReadOnly() {
    return defaults.readOnly();
  }

  /** Whether an access of this kind is sure to leave it with one written shard at most. */
  boolean writesOneShard(Access access) {
    return scope == Scope.ONE_SHARD_STATEMENT
        || (mode == Options.CommitMode.SINGLE_SHARD && access != Access.SCHEMA);
  }

  TransactionOptions options() {
    TransactionOptions options = TransactionOptions.NONE;
    for (LocalSetting setting : participants.settings()) {
      options =
          setting instanceof LocalSetting.Options more ? options.and(more.options()) : options;
    }
    return options;
  }

  Isolation isolation(ShardConnection any) throws SQLException {
    Isolation own = options().isolation();
    return own != null ? own : defaults.isolation(any);
  }

  /** Makes a connection ready for a statement. See {@link TransactionManager#enlist}. */
  void enlist(ShardConnection connection, Access access, Footprint footprint, int highestShard)
      throws SQLException {
    boolean joins = !connections().contains(connection);
    calledUserCode |= footprint.callsUserCode();
    locks.beforeUse(connection, access, joins);
    if (joins) {
      join(connection);
    } else {
      participants.catchUp(connection);
    }
    boolean takesLocks = access.writes() || footprint.locksRows();
    locks.afterJoin(connection, access, joins, footprint, takesLocks ? highestShard : -1);
    if (access.writes()) {
      WrittenShards more =
          access == Access.SCHEMA
              ? written.withSchema(connection.shard())
              : written.withRows(connection.shard());
      more.requireCommittable(mode, atomic, services.commits().obstacle());
      commit.willWrite(connection);
      written = more;
    }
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
      connection.execute(setting.sql());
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
    locks.rolledBackToSavepoint();
    commit.rolledBackToSavepoint();
    Participants.Savepoint savepoint = participants.rollbackTo(position);
    written = savepoint.written();
    return savepoint.overlay();
  }

  /** Whether some shard's part did not survive the error. */
  boolean wasEndedBy(SQLException error) {
    return connections().stream()
        .anyMatch(
            connection ->
                connection.isBroken()
                    || services.rules().wasRolledBack(connection.connection(), error));
  }

  /** Commits. After a failure the caller must {@link #end} it all the same. */
  void commit() throws SQLException {
    List<ShardConnection> all = List.copyOf(connections());
    for (ShardConnection connection : all) {
      // A query may have written through a function. Only shard 0 has tables that one can name.
      if (connection.shard() == 0 && calledUserCode && atomic && commit.mindsUnseenWrites()) {
        written = written.withRows(0);
      }
      if (written.rows().get(connection.shard())
          && (!atomic || written.rows().cardinality() == 1)
          && services.rules().commitsWaitForLocks()) {
        locks.beforeCommit(connection);
      }
    }
    try {
      new Committer(services, commit, written, connections()).run(atomic);
    } catch (SQLException e) {
      // A shard that was prepared or has committed keeps the transaction's SETs.
      if (!lastingSettings().isEmpty()) {
        all.forEach(ShardConnection::markDirty);
      }
      throw e;
    } finally {
      all.stream().filter(connection -> !connections().contains(connection)).forEach(this::leave);
    }
  }

  /** Rolls back what its shards have left open. Its savepoints and settings stay. Never fails. */
  void undoShards() {
    leaveShards();
    deferredChecks.clear();
    written = WrittenShards.NONE;
    calledUserCode = false;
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
