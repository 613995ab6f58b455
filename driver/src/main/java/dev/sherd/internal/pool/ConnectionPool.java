package dev.sherd.internal.pool;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.diagnostics.Statistics;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.sql.Limits;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every physical connection of a cluster: one pool for each shard. Logical connections and Sherd's
 * own work borrow from the same pools, and nothing else opens a connection. Thread-safe.
 */
public final class ConnectionPool implements AutoCloseable {
  /** In place of the number of a set of replicas. */
  public static final int PRIMARY = -1;

  final Backend backend;
  final ShardErrors errors;
  final Workers workers;
  final int cap;

  /** Rises when cached statements may describe an older schema. */
  volatile int statementEpoch;

  /** Until some login has succeeded, a slow one may only be loading the backend's driver. */
  private volatile @Nullable Long firstLogin;

  private final AtomicReferenceArray<@Nullable ShardPool> shards =
      new AtomicReferenceArray<>(Limits.SHARDS);
  private final List<ShardPool> pools = new CopyOnWriteArrayList<>();
  private final List<List<ShardPool>> replicas = new CopyOnWriteArrayList<>();
  private final @Nullable ShardPool scratch;
  private final @Nullable ShardPool counters;
  private final Admission admission;
  private final LoginRights loginRights;
  private final SessionState internal;
  private volatile @Nullable Work<?> verifier;

  /** Work on a borrowed connection. */
  @FunctionalInterface
  public interface Work<T> {
    T on(ShardConnection connection) throws SQLException;
  }

  /**
   * Opens nothing yet.
   *
   * @param cap the most connections to one shard; the largest int for no limit
   */
  public ConnectionPool(Backend backend, ShardErrors errors, Workers workers, int cap) {
    this.backend = backend;
    this.errors = errors;
    this.workers = workers;
    this.cap = cap;
    this.admission = new Admission(cap);
    this.loginRights = new LoginRights(backend.sessions());
    this.internal =
        SessionState.DEFAULT
            .with(backend.sessions().readOnly(false))
            .with(backend.sessions().forBookkeeping())
            .with(Setting.isolation(Connection.TRANSACTION_READ_COMMITTED));
    Backend.SideDatabases side = backend.sideDatabases();
    this.scratch = side == null ? null : add(0, side::connectScratch);
    this.counters = side == null ? null : add(0, side::connectCounters);
    Watchdog watchdog = new Watchdog(workers);
    var unused =
        workers.repeat(Watchdog.INTERVAL, Watchdog.INTERVAL, () -> pools.forEach(watchdog::visit));
  }

  public LoginRights loginRights() {
    return loginRights;
  }

  private ShardPool add(int shard, Endpoint endpoint) {
    ShardPool pool = new ShardPool(this, shard, PRIMARY, errors, endpoint);
    pools.add(pool);
    return pool;
  }

  /** Adds one replica for each of the first shards, and returns the number of that set. */
  public int addReplicas(int count, Backend connector, ShardErrors named) {
    int replica = replicas.size();
    List<ShardPool> set =
        IntStream.range(0, count)
            .mapToObj(
                shard -> new ShardPool(this, shard, replica, named, () -> connector.connect(shard)))
            .toList();
    replicas.add(set);
    pools.addAll(set);
    return replica;
  }

  private ShardPool of(int shard, int replica) {
    return replica == PRIMARY ? of(shard) : replicas.get(replica).get(shard);
  }

  private ShardPool of(int shard) {
    ShardPool pool = shards.get(shard);
    return pool != null ? pool : create(shard);
  }

  private synchronized ShardPool create(int shard) {
    if (shards.get(shard) == null) {
      shards.set(shard, add(shard, () -> backend.connect(shard)));
    }
    return requireNonNull(shards.get(shard));
  }

  void noteLogin() {
    if (firstLogin == null) {
      firstLogin = System.nanoTime();
    }
  }

  /** Whether a login that began then has taken so long that its server seems to hang. */
  boolean isLate(long start) {
    Long first = firstLogin;
    long now = System.nanoTime();
    return first != null && Math.min(now - start, now - first) > ShardHealth.PATIENCE.toNanos();
  }

  /** From now on, each connection must pass this check before its first use. */
  public void verifyWith(Work<?> check) {
    verifier = check;
  }

  /** Says that the connection has passed the check of {@link #verifyWith} by other means. */
  public void markVerified(ShardConnection connection) {
    connection.verified = true;
  }

