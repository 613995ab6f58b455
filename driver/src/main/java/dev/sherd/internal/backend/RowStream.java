package dev.sherd.internal.backend;

import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;

/** Rows on their way into one physical table. Its connection can do nothing else until it ends. */
public interface RowStream {
  /** Returns once they are sent, so an error that they cause may come from a later call. */
  void write(Argument.Streamed rows) throws SQLException;

  /** Waits for the server, and returns how many rows it has stored. */
  long end() throws SQLException;

  /** Makes the server fail the load, unless that has ended. Never fails. */
  void cancel();
}
