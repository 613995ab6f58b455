package dev.sherd.internal.metadata;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A database that is to become the cluster's next shard. */
public final class JoiningShard {
  private final ClusterConfig config;
  private final Backend backend;
  private final ConnectionPool pool;
  private final MetadataTables tables;
  private final CatalogCache cache;
  private final ShardIdentity identity;
  private final boolean atomicCommits;

  /**
   * For one cluster.
   *
   * @param identity that of any of its shards
   * @param atomicCommits whether its servers can prepare transactions, as a new one then must
   */
  public JoiningShard(
      ClusterConfig config,
      Backend backend,
      ConnectionPool pool,
      MetadataTables tables,
      CatalogCache cache,
      ShardIdentity identity,
      boolean atomicCommits) {
    this.config = config;
    this.backend = backend;
    this.pool = pool;
    this.tables = tables;
    this.cache = cache;
    this.identity = identity;
    this.atomicCommits = atomicCommits;
  }

  /** What the catalog is to keep of a backend's URL. */
  public String locationOf(String url) throws SQLException {
    return backend.portable(config.locationOf(url));
  }

  /**
   * Connects, and refuses a database that does not fit. It must be empty, or left by an earlier
   * try.
   */
  public ShardConnection open(String location) throws SQLException {
    int shard = cache.ring().nextShard();
    if (shard == Limits.SHARDS) {
      throw SqlState.PAST_LIMIT.error(
          "A cluster can have 1,024 shards, counting those that have left.");
    }
    config.locate(shard, backend.resolve(location));
    backend.create(shard);
    ShardConnection connection = pool.borrowUnverified(shard);
    try {
      String obstacle = obstacle(connection);
      if (obstacle != null) {
        throw SqlState.REFUSED.error(
            config.shardName(shard) + " cannot be added, because " + obstacle);
      }
      return connection;
    } catch (SQLException | RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  private @Nullable String obstacle(ShardConnection connection) throws SQLException {
    ShardIdentity stored = tables.readIdentity(connection);
    if (stored != null && !stored.cluster().equals(identity.cluster())) {
      return "it belongs to another cluster. Give an empty database.";
    }
    if (stored != null && stored.shard() != connection.shard()) {
      return "it is, or was, shard " + stored.shard() + " of this cluster. Give an empty database.";
    }
    List<ObjectName> existing =
        stored != null ? List.of() : connection.call(backend.storage()::userTables);
    if (!existing.isEmpty()) {
      return "it has tables, such as " + existing.get(0) + ". Give an empty database.";
    }
    String expected = pool.use(0, first -> ClusterBootstrap.defaultsOf(first, backend));
    String defaults = ClusterBootstrap.defaultsOf(connection, backend);
    if (!expected.equals(defaults)) {
      return "it has " + defaults + ", but shard 0 has " + expected + ". Make them alike.";
    }
    ServerCommits server = backend.serverCommits();
    return server == null || !atomicCommits ? null : connection.find(server::obstacle);
  }

  /** Gives it its identity, and drops what an earlier try has left. */
  public void clear(ShardConnection connection, Dialect dialect) throws SQLException {
    tables.writeIdentity(connection, identity.forShard(connection.shard()));
    for (ObjectName table : connection.call(backend.storage()::tables)) {
      if (PhysicalNames.isPhysical(table.name()) || !Catalog.isInternalName(table.name())) {
        connection.execute(
            "DROP TABLE IF EXISTS " + table.quoted(dialect.syntax()) + dialect.ddl().cascade());
      }
    }
    connection.run(tables::clear);
  }

  /** Gives it the catalog that has it as a shard. */
  public void writeCatalog(ShardConnection connection, Catalog catalog) throws SQLException {
    StepRunner.atomically(
        connection, () -> tables.writeCatalog(connection, catalog.entries(), catalog.version()));
  }
}
