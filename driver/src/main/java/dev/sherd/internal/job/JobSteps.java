package dev.sherd.internal.job;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;

/** Runs the steps of long work. */
public final class JobSteps {

  private static final Footprint LOCKING = Footprint.of(Footprint.Kind.OTHER, true, false);

  private JobSteps() {}

  /**
   * Runs a step in the engine's transaction or, if it has none, in a transaction of its own, which
   * is tried again after a conflict.
   */
  public static <T> T run(SqlEngine engine, StatementControl control, SqlEngine.Attempt<T> step)
      throws SQLException {
    Session session = engine.session();
    SqlWork<T> once =
        () -> {
          requireRunning(session.cluster(), control);
          return engine.attempt(
              control,
              execution -> {
                execution.expect(LOCKING);
                execution.readForWrite();
                return session.atomicity().asOneStatement(() -> step.run(execution));
              });
        };
    return session.transactions().inTransaction() ? once.run() : RetryPolicy.RERUN.run(once);
  }

  /** Fails if the statement has been cancelled, or the cluster closed. */
  public static void requireRunning(ClusterServices cluster, StatementControl control)
      throws SQLException {
    control.check();
    if (cluster.workers().isClosed()) {
      throw SqlState.CONNECTION_CLOSED.error("The cluster has been closed.");
    }
  }

  /** Work that must see every row cannot run in an older snapshot. */
  public static void requireLatestRows(Session session, String work) throws SQLException {
    if (session.transactions().inTransaction() && session.settings().writesInSnapshot()) {
      throw SqlState.REFUSED.error(
          work
              + " must see every row, which this transaction's snapshot may not. Use READ COMMITTED.");
    }
  }

  /** Runs DDL of the job's own. */
  public static void execute(SqlEngine engine, String sql) throws SQLException {
    Tokens ddl = Tokens.of(sql, engine.session().cluster().dialect().syntax());
    engine.execute(ddl, ResultKind.COUNT, new StatementControl());
  }

  /** Cleans up after a failure. If that fails too, the first error stays the one to report. */
  public static void cleanUp(Exception cause, SqlTask task) {
    try {
      task.run();
    } catch (SQLException e) {
      cause.addSuppressed(e);
    }
  }

  /** What follows DROP INDEX. */
  public static String indexOn(ObjectName table, String index, Dialect dialect) {
    Syntax syntax = dialect.syntax();
    return dialect.has(Dialect.Trait.SCHEMA_WIDE_INDEX_NAMES)
        ? table.sibling(index).quoted(syntax)
        : syntax.quoteName(index) + " ON " + table.quoted(syntax);
  }
}
