package dev.sherd.internal.schema;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.change.WriteFence;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.metadata.DdlLog;
import dev.sherd.internal.metadata.LoggedChange;
import dev.sherd.internal.metadata.Schema;
import dev.sherd.internal.metadata.StepRunner;
import dev.sherd.internal.pool.SchemaLock;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Makes one change to the schema of every shard. It holds each shard's schema lock throughout, so
 * the catalog and the partitions that it plans from are the ones that it changes. There is a
 * subclass for each {@link DdlRules.Mode}.
 */
public abstract class SchemaChanger {
  private static final Duration RENAME_LOCK_TIMEOUT = Duration.ofMillis(400);
  private static final Duration ONLINE_LOCK_TIMEOUT = Duration.ofSeconds(30);

  final Session session;
  final Backend backend;
  final CatalogCache cache;
  final DdlLog log;
  final StepRunner steps;

  /** Plans the change from the catalog as it is under the locks. */
  @FunctionalInterface
  public interface Planning {
    SchemaChange plan() throws SQLException;
  }

  /** Work on a connection to each shard, in their order. */
  @FunctionalInterface
  interface LockedWork {
    void on(List<ShardConnection> connections, Catalog catalog) throws SQLException;
  }

  SchemaChanger(Session session) {
    this.session = session;
    this.backend = session.cluster().backend();
    this.cache = session.cluster().metadata().catalog();
    this.log = session.cluster().metadata().ddlLog();
    this.steps = log.steps();
  }

  public static SchemaChanger of(Session session) {
    return switch (session.cluster().backend().ddl().mode()) {
      case FILE_TRANSACTION -> new TransactionalChanger.OnFiles(session);
      case SERVER_TRANSACTION -> new TransactionalChanger(session);
      case AUTO_COMMIT -> new AutoCommitChanger(session);
    };
  }

  public abstract void change(Planning planning) throws SQLException;

  /** Whether a rollback takes a {@link #change} back. */
  public abstract boolean isTransactional();

  /** Ends the session's transaction, if the backend would do so before DDL. */
  public void commitImplicitly() throws SQLException {}

  /** Creates a table and fills it, or leaves no table. Returns the number of rows. */
  abstract long createAndFill(SqlTask create, SqlWork<Long> fill, SqlTask drop) throws SQLException;

  /** Whether these steps can wait in a transaction until the change is decided. */
  abstract boolean fitInTransaction(List<Step> wanted);

  /**
   * Makes a change of a move, while others use its tables. It locks one table at a time, since
   * locking all would deadlock with nearly any transaction of several shards.
   *
   * <p>The first steps are renames, one for each step of the undo. They wait only briefly. Ordinary
   * DDL is first tried on shard 0's stand-in, but DDL that a move generates skips that test.
   */
  public void changeOnline(Planning planning) throws SQLException {
    withSessionLocks(
        (connections, catalog) -> {
          SchemaChange.Effects effects = planning.plan().rest().effects();
          LoggedChange logged =
              new LoggedChange(catalog.version() + 1, true, effects, List.of(), true);
          List<Step> left = decideOnline(logged, connections);
          try {
            for (ShardConnection connection : connections) {
              connection.autoCommit();
            }
            steps.runInOrder(left, connections, false);
            steps.writeCatalog(logged, connections);
          } catch (SQLException e) {
            connections.forEach(ShardConnection::discard);
            throw unfinished(e);
          }
          publish(catalog.with(effects.entries()), connections.get(0), false);
        });
  }

