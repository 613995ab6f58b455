package dev.sherd.internal.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.backend.WriteRules;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.IndexFormula;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect.RowLock;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.InnerStatements;
import dev.sherd.internal.exec.OtherRole;
import dev.sherd.internal.exec.RowPolicies;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.Upsert;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.procedure.TriggerCall;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs an upsert a row at a time, because a listener needs the old row or the row may have to move.
 *
 * <p>Where a listener needs it, the conflicting row is found and locked first, since it may lie in
 * another physical table. Otherwise it can lie only where the new row belongs. The statement goes
 * to that table, whose unique index makes the backend act as it would in one database. The updated
 * row is then read back, moved if it belongs elsewhere, and reported.
 */
final class UpsertExecutor {
  private final WriteGateway gateway;
  private final StatementContext execution;
  private final WriteRules rules;
  private final InsertExecutor inserts;
  private final InsertPlan plan;
  private final Upsert upsert;
  private final Table table;
  private final WriteResultBuilder result;
  private final InnerStatements inner;

  /** The keys that the statement has written, where the backend lets it write each only once. */
  private final Set<List<Object>> affected = new HashSet<>();

  private boolean mayMissRows;

  UpsertExecutor(
      WriteGateway gateway, InsertExecutor inserts, InsertPlan plan, WriteResultBuilder result) {
    this.gateway = gateway;
    this.execution = gateway.execution;
    this.rules = execution.backend().writes();
    this.inserts = inserts;
    this.plan = plan;
    this.upsert = requireNonNull(plan.upsert());
    this.table = plan.table();
    this.result = result;
    this.inner = new InnerStatements(execution, Access.READ_FOR_WRITE);
  }

  /** Returns the sum of the update counts. */
  long run(List<InsertPlan.Row> rows) throws SQLException {
    long count = 0;
    for (InsertPlan.Row row : rows) {
      RowImage old =
          upsert.search() == null
              ? null
              : table.security() == null
                  ? findConflict(plan.image(row))
                  : findHiddenConflict(plan.image(row));
      if (old == null && upsert.search() != null) {
        count += insert(row);
      } else if (old != null && search().asUpdate() != null) {
        count += updateWithTriggers(row, old);
      } else {
        InsertPlan.Row placed = old == null ? row : row.at(old.place());
        count += gateway.changeRows(table, List.of(), changes -> upsert(placed, old, changes));
      }
    }
    return count;
  }

  // ---- Finding the conflict

  private Upsert.Search search() {
    return requireNonNull(upsert.search());
  }

  /** A unique key holds for the rows that a policy hides too. */
  private @Nullable RowImage findHiddenConflict(RowImage row) throws SQLException {
    return new OtherRole(execution)
        .asOwnerOf(
            table.name(),
            () -> {
              mayMissRows = RowPolicies.restrict(table, execution);
              return Optional.ofNullable(findConflict(row));
            })
        .orElse(null);
  }

  /** The first row that conflicts, locked. REPLACE deletes all of them, and so finds none. */
  private @Nullable RowImage findConflict(RowImage row) throws SQLException {
    boolean replaces = plan.conflict() == Insert.Conflict.REPLACE;
    RowLock lock = plan.conflict() == Insert.Conflict.SKIP ? RowLock.KEEP : RowLock.UPDATE;
    for (Index key : replaces ? keysOf(row) : rules.conflictOrder(table, keysOf(row))) {
      String from = " FROM " + inner.name(table.name()) + " WHERE " + matching(key);
      List<Argument> values = withKey(row, key).comparable(parts(key));
      if (probesFirst() && !exists("SELECT 1" + from, values)) {
        continue;
      }
      if (replaces) {
        long deleted =
            execution
                .session()
                .code()
                .muting(
                    !table.triggers().isEmpty() && !TriggerFiring.recurs(execution),
                    () -> inner.update("DELETE" + from, values));
        result.count(rules.countsReplacedRows() ? deleted : 0);
      } else {
        List<Argument.Fetched[]> found =
            inner.query(inner.selectAll(table) + from + execution.dialect().lock(lock), values);
        if (!found.isEmpty()) {
          return RowImage.of(table, found.get(0), row.context());
        }
      }
    }
    return null;
  }

