package dev.sherd.internal.constraint;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.catalog.WriteDependencies.Referrer;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.InnerStatements;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.write.RowChange;
import dev.sherd.internal.write.RowListener;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one statement's changes mean for foreign keys. Actions queue up and do not nest, so a long
 * chain of rows needs no deep stack. Checks come last, as NO ACTION has them.
 */
public final class Cascades {
  public static final RowListener LISTENER =
      new RowListener() {
        @Override
        public List<List<RowImage>> beforeDelete(
            StatementContext execution, Table table, List<RowImage> rows) throws SQLException {
          return new NativeCascades(execution).descendants(table, rows);
        }

        @Override
        public void beforeMove(
            StatementContext execution,
            Table table,
            List<RowImage> rows,
            SqlWork<List<RowImage>> updated)
            throws SQLException {
          new MovingParents(execution, table).requireNoChildren(rows, updated);
        }

        @Override
        public void beforeInsert(StatementContext execution, Table table, List<RowImage> rows)
            throws SQLException {
          of(execution).lockParentsFirst(table, rows);
        }

        @Override
        public void changed(StatementContext execution, Table table, List<RowChange> changes)
            throws SQLException {
          of(execution).changed(table, changes);
        }

        @Override
        public boolean queues(StatementContext execution, SqlTask triggers) {
          return of(execution).queue(triggers, execution.isInner());
        }

        @Override
        public void finish(StatementContext execution) throws SQLException {
          of(execution).finish();
        }
      };

  private final StatementContext execution;
  private final InnerStatements inner;
  private final WriteDependencies dependencies;
  private final Queue<SqlTask> actions = new ArrayDeque<>();
  private final List<SqlTask> checks = new ArrayList<>();

  /** The parents that were found and locked for the rows that are being inserted. */
  private final Map<ForeignKey, Set<List<Argument>>> lockedParents = new HashMap<>();

  /** Whether an action may have changed rows that a queued check is for. */
  private boolean changedChildren;

  /** Whether a search for children has been queued since prepared commits were last awaited. */
  private boolean searchesChildren;

  @FunctionalInterface
  private interface Check {
    void run(ForeignKeyChecks key, boolean immediate) throws SQLException;
  }

  /** An inner statement shares the queue of the one that it runs for. */
  static Cascades of(StatementContext execution) {
    return execution.outermost().attachment(Cascades.class, Cascades::new);
  }

  private Cascades(StatementContext execution) {
    this.execution = execution;
    this.dependencies = execution.catalog().writeDependencies();
    this.inner = new InnerStatements(execution, Access.READ);
  }

  /**
   * Where the search for children locks them, a parent's writer waits for a new child. So the child
   * must not be there while its own writer waits for the parent. InnoDB keeps the same order.
   */
  private void lockParentsFirst(Table table, List<RowImage> rows) throws SQLException {
    if (execution.backend().transactions().writesSee() != TransactionRules.WritesSee.LATEST_ROWS) {
      return;
    }
    for (ForeignKey key : table.foreignKeys()) {
      // The statement may insert a parent itself, and locking its gap first would invite deadlocks.
      if (key.bySherd() && !key.parent().equals(table.name()) && execution.enforcesForeignKeys()) {
        List<List<Argument>> values = referredTo(rows, key);
        if (new ForeignKeyChecks(execution, table, key).lockParents(values)) {
          lockedParents.computeIfAbsent(key, first -> new HashSet<>()).addAll(values);
        }
      }
    }
  }

  private void changed(Table table, List<RowChange> changes) throws SQLException {
    List<Referrer> referrers = dependencies.watchedReferrers(table.name());
    if ((referrers.isEmpty()
            && table.keyedParts().isEmpty()
            && table.foreignKeys().stream().noneMatch(ForeignKey::bySherd))
        || !execution.enforcesForeignKeys()) {
      return;
    }
    new HeldParents(execution).inserted(table, changes);
    for (ForeignKey key : table.foreignKeys()) {
      List<RowImage> referring = new ArrayList<>();
      for (RowChange change : key.bySherd() ? changes : List.<RowChange>of()) {
        // A search for children could miss a row that moves, so such a row locks its parent too.
        if (change.after() != null
            && !(change.keeps(key.columns()) && change.keeps(table.placementColumns()))) {
          referring.add(change.after());
        }
      }
      Set<List<Argument>> locked = Objects.requireNonNullElse(lockedParents.remove(key), Set.of());
      List<List<Argument>> values =
          referredTo(referring, key).stream().filter(value -> !locked.contains(value)).toList();
      if (!values.isEmpty()) {
        Check parents =
            (checker, immediate) -> checker.requireParents(values, immediate && !changedChildren);
        check(table, key, parents);
      }
    }
    for (Referrer referrer : referrers) {
      parentsChanged(referrer, changes);
    }
    for (ObjectName name : table.keyedParts()) {
      checkPart(requireNonNull(execution.catalog().table(name)), changes);
    }
  }

