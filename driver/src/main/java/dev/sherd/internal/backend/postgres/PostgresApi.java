package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.ApiHost;
import dev.sherd.internal.backend.Reflection;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Words;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyManager;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.QueryExecutor;
import org.postgresql.largeobject.LargeObjectManager;

/**
 * pgjdbc's {@code PGConnection} for a cluster. Its helpers for COPY and for large objects work
 * through the interfaces {@code BaseConnection} and {@code QueryExecutor}, so it has those too.
 */
final class PostgresApi {
  private static final Set<String> ASKED =
      Words.of(
"""
createArrayOf createFastpathParameters escapeIdentifier escapeLiteral escapeString getAutosave getDefaultFetchSize getEncoding
getLogger getParameterStatus getParameterStatuses getPreferQueryMode getPrepareThreshold
getStandardConformingStrings haveMinimumServerVersion
""");

  private final ApiHost host;
  private final BaseConnection connection = proxy(BaseConnection.class, this::ofConnection);
  private final QueryExecutor executor = proxy(QueryExecutor.class, this::ofExecutor);
  private @Nullable LargeObjectManager largeObjects;

  private PostgresApi(ApiHost host) {
    this.host = host;
  }

  static Object of(ApiHost host) {
    return new PostgresApi(host).connection;
  }

  @FunctionalInterface
  private interface Handler {
    @Nullable Object call(Method method, Object[] arguments) throws SQLException;
  }

  private static <T> T proxy(Class<T> type, Handler handler) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (self, method, arguments) ->
                switch (method.getName()) {
                  case "equals" -> self == arguments[0];
                  case "hashCode" -> System.identityHashCode(self);
                  case "toString" -> "Sherd's " + type.getSimpleName();
                  default -> handler.call(method, arguments);
                }));
  }

  @SuppressWarnings("deprecation") // The large objects' helper still needs the fast path.
  private @Nullable Object ofConnection(Method method, Object[] arguments) throws SQLException {
    if (method.getDeclaringClass().isInstance(host.connection())) {
      return Reflection.invoke(method, host.connection(), arguments);
    }
    ApiHost.Call<@Nullable Object> forward =
        physical -> Reflection.invoke(method, physical, arguments);
    return switch (method.getName()) {
      case "getCopyAPI" -> new CopyManager(connection);
      case "getQueryExecutor" -> executor;
      case "getFastpathAPI" -> new org.postgresql.fastpath.Fastpath(connection);
      case "getLargeObjectAPI" -> {
        largeObjects = largeObjects == null ? new LargeObjectManager(connection) : largeObjects;
        yield largeObjects;
      }
      case "getNotifications", "getBackendPID" -> host.onShardZero(ApiHost.Use.PINS, forward);
      case "addDataType" -> {
        host.configure(Setting.of("data type " + arguments[0], arguments[1], forward::on));
        yield null;
      }
      default -> ask(method, forward);
    };
  }

  private @Nullable Object ofExecutor(Method method, Object[] arguments) throws SQLException {
    ApiHost.Call<@Nullable Object> forward =
        physical ->
            Reflection.invoke(
                method, physical.unwrap(BaseConnection.class).getQueryExecutor(), arguments);
    return switch (method.getName()) {
      case "startCopy" -> {
        CopyStatement copy = CopyStatement.read((String) arguments[0], host);
        yield copy.loads()
            ? new PostgresCopyIn(copy, host)
            : new PostgresCopyOut(copy, host.connection());
      }
      // Large objects lie on shard 0, as do the tables that refer to them.
      case "fastpathCall" -> host.onShardZero(ApiHost.Use.WRITES, forward);
      default -> ask(method, forward);
    };
  }

  private @Nullable Object ask(Method method, ApiHost.Call<@Nullable Object> forward)
      throws SQLException {
    if (ASKED.contains(method.getName())) {
      return host.onShardZero(ApiHost.Use.ASKS, forward);
    }
    SQLException refusal =
        SqlState.REFUSED.error(
            method.getName() + " would act on one of the cluster's connections only.");
    if (List.of(method.getExceptionTypes()).contains(SQLException.class)) {
      throw refusal;
    }
    throw new UnsupportedOperationException(refusal);
  }
}