  private RowImage withKey(RowImage row, Index key) throws SQLException {
    for (GlobalIndex index : table.globalIndexes()) {
      if (index.local().equals(key)) {
        return execution.schema().entries(table, index, execution.dialect()).withKey(row);
      }
    }
    return row;
  }

  /** The names under which {@link #withKey} has a key's values. */
  private List<String> parts(Index key) {
    IndexFormula formula = table.formulaOf(key);
    return formula == null ? key.columns() : formula.parts().stream().map(Column::name).toList();
  }

  private String matching(Index key) throws SQLException {
    IndexFormula formula = table.formulaOf(key);
    if (formula == null || key.exact()) {
      return inner.matching(key.columns());
    }
    List<String> texts = formula.overColumns(execution.syntax());
    return IntStream.range(0, texts.size())
        .mapToObj(i -> texts.get(i) + (i < formula.parts().size() ? " = ?" : ""))
        .collect(Collectors.joining(" AND "));
  }

  private boolean exists(String query, List<Argument> values) throws SQLException {
    execution.guideLocks(
        execution.session().snapshots().isEnabled() && !execution.transactions().isOwnStatement());
    try {
      return !inner.query(query, values).isEmpty();
    } finally {
      execution.guideLocks(false);
    }
  }

  /**
   * Locking an absent key can lock its gap, and two inserts into that then deadlock. So the first
   * try looks without a lock. It is repeated with one if its insert meets a row.
   */
  private boolean probesFirst() {
    return execution.backend().transactions().writesSee() == TransactionRules.WritesSee.LATEST_ROWS
        && execution.freshness().isFirstTry();
  }

  /** The keys to search by. The backend itself skips a conflict within one physical table. */
  private List<Index> keysOf(RowImage row) throws SQLException {
    List<Index> keys = new ArrayList<>();
    for (Index key : search().keys()) {
      boolean global = table.globalIndexes().stream().anyMatch(index -> index.local().equals(key));
      if ((global || plan.conflict() != Insert.Conflict.SKIP)
          && (table.formulaOf(key) != null || row.values().keySet().containsAll(key.columns()))
          && !withKey(row, key).hasNull(parts(key))) {
        keys.add(key);
      }
    }
    return keys;
  }

  // ---- Writing

  /** Inserts a row for which the search found no conflict. */
  private long insert(InsertPlan.Row row) throws SQLException {
    RowImage image = plan.image(row);
    requireFirstWrite(image);
    InsertPlan form = plan.conflict() == Insert.Conflict.SKIP ? plan : plan.plain();
    try {
      return gateway.changeRows(
          table,
          List.of(),
          changes -> {
            long count = inserts.send(form, List.of(row));
            if (count > 0) {
              changes.add(new RowChange(null, image));
            }
            return count;
          });
    } catch (SQLException e) {
      if (mayMissRows
          && Failure.kindOf(e) == FailureKind.DUPLICATE_KEY
          && (!execution.transactions().isOwnStatement()
              || execution.freshness().hasBeenTriedOften())) {
        throw SqlState.REFUSED.error(
            "This upsert met a row of "
                + table.name()
                + " that its policies may hide from Sherd. Add the distribution columns to the unique key, or log in as the owner and SET ROLE.",
            e);
      }
      throw lostRace(e, image)
          ? new StaleCatalogException(
              "Another transaction inserted the same key into " + table.name() + " meanwhile.")
          : e;
    }
  }

  /**
   * Sends the statement with its conflict clause.
   *
   * @param old null if there has been no search
   */
  private long upsert(InsertPlan.Row row, @Nullable RowImage old, List<RowChange> changes)
      throws SQLException {
    long count;
    Argument.Fetched[] updated;
    if (old != null) {
      Index key = readsBack() ? unchangedKey(old, plan.image(row)) : null;
      count = inserts.send(plan, List.of(row));
      if (count > 0) {
        requireFirstWrite(plan.image(row));
      }
      updated = key == null ? null : readBack(byKey(old, key));
    } else if (upsert.findUpdated() == null) {
      result.captureNextRow();
      count = inserts.send(plan, List.of(row));
      updated = result.capturedRow();
    } else {
      count = inserts.send(plan, List.of(row));
      List<ShardSql> find =
          RowByRowExecutor.statements(
              execution, table, upsert.findUpdated(), row.place(), row.context());
      updated = rules.mayHaveUpdated(count) ? readBack(find.get(0)) : null;
    }
    if (updated != null) {
      RowImage now = RowImage.of(table, updated, row.context());
      if (upsert.move() != null) {
        RowByRowExecutor.moveIfMisplaced(gateway, upsert.move(), now, row.place());
      }
      changes.add(new RowChange(old, now));
    }
    return count;
  }

