package dev.sherd.internal.pool;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The physical connections to one database. Thread-safe.
 *
 * <p>A borrower names the settings that it wants, and gets the most recently used connection that
 * has them, so a busy borrower keeps meeting its own prepared statements.
 */
final class ShardPool {
  /** So many idle connections stay open for good. */
  private static final int KEPT_IDLE = 4;

  /** Any more are closed after this long. */
  private static final long SURPLUS_IDLE_NANOS = 2_000_000_000;

  /** With fewer idle, it is better to open one than to keep switching another's settings. */
  private static final int SWITCHED_FROM = 3;

  final int shard;
  final Backend backend;
  final ShardErrors errors;
  final ShardHealth health = new ShardHealth();

  private final ConnectionPool cluster;
  private final Endpoint endpoint;
  private final int cap;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition freed = lock.newCondition();
  private final List<ShardConnection> all = new ArrayList<>();

  /** The most recently used is last. */
  private final List<ShardConnection> idle = new ArrayList<>();

  private int opening;
  private boolean closed;

  ShardPool(ConnectionPool cluster, int shard, Endpoint endpoint) {
    this.cluster = cluster;
    this.shard = shard;
    this.endpoint = endpoint;
    this.backend = cluster.backend;
    this.errors = cluster.errors;
    this.cap = cluster.cap;
  }

  int statementEpoch() {
    return cluster.statementEpoch;
  }

  void noteLoss() {
    health.noteLoss();
  }

  /**
   * Lends a working connection with the wanted settings.
   *
   * @param borrower null for work that leaves nothing to come back to
   */
  ShardConnection borrow(SessionState wanted, @Nullable Object borrower, TimeLimits limits)
      throws SQLException {
    while (true) {
      if (health.ask() == ShardHealth.Status.HANGING && limits.givesUpOn(shard)) {
        throw errors.hangs(shard);
      }
      ShardConnection connection = take(wanted, borrower, limits);
      boolean isNew = connection == null;
      if (connection == null) {
        connection = open(limits);
        connection.borrower = borrower;
      }
      connection.retain();
      try {
        long lastUsed = connection.lastUsed();
        connection.join(limits);
        if ((isNew || isStillGood(connection, lastUsed, connection.lastUsed()))
            && connection.become(wanted)) {
          return connection;
        }
        connection.discard();
      } catch (SQLException | RuntimeException e) {
        connection.discard();
        // An old connection's settings may have been what was in the way.
        if (isNew) {
          throw e;
        }
      }
    }
  }

  /** Pings only a connection that may have died unnoticed. */
  boolean isStillGood(ShardConnection connection, long lastUsed, long now) {
    return !connection.isBroken()
        && (!health.doubts(lastUsed, now)
            || !backend.isRemote()
            || answers(connection, ShardHealth.PATIENCE));
  }

  /** Pings, and learns from the time that a failure takes whether the server hangs. */
  boolean answers(ShardConnection connection, Duration patience) {
    long start = System.nanoTime();
    if (connection.ping(patience)) {
      health.set(ShardHealth.Status.UP);
      return true;
    }
    health.noteLoss();
    if (System.nanoTime() - start > Math.min(patience.toNanos(), ShardHealth.FRESH_NANOS) * 0.9) {
      health.set(ShardHealth.Status.HANGING);
      // Each would cost the next borrower the same wait.
      closeIdle(each -> !each.reserved);
    }
    return false;
  }

  /**
   * Whether the server answers a ping or a login in time. One that is busy to the cap is taken to.
   */
  boolean answers(Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    for (Duration left = patience;
        !left.isNegative();
        left = Duration.ofNanos(deadline - System.nanoTime())) {
      ShardConnection connection;
      lock.lock();
      try {
        int last = idle.size() - 1;
        while (last >= 0 && idle.get(last).reserved) {
          last--;
        }
        if (last < 0 && isFull()) {
          return health.status() == ShardHealth.Status.UP;
        }
        connection = last < 0 ? null : idle.remove(last);
        opening += last < 0 ? 1 : 0;
      } finally {
        lock.unlock();
      }
      if (connection == null) {
        TimeLimits limits = new TimeLimits();
        limits.setNetworkTimeout((int) Math.min(Integer.MAX_VALUE, left.toMillis() + 1));
        try {
          giveBack(open(limits));
          return true;
        } catch (SQLException e) {
          return false;
        }
      }
      if (answers(connection, left)) {
        giveBack(connection);
        return true;
      }
      if (health.status() == ShardHealth.Status.HANGING) {
        return false;
      }
    }
    return false;
  }

