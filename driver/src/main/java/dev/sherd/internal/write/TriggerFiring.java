package dev.sherd.internal.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.procedure.TriggerCall;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.session.RunningCode;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Fires the triggers of one statement, at the moments at which the backend would. */
public final class TriggerFiring {
  private final StatementContext execution;
  private final Footprint.Firing write;
  private final Table table;
  private final RunningCode running;
  private final List<SqlTask> waiting = new ArrayList<>();
  private final Map<Trigger.Event, List<Map<String, Argument.Fetched>>> oldRows =
      new EnumMap<>(Trigger.Event.class);
  private final Map<Trigger.Event, List<Map<String, Argument.Fetched>>> newRows =
      new EnumMap<>(Trigger.Event.class);

  private boolean queued;

  public TriggerFiring(StatementContext execution, Footprint.Firing write) {
    this.execution = execution;
    this.write = write;
    this.table = write.table();
    this.running = execution.session().code();
  }

  /** Runs the write between its statement triggers, as one statement with all that they do. */
  public <T> T around(SqlWork<T> work) throws SQLException {
    requireAllowed();
    running.noteWrite(table);
    if (!firesAny()) {
      return work.run();
    }
    return execution
        .atomicity()
        .asOneStatement(
            () -> {
              execution.session().beforeWriting();
              for (Trigger.Event event : write.events()) {
                fireForStatement(event, true);
              }
              T result = work.run();
              if (!queued) {
                fireWaiting();
              }
              return result;
            });
  }

  boolean hasWaiting() {
    return !waiting.isEmpty();
  }

  /** Someone else will call {@link #fireWaiting}. */
  void leaveToQueue() {
    queued = true;
  }

  /** Fires the AFTER triggers: those of the rows, and then those of the statement. */
  void fireWaiting() throws SQLException {
    for (SqlTask trigger : waiting) {
      trigger.run();
    }
    for (int i = write.events().size() - 1; i >= 0; i--) {
      fireForStatement(write.events().get(i), false);
    }
  }

  boolean firesAny() {
    return write.events().stream()
        .anyMatch(event -> !Trigger.fired(table, event, write.assigned()).isEmpty());
  }

  private void requireAllowed() throws SQLException {
    if (running.isFiring(table) && !execution.has(Dialect.Trait.TRIGGERS_WRITE_OWN_TABLE)) {
      throw SqlState.exception(
          "Can't update table '"
              + table.name()
              + "' in stored function/trigger because it is already used by statement which invoked this stored function/trigger",
          "HY000",
          1442,
          null);
    }
    if (write.events().contains(Trigger.Event.UPDATE)
        && !Trigger.stamps(table, write.assigned()).isEmpty()
        && (running.isMuted() || isReplica())) {
      throw SqlState.REFUSED.error(
          "This UPDATE is to fire no triggers, but Sherd has made those of "
              + table.name()
              + " a part of it. Disable them with ALTER TABLE first.");
    }
  }

  /** PostgreSQL's setting for that turns foreign keys off too. */
  private boolean isReplica() throws SQLException {
    return !execution.enforcesForeignKeys();
  }

  private List<TriggerCall> calls(Trigger.Event event, boolean before, boolean eachRow)
      throws SQLException {
    List<TriggerCall> calls = new ArrayList<>();
    for (Trigger trigger :
        running.isMuted() || !write.events().contains(event)
            ? List.<Trigger>of()
            : Trigger.fired(table, event, write.assigned())) {
      if (trigger.before() == before
          && trigger.eachRow() == eachRow
          && (trigger.role() == Trigger.Role.ALWAYS
              || (trigger.role() == Trigger.Role.REPLICA) == isReplica())
          && (!running.isFiring(table, trigger) || recurs(execution))) {
        calls.add(new TriggerCall(execution, table, trigger, event, write.conflict()));
      }
    }
    return calls;
  }

  /** Whether a trigger may fire itself, and a REPLACE those of DELETE. */
  static boolean recurs(StatementContext execution) throws SQLException {
    return !execution.has(Dialect.Trait.RECURSIVE_TRIGGERS_PRAGMA)
        || execution
            .session()
            .peek(0)
            .call(
                connection ->
                    Jdbc.list(connection, row -> row.getBoolean(1), "PRAGMA recursive_triggers")
                        .get(0));
  }

