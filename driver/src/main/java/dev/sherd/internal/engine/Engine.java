package dev.sherd.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.admin.SystemViews;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.BatchOutcome;
import dev.sherd.internal.exec.Freshness;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.prune.IndexLookup;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.query.Descriptions;
import dev.sherd.internal.query.IndexReader;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ColumnsMetaData;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.session.CatalogView;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.session.Diagnostic;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.session.SessionCommandParser;
import dev.sherd.internal.session.SessionCommands;
import dev.sherd.internal.session.SessionValues;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.RepeatedRows;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.write.Streaming;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs one logical connection's statements: lex, look up the plan, bind, route, execute, merge. */
public final class Engine implements SqlEngine {
  /** Longer lists vary in length, and would only crowd the statement cache. */
  private static final int MOST_BOUND_LITERALS = 8;

  private final Session session;
  private final Cluster owner;
  private final ClusterServices cluster;
  private final boolean ofApplication;
  private final SessionValues values;
  private final StatementRetries retries;
  private final RecentStatements recent = new RecentStatements();

  private Engine(Cluster owner, Session session, boolean ofApplication) {
    this.owner = owner;
    this.session = session;
    this.ofApplication = ofApplication;
    this.cluster = session.cluster();
    this.values = new SessionValues(session);
    this.retries = new StatementRetries(this, session);
  }

  public static Engine open(ClusterConfig config) throws SQLException {
    Cluster owner = OpenClusters.acquire(config);
    return new Engine(owner, Session.open(owner.services()), true);
  }

  /** One for Sherd's own work, which does not keep the cluster open. */
  static Engine internal(Cluster owner, int places) throws SQLException {
    return new Engine(owner, Session.internal(owner.services(), places), false);
  }

  @Override
  public SqlEngine openInternal(int places) throws SQLException {
    // Under a cap on connections, the work may need this session's place.
    session.releaseUnused();
    return internal(owner, places);
  }

  @Override
  public Session session() {
    return session;
  }

  /** Call it after each call of the application's. */
  public void endCall() {
    session.endCall();
    if (session.view().hasChange()) {
      maintain();
    }
  }

  void maintain() {
    CatalogView.Change change = session.view().takeChange();
    if (change == CatalogView.Change.WINDOW && !session.transactions().mayHoldLocks()) {
      owner.maintenance().run();
    } else {
      maintainIfDue();
    }
  }

  /** Maintenance takes locks on other connections, so it must not wait for this session's own. */
  private void maintainIfDue() {
    if (!session.transactions().mayHoldLocks()) {
      owner.maintenance().runIfDue();
    }
  }

  @Override
  public void close() {
    try {
      session.close();
    } finally {
      if (ofApplication) {
        OpenClusters.release(cluster.config());
      }
    }
  }

  /** Whether the text is known to be one statement. */
  boolean hasPrepared(String sql) {
    return owner.commands().getIfPresent(sql) != null;
  }

  public Prepared prepare(String sql, KeyRequest keys) throws SQLException {
    Prepared prepared = recent.find(sql, keys);
    if (prepared == null) {
      prepared = new Prepared(command(sql), keys);
      if (prepared.command instanceof Command.Run) {
        recent.keep(sql, prepared);
      }
    }
    return prepared;
  }

  private Command command(String sql) throws SQLException {
    Command known = owner.commands().getIfPresent(sql);
    if (known != null) {
      return known;
    }
    List<Tokens> statements = Tokens.of(sql, cluster.dialect().syntax()).statements();
    if (statements.size() != 1) {
      throw (statements.isEmpty() ? SqlState.SYNTAX : SqlState.REFUSED)
          .error(
              "A prepared statement must hold exactly one statement, not "
                  + statements.size()
                  + ". A plain Statement runs several.");
    }
    Command command = Command.of(statements.get(0), true);
    if (!(command instanceof Command.Other)) {
      owner.commands().put(sql, command);
    }
    return command;
  }

  public Outcome execute(
      Prepared statement,
      @Nullable Argument[] parameters,
      ResultKind expected,
      StatementControl control)
      throws SQLException {
    requireAllSet(parameters);
    begin(control);
    session.log().begin();
    noteShape(statement.command);
    try {
      Prepared limited = SelectLimit.apply(statement, session);
      PointStatement again = PointStatement.of(limited, expected);
      return ended(
          again == null || savesStatements()
              ? run(limited, parameters, expected, control)
              : again.run(retries, parameters, control),
          control);
    } catch (SQLException e) {
      throw failed(e, control);
    } finally {
      session.log().end(statement.command.text(), 1);
      control.end();
    }
  }

  private void noteShape(Command command) {
    if (command instanceof Command.Run run) {
      session.log().hasShape(run.shape().text());
    }
  }

  private Outcome ended(Outcome outcome, StatementControl control) {
    if (cluster.backend().sessions().keepsWarnings()) {
      values.ended(
          outcome.rows() == null ? outcome.count() : -1,
          session.log().passedThrough() ? null : control.conditions());
    }
    return outcome;
  }

