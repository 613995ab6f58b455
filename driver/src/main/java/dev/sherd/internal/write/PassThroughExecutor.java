package dev.sherd.internal.write;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.commit.redo.LastRowId;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.BatchOutcome;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.metadata.CachedPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Runs on shard 0 a statement that needs nothing of Sherd, as the backend's driver would. */
public final class PassThroughExecutor {
  /** Before these, MariaDB and MySQL commit by themselves, which would be shard 0 alone. */
  private static final Pattern COMMITS_FIRST = Pattern.compile("(?i)(LOCK|FLUSH|CACHE)\\b");

  private final StatementContext execution;
  private final StatementControl control;
  private final boolean server;

  public PassThroughExecutor(StatementContext execution) {
    this.execution = execution;
    this.control = execution.control();
    this.server = execution.cluster().backend().has(Backend.Trait.SERVER);
  }

  public Outcome run(
      Plan.PassThrough plan, PlanContext context, KeyRequest keys, ResultKind expected)
      throws SQLException {
    ShardSql sql = plan.sql().fill(0, context, List.of());
    if (plan.writes()
        && execution.session().transactions().hasJoined()
        && !execution.cluster().backend().has(Backend.Trait.TRANSACTIONAL_DDL)
        && COMMITS_FIRST.matcher(sql.sql()).lookingAt()) {
      execution.session().transactions().commitIfOpen();
    }
    // What a write took from another table cannot be judged by its count, so it must be undoable.
    Outcome outcome =
        (plan.readsOtherTables() || mayKeepRowid(plan, sql))
                && !execution.session().transactions().inTransaction()
                && (server ? control.fetchSize() == 0 : !keepsPartsOfWrites(sql))
            ? execution
                .session()
                .atomicity()
                .atomicallyOnOneShard(() -> sendChecked(plan, sql, keys, expected))
            : sendChecked(plan, sql, keys, expected);
    execution.planned().prove();

    if (plan.writes() && outcome.rows() == null) {
      execution.values().changed(outcome.count());
    }
    return outcome;
  }

  /** An upsert that updates leaves shard 0's last rowid, which may not be the session's. */
  private boolean mayKeepRowid(Plan.PassThrough plan, ShardSql sql) {
    return !server && plan.inserts() && Ddl.mentions(sql.sql(), "CONFLICT");
  }

  private static boolean keepsPartsOfWrites(ShardSql sql) {
    return Ddl.mentions(sql.sql(), "FAIL") || Ddl.mentions(sql.sql(), "RETURNING");
  }

  private Outcome sendChecked(
      Plan.PassThrough plan, ShardSql sql, KeyRequest keys, ResultKind expected)
      throws SQLException {
    ShardConnection link = link(plan, sql);
    if (mayKeepRowid(plan, sql)
        && execution.session().transactions().inTransaction()
        && LastRowId.of(link) != execution.values().lastInserted()) {
      LastRowId.clear(link);
    }
    ShardSql returning =
        !server && plan.inserts() && keys.wanted() && expected != ResultKind.ROWS
            ? returningKeys(link, sql, keys)
            : null;
    Outcome outcome;
    try {
      outcome =
          returning == null
              ? send(link, sql, plan.inserts(), keys, expected)
              : sendForKeys(link, returning);
    } catch (SQLException e) {
      throw Failure.kindOf(e) == FailureKind.STAND_IN && execution.freshness().wasStale(0)
          ? new StaleCatalogException()
          : e;
    }
    try {
      // A stand-in has no row to write, so a write that found one came before it.
      boolean wrote =
          plan.writes()
              && !execution.session().transactions().inTransaction()
              && (outcome.rows() == null
                  ? outcome.count() > 0
                  : outcome.rows() instanceof ShardRows rows && rows.hasNext());
      if (!wrote) {
        requireNoStandIn(sql, plan.writes());
      }
      return outcome;
    } catch (SQLException e) {
      Jdbc.discard(outcome.rows());
      throw e;
    }
  }

