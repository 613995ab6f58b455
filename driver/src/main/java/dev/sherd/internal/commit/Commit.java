package dev.sherd.internal.commit;

import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.List;

/** One transaction's part in a {@link CommitProtocol}. */
public interface Commit {
  /** A shard has joined. It has been sent the transaction's mode, and nothing else. */
  default void joined(ShardConnection connection) throws SQLException {}

  /** Call it before each write, and after the savepoints that come before that. */
  default void willWrite(ShardConnection connection) throws SQLException {}

  /**
   * Has work send INSERTs that only add rows, and would add the same ones if they ran again. It may
   * be called for several shards at once. After a failure the caller must roll the statement back.
   */
  default void insertRepeatably(ShardConnection connection, List<ShardSql> inserts, SqlTask send)
      throws SQLException {
    send.run();
  }

  default void rolledBackToSavepoint() {}

  /** Whether a shard counts as written if a function could have written there unseen. */
  default boolean mindsUnseenWrites() {
    return false;
  }

  /** Commits one shard by itself. */
  void alone(ShardConnection connection) throws SQLException;

  /**
   * Commits all of these shards or none. After a failure the caller rolls every shard back, which
   * leaves alone what may have been committed.
   *
   * @param writers at least two, in rising order
   * @throws SQLException with state 08007 if the outcome is not known; with any other if none
   *     committed
   */
  void together(List<ShardConnection> writers) throws SQLException;

  /** The shard whose own commit will decide {@link #together}. It need not be a writer. */
  default ShardConnection holder(List<ShardConnection> writers) {
    return writers.get(0);
  }

  void rollback(ShardConnection connection) throws SQLException;

  /** The error for a step before the deciding one, whose lost connection leaves no doubt. */
  static SQLException failedBefore(SQLException cause) {
    return Failure.kindOf(cause).breaksConnection()
        ? SqlState.ROLLED_BACK.error(
            "A connection was lost before the commit, so the transaction was rolled back on every"
                + " shard; run it again. "
                + cause.getMessage(),
            cause)
        : cause;
  }

  /** The error for a commit whose deciding step failed, and may yet have taken effect. */
  static SQLException inDoubt(int holder, SQLException cause) {
    return SqlState.COMMIT_UNKNOWN.error(
        "The commit may or may not have reached shard "
            + holder
            + ", which decides it. Recovery will make every shard agree; read the data to learn the"
            + " outcome. "
            + cause.getMessage(),
        cause);
  }
}
