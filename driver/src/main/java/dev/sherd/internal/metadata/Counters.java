package dev.sherd.internal.metadata;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.keygen.CounterStore;
import dev.sherd.keygen.KeyGenerator;
import dev.sherd.keygen.KeyOrder;
import java.sql.SQLException;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's key generators. They lease over connections outside the caller's transaction, so
 * that no rollback can take a lease back.
 */
public final class Counters implements AutoCloseable {
  private final ConnectionPool pool;
  private final Workers workers;
  private final WriteTimes writeTimes;
  private final String clusterId;
  private final String table;
  private final boolean inOwnFile;
  private final @Nullable ServerCommits server;
  private final ConcurrentMap<String, Generator> generators = new ConcurrentHashMap<>();

  /**
   * One sequence's keys.
   *
   * @param lock is taken first, because a wait for the generator's own lock could not time out
   */
  private record Generator(
      Sequence sequence, KeyGenerator keys, LeaseAhead store, ReentrantLock lock) {}

  @FunctionalInterface
  private interface Use<T> {
    T of(Generator generator) throws SQLException;
  }

  public Counters(
      ConnectionPool pool,
      Backend backend,
      Workers workers,
      WriteTimes writeTimes,
      String clusterId) {
    this.writeTimes = writeTimes;
    this.workers = workers;
    this.pool = pool;
    this.clusterId = clusterId;
    this.table = backend.storage().internalTable("sherd_counter");
    this.server = backend.serverCommits();
    this.inOwnFile = backend.sideDatabases() != null;
  }

  /** A row under the cluster's id shows that the counters are this cluster's. */
  void create(ShardConnection connection, Storage storage) throws SQLException {
    connection.run(
        physical -> {
          storage.createInternalTable(
              physical,
              "sherd_counter",
              "counter KEYTEXT NOT NULL PRIMARY KEY, next_free bigint NOT NULL");
          Jobs.createTable(physical, storage);
        });
    add(connection, clusterId);
  }

  private void add(ShardConnection connection, String counter) throws SQLException {
    connection.findUnless(
        FailureKind.DUPLICATE_KEY,
        physical -> Jdbc.update(physical, "INSERT INTO " + table + " VALUES (?, 1)", counter));
  }

  /** Refuses a file of counters that is lost or another cluster's, as keys would repeat. */
  public void verify() throws SQLException {
    if (inOwnFile) {
      pool.useCounters(this::verify);
    }
  }

  private long verify(ShardConnection connection) throws SQLException {
    Long own = stored(connection, clusterId);
    if (own == null) {
      throw SqlState.CANNOT_CONNECT.error(
          "The key counters beside shard 0 belong to another cluster. Restore this cluster's own.");
    }
    return own;
  }

  public long next(Sequence sequence) throws SQLException {
    try {
      return use(
          sequence,
          generator -> {
            long key = generator.keys.next();
            generator.store.issued();
            return key;
          });
    } catch (SQLException e) {
      // The generator's only data error is that it has run out.
      Failure failure = Failure.of(e);
      throw failure.kind() == FailureKind.BAD_DATA && !failure.fromShard()
          ? exhausted(sequence)
          : e;
    }
  }

  public void advancePast(Sequence sequence, long key) throws SQLException {
    use(
        sequence,
        generator -> {
          generator.keys.advancePast(key);
          return true;
        });
  }

  /** The key that {@link #next} would give after so many other calls. Leases nothing. */
  public long peek(Sequence sequence, int skipped) throws SQLException {
    OptionalLong leased =
        use(
            sequence,
            generator -> {
              OptionalLong inHand = generator.keys.counterInHand();
              return inHand.isPresent() ? inHand : generator.store.first();
            });
    long counter =
        sequence.order().usableFrom(leased.isPresent() ? leased.getAsLong() : nextFree(sequence));
    for (int i = 0; i < skipped && counter != KeyOrder.EXHAUSTED; i++) {
      counter = sequence.order().usableFrom(counter + 1);
    }
    if (counter == KeyOrder.EXHAUSTED) {
      throw exhausted(sequence);
    }
    return sequence.order().key(counter);
  }

