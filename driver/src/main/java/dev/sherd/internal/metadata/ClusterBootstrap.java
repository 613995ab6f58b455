package dev.sherd.internal.metadata;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Topology;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.SessionState;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.pool.ShardErrors;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.keygen.UuidKeys;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Opens the cluster that a URL names, and creates it if it does not exist.
 *
 * <p>Shard 0 gets its identity first, which decides the cluster's id among racing JVMs, and is
 * marked ready last. Until then any JVM finishes the work. Afterwards a shard with no identity is
 * lost.
 */
public final class ClusterBootstrap implements AutoCloseable {
  private final ClusterConfig config;
  private final Backend backend;
  private final ShardErrors errors;
  private final ConnectionPool pool;
  private final Workers workers;
  private @Nullable ShardConnection[] connections;

  /** Null until the cluster is known to exist. */
  private @Nullable Ring ring;

  private final Dialect dialect;
  private final MetadataTables tables;
  private final WriteTimes writeTimes;

  /** Why each shard that has no connection has none. */
  private final Map<Integer, SQLException> failures = new ConcurrentSkipListMap<>();

  /** Connects to the shards that answer, and holds those connections until it is closed. */
  public ClusterBootstrap(
      ClusterConfig config,
      Backend backend,
      ShardErrors errors,
      ConnectionPool pool,
      Workers workers,
      MetadataTables.CommitTables commitTables)
      throws SQLException {
    this.config = config;
    this.backend = backend;
    this.errors = errors;
    this.pool = pool;
    this.workers = workers;
    this.connections = new ShardConnection[config.shardUrls().size()];
    try {
      this.dialect = firstConnection().call(backend::start);
    } catch (SQLException | RuntimeException e) {
      close();
      throw e;
    }
    this.tables = new MetadataTables(backend.storage(), dialect.syntax(), commitTables);
    this.writeTimes = new WriteTimes(pool, backend, config);
  }

  public WriteTimes writeTimes() {
    return writeTimes;
  }

  public Dialect dialect() {
    return dialect;
  }

  public MetadataTables tables() {
    return tables;
  }

  /** The connections to the shards that could be reached. */
  private List<ShardConnection> connections() {
    return Arrays.stream(connections).filter(Objects::nonNull).toList();
  }

  private ShardConnection firstConnection() throws SQLException {
    if (IntStream.range(0, connections.length).noneMatch(backend::exists)) {
      requireMayFound();
      create(0);
    }
    TimeLimits.background().run(this::connectAll);
    if (connections().isEmpty()) {
      requireUsable();
      throw failures.values().iterator().next();
    }
    return connections().get(0);
  }

  private void connectAll() throws SQLException {
    workers.runAll(
        connections.length,
        shard -> {
          if (isMember(shard)) {
            connect(shard);
          }
        });
  }

  private boolean isMember(int shard) {
    return ring == null || ring.has(shard) || shard >= ring.nextShard();
  }

  private void connect(int shard) {
    try {
      if (connections[shard] == null && backend.exists(shard)) {
        connections[shard] = pool.borrow(shard, SessionState.DEFAULT);
        failures.remove(shard);
      }
    } catch (SQLException e) {
      failures.put(shard, e);
    }
  }

  /** A server that is down is left out; any other failure, such as a wrong password, is final. */
  private void requireUsable() throws SQLException {
    for (Map.Entry<Integer, SQLException> failure : failures.entrySet()) {
      if (isMember(failure.getKey())
          && Failure.kindOf(failure.getValue()) != FailureKind.UNREACHABLE) {
        throw failure.getValue();
      }
    }
  }

  /** Creating a cluster needs every shard, so it also waits for those that are slow. */
  private void requireAll() throws SQLException {
    connectAll();
    if (!failures.isEmpty()) {
      throw failures.values().iterator().next();
    }
  }

