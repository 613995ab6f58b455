package dev.sherd.testing;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
import java.util.concurrent.Callable;

/** Stands in for a backend's driver, and lets a test come between Sherd and each statement. */
public final class Interceptor implements AutoCloseable {
  private static final Set<Class<?>> STATEMENTS = Set.of(Statement.class, PreparedStatement.class);

  private final Driver real;
  private final Driver proxy;
  private volatile Hook hook = (call, proceed) -> proceed.call();

  /**
   * One thing that a connection is told to do.
   *
   * @param connection the backend's own
   * @param sql a statement, or COMMIT or ROLLBACK for those methods
   */
  public record Call(Connection connection, String sql) {}

  /** Runs in the place of each call. */
  @FunctionalInterface
  public interface Hook {
    Object around(Call call, Callable<Object> proceed) throws Exception;
  }

  /**
   * Takes the place of the driver that serves a backend's URL, for connections opened from now on.
   */
  public Interceptor(String backendUrl) throws SQLException {
    real = DriverManager.getDriver(backendUrl);
    proxy = (Driver) wrap(real, Driver.class, null, null);
    DriverManager.registerDriver(proxy);
    DriverManager.deregisterDriver(real);
  }

  public void set(Hook next) {
    hook = next;
  }

  public void clear() {
    hook = (call, proceed) -> proceed.call();
  }

  private Object wrap(Object target, Class<?> type, Connection connection, String prepared) {
    return Proxy.newProxyInstance(
        Interceptor.class.getClassLoader(),
        new Class<?>[] {type},
        (self, method, arguments) -> {
          if (method.getName().equals("equals")) {
            return System.identityHashCode(self) == System.identityHashCode(arguments[0]);
          }
          String text = arguments != null && arguments[0] instanceof String sql ? sql : prepared;
          String sent = sent(target, method.getName(), arguments, text);
          Callable<Object> proceed = () -> invoke(target, method, arguments);
          Object result =
              sent == null || recordsWriteTimes()
                  ? proceed.call()
                  : hook.around(new Call(connection, sent), proceed);
          Class<?> returned = method.getReturnType();
          if (result instanceof Connection opened && target instanceof Driver) {
            return wrap(opened, Connection.class, opened, null);
          }
          return STATEMENTS.contains(returned) ? wrap(result, returned, connection, text) : result;
        });
  }

  /** That runs on a timer, and would upset the tests that count calls. */
  private static boolean recordsWriteTimes() {
    return Thread.currentThread().getName().equals("sherd-background")
        && StackWalker.getInstance()
            .walk(frames -> frames.anyMatch(frame -> frame.getClassName().endsWith(".WriteTimes")));
  }

  private static String sent(Object target, String method, Object[] arguments, String text)
      throws SQLException {
    if (method.startsWith("execute")) {
      return text;
    }
    if (method.equals("commit")
        || (method.equals("setAutoCommit")
            && arguments[0].equals(true)
            && !((Connection) target).getAutoCommit())) {
      return "COMMIT";
    }
    return method.equals("rollback") ? "ROLLBACK" : null;
  }

  private static Object invoke(Object target, Method method, Object[] arguments) throws Exception {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof Exception cause ? cause : e;
    }
  }

  @Override
  public void close() throws SQLException {
    clear();
    DriverManager.registerDriver(real);
    DriverManager.deregisterDriver(proxy);
  }
}
