package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.SherdFunction;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ColumnsMetaData;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.session.Control;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs one logical connection's statements: lex, look up the plan, bind, route, execute, merge. */
public final class Engine implements AutoCloseable {
  /** Longer lists vary in length, and would only crowd the statement cache. */
  private static final int MOST_BOUND_LITERALS = 8;

  private final Session session;
  private final Cluster cluster;
  private final SessionValues remembered;
  private final ConnectionCommands connectionCommands;
  final Retries retries;

  private Engine(Session session) {
    this.session = session;
    this.cluster = session.cluster();
    this.remembered = new SessionValues(session);
    this.connectionCommands = new ConnectionCommands(session);
    this.retries = new Retries(this, session);
  }

  public static Engine open(ClusterConfig config) throws SQLException {
    Session session = new Session(config);
    session.cluster().maintenance().serveWith(new BackgroundChores(session.cluster()));
    return new Engine(session);
  }

  /**
   * One for Sherd's own work, in auto-commit mode. Each statement sees all that has been committed.
   */
  static Engine aside(Cluster cluster) throws SQLException {
    Engine engine = new Engine(Session.aside(cluster));
    try {
      if (cluster.backend().has(Backend.Trait.SERVER)) {
        engine.session.settings().setIsolation(Connection.TRANSACTION_READ_COMMITTED);
      }
      return engine;
    } catch (SQLException e) {
      engine.close();
      throw e;
    }
  }

  public Session session() {
    return session;
  }

  @Override
  public void close() {
    session.close();
  }

  public Prepared prepare(String sql, KeyRequest keys) throws SQLException {
    if (cluster.statements().getIfPresent(sql) instanceof Command known) {
      return new Prepared(known, keys);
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
      cluster.statements().put(sql, command);
    }
    return new Prepared(command, keys);
  }

  public Outcome execute(
      Prepared statement, @Nullable Argument[] parameters, Expected expected, Control control)
      throws SQLException {
    requireAllSet(parameters);
    control.begin(session);
    session.trace().begin();
    try {
      PointRead again = PointRead.of(statement, parameters, expected, control);
      return again == null
          ? run(statement, parameters, expected, control)
          : retries.run(control, again);
    } catch (SQLException e) {
      throw session.trace().failed(e);
    } finally {
      session.trace().end(statement.command.text(), 1);
      control.end(session);
    }
  }

  /** One outcome for each statement in the text, and at least one. */
  public List<Outcome> executeText(String sql, KeyRequest keys, Expected expected, Control control)
      throws SQLException {
    List<Outcome> outcomes = new ArrayList<>();
    control.begin(session);
    try {
      List<Tokens> statements = Tokens.of(sql, cluster.dialect().syntax()).statements();
      if (statements.size() > 1) {
        requireStackable(statements, expected);
      }
      for (Tokens statement : statements) {
        session.trace().begin();
        try {
          outcomes.add(
              executeOne(
                  statement, keys, outcomes.isEmpty() ? expected : Expected.EITHER, control));
        } catch (SQLException e) {
          throw session.trace().failed(e);
        } finally {
          session.trace().end(statement.text(), 1);
        }
      }
      return outcomes.isEmpty() ? List.of(Outcome.ofCount(0)) : outcomes;
    } catch (SQLException | RuntimeException e) {
      outcomes.forEach(outcome -> Jdbc.discard(outcome.rows()));
      throw e;
    } finally {
      control.end(session);
    }
  }

  /** Text after a semicolon must not come alive where the backend's own driver would not run it. */
  private void requireStackable(List<Tokens> statements, Expected expected) throws SQLException {
    boolean script = statements.stream().allMatch(Ddl::handles);
    if (expected == Expected.ROWS
        || !(script
            || cluster
                .backend()
                .runsSeveralStatements(statements.get(0), expected == Expected.COUNT))) {
      throw SqlState.REFUSED.error(
          "The text holds "
              + statements.size()
              + " statements, and the backend's driver would not run them all here. Send them one"
              + " by one.");
    }
  }

  Outcome executeOne(Tokens statement, KeyRequest keys, Expected expected, Control control)
      throws SQLException {
    Command command = Command.of(statement, false);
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
    return run(new Prepared(command, keys), literals, expected, control);
  }

  Outcome run(
      Prepared statement, @Nullable Argument[] arguments, Expected expected, Control control)
      throws SQLException {
    if (statement.command instanceof Command.Other other
        && ConnectionCommands.handles(other.tokens())) {
      Dispatcher.require(false, expected);
      try {
        connectionCommands.run(
            other.tokens(),
            new Namespace(
                session.view().schema().catalog(),
                cluster.dialect(),
                List.of(""),
                session.view().describer()));
      } catch (SQLException e) {
        throw session.failed(e);
      }
      return Outcome.ofCount(0);
    }
    return retries.run(
        control, execution -> new Dispatcher(execution).run(statement, arguments, expected));
  }

