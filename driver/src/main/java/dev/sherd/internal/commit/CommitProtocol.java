package dev.sherd.internal.commit;

import dev.sherd.internal.metadata.CommitHooks;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** How a cluster's shards commit as one, and how a commit that was cut off is finished. */
public interface CommitProtocol extends CommitHooks {
  /**
   * One transaction's part.
   *
   * @param atomic whether it may come to {@link Commit#together}
   */
  Commit begin(boolean atomic);

  Gates gates();

  /** Why commits cannot be atomic across shards; null if they can. */
  default @Nullable String obstacle() {
    return null;
  }

  /** Finishes what earlier JVMs left, and goes on looking where that is needed. */
  void start() throws SQLException;

  /**
   * Waits for the commits that have been prepared on these shards. Whoever has got a lock from one
   * of them on another shard then sees all of its rows.
   */
  default void awaitPrepared(int... shards) throws SQLException {}

  /** Whether a write must be in a transaction, so that {@link #requireCurrent} can be asked. */
  default boolean mayFallBehind(int shard) {
    return false;
  }

  /** Call it on taking the cluster's writer lock, when no commit can still be under way. */
  default void catchUpAll() throws SQLException {}

  /** Cleans up after this JVM's commits, as far as that is quick. */
  void close();
}
