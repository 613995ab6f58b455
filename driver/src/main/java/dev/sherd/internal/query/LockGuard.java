package dev.sherd.internal.query;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.ReadView;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.CommitWatch;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.transaction.StatementAtomicity;
import dev.sherd.internal.transaction.TransactionManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a statement that locks rows from missing one that moves, and from meeting half of a commit.
 * It visits its tables one after another and may wait at each, so closed gates alone will not do:
 * the holder of a lock could not commit.
 *
 * <p>So it first runs as it is, and stands if the gates' marks show that no commit came. Failing
 * that, it takes its locks in one round, and runs again when it has nothing left to wait for.
 */
public final class LockGuard {
  private static final Duration LONG_WRITE = Duration.ofMillis(20);

  private final StatementContext execution;
  private final Session session;
  private final IndexReader indexes;

  /** The shards that the current run has locked rows on, and in how many physical statements. */
  private final BitSet locked = new BitSet();

  private int statements;
  private boolean running;

  /** An UPDATE or a DELETE, or a batch of them, that the shards run as it is. */
  public interface Write {
    /** Its physical statements, routed anew. Null if its rows must now be changed one by one. */
    @Nullable List<ShardSql> route() throws SQLException;

    /** Statements that lock and count the same rows. */
    List<ShardSql> locking() throws SQLException;

    /** How many statements of the application's it is. */
    default int entries() {
      return 1;
    }

    /** Whether equal counts prove that it has changed just the rows that were locked. */
    boolean isCountable();

    /** Returns how many rows it has found. */
    long send(List<ShardSql> routed) throws SQLException;
  }

  public static LockGuard of(StatementContext execution) {
    return execution.attachment(LockGuard.class, LockGuard::new);
  }

  private LockGuard(StatementContext execution) {
    this.execution = execution;
    this.session = execution.session();
    this.indexes = IndexReader.of(execution);
  }

  /** False where a snapshot, the writer lock or the statement's own locks already do its work. */
  public boolean isActive() throws SQLException {
    return execution.backend().locksRows()
        && !execution.isInner()
        && session.snapshots().isEnabled()
        && !session.settings().writesInSnapshot();
  }

  /** Where locks cover gaps, no row can come to a table that the statement has been through. */
  private boolean spreads(int physicalStatements) throws SQLException {
    return physicalStatements > 1 && !session.settings().isolation().keepsSnapshot();
  }

  void noteLocking(List<ShardSql> sent) {
    sent.forEach(sql -> locked.set(sql.shard()));
    statements += sent.size();
  }

  /** The read has looked for each row again that had changed, so it cannot have missed one. */
  void followedRows() {
    forget();
  }

  /** Whether a locking read that is being opened would be run by {@link #read}. */
  boolean guardsRead() throws SQLException {
    return !running && isActive();
  }

  /**
   * Runs a locking read.
   *
   * @param proof tells whether the result shows the row that a look-up has found
   */
  Rows read(SqlWork<Rows> open, TransactionManager.Found<Rows> proof) throws SQLException {
    running = true;
    long start = System.nanoTime();
    // In auto-commit mode each shard gives its locks up before the next is asked.
    boolean keptLocks = execution.transactions().inTransaction();
    try (CommitWatch watch = watch()) {
      Rows first = run(open);
      if (stands(
          first,
          () ->
              (!indexes.isUsed() && !(keptLocks ? spreads(statements) : statements > 1))
                  || proof.in(first)
                  || watch.sawNoCommit(visited()))) {
        return first;
      }

      return execution
          .atomicity()
          .atomically(
              () -> {
                if (!keptLocks) {
                  run(open).close();
                }
                return readBehindGates(open, Duration.ofNanos(System.nanoTime() - start));
              });
    } finally {
      running = false;
    }
  }

  private Rows readBehindGates(SqlWork<Rows> open, Duration took) throws SQLException {
    try (CommitWatch watch = closeGates(took)) {
      Rows rows = run(open);
      if (stands(rows, () -> watch.sawNoCommit(visited()))) {
        return rows;
      }
      throw execution.freshness().retries().torn(took);
    }
  }

  /** Runs a plain query for the rows that are to be locked, so that it misses none that moves. */
  <T> T findCandidates(SqlWork<T> query) throws SQLException {
    try (CommitWatch watch = watch()) {
      T found = run(query);
      if (!isActive() || (statements <= 1 && !indexes.isUsed()) || watch.sawNoCommit(visited())) {
        return found;
      }
    }
    long start = System.nanoTime();
    try (CommitWatch watch = closeGates(Duration.ZERO)) {
      T found = run(query);
      if (watch.sawNoCommit(visited())) {
        return found;
      }
      throw execution.freshness().retries().torn(Duration.ofNanos(System.nanoTime() - start));
    }
  }

  private <T> T run(SqlWork<T> open) throws SQLException {
    forget();
    return open.run();
  }

  private void forget() {
    locked.clear();
    statements = 0;
    indexes.forget();
  }

  /** Closes the rows unless the test passes. */
  private static boolean stands(Rows rows, SqlWork<Boolean> test) throws SQLException {
    boolean stands = false;
    try {
      stands = test.run();
      return stands;
    } finally {
      Jdbc.discard(stands ? null : rows);
    }
  }

