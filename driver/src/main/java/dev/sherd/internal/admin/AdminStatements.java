package dev.sherd.internal.admin;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.DdlRules;
import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.UninterpretedDdl;
import dev.sherd.internal.ddl.table.ShowCreate;
import dev.sherd.internal.exec.ConnectionWatch;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.procedure.CallExecutor;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.schema.LiveDdlContext;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.LocalSetting;
import dev.sherd.internal.write.PassThroughExecutor;
import dev.sherd.internal.write.WriteResultBuilder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Statements about the whole database that are not DDL: PRAGMA, SHOW, ANALYZE and their kin. */
public final class AdminStatements {
  private static final Set<String> STARTS =
      Set.of(
          "PRAGMA",
          "SHOW",
          "DESCRIBE",
          "DESC",
          "ANALYZE",
          "VACUUM",
          "REINDEX",
          "OPTIMIZE",
          "DO",
          "BACKUP",
          "RESTORE");

  private final StatementContext execution;
  private final Session session;
  private final Tokens tokens;
  private final ResultKind expected;

  public AdminStatements(StatementContext execution, Tokens tokens, ResultKind expected) {
    this.execution = execution;
    this.session = execution.session();
    this.tokens = tokens;
    this.expected = expected;
  }

  public static boolean handles(Tokens tokens) {
    return STARTS.contains(tokens.get(0).word());
  }

  public Outcome run() throws SQLException {
    TokenReader in = new TokenReader(tokens);
    execution.freshness().reliesOn(session.home().shard());
    execution.freshness().checkAbsences();
    if (in.accept("SHOW", "CREATE", "TABLE")) {
      return showCreate(in);
    }
    return switch (in.next().word()) {
      case "PRAGMA" -> routeByBackend();
      case "SHOW" ->
          in.sees("TABLES") || in.sees("FULL", "TABLES")
              ? withoutInternalNames(onHomeShard())
              : describesColumns(in) ? withIdentities(in) : onHomeShard();
      case "DESCRIBE", "DESC" -> describe(in);
      case "DO" -> block();
      case "BACKUP", "RESTORE" -> throw oneShardOnly();
      default -> maintenance();
    };
  }

  private static SQLException oneShardOnly() {
    return SqlState.REFUSED.error(
        "This would copy one shard only. Use the backup and restore commands of SherdTool.");
  }

  private Outcome onHomeShard() throws SQLException {
    return send(execution.connection(session.home().shard(), Access.READ), tokens.text(), expected);
  }

  private static boolean describesColumns(TokenReader in) {
    in.accept("FULL");
    return in.acceptAny("COLUMNS", "FIELDS") && in.acceptAny("FROM", "IN");
  }

  /** It also stands for EXPLAIN, which must not be shown a stand-in. */
  private Outcome describe(TokenReader in) throws SQLException {
    if (hasWord("SELECT|UPDATE|DELETE|INSERT|REPLACE")) {
      UninterpretedDdl.requireNoListedName(tokens, execution.namespace());
      return onHomeShard();
    }
    return withIdentities(in);
  }

  /** A stand-in's columns, as they would be if the backend filled its keys. */
  private Outcome withIdentities(TokenReader in) throws SQLException {
    Entry entry = in.peek().isName() ? execution.namespace().listed(in.qualifiedName()) : null;
    Outcome listing = onHomeShard();
    if (!(entry instanceof Table table) || in.sees("FROM") || in.sees("IN")) {
      return listing;
    }
    return rewritten(
        listing,
        (row, columns) -> {
          Column column = table.find(String.valueOf(row[0]), tokens.syntax());
          for (int i = 0; column != null && column.identity() != null && i < row.length; i++) {
            row[i] = columns.get(i).label().equals("Extra") ? "auto_increment" : row[i];
          }
          return true;
        });
  }

  private Outcome block() throws SQLException {
    expected.require(false);
    if (CallExecutor.runBlock(tokens, execution)) {
      return Outcome.ofCount(0);
    }
    UninterpretedDdl.requireNoListedName(tokens, execution.namespace());
    return ConnectionWatch.of(execution, tokens)
        .run(true, () -> send(execution.connection(0, Access.WRITE), tokens.text(), expected));
  }

  private Outcome showCreate(TokenReader in) throws SQLException {
    List<String> name = in.qualifiedName();
    in.expectEnd();
    Table table = execution.namespace().table(name);
    if (table == null || SystemView.of(table) != null) {
      throw SqlState.UNKNOWN_TABLE.error("There is no table " + String.join(".", name) + ".");
    }
    String ddl = ShowCreate.of(table, new LiveDdlContext(execution));
    return Outcome.ofRows(
        new ValuesCursor(
            List.of(ColumnInfo.text("Table"), ColumnInfo.text("Create Table")),
            List.<@Nullable Object[]>of(new @Nullable Object[] {table.name().name(), ddl})));
  }

  private static Outcome withoutInternalNames(Outcome listing) throws SQLException {
    return rewritten(listing, (row, columns) -> !Catalog.isInternalName(String.valueOf(row[0])));
  }

