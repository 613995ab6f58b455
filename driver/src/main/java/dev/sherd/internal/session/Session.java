package dev.sherd.internal.session;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.backend.WriterLock;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.cluster.ShardErrors;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** One logical connection: which physical one a statement gets, and in what transaction. */
public final class Session {
  private static final int VALIDATION_SECONDS = 3;

  private final Cluster cluster;
  private final boolean keepsCluster;
  private final Backend backend;
  private final Links links;
  private final SessionView view;
  private final Settings settings;
  private final Scopes scopes;
  private final Trace trace;
  private final AtomicBoolean closed = new AtomicBoolean();
  private final ReentrantLock turn = new ReentrantLock();
  private boolean autoCommit = true;

  private @Nullable Transaction transaction;
  private Footprint footprint = Footprint.NONE;
  private boolean calledUserCode;

  private @Nullable Runnable beforeNextUse;

  /** Work that changes all that it should or nothing. */
  @FunctionalInterface
  public interface Work<T> {
    T run() throws SQLException;
  }

  /** Why a statement wants a shard. */
  public enum Access {
    READ,
    /** A read on which the statement's own writes depend. */
    READ_FOR_WRITE,
    WRITE,
    SCHEMA
  }

  public Session(ClusterConfig config) throws SQLException {
    this(Cluster.acquire(config), true);
  }

  /** One for Sherd's own work, which does not keep the cluster open. */
  public static Session aside(Cluster cluster) throws SQLException {
    return new Session(cluster, false);
  }

  private Session(Cluster cluster, boolean keepsCluster) throws SQLException {
    this.cluster = cluster;
    this.keepsCluster = keepsCluster;
    this.backend = cluster.backend();
    this.trace = new Trace(cluster, keepsCluster);
    this.links = new Links(cluster);
    this.view = new SessionView(this, cluster);
    this.settings = new Settings(this, cluster, links);
    this.scopes = new Scopes(this, cluster);
    try {
      // The cluster may have been opened long ago, and these credentials revoked since.
      links.firstReachable();
    } catch (SQLException e) {
      close();
      throw e;
    }
  }

  /** Threads that share a connection take turns, as they do with the backends' own drivers. */
  public ReentrantLock turn() {
    return turn;
  }

  public Cluster cluster() {
    return cluster;
  }

  public SessionView view() {
    return view;
  }

  public Settings settings() {
    return settings;
  }

  public Scopes scopes() {
    return scopes;
  }

  public Trace trace() {
    return trace;
  }

  public Links links() {
    return links;
  }

  public int shardCount() {
    return cluster.shardCount();
  }

  public boolean inTransaction() {
    return transaction != null || !autoCommit;
  }

  /** Whether a transaction has touched a shard. */
  public boolean hasJoined() {
    return transaction != null && !transaction.links().isEmpty();
  }

  /** Whether others may have to wait for the transaction, if only for the writer lock. */
  public boolean mayHoldLocks() {
    return hasJoined() || (transaction != null && transaction.holdsWriterLock());
  }

  /** Call it before each statement. */
  public void startStatement() throws SQLException {
    finishLazyWork();
    if (transaction != null) {
      transaction.requireUsable();
    }
    footprint = Footprint.NONE;
    if (!hasJoined()) {
      calledUserCode = false;
      view.reset();
    }
    if (!mayHoldLocks()) {
      cluster.maintenance().runIfDue();
    }
  }

  /** Keeps work that a result may never need, and that must not see what the session does next. */
  public void beforeNextUse(Runnable work) {
    finishLazyWork();
    beforeNextUse = work;
  }

  private void finishLazyWork() {
    Runnable work = beforeNextUse;
    beforeNextUse = null;
    if (work != null) {
      work.run();
    }
  }

  /** Whether the transaction has touched this shard. */
  public boolean hasJoined(int shard) {
    return transaction != null
        && transaction.links().stream().anyMatch(link -> link.shard() == shard);
  }