  /**
   * Only the backend knows which rows went to the partition, so a missing parent counts if it has
   * the child.
   */
  private void checkPart(Table partition, List<RowChange> changes) throws SQLException {
    List<RowImage> written =
        changes.stream().map(RowChange::after).filter(Objects::nonNull).toList();
    for (ForeignKey key : partition.foreignKeys()) {
      List<List<Argument>> values = key.bySherd() ? referredTo(written, key) : List.of();
      if (!values.isEmpty()) {
        check(partition, key, (checker, immediate) -> checker.requireParents(values, false));
      }
    }
  }

  private void parentsChanged(Referrer referrer, List<RowChange> changes) throws SQLException {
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
    if (key.byBackend() && !updated.isEmpty() && dependencies.watchesUpdate(referrer)) {
      throw SqlState.REFUSED.error(
          "The backend would cascade this change of "
              + key.parent()
              + " to columns of "
              + referrer.child().name()
              + " that a global index, a trigger or another foreign key depends on. Insert the new row, update its children, and delete the old one.");
    }
    if (key.bySherd()) {
      keysRemoved(referrer, key.rules().onDelete(), deleted);
      if (key.rules().onUpdate() == ForeignKey.Action.CASCADE) {
        cascadeUpdate(referrer, updated);
      } else {
        List<RowImage> old = updated.stream().map(each -> requireNonNull(each.before())).toList();
        keysRemoved(referrer, key.rules().onUpdate(), old);
      }
    }
  }

  private void keysRemoved(Referrer referrer, ForeignKey.Action action, List<RowImage> rows)
      throws SQLException {
    List<List<Argument>> values = distinct(rows, referrer.key().parentColumns());
    if (values.isEmpty()) {
      return;
    }
    requireVisibleChildren(referrer);
    if (action.writes()) {
      actions.add(() -> apply(referrer, action, values));
    } else if (action == ForeignKey.Action.NO_ACTION && isDeferred(referrer.key())) {
      Check orphans =
          (checker, immediate) -> {
            // The statement that was to pass a gate first may have been rolled back.
            checker.execution().session().awaitPreparedCommits();
            checker.requireNoOrphans(values);
          };
      check(referrer.child(), referrer.key(), orphans);
    } else {
      checks.add(
          new OrphanCheck(
              new ForeignKeyChecks(execution, referrer.child(), referrer.key()), values));
    }
  }

  private void requireVisibleChildren(Referrer referrer) throws SQLException {
    if (execution.session().settings().writesInSnapshot()) {
      throw SqlState.REFUSED.error(
          "Above READ COMMITTED, Sherd cannot see the rows that "
              + referrer.child().name()
              + " has got since the snapshot, and they may refer to these rows of "
              + referrer.key().parent()
              + ". Use READ COMMITTED.");
    }
    searchesChildren = true;
  }

  void apply(Referrer referrer, ForeignKey.Action action, List<List<Argument>> values)
      throws SQLException {
    if (action == ForeignKey.Action.SET_DEFAULT) {
      throw SqlState.REFUSED.error(
          "SET DEFAULT would change columns of "
              + referrer.child().name()
              + " that a global index or another foreign key depends on. Declare SET NULL.");
    }
    String head =
        action == ForeignKey.Action.CASCADE
            ? "DELETE FROM " + inner.name(referrer.child().name())
            : update(referrer, "NULL");
    for (ForeignKeyChecks.Match some : childrenOf(referrer, values)) {
      act(head + " WHERE " + some.sql(), some.arguments());
    }
    changedChildren = true;
  }

  private void act(String sql, List<Argument> arguments) throws SQLException {
    execution
        .session()
        .code()
        .muting(
            !execution.has(Dialect.Trait.CASCADES_FIRE_TRIGGERS),
            () -> inner.update(sql, arguments));
  }

