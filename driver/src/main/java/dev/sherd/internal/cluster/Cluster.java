package dev.sherd.internal.cluster;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Topology;
import dev.sherd.internal.cluster.redo.RedoProtocol;
import dev.sherd.internal.cluster.twophase.TwoPhaseProtocol;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.config.RulesFile;
import dev.sherd.internal.ddl.parse.LayoutRules;
import dev.sherd.internal.dialect.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One cluster, opened with one set of options and credentials. All such connections of a JVM share
 * it, and the last to close releases it.
 */
public final class Cluster {
  private static final Logger LOG = LoggerFactory.getLogger(Cluster.class);
  private static final ConcurrentMap<ClusterConfig, Holder> OPEN = new ConcurrentHashMap<>();

  private final ClusterConfig config;
  private final Backend backend;
  private final ShardErrors errors;
  private final Dialect dialect;
  private final Bookkeeping bookkeeping;
  private final Stamp stamp;
  private final LayoutRules rules;
  private final @Nullable String atomicCommitObstacle;
  private final SharedView view;
  private final SidePool sides;
  private final Counters counters;
  private final Workers workers;
  private final Maintenance maintenance;
  private final SchemaLog log;
  private final CommitProtocol commits;
  private final Jobs jobs;
  private final Statistics statistics;
  private volatile boolean closing;
  private final Cache<String, Object> statements;

  /** A lock and not a monitor, since opening waits for the network. */
  private static final class Holder {
    final ReentrantLock lock = new ReentrantLock();
    @Nullable Cluster cluster;
    int users;
    boolean retired;
  }

  private Cluster(ClusterConfig config) throws SQLException {
    this.config = config;
    String location = config.options().rules();
    rules =
        location == null ? LayoutRules.NONE : LayoutRules.parse(RulesFile.read(location), location);
    backend = Backend.of(config);
    statistics = new Statistics(config.displayUrl());
    AtomicReference<@Nullable SharedView> opened = new AtomicReference<>();
    errors =
        new ShardErrors(
            config,
            backend,
            statistics,
            text -> {
              SharedView known = opened.get();
              return known == null ? text : known.schema().catalog().toLogical(text);
            });
    workers = new Workers(backend.has(Backend.Trait.SERVER));
    Catalog catalog;
    try (Founder founder = new Founder(config, backend, errors, workers)) {
      dialect = founder.dialect();
      bookkeeping = founder.bookkeeping();
      stamp = founder.open();
      Link first = founder.links().get(0);
      catalog =
          bookkeeping.readCatalog(
              first,
              bookkeeping.versions(first).catalog(),
              Ring.fromStored(stamp.ring(), stamp.shardCount()));
      atomicCommitObstacle = obstacle(founder.links(), backend);

      for (Link link : founder.links()) {
        link.run(connection -> readCommitted(connection, backend));
      }
      commits = protocol(founder.links().stream().map(Link::shard).toList());
      sides = new SidePool(this);
      founder.takeLinks().forEach(sides::giveBack);
    } catch (SQLException | RuntimeException e) {
      workers.close();
      throw e;
    }
    statements =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(2_000_000)
            .weigher((String sql, Object parsed) -> 200 + sql.length())
            .build();

    counters = new Counters(backend, errors, stamp.cluster());
    jobs = new Jobs(counters, backend.storage());
    log = new SchemaLog(this);
    maintenance = new Maintenance(this);
    view =
        new SharedView(
            catalog,
            bookkeeping,
            config.options().clock(),
            topology -> locate(topology, config, backend),
            maintenance::reconsider);
    opened.set(view);
  }

  private CommitProtocol protocol(List<Integer> reached) throws SQLException {
    ServerCommits server = backend.serverCommits();
    return server == null
        ? new RedoProtocol(this, requireNonNull(backend.commitFlags()))
        : new TwoPhaseProtocol(this, server, reached);
  }

  private static @Nullable String obstacle(List<Link> links, Backend backend) throws SQLException {
    ServerCommits server = backend.serverCommits();
    for (Link link : links) {
      String obstacle = server == null ? null : link.find(server::obstacle);
      if (obstacle != null) {
        return obstacle;
      }
    }
    return null;
  }

  /** Each call needs one {@link #release}. */
  public static Cluster acquire(ClusterConfig config) throws SQLException {
    while (true) {
      Holder holder = OPEN.computeIfAbsent(config, key -> new Holder());
      holder.lock.lock();
      try {
        if (!holder.retired) {
          Cluster cluster = holder.cluster == null ? new Cluster(config).started() : holder.cluster;
          holder.cluster = cluster;
          holder.users++;
          return cluster;
        }
      } finally {
        retireIfUnused(config, holder);
      }
    }
  }

