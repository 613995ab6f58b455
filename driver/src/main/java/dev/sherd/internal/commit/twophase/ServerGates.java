package dev.sherd.internal.commit.twophase;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Branches;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerGate;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.commit.Gates;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.metadata.FanOutLatency;
import dev.sherd.internal.plan.Lanes;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.SessionState;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** The gates of servers, each of which is a lock that {@link ServerGate} describes. */
final class ServerGates implements Gates {
  private static final long CROWDED_NANOS = 100_000_000;
  private static final long POLL_NANOS = 2_000_000;
  private static final Duration LONGEST_CLOSING = Duration.ofMillis(1500);

  private final TwoPhaseProtocol protocol;
  private final ConnectionPool pool;
  private final ServerGate gate;
  private final SessionState closing;
  private final ShardSql markQuery;
  private final ShardSql marksQuery;
  private final AtomicInteger tickets = new AtomicInteger(ThreadLocalRandom.current().nextInt());

  /** The shards that were found to have no gate. */
  private final Set<Integer> lacking;

  /** These gates as the readers of each set of lanes see them, with only their marks. */
  private final Map<Integer, ServerGates> byLanes;

  private final QuietMarks quiet;

  /** The set of marks that these gates' readers mind. */
  private final int minded;

  private final FanOutLatency looks = new FanOutLatency();

  /** Until then, commits come so often that a new look at the marks would be wasted. */
  private volatile long crowdedUntil = System.nanoTime();

  ServerGates(TwoPhaseProtocol protocol, ServerGate gate) {
    this(
        protocol,
        gate,
        Lanes.ALL,
        new QuietMarks(gate.hasLanes()),
        ConcurrentHashMap.newKeySet(),
        new ConcurrentHashMap<>());
  }

  private ServerGates(
      TwoPhaseProtocol protocol,
      ServerGate gate,
      int lanes,
      QuietMarks quiet,
      Set<Integer> lacking,
      Map<Integer, ServerGates> byLanes) {
    this.quiet = quiet;
    this.minded = quiet.readFor(lanes);
    this.lacking = lacking;
    this.byLanes = byLanes;
    this.protocol = protocol;
    this.pool = protocol.pool;
    this.gate = gate;
    this.closing = pool.internal().with(gate.forClosing());
    this.markQuery = ShardSql.of(0, gate.markQuery(lanes));
    this.marksQuery = ShardSql.of(0, gate.marksQuery());
  }

  @Override
  public Gates forLanes(int lanes) {
    return lanes == Lanes.ALL || !gate.hasLanes()
        ? this
        : byLanes.computeIfAbsent(
            lanes, first -> new ServerGates(protocol, gate, lanes, quiet, lacking, byLanes));
  }

  /** Learns whether this user can use a shard's gate, and fails if not. */
  void check(ShardConnection connection) throws SQLException {
    try {
      connection.run(gate::requireUsable);
      lacking.remove(connection.shard());
    } catch (SQLException e) {
      if (!Failure.kindOf(e).isOutage()) {
        lacking.add(connection.shard());
      }
      throw e;
    }
  }

  @Override
  public boolean isReady() {
    return lacking.isEmpty();
  }

  @Override
  public Undo enter(List<ShardConnection> writers, boolean pipelined, boolean movesRows, int lanes)
      throws SQLException {
    int ticket = tickets.incrementAndGet();
    for (ShardConnection writer : writers) {
      quiet.entering(writer.shard(), lanes);
      writer.keepAlive();
      ShardSql entering = gate.entering(writer.shard(), ticket, movesRows, lanes);
      if (pipelined && writer.pipelines()) {
        writer.sendFirst(entering.sql());
      } else {
        writer.update(entering);
      }
    }
    return Undo.NOTHING;
  }

  /** Where that costs a round trip, it is done only on a shard whose readers have asked for it. */
  @Override
  public void enterAlone(ShardConnection writer) throws SQLException {
    String entering = gate.enteringAlone();
    CatalogCache cache = protocol.cache;
    if (entering != null) {
      writer.sendFirst(entering);
    } else if (!cache.isLeased(writer.shard(), cache.now())
        || cache.gatesAllSince(writer.shard()) != null) {
      var unused = enter(List.of(writer), false, false, Lanes.ALL);
    }
  }

  /** Every JVM has heard of the request once its lease of the shard has run out. */
  private void prepareExclusive(BitSet shards) throws SQLException {
    CatalogCache cache = protocol.cache;
    int[] asked = gate.enteringAlone() == null ? shards.stream().toArray() : new int[0];
    for (int shard : asked) {
      if (cache.gatesAllSince(shard) == null) {
        pool.use(
            shard,
            LONGEST_CLOSING,
            connection -> {
              protocol.tables.gateAll(connection);
              cache.catchUp(connection, protocol.tables.versions(connection));
              return true;
            });
      }
    }
    for (int shard : asked) {
      long passed = System.nanoTime() - requireNonNull(cache.gatesAllSince(shard));
      TimeLimits.current().sleep(CatalogCache.LEASE.minusNanos(passed));
    }
  }

