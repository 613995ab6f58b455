package dev.sherd.internal.transaction;

import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.commit.Commit;
import dev.sherd.internal.commit.Gates;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.diagnostics.Observer;
import dev.sherd.internal.plan.Lanes;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Commits a transaction's shards: the writers first, and as one where they can be. */
final class Committer {
  private final TransactionServices services;
  private final Commit commit;
  private final WrittenShards writers;
  private final ShardUse use;
  private final Collection<ShardConnection> open;
  private final List<Integer> committed = new ArrayList<>();

  /**
   * For one commit.
   *
   * @param open the transaction's connections. Each is removed once it has committed
   */
  Committer(
      TransactionServices services,
      Commit commit,
      WrittenShards writers,
      ShardUse use,
      Collection<ShardConnection> open) {
    this.use = use;
    this.services = services;
    this.commit = commit;
    this.writers = writers;
    this.open = open;
  }

  /** The caller rolls back what is left open, whether this fails or not. */
  void run(boolean atomic) throws SQLException {
    long start = System.nanoTime();
    SQLException failure = null;
    try {
      commitAll(atomic);
    } catch (SQLException e) {
      failure = e;
      if (SqlState.COMMIT_UNKNOWN.matches(e)) {
        services.statistics().commitInDoubt();
      }
      throw e;
    } finally {
      for (Observer observer : services.statistics().observers()) {
        observer.committed(writers.all().cardinality(), atomic, System.nanoTime() - start, failure);
      }
    }
  }

  private void commitAll(boolean atomic) throws SQLException {
    BitSet inseparable = atomic ? writers.all() : writers.inseparable();
    List<ShardConnection> order = new ArrayList<>(open);
    order.sort(Comparator.comparingInt(connection -> rank(connection.shard(), inseparable)));
    List<ShardConnection> first = order.subList(0, inseparable.cardinality());
    boolean together = atomic && first.size() > 1;
    Undo gates;
    try {
      check(order, first, together);
      gates = enterGates(order, together ? commit.holder(first) : null);
    } catch (SQLException e) {
      throw Commit.failedBefore(e);
    }
    try (gates) {
      if (together) {
        commit.together(first);
        first.forEach(this::done);
        first.clear();
      }
      List<ShardConnection> readers = new ArrayList<>(0);
      for (ShardConnection connection : order) {
        if (writers.has(connection.shard())) {
          settle(connection, tryCommit(connection));
        } else if (use.acted.get(connection.shard()) || !settleLater(connection)) {
          readers.add(connection);
        }
      }
      if (!readers.isEmpty()) {
        commitReaders(readers);
      }
    }
  }

  /** Shards that must commit together come first, then the other writers, and then the readers. */
  private int rank(int shard, BitSet inseparable) {
    return Limits.SHARDS * (inseparable.get(shard) ? 0 : writers.has(shard) ? 1 : 2) + shard;
  }

  /** Returns false if this reader's commit cannot wait. */
  private boolean settleLater(ShardConnection reader) throws SQLException {
    SQLException failure = null;
    try {
      if (!reader.endLater(true)) {
        return false;
      }
    } catch (SQLException e) {
      failure = e;
    }
    settle(reader, failure);
    return true;
  }

  /** They go side by side unless the shards answer sooner than other threads could be woken. */
  private void commitReaders(List<ShardConnection> readers) throws SQLException {
    @Nullable SQLException[] failures = new SQLException[readers.size()];
    Workers.Task task = i -> failures[i] = tryCommit(readers.get(i));
    if (services.backend().isRemote()) {
      services.readerCommits().runAll(services.workers(), failures.length, task);
    } else {
      for (int i = 0; i < failures.length; i++) {
        task.run(i);
      }
    }
    for (int i = 0; i < failures.length; i++) {
      settle(readers.get(i), failures[i]);
    }
  }

  /** Finds what would fail the commit on one shard after another has committed. */
  private void check(List<ShardConnection> all, List<ShardConnection> first, boolean together)
      throws SQLException {
    if (first.isEmpty() || (all.size() == 1 && use.used.cardinality() <= 1)) {
      return;
    }
    // A deferred check can also wait for a lock, and must not do so inside a gate.
    boolean waits =
        services.rules().commitsWaitForLocks()
            && services.metadata().catalog().latest().hasDeferrableKeys();
    for (int i = 0; i < first.size(); i++) {
      if (waits || (i > 0 && !together)) {
        first.get(i).run(services.rules()::checkDeferred);
      }
    }
    for (ShardConnection connection : all) {
      // A lock that was lost with its connection has protected nothing.
      if (use.locked.get(connection.shard())
          && !writers.has(connection.shard())
          && services.backend().locksRows()) {
        connection.update("SELECT 1");
      }
    }
  }

  private Undo enterGates(List<ShardConnection> all, @Nullable ShardConnection holder)
      throws SQLException {
    if (all.isEmpty() || !writers.has(all.get(0).shard())) {
      return Undo.NOTHING;
    }
    Gates gates = services.commits().gates();
    if (!services.usesGates() && !(gates.isReady() && reliesOnOtherShards())) {
      return Undo.NOTHING;
    }
    if (use.used.cardinality() > 1 || use.needsGates) {
      return gates.enter(
          all.stream()
              .filter(each -> writers.has(each.shard()) || each.equals(holder))
              .sorted(Comparator.comparingInt(ShardConnection::shard))
              .toList(),
          holder != null || writers.all().cardinality() == 1,
          use.movesRows,
          use.lanes == 0 ? Lanes.ALL : use.lanes);
    }
    if (use.writes > 1) {
      gates.enterAlone(all.get(0));
    }
    return Undo.NOTHING;
  }

  /**
   * A backup must not have such a commit without what it has found, such as a parent or no child.
   */
  private boolean reliesOnOtherShards() {
    return (use.hasDependents ? use.used : use.locked)
        .stream().anyMatch(shard -> !writers.has(shard));
  }

  private @Nullable SQLException tryCommit(ShardConnection connection) {
    try {
      commit.alone(connection);
      return null;
    } catch (SQLException e) {
      return e;
    }
  }

  private void settle(ShardConnection connection, @Nullable SQLException error)
      throws SQLException {
    if (error == null) {
      done(connection);
    } else if (writers.has(connection.shard())
        || (committed.isEmpty() && !connection.isReplica())) {
      // A reader has nothing to lose, but with no writer it speaks for the transaction.
      throw failure(error, connection);
    }
  }

  private void done(ShardConnection connection) {
    open.remove(connection);
    if (writers.has(connection.shard())) {
      committed.add(connection.shard());
      services.metadata().writeTimes().note(connection.shard());
    }
  }

  private SQLException failure(SQLException error, ShardConnection connection) {
    if (committed.isEmpty() && !connection.isBroken()) {
      return error;
    }
    String others =
        committed.isEmpty()
            ? "No other shard committed."
            : "Shards " + committed + " committed, and the others rolled back.";
    return SqlState.COMMIT_UNKNOWN.error(
        "The commit "
            + (connection.isBroken() ? "may or may not have reached" : "failed on")
            + " shard "
            + connection.shard()
            + ". "
            + others
            + (writers.schema().isEmpty()
                ? " "
                : " If shard 0 committed, recovery will finish the DDL. ")
            + error.getMessage(),
        error);
  }
}
