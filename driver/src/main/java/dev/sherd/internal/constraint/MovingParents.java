package dev.sherd.internal.constraint;

import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies.Referrer;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Guards the rows that an UPDATE moves from under the backend's own foreign keys. The backend sees
 * a delete there, and would apply the action for that. Such a key has the distribution columns, so
 * the UPDATE changes it.
 */
record MovingParents(StatementContext execution, Table table) {
  void requireNoChildren(List<RowImage> rows, SqlWork<List<RowImage>> updated) throws SQLException {
    for (Referrer referrer : execution.catalog().writeDependencies().referrers(table.name())) {
      ForeignKey key = referrer.key();
      if (!key.byBackend() || !execution.enforcesForeignKeys()) {
        continue;
      }
      boolean deferred = execution.transactions().defers(key.rules().timing());
      boolean checkedAtCommit =
          deferred
              && key.rules().onDelete() == ForeignKey.Action.NO_ACTION
              && key.rules().onUpdate() == ForeignKey.Action.NO_ACTION;
      if (!checkedAtCommit && hasChildren(referrer, rows)) {
        ForeignKey.Action action = key.rules().onUpdate();
        // Under NO ACTION, another row can take the key, and so the children.
        throw action == ForeignKey.Action.RESTRICT
                || (!action.writes()
                    && !deferred
                    && hasChildren(referrer, notReplaced(rows, updated.run(), key.parentColumns())))
            ? execution.backend().violation(referrer.child(), key, true)
            : SqlState.REFUSED.error(
                "This statement must delete rows of %s and insert them again, but rows of %s refer to them. Insert the new rows, update those, and delete the old ones."
                    .formatted(table.name(), referrer.child().name()));
      }
    }
  }

  /** The rows whose key none of the new versions has. */
  private static List<RowImage> notReplaced(
      List<RowImage> rows, List<RowImage> updated, List<String> key) throws SQLException {
    Set<List<@Nullable Object>> taken = new HashSet<>();
    for (RowImage row : updated) {
      taken.add(row.keys(key));
    }
    List<RowImage> left = new ArrayList<>();
    for (RowImage row : rows) {
      if (!taken.contains(row.keys(key))) {
        left.add(row);
      }
    }
    return left;
  }

  private boolean hasChildren(Referrer referrer, List<RowImage> rows) throws SQLException {
    List<String> columns = referrer.key().parentColumns();
    if (execution.backend().locksRows()) {
      // No child can come between the search and the delete.
      for (RowImage row : rows) {
        new TableScan(execution, table).lock(row, columns);
      }
      execution.session().awaitPreparedCommits();
    }
    ForeignKeyChecks checks = new ForeignKeyChecks(execution, referrer.child(), referrer.key());
    for (ForeignKeyChecks.Match some : checks.childrenOf(Cascades.distinct(rows, columns))) {
      if (checks.hasChild(some)) {
        return true;
      }
    }
    return false;
  }
}
