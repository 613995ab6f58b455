package dev.sherd.internal.ddl.change;

import dev.sherd.internal.catalog.Code;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Routine;
import dev.sherd.internal.catalog.RowSecurity;
import dev.sherd.internal.catalog.Trigger;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The code that shard 0 has now. The defaults are for a backend that has none of a kind. */
public interface StoredObjects {
  /**
   * A trigger as the backend has it.
   *
   * @param statements create it again; the first is its definition
   * @param function what it calls; with an empty body if the definition has the body
   * @param role null if it is disabled
   */
  record TriggerText(
      ObjectName table,
      String name,
      List<String> statements,
      Code function,
      Trigger.@Nullable Role role) {}

  /**
   * Something other than a routine that may call one.
   *
   * @param through the view, or the trigger's table; null for anything else
   * @param text has the names of what it calls
   */
  record Caller(String what, @Nullable ObjectName through, String text) {}

  /**
   * A view as the backend has it.
   *
   * @param detach statements that keep it from following a table that is renamed
   * @param attach statements that bind it to the tables which now have its names
   */
  record ViewText(Entry.View view, List<String> detach, List<String> attach) {}

  /** In the order in which they fire. */
  default List<TriggerText> triggers() throws SQLException {
    return List.of();
  }

  /** The body of one that this user may not read is empty. */
  default List<Routine> routines() throws SQLException {
    return List.of();
  }

  /** One of {@link #routines} with its body as it was written, where that costs a query. */
  default Routine exact(Routine routine) throws SQLException {
    return routine;
  }

  default List<Caller> callers() throws SQLException {
    return List.of();
  }

  /** The tables of which this is a partition or a child, at any depth. */
  default List<ObjectName> ancestors(ObjectName table) throws SQLException {
    return List.of();
  }

  /** The query of a materialized view; empty for any other relation. */
  default String materializedQuery(ObjectName view) throws SQLException {
    return "";
  }

  /** Of the tables that have it enabled. */
  default Map<ObjectName, RowSecurity> rowSecurity() throws SQLException {
    return Map.of();
  }

  default List<ViewText> views() throws SQLException {
    return List.of();
  }
}
