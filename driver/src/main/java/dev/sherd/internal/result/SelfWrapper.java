package dev.sherd.internal.result;

import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/** Unwraps only to itself: a shard's object in the application's hands would bypass routing. */
public abstract class SelfWrapper implements Wrapper {
  protected SelfWrapper() {}

  @Override
  public final <T> T unwrap(Class<T> type) throws SQLException {
    return unwrap(this, type);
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
    return type != null && type.isInstance(this);
  }
}
