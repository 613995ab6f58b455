package dev.sherd.internal.metadata;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Topology;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * Makes restored databases a cluster of their own. With a new id, none of them can be mixed up with
 * a shard of the cluster that the backup was taken of, or of another restore.
 *
 * @param locations where the shards now are that were added after the cluster was created
 */
public record Restamp(Backend backend, String cluster, Map<Integer, String> locations) {
  /** Returns the id that the shard had. */
  public String shard(ShardConnection connection) throws SQLException {
    // Sherd's tables may have come in a schema that the empty database did not have.
    Syntax syntax = connection.call(backend::start).syntax();
    Storage storage = backend.storage();
    MetadataTables tables = new MetadataTables(storage, syntax, (physical, shard) -> {});
    String old = requireNonNull(tables.readIdentity(connection)).cluster();
    Catalog catalog = tables.storedCatalog(connection);
    return connection.transact(
        physical -> {
          if (!locations.isEmpty()) {
            tables.writeCatalog(
                connection,
                List.of(new Topology(catalog.ring(), locations, null)),
                catalog.version());
          }
          // The shards' snapshots were taken a moment apart.
          Jdbc.update(
              physical,
              "DELETE FROM " + storage.internalTable(WriteTimes.TABLE) + " WHERE shard >= 0");
          Jdbc.update(
              physical,
              "UPDATE " + storage.internalTable("sherd_shard") + " SET cluster_id = ? WHERE id = 1",
              cluster);
          return old;
        });
  }

  public boolean counters(ShardConnection connection, String old) throws SQLException {
    String sql =
        "UPDATE "
            + backend.storage().internalTable("sherd_counter")
            + " SET counter = ? WHERE counter = ?";
    return connection.call(physical -> Jdbc.update(physical, sql, cluster, old) > 0);
  }
}
