package dev.sherd.internal.pool;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.BehindPooler;
import dev.sherd.internal.backend.CachedStatements;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Parameters;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.error.Classified;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A physical connection, on lease from its pool until it is closed. Its errors are classified, and
 * name the shard and logical tables. One thread uses it at a time.
 *
 * <p>Whatever outlasts the borrower's own use, such as an open result, calls {@link #retain} and
 * closes it too. It goes back to the pool with the last of those.
 */
public final class ShardConnection implements CachedStatements, AutoCloseable {
  final ShardPool pool;
  private final Connection connection;
  private final AppliedSettings settings;
  private final StatementCache statements;
  private final PlanKeys planKeys;
  private final Pipeline pipeline = new Pipeline();
  private final OpenStream stream = new OpenStream();
  private final DeadlockPart deadlocks = new DeadlockPart();
  private final SocketTimeout timeout;
  private final long serverId;
  private int statementEpoch;
  private int leases;
  private boolean autoCommit = true;
  private boolean inTransaction;
  private boolean onlyQueries;
  private boolean dirty;

  /** Whether a result has outlived its transaction. Reading its metadata can begin another. */
  private boolean outlived;

  private volatile boolean broken;
  private volatile boolean keptAlive;

  /** The limits of the borrower that has it now, if any. */
  private volatile @Nullable TimeLimits call;

  private volatile long lastUsed = System.nanoTime();

  // Guarded by the pool.
  @Nullable Object borrower;
  boolean sameBorrower;
  boolean reserved;
  boolean verified;
  boolean singleUse;

  /** Looks for something on a physical connection. */
  @FunctionalInterface
  public interface Search<T> {
    @Nullable T on(Connection connection) throws SQLException;
  }

  @FunctionalInterface
  private interface StatementUse<T extends @Nullable Object> {
    T of(PreparedStatement statement) throws SQLException;
  }

  ShardConnection(ShardPool pool, Connection connection) throws SQLException {
    this.pool = pool;
    this.connection = connection;
    this.settings = new AppliedSettings(connection);
    this.statements = new StatementCache(connection);
    this.planKeys = new PlanKeys(pool.backend.sessions().literalSettings(connection));
    this.timeout = new SocketTimeout(connection);
    ServerCommits server = pool.backend.serverCommits();
    this.serverId = server == null ? 0 : server.waits().connectionId(connection);
  }

  /** Runs work on Sherd's own tables, whatever role the transaction has taken. */
  public <T extends @Nullable Object> T asLoginUser(SqlWork<T> work) throws SQLException {
    return pool.loginRights.call(this, work);
  }

  public void runAsLoginUser(SqlTask work) throws SQLException {
    asLoginUser(
        () -> {
          work.run();
          return true;
        });
  }

  /** The number by which its server knows it. */
  public long serverId() {
    return serverId;
  }

  public int shard() {
    return pool.shard;
  }

  /** The number of its set of replicas, or {@link ConnectionPool#PRIMARY}. */
  public int replica() {
    return pool.replica;
  }

  public boolean isReplica() {
    return pool.replica != ConnectionPool.PRIMARY;
  }

  /** The backend's own. Errors that it raises must go through {@link #explain}. */
  public Connection connection() {
    return connection;
  }

  // ---- Running statements

  public <T> T call(Jdbc.Call<T> work) throws SQLException {
    return requireNonNull(find(work::on));
  }

  /** As {@link #call}, for something that may not be there. */
  public <T> @Nullable T find(Search<T> search) throws SQLException {
    flush();
    try {
      return search.on(connection);
    } catch (SQLException e) {
      throw explain(e, List.of());
    }
  }

  public void run(Jdbc.Action action) throws SQLException {
    flush();
    try {
      action.on(connection);
    } catch (SQLException e) {
      throw explain(e, List.of());
    }
  }

