package dev.sherd.internal.exec;

import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.metadata.DdlLog;
import dev.sherd.internal.metadata.LoggedChange;
import dev.sherd.internal.metadata.Schema;
import dev.sherd.internal.metadata.ShardState;
import dev.sherd.internal.metadata.Versions;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.session.CatalogView;
import dev.sherd.internal.session.Session;
import java.sql.SQLException;
import java.time.Duration;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Makes sure that a statement was not routed by a stale cache.
 *
 * <p>Every shard that a statement visits has been asked for its versions within the lease. That
 * bounds how long an expired partition shows. A shard on which the statement relies on a
 * partition's absence is asked now, because a row committed there must not be missed.
 */
public final class Freshness {
  /** After this many tries, a view that was read since the statement began is good enough. */
  private static final int STRICT_ATTEMPTS = 3;

  private static final Duration LONGEST_FREEZE = Duration.ofSeconds(30);
  private static final int MOST_FREEZES = 20;
  private static final long FREEZE_POLL_NANOS = 10_000_000;

  private final Session session;
  private final CatalogView view;
  private final CatalogCache shared;
  private final DdlLog log;
  private final Schema schema;
  private final Attempts attempts;

  /** The partitions that routing saw. Most statements look at one shard, and need no map. */
  private @Nullable ShardState firstUsed;

  private int firstShard;
  private @Nullable Map<Integer, ShardState> used;
  private @Nullable BitSet relied;
  private @Nullable BitSet lackPartitions;
  private boolean settled;
  private boolean changesCatalog;

  /** What is remembered from one try of a statement to the next. */
  public static final class Attempts {
    private int count;
    private int freezes;
    private @Nullable BitSet asked;
    private ReadView.@Nullable Retries torn;

    /** Begins a try, and returns its number. */
    public int next() {
      return ++count;
    }

    public int count() {
      return count;
    }

    public ReadView.Retries torn() {
      torn = torn == null ? new ReadView.Retries() : torn;
      return torn;
    }

    /** The try that has just failed was torn, which says nothing of the catalog. */
    public void discount() {
      count--;
    }

    boolean asked(int shard) {
      return asked != null && asked.get(shard);
    }

    void ask(int shard) {
      asked = asked == null ? new BitSet() : asked;
      asked.set(shard);
    }
  }

  Freshness(Session session, Schema schema, Attempts attempts) {
    this.session = session;
    this.view = session.view();
    this.shared = session.cluster().metadata().catalog();
    this.log = session.cluster().metadata().ddlLog();
    this.schema = schema;
    this.attempts = attempts;
  }

  /** Prepares a statement that has finished for its next run, and returns the tries of that. */
  public Attempts reset() {
    settled = false;
    firstUsed = null;
    used = null;
    relied = null;
    lackPartitions = null;
    attempts.count = 0;
    attempts.freezes = 0;
    attempts.asked = null;
    attempts.torn = null;
    return attempts;
  }

  public ShardState state(int shard) throws SQLException {
    ShardState state = view.state(shard);
    if (firstUsed == null) {
      firstUsed = state;
      firstShard = shard;
    } else if (shard != firstShard) {
      used = used == null ? new HashMap<>() : used;
      used.putIfAbsent(shard, state);
    }
    return state;
  }

  /** The statement relies on what the shard lacks, so {@link #checkAbsences} must ask it. */
  public void reliesOn(int shard) {
    relied = relied == null ? new BitSet() : relied;
    relied.set(shard);
  }

  /** As {@link #reliesOn}, where a partition that the shard lacks could have matching rows. */
  void reliesOnPartitions(int shard) {
    reliesOn(shard);
    lackPartitions = lackPartitions == null ? new BitSet() : lackPartitions;
    lackPartitions.set(shard);
  }

  /** Whether the next {@link #checkAbsences} will need the shard's versions. */
  boolean needsVersions(int shard) {
    return relied != null && relied.get(shard);
  }

  /** Whether routing has relied on the absence of something since the last check. */
  public boolean reliesOnAbsence() {
    return relied != null;
  }

  public ReadView.Retries retries() {
    return attempts.torn();
  }

  /** The statement has begun to write, and is not to start again for what others change. */
  public void settle() {
    settled = true;
  }

  /** The statement changes the catalog itself, so a newer catalog is no reason to retry it. */
  public void changesCatalog() {
    changesCatalog = true;
  }

  public boolean isSettled() {
    return settled;
  }

  /** Both checks, for statements that are about to be sent. */
  public void checkRoute(List<ShardSql> statements) throws SQLException {
    checkLeases(statements);
    checkAbsences();
  }

  /** Asks each shard whose lease has run out for its versions. */
  public void checkLeases(List<ShardSql> statements) throws SQLException {
    long now = shared.now();
    for (int i = 0; i < statements.size(); i++) {
      checkLease(statements.get(i).shard(), now);
    }
  }

