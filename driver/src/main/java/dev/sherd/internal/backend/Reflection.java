package dev.sherd.internal.backend;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Passes a proxy's call on to an object of the backend's driver. */
public final class Reflection {
  private Reflection() {}

  public static @Nullable Object invoke(Method method, Object target, Object @Nullable [] arguments)
      throws SQLException {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException | IllegalAccessException e) {
      if (e.getCause() instanceof RuntimeException unchecked) {
        throw unchecked;
      }
      throw e.getCause() instanceof SQLException cause ? cause : new SQLException(e.getCause());
    }
  }
}
