package dev.sherd.internal.engine;

import dev.sherd.internal.error.BatchFailure;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.exec.BatchOutcome;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.metadata.CachedPlan;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.transaction.TransactionState;
import dev.sherd.internal.write.WriteResultBuilder;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs one batch: its entries together if they can, and otherwise one by one. */
final class BatchRunner {
  private final Engine engine;
  private final Session session;
  private final Prepared statement;
  private final List<@Nullable Argument[]> entries;
  private final StatementControl control;
  private final boolean keepsEarlier;

  /** The counts of the entries that have run one by one. */
  private final List<Long> counts = new ArrayList<>();

  BatchRunner(
      Engine engine,
      Prepared statement,
      List<@Nullable Argument[]> entries,
      StatementControl control) {
    this.engine = engine;
    this.session = engine.session();
    this.statement = statement;
    this.entries = entries;
    this.control = control;
    this.keepsEarlier = session.cluster().backend().writes().batchKeepsEarlierEntries();
  }

  BatchOutcome run() throws BatchUpdateException {
    try {
      for (Argument[] entry : entries) {
        Engine.requireAllSet(entry);
      }
      if (entries.isEmpty()) {
        return new BatchOutcome(List.of(), null);
      }
      Optional<BatchOutcome> together = together();
      if (together.isPresent()) {
        return together.get();
      }
      return keepsEarlier ? oneByOne() : session.atomicity().atomically(this::oneByOne);
    } catch (SQLException e) {
      long[] reported =
          keepsEarlier
              ? counts.stream().mapToLong(Long::longValue).toArray()
              : entries.stream().mapToLong(entry -> Statement.EXECUTE_FAILED).toArray();
      throw new BatchFailure(e.getMessage(), reported, e);
    }
  }

  /** Empty if the entries must run one by one, if only to find the one that fails. */
  private Optional<BatchOutcome> together() throws SQLException {
    if (!(statement.command instanceof Command.Run run)) {
      return Optional.empty();
    }
    try {
      return engine.attempt(
          control,
          execution -> {
            CachedPlan planned = Plans.of(statement, run.shape(), execution);
            return Dispatcher.writes(execution, planned).runBatch(planned, entries, statement.keys);
          });
    } catch (SQLException e) {
      if (keepsEarlier && isOfOneEntry(Failure.kindOf(e))) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private boolean isOfOneEntry(FailureKind kind) {
    return !control.isStopped()
        && !kind.isContention()
        && !kind.isOutage()
        && kind != FailureKind.PAST_LIMIT
        && kind != FailureKind.UNSUPPORTED
        && session.transactions().state() != TransactionState.ROLLED_BACK;
  }

  private BatchOutcome oneByOne() throws SQLException {
    List<ColumnInfo> columns = null;
    List<@Nullable Object[]> keys = new ArrayList<>();
    for (Argument[] entry : entries) {
      Outcome outcome = engine.run(statement, entry, ResultKind.COUNT, control);
      counts.add(outcome.count());
      try (Cursor generated = outcome.keys()) {
        while (generated != null && generated.next()) {
          columns = columns == null ? Rows.columnsOf(generated.metaData()) : columns;
          keys.add(WriteResultBuilder.objects(generated.holder(1), columns.size()));
        }
      }
    }
    return new BatchOutcome(counts, columns == null ? null : new ValuesCursor(columns, keys));
  }
}
