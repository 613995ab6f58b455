package dev.sherd.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Topology;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.keygen.UuidKeys;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a URL names an existing cluster, and founds one if it names none.
 *
 * <p>Shard 0 is stamped first, which settles the cluster's id among racing JVMs, and marked ready
 * last. Until then any JVM finishes the work; afterwards a shard with no stamp is a lost one.
 */
final class Founder implements AutoCloseable {
  private final ClusterConfig config;
  private final Backend backend;
  private final ShardErrors errors;
  private final Workers workers;
  private @Nullable Link[] links;

  /** Null until the cluster is known to have been founded. */
  private @Nullable Ring ring;

  private final Dialect dialect;
  private final Bookkeeping bookkeeping;
  private volatile @Nullable SQLException unreachable;

  Founder(ClusterConfig config, Backend backend, ShardErrors errors, Workers workers)
      throws SQLException {
    this.workers = workers;
    this.config = config;
    this.backend = backend;
    this.errors = errors;
    this.links = new Link[config.shardUrls().size()];
    try {
      this.dialect = firstLink().call(backend::start);
    } catch (SQLException | RuntimeException e) {
      close();
      throw e;
    }
    this.bookkeeping = new Bookkeeping(backend.storage(), dialect.syntax());
  }

  Dialect dialect() {
    return dialect;
  }

  Bookkeeping bookkeeping() {
    return bookkeeping;
  }

  /** The links to the shards that could be reached. */
  List<Link> links() {
    return Arrays.stream(links).filter(Objects::nonNull).toList();
  }

  /** Gives the links away, so that closing this leaves them open. */
  List<Link> takeLinks() {
    List<Link> taken = links();
    Arrays.fill(links, null);
    return taken;
  }

  private Link firstLink() throws SQLException {
    if (IntStream.range(0, links.length).noneMatch(backend::exists)) {
      create(0);
    }
    for (int shard = 0; shard < links.length && links().isEmpty(); shard++) {
      connect(shard);
    }
    if (links().isEmpty()) {
      throw requireNonNull(unreachable);
    }
    return links().get(0);
  }

  private void connectAll() throws SQLException {
    workers.runAll(
        links.length,
        shard -> {
          if (isMember(shard)) {
            connect(shard);
          }
        });
  }

  private boolean isMember(int shard) {
    return ring == null || ring.has(shard) || shard >= ring.nextShard();
  }

  /** A server that is down is left out; any other failure, such as a wrong password, is final. */
  private void connect(int shard) throws SQLException {
    try {
      if (links[shard] == null && backend.exists(shard)) {
        links[shard] = new Link(shard, backend.connect(shard), errors, backend);
      }
    } catch (SQLException e) {
      SQLException explained = errors.explain(e, shard);
      unreachable = explained;
      if (!backend.has(Backend.Trait.SERVER) || backend.classify(e) != Failure.CONNECTION_LOST) {
        throw explained;
      }
    }
  }

  /** The catalog tells which shards have come and gone since the founding. */
  private void learnShards() throws SQLException {
    Link first = links().get(0);
    Stamp stamp = stampOf(first.shard());
    if (stamp != null && stamp.ready()) {
      Topology topology =
          bookkeeping
              .readCatalog(first, 0, Ring.fromStored(stamp.ring(), stamp.shardCount()))
              .topology();
      Cluster.locate(topology, config, backend);
      ring = topology.ring();
      links = Arrays.copyOf(links, Math.max(links.length, ring.nextShard()));
    }
  }

  private void create(int shard) throws SQLException {
    try {
      backend.create(shard);
    } catch (SQLException e) {
      throw errors.explain(e, shard);
    }
  }

  /** The cluster's stamp, once every shard that can be reached is known to be the right one. */
  Stamp open() throws SQLException {
    learnShards();
    connectAll();
    Stamp stamp = check();
    requireSameDefaults();
    if (stamp == null || !stamp.ready()) {
      found(stamp);
      stamp = requireNonNull(check());
    }
    ZoneId zone = config.options().zone();
    if (zone != null && !zone.normalized().equals(stamp.zone().normalized())) {
      throw SqlState.CANNOT_CONNECT.error(
          "sherd.zone is "
              + zone
              + ", but the cluster was created with "
              + stamp.zone()
              + ", which cannot change. Remove the option.");
    }
    return stamp;
  }

