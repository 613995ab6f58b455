package dev.sherd.internal.schema;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.change.WriteFence;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.metadata.DdlLog;
import dev.sherd.internal.metadata.LoggedChange;
import dev.sherd.internal.metadata.Schema;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.CatalogView;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Runs one DDL statement. It holds every shard's schema lock throughout, so the catalog and the
 * partitions that it plans from are the ones that it changes.
 */
public final class SchemaChanger {
  private static final Duration RENAME_PATIENCE = Duration.ofMillis(400);
  private static final Duration ONLINE_PATIENCE = Duration.ofSeconds(30);

  private final Session session;
  private final ClusterServices cluster;
  private final Storage storage;
  private final DdlLog log;

  /** Plans the statement from the catalog as it is under the locks. */
  @FunctionalInterface
  public interface Planning {
    SchemaChange plan() throws SQLException;
  }

  public SchemaChanger(Session session) {
    this.session = session;
    this.cluster = session.cluster();
    this.storage = cluster.backend().storage();
    this.log = cluster.metadata().ddlLog();
  }

  public void change(Planning planning) throws SQLException {
    if (cluster.backend().has(Backend.Trait.TRANSACTIONAL_DDL)) {
      if (!session.transactions().hasJoined()) {
        log.recover();
      }
      session.atomicity().undoably(() -> inTransaction(planning, false));
      return;
    }
    // As the backend itself does before DDL.
    session.transactions().commitIfOpen();
    List<Undo> locks = new ArrayList<>();
    try {
      stepByStep(planning, locks);
    } finally {
      locks.forEach(Jdbc::discard);
    }
    session.view().note(CatalogView.Change.SCHEMA);
  }

  /**
   * Makes a change that has no trial while others use its tables. On servers it holds one table at
   * a time, since holding all would deadlock with nearly any transaction of several shards.
   *
   * <p>Its first steps are renames, one for each step of its undo. They wait only briefly.
   */
  public void changeOnline(Planning planning) throws SQLException {
    if (!cluster.backend().has(Backend.Trait.SERVER)) {
      session.atomicity().undoably(() -> inTransaction(planning, true));
      return;
    }
    List<Undo> locks = new ArrayList<>();
    try {
      List<ShardConnection> links = holdAll(locks);
      Catalog catalog = cluster.metadata().catalog().latest();
      LoggedChange logged =
          new LoggedChange(
              catalog.version() + 1, true, planning.plan().rest().effects(), List.of(), true);
      List<Step> left = tryOnline(logged, links);
      try {
        for (ShardConnection link : links) {
          link.autoCommit();
        }
        log.runInOrder(left, links, false);
        log.record(logged, links);
      } catch (SQLException e) {
        links.forEach(ShardConnection::discard);
        throw unfinished(e);
      }
      publish(logged, catalog, links, false);
    } finally {
      locks.forEach(Jdbc::discard);
    }
  }

  /**
   * Does all that can be undone, and decides the change if it passes. That includes the steps which
   * a transaction can hold; the caller commits those, shard 0 first. Returns the others.
   */
  private List<Step> tryOnline(LoggedChange logged, List<ShardConnection> links)
      throws SQLException {
    List<Step> steps = logged.effects().steps();
    List<Step> rest = steps.subList(logged.effects().undo().size(), steps.size());
    boolean held =
        cluster.backend().has(Backend.Trait.TRANSACTIONAL_DDL)
            || rest.stream().allMatch(step -> step.target() == Step.Target.ONE_SHARD);
    log.write(links.get(0), logged.undecided());
    try {
      limitWaits(links, RENAME_PATIENCE);
      for (Step step : steps.subList(0, steps.size() - rest.size())) {
        for (ShardConnection link : links) {
          log.run(step, link, false);
        }
      }
      for (ShardConnection link : links) {
        link.begin();
      }
      log.runInOrder(held ? rest : List.of(), links, false);
      limitWaits(links, ONLINE_PATIENCE);
      log.write(links.get(0), logged);
      return held ? List.of() : rest;
    } catch (SQLException e) {
      links.forEach(SchemaChanger::rollBack);
      Jdbc.discard(
          () -> {
            limitWaits(links, ONLINE_PATIENCE);
            log.undo(logged, links);
          });
      throw e;
    }
  }

  private static void rollBack(ShardConnection link) {
    try {
      link.rollback();
      link.autoCommit();
    } catch (SQLException e) {
      link.discard();
    }
  }

  private void limitWaits(List<ShardConnection> links, Duration longest) throws SQLException {
    for (ShardConnection link : links) {
      link.apply(cluster.backend().sessions().lockTimeout(longest));
    }
  }

  private List<ShardConnection> holdAll(List<Undo> locks) throws SQLException {
    List<ShardConnection> links = new ArrayList<>();
    for (int shard : cluster.metadata().catalog().shards()) {
      ShardConnection link = session.peek(shard);
      links.add(link);
      locks.add(link.hold(storage::holdSchema));
    }
    log.finish(links);
    requireAll(links, log.catchUp(links.get(0)));
    return links;
  }

