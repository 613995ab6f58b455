package dev.sherd.internal.write;

import dev.sherd.internal.backend.GeneratedKeys.Watch;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.error.SqlWork;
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
import dev.sherd.internal.query.LockGuard;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.session.CommitWatch;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.transaction.StatementAtomicity;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs a batch's entries together, grouped by shard and table, if their order cannot matter. */
final class BatchExecutor {
  private static final int MOST_COMBINED = 32;

  /** Recording statements costs each shard a few of its own, so small batches are left out. */
  private static final int FEWEST_REPEATABLE = 32;

  private final WriteGateway gateway;
  private final StatementContext execution;
  private final CachedPlan planned;
  private final List<@Nullable Argument[]> entries;
  private final List<ShardSql> statements = new ArrayList<>();

  /** For each entry, where its statements end. */
  private final List<Integer> ends = new ArrayList<>();

  BatchExecutor(WriteGateway gateway, CachedPlan planned, List<@Nullable Argument[]> entries) {
    this.gateway = gateway;
    this.execution = gateway.execution;
    this.planned = planned;
    this.entries = entries;
  }

  /** Empty, with nothing done, if the entries must run one by one. */
  Optional<BatchOutcome> run(KeyRequest keys) throws SQLException {
    Plan.Step step = planned.plan().step();
    if (planned.isWatched()
        || planned.plan().footprint().views() != null
        || planned.plan().computed().stream().anyMatch(BatchExecutor::seesEarlierEntries)) {
      return Optional.empty();
    }
    if (step instanceof InsertPlan insert && isIndependent(insert, keys)) {
      return Optional.of(gateway.statement(() -> insert(insert)));
    }
    if (step instanceof UpdateDeletePlan change
        && change.returns() == ReturningKind.NOTHING
        && change.independent()) {
      return gateway.statement(() -> change(change));
    }
    if (step instanceof Plan.PassThrough passed
        && (passed.inserts()
            ? !keys.wanted() || execution.backend().keys().comeFromDriver()
            : passed.writes() && !keys.wanted() && planned.isProven())) {
      for (Argument[] entry : entries) {
        statements.add(passed.sql().fill(0, execution.start(planned, entry), List.of()));
      }
      PassThroughExecutor shardZero = new PassThroughExecutor(execution);
      return Optional.of(
          execution
              .atomicity()
              .atomically(() -> shardZero.batch(gateway, passed, statements, keys)));
    }
    return Optional.empty();
  }

  private static boolean seesEarlierEntries(Value value) {
    return value instanceof Value.Call call
        && !call.function().generates()
        && !call.function().hashes();
  }

  private boolean isIndependent(InsertPlan plan, KeyRequest keys) {
    Table table = plan.table();
    return plan.returns() == ReturningKind.NOTHING
        && !plan.readsTables()
        && plan.upsert() == null
        && table.foreignKeys().stream()
            .noneMatch(key -> key.bySherd() && key.parent().equals(table.name()))
        && (table.hasStandIn() || !gateway.reportsRows())
        && !(keys.wanted() && plan.mayKeepOldRow());
  }

  private BatchOutcome insert(InsertPlan plan) throws SQLException {
    execution.took(PlanStep.INSERT);
    List<InsertPlan.Row> rows = new ArrayList<>(entries.size());
    for (Argument[] entry : entries) {
      rows.addAll(plan.resolve(execution.start(planned, entry)));
    }
    PartitionProvisioner partitions = new PartitionProvisioner(execution, plan.table(), rows);
    WriteResultBuilder result = new WriteResultBuilder(execution, ReturningKind.NOTHING);
    InsertedKeys keys = new InsertedKeys(execution, plan, result);
    boolean combined = combinesRows(plan, rows.get(0).place().shard());
    SqlWork<List<Long>> send =
        () -> {
          partitions.prepare();
          return combined ? sendCombined(plan, rows) : sendEach(plan, rows, keys);
        };
    List<Long> counts =
        execution.atomicity().atomically(() -> gateway.insertRows(plan, rows, send));
    for (int i = 0; i < counts.size(); i++) {
      keys.note(ofEntry(plan, rows, i), counts.get(i), null);
      keys.finish();
    }
    return outcome(execution, counts, result.keys());
  }

  private static List<InsertPlan.Row> ofEntry(
      InsertPlan plan, List<InsertPlan.Row> rows, int entry) {
    return rows.subList(entry * plan.rows().size(), (entry + 1) * plan.rows().size());
  }

  private List<Long> sendEach(InsertPlan plan, List<InsertPlan.Row> rows, InsertedKeys keys)
      throws SQLException {
    for (int i = 0; i < entries.size(); i++) {
      add(InsertExecutor.statements(plan, ofEntry(plan, rows, i), execution.ring()));
    }
    Watch watch = keys.watch(statements);
    List<Long> counts = byEntry(plan.table(), gateway.sendRowBatch(statements));
    if (watch != null) {
      keys.note(List.of(), total(counts), watch);
    }
    return counts;
  }