  @Override
  public boolean passesInline() {
    return protocol.options.commit() != Options.CommitMode.SEQUENTIAL && gate.passesInline();
  }

  @Override
  public void pass(ShardConnection connection) throws SQLException {
    int shard = connection.shard();
    String inline = passesInline() ? protocol.branches(shard).awaitingPrepared() : null;
    if (inline != null) {
      connection.sendFirst(inline);
    } else if (!isReady()) {
      protocol.awaitPrepared(shard);
    } else if (connection.pipelines() || marksOnceEmpty(shard) == null) {
      BitSet one = new BitSet();
      one.set(shard);
      close(one, new BitSet(), new BitSet(), LONGEST_CLOSING).close();
    }
  }

  /** Where the marks' query takes the gate's lock: null if that wait runs out. */
  private long @Nullable [] marksOnceEmpty(int shard) throws SQLException {
    try {
      return RetryPolicy.RECONNECT.run(
          () -> {
            try (ShardConnection connection = pool.borrow(shard, closing)) {
              connection.deadlocks().markYielding();
              return requireNonNull(connection.first(markQuery, Jdbc::numbers));
            }
          });
    } catch (SQLException e) {
      if (!Failure.kindOf(e).isContention()) {
        throw e;
      }
      return null;
    }
  }

  @Override
  public IntToLongFunction quietMarks() {
    return quiet.known(minded);
  }

  /** Each gate is closed and opened again in one round trip, so they need no order. */
  @Override
  public IntToLongFunction freshMarks(BitSet shards, BitSet optional) throws SQLException {
    IntToLongFunction known = quietMarks();
    if (System.nanoTime() - crowdedUntil < 0) {
      return known;
    }
    Map<Integer, Long> found = new ConcurrentHashMap<>();
    int[] unknown = shards.stream().filter(each -> known.applyAsLong(each) == BUSY).toArray();
    try {
      looks.runAll(
          protocol.workers,
          unknown.length,
          i -> found.put(unknown[i], lookAt(unknown[i], optional)));
    } catch (SQLException e) {
      // Closing the gates knows what to do about it.
      noteCrowded();
    }
    return shard -> found.getOrDefault(shard, known.applyAsLong(shard));
  }

  private long lookAt(int shard, BitSet optional) throws SQLException {
    try (ShardConnection connection = borrowCloser(shard, optional)) {
      if (connection.pipelines()) {
        connection.begin();
        connection.askAfter("ROLLBACK");
      } else {
        // An earlier borrower may have turned it off, and the gate would then stay closed.
        connection.autoCommit();
      }
      return QuietMarks.combined(closeOn(connection, false), minded);
    }
  }

  @Override
  public void noteCrowded() {
    crowdedUntil = System.nanoTime() + CROWDED_NANOS;
  }

  private ShardConnection borrowCloser(int shard, BitSet optional) throws SQLException {
    return pool.borrow(
        shard,
        ConnectionPool.PRIMARY,
        closing,
        null,
        optional.get(shard) ? TimeLimits.background() : TimeLimits.current());
  }

  /** Closes a gate until the connection's transaction ends, and returns all its marks. */
  private long[] closeOn(ShardConnection connection, boolean exclusive) throws SQLException {
    connection.deadlocks().markYielding();
    String lock = gate.closing(exclusive);
    if (!lock.isEmpty()) {
      connection.sendFirst(lock);
    }
    long[] found = requireNonNull(connection.first(marksQuery, Jdbc::numbers));
    quiet.foundEmpty(connection.shard(), found);
    return found;
  }

  @Override
  public void askForMark(ShardConnection connection) {
    if (connection.pipelines()) {
      connection.askAfter(markQuery.sql());
    }
  }

  @Override
  public boolean isUnchanged(int shard, long mark, @Nullable ShardConnection asked)
      throws SQLException {
    if (mark == BUSY) {
      return false;
    }
    long[] answer = asked == null ? null : asked.answer(markQuery.sql());
    long[] now = answer != null ? answer : marksOnceEmpty(shard);
    boolean same = now != null && QuietMarks.combined(now, -1) == mark;
    if (!same && quietMarks().applyAsLong(shard) == mark) {
      // The common mark is kept unless it is the only one, since all other readers need it.
      quiet.forget(shard, minded == 1 ? 1 : minded & ~1);
    }
    return same;
  }