  private static void requireAll(List<ShardConnection> links, Catalog catalog)
      throws StaleCatalogException {
    if (!Arrays.equals(
        links.stream().mapToInt(ShardConnection::shard).toArray(), catalog.ring().shards())) {
      throw new StaleCatalogException();
    }
  }

  private void publish(
      LoggedChange logged, Catalog before, List<ShardConnection> links, boolean outlastLease)
      throws SQLException {
    log.clear(links.get(0));

    cluster
        .metadata()
        .catalog()
        .publishOwn(new Schema(before.with(logged.effects().entries())), outlastLease);
  }

  private boolean inTransaction(Planning planning, boolean inOrder) throws SQLException {
    List<ShardConnection> links = new ArrayList<>();
    for (int shard : cluster.metadata().catalog().shards()) {
      ShardConnection link = session.connection(shard, Access.SCHEMA);
      links.add(link);
      link.run(storage::lockSchema);
    }
    CatalogView view = session.view();
    if (!view.hasOwnSchema()) {
      // Records of changes that were just finished must outlive this transaction, which may fail.
      boolean finished = log.finish(links);
      requireAll(links, log.catchUp(links.get(0)));
      if (!finished) {
        log.clear(links.get(0));
      }
    }
    Catalog catalog = view.schema().catalog();
    SchemaChange change = planning.plan();
    if (change.isNothing()) {
      return false;
    }
    LoggedChange logged =
        new LoggedChange(catalog.version() + 1, true, tried(change, links.get(0)), List.of());
    if (inOrder) {
      log.runInOrder(logged.effects().steps(), links, false);
      log.record(logged, links);
    } else {
      log.apply(logged, links, false);
      log.write(links.get(0), logged);
    }
    view.keep(
        catalog.with(logged.effects().entries()), !inOrder && mustOutlastLease(logged, catalog));

    return true;
  }

  private void stepByStep(Planning planning, List<Undo> locks) throws SQLException {
    session.transactions().requireWritable();
    List<ShardConnection> links = holdAll(locks);
    ShardConnection first = links.get(0);
    Catalog catalog = cluster.metadata().catalog().latest();
    SchemaChange change = planning.plan();
    if (change.isNothing()) {
      return;
    }
    LoggedChange undecided =
        new LoggedChange(
            catalog.version() + 1,
            false,
            SchemaChange.Effects.NONE,
            restoration(change, catalog, first));
    log.write(first, undecided);
    LoggedChange logged;
    try {
      logged =
          new LoggedChange(undecided.version(), true, tried(change, first), undecided.restore());
    } catch (SQLException e) {
      Jdbc.discard(() -> log.undo(undecided, links));
      throw e;
    }
    log.write(first, logged);
    try {
      log.apply(logged, links, false);
    } catch (SQLException e) {
      throw log.undoes(logged, links, e) ? e : unfinished(e);
    }
    publish(logged, catalog, links, mustOutlastLease(logged, catalog));
  }

  private static SQLException unfinished(SQLException cause) {
    return SqlState.COMMIT_UNKNOWN.error(
        "The schema change has reached only some shards. It is recorded, and the next DDL or"
            + " connection will finish it. "
            + cause.getMessage(),
        cause);
  }

  private static SchemaChange.Effects tried(SchemaChange change, ShardConnection first)
      throws SQLException {
    for (String sql : change.trial()) {
      first.execute(sql);
    }
    return change.rest().effects();
  }

  /**
   * A stand-in is empty, so it can be put back by making it again. A table with rows is left alone.
   */
  private List<String> restoration(SchemaChange change, Catalog catalog, ShardConnection first)
      throws SQLException {
    List<String> statements = new ArrayList<>();
    for (ObjectName name : change.standIns()) {
      Table listed = catalog.table(name);
      boolean standIn = listed != null && listed.hasStandIn();
      if (standIn || first.find(connection -> storage.describe(connection, name)) == null) {
        statements.add("DROP TABLE IF EXISTS " + name.quoted(cluster.dialect().syntax()));
      }
      if (standIn) {
        statements.addAll(first.call(connection -> storage.definition(connection, name)));
        statements.addAll(storage.guard(name));
      }
    }
    return storage.withoutForeignKeyChecks(statements);
  }

  /**
   * Another JVM's plan for the old table would silently read the new one's stand-in, or pass a new
   * key by.
   */
  private static boolean mustOutlastLease(LoggedChange change, Catalog before) {
    return WriteFence.needsLeaseToEnd(before, before.with(change.effects().entries()))
        || change.effects().entries().stream()
            .anyMatch(
                entry ->
                    !(entry instanceof Entry.Vacated)
                        && !(entry instanceof Table table && !table.hasStandIn())
                        && before.entry(entry.name()) instanceof Entry.Vacated vacated
                        && vacated.passedThrough());
  }
}
