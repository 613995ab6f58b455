package dev.sherd.internal.backend;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.change.TableFacts;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** Copies a shard's tables and rows to another, in the ways that differ between backends. */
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

  /** Combines a transaction's writes, so that foreign keys do not depend on their order. */
  default List<String> together(List<String> writes) {
    return writes;
  }

  /** Stops checking foreign keys, where {@link #together} is not enough. */
  default Undo withoutForeignKeys(Connection connection) throws SQLException {
    return () -> {};
  }

  /** What a connection needs in order to copy rows unchanged. */
  default List<Setting> copySettings() {
    return List.of();
  }

  /** The columns whose own counters do not follow a key that is inserted explicitly. */
  default Set<String> laggingCounters(Connection connection, ObjectName table) throws SQLException {
    return Set.of();
  }

  /** Makes one of the {@link #laggingCounters} continue after this key, unless it is past it. */
  default void advanceCounter(Connection connection, ObjectName table, String column, long key)
      throws SQLException {}

  /** Lets the planner know that a table has been filled. */
  default void analyze(Connection connection, String quotedName) throws SQLException {}
}
