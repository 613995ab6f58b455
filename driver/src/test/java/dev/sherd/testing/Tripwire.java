package dev.sherd.testing;

import java.sql.SQLException;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;

/**
 * Stops a thread for good just before a chosen step, so that its JVM can be killed at exactly that
 * point.
 */
public final class Tripwire {
  /** What is printed when the thread stops. */
  public static final String STOPPED = "stopped";

  private static final Pattern CHANGES_SCHEMA =
      Pattern.compile("(?is)\\s*(ALTER|CREATE|DROP|RENAME|TRUNCATE)\\b.*");

  private final Interceptor driver;
  private int remaining;
  private boolean sawDdl;

  /** What is counted. */
  public enum Step {
    DDL,
    /** A commit that follows a DDL statement. */
    DDL_COMMIT,
    COMMIT
  }

  /** Takes the place of the driver that serves a backend's URL. */
  public Tripwire(String backendUrl) throws SQLException {
    driver = new Interceptor(backendUrl);
  }

  /** Stops the calling thread before its {@code number}th such step. */
  public void arm(Step step, int number) {
    remaining = number;
    Thread watched = Thread.currentThread();
    driver.set(
        (call, proceed) -> {
          boolean ours = Thread.currentThread().equals(watched) || followsCommit(call.sql());
          if (ours && stops(step, call.sql())) {
            System.out.println(STOPPED);
            new CountDownLatch(1).await();
          }
          return proceed.call();
        });
  }

  /** The shards after the one that decides are committed on other threads. */
  private static boolean followsCommit(String sql) {
    return sql.startsWith("COMMIT PREPARED")
        || sql.startsWith("XA COMMIT")
        || (sql.startsWith("COMMIT")
            && StackWalker.getInstance()
                .walk(
                    frames ->
                        frames.anyMatch(frame -> frame.getClassName().endsWith(".RedoCommit"))));
  }

  private synchronized boolean stops(Step step, String sql) {
    boolean ddl = CHANGES_SCHEMA.matcher(sql).matches();
    sawDdl |= ddl;
    boolean counted =
        step == Step.DDL ? ddl : sql.matches("(XA )?COMMIT.*") && (sawDdl || step == Step.COMMIT);
    return counted && --remaining == 0;
  }
}
