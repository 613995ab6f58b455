package dev.sherd.internal.metadata;

import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.ZoneId;

/**
 * What each shard records of the cluster that it belongs to.
 *
 * @param ready false on shard 0 until every shard has its identity
 */
public record ShardIdentity(
    String cluster,
    int shard,
    int shardCount,
    long format,
    ZoneId zone,
    boolean ready,
    String ring) {
  /** The version of placement, physical names and the catalog that this code writes. */
  static final long FORMAT = 2;

  ShardIdentity forShard(int other) {
    return new ShardIdentity(cluster, other, shardCount, FORMAT, zone, true, ring);
  }

  /** Refuses a shard that is not the one which the URL needs at this place. */
  void require(String expectedCluster, int place, ClusterConfig config) throws SQLException {
    String name = config.shardName(place);
    if (!cluster.equals(expectedCluster)) {
      throw SqlState.CANNOT_CONNECT.error(
          "Shard "
              + place
              + ", "
              + name
              + ", belongs to another cluster. Name only this cluster's shards in the URL.");
    }
    if (shard != place) {
      throw SqlState.CANNOT_CONNECT.error(
          name
              + " is shard "
              + shard
              + " of its cluster, but stands at place "
              + place
              + " in the URL. Name each shard once, in the order in which the cluster was"
              + " created.");
    }
  }

  /**
   * Refuses a URL that omits one of the original shards. It may name later ones.
   *
   * @param known how many shards the cluster ever had
   */
  void requireNamed(int known, ClusterConfig config) throws SQLException {
    int named = config.shardUrls().size();
    if (named < shardCount || named > known) {
      throw SqlState.CANNOT_CONNECT.error(
          "The URL names "
              + named
              + " shards, but "
              + config.shardName(shard)
              + " is shard "
              + shard
              + " of a cluster of "
              + shardCount
              + (known > shardCount ? ", to which " + (known - shardCount) + " were added" : "")
              + ". Name exactly those "
              + shardCount
              + " shards.");
    }
  }
}