  List<ForeignKeyChecks.Match> childrenOf(Referrer referrer, List<List<Argument>> values)
      throws SQLException {
    return new ForeignKeyChecks(execution, referrer.child(), referrer.key()).childrenOf(values);
  }

  /** The start of an UPDATE that gives each column of the foreign key this value. */
  private String update(Referrer referrer, String value) {
    return referrer.key().columns().stream()
        .map(name -> execution.syntax().quoteName(name) + " = " + value)
        .collect(joining(", ", "UPDATE " + inner.name(referrer.child().name()) + " SET ", ""));
  }

  /** Gives children their parents' new keys, a parent at a time. */
  private void cascadeUpdate(Referrer referrer, List<RowChange> updated) throws SQLException {
    ForeignKey key = referrer.key();
    String sql = update(referrer, "?") + " WHERE ";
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
      requireVisibleChildren(referrer);
      List<Argument> arguments = new ArrayList<>(after.comparable(key.parentColumns()));
      ForeignKeyChecks.Match children =
          childrenOf(referrer, List.of(before.comparable(key.parentColumns()))).get(0);
      arguments.addAll(children.arguments());
      actions.add(() -> act(sql + children.sql(), arguments));
      changedChildren = true;
    }
  }

  /** The rows' distinct values of a key, without those that have a NULL and so refer to nothing. */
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

  /**
   * As {@link #distinct}, for children. A time that was given as text would take the parent's type.
   */
  private List<List<Argument>> referredTo(List<RowImage> children, ForeignKey key)
      throws SQLException {
    List<List<Argument>> values = distinct(children, key.columns());
    Table parent = execution.catalog().table(key.parent());
    for (int i = 0; i < key.columns().size() && !values.isEmpty(); i++) {
      Column column = children.get(0).table().column(key.columns().get(i));
      ValueType type = execution.dialect().valueType(column);
      boolean time =
          type.category() == ValueType.Category.DATE
              || type.category() == ValueType.Category.TIMESTAMP;
      if (time
          && (parent == null
              || key.parentColumns().isEmpty()
              || !parent.column(key.parentColumns().get(i)).type().equals(column.type()))) {
        List<List<Argument>> typed = new ArrayList<>();
        for (List<Argument> value : values) {
          List<Argument> copy = new ArrayList<>(value);
          copy.set(
              i,
              value.get(i) instanceof Argument.Fetched
                  ? value.get(i)
                  : type.asStored(value.get(i), execution));
          typed.add(copy);
        }
        values = typed;
      }
    }
    return values;
  }

  private boolean isDeferred(ForeignKey key) {
    return execution.transactions().defers(key.rules().timing());
  }

  private void check(Table child, ForeignKey key, Check check) {
    if (!isDeferred(key)) {
      checks.add(() -> check.run(new ForeignKeyChecks(execution, child, key), true));
      return;
    }
    SqlEngine engine = execution.engine();
    SqlTask atCommit =
        () -> {
          StatementContext later = engine.newContext(new StatementControl());
          Table current = later.catalog().table(child.name());
          if (current != null && current.foreignKeys().contains(key)) {
            check.run(new ForeignKeyChecks(later, current, key), false);
          }
        };
    execution.transactions().defer(atCommit);
  }

  /**
   * PostgreSQL has one queue for actions, checks and AFTER triggers. So a row's trigger comes after
   * the action on its children, and before that on its grandchildren.
   */
  private boolean queue(SqlTask triggers, boolean ofAction) {
    if (!ofAction && actions.isEmpty()) {
      return false;
    }
    // A check that queues up later must wait for the actions that come before it.
    List<SqlTask> due = List.copyOf(checks);
    checks.clear();
    actions.addAll(due);
    return actions.add(triggers);
  }

  /** Runs all that has queued up. */
  private void finish() throws SQLException {
    requireCommittedChildren();
    while (!actions.isEmpty()) {
      execution.control().check();
      actions.remove().run();
      requireCommittedChildren();
    }

    OrphanCheck.dropThoseThatPassTogether(checks, execution);
    for (SqlTask check : checks) {
      check.run();
    }
    checks.clear();
  }

  /** A child's writer releases the parent's lock before the child shows on its own shard. */
  private void requireCommittedChildren() throws SQLException {
    if (searchesChildren) {
      execution.session().awaitPreparedCommits();
    }
    searchesChildren = false;
  }
}
