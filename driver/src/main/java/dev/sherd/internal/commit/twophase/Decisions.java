package dev.sherd.internal.commit.twophase;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.BranchId;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * The table {@code sherd_commit}. A transaction inserts its row on the holder before it prepares
 * any branch, so the holder's commit is the decision, and the row is the proof of it.
 */
final class Decisions {
  private static final int MOST_AT_ONCE = 20_000;
  private static final int DELETED_AT_ONCE = 500;

  private final String table;
  private final String insert;
  private final String deciding;
  private final String blocking;

  /** A transaction that has committed, and the shards that have a branch of it. */
  record Decision(String transaction, List<Integer> shards) {}

  Decisions(Backend backend, ServerCommits commits) {

    this.table = backend.storage().internalTable("sherd_commit");
    this.insert = "INSERT INTO " + table + " VALUES (?, ?, 0)";
    this.deciding = commits.durably(insert);
    this.blocking = commits.blockWriters(table);
  }

  /**
   * Waits for the open transactions that have proposed, and keeps others from it until its own
   * ends.
   */
  void block(ShardConnection connection) throws SQLException {
    connection.execute(blocking);
  }

  void propose(ShardConnection holder, BranchId id, List<ShardConnection> branches)
      throws SQLException {
    StringJoiner shards = new StringJoiner(" ");
    branches.forEach(connection -> shards.add(Integer.toString(connection.shard())));
    holder.runAsLoginUser(() -> holder.update(deciding, id.transaction(), shards.toString()));
  }

  /**
   * Whether a transaction that has prepared a branch has committed. If not, it never will.
   *
   * <p>Inserting the same key waits while the transaction is open, and then fails only if it
   * committed. So a slow coordinator makes this fail with a lock timeout, and never makes it wrong.
   */
  boolean isCommitted(ShardConnection connection, BranchId id) throws SQLException {
    connection.begin();
    try {
      if (connection.findUnless(
              FailureKind.DUPLICATE_KEY,
              physical -> Jdbc.update(physical, insert, id.transaction(), ""))
          != null) {
        return false;
      }
    } finally {
      connection.rollback();
    }
    connection.autoCommit();
    // InnoDB shows a commit before it is on disk. Committing this write flushes that one too.
    connection.update(
        "UPDATE " + table + " SET recoveries = recoveries + 1 WHERE id = ?", id.transaction());
    return true;
  }

  List<Decision> committed(ShardConnection connection) throws SQLException {
    List<Decision> decisions = new ArrayList<>();
    connection.forEach(
        ShardSql.of(
            connection.shard(), "SELECT id, shards FROM " + table + " LIMIT " + MOST_AT_ONCE),
        row ->
            decisions.add(
                new Decision(
                    row.getString(1),
                    Pattern.compile(" ")
                        .splitAsStream(row.getString(2))
                        .map(Integer::valueOf)
                        .toList())));
    return decisions;
  }

  void forget(ShardConnection connection, List<Decision> finished) throws SQLException {
    for (int from = 0; from < finished.size(); from += DELETED_AT_ONCE) {
      Object[] ids =
          finished.subList(from, Math.min(finished.size(), from + DELETED_AT_ONCE)).stream()
              .map(Decision::transaction)
              .toArray();
      String marks = String.join(", ", Collections.nCopies(ids.length, "?"));
      connection.run(
          physical ->
              Jdbc.update(physical, "DELETE FROM " + table + " WHERE id IN (" + marks + ")", ids));
    }
  }
}
