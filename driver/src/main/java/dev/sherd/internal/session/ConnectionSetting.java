package dev.sherd.internal.session;

import java.sql.Connection;
import java.sql.SQLException;

/** A piece of connection state, which every shard's connection gets. */
@FunctionalInterface
public interface ConnectionSetting {
  void applyTo(Connection connection) throws SQLException;
}
