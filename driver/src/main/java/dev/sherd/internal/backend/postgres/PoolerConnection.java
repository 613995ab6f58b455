package dev.sherd.internal.backend.postgres;

import static dev.sherd.internal.dialect.postgres.PostgresDialect.SYNTAX;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.BehindPooler;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Reflection;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.sql.SqlState;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Wrapper;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/**
 * Stands in front of a connection that goes through a pooler. It begins each transaction with the
 * session's settings, and gives an auto-commit statement a transaction if there are any.
 */
final class PoolerConnection implements InvocationHandler, BehindPooler {
  /** A statement that no transaction may hold can do without these. */
  private static final Pattern DISPENSABLE =
      Pattern.compile("(?i)SET (TRANSACTION ISOLATION|LOCAL \\w+_timeout)\\b.*");

  private static final Pattern FINISHES_BRANCH = Pattern.compile("(COMMIT|ROLLBACK) PREPARED .*");

  private final BaseConnection connection;
  private final Connection proxy;
  private final int serverIsolation;

  /** By their keys, in the order in which they were made. */
  private final Map<String, String> settings = new LinkedHashMap<>();

  /** Whether the open transaction has been given the settings. */
  private boolean primed;

  /** While a setting is being adopted, it gets what that would send. */
  private @Nullable List<String> recorded;

  private PoolerConnection(BaseConnection connection) throws SQLException {
    this.connection = connection;
    this.serverIsolation = connection.getTransactionIsolation();

    this.proxy =
        (Connection)
            Proxy.newProxyInstance(
                BehindPooler.class.getClassLoader(),
                new Class<?>[] {Connection.class, BehindPooler.class},
                this);
  }

  /** A pooler makes up the process id that it tells at the login. */
  static Connection ifPooled(Connection physical, boolean keepsPrepared) throws SQLException {
    int told;
    try {
      // By name, since the driver's classes may be out of this class loader's sight.
      told =
          (Integer)
              requireNonNull(
                  Reflection.invoke(
                      physical.getClass().getMethod("getBackendPID"), physical, null));
    } catch (NoSuchMethodException wrapped) {
      return physical;
    }
    if (Jdbc.list(physical, row -> row.getInt(1), "SELECT pg_catalog.pg_backend_pid()").get(0)
        == told) {
      return physical;
    }
    BaseConnection connection = physical.unwrap(BaseConnection.class);
    if (!keepsPrepared) {
      connection.setPrepareThreshold(0);
    }
    return new PoolerConnection(connection).proxy;
  }

  /** Runs work that reaches the server past the proxy, such as a COPY. */
  static <T> T withSettings(Connection connection, SqlWork<T> work) throws SQLException {
    return connection instanceof BehindPooler
            && Proxy.getInvocationHandler(connection) instanceof PoolerConnection pooled
        ? pooled.withSettings(work)
        : work.run();
  }

  @Override
  public Undo adopt(Setting setting) throws SQLException {
    List<String> sent = new ArrayList<>();
    recorded = sent;
    try {
      setting.applyTo(proxy);
    } finally {
      recorded = null;
    }
    String key = setting.key();
    if (key.equals(Setting.RESET_ALL)) {
      settings
          .keySet()
          .removeIf(
              each -> !Setting.KEPT_BY_RESET_ALL.contains(each) && !each.equals(Setting.ISOLATION));
      return Undo.NOTHING;
    }
    String sql = sent.isEmpty() ? "" : LocalSets.later(sent.get(0));
    // The server judges the application's settings now, so that no later statement gets the error.
    if (!sql.isEmpty()
        && (!setting.isRestorable() || (isInTransaction() && !key.equals(Setting.ISOLATION)))) {
      String now = LocalSets.now(sent.get(0));
      inTransaction(() -> run(now));
    }
    settings.remove(key);
    if (!sql.isEmpty()) {
      settings.put(key, sql);
    }
    return () -> settings.remove(key);
  }

  @Override
  public String local(String set) throws SQLException {
    return LocalSets.now(set);
  }

  @Override
  public @Nullable Object invoke(Object self, Method method, Object @Nullable [] arguments)
      throws SQLException {
    List<String> sent = recorded;
    Object first = arguments == null ? null : arguments[0];
    String name = method.getName();
    if (method.getDeclaringClass() != Connection.class
        && method.getDeclaringClass() != Wrapper.class
        && method.getDeclaringClass() != AutoCloseable.class) {
      return name.equals("equals")
          ? (Object) isSame(self, first)
          : Reflection.invoke(method, this, arguments);
    }
    if (sent != null && name.equals("setTransactionIsolation")) {
      recordIsolation((Integer) requireNonNull(first), sent);
      return null;
    }
    if (sent != null && name.equals("setSchema")) {
      sent.add(
          "SET search_path TO " + (first == null ? "DEFAULT" : SYNTAX.quoteString((String) first)));
      return null;
    }
    SqlWork<@Nullable Object> call = () -> Reflection.invoke(method, connection, arguments);
    try {
      return switch (name) {
        case "createStatement", "prepareStatement", "prepareCall" ->
            watched(requireNonNull(call.run()), method.getReturnType());
        case "getTransactionIsolation", "getSchema", "setSavepoint" -> withSettings(call);
        default -> call.run();
      };
    } finally {
      primed &= isInTransaction();
    }
  }