  void requireNoStandIn(ShardSql sql, boolean writes) throws SQLException {
    if (execution.freshness().passedStandIn(sql.sql())) {
      StaleCatalogException stale =
          new StaleCatalogException("A table of this statement has just been distributed.");
      // Outside a savepoint, only a rollback takes such a write back.
      throw writes
              && !execution.session().transactions().isOneShardStatement()
              && execution.session().transactions().hasJoined()
          ? execution.session().transactions().rollBackForRetry(stale)
          : stale;
    }
  }

  private ShardConnection link(Plan.PassThrough plan, ShardSql sql) throws SQLException {
    execution.took(PlanStep.PASS_THROUGH);
    if (!execution.planned().isProven() || execution.freshness().endsLeases()) {
      execution.freshness().reliesOn(0);
    }
    execution.freshness().checkLeases(List.of(sql));
    execution.freshness().checkAbsences();
    if (plan.writes()) {
      execution.freshness().settle();
    }
    return execution.connection(0, plan.writes() ? Access.WRITE : execution.readAccess());
  }

  /**
   * sqlite-jdbc tells only the last row's key. Null if the table or the statement cannot return
   * them.
   */
  private @Nullable ShardSql returningKeys(ShardConnection link, ShardSql sql, KeyRequest keys) {
    String columns =
        keys.names().isEmpty()
            ? "_rowid_"
            : execution.namespace().syntax().quoteNames(keys.names());
    ShardSql returning =
        new ShardSql(
            0, sql.sql() + " RETURNING " + columns, sql.arguments(), sql.tables(), sql.reusable());
    try {
      link.giveBack(returning, link.prepare(returning));
      return returning;
    } catch (SQLException cannot) {
      return null;
    }
  }

  private Outcome sendForKeys(ShardConnection link, ShardSql returning) throws SQLException {
    try (WriteResultBuilder written = new WriteResultBuilder(execution, ReturningKind.KEYS)) {
      long count = written.run(List.of(returning), Access.WRITE, false);
      if (count > 0) {
        execution.values().inserted(LastRowId.of(link));
      }
      return new Outcome.OfCount(count, written.keys());
    }
  }

  /** Runs text that has no parameters, and whose question marks are not to be taken for any. */
  public Outcome sendText(ShardConnection link, String text, ResultKind expected)
      throws SQLException {
    Tokens tokens = execution.namespace().lex(text);
    Edits edits = new Edits(tokens);
    for (int i = 0;
        i < tokens.size() && tokens.syntax().has(Syntax.Feature.CUSTOM_OPERATORS);
        i++) {
      if (tokens.get(i).kind() == Token.Kind.MARKER) {
        edits.replace(Span.at(i), "?" + tokens.get(i).text());
      }
    }
    return send(
        link,
        new ShardSql(link.shard(), edits.render(), List.of(), List.of(), false),
        false,
        KeyRequest.NONE,
        expected);
  }

  private Outcome send(
      ShardConnection link, ShardSql given, boolean inserts, KeyRequest asked, ResultKind expected)
      throws SQLException {
    KeyRequest keys = wanted(inserts, asked);
    ShardSql sql =
        keys.wanted() ? new ShardSql(0, given.sql(), given.arguments(), List.of(), false) : given;
    PreparedStatement statement = null;
    try {
      statement = prepare(link, sql, keys);
      link.bind(statement, sql);
      boolean tuned = control.fetchSize() != 0 || control.maxRows() != 0;
      if (tuned) {
        statement.setMaxRows((int) Math.min(Integer.MAX_VALUE, control.maxRows()));
        statement.setFetchSize(
            control.maxRows() == 0
                ? control.fetchSize()
                : (int) Math.min(control.maxRows(), control.fetchSize()));
      }
      control.starting(statement);
      ResultSet rows =
          expected == ResultKind.ROWS
              ? statement.executeQuery()
              : expected == ResultKind.EITHER && statement.execute()
                  ? statement.getResultSet()
                  : null;
      long count =
          rows != null
              ? -1
              : expected == ResultKind.COUNT
                  ? statement.executeLargeUpdate()
                  : statement.getLargeUpdateCount();
      takeWarnings(link, statement);
      Cursor generated = generatedKeys(link, statement, inserts, keys, count);
      if (rows != null) {
        return Outcome.ofRows(new ShardRows(execution.shards(), link, sql, statement, rows, tuned));
      }
      control.finished(statement, link);
      link.giveBack(tuned ? new ShardSql(0, "", List.of(), List.of(), false) : sql, statement);
      return new Outcome.OfCount(count, generated);
    } catch (SQLException e) {
      throw execution.shards().abandon(link, sql, statement, e);
    }
  }

