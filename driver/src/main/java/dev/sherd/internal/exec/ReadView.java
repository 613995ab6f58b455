package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.metadata.FanOutLatency;
import dev.sherd.internal.metadata.Versions;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.CommitWatch;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.session.SnapshotPolicy;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Makes the plain reads of one try of a statement see each transaction whole or not at all. It is
 * told of each read before that is sent, and {@link #verify} says whether the try stands.
 *
 * <p>One read of one shard needs nothing. Otherwise it takes the cheapest way that can work:
 *
 * <ol>
 *   <li>While commits are rare, a short query just runs, and the gates' marks show that none came.
 *       So does one that joins the shards' own rows to broadcast tables in several steps, until a
 *       long try has been lost.
 *   <li>Other connections take snapshots while the gates are closed, and the reads go to those.
 *   <li>Where only the session's own connection will do, as on a shard that the transaction has
 *       written, that gate stays closed during the reads, but never for long.
 * </ol>
 */
public final class ReadView implements AutoCloseable {
  private static final int FEW_STEPS = 4;
  private static final AtomicLong CURSORS = new AtomicLong();

  private final StatementContext execution;
  private final Session session;
  private final Retries retries;
  private final CommitWatch watch;
  private final boolean firstOfTransaction;
  private final long began = System.nanoTime();

  private final BitSet read = new BitSet();

  /** The shards whose own rows have been read; and read again. */
  private final BitSet tablesRead = new BitSet();

  private final BitSet reread = new BitSet();
  private BitSet latestStep = new BitSet();
  private final BitSet exclusive = new BitSet();
  private final Map<Integer, ShardConnection> snapshots = new HashMap<>();
  private final Map<Integer, Versions> snapshotVersions = new HashMap<>();
  private final Map<Integer, Set<String>> tables = new HashMap<>();
  private final Map<Integer, ShardConnection> asked = new HashMap<>();
  private SnapshotPolicy.Scope scope = SnapshotPolicy.Scope.NONE;
  private int steps;
  private boolean expectsSteps;
  private boolean rereads;
  private boolean readCopy;
  private boolean usesSnapshots;
  private boolean watchesMarks;
  private boolean prefersOwn;
  private boolean readsLate;
  private boolean mayLag;
  private boolean verifiedEarly;
  private boolean torn;
  private boolean finished;

  /** What a step reads. All but a shard's own rows change only behind the gates. */
  public enum Target {
    OWN_ROWS,
    BROADCAST_COPY,
    GLOBAL_INDEX
  }

  /** What the earlier tries of a statement have shown. */
  public static final class Retries {
    private static final Duration SHORTEST_HOLD = Duration.ofMillis(50);

    /** Committers are never kept waiting for longer. A server would soon end the connection. */
    private static final Duration LONGEST_HOLD = Duration.ofSeconds(3);

    private final BitSet shards = new BitSet();
    private int count;
    private boolean severalSteps;
    private boolean closedGates;
    private Duration took = Duration.ZERO;
    private int longHolds;
    private @Nullable Duration quickestLocking;

    /** How many have been torn. */
    public int count() {
      return count;
    }

    /** Notes one more, and returns the error that starts the next. */
    public SQLException torn(Duration lasted) {
      count++;
      took = lasted;
      return CommitWatch.torn();
    }

    /**
     * Notes how long a try took to lock its rows, and returns the shortest so far. The others may
     * have waited for a committer that another statement's closed gate held up.
     */
    public Duration quickestLocking(Duration lasted) {
      if (quickestLocking == null || lasted.compareTo(quickestLocking) < 0) {
        quickestLocking = lasted;
      }
      return quickestLocking;
    }

    /** How long to keep gates closed for work that took this long without them. */
    public Duration hold(Duration expected) {
      Duration wanted = SHORTEST_HOLD.multipliedBy(count + 1L).plus(expected.multipliedBy(3));
      longHolds += wanted.compareTo(LONGEST_HOLD) >= 0 ? 1 : 0;
      return wanted.compareTo(LONGEST_HOLD) >= 0 ? LONGEST_HOLD : wanted;
    }

    /** Whether another try could succeed. */
    public boolean isPromising() {
      return RetryPolicy.REREAD.allowsAfter(count) && longHolds < 2;
    }
  }

  ReadView(StatementContext execution, Retries retries) {
    this.execution = execution;
    this.session = execution.session();
    this.retries = retries;
    this.watch = new CommitWatch(session, execution.planned().plan().footprint().lanes());
    this.firstOfTransaction = !session.transactions().hasJoined();
  }

  /**
   * The statement will read several times.
   *
   * @param ofOwnRows how many of those steps may read {@link Target#OWN_ROWS}
   */
  public void expectSteps(int ofOwnRows) {
    expectsSteps = true;
    rereads |= ofOwnRows > 1;
  }

  /**
   * For reads that will be sent only as their rows are needed. Returns by shard the connections to
   * send them over, which the caller must close; none if the session's own will do. Null if they
   * must be sent now.
   */
  public @Nullable Map<Integer, ShardConnection> beforeLateReads(List<ShardSql> statements)
      throws SQLException {
    if (finished
        || steps > 0
        || (session.snapshots().scope() == SnapshotPolicy.Scope.STATEMENT
            && statements.stream().anyMatch(sql -> needsOwnConnection(sql.shard())))) {
      return null;
    }
    readsLate = true;
    var unused = beforeRead(statements, Target.OWN_ROWS);
    snapshots.values().forEach(ShardConnection::retain);
    return Map.copyOf(snapshots);
  }

  /** Call it before a step of plain reads. Returns the statements to send in their place. */
  public List<ShardSql> beforeRead(List<ShardSql> statements, Target target) throws SQLException {
    if (verifiedEarly) {
      execution.planned().noteNeedOfSnapshots();
      throw torn();
    }
    session.learnIsolation(statements.get(0).shard());
    scope = finished ? SnapshotPolicy.Scope.NONE : session.snapshots().scope();
    if (scope != SnapshotPolicy.Scope.STATEMENT && scope != SnapshotPolicy.Scope.SHARD) {
      return statements;
    }
    BitSet shards = new BitSet();
    statements.forEach(sql -> shards.set(sql.shard()));
    rereads |= execution.planned().needsSnapshots();
    expectsSteps |= rereads;
    readCopy |= target == Target.BROADCAST_COPY;
    boolean ofIndex = target == Target.GLOBAL_INDEX;
    boolean spans = expectsSteps || shards.cardinality() > 1 || retries.count > 0;
    if (mayLag) {
      throw torn();
    }
    Plan plan = execution.planned().plan();
    mayLag =
        session.replicas().isActive()
            && !spans
            && steps == 0
            && !ofIndex
            && plan.computed().isEmpty()
            && !(plan.step() instanceof ReadPlan.Computing);
    if (scope == SnapshotPolicy.Scope.SHARD && spans) {
      session.snapshots().takeCommon(shards);
      finished = steps == 0;
    } else if (steps == 0 && spans) {
      start(shards);
    }
    if (usesSnapshots) {
      snapshot(shards, shards);
    }
    watchesMarks = scope == SnapshotPolicy.Scope.STATEMENT && (spans || steps > 0);
    steps++;
    asked.keySet().removeIf(shards::get);
    for (ShardSql sql : statements) {
      tables.computeIfAbsent(sql.shard(), first -> new HashSet<>()).addAll(sql.tables());
      if (target == Target.OWN_ROWS) {
        reread.set(sql.shard(), tablesRead.get(sql.shard()));
        tablesRead.set(sql.shard());
      }
    }
    latestStep = shards;
    read.or(shards);
    boolean onlyStep =
        steps == 1 && !expectsSteps && !retries.severalSteps && !ofIndex && !readsLate;
    return onlyStep && retries.count > 0 && scope == SnapshotPolicy.Scope.STATEMENT
        ? throughCursors(statements)
        : statements;
  }

  private void start(BitSet shards) throws SQLException {
    boolean anyShard = expectsSteps || (retries.severalSteps && retries.count > 1);
    BitSet wanted = anyShard ? watch.reachableShards() : (BitSet) retries.shards.clone();
    wanted.or(shards);
    // A short query is over as soon as a snapshot would be taken. In a transaction it then takes
    // the transaction's own locks on its tables, as on one database.
    prefersOwn =
        (retries.count == 0 || (!retries.closedGates && !retries.severalSteps))
            && !expectsSteps
            && !readsLate
            && execution.planned().latency().isShort()
            && !session.hasOldSnapshots();
    session.releaseIdle();
    BitSet own = new BitSet();
    wanted.stream().filter(this::needsOwnConnection).forEach(own::set);

    boolean hopeful =
        retries.count == 0 && !execution.hasSessionEffect() && watch.becomesQuiet(wanted, shards);
    if (hopeful
        && !rereads
        && !readsLate
        && (expectsSteps || !own.isEmpty() || execution.planned().latency().isShort())
        && !session.hasOldSnapshots()) {
      watch.vouchFor(shards);
      return;
    }
    usesSnapshots = true;
    if (hopeful && own.isEmpty()) {
      return;
    }
    if (expectsSteps) {
      exclusive.or(own);
    }
    wanted.andNot(own);
    connect(wanted, shards);
    wanted.clear();
    snapshots.keySet().forEach(wanted::set);
    wanted.or(own);
    Duration hold =
        own.isEmpty()
            ? SnapshotPolicy.LONGEST_SNAPSHOT
            : retries.hold(execution.hasSessionEffect() ? Retries.LONGEST_HOLD : retries.took);
    retries.closedGates = true;
    BitSet closed = watch.closeGates(wanted, shards, exclusive, hold);
    takeSnapshots(snapshots.keySet().stream().filter(closed::get).sorted().toList(), shards);
    List.copyOf(snapshots.keySet()).stream()
        .filter(shard -> !closed.get(shard))
        .forEach(this::release);
  }

  private boolean needsOwnConnection(int shard) {
    return prefersOwn
        || execution.hasSessionEffect()
        || execution.readsTransaction()
        || session.needsOwnConnection(shard);
  }

  /** Gives a snapshot to those of the shards that have none and can use one. */
  private void snapshot(BitSet shards, BitSet needed) throws SQLException {
    BitSet lacking = new BitSet();
    shards.stream()
        .filter(shard -> !snapshots.containsKey(shard) && !needsOwnConnection(shard))
        .forEach(lacking::set);
    connect(lacking, needed);
    takeSnapshots(lacking.stream().boxed().toList(), needed);
  }

  private void connect(BitSet shards, BitSet needed) throws SQLException {
    for (int shard : shards.stream().toArray()) {
      SqlTask borrow =
          () -> snapshots.put(shard, session.extras().forSnapshot(shard, execution.footprint()));
      if (needed.get(shard)) {
        borrow.run();
      } else {
        var unused = CommitWatch.ifReachable(borrow);
      }
    }
  }

  private void takeSnapshots(List<Integer> shards, BitSet needed) throws SQLException {
    List<ShardConnection> connections =
        shards.stream().map(shard -> requireNonNull(snapshots.get(shard))).toList();
    if (!session.replicas().catchUp(connections)) {
      throw CommitWatch.torn();
    }
    Map<Integer, Versions> taken = watch.takeSnapshots(connections, needed);
    snapshotVersions.putAll(taken);
    for (int shard : shards) {
      if (!taken.containsKey(shard)) {
        release(shard);
      } else if (!watch.sawNoCommit(shard, snapshots.get(shard))) {
        read.or(needed);
        throw torn();
      }
    }
  }

  private void release(int shard) {
    requireNonNull(snapshots.remove(shard)).close();
  }

  /**
   * A query that has outlasted a closed gate gets a cursor, where the backend has those. It takes
   * its snapshot when it is declared, so the gate can open before the query runs.
   */
  private List<ShardSql> throughCursors(List<ShardSql> statements) throws SQLException {
    if (!execution.backend().transactions().hasCursors()
        || !session.transactions().inTransaction()) {
      return statements;
    }
    List<ShardSql> fetches = new ArrayList<>();
    for (ShardSql sql : statements) {
      if (snapshots.containsKey(sql.shard())) {
        fetches.add(sql);
      } else {
        // The transaction's end closes it.
        String cursor = "sherd_cursor_" + CURSORS.incrementAndGet();
        String declare = "DECLARE " + cursor + " NO SCROLL CURSOR FOR " + sql.sql();
        execution
            .shards()
            .update(
                execution.connection(sql.shard(), execution.readAccess()),
                new ShardSql(sql.shard(), declare, sql.arguments(), sql.tables(), false));
        fetches.add(
            new ShardSql(sql.shard(), "FETCH ALL FROM " + cursor, List.of(), sql.tables(), false));
        torn |= !watch.sawNoCommit(sql.shard(), null);
        read.clear(sql.shard());
      }
    }
    if (torn) {
      statements.forEach(sql -> read.set(sql.shard()));
      throw torn();
    }
    return fetches;
  }

  /** Whether the statement seems to read just once, so that a replica's older rows will do. */
  boolean mayLag() {
    return mayLag;
  }

  /** The connection for a plain read of the shard; null if that is the session's own. */
  @Nullable ShardConnection snapshotOf(int shard) {
    return finished ? null : snapshots.get(shard);
  }

  /** What the shard held when the latest step read it; null if that is not known. */
  public @Nullable Versions versionsOf(int shard) {
    if (snapshotOf(shard) != null) {
      return snapshotVersions.get(shard);
    }
    ShardConnection connection = !finished && latestStep.get(shard) ? asked.get(shard) : null;
    return connection == null
        ? null
        : session.cluster().metadata().tables().askedVersions(connection);
  }

  /** A plain read is about to be sent. What {@link #verify} will ask travels with it. */
  void sending(ShardConnection connection) {
    int shard = connection.shard();
    if (finished || !read.get(shard)) {
      return;
    }
    if (connection.equals(snapshots.get(shard))) {
      // After many steps, one question at the end costs less than one with each.
      String counting = steps <= FEW_STEPS ? countingHidden(shard) : null;
      if (counting != null) {
        connection.askAfter(counting);
        asked.put(shard, connection);
      }
    } else if (watchesMarks
        && !watch.hasClosed(shard)
        && !connection.isReplica()
        && !snapshots.containsKey(shard)) {
      watch.askForMark(connection);
      if (execution.freshness().needsVersions(shard)
          && execution.planned().plan().footprint().kind() == Footprint.Kind.QUERY
          && !session.mayHaveOtherRole()) {
        session.cluster().metadata().tables().askForVersions(connection);
      }
      asked.put(shard, connection);
    }
  }

  private @Nullable String countingHidden(int shard) {
    Set<String> names = requireNonNull(tables.get(shard));
    return names.isEmpty() ? null : execution.backend().transactions().countingHidden(names);
  }

  /** If the statement's only reads are a look-up and that of its row, they are known to agree. */
  public void acceptLookUp() {
    if (steps == 2 && !expectsSteps && !usesSnapshots) {
      read.clear();
    }
  }

  /**
   * Call it when the last plain read has been sent, and before anything is written or returned.
   *
   * @throws SQLException of the kind {@link FailureKind#TORN_READ} if the try must be repeated
   */
  public void verify() throws SQLException {
    verifiedEarly = false;
    if (finished) {
      return;
    }
    boolean unchecked =
        (steps <= 1 && read.cardinality() <= 1 && !usesSnapshots && !expectsSteps)
            || (scope == SnapshotPolicy.Scope.SHARD && !firstOfTransaction);
    for (int shard = read.nextSetBit(0);
        shard >= 0 && !unchecked;
        shard = read.nextSetBit(shard + 1)) {
      if (!agrees(shard)) {
        throw torn();
      }
    }
    close();
  }

  /**
   * As {@link #verify}, where the reads so far are most likely all. It frees gates and connections
   * for the rest of the work. Should another read come, the statement starts again.
   */
  public void verifyEarly() throws SQLException {
    if (!finished && !expectsSteps && steps == 1) {
      verify();
      verifiedEarly = scope == SnapshotPolicy.Scope.STATEMENT;
    }
  }

  /**
   * Rows from both sides of a commit can cause an error that no committed state would, such as a
   * division by zero. Returns the error that starts the next try if so, and otherwise the given
   * one.
   */
  public SQLException explain(SQLException error) {
    if (Failure.kindOf(error) == FailureKind.BAD_DATA || SqlState.SEVERAL_ROWS.matches(error)) {
      try {
        verify();
      } catch (SQLException e) {
        if (Failure.kindOf(e) == FailureKind.TORN_READ) {
          return e;
        }
        error.addSuppressed(e);
      }
    }
    return error;
  }

  private boolean agrees(int shard) throws SQLException {
    ShardConnection snapshot = snapshots.get(shard);
    if (snapshot != null) {
      String counting = countingHidden(shard);
      long[] answer =
          counting != null && asked.containsKey(shard) ? snapshot.answer(counting) : null;
      return answer != null ? answer[0] == 0 : !hidesRows(snapshot, counting);
    }
    // No mark tells of a transaction that has stayed on this shard.
    if (reread.get(shard) && !exclusive.get(shard) && scope == SnapshotPolicy.Scope.STATEMENT) {
      execution.planned().noteNeedOfSnapshots();
      return false;
    }
    return watch.sawNoCommit(shard, asked.get(shard));
  }

  /** Runs a query of {@link TransactionRules#countingHidden}, if there is one. */
  public static boolean hidesRows(ShardConnection snapshot, @Nullable String counting)
      throws SQLException {
    return counting != null
        && requireNonNull(
                snapshot.first(ShardSql.of(snapshot.shard(), counting), row -> row.getLong(1)))
            > 0;
  }

  /** Whether a shard's error came from a connection that is not the transaction's. */
  public boolean readAside(int shard) {
    return snapshots.containsKey(shard);
  }

  /** Notes that this try has failed, and returns the error that starts the next. */
  public SQLException torn() {
    retries.shards.or(read);
    retries.severalSteps |= steps > 1;
    // A function that has run may have left effects, and must not run again.
    retries.longHolds += execution.hasSessionEffect() && steps > 0 ? 2 : 0;
    long nanos = System.nanoTime() - began;
    if (readCopy && steps > 1 && !FanOutLatency.isShort(nanos, read.cardinality())) {
      execution.planned().noteNeedOfSnapshots();
    }
    return retries.torn(Duration.ofNanos(nanos));
  }

  /** Opens the gates. Each snapshot lasts as long as a result that reads from it. */
  @Override
  public void close() {
    if (!finished || !snapshots.isEmpty()) {
      finished = true;
      watch.close();
      snapshots.values().forEach(ShardConnection::close);
      snapshots.clear();
    }
  }
}