  /** As {@link #find}, but gives null for an error that is expected, and does not count it. */
  public <T> @Nullable T findUnless(FailureKind expected, Search<T> search) throws SQLException {
    flush();
    try {
      return search.on(connection);
    } catch (SQLException e) {
      if (pool.errors.classify(e) == expected) {
        return null;
      }
      throw explain(e, List.of());
    }
  }

  public void execute(String sql) throws SQLException {
    String first = pipeline.takeFirst();
    run(physical -> Jdbc.execute(physical, first + sql));
  }

  /** It goes ahead of all that waits to be sent, since the transaction may be aborted. */
  public void rollBackTo(String savepoint) throws SQLException {
    pipeline.dropRelease();
    String first = pipeline.takeFirst();
    execute("ROLLBACK TO SAVEPOINT " + savepoint);
    pipeline.putBack(first);
  }

  public void release(String savepoint) throws SQLException {
    if (pipelines()) {
      pipeline.releaseLater("RELEASE SAVEPOINT " + savepoint);
    } else {
      execute("RELEASE SAVEPOINT " + savepoint);
    }
  }

  /** Whether its driver can send several statements in one round trip. */
  public boolean pipelines() {
    return pool.backend.transactions().pipelines();
  }

  /** Runs these before the next statement, and in its round trip where that can be done. */
  public void sendFirst(String statements) {
    pipeline.sendFirst(statements);
  }

  /**
   * Runs a query for one row of numbers, or a ROLLBACK, in the round trip of the next statement.
   */
  public void askAfter(String query) {
    pipeline.askAfter(query);
  }

  /** Those numbers; null if they were not asked for after the latest statement. */
  public long @Nullable [] answer(String query) {
    return pipeline.answer(query);
  }

  /** Loads rows, and returns how many. The load ends before the connection does anything else. */
  public long stream(ShardSql sql, Argument.Streamed rows) throws SQLException {
    if (!stream.takes(sql)) {
      stream.open(sql, call(physical -> pool.backend.values().stream(physical, sql.sql())));
    }
    try {
      return stream.write(rows);
    } catch (SQLException e) {
      throw explain(e, sql.tables());
    }
  }

  /** Waits until the rows of {@link #stream} are stored, and throws any error that they caused. */
  public void endStream() throws SQLException {
    try {
      if (stream.isOpen()) {
        stream.end();
      }
    } catch (SQLException e) {
      throw explain(e, stream.names());
    }
  }

  /** The transaction, or its part since a savepoint, must then be rolled back. */
  public void cancelStream() {
    stream.cancel();
  }

  /** Sends now what {@link #sendFirst} has left for the next statement. */
  public void flush() throws SQLException {
    endStream();
    if (pipeline.isWaiting()) {
      update(pipeline.takeFirst());
    }
  }

  /**
   * The text to prepare in order to run a statement by {@link #query}, {@link #count} or {@link
   * #execute(PreparedStatement)}.
   */
  public ShardSql pipelined(ShardSql sql) {
    return pipeline.around(planApart(sql));
  }

  /** The text to prepare for a batch. See {@link PlanKeys}. */
  public ShardSql planApart(ShardSql sql) {
    return planKeys.mark(sql);
  }

  public ResultSet query(PreparedStatement pipelined) throws SQLException {
    return pipeline.query(pipelined);
  }

  public long count(PreparedStatement pipelined) throws SQLException {
    return pipeline.update(pipelined);
  }

  /** Returns whether it gave rows. */
  public boolean execute(PreparedStatement pipelined) throws SQLException {
    return pipeline.execute(pipelined);
  }

  /** A statement for the caller's use alone, until {@link #giveBack}. */
  @Override
  public PreparedStatement prepare(ShardSql sql) throws SQLException {
    return prepare(sql, false);
  }

