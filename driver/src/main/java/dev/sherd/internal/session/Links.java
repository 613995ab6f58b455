package dev.sherd.internal.session;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A logical connection's physical ones, opened on first use and given all its settings. */
public final class Links {
  public static final String NETWORK_TIMEOUT = "network timeout";
  static final String ISOLATION = "transaction isolation";
  static final String READ_ONLY = "read only";
  private static final Set<String> KEPT_BY_POOLS = Set.of(NETWORK_TIMEOUT, ISOLATION, READ_ONLY);

  /** What would keep a scratch connection from making its tables. */
  private static final Pattern FORBIDS_SCRATCH =
      Pattern.compile("read[ _]?only|query_only|characteristics|transaction|isolation");

  private static final long DOWN_NANOS = 2_000_000_000;

  private final Cluster cluster;
  private final AtomicReferenceArray<@Nullable Link> main;
  private final Map<String, ConnectionSetting> settings = new LinkedHashMap<>();

  /** For results that stream outside a transaction, and for scratch tables. */
  private final List<Link> idleSpares = new ArrayList<>();

  private final List<Link> idleScratch = new ArrayList<>();
  private final Set<Link> lent = ConcurrentHashMap.newKeySet();
  private final Set<Link> outdated = new HashSet<>();
  private final Map<Integer, Long> downUntil = new HashMap<>();
  private boolean altered;
  private volatile boolean closed;

  Links(Cluster cluster) {
    this.cluster = cluster;
    this.main = new AtomicReferenceArray<>(Limits.SHARDS);
  }

  Link get(int shard) throws SQLException {
    Link link = main.get(shard);
    if (link == null || link.isClosed()) {
      link = open(shard, false);
      main.set(shard, link);
    }
    return link;
  }

  List<Link> open() {
    return IntStream.range(0, cluster.ring().nextShard())
        .mapToObj(main::get)
        .filter(link -> link != null && !link.isClosed())
        .toList();
  }

  /** Those to the shards that are still the cluster's. */
  List<Link> ofMembers() {
    return open().stream().filter(link -> cluster.ring().has(link.shard())).toList();
  }

  /** The lowest shard that can be reached. One that was just found down is tried last. */
  int firstReachable() throws SQLException {
    SQLException failure = null;
    for (boolean suspects : new boolean[] {false, true}) {
      for (int shard : cluster.shards()) {
        Long until = downUntil.isEmpty() ? null : downUntil.get(shard);
        boolean suspect = until != null && System.nanoTime() - until < 0;
        try {
          if (suspect == suspects && !(suspects && failure != null)) {
            return get(shard).shard();
          }
        } catch (SQLException e) {
          if (!cluster.backend().has(Backend.Trait.SERVER)
              || cluster.backend().classify(e) != Failure.CONNECTION_LOST) {
            throw e;
          }
          downUntil.put(shard, System.nanoTime() + DOWN_NANOS);
          failure = failure == null ? e : failure;
        }
      }
    }
    throw requireNonNull(failure);
  }

  private Link open(int shard, boolean scratch) throws SQLException {
    if (closed) {
      throw SqlState.CONNECTION_CLOSED.error("The connection is closed.");
    }
    Link link = scratch ? cluster.connectScratch(shard) : cluster.connect(shard);
    try {
      for (Map.Entry<String, ConnectionSetting> setting : settings.entrySet()) {
        if (!scratch || !FORBIDS_SCRATCH.matcher(setting.getKey()).find()) {
          link.run(setting.getValue()::applyTo);
        }
      }
      return link;
    } catch (SQLException e) {
      link.close();
      throw e;
    }
  }

  /**
   * Keeps a setting for the connections that are opened later. The caller applies it to the open
   * ones.
   */
  void remember(String key, ConnectionSetting setting) {
    settings.remove(key);
    settings.put(key, setting);
    closeIdle();
    outdated.addAll(lent);
  }

  /** Notes that shard 0's connection has state of its own, such as a variable. */
  public void markAltered() {
    altered = true;
  }

  /**
   * Keeps only the settings that a pool resets itself. Nothing undoes a SET as surely as
   * reconnecting.
   */
  boolean forgetSettings() {
    boolean changed = settings.keySet().retainAll(KEPT_BY_POOLS) || altered;
    if (changed) {
      altered = false;
      closeIdle();
      open().forEach(Link::close);
    }
    return changed;
  }

  /** A connection in a transaction of its own, until {@link #giveBack}. */
  public Link borrow(int shard, boolean scratch) throws SQLException {
    if (!scratch) {
      cluster.commits().catchUp(shard);
    }
    List<Link> idle = scratch ? idleScratch : idleSpares;
    Link link = idle.stream().filter(each -> each.shard() == shard).findFirst().orElse(null);
    idle.remove(link);
    link = link == null ? open(shard, scratch) : link;
    lent.add(link);
    link.setAutoCommit(false);
    return link;
  }

  /** Rolls its transaction back. */
  public void giveBack(Link link, boolean scratch) {
    List<Link> idle = scratch ? idleScratch : idleSpares;
    lent.remove(link);
    try {
      link.run(Connection::rollback);
      link.setAutoCommit(true);
    } catch (SQLException e) {
      link.close();
    }
    if (outdated.remove(link)
        || closed
        || link.isClosed()
        || idle.stream().filter(each -> each.shard() == link.shard()).count() > 1) {
      link.close();
    } else {
      idle.add(link);
    }
  }

  private void closeIdle() {
    Stream.concat(idleSpares.stream(), idleScratch.stream()).forEach(Link::close);
    idleSpares.clear();
    idleScratch.clear();
  }

  /** From any thread. */
  void abort() {
    closed = true;
    Stream.concat(open().stream(), lent.stream())
        .forEach(link -> Jdbc.discard(() -> link.connection().abort(Runnable::run)));
  }

  void close() {
    closed = true;
    closeIdle();
    Stream.concat(open().stream(), lent.stream()).forEach(Link::close);
  }
}
