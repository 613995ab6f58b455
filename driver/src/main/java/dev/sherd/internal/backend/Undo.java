package dev.sherd.internal.backend;

import java.sql.SQLException;

/** Takes back a change to a connection, such as a lock or a setting. */
@FunctionalInterface
public interface Undo extends AutoCloseable {
  Undo NOTHING = () -> {};

  @Override
  void close() throws SQLException;
}
