package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Replication;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** Streaming replication, whose positions are those of the write-ahead log. */
final class PostgresReplication implements Replication {
  private static final long POLL_NANOS = 500_000;

  /** A standby is sent only what has been flushed. */
  @Override
  public String positionQuery(boolean unflushed) {
    return "SELECT CASE WHEN "
        + unflushed
        + " OR pg_catalog.current_setting('synchronous_commit') = 'off'"
        + " THEN pg_catalog.pg_current_wal_insert_lsn() ELSE pg_catalog.pg_current_wal_flush_lsn() END";
  }

  @Override
  public boolean hasReached(Connection replica, String position, boolean waits)
      throws SQLException {
    String sql =
        "SELECT pg_catalog.pg_is_in_recovery() AND pg_catalog.pg_last_wal_replay_lsn() >= CAST(? AS pg_lsn)";
    long deadline = System.nanoTime() + (waits ? PATIENCE.toNanos() : 0);
    for (long pause = POLL_NANOS;
        !Jdbc.list(replica, row -> row.getBoolean(1), sql, position).get(0);
        pause *= 2) {
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        return false;
      }
      LockSupport.parkNanos(Math.min(pause, left));
    }
    return true;
  }

  @Override
  public String appliedQuery() {
    return "SELECT coalesce(pg_catalog.pg_last_wal_replay_lsn(), '0/0')";
  }

  @Override
  public Map<String, Long> progress(String position) {
    String[] halves = position.split("/", 2);
    return Map.of(
        "", Long.parseLong(halves[0], 16) << Integer.SIZE | Long.parseLong(halves[1], 16));
  }
}
