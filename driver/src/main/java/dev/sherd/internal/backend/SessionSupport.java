package dev.sherd.internal.backend;

import dev.sherd.internal.sql.Tokens;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a backend keeps for each connection, and how a pool can change or clear it. */
public interface SessionSupport {
  /** Bounds waits for tables, rows and the schema lock. They end as a lock timeout. */
  Setting lockTimeout(Duration longest);

  /** Empty where the driver cannot switch an open connection. */
  default List<Setting> readOnly(boolean on) {
    return List.of(Setting.readOnly(on));
  }

  /** What a connection needs in order to make scratch tables. */
  default List<Setting> forScratch() {
    return List.of();
  }

  /** Empty where the backend has no schemas to choose from. */
  default List<Setting> schema(@Nullable String name) {
    return List.of();
  }

  /** Whether a server has other databases, which USE and setCatalog could switch to. */
  default boolean canSwitchDatabase() {
    return false;
  }

  /** Whether a later statement can ask for the warnings of an earlier one. */
  default boolean keepsWarnings() {
    return false;
  }

  /** What a statement's own words and built-in functions do to its connection. */
  SessionEffect effectOf(Tokens statement);

  /** Whether any of these names is that of a user's routine which could change its connection. */
  default boolean hasStatefulRoutine(Connection connection, Set<String> names) throws SQLException {
    return false;
  }

  /** Whether a write to a table with one of these names can leave values in its connection. */
  default boolean writesLeaveValues(Connection connection, Set<String> names) throws SQLException {
    return false;
  }

  /** Makes a connection in auto-commit mode as it was when new. False if only a new one is. */
  default boolean reset(Connection connection) throws SQLException {
    return false;
  }

  /** From another thread, ends a connection that is waiting for a server which does not answer. */
  default void sever(Connection connection) throws SQLException {
    connection.abort(Runnable::run);
  }

  /** Whether the URL or the properties name an isolation level, where the default costs less. */
  default boolean isolationIsAnOption() {
    return false;
  }

  /** For the calls that Sherd cannot answer itself, as in a routine or with an argument. */
  default LastKeyUse lastKeyUse(Tokens statement, boolean callsUserCode) {
    return LastKeyUse.NONE;
  }

  /** The query for the step and the offset of generated keys; null where a session has none. */
  default @Nullable String keyStepQuery() {
    return null;
  }

  /** What a connection needs in order to write Sherd's own tables. */
  default List<Setting> forBookkeeping() {
    return List.of();
  }

  /**
   * Gives the open transaction the rights of the user who logged in, whatever role it has taken,
   * until the result is closed.
   */
  default Undo asLoginUser(Connection connection) throws SQLException {
    return Undo.NOTHING;
  }

  /**
   * Tells, without a round trip, the settings by which the server now reads a date or a time. Null
   * if it reads a prepared statement's literals at each run.
   */
  default @Nullable Supplier<String> literalSettings(Connection connection) throws SQLException {
    return null;
  }
}