  public void fireForStatement(Trigger.Event event, boolean before) throws SQLException {
    for (TriggerCall call : calls(event, before, false)) {
      call.forStatement(
          oldRows.getOrDefault(event, List.of()), newRows.getOrDefault(event, List.of()));
    }
  }

  /** Whether each row must be written before the triggers of the next one fire. */
  boolean takesTurns(Trigger.Event event) throws SQLException {
    return !calls(event, true, true).isEmpty()
        || (!execution.has(Dialect.Trait.AFTER_TRIGGERS_WAIT)
            && !calls(event, false, true).isEmpty());
  }

  /**
   * Fires the BEFORE triggers of a row.
   *
   * @param old null for an INSERT
   * @param given the columns that are written; null for a DELETE
   * @return those to which the triggers have given other values; null if one skips the row
   */
  @Nullable Map<String, Argument> before(
      @Nullable RowImage old, @Nullable Map<String, Argument> given) throws SQLException {
    List<TriggerCall> calls = calls(event(old, given), true, true);
    Map<String, Argument> changed = new HashMap<>();
    if (calls.isEmpty()) {
      return changed;
    }
    Map<String, Argument.Fetched> before = old == null ? null : fetched(old);
    Map<String, Argument.Fetched> after =
        given == null ? null : new HashMap<>(before == null ? Map.of() : before);
    if (after != null) {
      Map<String, Argument> others = new HashMap<>(requireNonNull(given));
      others.entrySet().removeIf(each -> each.getValue().equals(after.get(each.getKey())));
      after.putAll(TriggerCall.stored(table, others, execution));
    }
    for (TriggerCall call : calls) {
      Map<String, Argument.Fetched> own = call.forRow(before, after);
      if (own == null) {
        return null;
      }
      changed.putAll(own);
      Optional.ofNullable(after).ifPresent(row -> row.putAll(own));
    }
    return changed;
  }

  private static Trigger.Event event(@Nullable Object before, @Nullable Object after) {
    return before == null
        ? Trigger.Event.INSERT
        : after == null ? Trigger.Event.DELETE : Trigger.Event.UPDATE;
  }

  /** Fires or queues the AFTER triggers of rows that have just been written. */
  void after(List<RowChange> changes) throws SQLException {
    for (RowChange change : changes) {
      Trigger.Event event = event(change.before(), change.after());
      List<TriggerCall> calls = calls(event, false, true);
      boolean kept =
          calls(event, false, false).stream().anyMatch(call -> call.trigger().needsRows());
      if (kept || !calls.isEmpty()) {
        Map<String, Argument.Fetched> before =
            change.before() == null ? null : fetched(change.before());
        Map<String, Argument.Fetched> after =
            change.after() == null ? null : readBack(change.after());
        if (kept) {
          Optional.ofNullable(before)
              .ifPresent(oldRows.computeIfAbsent(event, each -> new ArrayList<>())::add);
          Optional.ofNullable(after)
              .ifPresent(newRows.computeIfAbsent(event, each -> new ArrayList<>())::add);
        }
        fireAfter(calls, before, after);
      }
    }
  }

  private void fireAfter(
      List<TriggerCall> calls,
      @Nullable Map<String, Argument.Fetched> before,
      @Nullable Map<String, Argument.Fetched> after)
      throws SQLException {
    if (before == null && execution.has(Dialect.Trait.ROWID_ALIAS)) {
      for (Column column : table.columns()) {
        if (column.identity() != null
            && requireNonNull(requireNonNull(after).get(column.name())).value()
                instanceof Number key) {
          execution.outermost().values().inserted(key.longValue());
        }
      }
    }
    for (TriggerCall call : calls) {
      if (!execution.has(Dialect.Trait.AFTER_TRIGGERS_WAIT)) {
        if (call.forRow(before, after) == null) {
          return;
        }
      } else if (!execution.transactions().defers(call.trigger().timing())) {
        if (waiting.size() < calls.size() && after == null) {
          requireInTime(call.trigger());
        }
        waiting.add(() -> call.forRow(before, after));
      } else if (call.applies(before, after)) {
        SqlEngine engine = execution.engine();
        execution
            .transactions()
            .defer(
                () ->
                    new TriggerCall(
                            engine.newContext(new StatementControl()),
                            table,
                            call.trigger(),
                            call.event(),
                            "")
                        .forRow(before, after));
      }
      if (execution.exceedsGatherLimit(waiting.size())) {
        throw execution.pastGatherLimit(
            "the rows of " + table.name() + " that wait for their triggers", "Write them in parts");
      }
    }
  }