  BatchOutcome batch(
      Plan.PassThrough plan,
      CachedPlan planned,
      List<@Nullable Argument[]> entries,
      KeyRequest asked)
      throws SQLException {
    List<ShardSql> statements = new ArrayList<>();
    for (Argument[] entry : entries) {
      statements.add(plan.sql().fill(0, execution.start(planned, entry), List.of()));
    }
    ShardSql sql = new ShardSql(0, statements.get(0).sql(), List.of(), List.of(), false);
    return execution
        .session()
        .atomicity()
        .atomically(
            () -> {
              ShardConnection link = link(plan, sql);
              KeyRequest keys = wanted(true, asked);
              PreparedStatement statement = null;
              try {
                statement = prepare(link, sql, keys);
                for (ShardSql entry : statements) {
                  link.bind(statement, entry);
                  statement.addBatch();
                }
                control.starting(statement);
                List<Long> counts = Arrays.stream(statement.executeLargeBatch()).boxed().toList();
                control.finished(statement, link);
                Cursor generated = generatedKeys(link, statement, true, keys, 1);
                statement.close();
                planned.prove();
                counts.forEach(execution.values()::changed);
                return new BatchOutcome(counts, generated);
              } catch (SQLException e) {
                throw execution.shards().abandon(link, sql, statement, e);
              }
            });
  }

  /** MySQL tells the key for free, and Sherd must know it to answer LAST_INSERT_ID(). */
  private KeyRequest wanted(boolean inserts, KeyRequest asked) {
    if (!server) {
      return KeyRequest.NONE;
    }
    return inserts && !asked.wanted() && execution.has(Dialect.Trait.AUTO_INCREMENT)
        ? KeyRequest.DEFAULT
        : asked;
  }

  private static PreparedStatement prepare(ShardConnection link, ShardSql sql, KeyRequest keys)
      throws SQLException {
    if (!keys.wanted()) {
      return link.prepare(sql);
    }
    if (!keys.names().isEmpty()) {
      return link.connection().prepareStatement(sql.sql(), keys.names().toArray(String[]::new));
    }
    return keys.positions().isEmpty()
        ? link.connection().prepareStatement(sql.sql(), Statement.RETURN_GENERATED_KEYS)
        : link.connection()
            .prepareStatement(
                sql.sql(), keys.positions().stream().mapToInt(Integer::intValue).toArray());
  }

  private @Nullable Cursor generatedKeys(
      ShardConnection link, Statement statement, boolean inserts, KeyRequest keys, long count)
      throws SQLException {
    if (inserts) {
      execution.values().insertedElsewhere();
    }
    if (!server && inserts && count != 0) {
      execution.values().inserted(LastRowId.of(link));
      long key = execution.values().lastInserted();
      return new ValuesCursor(
          List.of(ColumnInfo.bigint("last_insert_rowid()")),
          List.<@Nullable Object[]>of(new @Nullable Object[] {key}));
    }
    if (!keys.wanted() || count < 0) {
      return null;
    }
    try (ResultSet generated = statement.getGeneratedKeys()) {
      List<ColumnInfo> columns = Rows.columnsOf(generated.getMetaData());
      List<@Nullable Object[]> rows = new ArrayList<>();
      while (generated.next()) {
        rows.add(WriteResultBuilder.objects(generated, columns.size()));
      }
      if (inserts && !rows.isEmpty() && rows.get(0)[0] instanceof Number key) {
        execution.values().inserted(key.longValue());
      }
      return new ValuesCursor(columns, rows);
    }
  }

  private void takeWarnings(ShardConnection link, Statement statement) throws SQLException {
    SQLWarning warning = server ? statement.getWarnings() : null;
    if (warning != null) {
      control.warn(warning);
      statement.clearWarnings();
      if (execution.cluster().backend().sessions().keepsWarnings()) {
        link.reserve();
      }
    }
  }
}
