package dev.sherd.internal.commit.redo;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.commit.Commit;
import dev.sherd.internal.commit.CommitProtocol;
import dev.sherd.internal.commit.Gates;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.metadata.SchemaLocks;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.SessionState;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Limits;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Atomic commit on SQLite files, and its recovery. */
public final class RedoProtocol implements CommitProtocol {
  private static final Logger LOG = LoggerFactory.getLogger(RedoProtocol.class);

  /** A record holds rows that were committed, so no constraint may reject them now. */
  private static final SessionState REPLAYING =
      SessionState.DEFAULT
          .with(Setting.ofSql("replay", "PRAGMA foreign_keys = OFF"))
          .with(Setting.ofSql("replay checks", "PRAGMA ignore_check_constraints = ON"));

  private final ConnectionPool pool;
  private final Backend backend;
  private final Dialect dialect;
  private final Workers workers;
  private final CatalogCache cache;
  private final SchemaLocks locks;
  private final Flags flags;
  private final FileGates gates;
  private final Set<Integer> holders = ConcurrentHashMap.newKeySet();

  /** The connections whose transactions keep a journal. */
  private final Set<ShardConnection> journaled = ConcurrentHashMap.newKeySet();

  public RedoProtocol(
      ConnectionPool pool,
      Backend backend,
      Dialect dialect,
      Workers workers,
      Options options,
      CatalogCache cache)
      throws SQLException {
    this.pool = pool;
    this.backend = backend;
    this.dialect = dialect;
    this.workers = workers;
    this.cache = cache;
    this.locks = new SchemaLocks(pool, backend.storage(), this);
    this.flags = new Flags(requireNonNull(backend.commitFlags()), Limits.SHARDS);
    this.gates =
        new FileGates(
            this,
            cache,
            requireNonNull(backend.writerLock()),
            options.commit() != Options.CommitMode.SEQUENTIAL);
  }

  @Override
  public Gates gates() {
    return gates;
  }

  /** Gives a new shard what the protocol needs. Sherd's other tables must be there. */
  public static void createTables(Connection connection, int shard) throws SQLException {
    Records.create(connection);
    for (String sql : shard == 0 ? List.<String>of() : Triggers.toUpdate(connection)) {
      Jdbc.execute(connection, sql);
    }
  }

  @Override
  public Commit begin(boolean atomic) {
    return new RedoCommit(this, backend.transactions(), workers, atomic);
  }

  Dialect dialect() {
    return dialect;
  }

  Flags flags() {
    return flags;
  }

  Set<ShardConnection> journaled() {
    return journaled;
  }

  void holds(int shard) {
    holders.add(shard);
  }

  /** The flags are lost in a power cut, or left out of a backup, so the records are read. */
  @Override
  public void start() throws SQLException {
    for (int holder : cache.shards()) {
      for (Map.Entry<Integer, Long> record : held(holder).entrySet()) {
        int shard = record.getKey();
        Flags.Pending commit = new Flags.Pending(record.getValue(), holder, true);
        Flags.Pending flagged = flags.get(shard);
        // A later commit may have replaced both record and mark, so the record is read again.
        if (cache.ring().has(shard)
            && (flagged == null || flagged.id() != commit.id())
            && !isApplied(shard, commit)
            && record.getValue().equals(held(holder).get(shard))) {
          finish(shard, commit);
        }
      }
    }
    for (int shard : cache.shards()) {
      catchUp(shard);
    }
  }

  private Map<Integer, Long> held(int holder) throws SQLException {
    return pool.use(holder, Records::held);
  }

  private boolean isApplied(int shard, Flags.Pending commit) throws SQLException {
    return pool.use(
        shard, connection -> Records.isApplied(connection, commit.holder(), commit.id()));
  }

  /** A commit that is under way holds the shard's write lock, and a reader does not wait for it. */
  @Override
  public void catchUp(int shard) throws SQLException {
    Flags.Pending commit = flags.get(shard);
    if (commit != null && !commit.abandoned()) {
      // Under the lock, requireCurrent clears the flag or marks it as abandoned.
      var unused = isUnlocked(shard);
      commit = flags.get(shard);
    }
    if (commit != null && commit.abandoned()) {
      finish(shard, commit);
    }
  }

  /** Whether the shard's write lock is free, which shows that no commit is under way there. */
  boolean isUnlocked(int shard) throws SQLException {
    try {
      return locks.holding(shard, Duration.ZERO, connection -> true);
    } catch (SQLException e) {
      FailureKind kind = Failure.kindOf(e);
      if (!kind.isContention() && kind != FailureKind.READ_ONLY) {
        throw e;
      }
      return kind == FailureKind.STALE_CATALOG;
    }
  }

