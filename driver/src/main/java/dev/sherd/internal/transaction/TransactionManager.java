package dev.sherd.internal.transaction;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.backend.WriterLock;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.commit.Commit;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.metadata.CatalogOverlay;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.deadlock.RowLocks;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The one owner of a logical connection's transaction. Every change of its {@link TransactionState}
 * happens here.
 */
public final class TransactionManager {
  private final TransactionServices services;
  private final TransactionRules rules;
  private final SessionDefaults defaults;
  private final Listener listener;
  private TransactionState state = TransactionState.IDLE;
  private boolean autoCommit = true;

  /** Null exactly when the state is IDLE. */
  private @Nullable Transaction current;

  /** The error that led to FAILED or ROLLED_BACK. */
  private @Nullable SQLException failure;

  private TransactionOptions nextOptions = TransactionOptions.NONE;
  private CatalogOverlay overlay = CatalogOverlay.NONE;

  /** Hears what a transaction's end means for the rest of the session. */
  public interface Listener {
    /** Must not fail, since the transaction has committed. */
    void committed(CatalogOverlay changes, List<Setting> settings);

    /** Settings that were made in the transaction may no longer hold. */
    void settingsUndone();

    /** DDL of the transaction was taken back. */
    void schemaUndone();
  }

  public TransactionManager(TransactionServices services, Listener listener) {
    this.services = services;
    this.rules = services.rules();
    this.defaults = new SessionDefaults(services.options().commit());
    this.listener = listener;
  }

  public TransactionState state() {
    return state;
  }

  public SessionDefaults defaults() {
    return defaults;
  }

  /** Whether the next statement runs in a transaction, which it may have to begin. */
  public boolean inTransaction() {
    return current != null || !autoCommit;
  }

  /** Whether a transaction has touched a shard. */
  public boolean hasJoined() {
    return current != null && current.hasJoined();
  }

  /** Whether others may have to wait for the transaction, if only for the writer lock. */
  public boolean mayHoldLocks() {
    return current != null && (current.hasJoined() || current.locks().holdsClusterLock());
  }

  /** The connection by which a shard has joined, if it has. */
  public @Nullable ShardConnection participant(int shard) {
    if (current != null) {
      for (ShardConnection connection : current.connections()) {
        if (connection.shard() == shard) {
          return connection;
        }
      }
    }
    return null;
  }

  public Collection<ShardConnection> participants() {
    return current == null ? List.of() : current.connections();
  }

  /** The connection that joined first, if any has. */
  public @Nullable ShardConnection firstParticipant() {
    return current != null && current.hasJoined() ? current.connections().iterator().next() : null;
  }

  /** Rises with each write of the open transaction. */
  public long writes() {
    return current == null ? 0 : current.writes();
  }

  /** See {@link Commit#insertRepeatably}. A transaction must be open. */
  public void insertRepeatably(ShardConnection connection, List<ShardSql> inserts, SqlTask send)
      throws SQLException {
    requireNonNull(current).protocol().insertRepeatably(connection, inserts, send);
  }

  /** Call it just before a write is sent, once all its shards have agreed to take it. */
  public void countWrite(int statements) {
    if (current != null) {
      current.countWrite();
      current.use().writes += statements - 1;
    }
  }

  public CatalogOverlay overlay() {
    return overlay;
  }

  public void setOverlay(CatalogOverlay changed) {
    overlay = changed;
  }

  private void restore(CatalogOverlay earlier) {
    if (!Objects.equals(overlay.schema(), earlier.schema())) {
      listener.schemaUndone();
    }
    overlay = earlier;
  }

  // ---- Beginning

  public boolean autoCommit() {
    return autoCommit;
  }

  public void setAutoCommit(boolean on) throws SQLException {
    if (on != autoCommit) {
      autoCommit = on;
      if (on) {
        commitIfOpen();
      }
    }
  }