  /** The catalog tells which shards have come and gone since the cluster was created. */
  private void learnShards() throws SQLException {
    ShardConnection first = connections().get(needsRepair() ? 1 : 0);
    ShardIdentity identity = identityOf(first.shard());
    if (identity != null && identity.ready()) {
      Topology topology = tables.storedCatalog(first).topology();
      locate(topology, config, backend);
      ring = topology.ring();
      connections = Arrays.copyOf(connections, Math.max(connections.length, ring.nextShard()));
      for (ShardConnection connection : connections()) {
        if (!isMember(connection.shard())) {
          connections[connection.shard()] = null;
          connection.discard();
        }
      }
    }
  }

  /** Tells the configuration where the shards are that were added after the cluster was created. */
  public static void locate(Topology topology, ClusterConfig config, Backend backend) {
    topology.added().forEach((shard, location) -> config.locate(shard, backend.resolve(location)));
  }

  private boolean needsRepair() throws SQLException {
    return config.options().repair()
        && connections[0] != null
        && connections().size() > 1
        && identityOf(0) == null
        && identityOf(connections().get(1).shard()) != null;
  }

  private void create(int shard) throws SQLException {
    try {
      backend.create(shard);
    } catch (SQLException e) {
      throw errors.cannotConnect(e, shard);
    }
  }

  /** The cluster's identity, once every shard that can be reached is known to be the right one. */
  public ShardIdentity open() throws SQLException {
    learnShards();
    TimeLimits.background().run(this::connectAll);
    requireUsable();
    if (needsRepair()) {
      requireAll();
      new ShardZeroRepair(tables, backend, dialect, connections())
          .run(requireNonNull(identityOf(connections().get(1).shard())));
    }
    ShardIdentity identity = check();
    requireSameDefaults();
    if (identity == null || !identity.ready()) {
      createCluster(identity);
      identity = requireNonNull(check());
    }
    if (!config.mayFound() && identity.format() < ShardIdentity.FORMAT) {
      throw SqlState.CANNOT_CONNECT.error(
          "The cluster is in format "
              + identity.format()
              + ", and the tool would upgrade it for good. Open it with the application first.");
    }
    ZoneId zone = config.options().zone();
    if (zone != null && !zone.normalized().equals(identity.zone().normalized())) {
      throw SqlState.CANNOT_CONNECT.error(
          "sherd.zone is "
              + zone
              + ", but the cluster was created with "
              + identity.zone()
              + ", which cannot change. Remove the option.");
    }
    writeTimes.check(connections(), config.options().repair());
    connections().forEach(pool::markVerified);
    String cluster = identity.cluster();
    pool.verifyWith(
        connection -> {
          requireIdentity(tables.readIdentity(connection), connection.shard())
              .require(cluster, connection.shard(), config);
          if (!connection.isReplica()) {
            writeTimes.require(connection);
          }
          return true;
        });
    return identity;
  }

  public Catalog readCatalog() throws SQLException {
    return tables.storedCatalog(connections().get(0));
  }

  /** Why some shard that was reached cannot take part in an atomic commit; null if all can. */
  public @Nullable String commitObstacle() throws SQLException {
    ServerCommits server = backend.serverCommits();
    for (ShardConnection connection : connections()) {
      String obstacle = server == null ? null : connection.find(server::obstacle);
      if (obstacle != null) {
        return obstacle;
      }
    }
    return null;
  }

  private void requireSameDefaults() throws SQLException {
    String expected = null;
    for (ShardConnection connection : connections()) {
      String defaults = defaultsOf(connection, backend);
      if (expected != null && !expected.equals(defaults)) {
        throw SqlState.CANNOT_CONNECT.error(
            "Shard "
                + connection.shard()
                + ", "
                + config.shardName(connection.shard())
                + ", has "
                + defaults
                + ", but an earlier shard has "
                + expected
                + ". They would store or compare values differently. Make them alike.");
      }
      expected = defaults;
    }
  }

  /** The settings in which all shards must agree, as one text. */
  static String defaultsOf(ShardConnection connection, Backend backend) throws SQLException {
    String sql = backend.defaultsQuery();
    return connection.call(physical -> Jdbc.list(physical, row -> row.getString(1), sql).get(0));
  }

