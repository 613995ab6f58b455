package dev.sherd.internal.admin;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.ddl.table.ShowCreate;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.schema.DdlExecutor;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.write.PassThroughExecutor;
import dev.sherd.internal.write.WriteResultBuilder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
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

  /** Pragmas whose argument names what to describe, which shard 0 has a stand-in for. */
  private static final Set<String> DESCRIBING =
      Set.of(
          "TABLE_INFO",
          "TABLE_XINFO",
          "TABLE_LIST",
          "INDEX_LIST",
          "INDEX_INFO",
          "INDEX_XINFO",
          "FOREIGN_KEY_LIST");

  /** Pragmas that do or store something in each file. */
  private static final Set<String> ON_EACH_FILE =
      Set.of(
          "INTEGRITY_CHECK",
          "QUICK_CHECK",
          "FOREIGN_KEY_CHECK",
          "WAL_CHECKPOINT",
          "OPTIMIZE",
          "INCREMENTAL_VACUUM",
          "SHRINK_MEMORY");

  private static final Set<String> STORED_IN_FILE = Set.of("USER_VERSION", "APPLICATION_ID");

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
    execution.freshness().reliesOn(session.homeShard());
    execution.freshness().checkAbsences();
    if (in.accept("SHOW", "CREATE", "TABLE")) {
      return showCreate(in);
    }
    return switch (in.next().word()) {
      case "PRAGMA" -> pragma(in);
      case "SHOW" ->
          in.sees("TABLES") || in.sees("FULL", "TABLES")
              ? withoutInternalNames(onFirst())
              : onFirst();
      case "DESCRIBE", "DESC" -> onFirst();
      case "DO" -> block();
      case "BACKUP", "RESTORE" -> throw oneShardOnly();
      default -> upkeep();
    };
  }

  private static SQLException oneShardOnly() {
    return SqlState.REFUSED.error(
        "This would copy one shard only. Copy every shard's file, and the -sherd file beside the"
            + " first, while nothing writes.");
  }

  private Outcome onFirst() throws SQLException {
    return new PassThroughExecutor(execution)
        .sendText(execution.connection(session.homeShard(), Access.READ), tokens.text(), expected);
  }

  private Outcome block() throws SQLException {
    Ddl.requireNoListedName(tokens, execution.namespace());
    return new PassThroughExecutor(execution)
        .sendText(execution.connection(0, Access.WRITE), tokens.text(), expected);
  }

  private Outcome showCreate(TokenReader in) throws SQLException {
    List<String> name = in.qualifiedName();
    in.expectEnd();
    Table table = execution.namespace().table(name);
    if (table == null || SystemView.of(table) != null) {
      throw SqlState.UNKNOWN_TABLE.error("There is no table " + String.join(".", name) + ".");
    }
    String ddl = ShowCreate.of(table, DdlExecutor.context(execution));
    return Outcome.ofRows(
        new ValuesCursor(
            List.of(ColumnInfo.text("Table"), ColumnInfo.text("Create Table")),
            List.<@Nullable Object[]>of(new @Nullable Object[] {table.name().name(), ddl})));
  }

  private Outcome withoutInternalNames(Outcome listing) throws SQLException {
    try (Cursor rows = requireNonNull(listing.rows())) {
      List<ColumnInfo> columns = Rows.columnsOf(rows.metaData());
      List<@Nullable Object[]> kept = new ArrayList<>();
      while (rows.next()) {
        if (!Catalog.isInternalName(rows.holder(1).getString(1))) {
          kept.add(WriteResultBuilder.objects(rows.holder(1), columns.size()));
        }
      }
      return Outcome.ofRows(new ValuesCursor(columns, kept));
    }
  }

  private Outcome pragma(TokenReader in) throws SQLException {
    in.qualifiedName();
    String name = in.peek(-1).word();
    String text = tokens.text();
    if (STORED_IN_FILE.contains(name) && !in.atEnd()) {
      // It is read from shard 0, which so must commit it with the transaction's other writes.
      execution.connection(0, Access.SCHEMA);
      return onEveryShard(this::statementsFor);
    }
    if (ON_EACH_FILE.contains(name)) {
      return onEveryShard(this::statementsFor);
    }
    if (name.equals("RECURSIVE_TRIGGERS")) {
      // The application's triggers are on shard 0, and Sherd's on the others need it on.
      execution.expect(SessionEffect.KEEPS_STATE);
      return onFirst();
    }
    if (in.atEnd() || DESCRIBING.contains(name)) {
      return onFirst();
    }

    session.settings().configure(Setting.ofSql("pragma " + Syntax.lowerAscii(name), text));
    return new PassThroughExecutor(execution).sendText(session.peek(0), text, expected);
  }

  private Outcome upkeep() throws SQLException {
    if (IntStream.range(0, tokens.size()).anyMatch(i -> tokens.get(i).is("INTO"))) {
      throw oneShardOnly();
    }
    if (IntStream.range(0, tokens.size())
        .anyMatch(i -> tokens.get(i).word().matches("SELECT|UPDATE|DELETE|INSERT"))) {
      Ddl.requireNoListedName(tokens, execution.namespace());
      return onFirst();
    }
    if (!execution.cluster().backend().has(Backend.Trait.TRANSACTIONAL_DDL)) {
      return session.atomicity().afterCommit(() -> onEveryShard(this::statementsFor));
    }
    // VACUUM renumbers rowids, by which an unfinished commit would name its rows.
    return tokens.get(0).is("VACUUM")
        ? session.excludingCommits(() -> onEveryShard(this::statementsFor))
        : onEveryShard(this::statementsFor);
  }

  /**
   * The statement itself or, if it names a table, one for each physical table of that on the shard.
   */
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
        List<ObjectName> names = new ArrayList<>(List.of(table.base()));
        session.view().refresh(shard);
        session
            .view()
            .state(shard)
            .of(table.id())
            .all()
            .keySet()
            .forEach(id -> names.add(table.physical(id)));
        Span span = in.since(start);
        return names.stream()
            .map(name -> new Edits(tokens).replace(span, name.quoted(tokens.syntax())).render())
            .toList();
      }
    }
    return List.of(tokens.text());
  }

  @FunctionalInterface
  private interface ByShard {
    List<String> statements(int shard) throws SQLException;
  }

  /** Equal rows are given once, and "ok" only if every shard says so. */
  private Outcome onEveryShard(ByShard byShard) throws SQLException {
    List<ColumnInfo> columns = null;
    Set<List<@Nullable Object>> rows = new LinkedHashSet<>();
    for (int shard : execution.ring().shards()) {
      for (String sql : byShard.statements(shard)) {
        try (Cursor result =
            new PassThroughExecutor(execution)
                .sendText(execution.connection(shard, Access.READ), sql, ResultKind.EITHER)
                .rows()) {
          columns = result == null || columns != null ? columns : Rows.columnsOf(result.metaData());
          while (result != null && result.next()) {
            List<@Nullable Object> row =
                new ArrayList<>(
                    Arrays.asList(WriteResultBuilder.objects(result.holder(1), result.width())));
            row.replaceAll(
                value ->
                    value instanceof String text
                        ? execution.schema().catalog().toLogical(text)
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