  private BitSet visited() {
    BitSet shards = indexes.shards();
    shards.or(locked);
    return shards;
  }

  /** A row that has moved may lie anywhere by now. */
  private CommitWatch closeGates(Duration took) throws SQLException {
    CommitWatch watch = new CommitWatch(execution.session());
    BitSet shards = indexes.isUsed() ? watch.reachableShards() : new BitSet();
    shards.or(visited());
    // Most of that time was spent waiting for locks, which are now held.
    Duration expected = execution.freshness().retries().count() == 0 ? Duration.ZERO : took;
    var unused =
        watch.closeGates(
            shards, visited(), new BitSet(), execution.freshness().retries().hold(expected));
    return watch;
  }

  /** Begins to watch for commits. Call it before the write is routed. */
  public CommitWatch watch() {
    return new CommitWatch(execution.session());
  }

  /** Whether a write with these statements, which have just been routed, needs {@link #write}. */
  public boolean guardsWrite(Write write, List<ShardSql> routed) throws SQLException {
    boolean mayMiss = indexes.isUsed() || execution.freshness().reliesOnAbsence();
    return (mayMiss || routed.size() > write.entries())
        && isActive()
        && (mayMiss || spreads(routed.size()));
  }

  /** Runs a write, and returns how many rows it has found. */
  public long write(Write write, List<ShardSql> routed, CommitWatch watch) throws SQLException {
    noteLocking(routed);
    StatementAtomicity atomicity = execution.atomicity();
    boolean own = !execution.transactions().inTransaction();
    ReadView.Retries retries = execution.freshness().retries();
    // Entries of a batch that share a look-up would find its rows twice.
    boolean byLookUp = indexes.isComplete() && indexes.lookUps() >= write.entries();
    boolean hopeful =
        retries.count() == 0
            && (byLookUp
                || (indexes.isUsed()
                    ? watch.isQuiet(visited())
                    : watch.becomesQuiet(visited(), visited())));
    SqlWork<Long> checked =
        () -> {
          if (!byLookUp) {
            return sendAskingForMarks(write, routed, watch);
          }
          long count = write.send(routed);
          return count >= indexes.entries() ? count : requireNoCommit(watch, count, Map.of());
        };
    // With one entry, a write that must start again has found no row, and so has nothing to undo.
    if (hopeful && byLookUp && routed.size() == 1 && indexes.entries() <= 1) {
      return atomicity.writeOnce(routed.get(0).shard(), checked);
    }
    SqlWork<Long> work = hopeful ? () -> undoably(own, checked) : () -> lockAndWrite(write, own);
    return locked.cardinality() == 1 && !indexes.isUsed()
        ? atomicity.atomicallyOnOneShard(work)
        : atomicity.atomically(work);
  }

  private long sendAskingForMarks(Write write, List<ShardSql> routed, CommitWatch watch)
      throws SQLException {
    Map<Integer, ShardConnection> asked = new HashMap<>();
    execution.beforeWrites(
        connection -> {
          watch.askForMark(connection);
          asked.put(connection.shard(), connection);
        });
    try {
      return requireNoCommit(watch, write.send(routed), asked);
    } finally {
      execution.beforeWrites(null);
    }
  }

  private long undoably(boolean ownTransaction, SqlWork<Long> work) throws SQLException {
    return ownTransaction ? work.run() : execution.atomicity().underSavepoint(work);
  }

  /** Returns the count. Some shards may have been asked for their marks along with the write. */
  private long requireNoCommit(CommitWatch watch, long count, Map<Integer, ShardConnection> asked)
      throws SQLException {
    for (int shard : visited().stream().toArray()) {
      if (!watch.sawNoCommit(shard, asked.get(shard))) {
        throw execution.freshness().retries().torn(Duration.ZERO);
      }
    }
    return count;
  }

  private long lockAndWrite(Write write, boolean own) throws SQLException {
    long start = System.nanoTime();

    long rows = new ReadGateway(execution).lockAndCount(write.locking());
    Duration took = Duration.ofNanos(System.nanoTime() - start);
    ReadView.Retries retries = execution.freshness().retries();
    if (took.compareTo(LONG_WRITE) > 0
        && write.isCountable()
        && !indexes.isUsed()
        && retries.count() < 2) {
      // It would keep the gates closed for too long. The locked rows stay as they are, so any row
      // that has come since makes the count higher, unless it moves behind the write's back.
      CommitWatch watch = watch();
      BitSet shards = visited();
      long moves = watch.moves(shards);
      return undoably(
          own,
          () -> {
            if (write.send(reroute(write)) != rows || watch.moves(shards) != moves) {
              throw retries.torn(took);
            }
            return rows;
          });
    }
    try (CommitWatch gated = closeGates(retries.quickestLocking(took))) {
      return undoably(own, () -> requireNoCommit(gated, write.send(reroute(write)), Map.of()));
    }
  }

  private List<ShardSql> reroute(Write write) throws SQLException {
    forget();
    List<ShardSql> routed = write.route();
    if (routed == null) {
      throw execution.freshness().retries().torn(Duration.ZERO);
    }
    noteLocking(routed);
    return routed;
  }
}