  /** Returns the identity of the first shard that has one. */
  private @Nullable ShardIdentity check() throws SQLException {
    // Read in the reverse of the order of writing, so that a race cannot look like a lost shard 0.
    @Nullable ShardIdentity[] identities = new ShardIdentity[connections.length];
    for (int shard = connections.length - 1; shard >= 0; shard--) {
      identities[shard] = identityOf(shard);
    }
    ShardIdentity first =
        Arrays.stream(identities).filter(Objects::nonNull).findFirst().orElse(null);
    for (int shard = 0; first != null && shard < connections.length; shard++) {
      if (identities[shard] != null) {
        identities[shard].require(first.cluster(), shard, config);
        identities[shard].requireNamed(
            ring == null ? first.shardCount() : ring.nextShard(), config);
      }
    }
    for (int shard = 0; first != null && first.ready() && shard < connections.length; shard++) {
      if (identities[shard] == null && isMember(shard) && !failures.containsKey(shard)) {
        connectAll();
        requireIdentity(identityOf(shard), shard).require(first.cluster(), shard, config);
      }
    }
    return first;
  }

  private ShardIdentity requireIdentity(@Nullable ShardIdentity identity, int shard)
      throws SQLException {
    if (identity == null) {
      throw SqlState.CANNOT_CONNECT.error(
          "Shard "
              + shard
              + ", "
              + config.shardName(shard)
              + (backend.exists(shard) ? ", has no stamp of this cluster" : ", is missing")
              + ". Correct the URL or restore the shard; Sherd will not make it anew."
              + (shard == 0
                  ? " If only its sherd_ tables were emptied, connect once with sherd.repair=true."
                  : ""));
    }
    return identity;
  }

  private @Nullable ShardIdentity identityOf(int shard) throws SQLException {
    ShardConnection connection = connections[shard];
    return connection == null ? null : tables.readIdentity(connection);
  }

  private void requireMayFound() throws SQLException {
    if (!config.mayFound()) {
      throw SqlState.CANNOT_CONNECT.error("There is no cluster at " + config + ".");
    }
  }

  private void createCluster(@Nullable ShardIdentity begun) throws SQLException {
    requireMayFound();
    requireAll();
    for (ShardConnection connection : begun == null ? connections() : List.<ShardConnection>of()) {
      List<ObjectName> existing =
          connection.shard() == 0 ? List.of() : connection.call(backend.storage()::userTables);
      if (!existing.isEmpty() && identityOf(connection.shard()) == null) {
        throw SqlState.CANNOT_CONNECT.error(
            "Shard "
                + connection.shard()
                + ", "
                + config.shardName(connection.shard())
                + ", already has tables, such as "
                + existing.get(0)
                + ", which the cluster would not see. Put an existing database first in the URL,"
                + " and empty ones after it.");
      }
    }
    for (int shard = 0; shard < connections.length; shard++) {
      create(shard);
    }
    requireAll();
    requireSameDefaults();
    ZoneId zone = Objects.requireNonNullElse(config.options().zone(), ZoneId.of("UTC"));
    ShardConnection first = requireNonNull(connections[0]);
    tables.writeIdentity(
        first,
        new ShardIdentity(
            UuidKeys.next(),
            0,
            connections.length,
            ShardIdentity.FORMAT,
            zone,
            false,
            Ring.even(connections.length).stored()));
    ShardIdentity winner = requireNonNull(identityOf(0));
    winner.require(winner.cluster(), 0, config);
    winner.requireNamed(winner.shardCount(), config);
    for (ShardConnection connection : connections().subList(1, connections.length)) {
      tables.writeIdentity(connection, winner.forShard(connection.shard()));
      requireNonNull(identityOf(connection.shard()))
          .require(winner.cluster(), connection.shard(), config);
    }
    Backend.SideDatabases separate = backend.sideDatabases();
    if (separate != null) {
      first.run(physical -> separate.createCounters());
    }
    pool.useCounters(
        connection -> {
          new Counters(pool, backend, workers, writeTimes, winner.cluster())
              .create(connection, backend.storage());
          return true;
        });
    first.run(tables::markReady);
  }

  @Override
  public void close() {
    connections().forEach(ShardConnection::close);
  }
}