  private SQLException failed(SQLException error, StatementControl control) {
    if (cluster.backend().sessions().keepsWarnings()) {
      Diagnostic last =
          new Diagnostic("Error", error.getErrorCode(), String.valueOf(error.getMessage()));
      values.ended(-1, Stream.concat(control.conditions().stream(), Stream.of(last)).toList());
    }
    return session.log().failed(error);
  }

  private boolean savesStatements() {
    return ofApplication
        && cluster.backend().connectionDefaults().savesEachStatement()
        && session.transactions().inTransaction();
  }

  private <T extends @Nullable Object> T saving(SqlWork<T> statement) throws SQLException {
    return savesStatements() ? session.atomicity().underSavepoint(statement) : statement.run();
  }

  /** Runs one statement of a plain Statement's text. */
  Outcome logged(Tokens statement, KeyRequest keys, ResultKind expected, StatementControl control)
      throws SQLException {
    session.log().begin();
    try {
      return ended(executeOne(statement, keys, expected, control), control);
    } catch (SQLException e) {
      throw failed(e, control);
    } finally {
      session.log().end(statement.text(), 1);
    }
  }

  private Outcome executeOne(
      Tokens statement, KeyRequest keys, ResultKind expected, StatementControl control)
      throws SQLException {
    RepeatedRows rows = RepeatedRows.of(statement);
    if (rows != null) {
      session.log().hasShape(rows.shape().text());
    }
    Outcome inserted =
        rows == null
            ? null
            : this.<@Nullable Outcome>saving(
                () ->
                    retries.<@Nullable Outcome>run(
                        control,
                        execution ->
                            new Dispatcher(execution)
                                .insert(rows, Streaming.NONE, keys, expected)));
    if (inserted != null) {
      return inserted;
    }
    Command command = Command.of(statement, false);
    noteShape(command);
    Argument[] literals = command.literals().toArray(Argument[]::new);
    if (command instanceof Command.Run
        && statement.get(0).is("SELECT")
        && literals.length <= MOST_BOUND_LITERALS) {
      Arrays.setAll(
          literals,
          i ->
              literals[i] instanceof Argument.Literal literal
                  ? cluster.dialect().asParameter(literal)
                  : literals[i]);
    }
    return run(
        ofApplication
            ? SelectLimit.apply(new Prepared(command, keys), session)
            : new Prepared(command, keys),
        literals,
        expected,
        control);
  }

  Outcome run(
      Prepared statement,
      @Nullable Argument[] arguments,
      ResultKind expected,
      StatementControl control)
      throws SQLException {
    if (statement.command instanceof Command.Other other
        && SessionCommandParser.handles(other.tokens())) {
      expected.require(false);
      SqlWork<Outcome> command =
          () -> {
            new SessionCommands(session).run(other.tokens());
            if (SessionCommandParser.discardsAll(other.tokens())) {
              values.forgetSequences();
            }
            return Outcome.ofCount(0);
          };
      return other.tokens().get(0).is("SET") && !other.tokens().get(1).is("TRANSACTION")
          ? saving(command)
          : command.run();
    }
    if (statement.command instanceof Command.Immediate immediate) {
      return executeImmediate(immediate, arguments, statement.keys, expected, control);
    }
    return saving(
        () ->
            retries.run(
                control,
                execution -> new Dispatcher(execution).run(statement, arguments, expected)));
  }

  /** Has the text and its values worked out, and runs it as the application's own statement. */
  private Outcome executeImmediate(
      Command.Immediate command,
      @Nullable Argument[] arguments,
      KeyRequest keys,
      ResultKind expected,
      StatementControl control)
      throws SQLException {
    Argument[] parts;
    try (Cursor row =
        requireNonNull(
            execute(command.shape(), arguments, KeyRequest.NONE, ResultKind.ROWS, control)
                .rows())) {
      row.next();
      parts = new Argument[row.width()];
      for (int i = 0; i < parts.length; i++) {
        parts[i] =
            Argument.Bound.of(
                i == 0 ? row.holder(1).getString(1) : row.holder(i + 1).getObject(i + 1));
      }
    }
    Prepared inner = prepare(String.valueOf(((Argument.Bound) parts[0]).value()), keys);
    if (inner.command.argumentCount() != parts.length - 1) {
      throw SqlState.PARAMETER_MISSING.error(
          "EXECUTE IMMEDIATE needs one value after USING for each parameter.");
    }
    return run(inner, Arrays.copyOfRange(parts, 1, parts.length), expected, control);
  }

  public BatchOutcome executeBatch(
      Prepared statement, List<@Nullable Argument[]> entries, StatementControl control)
      throws SQLException {
    begin(control);
    session.log().begin();
    noteShape(statement.command);
    try {
      return saving(() -> new BatchRunner(this, statement, entries, control).run());
    } catch (SQLException e) {
      throw session.log().failed(e);
    } finally {
      session.log().end(statement.command.text(), entries.size());
      control.end();
    }
  }

