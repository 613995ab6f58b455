package dev.sherd.internal.cluster;

import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.List;

/** One transaction's part in a {@link CommitProtocol}. */
public interface Commit {
  /** A shard has joined. It has been sent the transaction's mode, and nothing else. */
  default void joined(Link link) throws SQLException {}

  /** Call it before each write, and after the savepoints that come before that. */
  default void willWrite(Link link) throws SQLException {}

  default void rolledBackToSavepoint() {}

  /** Commits one shard by itself. */
  void alone(Link link) throws SQLException;

  /**
   * Commits all of these shards or none. After a failure the caller rolls every shard back, which
   * leaves alone what may have been committed.
   *
   * @param writers at least two, in rising order
   * @throws SQLException with state 08007 if the outcome is not known; with any other if none
   *     committed
   */
  void together(List<Link> writers) throws SQLException;

  void rollback(Link link) throws SQLException;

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
