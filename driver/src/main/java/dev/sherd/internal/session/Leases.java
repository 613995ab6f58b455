package dev.sherd.internal.session;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.SessionState;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.TransactionManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The physical connections that one logical connection has borrowed. It keeps one only while a
 * transaction, an open result or state that cannot be replayed needs it.
 */
final class Leases {
  private final ConnectionPool pool;
  private final TransactionManager transactions;

  /** By shard, the connection that the session's statements run on. */
  private @Nullable ShardConnection[] own = new ShardConnection[0];

  /** Those, and the ones for scratch tables and streams. */
  private final List<ShardConnection> held = new ArrayList<>();

  private final List<ShardConnection> pinned = new ArrayList<>();

  /** How many places the session takes when it begins to borrow. */
  private final int places;

  private boolean admitted;
  private volatile boolean closed;

  Leases(ConnectionPool pool, TransactionManager transactions, int places) {
    this.pool = pool;
    this.transactions = transactions;
    this.places = places;
  }

  /** Call it before the session takes any lock, since it may wait for others to finish. */
  void admit() throws SQLException {
    if (closed) {
      throw SqlState.CONNECTION_CLOSED.error("The connection is closed.");
    }
    if (!admitted) {
      pool.admit(places, TimeLimits.current());
      admitted = true;
    }
  }

  ShardConnection get(int shard, int replica, SessionState state) throws SQLException {
    TimeLimits limits = TimeLimits.current();
    ShardConnection connection = shard < own.length ? own[shard] : null;
    if (connection != null) {
      // What a transaction or a pin has lost, another connection cannot replace.
      if (connection.inTransaction()
          || pinned.contains(connection)
          || (connection.replica() == replica && pool.isStillGood(connection))) {
        return connection.join(limits);
      }
      own[shard] = null;
    }
    admit();
    releaseClosedExtras();
    connection = pool.borrow(shard, replica, state, this, limits);
    own = shard < own.length ? own : Arrays.copyOf(own, shard + 1);
    own[shard] = connection;
    held.add(connection);
    return connection;
  }

  /** A further connection, in a transaction of its own. The caller closes it. */
  ShardConnection extra(SqlWork<ShardConnection> borrowing) throws SQLException {
    admit();
    releaseClosedExtras();
    ShardConnection connection = borrowing.run();
    held.add(connection);
    connection.begin();
    connection.retain();
    return connection;
  }

  /** Later statements get another connection. A result that is open keeps this one. */
  void disown(ShardConnection connection) {
    if (isOwn(connection)) {
      own[connection.shard()] = null;
    }
  }

  void releaseClosedExtras() {
    if (!held.isEmpty()) {
      releaseIf(connection -> !isOwn(connection) && !connection.isShared());
    }
  }

  /** The pool ends their transactions in time, however long the session's call goes on. */
  void releaseLingering() {
    releaseIf(ShardConnection::lingers);
  }

  private boolean isOwn(ShardConnection connection) {
    return connection.shard() < own.length && connection.equals(own[connection.shard()]);
  }

  /** The connections that the session's statements would run on now. */
  List<ShardConnection> own() {
    return held.stream().filter(connection -> isOwn(connection) && !connection.isBroken()).toList();
  }

  /** Keeps a connection until {@link #startAfresh}, since it has state that no other can get. */
  void pin(ShardConnection connection) {
    if (!pinned.contains(connection)) {
      connection.markDirty();
      pinned.add(connection);
    }
  }

  boolean isPinned(int shard) {
    return !pinned.isEmpty() && pinned.stream().anyMatch(connection -> connection.shard() == shard);
  }

  List<ShardConnection> pinned() {
    return pinned;
  }

  /** Refuses to go on as if the temporary tables, locks or variables were still there. */
  void requirePinsIntact() throws SQLException {
    for (int i = 0; i < pinned.size(); i++) {
      if (pinned.get(i).isBroken()) {
        throw SqlState.CONNECTION_LOST.error(
            "The connection to shard "
                + pinned.get(i).shard()
                + " was lost, and with it state that cannot be restored, such as temporary tables,"
                + " session locks or variables. Close this connection and open another.");
      }
    }
  }

  /** Gives back what nothing needs any more. It runs after every call, so it allocates nothing. */
  void releaseUnused() {
    releaseConnections();
    if (admitted && held.isEmpty() && !transactions.mayHoldLocks()) {
      admitted = false;
      pool.dismiss(places);
    }
  }

  /** As {@link #releaseUnused}, but the session stays admitted. */
  void releaseConnections() {
    for (int i = held.size() - 1; i >= 0; i--) {
      ShardConnection connection = held.get(i);
      if (connection.isShared()
          || (isOwn(connection) && (connection.inTransaction() || pinned.contains(connection)))) {
        connection.noteUse();
      } else {
        release(i);
      }
    }
  }

  private void releaseIf(Predicate<ShardConnection> unused) {
    for (int i = held.size() - 1; i >= 0; i--) {
      if (unused.test(held.get(i))) {
        release(i);
      }
    }
  }

  private void release(int position) {
    ShardConnection connection = held.remove(position);
    if (isOwn(connection)) {
      own[connection.shard()] = null;
    }
    connection.close();
  }

  /** Gives the connections that are still held the limits as they are now. */
  void apply(TimeLimits limits) {
    held.forEach(connection -> Jdbc.discard(() -> connection.join(limits)));
  }

  /** Later statements get other connections. A result that is open keeps the one that it has. */
  void startAfresh() {
    pinned.clear();
    Arrays.fill(own, null);
  }

  /** From any thread. */
  void refuseMore() {
    closed = true;
  }

  /** Closes every held connection, which rolls back without waiting for any server. */
  void discardAll() {
    held.forEach(ShardConnection::discard);
  }

  void close() {
    closed = true;
    startAfresh();
    held.stream().filter(ShardConnection::isShared).forEach(ShardConnection::discard);
    releaseIf(connection -> true);
    releaseUnused();
    pool.forget(this);
  }
}
