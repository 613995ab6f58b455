package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The clauses that tie a table to another's rows or columns, such as INHERITS. The backend would
 * tie it to an empty stand-in.
 */
public final class OtherTables {
  private static final Pattern BEFORE =
      Pattern.compile(
          ".*( (INHERITS|UNION|UNION =) \\([^)]*| (INHERIT|ATTACH PARTITION|PARTITION OF|WITH TABLE|CONVERT TABLE|[(,] LIKE))");

  /** Fails with {@link #HAS_ROWS} if the table has any. */
  private static final String WITHOUT_ROWS =
      "BEGIN LOCK TABLE %1$s; IF EXISTS (SELECT FROM %1$s) THEN RAISE SQLSTATE '%2$s'; END IF; END";

  private static final String HAS_ROWS = "0A0S1";

  private OtherTables() {}

  /** Looks at the tokens from the given one on. */
  public static void requireNoneDistributed(
      Tokens tokens, int from, @Nullable Table altered, DdlContext context) throws SQLException {
    for (Table other : named(tokens, from, context)) {
      // A new table brings no rows that a foreign key has not checked.
      boolean isNew = altered == null;
      requireAlone(other, isNew, context);
      requireAlone(altered, isNew, context);
    }
  }

  private static List<Table> named(Tokens tokens, int from, DdlContext context)
      throws SQLException {
    TokenReader in = new TokenReader(tokens);
    List<Table> named = new ArrayList<>();
    for (int i = from; i < tokens.size(); i++) {
      in.moveTo(i);
      if (tokens.get(i).isName()
          && tokens.get(i - 1).word().matches("[(,]|INHERIT|PARTITION|OF|TABLE|LIKE")
          && BEFORE.matcher(tokens.words(new Span(Math.max(from, i - 40), i))).matches()) {
        Optional.ofNullable(context.namespace().table(in.qualifiedName())).ifPresent(named::add);
      }
    }
    return named;
  }

  /** A cheap test of whether {@link #makeSingle} could have work. */
  public static boolean mayTie(Tokens tokens) {
    return tokens.syntax().has(Syntax.Feature.DOLLAR_STRINGS)
        && tokens.get(1).is("TABLE")
        && tokens.words(tokens.all()).matches(".* (INHERITS \\(|ATTACH PARTITION ).*");
  }

  /**
   * A dump creates a partition or a parent as an ordinary table, which so gets the default layout,
   * and ties it to the others before it has rows. Shard 0's stand-in then becomes the table itself.
   */
  public static SchemaChange makeSingle(Tokens tokens, DdlContext context) throws SQLException {
    Syntax syntax = context.syntax();
    List<String> trial = new ArrayList<>();
    List<Step> steps = new ArrayList<>();
    List<Entry> entries = new ArrayList<>();
    for (Table table : named(tokens, 2, context)) {
      if (table.hasStandIn()
          && context.catalog().move() == null
          && table.partitioning() == null
          && table.triggers().isEmpty()
          && table.security() == null
          && table.foreignKeys().isEmpty()
          && context.catalog().writeDependencies().referrers(table.name()).isEmpty()) {
        context.warn(
            table.name()
                + " is now SINGLE, since the backend's own partitioning and inheritance work within one database.");
        trial.add("DROP TRIGGER sherd_guard ON " + table.name().quoted(syntax));
        steps.add(
            Step.onEachPhysical(
                table,
                "DO "
                    + syntax.quoteString(
                        WITHOUT_ROWS.formatted(table.base().quoted(syntax), HAS_ROWS))));
        steps.addAll(DropTable.steps(table, "", context));
        Table described = context.describe(table.name());
        entries.add(
            table
                .withName(table.name(), 0)
                .withLayout(Distribution.SINGLE, null)
                .withGlobalIndexes(List.of())
                .withColumns(table.columns().stream().filter(column -> !column.hidden()).toList())
                .withKeys(described.indexes(), List.of()));
      }
    }
    return trial.isEmpty()
        ? SchemaChange.NOTHING
        : new SchemaChange(trial, List.of(), () -> new SchemaChange.Effects(steps, entries));
  }

  /** The error to give for one that {@link #makeSingle} has met. */
  public static SQLException explain(SQLException error) {
    return HAS_ROWS.equals(error.getSQLState())
        ? SqlState.REFUSED.error(
            "The backend's own partitioning and inheritance cannot use a distributed table that has rows. Create it as SINGLE.")
        : error;
  }

  private static void requireAlone(@Nullable Table table, boolean isNew, DdlContext context)
      throws SQLException {
    if (table != null
        && (table.hasStandIn()
            || (!isNew
                && !context.catalog().writeDependencies().foreignKeyColumns(table).isEmpty()))) {
      throw SqlState.REFUSED.error(
          "The backend's own inheritance, partitioning and LIKE cannot use "
              + table.name()
              + ", which is distributed or has a foreign key that Sherd enforces. Create the tables as SINGLE, and add such keys afterwards.");
    }
  }
}
