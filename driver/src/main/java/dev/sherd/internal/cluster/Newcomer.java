package dev.sherd.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A database that is to become the cluster's next shard. */
public final class Newcomer {
  private final Cluster cluster;
  private final ClusterConfig config;
  private final Stamp stamp;
  private final Backend backend;

  Newcomer(Cluster cluster, ClusterConfig config, Stamp stamp) {
    this.cluster = cluster;
    this.config = config;
    this.stamp = stamp;
    this.backend = cluster.backend();
  }

  /** What the catalog is to keep of a backend's URL. */
  public String locationOf(String url) throws SQLException {
    return backend.portable(config.locationOf(url));
  }

  /**
   * Connects, and refuses a database that does not fit. It must be empty, or left by an earlier
   * try.
   */
  public Link open(String location) throws SQLException {
    int shard = cluster.ring().nextShard();
    if (shard == Limits.SHARDS) {
      throw SqlState.PAST_LIMIT.error(
          "A cluster can have 1,024 shards, counting those that have left.");
    }
    config.locate(shard, backend.resolve(location));
    backend.create(shard);
    Link link = cluster.link(shard, false);
    try {
      String obstacle = obstacle(link);
      if (obstacle != null) {
        throw SqlState.REFUSED.error(
            config.shardName(shard) + " cannot be added, because " + obstacle);
      }
      return link;
    } catch (SQLException e) {
      link.close();
      throw e;
    }
  }

  private @Nullable String obstacle(Link link) throws SQLException {
    Stamp found = link.find(connection -> cluster.bookkeeping().readStamp(connection, backend));
    if (found != null && !found.cluster().equals(stamp.cluster())) {
      return "it belongs to another cluster. Give an empty database.";
    }
    if (found != null && found.shard() != link.shard()) {
      return "it is, or was, shard " + found.shard() + " of this cluster. Give an empty database.";
    }
    List<ObjectName> tables = found != null ? List.of() : link.call(backend.storage()::userTables);
    if (!tables.isEmpty()) {
      return "it has tables, such as " + tables.get(0) + ". Give an empty database.";
    }
    Link.Call<String> defaults =
        connection ->
            requireNonNull(
                Jdbc.first(connection, row -> row.getString(1), backend.defaultsQuery()));
    String expected = cluster.sides().use(0, first -> first.call(defaults));
    if (!expected.equals(link.call(defaults))) {
      return "it has "
          + link.call(defaults)
          + ", but shard 0 has "
          + expected
          + ". Make them alike.";
    }
    ServerCommits server = backend.serverCommits();
    return server == null || cluster.atomicCommitObstacle() != null
        ? null
        : link.find(server::obstacle);
  }

  /** Stamps it, and takes away what an earlier try has left. */
  public void clear(Link link) throws SQLException {
    link.run(
        connection -> {
          cluster.bookkeeping().stamp(connection, stamp.forShard(link.shard()), backend);
          for (ObjectName table : backend.storage().tables(connection)) {
            if (PhysicalNames.isPhysical(table.name()) || !Catalog.isInternalName(table.name())) {
              Jdbc.execute(
                  connection,
                  "DROP TABLE IF EXISTS "
                      + table.quoted(cluster.dialect().syntax())
                      + (cluster.dialect().has(Dialect.Trait.SCHEMAS) ? " CASCADE" : ""));
            }
          }
          cluster.bookkeeping().clear(connection);
        });
  }

  /** Gives it the catalog that has it as a shard. */
  public void enrol(Link link, Catalog catalog) throws SQLException {
    link.inTransaction(
        connection -> {
          cluster
              .bookkeeping()
              .writeCatalog(connection, List.copyOf(catalog.entries()), catalog.version());
          return true;
        });
  }
}
