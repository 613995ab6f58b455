package dev.sherd.internal.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.commit.CommitProtocol;
import dev.sherd.internal.commit.redo.RedoProtocol;
import dev.sherd.internal.commit.twophase.TwoPhaseProtocol;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.config.RulesFile;
import dev.sherd.internal.ddl.parse.LayoutRules;
import dev.sherd.internal.diagnostics.Statistics;
import dev.sherd.internal.job.lifecycle.Maintenance;
import dev.sherd.internal.job.lifecycle.MaintenanceTasks;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.metadata.ClusterBootstrap;
import dev.sherd.internal.metadata.Counters;
import dev.sherd.internal.metadata.DdlLog;
import dev.sherd.internal.metadata.FanOutLatency;
import dev.sherd.internal.metadata.FormatUpgrade;
import dev.sherd.internal.metadata.Jobs;
import dev.sherd.internal.metadata.JoiningShard;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.metadata.MetadataTables;
import dev.sherd.internal.metadata.PartitionCreator;
import dev.sherd.internal.metadata.SchemaLocks;
import dev.sherd.internal.metadata.ShardIdentity;
import dev.sherd.internal.metadata.StepRunner;
import dev.sherd.internal.metadata.WriteTimes;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardErrors;
import dev.sherd.internal.replica.Replicas;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.transaction.TransactionServices;
import dev.sherd.internal.transaction.deadlock.DeadlockDetector;
import dev.sherd.internal.transaction.deadlock.RowLocks;
import dev.sherd.internal.transaction.deadlock.WaiterTable;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One open cluster. This is where its parts are made, wired together, started and closed. */
final class Cluster {
  private static final Logger LOG = LoggerFactory.getLogger(Cluster.class);

  private final ClusterServices services;
  private final Maintenance maintenance;

  /** What has been read out of prepared statements' texts. */
  private final Cache<String, Command> commands =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(2_000_000)
          .weigher((String sql, Command parsed) -> 200 + sql.length())
          .build();

  private Cluster(ClusterServices services) {
    this.services = services;
    this.maintenance =
        new Maintenance(
            services,
            new MaintenanceTasks(services.metadata(), places -> Engine.internal(this, places)));
  }

  /** Opens the cluster that a URL names, and founds it if it is new. */
  static Cluster open(ClusterConfig config) throws SQLException {
    Cluster cluster = new Cluster(wire(config));
    try {
      ClusterWatch.opened(cluster.services);
      cluster.start();
      return cluster;
    } catch (SQLException | RuntimeException e) {
      cluster.close();
      throw e;
    }
  }

  private static ClusterServices wire(ClusterConfig config) throws SQLException {
    Options options = config.options();
    String location = options.rules();
    LayoutRules rules =
        location == null ? LayoutRules.NONE : LayoutRules.parse(RulesFile.read(location), location);
    Backend backend = Backends.of(config);
    Statistics statistics = new Statistics(config.displayUrl());
    // Errors can come before there is a catalog to name their tables by.
    AtomicReference<@Nullable CatalogCache> opened = new AtomicReference<>();
    UnaryOperator<String> toLogical =
        text -> {
          CatalogCache known = opened.get();
          return known == null ? text : known.latest().toLogical(text);
        };
    ShardErrors errors = new ShardErrors(config, backend, statistics, toLogical);
    List<ClusterConfig> replicaSets = config.replicas();
    Workers workers = new Workers(backend.isRemote());
    ConnectionPool pool =
        new ConnectionPool(backend, errors, workers, options.maxConnectionsPerShard());
    ServerCommits server = backend.serverCommits();
    MetadataTables.CommitTables commitTables =
        server == null
            ? RedoProtocol::createTables
            : (connection, shard) -> {
              TwoPhaseProtocol.createTables(connection, backend);
              WaiterTable.create(connection, backend.storage());
            };
    try (ClusterBootstrap bootstrap =
        new ClusterBootstrap(config, backend, errors, pool, workers, commitTables)) {
      ShardIdentity identity = bootstrap.open();
      Syntax syntax = bootstrap.dialect().syntax();
      MetadataTables tables = bootstrap.tables();
      CatalogCache cache =
          new CatalogCache(
              bootstrap.readCatalog(),
              tables,
              options.clock(),
              identity.zone(),
              topology -> ClusterBootstrap.locate(topology, config, backend));
      opened.set(cache);
      String obstacle = bootstrap.commitObstacle();
      CommitProtocol commits =
          server == null
              ? new RedoProtocol(pool, backend, bootstrap.dialect(), workers, options, cache)
              : new TwoPhaseProtocol(
                  pool, backend, workers, options, cache, tables, identity.cluster(), obstacle);
      SchemaLocks locks = new SchemaLocks(pool, backend.storage(), commits);
      Metadata metadata =
          new Metadata(
              tables,
              cache,
              locks,
              new DdlLog(pool, cache, new StepRunner(backend, syntax, tables, commits, workers)),
              new PartitionCreator(tables, cache, locks),
              new Counters(pool, backend, workers, bootstrap.writeTimes(), identity.cluster()),
              new Jobs(pool, backend.storage()),
              new JoiningShard(config, backend, pool, tables, cache, identity, obstacle == null),
              bootstrap.writeTimes());
      Replicas replicas = new Replicas(pool, backend, metadata, options.maxReplicaLag());
      for (ClusterConfig set : replicaSets) {
        replicas.add(
            set.shardUrls().size(),
            Backends.of(set),
            new ShardErrors(set, backend, statistics, toLogical));
      }
      return new ClusterServices(
          config,
          backend,
          bootstrap.dialect(),
          rules,
          workers,
          statistics,
          pool,
          metadata,
          replicas,
          new TransactionServices(
              options,
              backend,
              metadata,
              commits,
              statistics,
              server == null
                  ? null
                  : new DeadlockDetector(pool, workers, cache, backend, options.deadlockTimeout()),
              new RowLocks(),
              workers,
              new FanOutLatency()));
    } catch (SQLException | RuntimeException e) {
      pool.close();
      workers.close();
      throw e;
    }
  }

