package dev.sherd.internal.exec;

import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.session.Control;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Runs the steps of long work. */
final class Steps {
  private static final int MOST_TRIES = 20;
  private static final long PAUSE_NANOS = 20_000_000;
  private static final Footprint LOCKING = new Footprint(true, false, List.of(), false, 0);

  private Steps() {}

  /**
   * Runs one in the engine's transaction or, if it has none, in a transaction of its own, which is
   * tried again after a conflict.
   */
  static <T> T run(Engine engine, Control control, Retries.Attempt<T> step) throws SQLException {
    Session session = engine.session();
    boolean own = !session.inTransaction();
    for (int tries = 1; ; tries++) {
      control.check();
      if (session.cluster().isClosing()) {
        throw SqlState.CONNECTION_CLOSED.error("The cluster has been closed.");
      }
      try {
        return engine.retries.run(
            control,
            execution -> {
              session.expect(LOCKING);
              execution.readForWrite();
              return session.scopes().asOneStatement(() -> step.run(execution));
            });
      } catch (SQLException e) {
        boolean conflict =
            String.valueOf(e.getSQLState()).startsWith("40")
                || session.cluster().backend().classify(e) == Failure.BUSY;
        if (!own || !conflict || tries == MOST_TRIES) {
          throw e;
        }
        LockSupport.parkNanos(PAUSE_NANOS * tries);
      }
    }
  }

  /** Work that must see every row cannot run in an older snapshot. */
  static void requireLatestRows(Session session, String work) throws SQLException {
    if (session.inTransaction() && session.settings().writesInSnapshot()) {
      throw SqlState.REFUSED.error(
          work
              + " must see every row, which this transaction's snapshot may not. Use READ COMMITTED.");
    }
  }
}