  /** As BEGIN does. */
  public void begin(TransactionOptions options) throws SQLException {
    if (rules.nestedBegin() == TransactionRules.NestedBegin.COMMITS) {
      commitIfOpen();
    } else if (rules.nestedBegin() == TransactionRules.NestedBegin.FAILS && inTransaction()) {
      throw SqlState.BAD_TRANSACTION_STATE.error(
          "Cannot start a transaction within a transaction.");
    }
    open();
    setOptions(options);
  }

  /** The transaction, which is begun if there is none. */
  Transaction open() {
    return current != null ? current : open(Transaction.Scope.APPLICATION);
  }

  Transaction open(Transaction.Scope scope) {
    state = state.after(TransactionState.Event.BEGIN);
    Transaction begun = new Transaction(services, defaults, scope);
    current = begun;
    if (!nextOptions.isEmpty()) {
      begun.participants().settings().add(new LocalSetting.Options(nextOptions));
      nextOptions = TransactionOptions.NONE;
    }
    return begun;
  }

  /** Whether this is the open transaction, and its shards still have their parts. */
  boolean isLive(Transaction transaction) {
    return transaction.equals(current) && state != TransactionState.ROLLED_BACK;
  }

  /** Whether the transaction is that of one auto-commit statement which writes one shard. */
  public boolean isOneShardStatement() {
    return current != null && current.scope() == Transaction.Scope.ONE_SHARD_STATEMENT;
  }

  /** Whether the transaction is that of one auto-commit statement. */
  public boolean isOwnStatement() {
    return isOneShardStatement()
        || (current != null && current.scope() == Transaction.Scope.STATEMENT);
  }

  // ---- Options and settings

  /** As SET TRANSACTION does. */
  public void setOptions(TransactionOptions options) throws SQLException {
    if (inTransaction() && !options.isEmpty()) {
      set(new LocalSetting.Options(options));
    } else if (rules.optionsWaitForTransaction()) {
      nextOptions = nextOptions.and(options);
    }
  }

  /** Makes a setting for the transaction. There must be one, or auto-commit must be off. */
  public void set(LocalSetting setting) throws SQLException {
    Transaction transaction = open();
    requireUsable();
    transaction.set(setting);
  }

  /** The SETs of the open transaction. */
  public List<LocalSetting> localSettings() {
    return current == null ? List.of() : current.participants().settings();
  }

  /** The level in force, if it is known without asking a shard. */
  public @Nullable Isolation knownIsolation() {
    Isolation own =
        current != null
            ? current.options().isolation()
            : inTransaction() ? nextOptions.isolation() : null;
    return own != null ? own : defaults.knownIsolation();
  }

  /** Whether the open transaction, or the next, has been given a level of its own. */
  public boolean hasOwnIsolation() {
    return (current == null ? nextOptions : current.options()).isolation() != null;
  }

  /** The level in force. The connection is asked for the session's, if need be. */
  public Isolation isolation(ShardConnection any) throws SQLException {
    return current == null ? defaults.isolation(any) : current.isolation(any);
  }

  /** Sherd refuses such writes itself, since not every driver can switch an open connection. */
  public void requireWritable() throws SQLException {
    if (defaults.readOnly()) {
      throw SqlState.READ_ONLY.error("The connection is read-only, so it cannot write.");
    }
  }

  /** Call it before a session's setting changes, since that may be a lock timeout. */
  public void liftLockBounds() {
    if (current != null) {
      current.locks().liftBounds();
    }
  }

  // ---- Statements

  /** Refuses to go on after a failure that the application has not yet rolled back. */
  public void requireUsable() throws SQLException {
    if (current == null) {
      return;
    }
    if (state == TransactionState.ACTIVE && current.hasLostShard()) {
      lose(SqlState.CONNECTION_LOST.error("The connection to one of its shards was lost."));
    }
    SQLException refusal = state.refusal(failure);
    if (refusal != null) {
      throw refusal;
    }
  }

  /**
   * Makes a connection ready for one statement: in the transaction if there is one, and otherwise
   * in auto-commit mode.
   *
   * @param highestShard the highest that the statement may reach before it is done with this one
   */
  public void enlist(
      ShardConnection connection, Access access, Footprint footprint, int highestShard)
      throws SQLException {
    if (inTransaction()) {
      open().enlist(connection, access, footprint, highestShard);
    } else {
      connection.autoCommit();
      if (access.writes()) {
        services.metadata().writeTimes().note(connection.shard());
      }
    }
  }