  /** Takes the writers' turn before a write reads anything, as one file would. */
  public void beginWriting() throws SQLException {
    if (inTransaction()
        && !scopes.isLone()
        && settings.commitMode() != Options.CommitMode.SINGLE_SHARD) {
      begin().lockCluster();
    }
  }

  /** Runs a check just before the open transaction commits. */
  public void beforeCommit(Work<?> check) {
    begin().checks().add(check);
  }

  /** Runs those checks now. They stay, since a rollback to a savepoint could undo what met them. */
  public void checkEarly() throws SQLException {
    for (Work<?> check :
        transaction == null ? List.<Work<?>>of() : List.copyOf(transaction.checks())) {
      check.run();
    }
  }

  public Footprint footprint() {
    return footprint;
  }

  /** Says what the statement that has just been planned may do. */
  public void expect(Footprint planned) {
    footprint = planned;
    calledUserCode |= planned.callsUserCode();
  }

  /**
   * Whether the statement must visit its shards one by one, in rising order. Two that lock the same
   * rows on several servers then queue at the first, and cannot deadlock.
   */
  public boolean locksInOrder() {
    return footprint.locksRows() && inTransaction() && backend.has(Backend.Trait.SERVER);
  }

  /**
   * The shard's connection, inside the transaction if there is one. Ask again before each
   * statement, since the shards that were asked for meanwhile decide how long it may wait for a
   * lock.
   */
  public Link link(int shard, Access access) throws SQLException {
    boolean writes = access != Access.READ && access != Access.READ_FOR_WRITE;
    if (writes) {
      settings.requireWritable();
    }
    trace.visits(shard);
    Link link = caughtUp(shard);
    // A read on a dead connection is simply run again, but a write or a transaction cannot be.
    boolean risky =
        backend.has(Backend.Trait.SERVER)
            && link.wakes(System.nanoTime())
            && (transaction == null ? writes || !autoCommit : !transaction.has(link));
    if (risky && !link.call(connection -> connection.isValid(VALIDATION_SECONDS))) {
      link.close();
      link = links.get(shard);
    }
    if (!inTransaction()) {
      link.setAutoCommit(true);
      return link;
    }
    Transaction current = begin();
    WriterLock lock = settings.readOnly() ? null : backend.writerLock();
    boolean alone =
        scopes.isLone()
            || (settings.commitMode() == Options.CommitMode.SINGLE_SHARD
                && access != Access.SCHEMA);
    if (lock != null && !alone && (access != Access.READ || lock.beforeReads())) {
      current.lockCluster();
    }
    boolean joins = !current.has(link);
    if (joins
        && hasJoined()
        && access != Access.SCHEMA
        && backend.has(Backend.Trait.SERVER)
        && (current.isSerializable()
            || settings.isolation() == Connection.TRANSACTION_SERIALIZABLE)) {
      throw SqlState.REFUSED.error(
          "A SERIALIZABLE transaction cannot use a second shard, since no snapshot spans shards."
              + " Keep it to one distribution key, or lower the isolation level.");
    }
    current.join(link);
    if (footprint.movedAt() > 0 && backend.has(Backend.Trait.SERVER)) {
      current.requireSnapshotSince(footprint.movedAt(), link, settings);
    }
    if (access == Access.SCHEMA) {
      current.waits().noteSchemaChange();
    }
    current.waits().before(link, writes || footprint.locksRows());
    if (writes) {
      current.noteWrite(link, access != Access.SCHEMA);
    } else if (joins
        && lock != null
        && (access == Access.READ_FOR_WRITE || lock.beforeReads() || current.holdsWriterLock())) {
      // A file that has been read cannot be written once another connection has committed to it.
      link.run(backend.storage()::lockSchema);
    }
    return link;
  }

  private Link caughtUp(int shard) throws SQLException {
    Link link = links.get(shard);
    if (transaction == null || !transaction.has(link)) {
      cluster.commits().catchUp(shard);
    }
    return link;
  }

