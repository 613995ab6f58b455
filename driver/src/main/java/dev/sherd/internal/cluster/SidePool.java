package dev.sherd.internal.cluster;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.sql.Limits;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.IntStream;

/**
 * Connections of Sherd's own, each borrowed for one short piece of work outside any transaction.
 */
public final class SidePool implements AutoCloseable {
  private static final int MOST_IDLE = 4;

  private final Cluster cluster;
  private final List<Deque<Link>> idle;
  private volatile boolean closed;

  /** Work that may be repeated if its connection turns out to be lost. */
  @FunctionalInterface
  public interface Work<T> {
    T on(Link link) throws SQLException;
  }

  SidePool(Cluster cluster) {
    this.cluster = cluster;
    this.idle =
        IntStream.range(0, Limits.SHARDS)
            .<Deque<Link>>mapToObj(shard -> new ConcurrentLinkedDeque<>())
            .toList();
  }

  public <T> T use(int shard, Work<T> work) throws SQLException {
    while (true) {
      Link pooled = idle.get(shard).pollFirst();
      Link link = pooled != null ? pooled : open(shard);
      try {
        return work.on(link);
      } catch (SQLException e) {
        if (pooled == null || !link.isClosed()) {
          throw e;
        }
      } finally {
        giveBack(link);
      }
    }
  }

  /**
   * As {@link #use}.
   *
   * @param patience how long to wait for any lock
   */
  public <T> T patiently(int shard, Duration patience, Work<T> work) throws SQLException {
    return use(
        shard,
        link -> {
          link.run(connection -> cluster.backend().storage().limitLockWait(connection, patience));
          return work.on(link);
        });
  }

  /** Runs work in a transaction that holds the shard's schema lock. */
  public <T> T locked(int shard, Duration patience, Work<T> work) throws SQLException {
    return patiently(
        shard,
        patience,
        link -> {
          List<Storage.Unlock> held = new ArrayList<>();
          try {
            return link.inTransaction(
                connection -> {
                  held.add(cluster.backend().storage().lockSchema(connection));
                  cluster.commits().requireCurrent(link);
                  return work.on(link);
                });
          } finally {
            held.forEach(Jdbc::discard);
          }
        });
  }

  private Link open(int shard) throws SQLException {
    Link link = cluster.connect(shard);
    try {
      link.run(connection -> Cluster.readCommitted(connection, cluster.backend()));
      return link;
    } catch (SQLException e) {
      link.close();
      throw e;
    }
  }

  void giveBack(Link link) {
    Deque<Link> links = idle.get(link.shard());
    if (link.isClosed() || links.size() >= MOST_IDLE) {
      link.close();
    } else {
      links.addFirst(link);
    }
    if (closed) {
      close();
    }
  }

  @Override
  public void close() {
    closed = true;
    for (Deque<Link> links : idle) {
      for (Link link = links.poll(); link != null; link = links.poll()) {
        link.close();
      }
    }
  }
}