  public BatchOutcome executeBatch(
      Prepared statement, List<@Nullable Argument[]> entries, Control control) throws SQLException {
    control.begin(session);
    session.trace().begin();
    List<Long> done = new ArrayList<>();
    boolean keepsEarlier = cluster.backend().has(Backend.Trait.BATCH_KEEPS_EARLIER_ENTRIES);
    try {
      for (Argument[] entry : entries) {
        requireAllSet(entry);
      }
      BatchOutcome together =
          entries.isEmpty()
              ? new BatchOutcome(List.of(), null)
              : together(statement, entries, control, keepsEarlier);
      if (together != null) {
        return together;
      }
      return keepsEarlier
          ? oneByOne(statement, entries, control, done)
          : session.scopes().atomically(false, () -> oneByOne(statement, entries, control, done));
    } catch (SQLException e) {
      long[] counts =
          keepsEarlier
              ? done.stream().mapToLong(Long::longValue).toArray()
              : entries.stream().mapToLong(entry -> Statement.EXECUTE_FAILED).toArray();
      BatchUpdateException failure =
          new BatchUpdateException(e.getMessage(), e.getSQLState(), e.getErrorCode(), counts, e);
      failure.setNextException(e);
      throw session.trace().failed(failure);
    } finally {
      session.trace().end(statement.command.text(), entries.size());
      control.end(session);
    }
  }

  /** Null if the entries must run one by one, if only to find the one that fails. */
  private @Nullable BatchOutcome together(
      Prepared statement, List<@Nullable Argument[]> entries, Control control, boolean keepsEarlier)
      throws SQLException {
    if (!(statement.command instanceof Command.Run run)) {
      return null;
    }
    try {
      return retries.<@Nullable BatchOutcome>run(
          control,
          execution ->
              new Batcher(execution, Plans.of(statement, run.shape(), execution))
                  .run(entries, statement.keys));
    } catch (SQLException e) {
      boolean ofOneEntry =
          !control.isStopped()
              && !String.valueOf(e.getSQLState()).matches("(40|08|54|0A).*")
              && cluster.backend().classify(e) != Failure.BUSY;
      if (keepsEarlier && ofOneEntry && !session.isLost()) {
        return null;
      }
      throw e;
    }
  }

  private BatchOutcome oneByOne(
      Prepared statement, List<@Nullable Argument[]> entries, Control control, List<Long> counts)
      throws SQLException {
    List<ColumnInfo> columns = null;
    List<@Nullable Object[]> keys = new ArrayList<>();
    for (Argument[] entry : entries) {
      Outcome outcome = run(statement, entry, Expected.COUNT, control);
      counts.add(outcome.count());
      try (Cursor generated = outcome.keys()) {
        while (generated != null && generated.next()) {
          columns = columns == null ? Rows.columnsOf(generated.metaData()) : columns;
          keys.add(Written.objects(generated.holder(1), columns.size()));
        }
      }
    }
    return new BatchOutcome(counts, columns == null ? null : new ValuesCursor(columns, keys));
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
            new Control(),
            execution -> {
              Plan.Step step = Plans.of(statement, run.shape(), execution).plan().step();
              boolean untouched = step instanceof Plan.PassThrough || step instanceof CompoundPlan;
              Template sql =
                  untouched
                      ? Template.of(run.shape().text(), cluster.dialect().syntax())
                      : Planner.overEmptyTables(run.shape(), execution.namespace());
              return Descriptions.of(
                  sql.fill(session.homeShard(), new PlanContext(execution, known), List.of()),
                  execution);
            });
    return columns == null ? null : ColumnsMetaData.of(columns);
  }

  public long nextValue(String sequence) throws SQLException {
    TokenReader in = new TokenReader(Tokens.of(sequence, cluster.dialect().syntax()));
    List<String> name = in.qualifiedName();
    in.expectEnd();
    Control control = new Control();
    control.begin(session);
    try {
      return retries.run(
          control,
          execution ->
              (Long)
                  requireNonNull(
                      remembered.call(
                          SherdFunction.NEXT_VALUE,
                          execution.namespace().sequence(name),
                          List.of())));
    } finally {
      control.end(session);
    }
  }

  Execution execution(Control control) throws SQLException {
    return execution(control, new Freshness.Attempts());
  }

  Execution execution(Control control, Freshness.Attempts attempts) throws SQLException {
    return new Execution(this, remembered, control, attempts);
  }

  private static void requireAllSet(@Nullable Argument[] parameters) throws SQLException {
    for (int i = 0; i < parameters.length; i++) {
      if (parameters[i] == null) {
        throw SqlState.PARAMETER_MISSING.error(
            "Parameter " + (i + 1) + " has no value. Set it, to NULL if need be.");
      }
    }
  }
}
