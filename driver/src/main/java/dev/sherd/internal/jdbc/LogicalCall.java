package dev.sherd.internal.jdbc;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Reflection;
import dev.sherd.internal.engine.RoutineCall;
import dev.sherd.internal.sql.SqlState;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.CallableStatement;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A CallableStatement. Shard 0's own does all but join the transaction. */
record LogicalCall(
    LogicalConnection connection,
    RoutineCall call,
    CallableStatement physical,
    OpenStatements.Place place)
    implements InvocationHandler {
  static CallableStatement of(
      LogicalConnection connection, RoutineCall call, int type, int concurrency)
      throws SQLException {
    CallableStatement physical = call.prepare(type, concurrency);
    return (CallableStatement)
        Proxy.newProxyInstance(
            LogicalCall.class.getClassLoader(),
            new Class<?>[] {CallableStatement.class},
            new LogicalCall(connection, call, physical, connection.openStatements.add(physical)));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
      throws SQLException {
    String name = method.getName();
    if (name.matches("execute.*|addBatch") && arguments != null) {
      throw SqlState.REFUSED.error("A CallableStatement runs only its own text. Use a Statement.");
    }
    if (name.startsWith("execute")) {
      return connection.lock.call(
          () -> call.run(() -> requireNonNull(Reflection.invoke(method, physical, null))));
    }
    if (name.equals("close")) {
      place.leave();
    }
    return switch (name) {
      case "equals" -> proxy == requireNonNull(arguments)[0];
      case "getConnection" -> connection;
      default -> Reflection.invoke(method, physical, arguments);
    };
  }
}