  public void release() {
    Holder holder = requireNonNull(OPEN.get(config));
    holder.lock.lock();
    try {
      if (--holder.users == 0) {
        close();
      }
    } finally {
      retireIfUnused(config, holder);
    }
  }

  private static void retireIfUnused(ClusterConfig config, Holder holder) {
    if (holder.users == 0) {
      holder.retired = true;
      OPEN.remove(config, holder);
    }
    holder.lock.unlock();
  }

  private Cluster started() throws SQLException {
    try {
      if (!backend.has(Backend.Trait.SERVER)) {
        counters.verify();
      }
      if (config.options().defaultDistribution() == null && !hashesByDefault()) {
        LOG.warn(
            "Tables with no DISTRIBUTED BY clause and no rule stay on shard 0, because {}",
            atomicCommitObstacle);
      }
      commits.start();
      log.recover();
      new RuleCheck(this).run();
      if (backend.has(Backend.Trait.SERVER)) {
        Duration interval = options().recoveryInterval();
        var unused = workers.repeat(log::keepUp, interval, interval);
      }
      maintenance.reconsider();
      statistics.publish(workers);
      return this;
    } catch (SQLException | RuntimeException e) {
      close();
      throw e;
    }
  }

  private void close() {
    closing = true;
    commits.close();
    workers.close();
    counters.close();
    sides.close();
    statistics.withdraw();
  }

  /** A new connection to a shard, which is checked to be the right one. */
  public Link connect(int shard) throws SQLException {
    Link link = link(shard, false);
    try {
      Stamp found = link.find(connection -> bookkeeping.readStamp(connection, backend));
      Founder.requireStamp(found, shard, config, backend).require(stamp.cluster(), shard, config);
      return link;
    } catch (SQLException e) {
      link.close();
      throw e;
    }
  }

  public Link connectScratch(int shard) throws SQLException {
    return link(shard, true);
  }

  Link link(int shard, boolean scratch) throws SQLException {
    try {
      return new Link(
          shard, scratch ? backend.connectScratch(shard) : backend.connect(shard), errors, backend);
    } catch (SQLException e) {
      throw errors.explain(e, shard);
    }
  }

  /**
   * Sherd's own transactions take a lock and then read, so they must not keep an earlier snapshot.
   */
  static void readCommitted(Connection connection, Backend backend) throws SQLException {
    if (backend.has(Backend.Trait.SERVER)) {
      connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      connection.setReadOnly(false);
    }
  }

  public boolean hashesByDefault() {
    Options.DefaultDistribution chosen = options().defaultDistribution();
    return chosen == null
        ? atomicCommitObstacle == null || options().commit() == Options.CommitMode.SEQUENTIAL
        : chosen == Options.DefaultDistribution.HASH;
  }

  /** Why commits cannot be atomic across shards; null if they can. */
  public @Nullable String atomicCommitObstacle() {
    return atomicCommitObstacle;
  }

  public Options options() {
    return config.options();
  }

  public String id() {
    return stamp.cluster();
  }

  public CommitProtocol commits() {
    return commits;
  }

  public Statistics statistics() {
    return statistics;
  }

  public Jobs jobs() {
    return jobs;
  }

  /** Whether background work must stop. */
  public boolean isClosing() {
    return closing;
  }

  public String shardName(int shard) {
    return config.shardName(shard);
  }

  public Ring ring() {
    return view.schema().catalog().ring();
  }

  /** Their numbers, in rising order. */
  public int[] shards() {
    return ring().shards();
  }

  public int shardCount() {
    return shards().length;
  }

  static void locate(Topology topology, ClusterConfig config, Backend backend) {
    topology.added().forEach((shard, location) -> config.locate(shard, backend.resolve(location)));
  }

  /** What it takes to make a database this cluster's next shard. */
  public Newcomer newcomer() {
    return new Newcomer(this, config, stamp);
  }

  public ZoneId zone() {
    return stamp.zone();
  }

  public LocalDate today() {
    return LocalDate.ofInstant(options().clock().instant(), zone());
  }

  public Backend backend() {
    return backend;
  }

  public Dialect dialect() {
    return dialect;
  }

  public Bookkeeping bookkeeping() {
    return bookkeeping;
  }

  public LayoutRules rules() {
    return rules;
  }

  public SharedView view() {
    return view;
  }

  public SidePool sides() {
    return sides;
  }

  public Counters counters() {
    return counters;
  }

  public Workers workers() {
    return workers;
  }

  public Maintenance maintenance() {
    return maintenance;
  }

  public SchemaLog log() {
    return log;
  }

  /** What has been read out of prepared statements' texts. */
  public Cache<String, Object> statements() {
    return statements;
  }
}
