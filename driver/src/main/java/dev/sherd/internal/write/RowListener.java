package dev.sherd.internal.write;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.RowImage;
import java.sql.SQLException;
import java.util.List;

/**
 * Keeps something in step with the rows that statements change, inside their transaction. It is
 * called only for a statement whose footprint has dependents, and is shared by all sessions.
 */
@FunctionalInterface
public interface RowListener {
  /**
   * These rows are about to be deleted. Returns the rows that the backend will delete with them, in
   * one list for each step of its cascade. The gateway reports those too.
   */
  default List<List<RowImage>> beforeDelete(
      StatementContext execution, Table table, List<RowImage> rows) throws SQLException {
    return List.of();
  }

  /**
   * These rows are about to be deleted, to be inserted elsewhere with new values.
   *
   * @param updated gives the new versions of all rows that change with them, moved or not
   */
  default void beforeMove(
      StatementContext execution, Table table, List<RowImage> rows, SqlWork<List<RowImage>> updated)
      throws SQLException {}

  /** These rows are about to be inserted. */
  default void beforeInsert(StatementContext execution, Table table, List<RowImage> rows)
      throws SQLException {}

  /** These rows have been written. */
  void changed(StatementContext execution, Table table, List<RowChange> changes)
      throws SQLException;

  /**
   * Offers it the statement's AFTER triggers, to be fired in their turn among the work that it has
   * put off. Returns whether it will do so.
   */
  default boolean queues(StatementContext execution, SqlTask triggers) {
    return false;
  }

  /** Finishes the work that it has put off, at the latest before the statement ends. */
  default void finish(StatementContext execution) throws SQLException {}
}
