package dev.sherd.internal.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.constraint.RowChanges;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.InnerStatements;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.RowByRowPlan;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.Upsert;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs an INSERT that may meet an old row, where Sherd must know what became of that row. It finds
 * and locks the row first. The statement then goes to the physical table that has it, whose own
 * unique index makes the backend act as it would in one table.
 */
final class UpsertExecutor {
  private final StatementContext execution;
  private final InsertPlan plan;
  private final Upsert upsert;
  private final Table table;
  private final WriteResultBuilder written;
  private final InnerStatements inner;

  /** The keys that the statement has written, where the backend lets it write each only once. */
  private final Set<List<Object>> affected = new HashSet<>();

  UpsertExecutor(StatementContext execution, InsertPlan plan, WriteResultBuilder written) {
    this.execution = execution;
    this.plan = plan;
    this.upsert = requireNonNull(plan.upsert());
    this.table = plan.table();
    this.written = written;
    this.inner = new InnerStatements(execution, Access.READ_FOR_WRITE);
  }

  /** Returns whether the row was inserted. */
  boolean run(InsertPlan.Row row) throws SQLException {
    RowImage image = plan.image(row);
    if (plan.conflict() == Insert.Conflict.REPLACE) {
      for (Index key : keysOf(image)) {
        long deleted =
            seemsFree(key, image)
                ? 0
                : inner.update(
                    "DELETE FROM "
                        + inner.name(table.name())
                        + " WHERE "
                        + inner.matching(key.columns()),
                    image.comparable(key.columns()));
        written.count(execution.has(Dialect.Trait.DYNAMIC_TYPES) ? 0 : deleted);
      }
      return insert(plan.plain(), row);
    }
    RowImage old = find(image);
    if (old == null) {
      noteAffected(image);
      return insert(plan.conflict() == Insert.Conflict.SKIP ? plan : plan.plain(), row);
    }
    boolean matters =
        upsert.move() != null
            || execution
                .schema()
                .catalog()
                .writeDependencies()
                .watchesUpdate(table, upsert.assigned());
    Index kept = matters ? keptKey(old, image) : null;
    if (send(plan, row.at(old.place())) > 0) {
      noteAffected(image);
    }
    if (kept != null) {
      updated(old, kept, row.context());
    }
    return false;
  }

  private void noteAffected(RowImage row) throws SQLException {
    if (plan.conflict() == Insert.Conflict.UPDATE && !execution.has(Dialect.Trait.AUTO_INCREMENT)) {
      for (Index key : keysOf(row)) {
        if (!affected.add(List.of(key, row.keys(key.columns())))) {
          throw SqlState.exception(
              "ON CONFLICT DO UPDATE command cannot affect row a second time", "21000", 0, null);
        }
      }
    }
  }

  /**
   * The keys under which the row can meet another. A backend skips a row of its own table by
   * itself.
   */
  private List<Index> keysOf(RowImage row) throws SQLException {
    List<Index> keys = new ArrayList<>();
    for (Index key : upsert.keys()) {
      boolean global = table.globalIndexes().stream().anyMatch(index -> index.local().equals(key));
      if ((global || plan.conflict() != Insert.Conflict.SKIP)
          && row.values().keySet().containsAll(key.columns())
          && !row.hasNull(key.columns())) {
        keys.add(key);
      }
    }
    return keys;
  }

  /** The row that the first key conflicts with, as in MySQL. */
  private @Nullable RowImage find(RowImage row) throws SQLException {
    Dialect dialect = execution.cluster().dialect();
    String lock =
        dialect.lock(
            plan.conflict() == Insert.Conflict.SKIP
                ? Dialect.RowLock.KEEP
                : Dialect.RowLock.UPDATE);
    List<Index> keys = keysOf(row);
    // SQLite tries the last index first, and the rowid before any.
    for (Index key : execution.has(Dialect.Trait.DYNAMIC_TYPES) ? asSqliteTries(keys) : keys) {
      if (seemsFree(key, row)) {
        continue;
      }
      List<Argument.Fetched[]> found =
          inner.query(
              "SELECT "
                  + TableScan.columns(table.columns(), dialect)
                  + " FROM "
                  + inner.name(table.name())
                  + " WHERE "
                  + inner.matching(key.columns())
                  + lock,
              row.comparable(key.columns()));
      if (!found.isEmpty()) {
        return RowImage.of(table, found.get(0), row.context());
      }
    }
    return null;
  }

