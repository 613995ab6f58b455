package dev.sherd.internal.backend;

import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.Objects;

/**
 * Options of a backend's driver that Sherd keeps from it, and applies to the logical connection.
 *
 * @param fetchSize that of a new statement
 * @param savesEachStatement whether a failed statement leaves its transaction usable, as under
 *     pgjdbc's {@code autosave=always}
 */
public record ConnectionDefaults(boolean autoCommit, int fetchSize, boolean savesEachStatement) {
  public static final ConnectionDefaults USUAL = new ConnectionDefaults(true, 0, false);

  /** The number that an option gives; 0 if it is not given. */
  public static int fetchSize(ClusterConfig config, String option) throws SQLException {
    try {
      return Math.max(
          0, Integer.parseInt(Objects.requireNonNullElse(config.backendOption(option), "0")));
    } catch (NumberFormatException e) {
      throw SqlState.CANNOT_CONNECT.error("The option " + option + " must be a whole number.", e);
    }
  }
}
