package dev.sherd.internal.backend;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;

/** How far a replica has followed its primary. A position is a text that only the servers read. */
public interface Replication {
  /** How long a statement waits for a replica, before it goes to the primary. */
  Duration PATIENCE = Duration.ofMillis(20);

  /**
   * A query for a position after all that the primary has committed.
   *
   * @param unflushed whether it must also be after the commits that were asked not to wait for the
   *     disk
   */
  String positionQuery(boolean unflushed);

  /** False also for a server that follows none, and for an empty position. */
  boolean hasReached(Connection replica, String position, boolean waits) throws SQLException;

  /** A query for the position that a replica has applied. */
  String appliedQuery();

  /** How far a position is in each of the logs that it names. */
  Map<String, Long> progress(String position);

  /**
   * Whether a replica has what its primary never had, as after a recovery of the primary alone.
   *
   * @param primary a position that was asked for after the replica's
   */
  default boolean hasDiverged(String applied, String primary) {
    Map<String, Long> ofReplica = progress(applied);
    return progress(primary).entrySet().stream()
        .anyMatch(log -> ofReplica.getOrDefault(log.getKey(), 0L) > log.getValue());
  }
}
