package dev.sherd.internal.constraint;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.catalog.WriteDependencies.Referrer;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.exec.InnerStatements;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * Finds the rows that the backend's own foreign keys will delete, unseen, from tables that Sherd
 * watches. They must be read before the delete, to be reported after it.
 */
final class NativeCascades {

  private final StatementContext execution;
  private final Set<List<Object>> seen = new HashSet<>();

  /** The rows that the statement itself deletes, then those of each step of the cascade. */
  private final List<List<RowImage>> deleted = new ArrayList<>();

  NativeCascades(StatementContext execution) {
    this.execution = execution;
  }

  List<List<RowImage>> descendants(Table table, List<RowImage> rows) throws SQLException {
    if (referrers(table).isEmpty() || !execution.enforcesForeignKeys()) {
      return List.of();
    }
    add(table, rows);
    for (int next = 0; next < deleted.size(); next++) {
      List<RowImage> parents = deleted.get(next);
      List<Referrer> referrers = referrers(parents.get(0).table());
      lockAgainstNewChildren(parents, referrers);
      for (Referrer referrer : referrers) {
        ForeignKey.Action action = referrer.key().rules().onDelete();
        List<List<Argument>> values = Cascades.distinct(parents, referrer.key().parentColumns());
        if (action == ForeignKey.Action.CASCADE) {
          addChildren(referrer, values);
        } else {
          Cascades.of(execution).apply(referrer, action, values);
        }
      }
    }
    return deleted.subList(1, deleted.size());
  }

  private List<Referrer> referrers(Table table) {
    WriteDependencies dependencies = execution.catalog().writeDependencies();
    return dependencies.referrers(table.name()).stream()
        .filter(each -> each.key().byBackend() && dependencies.watchesDelete(each))
        .toList();
  }

  private void lockAgainstNewChildren(List<RowImage> parents, List<Referrer> referrers)
      throws SQLException {
    if (execution.backend().locksRows() && !referrers.isEmpty()) {
      for (List<String> key :
          referrers.stream().map(each -> each.key().parentColumns()).distinct().toList()) {
        for (RowImage row : parents) {
          new TableScan(execution, row.table()).lock(row, key);
        }
      }
      execution.session().awaitPreparedCommits();
    }
  }

  private void addChildren(Referrer referrer, List<List<Argument>> values) throws SQLException {
    Table child = referrer.child();
    InnerStatements inner = new InnerStatements(execution, Access.READ_FOR_WRITE);
    String select = inner.selectAll(child) + " FROM " + inner.name(child.name()) + " WHERE ";
    String lock = execution.dialect().lock(Dialect.RowLock.DELETE);
    PlanContext context = new PlanContext(execution, new Argument[0]);
    for (ForeignKeyChecks.Match match : Cascades.of(execution).childrenOf(referrer, values)) {
      List<Argument.Fetched[]> rows = inner.query(select + match.sql() + lock, match.arguments());
      add(child, rows.stream().map(row -> RowImage.of(child, row, context)).toList());
    }
  }

  /** Equal rows always come in one call, so only those of an earlier call are repeats. */
  private void add(Table table, List<RowImage> rows) throws SQLException {
    List<String> key = table.identifyingKey();
    // SQLite lets a primary key hold NULLs.
    List<String> columns =
        key.isEmpty() || key.stream().anyMatch(name -> table.column(name).nullable())
            ? table.columns().stream().map(Column::name).toList()
            : key;
    Function<RowImage, List<Object>> identity =
        row -> List.of(table.name(), row.exactFingerprint(columns));
    List<RowImage> fresh =
        rows.stream().filter(row -> !seen.contains(identity.apply(row))).toList();
    fresh.forEach(row -> seen.add(identity.apply(row)));
    if (execution.exceedsGatherLimit(seen.size())) {
      throw execution.pastGatherLimit(
          "the rows of " + table.name() + " that the delete cascades to", "Delete them in parts");
    }
    if (!fresh.isEmpty()) {
      deleted.add(fresh);
    }
  }
}
