package dev.sherd.testing;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;

/**
 * Stands in for a backend's driver, and stops a thread for good just before a chosen step of a
 * schema change, so that its JVM can be killed at exactly that point.
 */
public final class Tripwire {
  /** What is printed when the thread stops. */
  public static final String STOPPED = "stopped";

  private static final Pattern CHANGES_SCHEMA =
      Pattern.compile("(?is)\\s*(ALTER|CREATE|DROP|RENAME|TRUNCATE)\\b.*");

  /** What is counted. Commits count from the first DDL statement on. */
  public enum Step {
    DDL,
    COMMIT
  }

  private volatile Thread watched;
  private Step counted;
  private int remaining;
  private boolean sawDdl;

  /** Takes the place of the driver that serves a backend's URL. */
  public Tripwire(String backendUrl) throws SQLException {
    Driver real = DriverManager.getDriver(backendUrl);
    DriverManager.deregisterDriver(real);
    DriverManager.registerDriver((Driver) watch(real, Driver.class));
  }

  /** Stops the calling thread before its {@code number}th such step. */
  public void arm(Step step, int number) {
    counted = step;
    remaining = number;
    watched = Thread.currentThread();
  }

  private Object watch(Object real, Class<?> type) {
    return Proxy.newProxyInstance(
        Tripwire.class.getClassLoader(),
        new Class<?>[] {type},
        (proxy, method, arguments) -> {
          if (Thread.currentThread().equals(watched)) {
            before(real, method.getName(), arguments == null ? null : arguments[0]);
          }
          try {
            Object result = method.invoke(real, arguments);
            Class<?> returned = method.getReturnType();
            return result != null && (returned == Connection.class || returned == Statement.class)
                ? watch(result, returned)
                : result;
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        });
  }

  private void before(Object real, String method, Object argument) throws Exception {
    if (argument instanceof String sql && CHANGES_SCHEMA.matcher(sql).matches()) {
      sawDdl = true;
      count(Step.DDL);
    } else if (sawDdl
        && real instanceof Connection connection
        && (method.equals("commit") || (method.equals("setAutoCommit") && argument.equals(true)))
        && !connection.getAutoCommit()) {
      count(Step.COMMIT);
    }
  }

  private void count(Step step) throws InterruptedException {
    if (step == counted && --remaining == 0) {
      System.out.println(STOPPED);
      new CountDownLatch(1).await();
    }
  }
}
