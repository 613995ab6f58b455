package dev.sherd.internal.pool;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The physical connections to one database. Thread-safe.
 *
 * <p>A borrower names the settings that it wants, and gets the most recently used connection that
 * has them, so a busy borrower keeps meeting its own prepared statements.
 */
final class ShardPool {

  final int shard;

  /** The number of its set of replicas, or {@link ConnectionPool#PRIMARY}. */
  final int replica;

  final Backend backend;
  final LoginRights loginRights;
  final ShardErrors errors;
  final ShardHealth health = new ShardHealth();

  final LateCommits lateCommits = new LateCommits(this);
  final ConnectionPool cluster;
  private final Endpoint endpoint;
  private final int cap;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition freed = lock.newCondition();
  private final List<ShardConnection> all = new ArrayList<>();

  private final IdleConnections idle = new IdleConnections();

  private int opening;
  private boolean closed;

  ShardPool(ConnectionPool cluster, int shard, int replica, ShardErrors errors, Endpoint endpoint) {
    this.replica = replica;
    this.cluster = cluster;
    this.shard = shard;
    this.endpoint = endpoint;
    this.backend = cluster.backend;
    this.loginRights = cluster.loginRights();
    this.errors = errors;
    this.cap = cluster.cap;
  }

  int statementEpoch() {
    return cluster.statementEpoch;
  }

  /** Whether a call would sooner fail than wait for this server, if it hangs. */
  boolean isGivenUpBy(TimeLimits call) {
    return replica != ConnectionPool.PRIMARY || call.givesUpOn(shard);
  }

  void noteLoss() {
    health.noteLoss();
  }

  /**
   * Lends a working connection with the wanted settings.
   *
   * @param borrower null for work that leaves nothing to come back to
   * @param check what a connection must pass once, before it gets any setting
   */
  ShardConnection borrow(
      SessionState wanted,
      @Nullable Object borrower,
      TimeLimits limits,
      ConnectionPool.@Nullable Work<?> check)
      throws SQLException {
    while (true) {
      if (health.ask() == ShardHealth.Status.HANGING && isGivenUpBy(limits)) {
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
        if (isNew || isStillGood(connection, lastUsed, connection.lastUsed())) {
          if (check != null && !connection.verified) {
            connection.autoCommit();
            check.on(connection);
            connection.verified = true;
          }
          if (connection.become(wanted)) {
            return connection;
          }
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
    return connection.isOpen()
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
        connection = idle.takeAny();
        if (connection == null && isFull()) {
          return health.status() == ShardHealth.Status.UP;
        }
        opening += connection == null ? 1 : 0;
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
      taken = idle.take(wanted, borrower, isFull(), limits.isBackground());
      if (taken == null) {
        opening++;
        return null;
      }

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

  /** Opens the connection for which room has been made. */
  private ShardConnection open(TimeLimits limits) throws SQLException {
    return backend.isRemote() ? new Login(this, cluster).await(this::connect, limits) : connect();
  }

  private ShardConnection connect() throws SQLException {
    ShardConnection connection = null;
    long start = System.nanoTime();
    try {
      Connection physical = endpoint.connect();
      try {
        connection = new ShardConnection(this, physical);
      } catch (SQLException e) {
        Jdbc.discard(physical);
        throw e;
      }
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
      surplus = idle.hasEnough();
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
      if (!closed && !connection.singleUse) {
        if (!connection.isBroken()) {
          idle.add(connection);
        }
        if (connection.lingers()) {
          lateCommits.sweepSoon();
        }
        freed.signal();
        return;
      }
    } finally {
      lock.unlock();
    }
    connection.discard();
  }

  /** The caller gives them back. */
  List<ShardConnection> takeIdle(Predicate<ShardConnection> wanted) {
    return locked(() -> idle.takeAll(wanted));
  }

  boolean hasIdle(Predicate<ShardConnection> wanted) {
    return locked(() -> idle.has(wanted));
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

  ConnectionPool.Usage usage() {
    return locked(
        () ->
            new ConnectionPool.Usage(
                all.size() - idle.size(), idle.size(), lock.getWaitQueueLength(freed)));
  }

  List<ShardConnection> find(Predicate<ShardConnection> wanted) {
    return locked(() -> all.stream().filter(wanted).toList());
  }

  /**
   * The connections that meet a condition. They are never lent again, so the caller may end them.
   */
  List<ShardConnection> condemn(Predicate<ShardConnection> unwanted) {
    return locked(
        () -> {
          List<ShardConnection> found = all.stream().filter(unwanted).toList();
          found.forEach(each -> each.singleUse = true);
          return found;
        });
  }

  /** Whether a login to a server that is out of reach is still under way. */
  boolean isWaitingForLogin() {
    return health.status() != ShardHealth.Status.UP && locked(() -> opening > 0 && idle.isEmpty());
  }

  void closeSurplus(long now) {
    close(() -> idle.takeSurplus(now));
  }

  void closeIdle(Predicate<ShardConnection> unwanted) {
    close(() -> idle.takeAll(unwanted));
  }

  /** Closing may wait for the network, so only the choice is made under the lock. */
  private void close(Supplier<List<ShardConnection>> choice) {
    for (ShardConnection each : locked(choice)) {
      each.discardWithin(
          health.status() == ShardHealth.Status.HANGING
              ? 1
              : (int) ShardHealth.PATIENCE.toMillis());
    }
  }

  private <T> T locked(Supplier<T> work) {
    lock.lock();
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }

  /** A connection that is on lease is closed when it comes back. */
  void close() {
    if (health.status() == ShardHealth.Status.UP) {
      lateCommits.sendAll();
    }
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