  /** Inserts rows of texts by the backend's fastest means. Returns how many. */
  long load(Prepared insert, RepeatedRows rows, Streaming part) throws SQLException {
    StatementControl control = new StatementControl();
    begin(control);
    session.log().begin();
    try {
      Outcome loaded =
          retries.<@Nullable Outcome>run(
              control,
              execution ->
                  new Dispatcher(execution).insert(rows, part, KeyRequest.NONE, ResultKind.COUNT));
      if (loaded != null) {
        return loaded.count();
      }
      List<@Nullable Argument[]> entries =
          IntStream.range(0, rows.rows()).<@Nullable Argument[]>mapToObj(rows::row).toList();
      return new BatchRunner(this, insert, entries, control)
          .run().counts().stream().mapToLong(Math::abs).map(Long::signum).sum();
    } catch (SQLException e) {
      throw session.log().failed(e);
    } finally {
      session.log().end(insert.command.text(), rows.rows());
      control.end();
    }
  }

  /** The result's columns, without running the statement; null if it has none. */
  public @Nullable ResultSetMetaData describe(Prepared statement, @Nullable Argument[] parameters)
      throws SQLException {
    if (!(statement.command instanceof Command.Run run)) {
      return null;
    }
    Argument[] known =
        Arrays.stream(parameters)
            .map(given -> given == null ? Argument.Bound.of(null) : given)
            .toArray(Argument[]::new);
    List<ColumnInfo> columns =
        retries.<@Nullable List<ColumnInfo>>run(
            new StatementControl(),
            execution -> {
              Plan.Step step = Plans.of(statement, run.shape(), execution).plan().step();
              boolean asWritten = step instanceof Plan.PassThrough || step instanceof CompoundPlan;
              Template sql =
                  asWritten
                      ? Template.of(run.shape().text(), cluster.dialect().syntax())
                      : Planner.overEmptyTables(run.shape(), execution.namespace());
              return Descriptions.of(
                  sql.fill(session.home().shard(), new PlanContext(execution, known), List.of()),
                  execution);
            });
    return columns == null ? null : ColumnsMetaData.of(columns);
  }

  public KeyCalls keys() {
    return new KeyCalls(this);
  }

  void begin(StatementControl control) {
    maintainIfDue();
    recent.forgetUnless(session.view().schema());
    control.begin(session);
  }

  @Override
  public <T extends @Nullable Object> T attempt(StatementControl control, Attempt<T> work)
      throws SQLException {
    return retries.run(control, work);
  }

  @Override
  public Outcome execute(Tokens statement, ResultKind expected, StatementControl control)
      throws SQLException {
    return executeOne(statement, KeyRequest.NONE, expected, control);
  }

  @Override
  public Outcome execute(
      Shape statement,
      @Nullable Argument[] arguments,
      KeyRequest keys,
      ResultKind expected,
      StatementControl control)
      throws SQLException {
    return run(new Prepared(new Command.Run(statement), keys), arguments, expected, control);
  }

  @Override
  public Outcome executeInner(
      StatementContext outer, Access reads, String sql, List<Argument> arguments)
      throws SQLException {
    Prepared statement = prepare(sql, KeyRequest.NONE);
    Freshness.Attempts attempts = new Freshness.Attempts();
    while (true) {
      int attempt = attempts.next();
      StatementContext inner = outer.inner(attempts, reads);
      try {
        return new Dispatcher(inner)
            .run(statement, arguments.toArray(Argument[]::new), ResultKind.EITHER);
      } catch (StaleCatalogException e) {
        if (inner.freshness().isSettled() || !RetryPolicy.REPLAN.allowsAfter(attempt)) {
          throw e;
        }
      }
    }
  }

  @Override
  public List<Argument> firstRow(StatementContext context, ReadPlan query, PlanContext arguments)
      throws SQLException {
    try (Rows rows = new ReadGateway(context).open(query, arguments, ShardExecutor.Fetch.ALL)) {
      return rows.next() ? List.<Argument>of(rows.fetchRow()) : List.of();
    }
  }

  @Override
  public Rows systemView(StatementContext context, SystemView view) throws SQLException {
    return SystemViews.open(view, context);
  }

  @Override
  public @Nullable Collection<IndexLookup.RowLocation> lookUp(
      StatementContext context, GlobalIndex index, List<ShardSql> statements) throws SQLException {
    return IndexReader.of(context).lookUp(index, statements);
  }

  @Override
  public StatementContext newContext(StatementControl control) throws SQLException {
    return newContext(control, new Freshness.Attempts());
  }

  StatementContext newContext(StatementControl control, Freshness.Attempts attempts)
      throws SQLException {
    return new StatementContext(this, values, control, attempts);
  }

  static void requireAllSet(@Nullable Argument[] parameters) throws SQLException {
    for (int i = 0; i < parameters.length; i++) {
      if (parameters[i] == null) {
        throw SqlState.PARAMETER_MISSING.error(
            "Parameter " + (i + 1) + " has no value. Set it, to NULL if need be.");
      }
    }
  }
}
