package dev.sherd.internal.constraint;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.metadata.CachedPlan;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.write.RowChange;
import java.sql.SQLException;
import java.util.List;

/** Runs a write with all that depends on it. */
public final class RowChanges {
  private RowChanges() {}

  /** One to a broadcast table locks it first, so that it is routed under that lock. */
  public static <T> T write(StatementContext execution, CachedPlan plan, SqlWork<T> write)
      throws SQLException {
    Footprint footprint = plan.plan().footprint();
    Session session = execution.session();
    session.beforeWriting();
    boolean locksCopies =
        !footprint.broadcastTables().isEmpty()
            && execution.cluster().backend().writerLock() == null
            && execution.ring().shards().length > 1;
    if (!locksCopies && !footprint.hasDependents()) {
      return write.run();
    }
    execution.readForWrite();
    return session
        .atomicity()
        .asOneStatement(
            () -> {
              session
                  .transactions()
                  .lockBroadcast(
                      footprint.broadcastTables(),
                      shard -> execution.connection(shard, Access.WRITE));
              T result = write.run();
              if (!execution.isInner()) {
                Cascades.of(execution).finish();
              }
              return result;
            });
  }

  /** Tells the global indexes, the foreign keys and a move of rows that have been written. */
  public static void changed(StatementContext execution, Table table, List<RowChange> changes)
      throws SQLException {
    new MoveLog(execution, table).noteRows(changes);
    new IndexWriter(execution, table).apply(changes);
    Cascades.of(execution).changed(table, changes);
  }
}
