package dev.sherd.internal.job;

import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.List;

/** Runs the steps of long work. */
public final class JobSteps {

  private static final Footprint LOCKING = new Footprint(true, false, List.of(), false, 0);

  private JobSteps() {}

  /**
   * Runs one in the engine's transaction or, if it has none, in a transaction of its own, which is
   * tried again after a conflict.
   */
  public static <T> T run(SqlEngine engine, StatementControl control, SqlEngine.Attempt<T> step)
      throws SQLException {
    Session session = engine.session();
    SqlWork<T> once =
        () -> {
          control.check();
          if (session.cluster().workers().isClosed()) {
            throw SqlState.CONNECTION_CLOSED.error("The cluster has been closed.");
          }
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

  /** Work that must see every row cannot run in an older snapshot. */
  public static void requireLatestRows(Session session, String work) throws SQLException {
    if (session.transactions().inTransaction() && session.settings().writesInSnapshot()) {
      throw SqlState.REFUSED.error(
          work
              + " must see every row, which this transaction's snapshot may not. Use READ COMMITTED.");
    }
  }
}
