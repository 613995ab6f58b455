package dev.sherd.internal.backend;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import org.slf4j.LoggerFactory;

/** A new server may have syntax and settings whose effect Sherd does not know. */
public final class ServerVersions {
  private ServerVersions() {}

  public static void warnIfNewer(Connection connection, int newestKnown) throws SQLException {
    DatabaseMetaData server = connection.getMetaData();
    if (server.getDatabaseMajorVersion() > newestKnown) {
      LoggerFactory.getLogger(ServerVersions.class)
          .warn(
              "{} {} is newer than version {}, the newest that this release of Sherd knows. Its new features may not hold across shards.",
              server.getDatabaseProductName(),
              server.getDatabaseProductVersion(),
              newestKnown);
    }
  }
}
