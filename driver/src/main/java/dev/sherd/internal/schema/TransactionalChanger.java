package dev.sherd.internal.schema;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.metadata.LoggedChange;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.CatalogView;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Changes the schema inside the session's transaction, so that a rollback undoes the change. */
class TransactionalChanger extends SchemaChanger {
  TransactionalChanger(Session session) {
    super(session);
  }

  /** One writer has all the files to itself, so even a move's change is a plain transaction. */
  static final class OnFiles extends TransactionalChanger {
    OnFiles(Session session) {
      super(session);
    }

    @Override
    public void changeOnline(Planning planning) throws SQLException {
      session.atomicity().undoably(() -> apply(planning, true));
    }

    /** Another connection would parse the whole schema again after each change. */
    @Override
    boolean mayBeUnfinished() throws SQLException {
      return log.mayBeUnfinished(session.peek(0));
    }
  }

  @Override
  public void change(Planning planning) throws SQLException {
    if (!session.transactions().hasJoined() && mayBeUnfinished()) {
      log.recover();
    }
    session.atomicity().undoably(() -> apply(planning, false));
  }

  boolean mayBeUnfinished() throws SQLException {
    return session.cluster().pool().use(0, log::mayBeUnfinished);
  }

  boolean apply(Planning planning, boolean ofMove) throws SQLException {
    CatalogView view = session.view();
    // The transaction's earlier DDL holds the locks until it ends or is rolled back.
    boolean locked = view.hasOwnSchema() && !ofMove;
    List<ShardConnection> connections = new ArrayList<>();
    for (int shard : cache.shards()) {
      ShardConnection connection = session.connection(shard, Access.SCHEMA);
      connections.add(connection);
      if (!locked) {
        connection.run(backend.storage()::lockSchema);
      }
    }
    ShardConnection first = connections.get(0);
    boolean clearsLog = false;
    if (!view.hasOwnSchema()) {
      // This transaction may fail, so the records of changes that it has just finished must stay.
      clearsLog = !log.finish(connections);
      latestCatalog(connections);
    }
    Catalog catalog = view.schema().catalog();
    SchemaChange change = planning.plan();
    if (change.isNothing()) {
      return false;
    }
    first.run(backend.backups()::requireNone);
    SchemaChange.Effects effects = tryOnStandIn(change, first);
    LoggedChange logged = new LoggedChange(catalog.version() + 1, true, effects, List.of());
    if (ofMove) {
      steps.runInOrder(effects.steps(), connections, false);
      steps.writeCatalog(logged, connections);
    } else {
      steps.applyTo(catalog, logged, connections);
      log.add(first, logged, clearsLog);
    }
    Catalog after = catalog.with(effects.entries());
    view.keep(after, !ofMove && mustOutlastLease(logged, catalog, after));
    return true;
  }

  @Override
  public boolean isTransactional() {
    return true;
  }

  @Override
  long createAndFill(SqlTask create, SqlWork<Long> fill, SqlTask drop) throws SQLException {
    return session
        .atomicity()
        .undoably(
            () -> {
              create.run();
              return fill.run();
            });
  }

  @Override
  boolean fitInTransaction(List<Step> wanted) {
    return true;
  }
}
