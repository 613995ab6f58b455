package dev.sherd.internal.backend;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A piece of a connection's state that can be given to another connection. Two are equal if their
 * keys and values are, and a later one replaces an earlier one of its key.
 */
public final class Setting {
  public static final String ISOLATION = "JDBC isolation";
  public static final String READ_ONLY = "JDBC read-only";
  public static final String RESET_ALL = "RESET ALL";
  public static final Set<String> KEPT_BY_RESET_ALL = Set.of("role", "session_authorization");

  private final String key;
  private final Object value;
  private final Jdbc.Action action;
  private final Jdbc.@Nullable Call<Undo> saver;

  /**
   * One that can be taken back.
   *
   * @param saver reads what the connection has before the action, and returns what restores it
   */
  public Setting(String key, Object value, Jdbc.Action action, Jdbc.@Nullable Call<Undo> saver) {
    this.key = key;
    this.value = value;
    this.action = action;
    this.saver = saver;
  }

  /** One that only another of its key can take back. */
  public static Setting of(String key, Object value, Jdbc.Action action) {
    return new Setting(key, value, action, null);
  }

  public static Setting ofSql(String key, String sql) {
    return of(key, sql, connection -> Jdbc.execute(connection, sql));
  }

  /**
   * One of Sherd's own.
   *
   * @param restoreQuery gives the text of the statement that restores the present value
   */
  public static Setting restorable(String key, String sql, String restoreQuery) {
    return new Setting(
        key,
        sql,
        connection -> Jdbc.execute(connection, sql),
        connection -> {
          String restore =
              requireNonNull(Jdbc.first(connection, row -> row.getString(1), restoreQuery));
          return () -> Jdbc.execute(connection, restore);
        });
  }

  public static Setting isolation(int level) {
    return new Setting(
        ISOLATION,
        level,
        connection -> connection.setTransactionIsolation(level),
        connection -> {
          int before = connection.getTransactionIsolation();
          return () -> connection.setTransactionIsolation(before);
        });
  }

  public static Setting readOnly(boolean on) {
    return new Setting(
        READ_ONLY,
        on,
        connection -> connection.setReadOnly(on),
        connection -> {
          boolean before = connection.isReadOnly();
          return () -> connection.setReadOnly(before);
        });
  }

  public String key() {
    return key;
  }

  public boolean isRestorable() {
    return saver != null;
  }

  /** Null unless it {@link #isRestorable}. */
  public @Nullable Undo save(Connection connection) throws SQLException {
    return saver == null ? null : saver.on(connection);
  }

  /** Applies a restorable one, and returns what takes it back. */
  public Undo hold(Connection connection) throws SQLException {
    Undo undo = requireNonNull(save(connection));
    applyTo(connection);
    return undo;
  }

  public void applyTo(Connection connection) throws SQLException {
    action.on(connection);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Setting that && key.equals(that.key) && value.equals(that.value);
  }

  @Override
  public int hashCode() {
    return key.hashCode();
  }

  /** Leaves out the value, which may be a secret. */
  @Override
  public String toString() {
    return key;
  }
}