  /** Has a shard join for the sake of a snapshot or a setting. Its loss then fails nothing. */
  public void reserve(ShardConnection connection) throws SQLException {
    open().reserve(connection);
  }

  /** Goes on without a connection that holds neither locks nor a snapshot. */
  public void letGo(ShardConnection connection) {
    open().letGo(connection);
  }

  /** Whether the connection is read-only, or else the open transaction. */
  public boolean isReadOnly() {
    return current != null
        ? !current.mayWrite()
        : defaults.readOnly() || (!autoCommit && Boolean.TRUE.equals(nextOptions.readOnly()));
  }

  /** Lets go of the shards that have only been reserved. */
  public void dropReserved() {
    open().dropUnused();
  }

  /** Whether any shard has run a statement of the transaction's. */
  public boolean hasWorked() {
    return current != null && current.connections().size() > current.use().idle.cardinality();
  }

  /** Those of the transaction, which is begun if there is none. */
  public Snapshots snapshots() {
    return open().snapshots();
  }

  /** Whether no other connection can see this shard as the transaction does. */
  public boolean hasWritten(int shard) {
    return current != null
        && (current.written().has(shard) || (current.use().calledUserCode && shard == 0));
  }

  /** Whether it keeps every other transaction from writing. */
  public boolean holdsWriterLock() {
    return current != null && current.locks().holdsClusterLock();
  }

  /** The transaction has read this shard on a connection that is not its own. */
  public void readAside(int shard) {
    if (inTransaction()) {
      open().use().used.set(shard);
    }
  }

  /**
   * Whether the transaction has read all these physical tables before, and so keeps DDL from them.
   * If not, the caller must now read them in it.
   */
  public boolean hasRead(List<String> tables) {
    return !open().use().readTables.addAll(tables);
  }

  /** It is emptied by a rollback, and by any write that could remove a parent. */
  public Map<Object, Integer> heldParents() {
    return open().use().heldParents;
  }

  /** As {@link #readAside}, but an error there is the transaction's. */
  public void readDetached(int shard) {
    readAside(shard);
    open().use().detached.set(shard);
  }

  /** The transaction runs more than a plain query on this shard, whatever its footprint says. */
  public void actsOn(int shard) {
    if (current != null) {
      current.use().acted.set(shard);
    }
  }

  /** The transaction changes an entry of a global index, so its commit must use the gates. */
  public void changesIndex() {
    open().use().needsGates = true;
  }

  /** So must that of one which moves a row to another shard or partition. */
  public void movesRow() {
    changesIndex();
    open().use().movesRows = true;
  }

  /** Tells whether a statement's result shows that it found its row. */
  @FunctionalInterface
  public interface Found<T> {
    boolean in(T result) throws SQLException;
  }

  /** Runs a statement that locks one row exclusively, unless that is sure to deadlock. */
  public <T> T lockingRow(RowLocks.Row row, SqlWork<T> statement, Found<T> found)
      throws SQLException {
    return open().locks().lockingRow(row, statement, found);
  }

  /** Takes what a writer must hold before it reads anything, as one database would. */
  public void beforeWriting() throws SQLException {
    if (inTransaction()) {
      open().locks().beforeWriting();
    }
  }

  /** Gives a shard's connection, joined for writing. */
  @FunctionalInterface
  public interface Writers {
    ShardConnection of(int shard) throws SQLException;
  }

  /** Keeps other writers out of broadcast tables, so that all copies get writes in one order. */
  public void lockBroadcast(List<Long> tables, Writers shards) throws SQLException {
    open().locks().lockBroadcast(tables, shards);
  }

  /** Runs work outside a transaction, while no commit is under way that a rewrite could upset. */
  public <T> T excludingCommits(SqlWork<T> work) throws SQLException {
    WriterLock lock = services.backend().writerLock();
    Undo held =
        lock == null || inTransaction()
            ? Undo.NOTHING
            : FileLocks.acquire(lock, services.commits());
    try {
      return work.run();
    } finally {
      held.close();
    }
  }