  /** Whether the commit that a shard is flagged for has passed its commit point. */
  boolean isDecided(int shard, Flags.Pending commit) throws SQLException {
    return Long.valueOf(commit.id()).equals(held(commit.holder()).get(shard));
  }

  @Override
  public void catchUpAll() throws SQLException {
    for (int shard : cache.shards()) {
      Flags.Pending commit = flags.get(shard);
      if (commit != null) {
        finish(shard, commit);
      }
    }
  }

  @Override
  public boolean mayFallBehind(int shard) {
    return shard > 0;
  }

  @Override
  public void requireCurrent(ShardConnection connection) throws SQLException {
    Flags.Pending commit = flags.get(connection.shard());
    if (commit == null) {
      return;
    }
    if (!Records.isApplied(connection, commit.holder(), commit.id())) {
      flags.abandon(connection.shard(), commit);
      throw new StaleCatalogException(
          "Another connection's commit was cut off, and shard "
              + connection.shard()
              + " must finish it first.");
    }
    flags.clear(connection.shard(), commit);
  }

  /**
   * Replays a commit if its holder has it. Getting the shard's write lock proves that the commit's
   * own transaction is over, since that holds the lock until the holder has committed.
   *
   * @return whether the shard has the commit now
   */
  boolean finish(int shard, Flags.Pending commit) throws SQLException {
    boolean applied;
    try (ShardConnection connection = pool.borrow(shard, REPLAYING)) {
      connection.markDirty();
      applied =
          connection.transact(
              physical -> {
                backend.storage().lockSchema(physical);
                return Records.isApplied(connection, commit.holder(), commit.id())
                    || replay(connection, commit);
              });
    }
    flags.clear(shard, commit);
    return applied;
  }

  private boolean replay(ShardConnection connection, Flags.Pending commit) throws SQLException {
    try (ShardConnection holder = pool.borrow(commit.holder(), SessionState.DEFAULT)) {
      if (!Long.valueOf(commit.id()).equals(Records.held(holder).get(connection.shard()))) {
        Flags.Pending flagged = flags.get(connection.shard());
        // If the flag has gone, its clearer has fenced, and another writer may have the holder.
        if (flagged != null && flagged.id() == commit.id()) {
          fence(holder);
        }
        return false;
      }
      flags.abandon(connection.shard(), commit);
      Records.read(holder, commit.id(), connection.shard(), new Replay(connection)::apply);
    }
    Records.markApplied(connection, commit.holder(), commit.id());
    pool.statistics().recovered(true);
    LOG.info("Replaying on shard {} a commit that was cut off.", connection.shard());
    return true;
  }

  /**
   * A process can die with its commit in the log and not yet in the log's index. That commit would
   * appear when the index is next rebuilt, so this overwrites it with an empty one.
   */
  private static void fence(ShardConnection holder) throws SQLException {
    holder.transact(
        connection -> {
          new Journal(holder).open();
          new Journal(holder).close();
          return true;
        });
  }

  @Override
  public void define(ShardConnection connection, String sql) throws SQLException {
    if (journaled.contains(connection)) {
      new Journal(connection).freeze();
    }
    executeAndNote(connection, List.of(sql));
  }

  @Override
  public void defined(ShardConnection connection) throws SQLException {
    if (connection.shard() > 0) {
      executeAndNote(connection, connection.call(Triggers::toUpdate));
    }
  }

  @Override
  public void created(ShardConnection connection, ObjectName partition) throws SQLException {
    if (journaled.contains(connection)) {
      note(
          connection,
          connection.call(physical -> backend.storage().definition(physical, partition)));
    }
    if (connection.shard() > 0) {
      executeAndNote(
          connection, connection.call(physical -> Triggers.toCreate(physical, partition.name())));
    }
  }

  private void executeAndNote(ShardConnection connection, List<String> statements)
      throws SQLException {
    for (String sql : statements) {
      connection.execute(sql);
    }
    note(connection, statements);
  }

  private void note(ShardConnection connection, List<String> statements) throws SQLException {
    if (journaled.contains(connection) && !statements.isEmpty()) {
      new Journal(connection).define(statements);
    }
  }

  /**
   * The next commit would delete the last record too, but its rows should not linger until then.
   */
  @Override
  public void close() {
    holders.forEach(holder -> Jdbc.discard(() -> forgetIfApplied(holder)));
  }

  /** A record that has been applied stays so, and its id is never used again. */
  void forgetIfApplied(int holder) throws SQLException {
    Map<Integer, Long> records = held(holder);
    for (Map.Entry<Integer, Long> record : records.entrySet()) {
      if (!isApplied(record.getKey(), new Flags.Pending(record.getValue(), holder, false))) {
        return;
      }
    }
    locks.holding(
        holder,
        Duration.ZERO,
        connection -> {
          for (long id : Set.copyOf(records.values())) {
            Records.remove(connection, id);
          }
          return true;
        });
  }
}
