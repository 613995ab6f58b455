package dev.sherd.internal.metadata;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings shards of format 1 up to format 2. Each first gets the tables that it lacks, and then its
 * new number. Both steps can be repeated, so any JVM finishes what another has begun.
 */
public final class FormatUpgrade {
  private static final Logger LOG = LoggerFactory.getLogger(FormatUpgrade.class);
  private static final Duration LOCK_TIMEOUT = Duration.ofMillis(200);

  private final ConnectionPool pool;
  private final Metadata metadata;
  private final CommitHooks commits;
  private final Set<Integer> done = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean warned = new AtomicBoolean();

  public FormatUpgrade(ConnectionPool pool, Metadata metadata, CommitHooks commits) {
    this.pool = pool;
    this.metadata = metadata;
    this.commits = commits;
  }

  /** Tries each shard that is not known to be up to date. Call it after commits have recovered. */
  public void run(Workers workers) {
    int[] shards =
        Arrays.stream(metadata.catalog().shards())
            .filter(shard -> !done.contains(shard) && pool.isUp(shard))
            .toArray();
    if (shards.length > 0) {
      Jdbc.discard(() -> workers.runAll(shards.length, i -> visit(shards[i])));
    }
  }

  private void visit(int shard) {
    try {
      if (pool.use(shard, this::addTables)) {
        metadata
            .locks()
            .holding(
                shard,
                LOCK_TIMEOUT,
                connection -> {
                  metadata.tables().raiseFormat(connection);
                  return true;
                });
      }
      done.add(shard);
    } catch (SQLException e) {
      FailureKind kind = Failure.kindOf(e);
      if (!kind.isOutage() && !kind.isContention() && !warned.getAndSet(true)) {
        LOG.warn(
            "Shard {} cannot be used as format {}. Until a user who may run DDL has opened the"
                + " cluster, and this one may use the new sherd_ tables, readers on servers can see a"
                + " commit in part, as under sherd.visibility=shard. {}",
            shard,
            ShardIdentity.FORMAT,
            e.getMessage());
      }
    }
  }

  /** Returns whether the shard's number is still to be raised. */
  private boolean addTables(ShardConnection connection) throws SQLException {
    boolean old =
        requireNonNull(metadata.tables().readIdentity(connection)).format() < ShardIdentity.FORMAT;
    try {
      if (old || metadata.writeTimes().wasMissingOn(connection.shard())) {
        connection.run(
            physical -> metadata.tables().createNewerTables(physical, connection.shard()));
      }
    } catch (SQLException e) {
      Jdbc.discard(() -> commits.checkTables(connection));
      throw e;
    }
    commits.checkTables(connection);
    return old;
  }
}