  /**
   * Runs every step that can be undone, and records the change as decided if they pass. It leaves a
   * transaction open on each shard, for the caller to commit. Returns the steps still to be run.
   */
  private List<Step> decideOnline(LoggedChange logged, List<ShardConnection> connections)
      throws SQLException {
    List<Step> all = logged.effects().steps();
    int renames = logged.effects().undo().size();
    List<Step> rest = all.subList(renames, all.size());
    boolean inTransaction = fitInTransaction(rest);
    log.write(connections.get(0), logged.undecided());
    try {
      setLockTimeout(connections, RENAME_LOCK_TIMEOUT);
      steps.runEach(all.subList(0, renames), connections, false);
      for (ShardConnection connection : connections) {
        connection.begin();
      }
      steps.runInOrder(inTransaction ? rest : List.of(), connections, false);
      setLockTimeout(connections, ONLINE_LOCK_TIMEOUT);
      log.write(connections.get(0), logged);
      return inTransaction ? List.of() : rest;
    } catch (SQLException e) {
      connections.forEach(ShardConnection::rollback);
      try {
        setLockTimeout(connections, ONLINE_LOCK_TIMEOUT);
        log.undo(logged, connections);
      } catch (SQLException leftToRecovery) {
        // The rollback may have taken back a timeout that the pool believes to be set.
        connections.forEach(ShardConnection::discard);
        e.addSuppressed(leftToRecovery);
      }
      throw e;
    }
  }

  private void setLockTimeout(List<ShardConnection> connections, Duration timeout)
      throws SQLException {
    for (ShardConnection connection : connections) {
      connection.apply(backend.sessions().lockTimeout(timeout));
    }
  }

  /** Runs work under schema locks that outlast commits, after finishing any earlier change. */
  void withSessionLocks(LockedWork work) throws SQLException {
    List<Undo> locks = new ArrayList<>();
    try {
      List<ShardConnection> connections = new ArrayList<>();
      for (int shard : cache.shards()) {
        ShardConnection connection = session.peek(shard);
        connections.add(connection);
        locks.add(SchemaLock.hold(connection));
        session.cluster().metadata().writeTimes().note(shard);
        for (Setting setting : backend.sessions().forBookkeeping()) {
          locks.add(connection.hold(setting::hold));
        }
      }
      log.finish(connections);
      work.on(connections, latestCatalog(connections));
    } finally {
      locks.forEach(Jdbc::discard);
    }
  }

  /** Fails if a shard has come or gone since these were locked. */
  Catalog latestCatalog(List<ShardConnection> connections) throws SQLException {
    Catalog catalog = log.catchUp(connections.get(0));
    int[] locked = connections.stream().mapToInt(ShardConnection::shard).toArray();
    if (!Arrays.equals(locked, catalog.ring().shards())) {
      throw new StaleCatalogException();
    }
    return catalog;
  }

  /** Tries the statement on shard 0's stand-in, and plans the rest from the result. */
  static SchemaChange.Effects tryOnStandIn(SchemaChange change, ShardConnection first)
      throws SQLException {
    // A statement may end with a comment.
    for (String sql :
        first.pipelines() && !change.trial().isEmpty()
            ? List.of(String.join("\n; ", change.trial()))
            : change.trial()) {
      first.execute(sql);
    }
    return change.rest().effects();
  }

  void publish(Catalog after, ShardConnection first, boolean outlastLease) throws SQLException {
    log.clear(first);
    cache.publishOwn(new Schema(after), outlastLease);
  }

  static SQLException unfinished(SQLException cause) {
    return SqlState.COMMIT_UNKNOWN.error(
        "The schema change has reached only some shards. It is recorded, and the next DDL or"
            + " connection will finish it. "
            + cause.getMessage(),
        cause);
  }

  /**
   * Whether the change must wait until no JVM trusts the older catalog. Such a JVM could skip the
   * check of a new key, leave a routine to a shard, or take a new table's empty stand-in for the
   * plain table that it replaces.
   */
  static boolean mustOutlastLease(LoggedChange change, Catalog before, Catalog after) {
    return change.effects().entries().stream().anyMatch(Entry.Routines.class::isInstance)
        || WriteFence.needsLeaseToEnd(before, after)
        || change.effects().entries().stream()
            .anyMatch(
                entry ->
                    !(entry instanceof Entry.Vacated)
                        && !(entry instanceof Table table && !table.hasStandIn())
                        && before.entry(entry.name()) instanceof Entry.Vacated vacated
                        && vacated.passedThrough());
  }
}