  /** Runs a check just before the open transaction commits. */
  public void defer(SqlTask check) {
    open().deferredChecks().add(check);
  }

  /** Whether a constraint with this timing is checked only at the commit, as things stand. */
  public boolean defers(ForeignKey.Timing timing) {
    boolean deferred = timing == ForeignKey.Timing.DEFERRED;
    for (LocalSetting setting : localSettings()) {
      deferred = setting instanceof LocalSetting.Constraints all ? all.deferred() : deferred;
    }
    return deferred && timing != ForeignKey.Timing.IMMEDIATE;
  }

  /** Runs those checks now. They stay, since a rollback to a savepoint could undo what met them. */
  public void checkDeferred() throws SQLException {
    for (SqlTask check :
        current == null ? List.<SqlTask>of() : List.copyOf(current.deferredChecks())) {
      check.run();
    }
  }

  // ---- Failures

  /** Does to the transaction what one database would after this error. Returns what to throw. */
  public SQLException failed(SQLException error) {
    Failure cause = Failure.of(error);
    if (!cause.fromShard()) {
      return error;
    }
    if (cause.kind() == FailureKind.CONFLICT) {
      return rollBackForRetry(error);
    }
    if (current != null && isLive(current)) {
      if (current.wasEndedBy(error)) {
        lose(error);
      } else if (participant(cause.shard()) != null || current.use().detached.get(cause.shard())) {
        abortIfErrorsDo(error);
      }
    }
    return error;
  }

  /** Lets nothing but a rollback follow, on a backend where an error does that. */
  public void abortIfErrorsDo(SQLException error) {
    if (current != null && rules.errorsAbort()) {
      state = state.after(TransactionState.Event.ABORT);
      failure = failure == null ? error : failure;
    }
  }

  /** Rolls back everywhere, and lets nothing but the application's own rollback follow. */
  public void lose(SQLException cause) {
    state = state.after(TransactionState.Event.LOSE);
    failure = cause;
    discard(requireNonNull(current));
  }

  /** Rolls back on every shard, and returns the error that invites the application to try again. */
  public SQLException rollBackForRetry(SQLException cause) {
    rollbackIfOpen();
    boolean standard = FailureKind.ofState(cause.getSQLState()) == FailureKind.CONFLICT;
    return SqlState.exception(
        cause.getMessage() + " The transaction was rolled back on every shard; run it again.",
        standard ? cause.getSQLState() : SqlState.ROLLED_BACK.code(),
        cause.getErrorCode(),
        cause);
  }

  /**
   * Takes back all that the transaction has sent, gives up its locks, and keeps it open. Returns
   * whether it had sent anything.
   */
  public boolean restart() {
    boolean joined = hasJoined();
    if (current != null && isLive(current) && mayHoldLocks()) {
      undoShards(current);
      current.locks().releaseClusterLock();
    }
    return joined;
  }

  void undoShards(Transaction transaction) {
    transaction.undoShards();
    rewound(CatalogOverlay.NONE);
  }

  private void rewound(CatalogOverlay earlier) {
    state = state.after(TransactionState.Event.REWIND);
    failure = null;
    restore(earlier);
  }

  // ---- Savepoints

  /** As SAVEPOINT does, which on SQLite begins a transaction if there is none. */
  public void savepointOrBegin(String name) throws SQLException {
    if (!inTransaction() && rules.savepointBegins()) {
      open(Transaction.Scope.SAVEPOINT);
    }
    savepoint(name);
  }

  public void savepoint(String name) throws SQLException {
    Transaction transaction = requireTransaction("set a savepoint");
    requireUsable();
    savepoint(transaction, name);
  }

  /** Returns its position. */
  int savepoint(Transaction transaction, String name) {
    return transaction.participants().savepoint(name, overlay, transaction.written());
  }

