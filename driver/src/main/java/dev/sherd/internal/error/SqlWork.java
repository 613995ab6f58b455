package dev.sherd.internal.error;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Work that gives a result, or fails. */
@FunctionalInterface
public interface SqlWork<T extends @Nullable Object> {
  T run() throws SQLException;
}