  /** The first counter that no JVM has leased, after this one gave back what it did not use. */
  public long nextUnleased(Sequence sequence) throws SQLException {
    giveBack(sequence);
    return nextFree(sequence);
  }

  private void giveBack(Sequence sequence) throws SQLException {
    use(sequence, Counters::giveBack);
  }

  private static boolean giveBack(Generator generator) throws SQLException {
    generator.store.giveBackSpare();
    generator.keys.close();
    return true;
  }

  private long nextFree(Sequence sequence) throws SQLException {
    return pool.useCounters(
        connection -> Objects.requireNonNullElse(stored(connection, sequence.counter()), 1L));
  }

  private static SQLException exhausted(Sequence sequence) {
    return SqlState.SEQUENCE_EXHAUSTED.error(
        "The keys of "
            + sequence.name()
            + " have run out. Use a wider type, a higher limit or a smaller skip range.");
  }

  private <T> T use(Sequence sequence, Use<T> use) throws SQLException {
    return use(generator(sequence), use);
  }

  /** Another thread may hold the generator while it waits for a server that hangs. */
  private static <T> T use(Generator generator, Use<T> use) throws SQLException {
    if (!generator.lock.tryLock()) {
      LeaseAhead.await(nanos -> generator.lock.tryLock(nanos, TimeUnit.NANOSECONDS));
    }
    try {
      return use.of(generator);
    } finally {
      generator.lock.unlock();
    }
  }

  private Generator generator(Sequence sequence) {
    Generator known = generators.get(sequence.counter());
    if (known != null
        && known.sequence.order().equals(sequence.order())
        && known.sequence.cache() == sequence.cache()) {
      return known;
    }
    // A file is never out of reach while its shards are not, and a cache of 1 asks for keys in
    // order.
    LeaseAhead store =
        new LeaseAhead(
            new Store(sequence.counter()),
            workers,
            inOwnFile || sequence.cache() == 1 ? 0 : sequence.cache());
    Generator created =
        new Generator(
            sequence,
            new KeyGenerator(sequence.order(), store, sequence.cache()),
            store,
            new ReentrantLock());
    boolean first =
        known == null
            ? generators.putIfAbsent(sequence.counter(), created) == null
            : generators.replace(sequence.counter(), known, created);
    if (first && known != null) {
      Jdbc.discard(() -> use(known, Counters::giveBack));
    }
    return first ? created : generator(sequence);
  }

  private @Nullable Long stored(ShardConnection connection, String counter) throws SQLException {
    return connection.first(
        ShardSql.of(0, "SELECT next_free FROM " + table + " WHERE counter = ?", counter),
        row -> row.getLong(1));
  }

  /** Gives back the unused keys. */
  @Override
  public void close() {
    generators.values().forEach(generator -> Jdbc.discard(() -> giveBack(generator.sequence)));
  }

  private final class Store implements CounterStore {
    private final String counter;
    private boolean exists;

    Store(String counter) {
      this.counter = counter;
    }

    /** A lease that is repeated after a lost connection leaves only a gap. */
    @Override
    public long lease(long atLeast, int count) throws SQLException {
      String higher = "CASE WHEN next_free > ? THEN next_free ELSE ? END";
      String update = "UPDATE " + table + " SET next_free = " + higher + " + ? WHERE counter = ?";
      String sql = server == null ? update : server.durably(update);
      return pool.useCounters(
          connection -> {
            if (!exists || inOwnFile) {
              verify(connection);
            }
            if (!exists && stored(connection, counter) == null) {
              add(connection, counter);
            }
            exists = true;
            if (!inOwnFile) {
              writeTimes.note(0);
            }
            return connection.transact(
                physical -> {
                  connection.update(sql, atLeast, atLeast, count, counter);
                  return requireNonNull(stored(connection, counter)) - count;
                });
          });
    }

    @Override
    public void giveBack(long first, long end) throws SQLException {
      String sql = "UPDATE " + table + " SET next_free = ? WHERE counter = ? AND next_free = ?";
      pool.useCounters(
          connection ->
              connection.call(physical -> Jdbc.update(physical, sql, first, counter, end)));
    }
  }
}
