package dev.sherd.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Applies schema changes to the shards, and finishes those that a crash cut off.
 *
 * <p>Where DDL is transactional, shard 0 commits first, with the change's record. A shard whose
 * catalog version is behind is then brought up from the records. Elsewhere the record is written
 * before anything happens, and every step can be repeated. Whoever works here holds the schema lock
 * of every shard, taken in order, so a living JVM's change is never mistaken for a dead one's.
 */
public final class SchemaLog {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaLog.class);
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final Cluster cluster;

  /** A version that every shard is known to have reached. */
  private volatile long reached;

  private volatile @Nullable String lastFailure;

  SchemaLog(Cluster cluster) {
    this.cluster = cluster;
  }

  private String table() {
    return cluster.backend().storage().bookkeeping("sherd_ddl_log");
  }

  private boolean transactional() {
    return cluster.backend().has(Backend.Trait.TRANSACTIONAL_DDL);
  }

  public void write(Link first, LoggedChange change) throws SQLException {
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
  public void clear(Link first) throws SQLException {
    first.execute("DELETE FROM " + table());
  }

  private List<LoggedChange> read(Link first) throws SQLException {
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
    return cluster
        .sides()
        .use(
            0,
            first -> {
              List<LoggedChange> changes = read(first);
              long version =
                  changes.isEmpty() ? 0 : cluster.bookkeeping().versions(first).catalog();
              return changes.stream().filter(change -> change.version() > version).findFirst();
            })
        .orElse(null);
  }

  private boolean isServer() {
    return cluster.backend().has(Backend.Trait.SERVER);
  }

  /**
   * Also takes over a newer catalog, so that an idle JVM hears of new shards and of unfinished
   * work.
   */
  void keepUp() {
    recover();
    try {
      cluster.sides().use(0, this::catchUp);
    } catch (SQLException e) {
      LOG.debug("Could not look for a newer catalog: {}", e.getMessage());
    }
  }

  /** Reads shard 0's catalog if it is newer, and returns the latest. */
  public Catalog catchUp(Link first) throws SQLException {
    cluster.view().catchUp(first, cluster.bookkeeping().versions(first));
    return cluster.view().schema().catalog();
  }

  /** Finishes what is unfinished, unless a shard is busy or down; then the next caller will. */
  public void recover() {
    try {
      if (isBehind()) {
        recoverLocked();
      }
    } catch (SQLException e) {
      // A shard that is down or busy will mend by itself. Anything else needs a person.
      boolean lasting =
          cluster.backend().classify(e) == Failure.OTHER
              && !Objects.equals(lastFailure, e.getMessage());
      lastFailure = e.getMessage();
      LOG.atLevel(lasting ? Level.WARN : Level.DEBUG)
          .log("Could not finish a schema change, and will keep trying: {}", e.getMessage());
    }
  }

  private boolean isBehind() throws SQLException {
    ShardSql query = ShardSql.of(0, "SELECT coalesce(max(version), 0) FROM " + table());
    long latest =
        cluster.sides().use(0, first -> requireNonNull(first.first(query, row -> row.getLong(1))));
    for (int shard : latest > reached ? cluster.shards() : new int[0]) {
      if (cluster.sides().use(shard, cluster.bookkeeping()::versions).catalog() < latest) {
        return true;
      }
    }
    reached = Math.max(reached, latest);
    return false;
  }

  private void recoverLocked() throws SQLException {
    List<Link> links = new ArrayList<>();
    try {
      lock(0, links);
      catchUp(links.get(0));
      // Most often its own JVM has finished it meanwhile.
      if (!isBehind()) {
        return;
      }
      for (int shard : cluster.shards()) {
        if (shard > 0) {
          lock(shard, links);
        }
      }
      finish(links);
      for (Link link : links) {
        link.setAutoCommit(true);
        cluster.view().refresh(link, cluster.bookkeeping().versions(link), false);
      }
    } finally {
      // This gives back the locks too.
      links.forEach(Link::close);
    }
  }

  private void lock(int shard, List<Link> links) throws SQLException {
    Storage storage = cluster.backend().storage();
    cluster.commits().catchUp(shard);
    Link link = cluster.connect(shard);
    links.add(link);
    link.run(connection -> Cluster.readCommitted(connection, cluster.backend()));
    link.run(connection -> storage.limitLockWait(connection, PATIENCE));
    link.setAutoCommit(isServer());
    link.run(storage::holdSchema);
    cluster.commits().requireCurrent(link);
  }

  /**
   * Brings every shard up to the recorded changes.
   *
   * @param links one for each shard, holding its schema lock
   * @return whether there was anything to do
   */
  public boolean finish(List<Link> links) throws SQLException {
    boolean worked = false;
    for (LoggedChange change : read(links.get(0))) {
      List<Link> behind = new ArrayList<>();
      for (Link link : links) {
        if (cluster.bookkeeping().versions(link).catalog() < change.version()) {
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

  private void finish(LoggedChange change, List<Link> links, List<Link> behind)
      throws SQLException {
    if (change.stepwise() && isServer() && !links.get(0).autoCommit()) {
      throw new StaleView("A move of rows was cut off, and must be finished first.");
    }
    if (!change.decided()) {
      undo(change, links);
    } else if (change.stepwise()) {
      // Once any shard has the catalog, all steps are done and rows may have changed since.
      runInOrder(behind.size() == links.size() ? change.effects().steps() : List.of(), links, true);
      record(change, behind);
    } else if (transactional() && links.get(0).autoCommit()) {
      for (Link link : behind) {
        link.inTransaction(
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
  public boolean undoes(LoggedChange change, List<Link> links, SQLException failure)
      throws SQLException {
    Failure kind = cluster.backend().classify(failure);
    if (transactional()
        || change.effects().undo().isEmpty()
        || kind == Failure.CONNECTION_LOST
        || cluster.bookkeeping().versions(links.get(0)).catalog() >= change.version()) {
      return false;
    }
    write(links.get(0), change.undecided());
    undo(change, links);
    return true;
  }

  public void undo(LoggedChange change, List<Link> links) throws SQLException {
    for (Link link : links) {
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
  public void apply(LoggedChange change, List<Link> links, boolean repeated) throws SQLException {
    for (boolean physical : new boolean[] {true, false}) {
      for (Link link : links) {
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
  public void runInOrder(List<Step> steps, List<Link> links, boolean repeated) throws SQLException {
    List<Storage.Unlock> unchecked = new ArrayList<>();
    try {
      for (Link link : steps.isEmpty() ? List.<Link>of() : links) {
        unchecked.add(link.call(cluster.backend().transplants()::withoutForeignKeys));
      }
      for (Step step : steps) {
        for (Link link : links) {
          run(step, link, repeated);
        }
      }
    } finally {
      unchecked.forEach(Jdbc::discard);
    }
  }

  /** Writes a change's entries. */
  public void record(LoggedChange change, List<Link> links) throws SQLException {
    for (Link link : links) {
      cluster.commits().defined(link);
      together(
          link,
          connection ->
              cluster
                  .bookkeeping()
                  .writeCatalog(connection, change.effects().entries(), change.version()));
    }
  }

  private static void together(Link link, Link.Action action) throws SQLException {
    Link.Call<Boolean> call =
        connection -> {
          action.on(connection);
          return true;
        };
    var unused = link.autoCommit() ? link.inTransaction(call) : link.call(call);
  }

  /** The rows that they change are journaled, and not their text. */
  private void write(List<String> writes, Link link) throws SQLException {
    cluster.commits().defined(link);
    together(
        link,
        connection -> {
          for (String sql : cluster.backend().transplants().together(writes)) {
            Jdbc.execute(connection, sql);
          }
        });
  }

  public void run(Step step, Link link, boolean repeated) throws SQLException {
    Syntax syntax = cluster.dialect().syntax();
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
          link.call(connection -> cluster.bookkeeping().partitionsOf(connection, step.table()))) {
        run(step.sqlFor(id, syntax), link, repeated);
      }
    }
    run(step.sqlFor(null, syntax), link, repeated || optional);
  }

  /** If tolerant, it passes over what is missing or is there already. */
  public void run(String sql, Link link, boolean tolerant) throws SQLException {
    boolean guarded =
        tolerant
            && !link.autoCommit()
            && cluster.backend().has(Backend.Trait.ERROR_ABORTS_TRANSACTION);
    if (guarded) {
      link.execute("SAVEPOINT sherd_step");
    }
    try {
      cluster.commits().define(link, sql);
    } catch (SQLException e) {
      Failure kind = cluster.backend().classify(e);
      if (!tolerant || (kind != Failure.MISSING_OBJECT && kind != Failure.DUPLICATE_OBJECT)) {
        throw e;
      }
      if (guarded) {
        link.execute("ROLLBACK TO SAVEPOINT sherd_step");
      }
    }
  }
}
