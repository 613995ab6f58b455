package dev.sherd.internal.metadata;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.FailureLog;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies schema changes to the shards, and finishes those that a crash cut off.
 *
 * <p>Where DDL is transactional, shard 0 commits first, with the change's record. A shard whose
 * catalog version is behind is then brought up from the records. Elsewhere the record is written
 * before anything happens, and every step can be repeated. Whoever works here holds the schema lock
 * of every shard, taken in order, so a living JVM's change is never mistaken for a dead one's.
 */
public final class DdlLog {
  private static final Logger LOG = LoggerFactory.getLogger(DdlLog.class);
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final ConnectionPool pool;
  private final Backend backend;
  private final Syntax syntax;
  private final MetadataTables tables;
  private final CatalogCache cache;
  private final CommitHooks commits;
  private final FailureLog unfinished = new FailureLog(DdlLog.class, "finish a schema change");
  private final FailureLog unread = new FailureLog(DdlLog.class, "look for a newer catalog");

  /** A version that every shard is known to have reached. */
  private volatile long reached;

  public DdlLog(
      ConnectionPool pool,
      Backend backend,
      Syntax syntax,
      MetadataTables tables,
      CatalogCache cache,
      CommitHooks commits) {
    this.pool = pool;
    this.backend = backend;
    this.syntax = syntax;
    this.tables = tables;
    this.cache = cache;
    this.commits = commits;
  }

  private String table() {
    return backend.storage().bookkeeping("sherd_ddl_log");
  }

  private boolean transactional() {
    return backend.has(Backend.Trait.TRANSACTIONAL_DDL);
  }

  public void write(ShardConnection first, LoggedChange change) throws SQLException {
    first.run(
        connection -> {
          if (Jdbc.update(
                  connection,
                  "UPDATE " + table() + " SET definition = ? WHERE version = ?",
                  change.stored(),
                  change.version())
              == 0) {
            Jdbc.update(
                connection,
                "INSERT INTO " + table() + " VALUES (?, ?)",
                change.version(),
                change.stored());
          }
        });
  }

  /** Call it only when every shard is known to have committed every recorded change. */
  public void clear(ShardConnection first) throws SQLException {
    first.execute("DELETE FROM " + table());
  }

  private List<LoggedChange> read(ShardConnection first) throws SQLException {
    return first.call(
        connection ->
            Jdbc.list(
                connection,
                row -> LoggedChange.fromStored(row.getLong(1), row.getString(2)),
                "SELECT version, definition FROM " + table() + " ORDER BY version"));
  }

  /** The change whose steps a server shows in part, because it is under way or was cut off. */
  public @Nullable LoggedChange pending() throws SQLException {
    if (!isServer()) {
      return null;
    }
    return pool.use(
            0,
            first -> {
              List<LoggedChange> changes = read(first);
              long version = changes.isEmpty() ? 0 : tables.versions(first).catalog();
              return changes.stream().filter(change -> change.version() > version).findFirst();
            })
        .orElse(null);
  }

  private boolean isServer() {
    return backend.has(Backend.Trait.SERVER);
  }