  /**
   * Locking a key that is not there locks a gap in InnoDB, and two inserts into it then deadlock.
   * So the first try looks without a lock, and is repeated with one if its insert meets a row.
   */
  private boolean seemsFree(Index key, RowImage row) throws SQLException {
    Backend backend = execution.cluster().backend();
    return backend.has(Backend.Trait.SERVER)
        && !backend.has(Backend.Trait.WRITES_IN_SNAPSHOT)
        && execution.freshness().isFirstTry()
        && inner
            .query(
                "SELECT 1 FROM "
                    + inner.name(table.name())
                    + " WHERE "
                    + inner.matching(key.columns()),
                row.comparable(key.columns()))
            .isEmpty();
  }

  private List<Index> asSqliteTries(List<Index> keys) {
    List<Index> order = new ArrayList<>(keys);
    Collections.reverse(order);
    order.sort(
        Comparator.comparing(
            key ->
                !(key.kind() == Index.Kind.PRIMARY
                    && key.columns().size() == 1
                    && table.column(key.columns().get(0)).type().equalsIgnoreCase("integer"))));
    return order;
  }

  private boolean insert(InsertPlan statement, InsertPlan.Row row) throws SQLException {
    try {
      boolean inserted = send(statement, row) > 0;
      if (inserted) {
        RowChanges.changed(execution, table, RowChange.inserts(plan, List.of(row)));
      }
      return inserted;
    } catch (SQLException e) {
      throw lostRace(e)
          ? new StaleCatalogException(
              "Another transaction inserted the same key into " + table.name() + " meanwhile.")
          : e;
    }
  }

  private boolean lostRace(SQLException error) {
    Backend backend = execution.cluster().backend();
    return backend.has(Backend.Trait.SERVER)
        && Failure.kindOf(error) == FailureKind.DUPLICATE_KEY
        && !execution.freshness().hasBeenTriedOften()
        && (upsert.keys().size() == table.indexes().stream().filter(Index::unique).count()
            || upsert.keys().stream().anyMatch(key -> key.name().equals(Failure.of(error).key())));
  }

  private long send(InsertPlan statement, InsertPlan.Row row) throws SQLException {
    return written.run(
        InsertExecutor.statements(statement, List.of(row), execution.ring()),
        Access.WRITE,
        table.broadcast());
  }

  /** A key by which the old row can be found again after the update. */
  private Index keptKey(RowImage old, RowImage row) throws SQLException {
    for (Index key : table.indexes()) {
      boolean kept = key.unique() && key.exact() && !old.hasNull(key.columns());
      for (String column : key.columns()) {
        kept &=
            !upsert.assigned().contains(column)
                || (upsert.copied().contains(column)
                    && row.values().containsKey(column)
                    && Objects.equals(old.key(column), row.key(column)));
      }
      if (kept) {
        return key;
      }
    }
    throw SqlState.REFUSED.error(
        "This upsert changes every unique key of a row of "
            + table.name()
            + ", so Sherd could not find the row again for its global indexes and foreign keys. Use an UPDATE.");
  }

  private void updated(RowImage old, Index key, PlanContext context) throws SQLException {
    Placement lies = old.place();
    TableScan scans = new TableScan(execution, table);
    Argument.Fetched[] stored = scans.find(lies, key.columns(), old.values(key.columns()));
    RowByRowPlan move = upsert.move();
    if (move != null) {
      try (WriteResultBuilder unreported =
          new WriteResultBuilder(execution, ReturningKind.NOTHING)) {
        new RowByRowExecutor(execution, table, move, unreported)
            .moveIfMisplaced(stored, lies, context);
      }
    }
    RowChanges.changed(
        execution, table, List.of(new RowChange(old, RowImage.of(table, stored, context))));
  }
}
