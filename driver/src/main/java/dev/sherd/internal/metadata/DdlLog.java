package dev.sherd.internal.metadata;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureLog;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.metadata.MetadataTables.Write;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.SchemaLock;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Shard 0's record of schema changes, from which any JVM finishes one that a crash cut off.
 *
 * <p>Where DDL is transactional, shard 0 commits first, with the change's record. A shard whose
 * catalog version is behind is then brought up from the records. Elsewhere the record is written
 * before anything happens, and every step can be repeated. Whoever works here holds the schema lock
 * of every shard, taken in order, so a living JVM's change is never mistaken for a dead one's.
 */
public final class DdlLog {
  private static final Logger LOG = LoggerFactory.getLogger(DdlLog.class);
  private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(2);

  private final ConnectionPool pool;
  private final CatalogCache cache;
  private final StepRunner steps;
  private final MetadataTables tables;
  private final String table;
  private final Recovery recovery;
  private final FailureLog unfinished = new FailureLog(DdlLog.class, "finish a schema change");
  private final FailureLog unread = new FailureLog(DdlLog.class, "look for a newer catalog");

  /** A version that every shard is known to have reached. */
  private volatile long reached;

  /**
   * A version that this JVM has committed. A shard that lacks it yet will have it by the time that
   * its schema lock is free.
   */
  private volatile long committed;

  public DdlLog(ConnectionPool pool, CatalogCache cache, StepRunner steps) {
    this.pool = pool;
    this.cache = cache;
    this.steps = steps;
    this.tables = steps.tables();
    this.table = steps.backend().storage().internalTable("sherd_ddl_log");
    this.recovery =
        switch (steps.backend().ddl().mode()) {
          case FILE_TRANSACTION -> new OnFiles();
          case SERVER_TRANSACTION -> new Recovery();
          case AUTO_COMMIT -> new WithoutTransactions();
        };
  }

  /** The part of recovery that depends on the backend. This one is for transactional servers. */
  private class Recovery {
    Undo lock(ShardConnection connection) throws SQLException {
      return SchemaLock.hold(connection);
    }

    Optional<LoggedChange> pending() throws SQLException {
      return pool.use(
          0,
          first -> {
            List<LoggedChange> changes = read(first, 0);
            long version = changes.isEmpty() ? 0 : tables.versions(first).catalog();
            return changes.stream().filter(change -> change.version() > version).findFirst();
          });
    }

    void redo(LoggedChange change, List<ShardConnection> all, List<ShardConnection> behind)
        throws SQLException {
      for (ShardConnection connection : behind) {
        StepRunner.atomically(connection, () -> steps.apply(change, List.of(connection), false));
      }
    }
  }

  private final class OnFiles extends Recovery {
    @Override
    Undo lock(ShardConnection connection) throws SQLException {
      connection.begin();
      return super.lock(connection);
    }

    /** A file shows all of a change or none. */
    @Override
    Optional<LoggedChange> pending() {
      return Optional.empty();
    }
  }

  private final class WithoutTransactions extends Recovery {
    @Override
    void redo(LoggedChange change, List<ShardConnection> all, List<ShardConnection> behind)
        throws SQLException {
      try {
        steps.apply(change, behind, true);
      } catch (SQLException e) {
        if (!undoAfter(e, change, all)) {
          throw e;
        }
      }
    }
  }

  public StepRunner steps() {
    return steps;
  }

  /**
   * Records a new change.
   *
   * @param clears whether to {@link #clear} the log first
   */
  public void add(ShardConnection first, LoggedChange change, boolean clears) throws SQLException {
    Write insert =
        new Write(
            "INSERT INTO " + table + " VALUES (?, ?)", List.of(change.version(), change.stored()));
    MetadataTables.writeAll(first, clears ? List.of(clearing(), insert) : List.of(insert));
  }

  /** Records a change, in place of any record of the same version. */
  public void write(ShardConnection first, LoggedChange change) throws SQLException {
    String update = "UPDATE " + table + " SET definition = ? WHERE version = ?";
    if (MetadataTables.call(
            first, connection -> Jdbc.update(connection, update, change.stored(), change.version()))
        == 0) {
      add(first, change, false);
    }
  }

  /** Call it when a transaction that changed the schema has committed. */
  public void noteCommit(long version) {
    committed = version;
  }

  /** Call it only when every shard is known to have committed every recorded change. */
  public void clear(ShardConnection first) throws SQLException {
    MetadataTables.writeAll(first, List.of(clearing()));
  }

  private Write clearing() {
    return new Write("DELETE FROM " + table, List.of());
  }

  private List<LoggedChange> read(ShardConnection first, long after) throws SQLException {
    String sql = "SELECT version, definition FROM " + table + " WHERE version > ? ORDER BY version";
    return MetadataTables.call(
        first, connection -> Jdbc.list(connection, LoggedChange::read, sql, after));
  }

  /** The change whose steps a server shows in part, because it is under way or was cut off. */
  public @Nullable LoggedChange pending() throws SQLException {
    return recovery.pending().orElse(null);
  }

  /** Reads the catalog and recovers, so that even an idle JVM learns of new shards and jobs. */
  public void keepUp() {
    if (unread.attempt(this::latestCatalog)) {
      recover();
    }
  }

  /** Shard 0's catalog, as it is now. */
  public Catalog latestCatalog() throws SQLException {
    return pool.use(0, this::catchUp);
  }

