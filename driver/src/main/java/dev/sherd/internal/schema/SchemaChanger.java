package dev.sherd.internal.schema;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.cluster.LoggedChange;
import dev.sherd.internal.cluster.Schema;
import dev.sherd.internal.cluster.SchemaLog;
import dev.sherd.internal.ddl.Fences;
import dev.sherd.internal.ddl.SchemaChange;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.session.SessionView;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs one DDL statement. It holds every shard's schema lock throughout, so the catalog and the
 * partitions that it plans from are the ones that it changes.
 */
public final class SchemaChanger {
  private final Session session;
  private final Cluster cluster;
  private final Storage storage;
  private final SchemaLog log;

  /** Plans the statement from the catalog as it is under the locks. */
  @FunctionalInterface
  public interface Planning {
    SchemaChange plan() throws SQLException;
  }

  public SchemaChanger(Session session) {
    this.session = session;
    this.cluster = session.cluster();
    this.storage = cluster.backend().storage();
    this.log = cluster.log();
  }

  public void change(Planning planning) throws SQLException {
    if (cluster.backend().has(Backend.Trait.TRANSACTIONAL_DDL)) {
      session.scopes().atomically(true, () -> inTransaction(planning));
      return;
    }
    // As the backend itself does before DDL.
    session.end(true);
    List<Storage.Unlock> locks = new ArrayList<>();
    try {
      stepByStep(planning, locks);
    } finally {
      locks.forEach(Jdbc::discard);
    }
    cluster.maintenance().runIfDue();
  }

  private boolean inTransaction(Planning planning) throws SQLException {
    List<Link> links = new ArrayList<>();
    for (int shard = 0; shard < cluster.shardCount(); shard++) {
      links.add(session.link(shard, Session.Access.SCHEMA));
      links.get(shard).run(storage::lockSchema);
    }
    SessionView view = session.view();
    if (!view.hasOwnSchema()) {
      // Records of changes that were just finished must outlive this transaction, which may fail.
      if (!log.finish(links)) {
        log.clear(links.get(0));
      }
      cluster.view().catchUp(links.get(0), cluster.bookkeeping().versions(links.get(0)));
    }
    Catalog catalog = view.schema().catalog();
    SchemaChange change = planning.plan();
    if (change.isNothing()) {
      return false;
    }
    LoggedChange logged =
        new LoggedChange(catalog.version() + 1, true, tried(change, links.get(0)), List.of());
    log.apply(logged, links, false);
    log.write(links.get(0), logged);
    view.keep(catalog.with(logged.effects().entries()), mustOutlastLease(logged, catalog));
    session.forgetStatements();
    return true;
  }

  private void stepByStep(Planning planning, List<Storage.Unlock> locks) throws SQLException {
    session.settings().requireWritable();
    List<Link> links = new ArrayList<>();
    for (int shard = 0; shard < cluster.shardCount(); shard++) {
      links.add(session.peek(shard));
      locks.add(links.get(shard).call(storage::lockSchema));
    }
    Link first = links.get(0);
    log.finish(links);
    cluster.view().catchUp(first, cluster.bookkeeping().versions(first));
    Catalog catalog = cluster.view().schema().catalog();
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
    log.clear(first);
    session.forgetStatements();
    cluster
        .view()
        .publishOwn(
            new Schema(catalog.with(logged.effects().entries())),
            mustOutlastLease(logged, catalog));
  }

  private static SQLException unfinished(SQLException cause) {
    return SqlState.COMMIT_UNKNOWN.error(
        "The schema change has reached only some shards. It is recorded, and the next DDL or"
            + " connection will finish it. "
            + cause.getMessage(),
        cause);
  }

  private static SchemaChange.Effects tried(SchemaChange change, Link first) throws SQLException {
    for (String sql : change.trial()) {
      first.execute(sql);
    }
    return change.rest().effects();
  }

  /**
   * A stand-in is empty, so it can be put back by making it again. A table with rows is left alone.
   */
  private List<String> restoration(SchemaChange change, Catalog catalog, Link first)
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
    return Fences.needsLeaseToEnd(before, before.with(change.effects().entries()))
        || change.effects().entries().stream()
            .anyMatch(
                entry ->
                    !(entry instanceof Entry.Vacated)
                        && !(entry instanceof Table table && !table.hasStandIn())
                        && before.entry(entry.name()) instanceof Entry.Vacated vacated
                        && vacated.passedThrough());
  }
}