  /**
   * The settings for Sherd's own work. It takes a lock and then reads, so it must not keep an
   * earlier snapshot.
   */
  public SessionState internal() {
    return internal;
  }

  /**
   * Lends a connection. Its auto-commit mode is that of its last use.
   *
   * @param borrower gets the connection that it had last, if that is free; may be null
   */
  public ShardConnection borrow(
      int shard, int replica, SessionState wanted, @Nullable Object borrower, TimeLimits limits)
      throws SQLException {
    return of(shard, replica).borrow(wanted, borrower, limits, verifier);
  }

  /** Lends a connection in auto-commit mode, for Sherd's own work. */
  public ShardConnection borrow(int shard, SessionState wanted) throws SQLException {
    return autoCommitting(borrow(shard, PRIMARY, wanted, null, TimeLimits.current()));
  }

  private static ShardConnection autoCommitting(ShardConnection connection) throws SQLException {
    try {
      connection.autoCommit();
      return connection;
    } catch (SQLException e) {
      connection.discard();
      throw e;
    }
  }

  /** See {@link LateCommits#sendAll}. */
  public void stopLingering() {
    pools.forEach(pool -> pool.lateCommits.sendAll());
  }

  /** Lends a connection on which to make scratch tables. On servers it is to the given shard. */
  public ShardConnection borrowScratch(int shard, SessionState wanted) throws SQLException {
    SessionState state =
        SessionState.DEFAULT.with(backend.sessions().forScratch()).with(wanted.settings());
    return scratch == null
        ? borrow(shard, state)
        : scratch.borrow(state, null, TimeLimits.current(), null);
  }

  /** Lends a connection to a database that is not yet a shard. It is never lent again. */
  public ShardConnection borrowUnverified(int shard) throws SQLException {
    // An earlier try may have named another database.
    of(shard).closeIdle(each -> true);
    ShardConnection connection =
        of(shard).borrow(SessionState.DEFAULT, null, TimeLimits.current(), null);
    connection.singleUse = true;
    return connection;
  }

  /** Runs a short task outside any transaction. It is repeated if its connection breaks. */
  public <T> T use(int shard, Work<T> work) throws SQLException {
    return use(() -> borrow(shard, internal), work);
  }

  /**
   * As {@link #use(int, Work)}.
   *
   * @param patience how long to wait for any lock
   */
  public <T> T use(int shard, Duration patience, Work<T> work) throws SQLException {
    return use(() -> borrow(shard, patient(patience)), work);
  }

  /** As {@link #use(int, Work)}, on a replica. */
  public <T> T useReplica(int shard, int replica, Work<T> work) throws SQLException {
    return use(
        () -> autoCommitting(borrow(shard, replica, internal, null, TimeLimits.current())), work);
  }

  /** The internal settings, with a bound on lock waits. */
  public SessionState patient(Duration patience) {
    return internal.with(backend.sessions().lockTimeout(patience));
  }

  /** As {@link #use(int, Work)}, on the database that has the key counters and the jobs. */
  public <T> T useCounters(Work<T> work) throws SQLException {
    return counters == null
        ? use(0, work)
        : use(
            () -> autoCommitting(counters.borrow(internal, null, TimeLimits.current(), null)),
            work);
  }

  private static <T> T use(SqlWork<ShardConnection> borrowing, Work<T> work) throws SQLException {
    return RetryPolicy.RECONNECT.run(
        () -> {
          try (ShardConnection connection = borrowing.run()) {
            return work.on(connection);
          }
        });
  }

  /**
   * Waits until borrowers may begin, under {@code sherd.maxConnectionsPerShard}.
   *
   * @param places how many; each may hold two connections to every shard
   */
  public void admit(int places, TimeLimits limits) throws SQLException {
    admission.enter(places, limits);
  }

  public void dismiss(int places) {
    admission.leave(places);
  }

  /** False if the shard's server was down or hanging when it was last tried. */
  public boolean isUp(int shard) {
    return of(shard).health.ask() == ShardHealth.Status.UP;
  }

  /** Whether the connection's server answers in time. If not, the connection is discarded. */
  public boolean answers(ShardConnection connection, Duration patience) {
    return connection.pool.answers(connection, patience);
  }

  /**
   * Logs in afresh to the first shard that can be reached, since a pooled connection outlives a
   * change of its password.
   */
  public void logIn(int[] candidates) throws SQLException {
    List<Integer> order = backend.isRemote() ? upFirst(candidates) : List.of();
    for (int i = 0; i < order.size(); i++) {
      boolean last = i == order.size() - 1 || !isUp(order.get(i + 1));
      try {
        of(order.get(i)).logIn(last ? TimeLimits.current() : TimeLimits.background());
        return;
      } catch (SQLException e) {
        if (i == order.size() - 1 || Failure.kindOf(e) != FailureKind.UNREACHABLE) {
          throw e;
        }
      }
    }
  }