  /** Reads shard 0's catalog if it is newer, and returns the latest. */
  public Catalog catchUp(ShardConnection first) throws SQLException {
    cache.catchUp(first, tables.versions(first));
    return cache.latest();
  }

  /** Finishes what is unfinished, unless a shard is busy or down; then the next caller will. */
  public void recover() {
    unfinished.attempt(
        () -> {
          long latest = pool.use(0, this::latestRecorded);
          if (latest > reached && isBehind(latest, pool.use(0, tables::versions))) {
            recoverLocked();
          }
        });
  }

  /** Whether a caller that is about to take every shard's schema lock should {@link #recover}. */
  public boolean mayBeUnfinished(ShardConnection first) throws SQLException {
    return latestRecorded(first) > Math.max(reached, committed);
  }

  private long latestRecorded(ShardConnection first) throws SQLException {
    ShardSql query = ShardSql.of(0, "SELECT coalesce(max(version), 0) FROM " + table);
    return requireNonNull(first.first(query, row -> row.getLong(1)));
  }

  /** Whether some shard lacks a recorded change. It borrows no connection to shard 0. */
  private boolean isBehind(long latest, Versions ofFirst) throws SQLException {
    for (int shard : cache.shards()) {
      if ((shard == 0 ? ofFirst : pool.use(shard, tables::versions)).catalog() < latest) {
        return true;
      }
    }
    reached = Math.max(reached, latest);
    return false;
  }

  private void recoverLocked() throws SQLException {
    // Finishing a commit borrows connections and writes, so it comes before any lock is taken.
    for (int shard : cache.shards()) {
      steps.commits().catchUp(shard);
    }
    List<ShardConnection> connections = new ArrayList<>();
    List<Undo> locks = new ArrayList<>();
    try {
      ShardConnection first = lock(0, connections, locks);
      catchUp(first);
      // Usually the JVM that began the change has finished it while this one waited for the lock.
      if (!isBehind(latestRecorded(first), tables.versions(first))) {
        return;
      }
      for (int shard : cache.shards()) {
        if (shard > 0) {
          lock(shard, connections, locks);
        }
      }
      finish(connections);
      for (ShardConnection connection : connections) {
        connection.autoCommit();
        cache.refresh(connection, tables.versions(connection), false);
      }
    } finally {
      locks.forEach(Jdbc::discard);
      // The steps may have changed their settings.
      connections.forEach(ShardConnection::markDirty);
      connections.forEach(ShardConnection::close);
    }
  }

  private ShardConnection lock(int shard, List<ShardConnection> connections, List<Undo> locks)
      throws SQLException {
    ShardConnection connection = pool.borrow(shard, pool.patient(LOCK_TIMEOUT));
    connections.add(connection);
    locks.add(recovery.lock(connection));
    steps.commits().requireCurrent(connection);
    return connection;
  }

  /**
   * Brings every shard up to the recorded changes.
   *
   * @param connections one for each shard, holding its schema lock
   * @return whether there was anything to do
   */
  public boolean finish(List<ShardConnection> connections) throws SQLException {
    boolean worked = false;
    for (LoggedChange change : read(connections.get(0), Math.max(reached, committed))) {
      List<ShardConnection> behind = new ArrayList<>();
      for (ShardConnection connection : connections) {
        if (tables.versions(connection).catalog() < change.version()) {
          behind.add(connection);
        }
      }
      if (!behind.isEmpty()) {
        LOG.info("Finishing the schema change to version {}, which was cut off.", change.version());
        finish(change, connections, behind);
        worked = true;
      }
    }
    return worked;
  }

  private void finish(LoggedChange change, List<ShardConnection> all, List<ShardConnection> behind)
      throws SQLException {
    if (change.stepwise() && all.get(0).inTransaction()) {
      throw new StaleCatalogException("A move of rows was cut off, and must be finished first.");
    }
    if (!change.decided()) {
      undo(change, all);
    } else if (change.stepwise()) {
      // Once any shard has the catalog, all steps are done and rows may have changed since.
      steps.runInOrder(
          behind.size() == all.size() ? change.effects().steps() : List.of(), all, true);
      steps.writeCatalog(change, behind);
    } else {
      recovery.redo(change, all, behind);
    }
  }

  /** Undoes a change that failed outside a transaction, if it still can. Returns whether it did. */
  public boolean undoAfter(
      SQLException failure, LoggedChange change, List<ShardConnection> connections)
      throws SQLException {
    if (change.effects().undo().isEmpty()
        || Failure.kindOf(failure).isOutage()
        || tables.versions(connections.get(0)).catalog() >= change.version()) {
      return false;
    }
    write(connections.get(0), change.undecided());
    undo(change, connections);
    return true;
  }

  public void undo(LoggedChange change, List<ShardConnection> connections) throws SQLException {
    for (ShardConnection connection : connections) {
      steps.runEach(change.effects().undo(), List.of(connection), true);
    }
    ShardConnection first = connections.get(0);
    try {
      for (String sql : change.restore()) {
        first.execute(sql);
      }
    } catch (SQLException e) {
      // These statements switch foreign key checks off, and only the last switches them on again.
      first.discard();
      throw e;
    }
    if (change.stepwise()) {
      // A statement that missed a renamed table starts again only if it sees a newer version.
      steps.writeCatalog(
          new LoggedChange(change.version(), true, SchemaChange.Effects.NONE, List.of()),
          connections);
    }
    clear(first);
  }
}
