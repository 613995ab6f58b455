package dev.sherd.testing;

import java.sql.Connection;

/** Something done with a JDBC connection. */
@FunctionalInterface
public interface Work<T> {
  T on(Connection connection) throws Exception;
}