  /**
   * Also takes over a newer catalog, so that an idle JVM hears of new shards and of unfinished
   * work.
   */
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
    return cache.schema().catalog();
  }

  /** Finishes what is unfinished, unless a shard is busy or down; then the next caller will. */
  public void recover() {
    unfinished.attempt(
        () -> {
          if (isBehind()) {
            recoverLocked();
          }
        });
  }

  private boolean isBehind() throws SQLException {
    long latest = pool.use(0, this::latestRecorded);
    return isBehind(latest, latest > reached ? pool.use(0, tables::versions) : null);
  }

  private long latestRecorded(ShardConnection first) throws SQLException {
    ShardSql query = ShardSql.of(0, "SELECT coalesce(max(version), 0) FROM " + table());
    return requireNonNull(first.first(query, row -> row.getLong(1)));
  }

  /**
   * Whether some shard lacks a recorded change.
   *
   * @param ofFirst shard 0's versions; null if all shards are known to have the latest
   */
  private boolean isBehind(long latest, @Nullable Versions ofFirst) throws SQLException {
    for (int shard : ofFirst == null ? new int[0] : cache.shards()) {
      Versions found = shard == 0 ? requireNonNull(ofFirst) : pool.use(shard, tables::versions);
      if (found.catalog() < latest) {
        return true;
      }
    }
    reached = Math.max(reached, latest);
    return false;
  }

  private void recoverLocked() throws SQLException {
    List<ShardConnection> links = new ArrayList<>();
    try {
      lock(0, links);
      catchUp(links.get(0));
      // Most often its own JVM has finished it meanwhile.
      if (!isBehind(latestRecorded(links.get(0)), tables.versions(links.get(0)))) {
        return;
      }
      for (int shard : cache.shards()) {
        if (shard > 0) {
          lock(shard, links);
        }
      }
      finish(links);
      for (ShardConnection link : links) {
        link.autoCommit();
        cache.refresh(link, tables.versions(link), false);
      }
    } finally {
      // Resetting a connection gives back its lock too.
      links.forEach(ShardConnection::markDirty);
      links.forEach(ShardConnection::close);
    }
  }

  private void lock(int shard, List<ShardConnection> links) throws SQLException {
    commits.catchUp(shard);
    ShardConnection link = pool.borrow(shard, pool.patient(PATIENCE));
    links.add(link);
    if (!isServer()) {
      link.begin();
    }
    link.run(backend.storage()::holdSchema);
    commits.requireCurrent(link);
  }

  /**
   * Brings every shard up to the recorded changes.
   *
   * @param links one for each shard, holding its schema lock
   * @return whether there was anything to do
   */
  public boolean finish(List<ShardConnection> links) throws SQLException {
    boolean worked = false;
    for (LoggedChange change : read(links.get(0))) {
      List<ShardConnection> behind = new ArrayList<>();
      for (ShardConnection link : links) {
        if (tables.versions(link).catalog() < change.version()) {
          behind.add(link);
        }
      }
      worked |= !behind.isEmpty();
      if (!behind.isEmpty()) {
        LOG.info("Finishing the schema change to version {}, which was cut off.", change.version());
        finish(change, links, behind);
      }
    }
    return worked;
  }

  private void finish(
      LoggedChange change, List<ShardConnection> links, List<ShardConnection> behind)
      throws SQLException {
    if (change.stepwise() && isServer() && links.get(0).inTransaction()) {
      throw new StaleCatalogException("A move of rows was cut off, and must be finished first.");
    }
    if (!change.decided()) {
      undo(change, links);
    } else if (change.stepwise()) {
      // Once any shard has the catalog, all steps are done and rows may have changed since.
      runInOrder(behind.size() == links.size() ? change.effects().steps() : List.of(), links, true);
      record(change, behind);
    } else if (transactional() && !links.get(0).inTransaction()) {
      for (ShardConnection link : behind) {
        link.transact(
            connection -> {
              apply(change, List.of(link), false);
              return true;
            });
      }
    } else {
      try {
        apply(change, behind, !transactional());
      } catch (SQLException e) {
        if (!undoes(change, links, e)) {
          throw e;
        }
      }
    }
  }

  /**
   * Undoes a change that a shard's rows made fail, where no rollback does. Returns whether it did.
   */
  public boolean undoes(LoggedChange change, List<ShardConnection> links, SQLException failure)
      throws SQLException {
    FailureKind kind = Failure.kindOf(failure);
    if (transactional()
        || change.effects().undo().isEmpty()
        || kind.isOutage()
        || tables.versions(links.get(0)).catalog() >= change.version()) {
      return false;
    }
    write(links.get(0), change.undecided());
    undo(change, links);
    return true;
  }

  public void undo(LoggedChange change, List<ShardConnection> links) throws SQLException {
    for (ShardConnection link : links) {
      for (Step step : change.effects().undo()) {
        run(step, link, true);
      }
    }
    for (String sql : change.restore()) {
      links.get(0).execute(sql);
    }
    if (change.stepwise()) {
      // A statement that missed a table meanwhile learns from the version that it may start again.
      record(new LoggedChange(change.version(), true, SchemaChange.Effects.NONE, List.of()), links);
    }
    clear(links.get(0));
  }

  /**
   * Runs a change's steps and writes its entries. The steps that rows can make fail come first.
   *
   * @param repeated whether some of them may have run before
   */
  public void apply(LoggedChange change, List<ShardConnection> links, boolean repeated)
      throws SQLException {
    for (boolean physical : new boolean[] {true, false}) {
      for (ShardConnection link : links) {
        for (Step step : change.effects().steps()) {
          if (physical == (step.target() == Step.Target.EACH_PHYSICAL)) {
            run(step, link, repeated);
          }
        }
      }
    }
    record(change, links);
  }

  /** Runs each step on all shards before the next. Foreign keys are not checked meanwhile. */
  public void runInOrder(List<Step> steps, List<ShardConnection> links, boolean repeated)
      throws SQLException {
    List<Undo> unchecked = new ArrayList<>();
    try {
      for (ShardConnection link : steps.isEmpty() ? List.<ShardConnection>of() : links) {
        unchecked.add(link.hold(backend.cloner()::withoutForeignKeys));
      }
      for (Step step : steps) {
        for (ShardConnection link : links) {
          run(step, link, repeated);
        }
      }
    } finally {
      unchecked.forEach(Jdbc::discard);
    }
  }

  /** Writes a change's entries. */
  public void record(LoggedChange change, List<ShardConnection> links) throws SQLException {
    for (ShardConnection link : links) {
      commits.defined(link);
      together(
          link,
          connection ->
              tables.writeCatalog(connection, change.effects().entries(), change.version()));
    }
  }

  private static void together(ShardConnection link, Jdbc.Action action) throws SQLException {
    Jdbc.Call<Boolean> call =
        connection -> {
          action.on(connection);
          return true;
        };
    var unused = !link.inTransaction() ? link.transact(call) : link.call(call);
  }

  /** The rows that they change are journaled, and not their text. */
  private void write(List<String> writes, ShardConnection link) throws SQLException {
    commits.defined(link);
    together(
        link,
        connection -> {
          for (String sql : backend.cloner().together(writes)) {
            Jdbc.execute(connection, sql);
          }
        });
  }

  public void run(Step step, ShardConnection link, boolean repeated) throws SQLException {

    boolean optional = step.target() == Step.Target.OTHER_SHARDS_IF_POSSIBLE;
    if (link.shard() == 0 && (optional || step.target() == Step.Target.OTHER_SHARDS)) {
      return;
    }
    if (link.shard() > 0 && step.target() == Step.Target.FIRST_SHARD) {
      return;
    }
    if (step.target() == Step.Target.ONE_SHARD) {
      if (link.shard() == step.table()) {
        write(step.writes(), link);
      }
      return;
    }
    if (step.target() == Step.Target.EACH_PHYSICAL) {
      for (PartitionId id :
          link.call(connection -> tables.partitionsOf(connection, step.table()))) {
        run(step.sqlFor(id, syntax), link, repeated);
      }
    }
    run(step.sqlFor(null, syntax), link, repeated || optional);
  }

  /** If tolerant, it passes over what is missing or is there already. */
  public void run(String sql, ShardConnection link, boolean tolerant) throws SQLException {
    boolean guarded = tolerant && link.inTransaction() && backend.transactions().errorsAbort();
    if (guarded) {
      link.execute("SAVEPOINT sherd_step");
    }
    try {
      commits.define(link, sql);
    } catch (SQLException e) {
      FailureKind kind = Failure.kindOf(e);
      if (!tolerant
          || (kind != FailureKind.MISSING_OBJECT && kind != FailureKind.DUPLICATE_OBJECT)) {
        throw e;
      }
      if (guarded) {
        link.execute("ROLLBACK TO SAVEPOINT sherd_step");
      }
    }
  }
}