  /**
   * Takes the turns of broadcast tables, on every server in rising order. Shard 0's would not do:
   * it is free again while the last writer's rows have yet to show on the other shards.
   */
  public void lockCopies(List<Long> tables, ServerCommits server) throws SQLException {
    Set<Long> held = begin().lockedCopies();
    List<Long> needed = tables.stream().filter(table -> !held.contains(table)).toList();
    for (int shard : needed.isEmpty() ? new int[0] : cluster.shards()) {
      Link link = link(shard, Access.WRITE);
      for (long table : needed) {
        cluster.bookkeeping().lockCopy(link, table, server);
      }
    }
    held.addAll(needed);
  }

  /** Rises with each write of the open transaction. */
  public long writes() {
    return transaction == null ? 0 : transaction.writes();
  }

  /** Whether an error has rolled the transaction back, and the application has yet to. */
  public boolean isLost() {
    return transaction != null && transaction.isLost();
  }

  /** Call it just before a write is sent, once all its shards have agreed to take it. */
  public void countWrite() {
    if (transaction != null) {
      transaction.countWrite();
    }
  }

  /**
   * The shard's connection for a look at its catalog, which does not bring it into the transaction.
   */
  public Link peek(int shard) throws SQLException {
    Link link = caughtUp(shard);
    if (transaction == null || !transaction.has(link)) {
      link.setAutoCommit(true);
      return link;
    }
    return link(shard, Access.READ);
  }

  /** The shard that the transaction touched first, or else the lowest that can be reached. */
  public int anyShard() throws SQLException {
    return transaction != null && hasJoined()
        ? transaction.links().iterator().next().shard()
        : links.firstReachable();
  }

  /** Shard 0 unless it is down. */
  public int homeShard() throws SQLException {
    return links.firstReachable();
  }

  /** For metadata. It must not be closed or handed to the application. */
  public Connection homeConnection() throws SQLException {
    return peek(homeShard()).connection();
  }

  public Catalog freshCatalog() throws SQLException {
    view.refresh(homeShard());
    return view.schema().catalog();
  }

  /** Starts a transaction, as BEGIN does, unless one is open. */
  public void open() {
    begin();
  }

  Transaction begin() {
    if (transaction == null) {
      transaction = new Transaction(cluster, view, settings.commitMode(), !settings.readOnly());
    }
    return transaction;
  }

  /** Opens a transaction for one statement. */
  void begin(Transaction own) {
    transaction = own;
  }

  boolean isIn(Transaction other) {
    return other.equals(transaction);
  }

  /**
   * Does to the transaction what one database would after this error, and returns what to throw.
   */
  public SQLException failed(SQLException error) {
    int shard = ShardErrors.shardOf(error);
    if (shard < 0) {
      return error;
    }
    if (backend.classify(error) == Failure.MUST_RETRY) {
      return retryable(error);
    }
    if (transaction != null && !transaction.isLost()) {
      if (transaction.wasEndedBy(error)) {
        transaction.lose(error);
        return error;
      }
      if (backend.has(Backend.Trait.ERROR_ABORTS_TRANSACTION)
          && transaction.links().stream().anyMatch(link -> link.shard() == shard)) {
        transaction.fail(error);
      }
    }
    return error;
  }

  /**
   * As {@link #failed(SQLException)}, where the shard that raised the error may have been let go.
   */
  public SQLException failed(SQLException error, boolean restarted) {
    if (restarted && transaction != null && backend.has(Backend.Trait.ERROR_ABORTS_TRANSACTION)) {
      transaction.fail(error);
    }
    return failed(error);
  }

  /**
   * Takes back all that the transaction has sent, and keeps it open. Returns whether it had sent
   * any.
   */
  public boolean restart() {
    boolean joined = hasJoined();
    if (mayHoldLocks()) {
      begin().restart();
      view.reset();
    }
    return joined;
  }

