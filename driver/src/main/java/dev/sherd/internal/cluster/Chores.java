package dev.sherd.internal.cluster;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.partition.PartitionId;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** Upkeep that takes whole statements, which this package cannot run. */
public interface Chores {
  /** Drops partitions on every shard, with their index entries, unless the catalog has changed. */
  void dropExpired(
      Table table, List<PartitionId> partitions, long catalogVersion, Duration patience)
      throws SQLException;

  /** Finishes the index builds and moves whose JVMs have died. */
  void resumeJobs() throws SQLException;
}