  /** The function may change each row, and says whether to keep it. */
  private static Outcome rewritten(
      Outcome listing, BiPredicate<@Nullable Object[], List<ColumnInfo>> keep) throws SQLException {
    try (Cursor rows = requireNonNull(listing.rows())) {
      List<ColumnInfo> columns = Rows.columnsOf(rows.metaData());
      List<@Nullable Object[]> kept = new ArrayList<>();
      while (rows.next()) {
        @Nullable Object[] row = WriteResultBuilder.objects(rows.holder(1), columns.size());
        if (keep.test(row, columns)) {
          kept.add(row);
        }
      }
      return Outcome.ofRows(new ValuesCursor(columns, kept));
    }
  }

  private Outcome routeByBackend() throws SQLException {
    DdlRules rules = execution.cluster().backend().ddl();
    if (rules.setsForTransaction(tokens)) {
      expected.require(false);
      session.settings().setLocal(new LocalSetting.Variable(tokens.text(), null));
      return Outcome.ofCount(0);
    }
    Setting setting = rules.setting(tokens);
    if (setting != null) {
      session.settings().configure(setting);
      return send(session.peek(0), tokens.text(), expected);
    }
    return switch (rules.route(tokens)) {
      case ONE_SHARD -> onHomeShard();
      case ONE_CONNECTION -> {
        execution.expect(SessionEffect.KEEPS_STATE);
        yield onHomeShard();
      }
      case EVERY_SHARD -> onEveryShard();
      case EVERY_SHARD_AS_DDL -> {
        // The value is read from shard 0, so that shard must commit with the others.
        execution.connection(0, Access.SCHEMA);
        yield onEveryShard();
      }
      case EVERY_SHARD_AFTER_COMMIT -> session.atomicity().afterCommit(this::onEveryShard);
      case EVERY_SHARD_BETWEEN_COMMITS -> session.excludingCommits(this::onEveryShard);
    };
  }

  private Outcome send(ShardConnection connection, String sql, ResultKind kind)
      throws SQLException {
    return new PassThroughExecutor(execution).sendText(connection, sql, kind);
  }

  private Outcome maintenance() throws SQLException {
    if (hasWord("INTO")) {
      throw oneShardOnly();
    }
    // MariaDB's ANALYZE can run a query or a write.
    if (hasWord("SELECT|UPDATE|DELETE|INSERT")) {
      UninterpretedDdl.requireNoListedName(tokens, execution.namespace());
      return onHomeShard();
    }
    return routeByBackend();
  }

  private boolean hasWord(String pattern) {
    return IntStream.range(0, tokens.size()).anyMatch(i -> tokens.get(i).word().matches(pattern));
  }

  /** The statement itself or, if it names a table, one for each of its physical tables. */
  private List<String> statementsFor(int shard) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    for (int start = 1; start < tokens.size(); start++) {
      in.moveTo(start);
      Table table =
          tokens.get(start).isName() ? execution.namespace().table(in.qualifiedName()) : null;
      if (table != null && !table.hasStandIn()) {
        return shard == 0 ? List.of(tokens.text()) : List.of();
      }
      if (table != null) {
        session.view().refresh(shard);
        Span span = in.since(start);
        return session.view().state(shard).physicalTables(table).stream()
            .map(name -> new Edits(tokens).replace(span, name.quoted(tokens.syntax())).render())
            .toList();
      }
    }
    return List.of(tokens.text());
  }

  /** Equal rows are given once, and "ok" only if every shard says so. */
  private Outcome onEveryShard() throws SQLException {
    List<ColumnInfo> columns = null;
    Set<List<@Nullable Object>> rows = new LinkedHashSet<>();
    for (int shard : execution.ring().shards()) {
      String location = execution.cluster().config().shardName(shard);
      String ofShard = "^" + Pattern.quote(location.substring(location.lastIndexOf('/') + 1) + ".");
      for (String sql : statementsFor(shard)) {
        try (Cursor result =
            send(execution.connection(shard, Access.READ), sql, ResultKind.EITHER).rows()) {
          columns = result == null || columns != null ? columns : Rows.columnsOf(result.metaData());
          while (result != null && result.next()) {
            List<@Nullable Object> row =
                new ArrayList<>(
                    Arrays.asList(WriteResultBuilder.objects(result.holder(1), result.width())));
            row.replaceAll(
                value ->
                    value instanceof String text
                        ? execution
                            .schema()
                            .catalog()
                            .toLogical(text)
                            .replaceFirst(
                                ofShard,
                                Matcher.quoteReplacement(execution.backend().databaseName() + "."))
                        : value);
            rows.add(row);
          }
        }
      }
    }
    if (rows.size() > 1) {
      rows.remove(List.of("ok"));
    }
    return columns == null || expected == ResultKind.COUNT
        ? Outcome.ofCount(0)
        : Outcome.ofRows(
            new ValuesCursor(
                columns, rows.stream().<@Nullable Object[]>map(List::toArray).toList()));
  }
}
