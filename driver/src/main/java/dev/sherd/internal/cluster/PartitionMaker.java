package dev.sherd.internal.cluster;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;

/** Creates partitions. */
public record PartitionMaker(Cluster cluster) {
  /**
   * Creates a partition in the link's transaction, which holds the schema lock and has seen that
   * the shard lacks it. The caller raises the version.
   */
  public void create(Link link, Table table, PartitionId id) throws SQLException {
    Storage storage = cluster.backend().storage();
    link.run(
        connection -> {
          if (!cluster.backend().has(Backend.Trait.TRANSACTIONAL_DDL)) {
            // A crash may have left the table without its record. It is empty, and may lack newer
            // columns.
            Jdbc.execute(
                connection,
                "DROP TABLE IF EXISTS " + table.physical(id).quoted(cluster.dialect().syntax()));
          }
          storage.createPartition(connection, table, id);
          cluster.commits().created(link, table.physical(id));
          cluster.bookkeeping().addPartition(connection, table, id);
        });
  }

  /**
   * Creates partitions on a server, outside any transaction of the application's.
   *
   * @return false, with nothing done, if the shard's catalog is not the given one
   */
  public boolean createAside(
      int shard, Table table, Collection<PartitionId> ids, long catalogVersion, Duration patience)
      throws SQLException {
    SharedView view = cluster.view();
    Optional<ShardState> made =
        cluster
            .sides()
            .locked(
                shard,
                patience,
                link -> {
                  Versions versions = cluster.bookkeeping().versions(link);
                  ShardState state = view.refresh(link, versions, false);
                  if (versions.catalog() != catalogVersion) {
                    return Optional.empty();
                  }
                  for (PartitionId id : ids) {
                    if (state.find(table, id) == null
                        && !Lifecycle.isExpired(id, view.edge(table))) {
                      create(link, table, id);
                      link.run(cluster.bookkeeping()::raisePartitionVersion);
                      state = state.with(table.id(), id, 0, state.version() + 1);
                    }
                  }
                  return Optional.of(state);
                });
    made.ifPresent(state -> view.publish(shard, state));
    return made.isPresent();
  }

  /**
   * As {@link #create}, unless it is there; and marks it as used, for rows that are moved into it.
   */
  public void createUsed(Link link, Table table, PartitionId id, int kinds) throws SQLException {
    if (!link.call(connection -> cluster.bookkeeping().partitionsOf(connection, table.id()))
        .contains(id)) {
      create(link, table, id);
    }
    link.run(
        connection -> {
          if (kinds != 0) {
            cluster.bookkeeping().markUsed(connection, table, id, kinds);
          }
          cluster.bookkeeping().raisePartitionVersion(connection);
        });
  }
}
