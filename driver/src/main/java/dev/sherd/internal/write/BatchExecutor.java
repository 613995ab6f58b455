package dev.sherd.internal.write;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.constraint.RowChanges;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.exec.BatchOutcome;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.metadata.CachedPlan;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.UpdateDeletePlan;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.query.IndexReader;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs the entries of a batch together, grouped by shard and table, where their order cannot
 * matter.
 */
public final class BatchExecutor {
  private static final int MOST_JOINED = 32;

  private final StatementContext execution;
  private final CachedPlan planned;
  private final List<ShardSql> statements = new ArrayList<>();

  /** For each entry, where its statements end. */
  private final List<Integer> ends = new ArrayList<>();

  public BatchExecutor(StatementContext execution, CachedPlan planned) {
    this.execution = execution;
    this.planned = planned;
  }

  /** Null, with nothing done, if the entries must run one by one. */
  public @Nullable BatchOutcome run(List<@Nullable Argument[]> entries, KeyRequest keys)
      throws SQLException {
    Plan.Step step = planned.plan().step();
    // Such a function would see the entries before it.
    if (planned.plan().computed().stream()
        .anyMatch(
            value ->
                value instanceof Value.Call call
                    && !call.function().generates()
                    && !call.function().hashes())) {
      return null;
    }
    if (step instanceof InsertPlan insert
        && insert.returns() == ReturningKind.NOTHING
        && !insert.readsTables()
        && insert.relocation() == null
        && insert.upsert() == null
        && insert.table().foreignKeys().stream()
            .noneMatch(key -> key.bySherd() && key.parent().equals(insert.table().name()))
        && (insert.table().hasStandIn() || !planned.plan().footprint().hasDependents())
        && !(keys.wanted() && insert.mayKeepOldRow())) {
      return RowChanges.write(execution, planned, () -> inserts(insert, entries));
    }
    if (step instanceof UpdateDeletePlan change
        && change.returns() == ReturningKind.NOTHING
        && change.independent()) {
      return RowChanges.write(
              execution, planned, () -> Optional.ofNullable(changes(change, entries)))
          .orElse(null);
    }
    if (step instanceof Plan.PassThrough untouched
        && untouched.writes()
        && !keys.wanted()
        && planned.isProven()
        && !untouched.inserts()) {
      execution.took(PlanStep.PASS_THROUGH);
      for (Argument[] entry : entries) {
        add(List.of(untouched.sql().fill(0, execution.start(planned, entry), List.of())));
      }
      execution.freshness().checkLeases(statements);
      return new BatchOutcome(
          execution
              .session()
              .atomicity()
              .atomically(
                  () -> {
                    List<Long> counts = counts(false);
                    new PassThroughExecutor(execution).requireNoStandIn(statements.get(0), false);
                    return counts;
                  }),
          null);
    }
    // sqlite-jdbc tells no keys after a batch.
    boolean tellsKeys = !keys.wanted() || execution.cluster().backend().has(Backend.Trait.SERVER);
    return step instanceof Plan.PassThrough untouched && untouched.inserts() && tellsKeys
        ? new PassThroughExecutor(execution).batch(untouched, planned, entries, keys)
        : null;
  }

  private BatchOutcome inserts(InsertPlan plan, List<@Nullable Argument[]> entries)
      throws SQLException {
    execution.took(PlanStep.INSERT);
    List<List<InsertPlan.Row>> rowsByEntry = new ArrayList<>(entries.size());
    List<InsertPlan.Row> rows = new ArrayList<>(entries.size());
    boolean joined = joinsRows(plan);
    for (Argument[] entry : entries) {
      List<InsertPlan.Row> own = plan.resolve(execution.start(planned, entry));
      rowsByEntry.add(own);
      own.forEach(rows::add);
      if (!joined) {
        add(InsertExecutor.statements(plan, own, execution.ring()));
      }
    }
    PartitionProvisioner partitions = new PartitionProvisioner(execution, plan.table(), rows);
    List<Long> counts =
        execution
            .session()
            .atomicity()
            .atomically(
                () -> {
                  partitions.prepare();
                  return joined ? insertJoined(plan, rows) : counts(plan.table().broadcast());
                });
    if (planned.plan().footprint().hasDependents()) {
      RowChanges.changed(execution, plan.table(), RowChange.inserts(plan, rows));
    }
    try (WriteResultBuilder written = new WriteResultBuilder(execution, ReturningKind.NOTHING)) {
      for (int i = 0; i < counts.size(); i++) {
        InsertExecutor inserter = new InsertExecutor(execution, plan, written);
        inserter.noteKeys(rowsByEntry.get(i), Math.abs(counts.get(i)));
        inserter.finish();
      }
      return new BatchOutcome(counts, written.keys());
    }
  }

