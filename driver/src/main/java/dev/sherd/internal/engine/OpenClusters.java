package dev.sherd.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.session.ClusterServices;
import java.sql.SQLException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The clusters that this JVM has open. Connections with the same URL, options and credentials share
 * one, and the last to close releases it.
 */
final class OpenClusters {
  private static final ConcurrentMap<ClusterConfig, Holder> OPEN = new ConcurrentHashMap<>();

  /** A lock and not a monitor, since opening waits for the network. */
  private static final class Holder {
    final ReentrantLock lock = new ReentrantLock();
    @Nullable Cluster cluster;
    int users;
    boolean retired;
  }

  private OpenClusters() {}

  /** Each call needs one {@link #release}. */
  static Cluster acquire(ClusterConfig config) throws SQLException {
    while (true) {
      Holder holder = OPEN.computeIfAbsent(config, key -> new Holder());
      holder.lock.lock();
      Cluster shared;
      try {
        if (holder.retired) {
          continue;
        }
        shared = holder.cluster;
        holder.cluster = shared == null ? Cluster.open(config) : shared;
        holder.users++;
        if (shared == null) {
          return holder.cluster;
        }
      } finally {
        retireIfUnused(config, holder);
      }
      try {
        logIn(shared.services());
        return shared;
      } catch (SQLException | RuntimeException e) {
        release(config);
        throw e;
      }
    }
  }

  /** The cluster may have been opened long ago, and these credentials revoked since. */
  private static void logIn(ClusterServices cluster) throws SQLException {
    cluster.pool().logIn(cluster.metadata().catalog().shards());
  }

  static void release(ClusterConfig config) {
    Holder holder = requireNonNull(OPEN.get(config));
    holder.lock.lock();
    try {
      if (--holder.users == 0) {
        requireNonNull(holder.cluster).close();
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
}
