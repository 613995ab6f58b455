package dev.sherd.internal.schema;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.ddl.UninterpretedDdl;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.table.CreateTableAs;
import dev.sherd.internal.ddl.table.CreateTableLike;
import dev.sherd.internal.ddl.table.LikeClause;
import dev.sherd.internal.ddl.table.ObjectNames;
import dev.sherd.internal.ddl.table.OtherTables;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.write.PassThroughExecutor;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs one DDL statement that moves no rows. */
public final class DdlExecutor {
  private final StatementContext execution;
  private final Session session;
  private final Namespace namespace;
  private final Backend backend;

  public DdlExecutor(StatementContext execution) {
    this.execution = execution;
    this.session = execution.session();
    this.namespace = execution.namespace();
    this.backend = execution.cluster().backend();
  }

  /**
   * Runs CREATE TABLE ... AS, and DDL that shard 0 must get as it is, such as that of temporary
   * tables. Returns null for any other statement.
   */
  public @Nullable Outcome runIfSpecial(Tokens ddl) throws SQLException {
    if (ddl.get(0).is("REFRESH")) {
      requireFreshCatalog();
      return new Refresher(execution).refresh(ddl)
          ? Outcome.ofCount(0)
          : new PassThroughExecutor(execution)
              .sendText(execution.connection(0, Access.WRITE), ddl.text(), ResultKind.EITHER);
    }
    if (ddl.get(0).is("CREATE") && ddl.get(1).is("MATERIALIZED")) {
      return createMaterialized(ddl);
    }
    CreateTableAs copy = CreateTableAs.read(ddl);
    boolean temporary = Ddl.createsTemporary(ddl);
    boolean outsideTransactions = backend.ddl().runsOutsideTransactions(ddl);
    CreateTableLike like = CreateTableLike.read(ddl, namespace);
    LikeClause columns = LikeClause.read(ddl, namespace);
    if (columns != null) {
      return createWith(columns, temporary);
    }
    if (like != null) {
      return createLike(like);
    }
    if (ddl.get(0).is("RENAME")
        && ddl.get(1).is("TABLE")
        && ddl.words(ddl.all()).contains(" ,")
        && Planner.listedName(ddl, namespace) != null) {
      return renameInTurn(ddl);
    }
    if (copy != null || temporary || outsideTransactions) {
      requireFreshCatalog();
    }
    if (copy != null && !copy.isPlain(new LiveDdlContext(execution))) {
      return createAs(copy);
    }
    if ((temporary && (!ddl.get(2).is("VIEW") || Planner.listedName(ddl, namespace) == null))
        || (outsideTransactions && !Ddl.touchesCatalog(ddl, namespace))
        || dropsTemporary(ddl)) {
      UninterpretedDdl.requireNoListedName(ddl, namespace);
      return new PassThroughExecutor(execution)
          .sendText(execution.connection(0, Access.READ), ddl.text(), ResultKind.EITHER);
    }
    return null;
  }

  private void requireFreshCatalog() throws SQLException {
    execution.freshness().reliesOn(0);
    execution.freshness().checkAbsences();
  }

  private Outcome createMaterialized(Tokens ddl) throws SQLException {
    TokenReader in = new TokenReader(ddl);
    in.expect("CREATE", "MATERIALIZED", "VIEW");
    in.accept("IF", "NOT", "EXISTS");
    String name = in.nameText();
    return session
        .atomicity()
        .undoably(
            () -> {
              if (apply(ddl).version() != session.view().schema().catalog().version()
                  && !ddl.get(ddl.size() - 2).is("NO")) {
                new Refresher(execution.engine().newContext(execution.control()))
                    .refresh(namespace.lex("REFRESH MATERIALIZED VIEW " + name));
              }
              return Outcome.ofCount(0);
            });
  }

  private boolean dropsTemporary(Tokens ddl) throws SQLException {
    if (!ddl.get(0).is("DROP") || ddl.size() > 6 || !ddl.get(ddl.size() - 1).isName()) {
      return false;
    }
    ObjectName name = namespace.forCreation(List.of(ddl.name(ddl.size() - 1)));
    return name != null
        && !namespace.catalog().lists(name.name())
        && session.peek(0).call(connection -> backend.storage().isTemporary(connection, name));
  }

  /** After an ALTER has renamed things, a deferred check could not find its key again. */
  public void requireNothingDeferred(Tokens ddl) throws SQLException {
    try {
      if (ddl.get(0).is("ALTER")) {
        session.transactions().checkDeferred();
      }
    } catch (SQLException e) {
      throw Failure.of(e).fromShard()
          ? e
          : SqlState.REFUSED.error(
              "A deferred foreign key does not hold yet. Make it hold before the ALTER. "
                  + e.getMessage(),
              e);
    }
  }