  /**
   * SQLite journals each statement on a table with triggers, as Sherd's have. So rows go many to a
   * statement, unless one could depend on another.
   */
  private boolean joinsRows(InsertPlan plan) {
    Table table = plan.table();
    return execution.cluster().backend().has(Backend.Trait.BATCH_KEEPS_EARLIER_ENTRIES)
        && plan.conflict() == Insert.Conflict.FAIL
        && plan.rows().size() == 1
        && table.keyed()
        && table.foreignKeys().stream().noneMatch(key -> key.parent().equals(table.name()));
  }

  private List<Long> insertJoined(InsertPlan plan, List<InsertPlan.Row> rows) throws SQLException {
    Map<Placement, List<InsertPlan.Row>> byPlace = new LinkedHashMap<>();
    rows.forEach(row -> byPlace.computeIfAbsent(row.place(), place -> new ArrayList<>()).add(row));
    for (List<InsertPlan.Row> alike : byPlace.values()) {
      // In powers of two, so that few texts serve every batch.
      for (int from = 0; from < alike.size(); ) {
        int to = from + Math.min(MOST_JOINED, Integer.highestOneBit(alike.size() - from));
        statements.addAll(plan.write(alike.get(0).place().shard(), alike.subList(from, to)));
        from = to;
      }
    }
    execution.freshness().settle();
    if (Arrays.stream(execution.shards().updates(statements, Access.WRITE)).sum() != rows.size()) {
      // As after any failure, the batch is undone and its entries run one by one.
      throw new SQLException("The table's own conflict clause skipped a row.");
    }
    rows.forEach(row -> execution.values().changed(1));
    return Collections.nCopies(rows.size(), 1L);
  }

  private @Nullable BatchOutcome changes(UpdateDeletePlan plan, List<@Nullable Argument[]> entries)
      throws SQLException {
    for (Argument[] entry : entries) {
      List<ShardSql> some =
          UpdateDeleteExecutor.statements(execution, plan, execution.start(planned, entry));
      if (some == null) {
        return null;
      }
      add(some);
    }
    execution.freshness().checkLeases(statements);
    execution.freshness().checkAbsences();
    return new BatchOutcome(
        execution
            .session()
            .atomicity()
            .atomically(
                () -> {
                  List<Long> counts = counts(plan.table().broadcast());
                  IndexReader.of(execution)
                      .requireUnmoved(counts.stream().mapToLong(Math::abs).sum());
                  return counts;
                }),
        null);
  }

  private void add(List<ShardSql> ofEntry) {
    statements.addAll(ofEntry);
    ends.add(statements.size());
  }

  private List<Long> counts(boolean copies) throws SQLException {
    execution.freshness().settle();
    long[] done = execution.shards().updates(statements, Access.WRITE);
    List<Long> counts = new ArrayList<>(ends.size());
    int next = 0;
    for (int end : ends) {
      long count = 0;
      for (; next < end; next++) {
        if (!copies || statements.get(next).shard() == 0) {
          count = count < 0 || done[next] < 0 ? Statement.SUCCESS_NO_INFO : count + done[next];
        }
      }
      counts.add(count);
      execution.values().changed(count);
    }
    return counts;
  }
}
