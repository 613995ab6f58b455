package dev.sherd.internal.backend;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.change.TableFacts;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** What it takes of a backend to make one shard's tables and rows appear on another. */
public interface TableCloner {
  TableFacts facts(Connection connection, ObjectName table) throws SQLException;

  /**
   * Statements that make the schemas, types and functions which tables and queries may need, in
   * order.
   */
  default List<String> sharedObjects(Connection connection) throws SQLException {
    return List.of();
  }

  /** The names of the views through which rows can be written. */
  default Set<String> writableViews(Connection connection) throws SQLException {
    return Set.copyOf(
        Jdbc.list(
            connection,
            row -> row.getString(1),
            "SELECT table_name FROM information_schema.views WHERE is_updatable = 'YES'"));
  }

  /** Writes of one transaction, so that foreign keys do not depend on their order. */
  default List<String> together(List<String> writes) {
    return writes;
  }

  /** Stops checking foreign keys, where {@link #together} is not enough. */
  default Undo withoutForeignKeys(Connection connection) throws SQLException {
    return () -> {};
  }

  /** Sets up a connection that copies rows. */
  default void prepare(Connection connection) throws SQLException {}

  /** Lets the planner know that a table has been filled. */
  default void analyze(Connection connection, String quotedName) throws SQLException {}
}
