package dev.sherd.internal.session;

import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.diagnostics.StatementLog;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.metadata.CatalogOverlay;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.SessionState;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.StatementAtomicity;
import dev.sherd.internal.transaction.TransactionManager;
import dev.sherd.internal.transaction.TransactionServices;
import dev.sherd.internal.transaction.TransactionState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One logical connection: its settings, its leases, its transaction and its view of the catalog.
 * One thread uses it at a time, which the JDBC surface sees to.
 */
public final class Session implements AutoCloseable {
  private final ClusterServices cluster;
  private final boolean ofApplication;
  private final TimeLimits limits = new TimeLimits();
  private final TransactionManager transactions;
  private final StatementAtomicity atomicity;
  private final Leases leases;
  private final SessionSettings settings;
  private final CatalogView view;
  private final SnapshotPolicy snapshots;
  private final CommitWaits waits;
  private final ReplicaReads replicas;
  private final ExtraConnections extras;
  private final HomeShard home;
  private final StatementLog log;
  private final RunningCode code = new RunningCode();
  private final StoredRoutines routines = new StoredRoutines(this);
  private @Nullable Runnable beforeNextUse;

  private Session(ClusterServices cluster, boolean ofApplication, int places) {
    this.cluster = cluster;
    this.ofApplication = ofApplication;
    TransactionServices services = cluster.transactions();
    this.transactions = new TransactionManager(services, new TransactionEnds());
    this.atomicity = new StatementAtomicity(transactions, services);
    this.leases = new Leases(cluster.pool(), transactions, places);
    this.extras = new ExtraConnections(this, leases);
    this.home = new HomeShard(this, leases, ofApplication);
    this.settings =
        new SessionSettings(
            this, leases, ofApplication ? SessionState.DEFAULT : cluster.pool().internal());
    this.view = new CatalogView(this);
    this.snapshots = new SnapshotPolicy(this, ofApplication);
    this.waits = new CommitWaits(this, ofApplication);
    this.replicas = new ReplicaReads(this, ofApplication);
    this.log = new StatementLog(cluster.statistics(), cluster.dialect().syntax(), ofApplication);
  }

  /** One for the application. It borrows nothing yet. */
  public static Session open(ClusterServices cluster) throws SQLException {
    Session session = new Session(cluster, true, 1);
    session.transactions.setAutoCommit(cluster.backend().connectionDefaults().autoCommit());
    return session;
  }

  /**
   * One for Sherd's own work. Each of its statements sees all that has been committed, and it keeps
   * its connections until it is closed.
   *
   * @param places how many the work takes under {@code sherd.maxConnectionsPerShard}
   */
  public static Session internal(ClusterServices cluster, int places) throws SQLException {
    Session session = new Session(cluster, false, places);
    session.leases.admit();
    return session;
  }

  private final class TransactionEnds implements TransactionManager.Listener {
    @Override
    public void committed(CatalogOverlay changes, List<Setting> lasting) {
      leases.releaseLingering();
      lasting.forEach(settings::adopt);
      view.committed(changes);
    }

    @Override
    public void settingsUndone() {
      view.forgetSettings();
    }

    @Override
    public void schemaUndone() {
      cluster.pool().forgetStatements();
    }
  }

  public ClusterServices cluster() {
    return cluster;
  }

  public TimeLimits limits() {
    return limits;
  }

  public TransactionManager transactions() {
    return transactions;
  }

  public StatementAtomicity atomicity() {
    return atomicity;
  }

  public SessionSettings settings() {
    return settings;
  }

  public CatalogView view() {
    return view;
  }

  public SnapshotPolicy snapshots() {
    return snapshots;
  }

  public ReplicaReads replicas() {
    return replicas;
  }

  public ExtraConnections extras() {
    return extras;
  }

  public HomeShard home() {
    return home;
  }

  public RunningCode code() {
    return code;
  }

  public StoredRoutines routines() {
    return routines;
  }

  public StatementLog log() {
    return log;
  }

  // ---- Calls and statements

  /** Call it before each statement. */
  public void startStatement() throws SQLException {
    finishLazyWork();
    leases.requirePinsIntact();
    transactions.requireUsable();
    if (!transactions.hasJoined()) {
      view.forgetSnapshot();
    }
    if (transactions.state() == TransactionState.IDLE) {
      waits.forgetTransaction();
    }
    replicas.startStatement();
  }

  /** Call it after each call of the application's. It gives back the connections that are free. */
  public void endCall() {
    boolean timed = limits.endCall();
    leases.releaseUnused();
    if (timed) {
      leases.apply(limits);
    }
  }

  /** Ends the transactions of reads that are over, whose locks DDL or LOCK TABLE would wait for. */
  public void endFinishedReads() {
    leases.releaseClosedExtras();
    cluster.pool().stopLingering();
  }