  /** Committers queue behind a reader that waits, so it waits briefly and then lets them by. */
  @Override
  public Closure close(BitSet shards, BitSet optional, BitSet exclusive, Duration longest)
      throws SQLException {
    Duration patience =
        ServerGate.IDLE_LIMIT
            .multipliedBy(2)
            .plus(protocol.options.recoveryInterval().multipliedBy(2));
    long deadline = System.nanoTime() + patience.toNanos();
    BitSet wanted = (BitSet) shards.clone();
    prepareExclusive(exclusive);
    for (int attempt = 1; ; attempt++) {
      Closed closed = new Closed(wanted, exclusive, true);
      int shard = -1;
      long start = System.nanoTime();
      try {
        closed.openAfter(LONGEST_CLOSING);
        while ((shard = wanted.nextSetBit(shard + 1)) >= 0) {
          closed.add(shard, optional);
        }
        closed.openAfter(longest);
        return closed;
      } catch (SQLException e) {
        closed.close();
        FailureKind kind = Failure.kindOf(e);
        if (kind.isContention() && System.nanoTime() - deadline < 0) {
          Duration waited = Duration.ofNanos(System.nanoTime() - start);
          protocol.recovery().hurry(shard);
          TimeLimits.current().sleep(waited);
        } else if (kind.isContention()) {
          throw SqlState.ROLLED_BACK.error(
              "Shard "
                  + shard
                  + " has a commit in doubt, which this statement could see in part. Recovery will"
                  + " settle it once the shard that decides it can be reached.",
              e);
        } else if (!RetryPolicy.RECONNECT.cures(kind)
            || !RetryPolicy.RECONNECT.allowsAfter(attempt)) {
          if (!kind.isOutage() || !optional.get(shard)) {
            throw e;
          }
          wanted.clear(shard);
        }
      } catch (RuntimeException | Error e) {
        closed.close();
        throw e;
      }
    }
  }

  @Override
  public Closure pauseCommits(BitSet shards, Duration longest) throws SQLException {
    Closed closed = new Closed(shards, new BitSet(), false);
    try {
      closed.openAfter(longest);
      for (int shard : shards.stream().toArray()) {
        closed.add(shard, new BitSet());
      }
      // Every commit of several shards writes its decision before it prepares a branch.
      for (int shard : shards.stream().toArray()) {
        closed.onHolder(
            shard,
            holder -> {
              protocol.decisions().block(holder);
              return true;
            });
      }
      for (int shard : protocol.obstacle() == null ? shards.stream().toArray() : new int[0]) {
        Branches server = protocol.branches(shard);
        while (!closed.onHolder(shard, holder -> holder.call(server::prepared)).isEmpty()) {
          LockSupport.parkNanos(POLL_NANOS);
        }
      }
      return closed;
    } catch (SQLException | RuntimeException | Error e) {
      closed.close();
      throw e;
    }
  }

  /** Each gate is held by a connection of its own, which a timer may take away at any time. */
  private final class Closed implements Closure {
    private final BitSet shards;
    private final BitSet exclusive;
    private final Map<Integer, Long> marks = new HashMap<>();
    private final Map<Integer, ShardConnection> holders = new ConcurrentHashMap<>();
    private @Nullable Future<?> timer;
    private long moves;

    /**
     * Whether a gate that has opened too soon still counts as closed while its mark is unchanged.
     */
    private final boolean trustsMarks;

    private volatile boolean expired;

    Closed(BitSet shards, BitSet exclusive, boolean trustsMarks) {
      this.trustsMarks = trustsMarks;
      this.shards = shards;
      this.exclusive = exclusive;
    }

    void add(int shard, BitSet optional) throws SQLException {
      ShardConnection connection = borrowCloser(shard, optional);
      try {
        connection.begin();
        long[] found = closeOn(connection, exclusive.get(shard));
        marks.put(shard, QuietMarks.combined(found, minded));
        moves += found[found.length - 1];
        holders.put(shard, connection);
      } catch (SQLException | RuntimeException | Error e) {
        connection.close();
        throw e;
      }
    }

    /** The timer cannot take the connection away meanwhile. */
    <T> T onHolder(int shard, ConnectionPool.Work<T> work) throws SQLException {
      ShardConnection holder = expired ? null : holders.remove(shard);
      if (holder == null) {
        throw SqlState.ROLLED_BACK.error("The commits that were under way did not end in time.");
      }
      try {
        return work.on(holder);
      } finally {
        holders.put(shard, holder);
      }
    }

    void openAfter(Duration time) {
      stopTimer();
      timer = protocol.workers.startAfter(time, this::openAll);
    }

    private void stopTimer() {
      if (timer != null) {
        timer.cancel(false);
      }
    }

    @Override
    public BitSet shards() {
      return shards;
    }

    @Override
    public long moves() {
      return moves;
    }

    @Override
    public boolean open(int shard) throws SQLException {
      return release(shard)
          || (trustsMarks
              && !exclusive.get(shard)
              && isUnchanged(shard, requireNonNull(marks.get(shard)), null));
    }

    /** Returns whether it was still held. A server ends the connection of a JVM that has paused. */
    private boolean release(int shard) {
      try (ShardConnection holder = holders.remove(shard)) {
        if (holder != null) {
          holder.rollback();
        }
        return holder != null && !holder.isBroken();
      }
    }

    private void openAll() {
      expired = true;
      holders.keySet().stream().sorted().forEach(this::release);
    }

    @Override
    public void close() {
      stopTimer();
      openAll();
    }
  }
}
