package dev.sherd.internal.metadata;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;

/** Creates partitions. */
public record PartitionCreator(MetadataTables tables, CatalogCache cache, SchemaLocks locks) {
  /**
   * Creates a partition in the connection's transaction, which holds the schema lock and has seen
   * that the shard lacks it. The caller raises the version.
   */
  public void create(ShardConnection connection, Table table, PartitionId id) throws SQLException {
    connection.run(
        physical -> {
          locks.storage().createPartition(physical, table, id);
          locks.commits().created(connection, table.physical(id));
          tables.addPartition(physical, table, id);
        });
  }

  /**
   * Creates partitions on a server, outside any transaction of the application's.
   *
   * @return false, with nothing done, if the shard's catalog is not the given one
   */
  public boolean createSeparately(
      int shard,
      Table table,
      Collection<PartitionId> ids,
      long catalogVersion,
      Duration lockTimeout)
      throws SQLException {

    ConnectionPool.Work<Optional<ShardState>> create =
        connection -> {
          Versions versions = tables.versions(connection);
          ShardState state = cache.refresh(connection, versions, false);
          if (versions.catalog() != catalogVersion) {
            return Optional.empty();
          }
          for (PartitionId id : ids) {
            if (state.find(table, id) == null && !Lifecycle.isExpired(id, cache.edge(table))) {
              create(connection, table, id);
              connection.run(tables::raisePartitionVersion);
              state = state.with(table.id(), id, 0, state.version() + 1);
            }
          }
          return Optional.of(state);
        };
    Optional<ShardState> made = locks.holding(shard, lockTimeout, create);
    made.ifPresent(state -> cache.publish(shard, state));
    return made.isPresent();
  }

  /**
   * As {@link #create}, unless it is there; and marks it as used, for rows that are moved into it.
   */
  public void createUsed(ShardConnection connection, Table table, PartitionId id, int kinds)
      throws SQLException {
    if (!tables.partitionsOf(connection, table.id()).contains(id)) {
      create(connection, table, id);
    }
    connection.run(
        physical -> {
          if (kinds != 0) {
            tables.markUsed(physical, table, id, kinds);
          }
          tables.raisePartitionVersion(physical);
        });
  }
}