  /** Gives back what is free, before a wait or work that would otherwise keep others from it. */
  public void releaseUnused() {
    if (ofApplication) {
      leases.releaseUnused();
    }
  }

  /** Keeps work that a result may never need, and that must not see what the session does next. */
  public void beforeNextUse(Runnable work) {
    finishLazyWork();
    beforeNextUse = work;
  }

  /** For a call that ends the transaction or a part of it, which must not cut a load in two. */
  public TransactionManager transactionsAfterLazyWork() {
    finishLazyWork();
    return transactions;
  }

  public void finishLazyWork() {
    Runnable work = beforeNextUse;
    beforeNextUse = null;
    if (work != null) {
      work.run();
    }
  }

  /** Takes what a writer must hold before it reads anything. */
  public void beforeWriting() throws SQLException {
    leases.admit();
    transactions.beforeWriting();
  }

  /** Runs work outside a transaction, while no commit is under way that it could upset. */
  public <T> T excludingCommits(SqlWork<T> work) throws SQLException {
    leases.admit();
    return transactions.excludingCommits(work);
  }

  // ---- Connections

  /**
   * As {@link #connection(int, Access, Footprint, int, ServerChoice)}, for a statement that is not
   * planned.
   */
  public ShardConnection connection(int shard, Access access) throws SQLException {
    return connection(
        shard,
        access,
        Footprint.NONE,
        shard,
        access == Access.READ ? ServerChoice.JOINED : ServerChoice.PRIMARY);
  }

  /**
   * The shard's connection, inside the transaction if there is one. Ask again before each
   * statement. The session gives it back by itself. A caller that does not run its statement
   * through {@link ShardConnection} must flush that first.
   *
   * @param highestShard the highest that the statement may reach before it is done with this one
   */
  public ShardConnection connection(
      int shard, Access access, Footprint footprint, int highestShard, ServerChoice source)
      throws SQLException {
    if (access.writes()) {
      transactions.requireWritable();
    }
    if (access.writes() || (limits.isOptional(shard) && transactions.hasJoined())) {
      // It could not start again on another shard without losing something.
      limits.needsEveryShard();
    }
    log.visits(shard);
    boolean inTransaction = transactions.inTransaction();
    if (source == ServerChoice.PRIMARY) {
      replicas.keepToPrimaries();
    }
    if (inTransaction) {
      learnIsolation(shard);
      snapshots.before(shard, access, footprint.kind());
    }
    ShardConnection connection = caughtUp(shard, source);
    transactions.enlist(connection, access, footprint, highestShard);
    if (footprint.kind().usesRows()) {
      waits.before(connection, footprint);
      replicas.reads(connection);
    }
    if (inTransaction) {
      snapshots.after(shard, footprint.kind());
    }
    return connection;
  }

  /**
   * The shard's connection in auto-commit mode, for a plain query of a READ COMMITTED transaction,
   * which then has nothing to commit there. Null if the query must run in the transaction.
   *
   * @param tables those that the transaction must hold a lock on, on any one shard
   */
  public @Nullable ShardConnection detached(
      int shard, List<String> tables, Footprint footprint, ServerChoice source)
      throws SQLException {
    if (!transactions.inTransaction()
        || !snapshots.detachesReads()
        || !transactions.hasRead(tables)
        || transactions.participant(shard) != null
        || !transactions.localSettings().isEmpty()
        || view.hasOwnSchema()) {
      return null;
    }
    learnIsolation(shard);
    if (settings.isolation().keepsSnapshot()) {
      return null;
    }
    if (limits.isOptional(shard) && transactions.hasJoined()) {
      limits.needsEveryShard();
    }
    log.visits(shard);
    ShardConnection connection = caughtUp(shard, source);
    if (connection.lingers()) {
      // Its last transaction ends for free with the next, but not with a switch to auto-commit.
      return null;
    }
    connection.autoCommit();
    transactions.readDetached(shard);
    waits.before(connection, footprint);
    return connection;
  }

  /** The shard's connection, which joins the transaction for a snapshot or a setting. */
  ShardConnection reserve(int shard, ServerChoice source) throws SQLException {
    ShardConnection connection = caughtUp(shard, source);
    transactions.reserve(connection);
    return connection;
  }

  /** Asks the shard that is about to be used for the isolation level, if that is needed. */
  public void learnIsolation(int shard) throws SQLException {
    if (transactions.inTransaction()
        && transactions.knownIsolation() == null
        && cluster.backend().locksRows()) {
      var unused = transactions.isolation(caughtUp(shard, ServerChoice.JOINED));
    }
  }

  /** Under a cap, gives back the connections that are not in use, since a read will need others. */
  public void releaseIdle() {
    if (cluster.pool().isCapped()) {
      leases.releaseConnections();
    }
  }

  CommitWaits waits() {
    return waits;
  }

  /**
   * Makes the transaction's own statements from now on see every commit that is already prepared.
   */
  public void awaitPreparedCommits() throws SQLException {
    if (!waits.passWithNextStatements()) {
      cluster.commits().awaitPrepared(cluster.metadata().catalog().shards());
    }
  }

