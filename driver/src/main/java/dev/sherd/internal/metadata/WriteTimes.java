package dev.sherd.internal.metadata;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.FailureLog;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.pool.ShardTask;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds a shard that has gone back in time, as after a restore of that shard alone.
 *
 * <p>Soon after a shard has been written, it records the time in {@code sherd_written}. Only then
 * do the witnesses record that time too: shard 0 and the highest shard. A shard whose own time is
 * earlier than a witness's has lost a commit. Times only rise, so a wrong clock raises no alarm.
 * Thread-safe.
 */
public final class WriteTimes {
  public static final String TABLE = "sherd_written";
  public static final Duration INTERVAL = Duration.ofSeconds(1);

  private static final Logger LOG = LoggerFactory.getLogger(WriteTimes.class);
  private static final Duration LOCK_TIMEOUT = Duration.ofMillis(200);

  private final ConnectionPool pool;
  private final Backend backend;
  private final ClusterConfig config;
  private final String table;
  private final FailureLog failures =
      new FailureLog(WriteTimes.class, "record when a shard was written");

  /** By shard, a time that it is known to have recorded. */
  private final Map<Integer, Long> known = new ConcurrentHashMap<>();

  private final Set<Integer> written = ConcurrentHashMap.newKeySet();
  private final Set<Integer> lacking = ConcurrentHashMap.newKeySet();

  WriteTimes(ConnectionPool pool, Backend backend, ClusterConfig config) {
    this.pool = pool;
    this.backend = backend;
    this.config = config;
    this.table = backend.storage().internalTable(TABLE);
  }

  static void createTable(Connection connection, Storage storage) throws SQLException {
    storage.createInternalTable(
        connection, TABLE, "shard bigint NOT NULL PRIMARY KEY, written_at bigint NOT NULL");
  }

  /** Whether the shard has been found without the table. */
  boolean wasMissingOn(int shard) {
    return lacking.contains(shard);
  }

  public void note(int shard) {
    if (!written.contains(shard)) {
      written.add(shard);
    }
  }

  /**
   * Compares the shards of a cluster that is being opened.
   *
   * @param accepts whether to take a shard as it is now
   */
  void check(List<ShardConnection> connections, boolean accepts) throws SQLException {
    for (ShardConnection witness : connections) {
      learnFrom(witness);
    }
    for (ShardConnection connection : connections) {
      int shard = connection.shard();
      SQLException loss = lossOf(connection);
      if (loss != null && !accepts) {
        throw loss;
      } else if (loss != null) {
        raise(connection, Map.of(shard, requireNonNull(known.get(shard))));
        LOG.warn("Shard {} has gone back in time, and is used as it is. Check the cluster.", shard);
      }
    }
  }

  /** Refuses a shard that has lost what it is known to have had. */
  void require(ShardConnection connection) throws SQLException {
    SQLException loss = lossOf(connection);
    if (loss != null) {
      throw loss;
    }
  }

  private @Nullable SQLException lossOf(ShardConnection connection) throws SQLException {
    int shard = connection.shard();
    // This comes first, since both may rise meanwhile.
    long expected = known.getOrDefault(shard, 0L);
    Map<Integer, Long> times = expected == 0 ? null : read(connection);
    return times == null || times.getOrDefault(shard, 0L) >= expected
        ? null
        : SqlState.CANNOT_CONNECT.error(
            "Shard "
                + shard
                + ", "
                + config.shardName(shard)
                + ", has gone back in time: it lacks what was written to it at "
                + Instant.ofEpochMilli(expected)
                + ". Restore all shards to one point. To go on without the lost commits, connect once with sherd.repair=true.");
  }

  private void learnFrom(ShardConnection witness) throws SQLException {
    Objects.requireNonNullElse(read(witness), Map.<Integer, Long>of())
        .forEach((shard, time) -> known.merge(shard, time, Math::max));
  }

  /** Empty for a shard of format 1, and null for a user who may not read the table. */
  private @Nullable Map<Integer, Long> read(ShardConnection connection) throws SQLException {
    return connection.find(
        physical -> {
          Map<Integer, Long> times = new HashMap<>();
          try {
            Jdbc.forEach(
                physical,
                "SELECT shard, written_at FROM " + table,
                row -> times.put(row.getInt(1), row.getLong(2)));
            return times;
          } catch (SQLException e) {
            FailureKind kind = backend.classify(e);
            if (kind.isOutage()) {
              throw e;
            }
            if (kind != FailureKind.MISSING_OBJECT) {
              return null;
            }
            lacking.add(connection.shard());
            return times;
          }
        });
  }

  /** Records this JVM's writes since the last call. */
  public void record(int[] shards) {
    Map<Integer, Long> raised = new TreeMap<>();
    for (int shard : shards) {
      if (shards.length > 1 && pool.isUp(shard) && written.remove(shard)) {
        long time = Math.max(System.currentTimeMillis(), known.getOrDefault(shard, 0L) + 1);
        if (attempt(shard, connection -> raiseOwn(connection, time))) {
          known.merge(shard, time, Math::max);
          raised.put(shard, time);
        } else {
          written.add(shard);
        }
      }
    }
    for (int witness : witnesses(shards)) {
      Map<Integer, Long> ofOthers = new TreeMap<>(raised);
      ofOthers.remove(witness);
      if (!ofOthers.isEmpty()) {
        attempt(witness, connection -> raise(connection, ofOthers));
      }
    }
  }

  /** Learns what other JVMs have recorded. */
  public void listen(int[] shards) {
    for (int witness : witnesses(shards)) {
      attempt(witness, this::learnFrom);
    }
  }

  private int[] witnesses(int[] shards) {
    return shards.length == 1
        ? new int[0]
        : IntStream.of(0, shards[shards.length - 1]).filter(pool::isUp).toArray();
  }

  /** Behind a pooler, a connection can outlast the server that it was checked against. */
  private void raiseOwn(ShardConnection connection, long time) throws SQLException {
    SQLException loss = lossOf(connection);
    if (loss != null) {
      pool.replaceConnections();
      throw loss;
    }
    raise(connection, Map.of(connection.shard(), time));
  }

  private void raise(ShardConnection connection, Map<Integer, Long> times) throws SQLException {
    ServerCommits server = backend.serverCommits();
    String rows =
        times.entrySet().stream()
            .map(each -> "(" + each.getKey() + ", " + each.getValue() + ")")
            .collect(Collectors.joining(", "));
    String time =
        times.entrySet().stream()
            .map(each -> " WHEN " + each.getKey() + " THEN " + each.getValue())
            .collect(Collectors.joining("", "CASE " + TABLE + ".shard", " END"));
    String upsert = "INSERT INTO " + table + " VALUES " + rows + " ";
    String later = "(" + TABLE + ".written_at, " + time + ")";
    connection.execute(
        server == null
            ? upsert + "ON CONFLICT DO UPDATE SET written_at = max" + later
            : server.durably(
                upsert + server.onDuplicate("shard") + " written_at = greatest" + later));
  }

  private boolean attempt(int shard, ShardTask task) {
    try {
      return pool.use(
          shard,
          LOCK_TIMEOUT,
          connection -> {
            task.on(connection);
            return true;
          });
    } catch (SQLException e) {
      failures.failed(e);
      return false;
    }
  }
}