  /** One database would fire it before the rows' grandchildren are gone. */
  private void requireInTime(Trigger trigger) throws SQLException {
    for (Table later : execution.catalog().writeDependencies().cascadedEarly(table)) {
      if (StoredCode.mayRead(trigger.code().body(), later.name().name())) {
        throw SqlState.REFUSED.error(
            "An AFTER trigger of %s reads %s, which this DELETE reaches through several foreign keys before Sherd can fire it. Delete those rows in a BEFORE trigger, and not by ON DELETE."
                .formatted(table.name(), later.name()));
      }
    }
  }

  /** Fires the triggers of rows that the backend's own foreign key has deleted. */
  void cascaded(List<RowImage> rows) throws SQLException {
    for (TriggerCall call : calls(Trigger.Event.DELETE, true, true)) {
      if (StoredCode.mayRead(call.trigger().code().body(), table.name().name())) {
        throw tooLate("reads that table");
      }
    }
    for (RowImage row : rows) {
      if (before(row, null) == null) {
        throw tooLate("skips a row");
      }
      after(List.of(new RowChange(row, null)));
    }
  }

  private SQLException tooLate(String because) {
    return SqlState.REFUSED.error(
        "This DELETE cascades to "
            + table.name()
            + ", whose BEFORE trigger "
            + because
            + ". Delete those rows first.");
  }

  private static Map<String, Argument.Fetched> fetched(RowImage row) {
    Map<String, Argument.Fetched> values = new HashMap<>();
    row.values().forEach((name, value) -> values.put(name, (Argument.Fetched) value));
    return values;
  }

  /** The row as it is stored, with what the backend has computed. */
  private Map<String, Argument.Fetched> readBack(RowImage row) throws SQLException {
    RowImage stored = current(row);
    if (stored != null) {
      return fetched(stored);
    }
    if (table.columns().stream()
        .anyMatch(column -> column.computed() || column.type().contains(Column.UPDATES_ITSELF))) {
      throw SqlState.REFUSED.error(
          "A trigger needs the columns that the backend computes for a row of "
              + table.name()
              + ", so Sherd must read it again. Give the table a primary key.");
    }
    return TriggerCall.stored(table, row.values(), execution);
  }

  /** The row that has this one's key now; null if there is none, or no key. */
  @Nullable RowImage current(RowImage row) throws SQLException {
    List<String> key = table.identifyingKey();
    if (key.isEmpty() || !row.values().keySet().containsAll(key)) {
      return null;
    }
    TableScan scan = new TableScan(execution, table);
    String query =
        "SELECT "
            + TableScan.columns(table.columns(), execution.dialect())
            + " FROM "
            + scan.name(row.place())
            + " WHERE "
            + scan.matching(key, 0);
    boolean latest =
        execution.backend().transactions().writesSee() == TransactionRules.WritesSee.LATEST_ROWS;
    ShardSql sql =
        scan.statement(
            row.place(),
            query + (latest ? execution.dialect().lock(Dialect.RowLock.UPDATE) : ""),
            row.comparable(key));
    try (Rows rows =
        execution.shards().query(sql, Access.READ_FOR_WRITE, ShardExecutor.Fetch.ALL)) {
      return rows.next() ? RowImage.of(table, rows.fetchRow(), row.context()) : null;
    }
  }

  /** Rises with each statement that a trigger runs on the table. */
  long writes() {
    return running.writes(table);
  }
}
