package dev.sherd.internal.admin;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.commit.Gates;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.job.index.IndexBuilder;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.SchemaLock;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * Finds a moment at which no transaction is half committed and no schema change is under way. It
 * keeps a transaction open on each shard until it is closed.
 */
public final class Cut implements AutoCloseable {
  private static final Duration LOCK_TIMEOUT = Duration.ofMillis(200);
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final int MOST_STEPS = 10;

  private final ClusterServices cluster;
  private final List<ShardConnection> connections = new ArrayList<>();
  private final List<Undo> held = new ArrayList<>();

  /** Work on one cut. */
  @FunctionalInterface
  public interface Work<T> {
    T on(Cut cut) throws SQLException;
  }

  private Cut(ClusterServices cluster) {
    this.cluster = cluster;
  }

  /** Runs work with a new cut, and again for a while if commits, DDL or a backup are in its way. */
  public static <T> T take(ClusterServices cluster, Work<T> work) throws SQLException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    for (int attempt = 1; ; attempt++) {
      cluster.metadata().ddlLog().recover();
      try (Cut cut = new Cut(cluster)) {
        cut.connect();
        return work.on(cut);
      } catch (SQLException e) {
        if (!Failure.kindOf(e).isContention()) {
          throw e;
        }
        if (System.nanoTime() - deadline > 0) {
          throw SqlState.NOT_READY.error(
              "A schema change, a backup or a slow commit was in the way for "
                  + PATIENCE.toSeconds()
                  + " seconds. Try again later. "
                  + e.getMessage(),
              e);
        }
      }
      // Writers get their turn before they are paused again.
      TimeLimits.current().sleep(RetryPolicy.AWAIT_SHARD.pauseAfter(Math.min(attempt, MOST_STEPS)));
    }
  }

  private void connect() throws SQLException {
    ConnectionPool pool = cluster.pool();
    for (int shard : cluster.metadata().catalog().shards()) {
      ShardConnection connection =
          pool.borrow(
              shard, cluster.backend().isRemote() ? pool.patient(LOCK_TIMEOUT) : pool.internal());
      connections.add(connection);
      connection.begin();
      connection.keepAlive();
    }
  }

  /** One for each shard, in their order. */
  public List<ShardConnection> connections() {
    return connections;
  }

  /** Takes a lock on each shard, until the cut is closed. */
  public void hold(Jdbc.Call<Undo> lock) throws SQLException {
    for (ShardConnection connection : connections) {
      held.add(connection.hold(lock));
    }
  }

  /**
   * Runs work while no transaction of several shards can commit. Those of one shard go on, so the
   * work should come to shard 0 last: its counters are then ahead of every key on the others.
   *
   * @param longest after this, commits go on in any case, and the call fails
   */
  public void pause(Duration longest, SqlTask work) throws SQLException {
    BitSet shards = new BitSet();
    connections.forEach(connection -> shards.set(connection.shard()));
    List<Undo> locks = new ArrayList<>();
    try {
      // A file shows a change of its schema whole, and its schema lock would stop every writer.
      for (ShardConnection connection :
          cluster.backend().locksRows() ? connections : List.<ShardConnection>of()) {
        locks.add(SchemaLock.hold(connection));
      }
      try (Gates.Closure pause = cluster.commits().gates().pauseCommits(shards, longest)) {
        requireSettled(shards);
        work.run();
        for (int shard : shards.stream().toArray()) {
          if (!pause.open(shard)) {
            throw SqlState.ROLLED_BACK.error("Commits could not be paused for long enough.");
          }
        }
      }
    } finally {
      locks.forEach(Jdbc::discard);
    }
  }

  private void requireSettled(BitSet shards) throws SQLException {
    Catalog catalog = cluster.metadata().ddlLog().catchUp(connections.get(0));
    if (catalog.move() != null || !IndexBuilder.Target.all(catalog).isEmpty()) {
      throw SqlState.NOT_READY.error(
          "Rows are being moved, or a global index is being built. Try again when"
              + " information_schema.sherd_jobs shows no running job.");
    }
    for (ShardConnection connection : connections) {
      if (cluster.metadata().tables().versions(connection).catalog() != catalog.version()
          || !Arrays.equals(shards.stream().toArray(), catalog.ring().shards())) {
        throw new StaleCatalogException();
      }
    }
  }

  /** Fails if a connection has been lost, and with it its locks. */
  public void commit() throws SQLException {
    for (ShardConnection connection : connections) {
      connection.execute("SELECT 1");
      connection.commit();
    }
  }

  @Override
  public void close() {
    held.forEach(Jdbc::discard);
    connections.forEach(ShardConnection::close);
  }
}
