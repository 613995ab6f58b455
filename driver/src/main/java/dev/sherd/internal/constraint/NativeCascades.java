package dev.sherd.internal.constraint;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.exec.InnerStatements;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.write.RowChange;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * What the backend's own foreign keys are about to do, unseen, to tables that Sherd watches. The
 * rows that a delete will take along are read first, and reported once they are gone.
 */
public final class NativeCascades {
  private final StatementContext execution;
  private final WriteDependencies ties;
  private final Set<List<Object>> seen = new HashSet<>();

  /** The rows that the statement itself deletes, then those that follow them. */
  private final List<Doomed> doomed = new ArrayList<>();

  private record Doomed(Table table, List<RowImage> rows) {}

  public NativeCascades(StatementContext execution) {
    this.execution = execution;
    this.ties = execution.schema().catalog().writeDependencies();
  }

  public void beforeDelete(Table table, List<RowImage> rows) throws SQLException {
    if (natives(table).isEmpty() || !execution.enforcesForeignKeys()) {
      return;
    }
    add(table, rows);
    for (int next = 0; next < doomed.size(); next++) {
      Doomed parents = doomed.get(next);
      lockAgainstNewChildren(parents);
      for (WriteDependencies.Referrer referrer : natives(parents.table)) {
        ForeignKey.Action action = referrer.key().rules().onDelete();
        List<List<Argument>> values =
            Cascades.distinct(parents.rows, referrer.key().parentColumns());
        if (action == ForeignKey.Action.CASCADE) {
          addChildren(referrer, values);
        } else {
          Cascades.of(execution).act(referrer, action, values);
        }
      }
    }
  }

  public void afterDelete() throws SQLException {
    for (int i = 1; i < doomed.size(); i++) {
      RowChanges.changed(
          execution,
          doomed.get(i).table,
          doomed.get(i).rows.stream().map(row -> new RowChange(row, null)).toList());
    }
  }

  private List<WriteDependencies.Referrer> natives(Table table) {
    return ties.referrers(table.name()).stream()
        .filter(each -> each.key().byBackend() && ties.watchesDelete(each))
        .toList();
  }

  private void lockAgainstNewChildren(Doomed parents) throws SQLException {
    List<List<String>> keys =
        natives(parents.table).stream().map(each -> each.key().parentColumns()).distinct().toList();
    if (execution.has(Dialect.Trait.ROW_LOCKS) && !keys.isEmpty()) {
      for (List<String> key : keys) {
        for (RowImage row : parents.rows) {
          new TableScan(execution, parents.table).lock(row.place(), key, row.values(key));
        }
      }
      execution.awaitCommits();
    }
  }

  private void addChildren(WriteDependencies.Referrer referrer, List<List<Argument>> values)
      throws SQLException {
    Table child = referrer.child();
    Dialect dialect = execution.cluster().dialect();
    InnerStatements inner = new InnerStatements(execution, Access.READ_FOR_WRITE);
    String select =
        "SELECT "
            + TableScan.columns(child.columns(), dialect)
            + " FROM "
            + inner.name(child.name())
            + " WHERE ";
    PlanContext context = new PlanContext(execution, new Argument[0]);
    for (ForeignKeyChecks.Match some :
        new ForeignKeyChecks(execution, child, referrer.key()).childrenOf(values)) {
      add(
          child,
          inner
              .query(select + some.sql() + dialect.lock(Dialect.RowLock.DELETE), some.arguments())
              .stream()
              .map(row -> RowImage.of(child, row, context))
              .toList());
    }
  }

  /** Equal rows always come together, so only those of an earlier call are repeats. */
  private void add(Table table, List<RowImage> rows) throws SQLException {
    List<String> key = table.primaryKey();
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
    if (seen.size() > execution.cluster().options().maxGatherRows()) {
      throw execution.pastGatherLimit(
          "the rows of " + table.name() + " that the delete cascades to", "Delete them in parts");
    }
    if (!fresh.isEmpty()) {
      doomed.add(new Doomed(table, fresh));
    }
  }
}
