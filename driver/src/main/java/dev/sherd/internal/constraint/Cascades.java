package dev.sherd.internal.constraint;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.exec.InnerStatements;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.LocalSetting;
import dev.sherd.internal.write.RowChange;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one statement's changes mean for foreign keys. Actions queue up and do not nest, so a long
 * chain of rows needs no deep stack. Checks come last, as NO ACTION has them.
 */
public final class Cascades {

  private final StatementContext execution;
  private final InnerStatements inner;
  private final Queue<Task> actions = new ArrayDeque<>();
  private final List<Task> checks = new ArrayList<>();

  private boolean hasActed;
  private boolean mustAwaitCommits;

  @FunctionalInterface
  private interface Task {
    void run() throws SQLException;
  }

  @FunctionalInterface
  private interface Check {
    void run(ForeignKeyChecks key, boolean atOnce) throws SQLException;
  }

  /** An inner statement shares the queue of the one that it runs for. */
  public static Cascades of(StatementContext execution) {
    return execution.outermost().part(Cascades.class, Cascades::new);
  }

  private Cascades(StatementContext execution) {
    this.execution = execution;
    this.inner = new InnerStatements(execution, Access.READ);
  }

  private WriteDependencies ties() {
    return execution.schema().catalog().writeDependencies();
  }

  void changed(Table table, List<RowChange> changes) throws SQLException {
    List<WriteDependencies.Referrer> referrers = ties().watchedReferrers(table.name());
    if ((referrers.isEmpty() && table.foreignKeys().stream().noneMatch(ForeignKey::bySherd))
        || !execution.enforcesForeignKeys()) {
      return;
    }
    for (ForeignKey key : table.foreignKeys()) {
      List<RowImage> referring = new ArrayList<>();
      for (RowChange change : key.bySherd() ? changes : List.<RowChange>of()) {
        // A row that moves could slip past a search for children, unless it holds its parent.
        if (change.after() != null
            && !(change.keeps(key.columns()) && change.keeps(table.placementColumns()))) {
          referring.add(change.after());
        }
      }
      List<List<Argument>> values = distinct(referring, key.columns());
      if (!values.isEmpty()) {
        check(
            table,
            key,
            true,
            (checker, atOnce) -> checker.requireParents(values, atOnce && !hasActed));
      }
    }
    for (WriteDependencies.Referrer referrer : referrers) {
      parentsChanged(referrer, changes);
    }
  }

  private void parentsChanged(WriteDependencies.Referrer referrer, List<RowChange> changes)
      throws SQLException {
    ForeignKey key = referrer.key();
    List<RowImage> deleted = new ArrayList<>();
    List<RowChange> updated = new ArrayList<>();
    for (RowChange change : changes) {
      RowImage before = change.before();
      if (before != null && change.after() == null) {
        deleted.add(before);
      } else if (before != null
          && !before.hasNull(key.parentColumns())
          && !change.keeps(key.parentColumns())) {
        updated.add(change);
      }
    }
    if (key.byBackend() && !updated.isEmpty() && ties().watchesUpdate(referrer)) {
      throw SqlState.REFUSED.error(
          "The backend would cascade this change of "
              + key.parent()
              + " to columns of "
              + referrer.child().name()
              + " that a global index or another foreign key depends on. Insert the new row, update its children, and delete the old one.");
    }
    if (key.bySherd()) {
      giveUp(referrer, key.rules().onDelete(), deleted);
      if (key.rules().onUpdate() == ForeignKey.Action.CASCADE) {
        follow(referrer, updated);
      } else {
        giveUp(
            referrer,
            key.rules().onUpdate(),
            updated.stream().map(change -> requireNonNull(change.before())).toList());
      }
    }
  }

  private void giveUp(
      WriteDependencies.Referrer referrer, ForeignKey.Action action, List<RowImage> rows)
      throws SQLException {
    List<List<Argument>> values = distinct(rows, referrer.key().parentColumns());
    if (values.isEmpty()) {
      return;
    }
    requireSeeingChildren(referrer);
    if (action.writes()) {
      actions.add(() -> act(referrer, action, values));
    } else {
      check(
          referrer.child(),
          referrer.key(),
          action == ForeignKey.Action.NO_ACTION,
          (checker, atOnce) -> checker.requireNoOrphans(values));
    }
  }

  private void requireSeeingChildren(WriteDependencies.Referrer referrer) throws SQLException {
    if (execution.session().settings().writesInSnapshot()) {
      throw SqlState.REFUSED.error(
          "Above READ COMMITTED, Sherd cannot see the rows that "
              + referrer.child().name()
              + " has got since the snapshot, and they may refer to these rows of "
              + referrer.key().parent()
              + ". Use READ COMMITTED.");
    }
    mustAwaitCommits = true;
  }

