package dev.sherd.internal.transaction;

import dev.sherd.internal.commit.Commit;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** Commits a transaction's shards: the writers first, and as one where they can be. */
final class Committer {
  private final TransactionServices services;
  private final Commit commit;
  private final WrittenShards writers;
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
      Collection<ShardConnection> open) {
    this.services = services;
    this.commit = commit;
    this.writers = writers;
    this.open = open;
  }

  /** The caller rolls back what is left open, whether this fails or not. */
  void run(boolean atomic) throws SQLException {
    try {
      commitAll(atomic);
    } catch (SQLException e) {
      if (SqlState.COMMIT_UNKNOWN.matches(e)) {
        services.statistics().commitInDoubt();
      }
      throw e;
    }
  }

  private void commitAll(boolean atomic) throws SQLException {
    BitSet inseparable = atomic ? writers.all() : writers.inseparable();
    List<ShardConnection> order = new ArrayList<>(open);
    order.sort(
        Comparator.comparing((ShardConnection connection) -> !inseparable.get(connection.shard()))
            .thenComparing(connection -> !writers.has(connection.shard()))
            .thenComparingInt(ShardConnection::shard));
    List<ShardConnection> first = order.subList(0, inseparable.cardinality());
    if (atomic && first.size() > 1) {
      commit.together(first);
      first.forEach(this::done);
      first.clear();
    }
    // A constraint must not fail on one shard after another has committed. The first judges itself.
    for (int i = 1; i < first.size(); i++) {
      first.get(i).run(services.rules()::checkDeferred);
    }
    for (ShardConnection connection : order) {
      try {
        commit.alone(connection);
        done(connection);
      } catch (SQLException e) {
        // A reader has nothing to lose, but with no writer it speaks for the transaction.
        if (writers.has(connection.shard()) || committed.isEmpty()) {
          throw failure(e, connection);
        }
      }
    }
  }

  private void done(ShardConnection connection) {
    open.remove(connection);
    if (writers.has(connection.shard())) {
      committed.add(connection.shard());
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
