package dev.sherd.internal.transaction;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.backend.WriterLock;
import dev.sherd.internal.commit.CommitProtocol;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Concurrency control for files, which have one writer each. Two transactions that wrote them in
 * different orders would deadlock, so each takes one lock for the whole cluster first.
 */
final class FileLocks implements ConcurrencyControl {
  private final WriterLock lock;
  private final Storage storage;
  private final CommitProtocol commits;
  private final Transaction transaction;
  private @Nullable Undo held;

  FileLocks(WriterLock lock, Storage storage, CommitProtocol commits, Transaction transaction) {
    this.lock = lock;
    this.storage = storage;
    this.commits = commits;
    this.transaction = transaction;
  }

  /** Takes the lock, and then finishes the commits that its earlier holders left. */
  static Undo acquire(WriterLock lock, CommitProtocol commits) throws SQLException {
    Undo acquired = lock.acquire();
    try {
      commits.catchUpAll();
      return acquired;
    } catch (SQLException | RuntimeException e) {
      Jdbc.discard(acquired);
      throw e;
    }
  }

  @Override
  public void beforeWriting() throws SQLException {
    if (!transaction.writesOneShard(Access.WRITE)) {
      lockCluster();
    }
  }

  @Override
  public void beforeUse(Access access) throws SQLException {
    if (!transaction.isReadOnly()
        && !transaction.writesOneShard(access)
        && (access != Access.READ || lock.beforeReads())) {
      lockCluster();
    }
  }

  private void lockCluster() throws SQLException {
    if (held == null) {
      held = acquire(lock, commits);
      // A file that has not been read may as well be read as it is now.
      transaction.dropUnused();
      // As in one file, what has been read must still be current when the writing starts.
      for (ShardConnection connection : transaction.connections()) {
        connection.run(storage::lockSchema);
      }
    }
  }

  /** A file that has been read cannot be written once another connection has committed to it. */
  @Override
  public void afterJoin(
      ShardConnection connection,
      Access access,
      boolean joined,
      Footprint footprint,
      int highestLocked)
      throws SQLException {
    boolean mayWriteLater = access == Access.READ_FOR_WRITE || lock.beforeReads() || held != null;
    if (joined && !access.writes() && mayWriteLater && !transaction.isReadOnly()) {
      connection.run(storage::lockSchema);
    }
  }

  @Override
  public boolean holdsClusterLock() {
    return held != null;
  }

  @Override
  public void releaseClusterLock() {
    Jdbc.discard(held);
    held = null;
  }
}