  void act(
      WriteDependencies.Referrer referrer, ForeignKey.Action action, List<List<Argument>> values)
      throws SQLException {
    ForeignKey key = referrer.key();
    String child = inner.name(referrer.child().name());
    if (action == ForeignKey.Action.SET_DEFAULT) {
      throw SqlState.REFUSED.error(
          "SET DEFAULT would change columns of "
              + referrer.child().name()
              + " that a global index or another foreign key depends on. Declare SET NULL.");
    }
    String head =
        action == ForeignKey.Action.CASCADE
            ? "DELETE FROM " + child
            : "UPDATE " + child + " SET " + assignments(key, "NULL");
    for (ForeignKeyChecks.Match some :
        new ForeignKeyChecks(execution, referrer.child(), key).childrenOf(values)) {
      inner.update(head + " WHERE " + some.sql(), some.arguments());
    }
    hasActed = true;
  }

  private String assignments(ForeignKey key, String value) {
    return key.columns().stream()
        .map(name -> execution.namespace().syntax().quoteName(name) + " = " + value)
        .collect(joining(", "));
  }

  /** Gives children their parents' new keys, a parent at a time. */
  private void follow(WriteDependencies.Referrer referrer, List<RowChange> updated)
      throws SQLException {
    ForeignKey key = referrer.key();
    String sql =
        "UPDATE "
            + inner.name(referrer.child().name())
            + " SET "
            + assignments(key, "?")
            + " WHERE ";
    Set<List<@Nullable Object>> taken = new HashSet<>();
    for (RowChange change : updated) {
      RowImage before = requireNonNull(change.before());
      RowImage after = requireNonNull(change.after());
      if (taken.contains(before.keys(key.parentColumns()))) {
        throw SqlState.REFUSED.error(
            "One row of "
                + key.parent()
                + " takes the key that another gives up, so their children in "
                + referrer.child().name()
                + " would be mixed. Update them one by one.");
      }
      taken.add(after.keys(key.parentColumns()));
      requireSeeingChildren(referrer);
      List<Argument> arguments = new ArrayList<>(after.comparable(key.parentColumns()));
      ForeignKeyChecks.Match children =
          new ForeignKeyChecks(execution, referrer.child(), key)
              .childrenOf(List.of(before.comparable(key.parentColumns())))
              .get(0);
      arguments.addAll(children.arguments());
      actions.add(() -> inner.update(sql + children.sql(), arguments));
      hasActed = true;
    }
  }

  /** Leaves out those with a NULL, which refer to nothing. */
  public static List<List<Argument>> distinct(List<RowImage> rows, List<String> columns)
      throws SQLException {
    Map<Object, List<Argument>> values = new LinkedHashMap<>();
    for (RowImage row : rows) {
      if (!row.hasNull(columns)) {
        List<Argument> value = row.comparable(columns);
        values.putIfAbsent(value, value);
      }
    }
    return List.copyOf(values.values());
  }

  private void check(Table child, ForeignKey key, boolean mayWait, Check check) {
    if (!mayWait || !isDeferred(key)) {
      checks.add(() -> check.run(new ForeignKeyChecks(execution, child, key), true));
      return;
    }
    SqlEngine engine = execution.engine();
    execution
        .session()
        .transactions()
        .defer(
            () -> {
              StatementContext later = engine.newContext(new StatementControl());
              Table current = later.schema().catalog().table(child.name());
              if (current != null && current.foreignKeys().contains(key)) {
                check.run(new ForeignKeyChecks(later, current, key), false);
              }
            });
  }

  private boolean isDeferred(ForeignKey key) {
    boolean deferred = key.rules().timing() == ForeignKey.Timing.DEFERRED;
    for (LocalSetting setting : execution.session().transactions().localSettings()) {
      deferred = setting instanceof LocalSetting.Constraints all ? all.deferred() : deferred;
    }
    return deferred && key.rules().timing() != ForeignKey.Timing.IMMEDIATE;
  }

  /** Runs all that has queued up. */
  public void finish() throws SQLException {
    awaitCommits();
    while (!actions.isEmpty()) {
      execution.control().check();
      actions.remove().run();
      awaitCommits();
    }
    for (Task check : checks) {
      check.run();
    }
    checks.clear();
  }

  /** A child's writer lets go of the parent's shard before the child shows on its own. */
  private void awaitCommits() throws SQLException {
    if (mustAwaitCommits) {
      execution.awaitCommits();
    }
    mustAwaitCommits = false;
  }
}
