package dev.sherd.internal.transaction;

import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.metadata.Versions;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What is known of one transaction's snapshots of its shards. */
public final class Snapshots {
  private final Metadata metadata;
  private final Transaction transaction;

  /** For each shard that has joined, a catalog version that its snapshot is known to include. */
  private final Map<ShardConnection, Long> seen = new HashMap<>();

  private final BitSet taken = new BitSet();
  private final BitSet missed = new BitSet();

  /** By shard, the version of its partitions in the common snapshot. Null until that is taken. */
  private @Nullable Map<Integer, Long> common;

  Snapshots(Metadata metadata, Transaction transaction) {
    this.metadata = metadata;
    this.transaction = transaction;
  }

  /** Whether the transaction is known to have a snapshot of this shard. */
  public boolean has(int shard) {
    return taken.get(shard);
  }

  /** The statement that is about to run makes the shard take one. */
  public void add(int shard) {
    taken.set(shard);
  }

  /** Whether the shards that had no snapshot have been given one together. */
  public boolean areCommon() {
    return common != null;
  }

  /**
   * Notes that they have.
   *
   * @param unreached the shards that were out of reach, and so have none
   */
  public void setCommon(Map<Integer, Versions> versions, BitSet unreached) {
    Map<Integer, Long> partitions = new HashMap<>();
    versions.forEach(
        (shard, found) -> {
          taken.set(shard);
          partitions.put(shard, found.partitions());
        });
    common = partitions;
    missed.or(unreached);
  }

  /** Whether the shard has changed its partitions since the common snapshot. */
  public boolean areOlderThan(int shard, long partitionVersion) {
    return common != null && common.getOrDefault(shard, partitionVersion) < partitionVersion;
  }

  void joined(ShardConnection connection) {
    seen.put(connection, metadata.catalog().catalogVersion(connection.shard()));
  }

  void requireNotMissed(int shard) throws SQLException {
    if (missed.get(shard)) {
      throw SqlState.ROLLED_BACK.error(
          "Shard " + shard + " was out of reach when this transaction took its snapshot.");
    }
  }

  /**
   * A snapshot from before a move would miss the rows that came, and show those that went.
   *
   * @param version the catalog version at which the statement's rows last moved
   */
  void requireSince(long version, ShardConnection connection) throws SQLException {
    if (version > 0
        && seen.getOrDefault(connection, 0L) < version
        && transaction.isolation(connection).keepsSnapshot()) {
      long found = metadata.tables().versions(connection).catalog();
      if (found < version) {
        throw new StaleCatalogException(
            "Rows have been moved since this transaction took its snapshot.");
      }
      seen.put(connection, found);
    }
  }
}
