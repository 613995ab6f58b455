package dev.sherd;

import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.jdbc.LogicalConnection;
import java.sql.SQLException;

/** Gives the connection its public interface, which the internal packages do not depend on. */
final class ClusterConnection extends LogicalConnection implements SherdConnection {
  ClusterConnection(ClusterConfig config) throws SQLException {
    super(config);
  }
}