  public PreparedStatement prepare(ShardSql sql, boolean scrolls) throws SQLException {
    endStream();
    if (!pipeline.carries(sql)) {
      flush();
      pipeline.clear();
    }
    if (scrolls) {
      return connection.prepareStatement(
          sql.sql(), ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY);
    }
    int epoch = pool.statementEpoch();
    if (statementEpoch != epoch) {
      statementEpoch = epoch;
      statements.clear();
    }
    return statements.take(sql);
  }

  public void bind(PreparedStatement statement, ShardSql sql) throws SQLException {
    Parameters.bind(statement, sql.arguments(), pool.backend.values());
  }

  @Override
  public void giveBack(ShardSql sql, PreparedStatement statement) throws SQLException {
    statements.put(sql, statement);
  }

  /** The first row of a query that runs often, or null if there is none. */
  @Override
  public <T> @Nullable T first(ShardSql sql, Values.Reader<T> reader) throws SQLException {
    return this.<@Nullable T>use(
        sql,
        statement -> {
          try (ResultSet rows = query(statement)) {
            return rows.next() ? reader.read(rows) : null;
          }
        });
  }

  /** Visits the rows of a query that runs often. */
  public void forEach(ShardSql sql, Jdbc.Visitor visitor) throws SQLException {
    use(
        sql,
        statement -> {
          try (ResultSet rows = query(statement)) {
            while (rows.next()) {
              visitor.visit(rows);
            }
            return true;
          }
        });
  }

  /** Runs a write that runs often. Any rows that it returns are ignored. */
  @Override
  public void update(ShardSql sql) throws SQLException {
    use(sql, pipeline::execute);
  }

  public void update(String sql, Object... values) throws SQLException {
    update(ShardSql.of(shard(), sql, values));
  }

  private <T extends @Nullable Object> T use(ShardSql given, StatementUse<T> use)
      throws SQLException {
    ShardSql sql = pipelined(given);
    PreparedStatement statement = null;
    try {
      statement = prepare(sql);
      bind(statement, sql);
      T result = use.of(statement);
      giveBack(sql, statement);
      return result;
    } catch (SQLException e) {
      Jdbc.discard(statement);
      throw explain(e, sql.tables());
    }
  }

  /** A backend's error as the application should see it. A lost connection is discarded. */
  public SQLException explain(SQLException error, List<String> tables) {
    if (error instanceof Classified) {
      return error;
    }
    FailureKind kind = pool.errors.classify(error);
    if (kind.breaksConnection()) {
      pool.noteLoss();
      discard();
    }
    SQLException deadlock = deadlocks.explain(error, kind);
    if (deadlock != null) {
      pool.errors.statistics().deadlock();
      return pool.errors.explain(deadlock, FailureKind.CONFLICT, shard(), tables);
    }
    return pool.errors.explain(error, kind, shard(), tables);
  }

  /** As {@link #explain} for a lost connection. Any other error stays the driver's own. */
  public SQLException explainIfLost(SQLException error) {
    return pool.errors.classify(error).breaksConnection() ? explain(error, List.of()) : error;
  }

  public DeadlockPart deadlocks() {
    return deadlocks;
  }

  /** Until its transaction ends, the watchdog keeps its server from taking it for idle. */
  public void keepAlive() {
    keptAlive = true;
  }

  // ---- Transactions

  @Override
  public boolean inTransaction() {
    return inTransaction;
  }

  /** The next statement begins a transaction. The pool rolls back one that is left open. */
  public void begin() throws SQLException {
    if (outlived && !inTransaction) {
      rollback();
    }
    if (lingers()) {
      pipeline.beginAfterEnding(requireNonNull(pool.backend.transactions().beginning(connection)));
    }
    setAutoCommit(false);
    inTransaction = true;
  }

