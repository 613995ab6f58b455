package dev.sherd.internal.backend.mysql;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Replication;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Replication by global transaction ids, which a server without them gives as an empty position.
 */
record MySqlReplication(boolean mariaDb) implements Replication {
  private static final Pattern PART =
      Pattern.compile("(?:([-\\w]{36})(?=:)|(\\d+))[^,]*?(\\d+)(?=,|$)");

  @Override
  public String positionQuery(boolean unflushed) {
    return mariaDb
        ? "SELECT IF(@@log_bin, @@gtid_binlog_pos, '')"
        : // A commit shows a moment before its id passes from the first set to the second.
        "SELECT IF(@@gtid_mode = 'ON', CONCAT_WS(',', NULLIF(REGEXP_REPLACE(@@global.gtid_owned, '#[0-9]+', ''), ''), @@global.gtid_executed), '')";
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

  @Override
  public String appliedQuery() {
    return mariaDb ? "SELECT @@gtid_slave_pos" : "SELECT @@global.gtid_executed";
  }

  /** Each part begins with a domain or a server, and ends with its highest number. */
  @Override
  public Map<String, Long> progress(String position) {
    return PART.matcher(position)
        .results()
        .collect(
            Collectors.toMap(
                part -> part.group(1) != null ? part.group(1) : part.group(2),
                part -> Long.valueOf(part.group(3)),
                Math::max));
  }
}
