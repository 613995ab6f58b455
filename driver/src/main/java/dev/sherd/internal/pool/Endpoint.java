package dev.sherd.internal.pool;

import java.sql.Connection;
import java.sql.SQLException;

/** Opens physical connections to one database. */
@FunctionalInterface
interface Endpoint {
  Connection connect() throws SQLException;
}