  /** An idle connection, or null if the caller is to open one, for which room has been made. */
  private @Nullable ShardConnection take(
      SessionState wanted, @Nullable Object borrower, TimeLimits limits) throws SQLException {
    ShardConnection taken;
    lock.lock();
    try {
      if (isExhausted() && !limits.await(Admission.LONGEST_WAIT, this::awaitFree)) {
        throw Admission.exhausted(cap, "No connection to shard " + shard + " came free");
      }
      if (closed) {
        throw SqlState.CONNECTION_CLOSED.error("The cluster has been closed.");
      }
      int chosen = choose(wanted, borrower);
      if (chosen < 0) {
        opening++;
        return null;
      }
      taken = idle.remove(chosen);
      taken.sameBorrower = borrower != null && borrower.equals(taken.borrower);
      taken.borrower = borrower;
    } finally {
      lock.unlock();
    }
    if (taken.reserved && !taken.sameBorrower && !taken.reset()) {
      taken.discard();
      return take(wanted, borrower, limits);
    }
    return taken;
  }

  private boolean awaitFree(long nanos) throws InterruptedException {
    long left = nanos;
    while (isExhausted() && left > 0) {
      left = freed.awaitNanos(left);
    }
    return !isExhausted();
  }

  private boolean isFull() {
    return all.size() + opening >= cap;
  }

  private boolean isExhausted() {
    return idle.isEmpty() && isFull() && !closed;
  }

  /** The position of the idle connection to lend, or -1 if a new one is better. */
  private int choose(SessionState wanted, @Nullable Object borrower) {
    int same = -1;
    for (int i = idle.size() - 1; i >= 0; i--) {
      ShardConnection each = idle.get(i);
      boolean own = borrower != null && borrower.equals(each.borrower);
      if (each.reserved ? own : own && !hasReserved(borrower) && each.state().isSameAs(wanted)) {
        return i;
      }
      same = same < 0 && !each.reserved && each.state().isSameAs(wanted) ? i : same;
    }
    return same >= 0 ? same : chooseToSwitch(wanted);
  }

  private boolean hasReserved(@Nullable Object borrower) {
    for (int i = 0; i < idle.size(); i++) {
      if (idle.get(i).reserved && Objects.equals(borrower, idle.get(i).borrower)) {
        return true;
      }
    }
    return false;
  }

  /** The one whose settings are nearest, and of those the least recently used. */
  private int chooseToSwitch(SessionState wanted) {
    int best = isFull() ? 0 : -1;
    int bestScore = -2;
    int unreserved = 0;
    for (int i = 0; i < idle.size(); i++) {
      SessionState state = idle.get(i).state();
      int score = state.canBecome(wanted) ? state.sharedWith(wanted) : -1;
      if (!idle.get(i).reserved) {
        unreserved++;
        best = score > bestScore ? i : best;
        bestScore = Math.max(score, bestScore);
      }
    }
    return bestScore > 0 || unreserved >= SWITCHED_FROM || isFull() ? best : -1;
  }