  /**
   * Ends a transaction that has run only plain queries, without a round trip. Its ending travels
   * with the next borrower's first statement, or the pool soon sends it. So the caller must give
   * the connection back at once. Returns false, with nothing done, if that cannot be.
   */
  public boolean endLater(boolean commit) throws SQLException {
    try {
      if (broken
          || dirty
          || reserved
          || singleUse
          || isShared()
          || !pool.lateCommits.allow(connection)) {
        return false;
      }
    } catch (SQLException e) {
      throw explain(e, List.of());
    }
    pipeline.endLater(commit ? "COMMIT" : "ROLLBACK");
    transactionEnded();
    return true;
  }

  /**
   * Its transaction will run only plain queries, so the end of this lease can {@link #endLater}.
   */
  public void onlyQueries() {
    onlyQueries = true;
  }

  /** Whether the server has yet to hear of its last transaction's end. */
  public boolean lingers() {
    return pipeline.owesEnding() && !inTransaction;
  }

  public void commit() throws SQLException {
    if (pipeline.isWaiting()) {
      update("COMMIT");
    }
    run(Connection::commit);
    transactionEnded();
  }

  /** Never fails: a connection that cannot roll back is discarded, which rolls back too. */
  public void rollback() {
    forgetPipeline();
    try {
      if (!broken && !autoCommit) {
        run(Connection::rollback);
      }
      transactionEnded();
    } catch (SQLException e) {
      discard();
    }
  }

  /** The transaction was ended by a statement of a commit protocol. */
  public void transactionEnded() {
    inTransaction = false;
    outlived = isShared() && pool.backend.isRemote();
    if (keptAlive) {
      keptAlive = false;
    }
  }

  /** Before a rollback: drops what {@link #sendFirst} and {@link #stream} have left. */
  public void forgetPipeline() {
    pipeline.clear();
    stream.cancel();
  }

  /** Lets each statement commit by itself. It commits a transaction that is open. */
  public void autoCommit() throws SQLException {
    setAutoCommit(true);
    inTransaction = false;
  }

  private void setAutoCommit(boolean on) throws SQLException {
    if (autoCommit != on) {
      run(physical -> physical.setAutoCommit(on));
      autoCommit = on;
    }
  }

  /** Runs work in a transaction of its own, on a connection that is in none. */
  public <T> T transact(Jdbc.Call<T> work) throws SQLException {
    begin();
    try {
      T result = call(work);
      commit();
      autoCommit();
      return result;
    } finally {
      if (inTransaction) {
        rollback();
        Jdbc.discard(broken ? null : this::autoCommit);
      }
    }
  }

  // ---- Session state

  /** Changes a setting. The pool knows of it, so no later borrower gets it unasked. */
  public void apply(Setting setting) throws SQLException {
    if (!inTransaction) {
      autoCommit();
    }
    run(physical -> settings.apply(setting));
    if (!setting.isRestorable()) {
      // SQLite fixes a pragma's effect in a statement when it is prepared.
      statements.clear();
    }
  }

  /** A SET of the open transaction, as it is to be sent. */
  public String scoped(String set) throws SQLException {
    return connection instanceof BehindPooler pooled ? pooled.local(set) : set;
  }

  /** Says that its settings now amount to fewer, as after a RESET ALL. */
  public void relabel(UnaryOperator<SessionState> shortened) {
    settings.relabel(shortened.apply(settings.state()));
  }

  /** Takes a lock or the like. If it cannot be undone, the connection is not lent again. */
  public Undo hold(Jdbc.Call<Undo> change) throws SQLException {
    Undo undo = call(change);
    return () -> {
      try {
        undo.close();
      } catch (SQLException e) {
        discard();
      }
    };
  }

  /** It has state that the pool knows nothing of, and must be reset before it is lent again. */
  public void markDirty() {
    dirty = true;
  }

  /** After this lease, the pool keeps it for the same borrower, unless it runs out of others. */
  public void reserve() {
    reserved = true;
  }

  /** Whether no one else has had it since this borrower last did. */
  public boolean hadSameBorrower() {
    return sameBorrower;
  }

  // ---- The lease

