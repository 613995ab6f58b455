package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.constraint.ConstraintCheck;
import dev.sherd.internal.ddl.constraint.GlobalIndexes;
import dev.sherd.internal.ddl.parse.Constraint;
import dev.sherd.internal.ddl.parse.Layout;
import dev.sherd.internal.dialect.DefaultNames;
import dev.sherd.internal.dialect.Dialect.Trait;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** CREATE INDEX and DROP INDEX. */
public final class IndexDdl {
  private IndexDdl() {}

  /** What GLOBAL asks for. */
  record Global(@Nullable Distribution distribution) {}

  /** Each physical table gets an ordinary index too, so the statement is planned as one. */
  public static SchemaChange createGlobal(TokenReader in, boolean unique, DdlContext context)
      throws SQLException {
    Tokens tokens = in.tokens();
    int afterIndex = in.position();
    while (!in.atEnd() && !in.sees("DISTRIBUTED", "BY")) {
      in.skip();
    }
    String sql =
        (unique ? "CREATE UNIQUE INDEX " : "CREATE INDEX ") + tokens.text(in.since(afterIndex));
    Global global = new Global(in.accept("DISTRIBUTED", "BY") ? Layout.distribution(in) : null);
    in.expectEnd();
    TokenReader plain = new TokenReader(context.namespace().lex(sql));
    plain.moveTo(unique ? 3 : 2);
    SchemaChange change = create(plain, unique, global, context);
    return change != null ? change : SchemaChange.onFirstShard(sql);
  }

  /** Reads from after INDEX. Null if the table is not listed. */
  public static @Nullable SchemaChange create(
      TokenReader in, boolean unique, @Nullable Global global, DdlContext context)
      throws SQLException {
    Tokens tokens = in.tokens();
    Syntax syntax = context.syntax();
    int afterIndex = in.position();
    // CONCURRENTLY is dropped, since it cannot run in the transaction that changes all the shards
    // together.
    in.accept("CONCURRENTLY");
    boolean ifAbsent = in.accept("IF", "NOT", "EXISTS");
    List<String> written = in.sees("ON") ? List.of() : in.qualifiedName();
    Span naming = in.since(afterIndex);
    in.skipPast("ON");
    int tableStart = in.position();
    if (!(context.namespace().listed(in.qualifiedName()) instanceof Table table)) {
      return null;
    }
    Span tableSpan = in.since(tableStart);
    in.skipTo("(");
    int partsStart = in.position();
    List<String> columns = Constraint.plainColumns(in);
    Span parts = in.since(partsStart);
    Set<String> taken = table.indexes().stream().map(Index::name).collect(Collectors.toSet());
    String name =
        written.isEmpty()
            ? DefaultNames.derive(table.name().name(), columns, "idx", taken)
            : written.get(written.size() - 1);
    // If the statement is repeated after a crash, the index exists and only its build must be
    // finished.
    if (table.globalIndexes().stream()
        .anyMatch(
            index ->
                index.job() != null
                    && index.local().name().equals(name)
                    && index.local().unique() == unique
                    && index.columns().equals(table.storedNames(columns, context.syntax())))) {
      return SchemaChange.NOTHING;
    }
    if (ifAbsent
        && owner(
                name,
                context.has(Trait.SCHEMA_WIDE_INDEX_NAMES)
                    ? tablesOf(table.name().schema(), context)
                    : List.of(table),
                syntax)
            != null) {
      return SchemaChange.NOTHING;
    }
    BiFunction<String, String, String> text =
        (index, on) ->
            tokens.text(new Span(0, afterIndex))
                + " "
                + index
                + " "
                + CreateTable.withoutQualifier(table.name(), tableSpan.to(), tokens)
                    .replace(tableSpan, on)
                    .render(new Span(naming.to(), tokens.size()));
    String standIn = text.apply(syntax.quoteName(name), table.name().quoted(syntax));
    return new SchemaChange(
        List.of(standIn),
        table.hasStandIn() ? List.of(table.name()) : List.of(),
        () -> {
          ConstraintCheck check = new ConstraintCheck(context);
          if (global != null && !table.placementColumns().isEmpty()) {
            requireIndexable(table, columns, parts, tokens, check);
            check
                .indexRequests()
                .add(new GlobalIndexes.Request(name, columns, global.distribution));
          } else if (unique) {
            check.checkUnique(
                table, "The unique index " + name, columns, parts, tokens.all(), tokens);
          }
          String physical = physicalIndex(table, name, context);
          String on = Step.physicalName(table, syntax);
          return effects(
              table,
              standIn,
              text.apply(physical, on),
              List.of(Step.onEachPhysical(table, "DROP INDEX " + physical + " ON " + on)),
              check.indexRequests(),
              context);
        });
  }