  private void recordIsolation(int level, List<String> sent) throws SQLException {
    String name =
        switch (level) {
          case Connection.TRANSACTION_READ_UNCOMMITTED -> "READ UNCOMMITTED";
          case Connection.TRANSACTION_READ_COMMITTED -> "READ COMMITTED";
          case Connection.TRANSACTION_REPEATABLE_READ -> "REPEATABLE READ";
          case Connection.TRANSACTION_SERIALIZABLE -> "SERIALIZABLE";
          default -> throw SqlState.REFUSED.error("There is no isolation level " + level + ".");
        };
    if (isInTransaction()) {
      throw SqlState.exception(
          "The isolation level cannot change in the middle of a transaction.", "25001", 0, null);
    }
    if (level != serverIsolation
        || settings.keySet().stream()
            .anyMatch(key -> key.contains("isolation") && !key.equals(Setting.ISOLATION))) {
      sent.add("SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL " + name);
    }
  }

  private Object watched(Object statement, Class<?> type) {
    return Proxy.newProxyInstance(
        statement.getClass().getClassLoader(),
        new Class<?>[] {type},
        (self, method, arguments) -> {
          SqlWork<@Nullable Object> call = () -> Reflection.invoke(method, statement, arguments);
          String name = method.getName();
          if (name.equals("equals")) {
            return isSame(self, arguments[0]);
          }
          return name.startsWith("execute")
              ? execute(
                  (Statement) statement,
                  arguments == null ? "" : String.valueOf(arguments[0]),
                  call)
              : name.endsWith("MetaData") ? describe(call) : call.run();
        });
  }

  /**
   * The driver prepares a statement under a name to describe it, which another client could use
   * too.
   */
  private @Nullable Object describe(SqlWork<@Nullable Object> call) throws SQLException {
    return this.<@Nullable Object>inTransaction(
        () -> {
          // The driver itself would begin no transaction.
          run("DEALLOCATE ALL");
          Object description = call.run();
          run("DEALLOCATE ALL");
          return description;
        });
  }

  @SuppressWarnings("ReferenceEquality") // A proxy equals only itself.
  private static boolean isSame(Object proxy, @Nullable Object other) {
    return proxy == other;
  }

  private @Nullable Object execute(Statement statement, String text, SqlWork<@Nullable Object> call)
      throws SQLException {
    if (recorded != null) {
      recorded.add(text);
      return false;
    }
    if (!connection.getAutoCommit() || settings.isEmpty()) {
      return withSettings(call);
    }
    if (FINISHES_BRANCH.matcher(text).matches()) {
      return call.run();
    }
    int fetchSize = statement.getFetchSize();
    try {
      // The commit would end a result that streams.
      statement.setFetchSize(0);
      return withSettings(call);
    } catch (SQLException e) {
      if ("25001".equals(e.getSQLState())
          && settings.values().stream().allMatch(DISPENSABLE.asMatchPredicate())) {
        return call.run();
      }
      throw e;
    } finally {
      statement.setFetchSize(fetchSize);
    }
  }

  private <T extends @Nullable Object> T withSettings(SqlWork<T> work) throws SQLException {
    return settings.isEmpty() && connection.getAutoCommit() ? work.run() : inTransaction(work);
  }

  private <T extends @Nullable Object> T inTransaction(SqlWork<T> work) throws SQLException {
    boolean own = connection.getAutoCommit();
    try {
      connection.setAutoCommit(false);
      if (!primed && !settings.isEmpty()) {
        run(String.join("\n; ", settings.values()));
      }
      primed = true;
      T result = work.run();
      if (own) {
        connection.commit();
      }
      return result;
    } finally {
      if (own && !connection.isClosed()) {
        connection.rollback();
        connection.setAutoCommit(true);
      }
      primed &= isInTransaction();
    }
  }

  private boolean run(String sql) throws SQLException {
    Jdbc.execute(connection, sql);
    return true;
  }

  private boolean isInTransaction() {
    return connection.getTransactionState() != TransactionState.IDLE;
  }
}