  /** Puts it under the thread's time limits. Call it when a call comes to use the connection. */
  public ShardConnection join(TimeLimits limits) throws SQLException {
    lastUsed = System.nanoTime();
    call = limits;
    try {
      if (!broken) {
        timeout.follow(limits);
      }
    } catch (SQLException e) {
      throw explain(e, List.of());
    }
    return this;
  }

  /** Its borrower has ended a call, and keeps it for the next. */
  public void noteUse() {
    sameBorrower = true;
  }

  /** Whether its server answers in time. If not, it is discarded. */
  public boolean ping(Duration patience) {
    if (stream.isOpen()) {
      // The driver would wait for the load to end.
      return !broken;
    }
    try {
      if (timeout.ping(patience)) {
        lastUsed = System.nanoTime();
        return true;
      }
    } catch (SQLException e) {
      // The same answer as false.
    }
    discard();
    return false;
  }

  public void retain() {
    leases++;
  }

  /** Whether someone besides the borrower has retained it. */
  public boolean isShared() {
    return leases > 1;
  }

  public boolean isBroken() {
    return broken;
  }

  /** Closes the physical connection, which ends its transaction and frees its locks. */
  public void discard() {
    if (!broken) {
      broken = true;
      Jdbc.discard(connection);
    }
    pool.remove(this);
  }

  /** Ends one use. The last gives it back to the pool. */
  @Override
  public void close() {
    if (leases > 0 && --leases == 0 && !broken) {
      if (onlyQueries && inTransaction) {
        Jdbc.discard(() -> endLater(true));
      }
      onlyQueries = false;
      if (inTransaction || outlived) {
        rollback();
      }
      pipeline.clear();
      if (deadlocks.endLease() || (dirty && !reset())) {
        discard();
      }
      call = null;
      pool.giveBack(this);
    }
  }

  // ---- For the pool

  /** Ends a transaction that {@link #lingers}, or else the connection. */
  void stopLingering() {
    try {
      timeout.beImpatient();
      flush();
    } catch (SQLException e) {
      discard();
    }
  }

  /** MySQL's driver sends a rollback before it closes, and waits for the answer. */
  void discardWithin(int millis) {
    Jdbc.discard(() -> connection.setNetworkTimeout(Runnable::run, millis));

    discard();
  }

  /** As far as the backend's driver knows without asking its server. If not, it is discarded. */
  boolean isOpen() {
    try {
      if (!broken && !connection.isClosed()) {
        return true;
      }
    } catch (SQLException e) {
      // The same answer as closed.
    }
    discard();
    return false;
  }

  SessionState state() {
    return settings.state();
  }

  boolean isKeptAlive() {
    return keptAlive;
  }

  /** From another thread. The backend's driver lets it wait for a statement that is running. */
  void signOfLife() {
    Jdbc.discard(() -> connection.isValid(0));
  }

  long lastUsed() {
    return lastUsed;
  }

  @Nullable TimeLimits currentCall() {
    return call;
  }

  /** Returns false if only a new connection can have this state. */
  boolean become(SessionState wanted) throws SQLException {
    if (!settings.state().isSameAs(wanted)) {
      int before = timeout.millis();
      if (!settings.state().canBecome(wanted) && !reset()) {
        return false;
      }
      run(physical -> timeout.set(before));
      autoCommit();
      run(physical -> settings.become(wanted));
      if (!wanted.settings().stream().allMatch(Setting::isRestorable)) {
        statements.clear();
      }
    }
    return true;
  }

  /** Returns whether it is now as a new connection would be. */
  boolean reset() {
    try {
      timeout.beImpatient();
      autoCommit();
      statements.clear();
      settings.clear();
      dirty = !pool.backend.sessions().reset(connection);
      reserved = false;
      return !dirty;
    } catch (SQLException e) {
      return false;
    }
  }

  /** From another thread. Its user gets an error, and discards it. */
  void sever() {
    Jdbc.discard(() -> pool.backend.sessions().sever(connection));
  }
}