  /**
   * Opens the connection for which room has been made. A login to a server that hangs cannot be
   * interrupted, so it runs on another thread, and goes to the pool if the caller has left by then.
   */
  private ShardConnection open(TimeLimits limits) throws SQLException {
    if (!backend.isRemote()) {
      return connect();
    }
    CompletableFuture<ShardConnection> login = new CompletableFuture<>();
    CountDownLatch ended = new CountDownLatch(1);
    cluster.workers.start(
        () -> {
          try {
            ShardConnection connection = connect();
            if (!login.complete(connection)) {
              giveBack(connection);
            }
          } catch (SQLException | RuntimeException | Error e) {
            login.completeExceptionally(e);
          }
          ended.countDown();
        });
    long start = System.nanoTime();
    try {
      var unused =
          limits.await(
              limits.networkPatience(),
              nanos -> {
                if (ended.await(nanos, TimeUnit.NANOSECONDS)) {
                  return true;
                }
                boolean late = cluster.isLate(start);
                if (late) {
                  health.set(ShardHealth.Status.HANGING);
                }
                return late && limits.givesUpOn(shard);
              });
    } catch (SQLException stopped) {
      if (login.cancel(false)) {
        throw stopped;
      }
    }
    if (login.cancel(false)) {
      throw errors.hangs(shard);
    }
    try {
      return login.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof SQLException cause) {
        throw cause;
      }
      throw e;
    }
  }

  private ShardConnection connect() throws SQLException {
    ShardConnection connection = null;
    long start = System.nanoTime();
    try {
      connection = new ShardConnection(this, endpoint.connect());
      health.set(ShardHealth.Status.UP);
      cluster.noteLogin();
      return connection;
    } catch (SQLException e) {
      SQLException explained = errors.cannotConnect(e, shard);
      if (Failure.kindOf(explained) == FailureKind.UNREACHABLE) {
        boolean slow = System.nanoTime() - start > ShardHealth.PATIENCE.toNanos();
        health.set(slow ? ShardHealth.Status.HANGING : ShardHealth.Status.DOWN);
      }
      throw explained;
    } finally {
      lock.lock();
      try {
        opening--;
        if (connection != null) {
          all.add(connection);
        }
        freed.signalAll();
      } finally {
        lock.unlock();
      }
    }
  }

  /** Proves the credentials with a new connection, unless the cap leaves no room for one. */
  void logIn(TimeLimits limits) throws SQLException {
    boolean surplus;
    lock.lock();
    try {
      if (isFull()) {
        return;
      }
      opening++;
      surplus = idle.size() >= SWITCHED_FROM;
    } finally {
      lock.unlock();
    }
    ShardConnection connection = open(limits);
    if (surplus) {
      connection.discard();
    } else {
      giveBack(connection);
    }
  }

  void giveBack(ShardConnection connection) {
    lock.lock();
    try {
      if (!closed) {
        if (!connection.isBroken()) {
          idle.add(connection);
        }
        freed.signal();
        return;
      }
    } finally {
      lock.unlock();
    }
    connection.discard();
  }

  void remove(ShardConnection connection) {
    lock.lock();
    try {
      all.remove(connection);
      idle.remove(connection);
      freed.signal();
    } finally {
      lock.unlock();
    }
  }

  /** The connections that are open now and meet a condition. */
  List<ShardConnection> select(Predicate<ShardConnection> wanted) {
    lock.lock();
    try {
      return all.stream().filter(wanted).toList();
    } finally {
      lock.unlock();
    }
  }

  /** Whether a borrower would have to wait for a login, or for another borrower. */
  boolean isBusy() {
    lock.lock();
    try {
      return isExhausted()
          || (idle.isEmpty() && opening > 0 && health.status() != ShardHealth.Status.UP);
    } finally {
      lock.unlock();
    }
  }

  void closeSurplus(long now) {
    int[] kept = {0};
    closeIdle(
        each ->
            !each.reserved && ++kept[0] > KEPT_IDLE && now - each.lastUsed() > SURPLUS_IDLE_NANOS);
  }

  /** Asks about the most recently used first. */
  void closeIdle(Predicate<ShardConnection> unwanted) {
    List<ShardConnection> closing = new ArrayList<>();
    lock.lock();
    try {
      for (int i = idle.size() - 1; i >= 0; i--) {
        if (unwanted.test(idle.get(i))) {
          closing.add(idle.remove(i));
        }
      }
    } finally {
      lock.unlock();
    }
    closing.forEach(ShardConnection::discard);
  }

  /** A connection that is on lease is closed when it comes back. */
  void close() {
    lock.lock();
    try {
      closed = true;
      freed.signalAll();
    } finally {
      lock.unlock();
    }
    closeIdle(each -> true);
  }
}
