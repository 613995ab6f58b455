package dev.sherd.internal.session;

import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.commit.Gates;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.concurrent.locks.LockSupport;

/**
 * Has a session wait for the commits that it may have met on another shard. A commit shows, and
 * releases its locks, on one shard before the others. So after a statement has used one shard, the
 * next one on any other must first pass that shard's gate.
 */
final class CommitWaits {
  private static final long LONGEST_PAUSE_NANOS = 5_000_000;

  private final Session session;
  private final Gates gates;
  private final boolean enabled;
  private final boolean strict;

  /** Whether a prepared branch gives up its shared locks before it commits, as InnoDB's may. */
  private final boolean releasesEarly;

  /** The shards whose gates the open transaction has to pass. */
  private final BitSet due = new BitSet();

  /** Those that it has to pass only before a plain query. */
  private final BitSet dueForQuery = new BitSet();

  /** Those that the session has to pass, in whichever transaction it comes to them. */
  private final BitSet lasting = new BitSet();

  /** Those that a {@link CommitWatch} vouches for. A pass could queue behind its closed gate. */
  final BitSet watched = new BitSet();

  /** If not, a later statement on other tables must still pass those gates. */
  boolean watchesAllTables;

  private long nextClosing = System.nanoTime();

  CommitWaits(Session session, boolean ofApplication) {
    ClusterServices cluster = session.cluster();
    Options.Visibility visibility = cluster.options().visibility();
    this.session = session;
    this.gates = cluster.commits().gates();
    this.enabled = ofApplication && visibility != Options.Visibility.SHARD;
    // On files a pass is one look at memory.
    this.strict = visibility == Options.Visibility.STRICT || !cluster.backend().locksRows();
    this.releasesEarly =
        cluster.backend().transactions().writesSee() == TransactionRules.WritesSee.LATEST_ROWS;
  }

  /** Call it between transactions. */
  void forgetTransaction() {
    due.clear();
    dueForQuery.clear();
  }

  /** Call it before a statement reads or writes rows over this connection. */
  void before(ShardConnection connection, Footprint footprint) throws SQLException {
    int shard = connection.shard();
    boolean query = footprint.kind() == Footprint.Kind.QUERY;
    if (watched.get(shard)) {
      if (watchesAllTables) {
        passed(shard);
      }
    } else if (!connection.isReplica()
        // A unique index waits for a prepared row by itself.
        && !footprint.blind()
        && (due.get(shard) || lasting.get(shard) || (query && dueForQuery.get(shard)))
        && session.snapshots().seesNewCommits(shard, query)) {
      gates.pass(connection);
      passed(shard);
    }
    used(shard, footprint);
  }

  /**
   * As {@link #before}, for a query over a connection that has no snapshot of the transaction's.
   */
  void beforeReadAside(ShardConnection connection, Footprint footprint) throws SQLException {
    int shard = connection.shard();
    if (!connection.isReplica() && isDue(shard)) {
      gates.pass(connection);
      passed(shard);
    }
    used(shard, footprint);
  }

  /** Whether a query with a new snapshot must first pass the shard's gate. */
  boolean isDue(int shard) {
    return !watched.get(shard) && (due.get(shard) || lasting.get(shard) || dueForQuery.get(shard));
  }

  void passed(int shard) {
    due.clear(shard);
    dueForQuery.clear(shard);
    lasting.clear(shard);
  }

  void used(int shard, Footprint footprint) {
    if (!enabled) {
      return;
    }
    boolean inTransaction = session.transactions().inTransaction();
    // A function may take a lock that a transaction has released, and outlast its statement.
    if (strict || (footprint.callsUserCode() && !inTransaction)) {
      setAllBut(lasting, shard);
    } else if (inTransaction) {
      setAllBut(due, shard);
    }
    if (releasesEarly && inTransaction && footprint.locksRows()) {
      dueForQuery.set(shard);
    }
  }

  /**
   * Has the transaction pass each gate with its next statement there, where that costs no round
   * trip. Returns false, with nothing done, elsewhere.
   */
  boolean passWithNextStatements() throws SQLException {
    boolean free =
        enabled
            && gates.passesInline()
            && watched.isEmpty()
            && session.transactions().inTransaction()
            && !session.settings().isolation().keepsSnapshot();
    if (free) {
      due.set(0, session.cluster().metadata().catalog().ring().nextShard());
    }
    return free;
  }

  /** The statement may take a lock that belongs to the session. */
  void tookSessionLock(int shard) {
    if (enabled) {
      setAllBut(lasting, shard);
    }
  }

  private void setAllBut(BitSet shards, int shard) {
    Ring ring = session.cluster().metadata().catalog().ring();
    shards.set(0, shard);
    shards.set(shard + 1, Math.max(shard + 1, ring.nextShard()));
  }

  /** The session has kept committers out from this time until now. */
  void closedGates(long since) {
    long now = System.nanoTime();
    nextClosing = now + Math.min(LONGEST_PAUSE_NANOS, 2 * (now - since));
  }

  /** A reader that never pauses leaves the gates open for twice as long as it closes them. */
  void letCommittersBy() {
    LockSupport.parkNanos(nextClosing - System.nanoTime());
  }
}