  public void checkLease(int shard, long now) throws SQLException {
    if (!settled && !view.isLeased(shard, now) && !attempts.asked(shard) && isStale(shard)) {
      throw new StaleCatalogException();
    }
  }

  /** Asks each shard on which the statement relies on the absence of a table or a partition. */
  public void checkAbsences() throws SQLException {
    checkAbsences(null);
  }

  /**
   * As {@link #checkAbsences()}, for a statement that only reads. A shard need not be asked if the
   * view has learned that it holds just what routing saw.
   */
  public void checkAbsences(@Nullable ReadView reads) throws SQLException {
    if (lackPartitions != null) {
      session.snapshots().dependOnAbsentPartitions(lackPartitions);
      lackPartitions = null;
    }
    BitSet shards = relied;
    relied = null;
    boolean stale = false;
    for (int shard = shards == null ? -1 : shards.nextSetBit(0);
        shards != null && shard >= 0;
        shard = shards.nextSetBit(shard + 1)) {
      if ((attempts.count <= STRICT_ATTEMPTS || !attempts.asked(shard))
          && (reads == null || !routedBy(shard, reads.versionsOf(shard)))) {
        stale |= isStale(shard);
      }
    }
    if (stale) {
      throw new StaleCatalogException();
    }
  }

  /** After an error that a stale cache could explain: whether it was stale. */
  public boolean wasStale(int shard) throws SQLException {
    if (changesCatalog) {
      return false;
    }
    // A transaction's snapshot can also be older than the catalog that the JVM has since read.
    return isStale(shard)
        || view.refresh(shard).catalog() != schema.catalog().version()
        || isChanging(shard);
  }

  /** Where DDL is not transactional, a table can be gone before the catalog says so. */
  private boolean isChanging(int shard) throws SQLException {
    LoggedChange pending = log.pending();
    // A move may be waiting for this very transaction.
    if (pending != null && !(pending.stepwise() && session.transactions().hasJoined())) {
      log.recover();
    }
    // A change that is no longer pending has reached shard 0 at least.
    return isStale(session.home().shard()) || isStale(shard) || pending != null;
  }

  /** Whether the shard has left the cluster. */
  public boolean hasLeft(int shard) throws SQLException {
    return shard > 0
        && isStale(session.home().shard())
        && !view.schema().catalog().ring().has(shard);
  }

  /**
   * For a statement that went to shard 0 as it was: whether one of its tables may have become a
   * stand-in before it ran. While the lease lasts none can have, so nothing is asked.
   */
  public boolean passedStandIn(String sql) throws SQLException {
    if (!view.isLeased(0, shared.now()) && !endsLeases()) {
      view.refresh(0);
    }
    if (endsLeases()) {
      LoggedChange pending = log.pending();
      if (pending != null && hasMoved(pending.effects().entries(), sql)) {
        // Its mover may have died. A living one may be waiting for this very transaction.
        if (!session.transactions().hasJoined()) {
          log.recover();
        }
        return true;
      }
      view.refresh(0);
    }
    return !view.schema().equals(schema) && hasMoved(view.schema().catalog().entries(), sql);
  }

  private boolean hasMoved(Collection<Entry> entries, String sql) {
    return entries.stream()
        .anyMatch(
            entry ->
                entry instanceof Table table
                    && table.moveState().movedAt() > schema.catalog().version()
                    && StoredCode.mentions(sql, table.name().name()));
  }

  /** Whether a move is about to switch tables, so that no lease may be trusted. */
  public boolean endsLeases() {
    Move move = view.schema().catalog().move();
    return move != null && move.endsLeases();
  }

  /** Waits for a move to go on, and returns whether it has. Such a wait counts as no try. */
  public boolean awaitsNewCatalog(StatementControl control) throws SQLException {
    long end = System.nanoTime() + LONGEST_FREEZE.toNanos();
    attempts.count = 1;
    while (attempts.freezes < MOST_FREEZES && System.nanoTime() - end < 0) {
      control.check();
      if (isStale(session.home().shard())) {
        attempts.freezes++;
        return true;
      }
      LockSupport.parkNanos(FREEZE_POLL_NANOS);
    }
    return false;
  }

  public boolean isFirstTry() {
    return attempts.count == 1;
  }

  /** Whether the statement has been tried several times, so that a race is an unlikely cause. */
  public boolean hasBeenTriedOften() {
    return attempts.count > STRICT_ATTEMPTS;
  }

  private boolean isStale(int shard) throws SQLException {
    view.refresh(shard);
    attempts.ask(shard);
    ShardState seen = seen(shard);
    return !view.schema().equals(schema)
        || (seen != null && seen.version() != view.state(shard).version());
  }

  private boolean routedBy(int shard, @Nullable Versions versions) {
    ShardState seen = seen(shard);
    return versions != null
        && versions.catalog() == schema.catalog().version()
        && (seen == null || seen.version() == versions.partitions());
  }

  private @Nullable ShardState seen(int shard) {
    return shard == firstShard ? firstUsed : used == null ? null : used.get(shard);
  }
}
