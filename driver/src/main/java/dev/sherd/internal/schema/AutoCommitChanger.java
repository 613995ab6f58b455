package dev.sherd.internal.schema;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.change.StoredObjects.TriggerText;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.metadata.LoggedChange;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.CatalogView;
import dev.sherd.internal.session.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Changes the schema where each DDL statement commits by itself. The change is logged before its
 * first step, along with the statements that take it back.
 */
final class AutoCommitChanger extends SchemaChanger {
  AutoCommitChanger(Session session) {
    super(session);
  }

  @Override
  public void change(Planning planning) throws SQLException {
    commitImplicitly();
    session.transactions().requireWritable();
    withSessionLocks((connections, catalog) -> apply(planning.plan(), connections, catalog));
    session.view().note(CatalogView.Change.SCHEMA);
  }

  private void apply(SchemaChange change, List<ShardConnection> connections, Catalog catalog)
      throws SQLException {
    if (change.isNothing()) {
      return;
    }
    ShardConnection first = connections.get(0);
    first.run(backend.backups()::requireNone);
    long version = catalog.version() + 1;
    List<String> restore = restoreStandIns(change, catalog, first);
    LoggedChange logged = new LoggedChange(version, false, SchemaChange.Effects.NONE, restore);
    log.write(first, logged);
    try {
      logged = new LoggedChange(version, true, tryOnStandIn(change, first), restore);
    } catch (SQLException e) {
      LoggedChange undecided = logged;
      Jdbc.discard(() -> log.undo(undecided, connections));
      throw e;
    }
    log.write(first, logged);
    try {
      steps.apply(logged, connections, false);
    } catch (SQLException e) {
      throw log.undoAfter(e, logged, connections) ? e : unfinished(e);
    }
    Catalog after = catalog.with(logged.effects().entries());
    publish(after, first, mustOutlastLease(logged, catalog, after));
  }

  /** A stand-in is empty, so creating it again restores it. A table with rows is left alone. */
  private List<String> restoreStandIns(SchemaChange change, Catalog catalog, ShardConnection first)
      throws SQLException {
    Storage storage = backend.storage();
    List<String> statements = new ArrayList<>();
    for (ObjectName name : change.standIns()) {
      Table listed = catalog.table(name);
      boolean standIn = listed != null && listed.hasStandIn();
      if (standIn || first.find(connection -> storage.describe(connection, name)) == null) {
        statements.add("DROP TABLE IF EXISTS " + name.quoted(session.cluster().dialect().syntax()));
      }
      if (standIn) {
        statements.addAll(first.call(connection -> storage.definition(connection, name)));
        statements.addAll(storage.guard(name));
        for (TriggerText trigger :
            requireNonNull(listed).triggers().isEmpty()
                ? List.<TriggerText>of()
                : backend.code(first::call).triggers()) {
          statements.addAll(trigger.table().equals(name) ? trigger.statements() : List.of());
        }
      }
    }
    return storage.withoutForeignKeyChecks(statements);
  }

  @Override
  public boolean isTransactional() {
    return false;
  }

  @Override
  public void commitImplicitly() throws SQLException {
    session.transactions().commitIfOpen();
  }

  @Override
  long createAndFill(SqlTask create, SqlWork<Long> fill, SqlTask drop) throws SQLException {
    create.run();
    try {
      long rows = fill.run();
      session.transactions().commitIfOpen();
      return rows;
    } catch (SQLException e) {
      session.transactions().rollbackIfOpen();
      Jdbc.discard(drop::run);
      throw e;
    }
  }

  /** Steps for one shard write rows. All others are DDL. */
  @Override
  boolean fitInTransaction(List<Step> wanted) {
    return wanted.stream().allMatch(step -> step.target() == Step.Target.ONE_SHARD);
  }
}
