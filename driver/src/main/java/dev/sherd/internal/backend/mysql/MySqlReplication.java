package dev.sherd.internal.backend.mysql;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Replication;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * Replication by global transaction ids, which a server without them gives as an empty position.
 */
record MySqlReplication(boolean mariaDb) implements Replication {
  @Override
  public String positionQuery(boolean unflushed) {
    return mariaDb
        ? "SELECT IF(@@log_bin, @@gtid_binlog_pos, '')"
        : "SELECT IF(@@gtid_mode = 'ON', @@global.gtid_executed, '')";
  }

  @Override
  public boolean hasReached(Connection replica, String position, boolean waits)
      throws SQLException {
    double seconds = waits ? PATIENCE.toMillis() / 1000.0 : 0;
    // To MySQL a timeout of 0 means none.
    String test =
        mariaDb
            ? "MASTER_GTID_WAIT(?, " + seconds + ") = 0"
            : waits
                ? "WAIT_FOR_EXECUTED_GTID_SET(?, " + seconds + ") = 0"
                : "GTID_SUBSET(?, @@global.gtid_executed)";
    return !position.isEmpty()
        && Jdbc.list(replica, row -> row.getBoolean(1), "SELECT " + test, position).get(0);
  }
}
