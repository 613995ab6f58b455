package dev.sherd.internal.engine;

import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.ddl.table.DropTable;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.job.index.NewConstraints;
import dev.sherd.internal.job.move.MoveStatements;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.schema.DdlExecutor;
import dev.sherd.internal.schema.LiveDdlContext;
import dev.sherd.internal.schema.SchemaChanger;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.write.TriggerFiring;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** Chooses how DDL runs: as a move of rows, with a pass over the existing rows, or by itself. */
final class DdlDispatcher {
  private final StatementContext execution;
  private final Session session;
  private final DdlExecutor executor;

  DdlDispatcher(StatementContext execution) {
    this.execution = execution;
    this.session = execution.session();
    this.executor = new DdlExecutor(execution);
  }

  Outcome run(Tokens ddl) throws SQLException {
    if (new MoveStatements(execution).run(ddl)) {
      return Outcome.ofCount(0);
    }
    Outcome special = executor.runIfSpecial(ddl);
    if (special != null) {
      return special;
    }
    executor.requireNothingDeferred(ddl);
    if (ddl.get(0).is("TRUNCATE")
        && execution.catalog().tables().stream()
            .anyMatch(
                table -> !Trigger.fired(table, Trigger.Event.TRUNCATE, List.of()).isEmpty())) {
      truncateWithTriggers(ddl);
    } else if (!NewConstraints.mayBeAddedBy(ddl)) {
      executor.apply(ddl);
    } else if (SchemaChanger.of(session).isTransactional()
        && (session.transactions().inTransaction() || !NewConstraints.createsIndex(ddl))) {
      session
          .atomicity()
          .undoably(
              () -> {
                apply(ddl).enforce(execution.engine(), execution.control());
                return true;
              });
    } else {
      // The change commits first, so that others can write while the rows are read.
      apply(ddl).enforceSeparately(execution.engine(), execution.control());
    }
    return Outcome.ofCount(0);
  }

  private void truncateWithTriggers(Tokens ddl) throws SQLException {
    List<TriggerFiring> triggers =
        DropTable.truncated(ddl, new LiveDdlContext(execution)).stream()
            .map(
                table ->
                    new TriggerFiring(
                        execution,
                        new Footprint.Firing(table, List.of(Trigger.Event.TRUNCATE), Set.of(), "")))
            .toList();
    session
        .atomicity()
        .undoably(
            () -> {
              for (TriggerFiring each : triggers) {
                each.fireForStatement(Trigger.Event.TRUNCATE, true);
              }
              executor.apply(ddl);
              for (TriggerFiring each : triggers) {
                each.fireForStatement(Trigger.Event.TRUNCATE, false);
              }
              return true;
            });
  }

  private NewConstraints apply(Tokens ddl) throws SQLException {
    return NewConstraints.since(executor.apply(ddl), ddl, session.view());
  }
}