  private void requireSameDefaults() throws SQLException {
    String expected = null;
    for (Link link : links()) {
      String found =
          link.find(
              connection ->
                  Jdbc.first(connection, row -> row.getString(1), backend.defaultsQuery()));
      if (expected != null && !expected.equals(found)) {
        throw SqlState.CANNOT_CONNECT.error(
            "Shard "
                + link.shard()
                + ", "
                + config.shardName(link.shard())
                + ", has "
                + found
                + ", but an earlier shard has "
                + expected
                + ". They would store or compare values differently. Make them alike.");
      }
      expected = found;
    }
  }

  /** Returns the stamp of the first shard that has one. */
  private @Nullable Stamp check() throws SQLException {
    // Read in the reverse of the order of founding, so that a race cannot look like a lost shard 0.
    @Nullable Stamp[] stamps = new Stamp[links.length];
    for (int shard = links.length - 1; shard >= 0; shard--) {
      stamps[shard] = stampOf(shard);
    }
    Stamp first = Arrays.stream(stamps).filter(Objects::nonNull).findFirst().orElse(null);
    for (int shard = 0; first != null && shard < links.length; shard++) {
      if (stamps[shard] != null) {
        stamps[shard].require(first.cluster(), shard, config);
        stamps[shard].requireNamed(ring == null ? first.shardCount() : ring.nextShard(), config);
      }
    }
    for (int shard = 0; first != null && first.ready() && shard < links.length; shard++) {
      if (stamps[shard] == null
          && isMember(shard)
          && (links[shard] != null || !backend.has(Backend.Trait.SERVER))) {
        connectAll();
        requireStamp(stampOf(shard), shard, config, backend)
            .require(first.cluster(), shard, config);
      }
    }
    return first;
  }

  static Stamp requireStamp(@Nullable Stamp stamp, int shard, ClusterConfig config, Backend backend)
      throws SQLException {
    if (stamp == null) {
      throw SqlState.CANNOT_CONNECT.error(
          "Shard "
              + shard
              + ", "
              + config.shardName(shard)
              + (backend.exists(shard) ? ", has no stamp of this cluster" : ", is missing")
              + ". Correct the URL or restore the shard; Sherd will not make it anew.");
    }
    return stamp;
  }

  private @Nullable Stamp stampOf(int shard) throws SQLException {
    Link link = links[shard];
    return link == null
        ? null
        : link.find(connection -> bookkeeping.readStamp(connection, backend));
  }

  private void found(@Nullable Stamp begun) throws SQLException {
    if (unreachable != null) {
      throw unreachable;
    }
    for (Link link : begun == null ? links() : List.<Link>of()) {
      List<ObjectName> tables =
          link.shard() == 0 ? List.of() : link.call(backend.storage()::userTables);
      if (!tables.isEmpty() && stampOf(link.shard()) == null) {
        throw SqlState.CANNOT_CONNECT.error(
            "Shard "
                + link.shard()
                + ", "
                + config.shardName(link.shard())
                + ", already has tables, such as "
                + tables.get(0)
                + ", which the cluster would not see. Put an existing database first in the URL,"
                + " and empty ones after it.");
      }
    }
    for (int shard = 0; shard < links.length; shard++) {
      create(shard);
    }
    connectAll();
    if (unreachable != null) {
      throw unreachable;
    }
    requireSameDefaults();
    ZoneId zone = Objects.requireNonNullElse(config.options().zone(), ZoneId.of("UTC"));
    Link first = requireNonNull(links[0]);
    first.run(
        connection ->
            bookkeeping.stamp(
                connection,
                new Stamp(
                    UuidKeys.next(),
                    0,
                    links.length,
                    Stamp.FORMAT,
                    zone,
                    false,
                    Ring.even(links.length).stored()),
                backend));
    Stamp winner = requireNonNull(stampOf(0));
    winner.require(winner.cluster(), 0, config);
    winner.requireNamed(winner.shardCount(), config);
    for (Link link : links().subList(1, links.length)) {
      link.run(connection -> bookkeeping.stamp(connection, winner.forShard(link.shard()), backend));
      requireNonNull(stampOf(link.shard())).require(winner.cluster(), link.shard(), config);
    }
    first.run(connection -> Counters.found(backend, winner.cluster()));
    first.run(bookkeeping::markReady);
  }

  @Override
  public void close() {
    links().forEach(Link::close);
  }
}