  /** The statement reads a shard over a connection that is not the session's own. */
  public void readAside(int shard, Footprint footprint) {
    transactions.readAside(shard);
    waits.used(shard, footprint);
  }

  /** Whether an open result may be keeping an old snapshot on one of its connections to files. */
  public boolean hasOldSnapshots() {
    return !cluster.backend().locksRows()
        && leases.own().stream().anyMatch(ShardConnection::isShared);
  }

  /** Whether only the session's own connection has the rows or the state that a read may need. */
  public boolean needsOwnConnection(int shard) {
    // Under a cap there is no room for a third connection, beside that and a scratch one.
    return leases.isPinned(shard)
        || transactions.hasWritten(shard)
        || view.hasOwnSchema()
        || (cluster.pool().isCapped() && transactions.participant(shard) != null);
  }

  /**
   * The shard's connection for a look at its catalog, which does not make it join a transaction.
   */
  public ShardConnection peek(int shard) throws SQLException {
    ShardConnection connection = caughtUp(shard, ServerChoice.JOINED);
    if (transactions.participant(shard) == null) {
      connection.autoCommit();
      return connection;
    }
    // Any query may be the one that makes the shard take its snapshot.
    snapshots.before(shard, Access.READ, Footprint.Kind.EXPRESSION);
    transactions.actsOn(shard);
    return reserve(shard, ServerChoice.JOINED);
  }

  private ShardConnection caughtUp(int shard, ServerChoice source) throws SQLException {
    ShardConnection connection =
        replicas.isEnabled()
            ? replicas.own(shard, source, replica -> leases.get(shard, replica, settings.state()))
            : leases.get(shard, ConnectionPool.PRIMARY, settings.state());
    if (!connection.inTransaction()) {
      cluster.commits().catchUp(shard);
    }
    return connection;
  }

  /** The transaction goes on without this connection to a replica. */
  void letGo(ShardConnection connection) {
    transactions.letGo(connection);
    leases.disown(connection);
  }

  /** Code in the server can change a role unseen, but it also pins its connection. */
  public boolean mayHaveOtherRole() {
    return cluster.pool().loginRights().mayDiffer() || hasPins();
  }

  boolean hasPins() {
    return !leases.pinned().isEmpty();
  }

  /** Prepares for a statement that depends on the physical connection which runs it. */
  public void allowFor(SessionEffect effect, ShardConnection connection) throws SQLException {
    switch (effect) {
      case NONE, READS_TRANSACTION, ACTS_IN_TRANSACTION -> {}
      case LEAVES_VALUES -> connection.reserve();
      case KEEPS_STATE -> {
        leases.pin(connection);
        limits.needsEveryShard();
        waits.tookSessionLock(connection.shard());
      }
      case READS_WARNINGS -> {
        if (!connection.hadSameBorrower()) {
          // The session's own would have reserved it. Reading a table clears another's.
          var unused = cluster.metadata().tables().versions(connection);
        }
      }
      case READS_LAST_RESULT -> {
        leases.pin(connection);
        if (!connection.hadSameBorrower()) {
          throw SqlState.REFUSED.error(
              "The result of the statement before this one is gone with its pooled connection. Run"
                  + " both again, or use SQL_CALC_FOUND_ROWS or a transaction.");
        }
      }
    }
  }

  /** Keeps the connections of the open results, where a large object lives apart from its row. */
  public void pinLargeObjects() {
    if (cluster.dialect().has(Dialect.Trait.LARGE_OBJECTS)) {
      leases.own().stream().filter(ShardConnection::isShared).forEach(leases::pin);
    }
  }

  /** Reads the catalog as it is now. */
  public Catalog freshCatalog() throws SQLException {
    home.run(view::refresh);
    return view.schema().catalog();
  }

  // ---- Health

  /**
   * Whether the connection is of use. Those of a transaction and the pinned ones must all answer.
   * Without any, one shard that does is enough.
   */
  public boolean isValid(Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    List<ShardConnection> needed = new ArrayList<>(leases.pinned());
    needed.addAll(transactions.participants());
    for (ShardConnection connection : needed) {
      if (connection.isBroken()
          || !cluster.pool().answers(connection, Duration.ofNanos(deadline - System.nanoTime()))) {
        return false;
      }
    }
    return !needed.isEmpty()
        || cluster.pool().anyAnswers(cluster.metadata().catalog().shards(), patience);
  }

  /** From any thread: ends what the session is waiting for, and lets it borrow no more. */
  public void abort() {
    leases.refuseMore();
    cluster.pool().abort(limits);
  }

  /** Closes an aborted session, without a word to any server. */
  public void discard() {
    leases.discardAll();
    close();
  }

  @Override
  public void close() {
    transactions.rollbackIfOpen();
    leases.close();
  }
}
