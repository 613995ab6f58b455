package dev.sherd.internal.cluster;

import dev.sherd.internal.catalog.ObjectName;
import java.sql.SQLException;

/** How a cluster's shards commit as one, and how a commit that was cut off is finished. */
public interface CommitProtocol {
  /**
   * One transaction's part.
   *
   * @param atomic whether it may come to {@link Commit#together}
   */
  Commit begin(boolean atomic);

  /** Finishes what earlier JVMs left, and goes on looking where that is needed. */
  void start() throws SQLException;

  /** Call it before a shard is used. It is next to free unless a commit is unfinished there. */
  void catchUp(int shard) throws SQLException;

  /**
   * Waits for the commits that have been prepared on a shard. Whoever has got a lock from one of
   * them on another shard then sees all of its rows.
   */
  default void awaitPrepared(int shard) throws SQLException {}

  /** Whether a write must be in a transaction, so that {@link #requireCurrent} can be asked. */
  default boolean mayFallBehind(int shard) {
    return false;
  }

  /** Fails if the link, which has written and not committed, overtook an unfinished commit. */
  default void requireCurrent(Link link) throws SQLException {}

  /** Call it on taking the cluster's writer lock, when no commit can still be under way. */
  default void catchUpAll() throws SQLException {}

  /** Runs a statement of a schema change. */
  default void define(Link link, String sql) throws SQLException {
    link.execute(sql);
  }

  /** Call it after the last statement of a schema change. */
  default void defined(Link link) throws SQLException {}

  /** Call it after a partition has been created. */
  default void created(Link link, ObjectName partition) throws SQLException {}

  /** Cleans up after this JVM's commits, as far as that is quick. */
  void close();
}
