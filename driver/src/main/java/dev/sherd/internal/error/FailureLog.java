package dev.sherd.internal.error;

import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports the failures of one piece of background work that is tried again and again. A failure is
 * a warning once, and again only after the work has succeeded or fails in another way.
 */
public final class FailureLog {
  private final Logger log;
  private final String work;
  private final Set<Object> reported = ConcurrentHashMap.newKeySet();

  /**
   * For one piece of work.
   *
   * @param work completes "Could not ..."
   */
  public FailureLog(Class<?> owner, String work) {
    this(LoggerFactory.getLogger(owner), work);
  }

  FailureLog(Logger log, String work) {
    this.log = log;
    this.work = work;
  }

  /** Runs the work once, and returns whether it succeeded. */
  public boolean attempt(SqlTask task) {
    try {
      task.run();
      succeeded();
      return true;
    } catch (SQLException e) {
      failed(e);
      return false;
    }
  }

  public void succeeded() {
    reported.clear();
  }

  public void failed(SQLException error) {
    Failure failure = Failure.of(error);
    // One outage shows as a lost connection first, and as a failure to connect afterwards.
    Object cause =
        failure.kind().isOutage() ? new Failure(FailureKind.UNREACHABLE, failure.shard()) : failure;
    // Background work yields to the application's locks on purpose, so that is no fault.
    boolean news = !failure.kind().isContention() && reported.add(cause);
    if (news) {
      log.warn("Could not {}, and will keep trying: {}", work, error.getMessage());
    } else {
      log.debug("Could not {} this time: {}", work, error.getMessage());
    }
  }
}