  /** Updates the row that the new one meets by an UPDATE, since that fires triggers. */
  private long updateWithTriggers(InsertPlan.Row row, RowImage old) throws SQLException {
    RowImage image = plan.image(row);
    Map<String, Argument.Fetched> proposed = TriggerCall.stored(table, image.values(), execution);
    List<String> columns = table.columns().stream().map(Column::name).toList();
    Argument[] values =
        Stream.concat(
                columns.stream()
                    .map(name -> proposed.getOrDefault(name, new Argument.Fetched(null, null))),
                old.values(columns).stream())
            .toArray(Argument[]::new);
    long before = result.count();
    new UpdateDeleteExecutor(
            gateway,
            requireNonNull(search().asUpdate()),
            result,
            row.context().with(search().firstValue(), values))
        .run();
    if (result.count() > before) {
      requireFirstWrite(image);
    }
    Column key = plan.keyColumn();
    if (rules.countsUpsertedRowsTwice()) {
      RowImage now = requireNonNull(gateway.triggers).current(old);
      result.count(
          now == null || now.exactFingerprint(columns) != old.exactFingerprint(columns) ? 1 : 0);
      if (key != null
          && !key.hidden()
          && ((Argument.Fetched) old.value(key.name())).value() instanceof Number kept) {
        result.key(key, table, kept.longValue());
      }
    }
    return result.count() - before;
  }

  private void requireFirstWrite(RowImage row) throws SQLException {
    if (plan.conflict() == Insert.Conflict.UPDATE && rules.upsertsRowOnce()) {
      for (Index key : keysOf(row)) {
        if (!affected.add(List.of(key, withKey(row, key).keys(parts(key))))) {
          throw SqlState.exception(
              "ON CONFLICT DO UPDATE command cannot affect row a second time", "21000", 0, null);
        }
      }
    }
  }

  /**
   * Whether another transaction inserted the key after the search, so that a retry will find it.
   */
  private boolean lostRace(SQLException error, RowImage row) throws SQLException {
    Failure failure = Failure.of(error);
    List<Index> keys = search().keys();
    return failure.kind() == FailureKind.DUPLICATE_KEY
        && execution.backend().locksRows()
        && (keysOf(row).size() == keys.size() || !execution.freshness().hasBeenTriedOften())
        && (keys.size() == table.indexes().stream().filter(Index::unique).count()
            || keys.stream().anyMatch(key -> key.name().equals(failure.key())));
  }

  // ---- Reading the updated row back

  private boolean readsBack() {
    return upsert.move() != null
        || execution.catalog().writeDependencies().watchesUpdate(table, search().assigned());
  }

  /** A key by which the old row can be found again after the update. */
  private Index unchangedKey(RowImage old, RowImage row) throws SQLException {
    for (Index key : table.indexes()) {
      boolean unchanged = key.unique() && key.exact() && !old.hasNull(key.columns());
      for (String column : key.columns()) {
        unchanged &=
            !search().assigned().contains(column)
                || (search().copied().contains(column)
                    && row.values().containsKey(column)
                    && Objects.equals(old.key(column), row.key(column)));
      }
      if (unchanged) {
        return key;
      }
    }
    throw SqlState.REFUSED.error(
        "This upsert changes every unique key of a row of "
            + table.name()
            + ", so Sherd could not find the row again for its global indexes and foreign keys."
            + " Use an UPDATE.");
  }

  private ShardSql byKey(RowImage old, Index key) throws SQLException {
    return new TableScan(execution, table)
        .byKey(inner.selectAll(table), old.place(), old, key.columns(), RowLock.UPDATE);
  }

  private Argument.Fetched[] readBack(ShardSql query) throws SQLException {
    try (Rows rows = new ReadGateway(execution).physical(query, Fetch.ALL)) {
      if (!rows.next()) {
        throw SqlState.REFUSED.error(
            "The row that this upsert changed in "
                + table.name()
                + " could not be found again. Use an UPDATE.");
      }
      return rows.fetchRow();
    }
  }
}
