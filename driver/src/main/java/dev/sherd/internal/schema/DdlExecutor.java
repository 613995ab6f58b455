package dev.sherd.internal.schema;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.ddl.table.CreateTableAs;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.job.index.NewConstraints;
import dev.sherd.internal.job.move.MoveStatements;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.write.PassThroughExecutor;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Runs DDL, and the statements that are DDL followed by an INSERT. */
public final class DdlExecutor {
  private static final Set<String> OUTSIDE_TRANSACTIONS =
      Set.of("CONCURRENTLY", "DATABASE", "SYSTEM", "TABLESPACE");

  private final SqlEngine engine;
  private final Session session;
  private final StatementControl control;

  public DdlExecutor(SqlEngine engine, StatementControl control) {
    this.engine = engine;
    this.session = engine.session();
    this.control = control;
  }

  public Outcome run(Tokens tokens, StatementContext execution) throws SQLException {
    if (new MoveStatements(execution).run(tokens)) {
      return Outcome.ofCount(0);
    }
    CreateTableAs copy = CreateTableAs.read(tokens);
    boolean temporary = Ddl.createsTemporary(tokens);
    boolean alone =
        tokens.syntax().has(Syntax.Feature.CUSTOM_OPERATORS)
            && IntStream.range(1, 4)
                .anyMatch(i -> OUTSIDE_TRANSACTIONS.contains(tokens.get(i).word()));
    if (copy != null || temporary || alone) {
      execution.freshness().reliesOn(0);
      execution.freshness().checkAbsences();
    }
    if (copy != null && !copy.isPlain(context(execution))) {
      return createAs(copy, execution);
    }
    if ((temporary && !tokens.get(2).is("VIEW"))
        || (temporary && Planner.listedName(tokens, execution.namespace()) == null)
        || (alone && !Ddl.touchesCatalog(tokens, execution.namespace()))
        || dropsTemporary(tokens, execution)) {
      Ddl.requireNoListedName(tokens, execution.namespace());
      return new PassThroughExecutor(execution)
          .sendText(execution.connection(0, Access.READ), tokens.text(), ResultKind.EITHER);
    }
    change(tokens);
    return Outcome.ofCount(0);
  }

  private boolean dropsTemporary(Tokens tokens, StatementContext execution) throws SQLException {
    if (!tokens.get(0).is("DROP") || tokens.size() > 6 || !tokens.get(tokens.size() - 1).isName()) {
      return false;
    }
    ObjectName name = execution.namespace().forCreation(List.of(tokens.name(tokens.size() - 1)));
    return name != null
        && !execution.schema().catalog().lists(name.name())
        && session
            .peek(0)
            .call(
                connection ->
                    execution.cluster().backend().storage().isTemporary(connection, name));
  }

  /**
   * Only CREATE INDEX in auto-commit mode lets others write while it works, where DDL is
   * transactional.
   */
  private void change(Tokens tokens) throws SQLException {
    if (tokens.get(0).is("ALTER")) {
      requireNothingDeferred();
    }
    if (!NewConstraints.mayCome(tokens)) {
      apply(tokens);
    } else if (session.cluster().backend().has(Backend.Trait.TRANSACTIONAL_DDL)
        && (session.transactions().inTransaction() || !NewConstraints.createsIndex(tokens))) {
      session.atomicity().undoably(() -> applyAndMeet(tokens, true));
    } else {
      applyAndMeet(tokens, false);
    }
  }

  /** A deferred check would not find its key again under other names. */
  private void requireNothingDeferred() throws SQLException {
    try {
      session.transactions().checkDeferred();
    } catch (SQLException e) {
      throw Failure.of(e).fromShard()
          ? e
          : SqlState.REFUSED.error(
              "A deferred foreign key does not hold yet. Make it hold before the ALTER. "
                  + e.getMessage(),
              e);
    }
  }

  /** Returns the catalog that it was planned from. */
  private Catalog apply(Tokens tokens) throws SQLException {
    List<Catalog> planned = new ArrayList<>();
    new SchemaChanger(session)
        .change(
            () -> {
              StatementContext execution = engine.newContext(control);
              planned.add(execution.schema().catalog());
              return Ddl.plan(tokens, context(execution));
            });
    return planned.get(0);
  }

  private boolean applyAndMeet(Tokens tokens, boolean inTransaction) throws SQLException {
    Catalog before = apply(tokens);
    NewConstraints.Work work =
        NewConstraints.workOf(before, session.view().schema().catalog(), tokens);
    if (!work.keys().isEmpty() && !session.view().enforcesForeignKeys()) {
      work.keys().clear();
    }
    if (!work.isEmpty()) {
      try (SqlEngine aside = inTransaction ? null : engine.openInternal(1)) {
        new NewConstraints(aside == null ? engine : aside, control).meet(work);
      }
    }
    return true;
  }

  public static LiveDdlContext context(StatementContext execution) {
    return new LiveDdlContext(
        execution.session(), execution.control(), new PlanContext(execution, new Argument[0]));
  }

  private Outcome createAs(CreateTableAs copy, StatementContext execution) throws SQLException {
    if (copy.hasNothingToDo(context(execution))) {
      return Outcome.ofCount(0);
    }
    Namespace namespace = execution.namespace();
    String create = copy.create(columns(copy, execution), namespace.syntax());
    String insert = "INSERT INTO " + copy.name() + " " + copy.query();
    SqlWork<Outcome> fill =
        () ->
            copy.withData()
                ? engine.execute(namespace.lex(insert), ResultKind.COUNT, control)
                : Outcome.ofCount(0);
    SqlWork<Outcome> created =
        () -> engine.execute(namespace.lex(create), ResultKind.COUNT, control);
    long count;
    if (execution.cluster().backend().has(Backend.Trait.TRANSACTIONAL_DDL)) {
      count =
          session
              .atomicity()
              .undoably(
                  () -> {
                    created.run();
                    return fill.run();
                  })
              .count();
    } else {
      created.run();
      try {
        count = fill.run().count();
        session.transactions().commitIfOpen();
      } catch (SQLException e) {
        session.transactions().rollbackIfOpen();
        Jdbc.discard(() -> change(namespace.lex("DROP TABLE " + copy.name())));
        throw e;
      }
    }
    return Outcome.ofCount(execution.has(Dialect.Trait.DYNAMIC_TYPES) ? 0 : count);
  }

  /** The backend names and types the columns, in an empty temporary table. */
  private List<Column> columns(CreateTableAs copy, StatementContext execution) throws SQLException {
    Namespace namespace = execution.namespace();
    Shape shape = Shape.ofPlain(namespace.lex(copy.query()));
    ShardSql empty =
        Planner.overEmptyTables(shape, namespace)
            .fill(
                0,
                new PlanContext(execution, shape.literals().toArray(Argument[]::new)),
                List.of());
    return session
        .peek(0)
        .call(
            connection ->
                execution.cluster().backend().storage().columnsOf(connection, empty.sql()));
  }
}
