package dev.sherd.internal.backend;

import dev.sherd.internal.sql.Tokens;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How a server's routines run SQL that they build, and how to learn which tables that reaches. */
public interface DynamicSql {
  /**
   * Whether the statement could lead to any.
   *
   * @param reachesCode whether it may call a function or fire a trigger
   */
  boolean mayRun(Tokens statement, boolean reachesCode);

  /** Whether this code, in lower case, has any. */
  boolean isIn(String code);

  /** Whether this code may end its transaction. */
  boolean commitsIn(String code);

  /** Whether this code could get round a {@link #fence}. */
  default boolean evadesIn(String code) {
    return false;
  }

  /**
   * Keeps code from tables.
   *
   * @param raise is run on another connection
   * @param impatience makes the code's own connection fail soon at those tables
   */
  record Fence(Jdbc.Call<Undo> raise, Setting impatience) {}

  /** Null where {@link #traces} tells afterwards instead. */
  default @Nullable Fence fence(List<String> quotedTables) {
    return null;
  }

  /**
   * By table, a text that changes when the open transaction uses it. Every stand-in has one, which
   * is empty until then.
   *
   * @param standInsOnly false to have physical tables and Sherd's own too
   */
  default Map<String, String> traces(Connection connection, boolean standInsOnly)
      throws SQLException {
    return Map.of();
  }
}
