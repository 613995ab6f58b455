package dev.sherd.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.keygen.CounterStore;
import dev.sherd.keygen.KeyGenerator;
import dev.sherd.keygen.KeyOrder;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's key generators. They lease over a connection of their own, so that no rollback of
 * the application's can take a lease back.
 */
public final class Counters implements AutoCloseable {
  private final Backend backend;
  private final ShardErrors errors;
  private final String clusterId;
  private final String table;
  private final ConcurrentMap<String, Generator> generators = new ConcurrentHashMap<>();
  private final ReentrantLock lock = new ReentrantLock();
  private @Nullable Link link;

  private record Generator(Sequence sequence, KeyGenerator keys) {}

  Counters(Backend backend, ShardErrors errors, String clusterId) {
    this.backend = backend;
    this.errors = errors;
    this.clusterId = clusterId;
    this.table = backend.storage().bookkeeping("sherd_counter");
  }

  /** A row under the cluster's id shows that the counters are this cluster's. */
  static void found(Backend backend, String clusterId) throws SQLException {
    try (Connection connection = backend.connectCounters(true)) {
      backend
          .storage()
          .createBookkeeping(
              connection,
              "sherd_counter",
              "counter KEYTEXT NOT NULL PRIMARY KEY, next_free bigint NOT NULL");
      Jobs.found(connection, backend.storage());
      add(connection, backend, clusterId);
    }
  }

  private static void add(Connection connection, Backend backend, String counter)
      throws SQLException {
    try {
      Jdbc.update(
          connection,
          "INSERT INTO " + backend.storage().bookkeeping("sherd_counter") + " VALUES (?, 1)",
          counter);
    } catch (SQLException e) {
      if (backend.classify(e) != Failure.DUPLICATE_KEY) {
        throw e;
      }
    }
  }

  /** Refuses counters that are lost or another cluster's, as keys would repeat. */
  void verify() throws SQLException {
    using(Link::shard);
  }

  public long next(Sequence sequence) throws SQLException {
    try {
      return generator(sequence).next();
    } catch (SQLException e) {
      throw SqlState.SEQUENCE_EXHAUSTED.matches(e) ? exhausted(sequence) : e;
    }
  }

  public void advancePast(Sequence sequence, long key) throws SQLException {
    generator(sequence).advancePast(key);
  }

  /** The key that {@link #next} would give after so many other calls. Leases nothing. */
  public long peek(Sequence sequence, int skipped) throws SQLException {
    OptionalLong inHand = generator(sequence).counterInHand();
    long counter =
        sequence.order().usableFrom(inHand.isPresent() ? inHand.getAsLong() : nextFree(sequence));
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
    generator(sequence).close();
    return nextFree(sequence);
  }

  private long nextFree(Sequence sequence) throws SQLException {
    return using(
        open -> Objects.requireNonNullElse(stored(open.connection(), sequence.counter()), 1L));
  }

  private static SQLException exhausted(Sequence sequence) {
    return SqlState.SEQUENCE_EXHAUSTED.error(
        "The keys of "
            + sequence.name()
            + " have run out. Use a wider type, a higher limit or a smaller skip range.");
  }

  private KeyGenerator generator(Sequence sequence) {
    Generator known = generators.get(sequence.counter());
    if (known != null
        && known.sequence.order().equals(sequence.order())
        && known.sequence.cache() == sequence.cache()) {
      return known.keys;
    }
    Generator made =
        new Generator(
            sequence,
            new KeyGenerator(sequence.order(), new Store(sequence.counter()), sequence.cache()));
    boolean first =
        known == null
            ? generators.putIfAbsent(sequence.counter(), made) == null
            : generators.replace(sequence.counter(), known, made);
    if (first && known != null) {
      Jdbc.discard(known.keys);
    }
    return first ? made.keys : generator(sequence);
  }

  private @Nullable Long stored(Connection connection, String counter) throws SQLException {
    return Jdbc.first(
        connection,
        row -> row.getLong(1),
        "SELECT next_free FROM " + table + " WHERE counter = ?",
        counter);
  }

  @FunctionalInterface
  interface Use<T> {
    T of(Link link) throws SQLException;
  }

  /**
   * Tries once more on a new connection if the old one was lost; a lease that is repeated leaves
   * only a gap.
   */
  <T> T using(Use<T> use) throws SQLException {
    lock.lock();
    try {
      for (boolean retried = false; ; retried = true) {
        Link open = open();
        try {
          return open.call(connection -> use.of(open));
        } catch (SQLException e) {
          if (retried || !open.isClosed()) {
            throw e;
          }
        }
      }
    } finally {
      lock.unlock();
    }
  }

  private Link open() throws SQLException {
    if (link == null || link.isClosed()) {
      Link opened;
      try {
        opened = new Link(0, backend.connectCounters(false), errors, backend);
      } catch (SQLException e) {
        throw errors.explain(e, 0);
      }
      try {
        opened.run(connection -> Cluster.readCommitted(connection, backend));
        if (opened.find(connection -> stored(connection, clusterId)) == null) {
          throw SqlState.CANNOT_CONNECT.error(
              "The key counters beside shard 0 belong to another cluster. Restore this cluster's"
                  + " own.");
        }
      } catch (SQLException e) {
        opened.close();
        throw e;
      }
      link = opened;
    }
    return link;
  }

  @Override
  public void close() {
    generators.values().forEach(generator -> Jdbc.discard(generator.keys));
    Jdbc.discard(link);
  }

  private final class Store implements CounterStore {
    private final String counter;
    private boolean exists;

    Store(String counter) {
      this.counter = counter;
    }

    @Override
    public long lease(long atLeast, int count) throws SQLException {
      return using(
          open -> {
            if (!exists && stored(open.connection(), counter) == null) {
              add(open.connection(), backend, counter);
            }
            exists = true;
            return open.inTransaction(
                connection -> {
                  Jdbc.update(
                      connection,
                      "UPDATE "
                          + table
                          + " SET next_free = CASE WHEN next_free > ? THEN next_free ELSE ? END + ?"
                          + " WHERE counter = ?",
                      atLeast,
                      atLeast,
                      count,
                      counter);
                  return requireNonNull(stored(connection, counter)) - count;
                });
          });
    }

    @Override
    public void giveBack(long first, long end) throws SQLException {
      using(
          open ->
              Jdbc.update(
                  open.connection(),
                  "UPDATE " + table + " SET next_free = ? WHERE counter = ? AND next_free = ?",
                  first,
                  counter,
                  end));
    }
  }
}