  private List<Integer> upFirst(int[] candidates) {
    Map<Boolean, List<Integer>> byHealth =
        Arrays.stream(candidates).boxed().collect(Collectors.partitioningBy(this::isUp));
    return Stream.of(true, false).flatMap(up -> requireNonNull(byHealth.get(up)).stream()).toList();
  }

  /** Whether a held connection that is in no transaction still works. If not, it is discarded. */
  public boolean isStillGood(ShardConnection connection) {
    return connection.pool.isStillGood(connection, connection.lastUsed(), System.nanoTime());
  }

  /** Whether any of these shards answers in time. Each may take half of what is left. */
  public boolean anyAnswers(int[] candidates, Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    for (int shard : upFirst(candidates)) {
      long left = deadline - System.nanoTime();
      if (left > 0
          && of(shard).answers(Duration.ofNanos(candidates.length == 1 ? left : left / 2))) {
        return true;
      }
    }
    return false;
  }

  /** Makes every connection prepare its statements afresh, after a change of the schema. */
  public synchronized void forgetStatements() {
    statementEpoch = statementEpoch + 1;
  }

  /** Closes each connection as soon as no one needs it. */
  public void replaceConnections() {
    for (ShardPool pool : pools) {
      var unused = pool.condemn(each -> !each.reserved);
      pool.closeIdle(each -> !each.reserved);
    }
  }

  /** Closes the idle connections that were kept for a borrower who will not come back. */
  public void forget(Object borrower) {
    pools.forEach(pool -> pool.closeIdle(each -> each.reserved && borrower.equals(each.borrower)));
  }

  /** Closes the idle connections to shards that have left the cluster. */
  public void retain(IntPredicate members) {
    pools.stream()
        .filter(pool -> !members.test(pool.shard))
        .forEach(pool -> pool.closeIdle(each -> true));
  }

  /**
   * The calls that hold several connections and have been at one statement for this long. Only such
   * a call can join two servers' waits into one cycle.
   */
  public List<SlowCall> slowCalls(Duration atLeast) {
    Map<TimeLimits, List<ShardConnection>> byCall = new HashMap<>();
    for (ShardPool pool : pools) {
      for (ShardConnection each : pool.find(any -> !any.deadlocks().yields() && !any.isReplica())) {
        TimeLimits call = each.currentCall();
        if (call != null && call.isRunning()) {
          byCall.computeIfAbsent(call, first -> new ArrayList<>()).add(each);
        }
      }
    }
    List<SlowCall> slow = new ArrayList<>();
    byCall.forEach(
        (call, connections) -> {
          long since =
              connections.stream().mapToLong(ShardConnection::lastUsed).max().orElseThrow();
          if (connections.size() > 1 && System.nanoTime() - since > atLeast.toNanos()) {
            slow.add(new SlowCall(Set.copyOf(connections), since));
          }
        });
    return slow;
  }

  /**
   * Two are equal only while the call is at the same statement.
   *
   * @param since by {@link System#nanoTime}
   */
  public record SlowCall(Set<ShardConnection> connections, long since) {}

  /** The connections to one shard's primary, and the borrowers who wait for one. */
  public record Usage(int used, int idle, int waiting) {}

  public Usage usage(int shard) {
    return of(shard).usage();
  }

  /** How many wait to begin, under {@code sherd.maxConnectionsPerShard}. */
  public int awaitingAdmission() {
    return admission.waiting();
  }

  public Statistics statistics() {
    return errors.statistics();
  }

  public boolean isCapped() {
    return cap < Integer.MAX_VALUE;
  }

  /** From any thread: ends whatever a call is waiting for. */
  public void abort(TimeLimits call) {
    for (ShardPool pool : pools) {
      for (ShardConnection each : pool.condemn(each -> call.equals(each.currentCall()))) {
        if (pool.health.status() == ShardHealth.Status.UP) {
          // Where the driver can, this also stops the statement on the server.
          var unused = workers.startAfter(ShardHealth.PATIENCE, each::sever);
          Jdbc.discard(() -> each.connection().abort(Runnable::run));
        } else {
          each.sever();
        }
      }
    }
  }

  @Override
  public void close() {
    pools.forEach(ShardPool::close);
  }
}