  /** Rolls back on every shard, and returns the error that invites a retry. */
  public SQLException retryable(SQLException cause) {
    if (transaction != null) {
      transaction.rollback();
      transaction = null;
      view.forgetSettings();
    }
    String state =
        String.valueOf(cause.getSQLState()).startsWith("40")
            ? cause.getSQLState()
            : SqlState.ROLLED_BACK.code();
    return SqlState.exception(
        cause.getMessage() + " The transaction was rolled back on every shard; run it again.",
        state,
        cause.getErrorCode(),
        cause);
  }

  public boolean autoCommit() {
    return autoCommit;
  }

  public void setAutoCommit(boolean on) throws SQLException {
    if (on != autoCommit) {
      autoCommit = on;
      if (on) {
        end(true);
      }
    }
  }

  public void commit() throws SQLException {
    requireTransaction("commit");
    end(true);
  }

  public void rollback() throws SQLException {
    requireTransaction("roll back");
    end(false);
  }

  /** Ends the transaction, if there is one. */
  public void end(boolean commit) throws SQLException {
    turn.lock();
    try {
      endInTurn(commit);
    } finally {
      turn.unlock();
    }
  }

  private void runChecks(Transaction current) throws SQLException {
    try {
      while (!current.hasFailed() && !current.checks().isEmpty()) {
        current.checks().remove().run();
      }
    } catch (SQLException | RuntimeException e) {
      endInTurn(false);
      throw e;
    }
  }

  private void endInTurn(boolean commit) throws SQLException {
    if (commit && transaction != null) {
      runChecks(transaction);
    }
    Transaction ending = transaction;
    transaction = null;
    if (ending != null && !ending.settings().isEmpty()) {
      view.forgetSettings();
    }
    if (ending != null && commit) {
      try {
        ending.commit(calledUserCode);
      } catch (SQLException e) {
        throw failed(e);
      }
      view.committed();
      for (Transaction.Setting setting : ending.settings()) {
        if (setting.key() != null) {
          settings.configure(setting.key(), connection -> Jdbc.execute(connection, setting.sql()));
        }
      }
    } else if (ending != null) {
      ending.rollback();
    }
  }

  private Transaction requireTransaction(String action) throws SQLException {
    if (!inTransaction()) {
      throw SqlState.BAD_TRANSACTION_STATE.error(
          "Cannot " + action + " in auto-commit mode. Call setAutoCommit(false) first.");
    }
    return begin();
  }

  public void savepoint(String name) throws SQLException {
    Transaction current = requireTransaction("set a savepoint");
    current.requireUsable();
    current.savepoint(name);
  }

  public void rollbackTo(String name) throws SQLException {
    Transaction current = requireTransaction("roll back");
    if (current.isLost()) {
      current.requireUsable();
    }
    current.rollbackTo(current.find(name));
    view.forgetSettings();
  }

  /** Returns whether it was the outermost savepoint. */
  public boolean release(String name) throws SQLException {
    Transaction current = requireTransaction("release a savepoint");
    current.requireUsable();
    int position = current.find(name);
    current.release(position);
    return position == 0;
  }

  public void forgetStatements() {
    links.open().forEach(Link::forgetStatements);
  }

  /** A shard that is down does not make the connection useless, so one that answers is enough. */
  public boolean isValid(int seconds) throws SQLException {
    boolean valid = false;
    for (Link link : links.open()) {
      if (link.connection().isValid(seconds)) {
        valid = true;
      } else {
        link.close();
      }
    }
    try {
      return valid || (!hasJoined() && links.firstReachable() >= 0);
    } catch (SQLException unreachable) {
      return false;
    }
  }

  public void abort() {
    links.abort();
  }

  public void close() {
    if (!closed.getAndSet(true)) {
      try {
        Jdbc.discard(() -> end(false));
        links.close();
      } finally {
        if (keepsCluster) {
          cluster.release();
        }
      }
    }
  }
}
