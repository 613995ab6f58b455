package dev.sherd.internal.result;

import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/**
 * Unwraps only to objects of Sherd's: a shard's object in the application's hands would bypass
 * routing.
 */
public abstract class SelfWrapper implements Wrapper {
  protected SelfWrapper() {}

  @Override
  public final <T> T unwrap(Class<T> type) throws SQLException {
    return unwrap(type == null ? this : as(type), type);
  }

  /** An object of Sherd's that has this type, or else this one. */
  protected Object as(Class<?> type) {
    return this;
  }

  /** The same, for an object that cannot extend this class. */
  public static <T> T unwrap(Object self, @Nullable Class<T> type) throws SQLException {
    if (type == null || !type.isInstance(self)) {
      throw SqlState.BAD_VALUE.error(
          "This object is not a "
              + type
              + ", and Sherd does not hand out the objects of a shard's driver.");
    }
    return type.cast(self);
  }

  @Override
  public final boolean isWrapperFor(@Nullable Class<?> type) {
    return type != null && type.isInstance(as(type));
  }
}
