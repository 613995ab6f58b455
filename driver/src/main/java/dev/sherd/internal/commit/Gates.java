package dev.sherd.internal.commit;

import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.plan.Lanes;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The gates of a cluster's shards, which keep readers from falling inside a commit. A transaction
 * that has used several shards enters the gate of each that it wrote before any of them commits. A
 * reader closes the gates of its shards while it takes its snapshots. Both go in rising order.
 *
 * <p>A gate's mark changes whenever a committer enters. So a reader that finds the marks as they
 * were when the gates were last empty need not close them. Thread-safe.
 */
public interface Gates {
  /** In place of a mark, for a gate that may not be empty. */
  long BUSY = Long.MIN_VALUE;

  /**
   * The same gates, whose marks need tell only of commits that wrote one of these {@link Lanes}.
   */
  default Gates forLanes(int lanes) {
    return this;
  }

  /** False while some shard lacks what its gate needs. */
  boolean isReady();

  /**
   * For a transaction that is about to commit. Close the result when it has ended.
   *
   * @param writers in rising order
   * @param pipelined whether they commit as one, so that the entering may travel with that
   */
  Undo enter(List<ShardConnection> writers, boolean pipelined, boolean movesRows, int lanes)
      throws SQLException;

  /** For a transaction of one shard, which only an exclusive closing must keep out. */
  default void enterAlone(ShardConnection writer) throws SQLException {}

  /**
   * Makes the connection's next statement see every commit that has shown on any shard, or has
   * released a lock there. The caller may have to {@link ShardConnection#flush} it.
   */
  void pass(ShardConnection connection) throws SQLException;

  /** Whether {@link #pass} travels with the next statement. */
  default boolean passesInline() {
    return false;
  }

  /** By shard, a mark at which its gate was empty and is likely to be still; or {@link #BUSY}. */
  IntToLongFunction quietMarks();

  /**
   * As {@link #quietMarks}, after a new look at those of the shards that are {@link #BUSY}, if that
   * promises to be cheaper than closing their gates.
   *
   * @param optional those of the shards that are given little time to answer
   */
  default IntToLongFunction freshMarks(BitSet shards, BitSet optional) throws SQLException {
    return quietMarks();
  }

  /** Even {@link #freshMarks} have not lasted for a statement. */
  default void noteCrowded() {}

  /**
   * Has the mark read in the round trip of the connection's next statement, if that can be done.
   */
  default void askForMark(ShardConnection connection) {}

  /**
   * Whether no committer has entered since the gate had this mark.
   *
   * @param asked the connection of {@link #askForMark}, if there was one
   */
  boolean isUnchanged(int shard, long mark, @Nullable ShardConnection asked) throws SQLException;

  /**
   * Waits for the committers that are inside, finishes those that were cut off, and keeps others
   * out.
   *
   * @param optional those of the shards that are left out if they cannot be reached
   * @param exclusive those whose gates must keep everyone else out
   * @param longest after this the gates open by themselves
   */
  Closure close(BitSet shards, BitSet optional, BitSet exclusive, Duration longest)
      throws SQLException;

  /**
   * As {@link #close}, but it also waits for and keeps out the transactions that write several
   * shards and use no gates.
   */
  Closure pauseCommits(BitSet shards, Duration longest) throws SQLException;

  /** Gates that one reader has closed. Closing this opens the rest. */
  interface Closure extends AutoCloseable {
    BitSet shards();

    /** A number that changes whenever a committer that moves rows has entered one of them. */
    default long moves() {
      return 0;
    }

    /** Opens one. Returns whether it let no committer in meanwhile. */
    boolean open(int shard) throws SQLException;

    @Override
    void close();
  }
}
