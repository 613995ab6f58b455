package dev.sherd.internal.jdbc;

import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.engine.Engine;
import dev.sherd.internal.engine.RoutineCall;
import dev.sherd.internal.engine.Scripts;
import dev.sherd.internal.job.transfer.Importer;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.sql.SqlState;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The application's connection to a whole cluster. */
public class LogicalConnection extends ConnectionBase {
  private final ClusterConfig config;
  private final Engine engine;
  final ConnectionLock lock;
  final OpenStatements openStatements = new OpenStatements();
  private final AtomicBoolean closed = new AtomicBoolean();
  private int savepointsMade;

  protected LogicalConnection(ClusterConfig config) throws SQLException {
    this.config = config;
    this.engine = Engine.open(config);
    this.lock = new ConnectionLock(engine);
  }

  public final int shardCount() throws SQLException {
    return engine().session().cluster().metadata().catalog().shards().length;
  }

  public final long nextValue(String sequence) throws SQLException {
    return lock.call(() -> engine().keys().nextValue(sequence));
  }

  public final long nextColocated(String sequence, String table, String column, Object value)
      throws SQLException {
    return lock.call(() -> engine().keys().nextColocated(sequence, table, column, value));
  }

  public final long importRows(Connection source, String query, String table, LongConsumer progress)
      throws SQLException {
    return ask(session -> new Importer(this, session, table, false, progress).run(source, query));
  }

  public final long refreshRows(
      Connection source, String query, String table, LongConsumer progress) throws SQLException {
    return ask(session -> new Importer(this, session, table, true, progress).run(source, query));
  }

  final Engine engine() throws SQLException {
    checkOpen();
    return engine;
  }

  @Override
  final <T extends @Nullable Object> T ask(SessionCall<T> work) throws SQLException {
    return lock.<T>call(() -> work.on(engine().session()));
  }

  @Override
  protected final Object as(Class<?> type) {
    Object api = engine.session().cluster().backend().driverApi(type, new ConnectionApiHost(this));
    return api == null ? this : api;
  }

  final String displayUrl() {
    return config.displayUrl();
  }

  @Override
  public Statement createStatement() throws SQLException {
    checkOpen();
    return new LogicalStatement(this);
  }

  @Override
  final PreparedStatement prepare(String sql, KeyRequest keys) throws SQLException {
    return new LogicalPreparedStatement(
        this, new Scripts(engine()).prepareAll(LogicalStatement.checkSql(sql), keys));
  }

  @Override
  public CallableStatement prepareCall(String sql, int type, int concurrency) throws SQLException {
    return lock.call(
        () ->
            LogicalCall.of(
                this,
                new RoutineCall(engine(), LogicalStatement.checkSql(sql)),
                type,
                concurrency));
  }

  @Override
  public DatabaseMetaData getMetaData() throws SQLException {
    checkOpen();
    return ClusterMetaData.of(this);
  }

  @Override
  public Savepoint setSavepoint() throws SQLException {
    return savepoint(null);
  }

  @Override
  public Savepoint setSavepoint(String name) throws SQLException {
    if (name == null || name.isEmpty()) {
      throw SqlState.BAD_VALUE.error("A savepoint's name cannot be null or empty.");
    }
    return savepoint(name);
  }

  private Savepoint savepoint(@Nullable String name) throws SQLException {
    return ask(
        session -> {
          LogicalSavepoint savepoint = new LogicalSavepoint(this, ++savepointsMade, name);
          session.transactionsAfterLazyWork().savepoint(savepoint.sessionName());
          return savepoint;
        });
  }

  @Override
  public void rollback(Savepoint savepoint) throws SQLException {
    tell(session -> session.transactionsAfterLazyWork().rollbackTo(sessionName(savepoint)));
  }

  @Override
  public void releaseSavepoint(Savepoint savepoint) throws SQLException {
    tell(session -> session.transactionsAfterLazyWork().release(sessionName(savepoint)));
  }

  private String sessionName(Savepoint savepoint) throws SQLException {
    if (savepoint instanceof LogicalSavepoint own && own.owner() == this) {
      return own.sessionName();
    }
    throw SqlState.UNKNOWN_SAVEPOINT.error("The savepoint was not set on this connection.");
  }

  @Override
  public boolean isValid(int seconds) throws SQLException {
    StatementBase.checkNotNegative(seconds, "time-out");
    return !isClosed()
        && lock.test(
            Duration.ofSeconds(seconds == 0 ? Integer.MAX_VALUE / 1000 : seconds),
            engine.session()::isValid);
  }

  /** Takes back what SQL changed, which a pool cannot know of. */
  @Override
  public void endRequest() throws SQLException {
    tell(session -> session.settings().reset());
  }

  @Override
  public boolean isClosed() {
    return closed.get();
  }

  @Override
  public void close() throws SQLException {
    if (closed.compareAndSet(false, true)) {
      List<Closing.Step> steps = new ArrayList<>();
      openStatements.takeAll().forEach(statement -> steps.add(statement::close));
      steps.add(engine::close);
      lock.run(() -> Closing.all(steps));
    }
  }

  @Override
  public void abort(Executor executor) throws SQLException {
    if (executor == null) {
      throw SqlState.BAD_VALUE.error("abort needs an executor, not null.");
    }
    if (closed.compareAndSet(false, true)) {
      // The statements may be in use on another thread. They count as closed from here on.
      var unused = openStatements.takeAll();
      executor.execute(this::releaseAborted);
    }
  }

  private void releaseAborted() {
    try {
      engine.session().abort();
      lock.run(
          () -> {
            engine.session().discard();
            engine.close();
          });
    } catch (SQLException e) {
      LoggerFactory.getLogger(LogicalConnection.class)
          .debug("Could not close an aborted connection to {} cleanly", config, e);
    }
  }

  @Override
  public String toString() {
    return "Connection to " + config;
  }

  int defaultFetchSize() {
    return engine.session().cluster().backend().connectionDefaults().fetchSize();
  }
}