  /** Changes the schema on every shard, and returns the catalog from before the change. */
  public Catalog apply(Tokens ddl) throws SQLException {
    List<Catalog> before = new ArrayList<>();
    session.endFinishedReads();
    SqlWork<Catalog> change =
        () -> {
          SchemaChanger.of(session)
              .change(
                  () -> {
                    DdlContext context = freshContext();
                    before.add(context.catalog());
                    return Ddl.plan(ddl, context);
                  });
          return before.get(0);
        };
    if (!OtherTables.mayTie(ddl)) {
      return change.run();
    }
    return session
        .atomicity()
        .undoably(
            () -> {
              try {
                SchemaChanger.of(session).change(() -> OtherTables.makeSingle(ddl, freshContext()));
              } catch (SQLException e) {
                throw OtherTables.explain(e);
              }
              return change.run();
            });
  }

  private DdlContext freshContext() throws SQLException {
    return new LiveDdlContext(execution.engine().newContext(execution.control()));
  }

  private Outcome createAs(CreateTableAs copy) throws SQLException {
    if (copy.hasNothingToDo(new LiveDdlContext(execution))) {
      return Outcome.ofCount(0);
    }
    List<Column> columns = columns(copy);
    String create = copy.create(columns, namespace.dialect());
    String insert = copy.insert(columns, namespace.syntax());
    SqlWork<Long> fill =
        () -> {
          try {
            return copy.withData() ? execute(insert) : 0;
          } catch (SQLException e) {
            throw "42501".equals(e.getSQLState())
                    && String.valueOf(e.getMessage())
                        .contains(
                            "table " + copy.nameParts().get(copy.nameParts().size() - 1) + " ")
                ? SqlState.REFUSED.error(
                    "Sherd fills the new table by an INSERT, for which the default privileges give no right. Grant that.",
                    e)
                : e;
          }
        };
    SqlTask drop = () -> apply(namespace.lex("DROP TABLE " + copy.name()));
    long count = SchemaChanger.of(session).createAndFill(() -> execute(create), fill, drop);
    return Outcome.ofCount(backend.ddl().countsCreatedRows() ? count : 0);
  }

  private Outcome createLike(CreateTableLike like) throws SQLException {
    requireFreshCatalog();
    SchemaChanger changer = SchemaChanger.of(session);
    changer.commitImplicitly();
    List<String> statements = like.statements(new LiveDdlContext(execution));
    if (!statements.isEmpty()) {
      SqlWork<Long> indexes =
          () -> {
            for (String sql : statements.subList(1, statements.size())) {
              execute(sql);
            }
            return 0L;
          };
      SqlTask drop = () -> execute("DROP TABLE " + like.name().quoted(namespace.syntax()));
      changer.createAndFill(() -> execute(statements.get(0)), indexes, drop);
    }
    return Outcome.ofCount(0);
  }

  private Outcome createWith(LikeClause like, boolean temporary) throws SQLException {
    requireFreshCatalog();
    if (temporary) {
      if (!like.generatedColumns(namespace.syntax()).isEmpty()) {
        throw SqlState.REFUSED.error(
            "Sherd generates values for the original, and cannot do so for a temporary table. Add EXCLUDING DEFAULTS EXCLUDING IDENTITY.");
      }
      return new PassThroughExecutor(execution)
          .sendText(execution.connection(0, Access.READ), like.plain(), ResultKind.EITHER);
    }
    DdlContext context = new LiveDdlContext(execution);
    boolean exists = ObjectNames.exists(like.name(), context);
    return session
        .atomicity()
        .undoably(
            () -> {
              execution.connection(0, Access.WRITE).execute(like.plain());
              if (!exists) {
                List<String> statements = like.statements(context);
                execution
                    .connection(0, Access.WRITE)
                    .execute("DROP TABLE " + like.name().quoted(namespace.syntax()));
                for (String sql : statements) {
                  execute(sql);
                }
              }
              return Outcome.ofCount(0);
            });
  }

  /** Takes the earlier renames back if one fails. */
  private Outcome renameInTurn(Tokens ddl) throws SQLException {
    TokenReader in = new TokenReader(ddl);
    in.expect("RENAME", "TABLE");
    Deque<String> undo = new ArrayDeque<>();
    try {
      do {
        String from = in.nameText();
        in.expect("TO");
        String to = in.nameText();
        execute("RENAME TABLE " + from + " TO " + to);
        undo.push("RENAME TABLE " + to + " TO " + from);
      } while (in.accept(","));
      in.expectEnd();
      return Outcome.ofCount(0);
    } catch (SQLException e) {
      for (String sql : undo) {
        execute(sql);
      }
      throw e;
    }
  }

  private long execute(String sql) throws SQLException {
    return execution
        .engine()
        .execute(namespace.lex(sql), ResultKind.COUNT, execution.control())
        .count();
  }

  /** The backend names and types the columns, in an empty temporary table. */
  private List<Column> columns(CreateTableAs copy) throws SQLException {
    Shape shape = Shape.ofPlain(namespace.lex(copy.query()));
    PlanContext literals = new PlanContext(execution, shape.literals().toArray(Argument[]::new));
    String empty = Planner.overEmptyTables(shape, namespace).fill(0, literals, List.of()).sql();
    return session.peek(0).call(connection -> backend.storage().columnsOf(connection, empty));
  }
}
