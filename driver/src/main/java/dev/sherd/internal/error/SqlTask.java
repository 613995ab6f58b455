package dev.sherd.internal.error;

import java.sql.SQLException;

/** Work that gives no result. */
@FunctionalInterface
public interface SqlTask {
  void run() throws SQLException;
}