  /** Whether the entries go many to a statement. None may depend on another. */
  private boolean combinesRows(InsertPlan plan, int shard) throws SQLException {
    Table table = plan.table();
    return plan.conflict() == Insert.Conflict.FAIL
        && plan.rows().size() == 1
        && table.keyed()
        && !InsertExecutor.refersToItself(table)
        && execution
            .backend()
            .writes()
            .combinesBatchRows(table, () -> execution.session().peek(shard));
  }

  private List<Long> sendCombined(InsertPlan plan, List<InsertPlan.Row> rows) throws SQLException {
    Map<Placement, List<InsertPlan.Row>> byPlace = new LinkedHashMap<>();
    rows.forEach(row -> byPlace.computeIfAbsent(row.place(), place -> new ArrayList<>()).add(row));
    for (List<InsertPlan.Row> group : byPlace.values()) {
      // In powers of two, so that few texts serve every batch.
      for (int from = 0; from < group.size(); ) {
        int to = from + Math.min(MOST_COMBINED, Integer.highestOneBit(group.size() - from));
        statements.addAll(plan.write(group.get(0).place().shard(), group.subList(from, to)));
        from = to;
      }
    }
    if (rows.size() >= FEWEST_REPEATABLE && plan.repeatable()) {
      gateway.sendRepeatable(statements);
    } else {
      gateway.sendRowBatch(statements);
    }
    return Collections.nCopies(rows.size(), 1L);
  }

  private Optional<BatchOutcome> change(UpdateDeletePlan plan) throws SQLException {
    LockGuard guard = LockGuard.of(execution);
    CommitWatch watch = guard.watch();
    Changes changes = new Changes(plan);
    StatementAtomicity atomicity = execution.atomicity();
    List<ShardSql> routed = changes.route();
    if (routed == null) {
      return Optional.empty();
    }
    if (!plan.table().broadcast() && guard.guardsWrite(changes, routed)) {
      var unused = guard.write(changes, routed, watch);
    } else if (IndexReader.of(execution).isUsed()
        && !execution.backend().locksRows()
        && !execution.transactions().inTransaction()) {
      // A row may move while the batch waits for the writer lock.
      return atomicity.atomically(
          () -> {
            execution.session().beforeWriting();
            IndexReader.of(execution).forget();
            return change(plan);
          });
    } else {
      var unused = atomicity.atomically(() -> changes.send(routed));
    }
    return Optional.of(outcome(execution, changes.counts, null));
  }

  /** The entries of an UPDATE or a DELETE, as one write. */
  private final class Changes implements LockGuard.Write {
    private final UpdateDeletePlan plan;
    private List<Long> counts = List.of();

    Changes(UpdateDeletePlan plan) {
      this.plan = plan;
    }

    @Override
    public @Nullable List<ShardSql> route() throws SQLException {
      statements.clear();
      ends.clear();
      for (Argument[] entry : entries) {
        List<ShardSql> own =
            UpdateDeleteExecutor.statements(execution, plan, execution.start(planned, entry));
        if (own == null) {
          return null;
        }
        add(own);
      }
      return statements;
    }

    @Override
    public List<ShardSql> locking() throws SQLException {
      List<ShardSql> all = new ArrayList<>();
      for (Argument[] entry : entries) {
        all.addAll(plan.lockingStatements(execution.start(planned, entry)));
      }
      return all;
    }

    @Override
    public int entries() {
      return entries.size();
    }

    /** One entry may change what the next finds. */
    @Override
    public boolean isCountable() {
      return false;
    }

    @Override
    public long send(List<ShardSql> routed) throws SQLException {
      counts = byEntry(plan.table(), gateway.sendBatch(routed));
      IndexReader.of(execution).requireUnmoved(total(counts));
      return total(counts);
    }
  }

  private void add(List<ShardSql> ofEntry) {
    statements.addAll(ofEntry);
    ends.add(statements.size());
  }

  /** Adds up the counts of each entry's statements. Of a broadcast table, only shard 0's count. */
  private List<Long> byEntry(Table table, long[] done) {
    List<Long> counts = new ArrayList<>(ends.size());
    int next = 0;
    for (int end : ends) {
      long count = 0;
      for (; next < end; next++) {
        if (!table.broadcast() || statements.get(next).shard() == 0) {
          count = WriteResultBuilder.sum(count, done[next]);
        }
      }
      counts.add(count);
    }
    return counts;
  }

  /** An unknown count is taken for some rows. */
  static long total(List<Long> counts) {
    return counts.stream().mapToLong(Math::abs).sum();
  }

  static BatchOutcome outcome(
      StatementContext execution, List<Long> counts, @Nullable Cursor keys) {
    counts.forEach(execution.values()::changed);
    return new BatchOutcome(counts, keys);
  }
}