  public void rollbackTo(String name) throws SQLException {
    Transaction transaction = requireTransaction("roll back");
    if (state == TransactionState.ROLLED_BACK) {
      requireUsable();
    }
    rollbackTo(transaction, transaction.participants().find(name));
    listener.settingsUndone();
  }

  void rollbackTo(Transaction transaction, int position) throws SQLException {
    rewound(transaction.rollbackTo(position));
  }

  public void release(String name) throws SQLException {
    Transaction transaction = requireTransaction("release a savepoint");
    requireUsable();
    int position = transaction.participants().find(name);
    transaction.participants().release(position);
    if (position == 0 && transaction.scope() == Transaction.Scope.SAVEPOINT) {
      commitIfOpen();
    }
  }

  // ---- Ending

  private Transaction requireTransaction(String action) throws SQLException {
    if (!inTransaction()) {
      throw SqlState.BAD_TRANSACTION_STATE.error(
          "Cannot " + action + " in auto-commit mode. Call setAutoCommit(false) first.");
    }
    return open();
  }

  /** As JDBC's method, which fails in auto-commit mode. */
  public void commit() throws SQLException {
    requireTransaction("commit");
    commitIfOpen();
  }

  /** As JDBC's method, which fails in auto-commit mode. */
  public void rollback() throws SQLException {
    requireTransaction("roll back");
    rollBackAsAsked();
  }

  /** As the statements COMMIT and ROLLBACK, which most backends allow without a transaction. */
  public void end(boolean commit) throws SQLException {
    if (!inTransaction() && rules.savepointBegins()) {
      throw SqlState.BAD_TRANSACTION_STATE.error("There is no transaction to end.");
    }
    nextOptions = TransactionOptions.NONE;
    if (commit) {
      commitIfOpen();
    } else {
      rollBackAsAsked();
    }
  }

  private void rollBackAsAsked() {
    if (current != null && state == TransactionState.ACTIVE) {
      current.rollBackReadersLater();
    }
    rollbackIfOpen();
  }

  /** Whether it returns or throws, the transaction is over. */
  public void commitIfOpen() throws SQLException {
    Transaction ending = current;
    if (ending == null) {
      return;
    }
    try {
      while (isLive(ending)
          && state == TransactionState.ACTIVE
          && !ending.deferredChecks().isEmpty()) {
        ending.deferredChecks().remove().run();
      }
      if (state == TransactionState.FAILED
          && isBackendsError(requireNonNull(failure))
          && !services.backend().connectionDefaults().savesEachStatement()) {
        // As on one PostgreSQL server, where the application has seen the error that aborted it.
        return;
      }
      if (state == TransactionState.FAILED) {
        lose(requireNonNull(failure));
      }
      requireUsable();
      commitShards(ending);
    } finally {
      rollbackIfOpen();
    }
  }

  /** Sherd reports a broken foreign key of its own just as the backend would. */
  private static boolean isBackendsError(SQLException error) {
    return Failure.of(error).fromShard() || Failure.kindOf(error) == FailureKind.FOREIGN_KEY;
  }

  private void commitShards(Transaction ending) throws SQLException {
    try {
      ending.commit();
    } catch (SQLException e) {
      rollbackIfOpen();
      throw failed(e);
    }
    CatalogOverlay changes = overlay;
    List<Setting> lasting = ending.lastingSettings();
    overlay = CatalogOverlay.NONE;
    // What is left to do is only to give back its locks.
    rollbackIfOpen();
    listener.committed(changes, lasting);
  }

  /** Never fails. */
  public void rollbackIfOpen() {
    Transaction ending = current;
    if (ending != null) {
      state = state.after(TransactionState.Event.END);
      current = null;
      failure = null;
      discard(ending);
    }
  }

  private void discard(Transaction transaction) {
    transaction.end();
    restore(CatalogOverlay.NONE);
    if (!transaction.participants().settings().isEmpty()) {
      transaction.participants().settings().clear();
      listener.settingsUndone();
    }
  }

  /** Ends an open transaction, and forgets what was said of the next. */
  public void reset() {
    rollbackIfOpen();
    nextOptions = TransactionOptions.NONE;
  }
}