  private void start() throws SQLException {
    Metadata metadata = services.metadata();
    Options options = services.options();
    ConnectionPool pool = services.pool();
    metadata.catalog().onNewCatalog(pool::forgetStatements);
    metadata.catalog().onNewCatalog(() -> pool.retain(metadata.catalog().ring()::has));
    metadata.catalog().onNewCatalog(maintenance::reconsider);
    // A driver keeps the names of types for as long as its connection lasts.
    AtomicReference<Set<String>> types =
        new AtomicReference<>(metadata.catalog().latest().userTypes());
    metadata
        .catalog()
        .onNewCatalog(
            () -> {
              Set<String> now = metadata.catalog().latest().userTypes();
              if (!now.containsAll(types.getAndSet(now))) {
                pool.replaceConnections();
              }
            });
    metadata.counters().verify();
    String obstacle = services.commits().obstacle();
    if (options.defaultDistribution() == null && !options.hashesByDefault(obstacle == null)) {
      LOG.warn(
          "Tables with no DISTRIBUTED BY clause and no rule stay on shard 0, because {}", obstacle);
    }
    TimeLimits.background().run(services.commits()::start);
    TimeLimits.background().run(metadata.ddlLog()::recover);
    FormatUpgrade upgrade = new FormatUpgrade(pool, metadata, services.commits());
    TimeLimits.background().run(() -> upgrade.run(services.workers()));
    DeadlockDetector detector = services.transactions().detector();
    if (detector != null) {
      TimeLimits.background().run(detector::start);
    }
    new RuleCheck(services).run();
    TimeLimits.background().run(() -> services.replicas().start(services.workers()));
    if (services.backend().isRemote()) {
      Duration interval = options.recoveryInterval();
      var unused = services.workers().repeat(interval, interval, metadata.ddlLog()::keepUp);
      unused = services.workers().repeat(interval, interval, () -> upgrade.run(services.workers()));
      // Files are stamped only on closing, since a write would fail the transactions that had read
      // them.
      unused =
          services
              .workers()
              .repeat(
                  WriteTimes.INTERVAL,
                  WriteTimes.INTERVAL,
                  () -> metadata.writeTimes().record(metadata.catalog().shards()));
      unused =
          services
              .workers()
              .repeat(
                  interval,
                  interval,
                  () -> metadata.writeTimes().listen(metadata.catalog().shards()));
    }
    maintenance.reconsider();
    services.statistics().publish(services.workers());
  }

  ClusterServices services() {
    return services;
  }

  Maintenance maintenance() {
    return maintenance;
  }

  Cache<String, Command> commands() {
    return commands;
  }

  /** The work of closing can be left to other JVMs, so none of it waits for a server that hangs. */
  void close() {
    TimeLimits limits = TimeLimits.background();
    limits.setNetworkTimeout(2000);
    Jdbc.discard(() -> limits.run(services.commits()::close));
    services.workers().close();
    Metadata metadata = services.metadata();
    Jdbc.discard(() -> limits.run(metadata.counters()::close));
    Jdbc.discard(() -> limits.run(() -> metadata.writeTimes().record(metadata.catalog().shards())));
    services.pool().close();
    services.statistics().withdraw();
    ClusterWatch.closed(services);
  }
}
