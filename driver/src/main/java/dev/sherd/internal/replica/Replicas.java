package dev.sherd.internal.replica;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Replication;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardErrors;
import dev.sherd.internal.pool.ShardTask;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A cluster's replicas, which it looks at several times a second. Thread-safe. */
public final class Replicas {
  private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(10);
  private static final Duration LONGEST_INTERVAL = Duration.ofMillis(250);

  private final ConnectionPool pool;
  private final Backend backend;
  private final Metadata metadata;
  private final Duration longestLag;
  private final List<Replica> all = new ArrayList<>();
  private final Map<Integer, List<Replica>> byShard = new HashMap<>();

  public Replicas(ConnectionPool pool, Backend backend, Metadata metadata, Duration longestLag) {
    this.pool = pool;
    this.backend = backend;
    this.metadata = metadata;
    this.longestLag = longestLag;
  }

  /** Adds one replica for each of the first shards. Call it before {@link #start}. */
  public void add(int count, Backend connector, ShardErrors errors) {
    int number = pool.addReplicas(count, connector, errors);
    for (int shard = 0; shard < count; shard++) {
      Replica replica = new Replica(shard, number, pool, replication(), metadata.tables());
      all.add(replica);
      byShard.computeIfAbsent(shard, first -> new ArrayList<>()).add(replica);
    }
  }

  private Replication replication() {
    return requireNonNull(backend.serverCommits()).replication();
  }

  public void start(Workers workers) throws SQLException {
    Duration interval =
        Collections.max(
            List.of(
                SHORTEST_INTERVAL,
                Collections.min(List.of(LONGEST_INTERVAL, longestLag.dividedBy(4)))));
    if (!all.isEmpty()) {
      workers.runAll(all.size(), i -> look(all.get(i)));
    }
    for (Replica replica : all) {
      var unused = workers.repeat(interval, interval, () -> look(replica));
    }
  }

  private void look(Replica replica) {
    if (metadata.catalog().ring().has(replica.shard())) {
      replica.look();
    }
  }

  public List<Replica> all() {
    return all;
  }

  public boolean isUsable(Replica replica) {
    Duration lag = replica.lag();
    return lag != null && lag.compareTo(longestLag) <= 0;
  }

  /** One of the shard's usable replicas, at random; null if it has none. */
  public @Nullable Replica any(int shard) {
    List<Replica> usable =
        byShard.getOrDefault(shard, List.of()).stream().filter(this::isUsable).toList();
    return usable.isEmpty() ? null : usable.get(ThreadLocalRandom.current().nextInt(usable.size()));
  }

  /** See {@link Replication#positionQuery}. The prelude runs on the primary's connection first. */
  public String position(int shard, boolean unflushed, ShardTask prelude) throws SQLException {
    return position(pool, replication(), shard, unflushed, prelude);
  }

  static String position(
      ConnectionPool pool, Replication replication, int shard, boolean unflushed, ShardTask prelude)
      throws SQLException {
    return pool.use(
        shard,
        primary -> {
          prelude.on(primary);
          return requireNonNull(
              primary.first(
                  ShardSql.of(shard, replication.positionQuery(unflushed)),
                  row -> row.getString(1)));
        });
  }
}