  private static void requireIndexable(
      Table table, List<String> columns, Span parts, Tokens tokens, ConstraintCheck check)
      throws SQLException {
    String obstacle =
        ConstraintCheck.isPlain(columns, parts, tokens.all(), tokens)
            ? check.indexObstacle(table, columns, true)
            : "it can hold only whole columns of every row.";
    if (obstacle != null) {
      throw SqlState.REFUSED.error(
          table.name()
              + " cannot have this global index, because "
              + obstacle
              + " Without GLOBAL each shard gets an index of its own, which can be UNIQUE under sherd.constraints=local.");
    }
  }

  /** Reads from after INDEX. Null if no listed table has the index. */
  public static @Nullable SchemaChange drop(TokenReader in, DdlContext context)
      throws SQLException {
    Syntax syntax = context.syntax();
    in.accept("CONCURRENTLY");
    in.accept("IF", "EXISTS");
    List<String> written = in.qualifiedName();
    String name = written.get(written.size() - 1);
    if (in.sees(",")) {
      boolean listed =
          IntStream.range(0, in.tokens().size())
              .anyMatch(
                  i ->
                      in.tokens().get(i).isName()
                          && owner(in.tokens().name(i), context.catalog().tables(), syntax)
                              != null);
      if (listed) {
        throw SqlState.REFUSED.error("Drop the indexes of distributed tables one at a time.");
      }
    }
    List<Table> candidates = new ArrayList<>();
    boolean perTable = in.accept("ON");
    if (!perTable) {
      context
          .namespace()
          .candidates(written)
          .forEach(candidate -> candidates.addAll(tablesOf(candidate.schema(), context)));
    } else if (context.namespace().listed(in.qualifiedName()) instanceof Table listed) {
      candidates.add(listed);
    }
    Map.Entry<Table, Index> found = owner(name, candidates, syntax);
    if (found == null) {
      return perTable && !candidates.isEmpty()
          ? SchemaChange.onFirstShard(in.tokens().text())
          : null;
    }
    Table table = found.getKey();
    String index = found.getValue().name();
    String prefix = "DROP INDEX " + Step.schemaPrefix(table, syntax);
    String standIn =
        prefix + syntax.quoteName(index) + (perTable ? " ON " + table.name().quoted(syntax) : "");
    String physical =
        prefix
            + physicalIndex(table, index, context)
            + (perTable ? " ON " + Step.physicalName(table, syntax) : "");
    return new SchemaChange(
        List.of(standIn),
        table.hasStandIn() ? List.of(table.name()) : List.of(),
        () -> effects(table, standIn, physical, List.of(), List.of(), context));
  }

  private static SchemaChange.Effects effects(
      Table table,
      String standIn,
      String physical,
      List<Step> undo,
      List<GlobalIndexes.Request> requests,
      DdlContext context)
      throws SQLException {
    List<Entry> entries = List.of(AlterTable.describeAgain(table, Map.of(), context));
    return table.hasStandIn()
        ? GlobalIndexes.update(
            table,
            new SchemaChange.Effects(
                List.of(Step.onEachPhysical(table, physical), Step.onOthers(standIn)),
                undo,
                entries),
            requests,
            context)
        : new SchemaChange.Effects(List.of(), entries);
  }

  public static String physicalIndex(Table table, String index, DdlContext context) {
    return context.has(Trait.SCHEMA_WIDE_INDEX_NAMES)
        ? Step.physicalName(index, table.id())
        : context.syntax().quoteName(index);
  }

  private static List<Table> tablesOf(String schema, DdlContext context) {
    return context.catalog().tables().stream()
        .filter(table -> table.name().schema().equals(schema))
        .toList();
  }

  private static Map.@Nullable Entry<Table, Index> owner(
      String name, List<Table> tables, Syntax syntax) {
    for (Table table : tables) {
      for (Index index : table.indexes()) {
        if (syntax.columnKey(index.name()).equals(syntax.columnKey(name))) {
          return Map.entry(table, index);
        }
      }
    }
    return null;
  }
}
