package dev.sherd.internal.planner;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.RowByRowPlan;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.read.ReadPlanner;
import dev.sherd.internal.planner.rewrite.BackendCatalog;
import dev.sherd.internal.planner.rewrite.Draft;
import dev.sherd.internal.planner.rewrite.DuplicateTableAliaser;
import dev.sherd.internal.planner.rewrite.Labels;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.Rewrites;
import dev.sherd.internal.planner.rewrite.SherdCalls;
import dev.sherd.internal.planner.rewrite.Stars;
import dev.sherd.internal.planner.rewrite.Views;
import dev.sherd.internal.planner.write.Footprints;
import dev.sherd.internal.planner.write.InsertPlanner;
import dev.sherd.internal.planner.write.MergePlanner;
import dev.sherd.internal.planner.write.RowByRowPlanner;
import dev.sherd.internal.planner.write.UpdateDeletePlanner;
import dev.sherd.internal.planner.write.WithPlanner;
import dev.sherd.internal.planner.write.Writes;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.syntax.Parser;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Plans a statement that is not DDL. */
public final class Planner {
  private static final Set<String> READS =
      Set.of(
          "SELECT", "VALUES", "(", "WITH", "TABLE", "SHOW", "DESCRIBE", "DESC", "EXPLAIN", "SET");
  private static final Set<String> WRITES =
      Set.of("INSERT", "REPLACE", "UPDATE", "DELETE", "MERGE");
  private static final Set<String> BEFORE_A_TABLE =
      Set.of("FROM", "JOIN", "INTO", "UPDATE", "TABLE", "IN", "ON", "TRUNCATE");

  private static final Set<String> OTHER_TABLES = Set.of("FROM", "JOIN", "USING");

  private Planner() {}

  /**
   * Plans a statement.
   *
   * @throws SQLException of class 42 where the backend may have its own word for the fault
   */
  public static Plan plan(Shape shape, KeyRequest keys, Namespace namespace) throws SQLException {
    Tokens tokens = namespace.lex(shape.text());
    boolean namesOurs = listedName(tokens, namespace) != null;
    if (!namesOurs && !(SherdCalls.mentioned(tokens) && Parser.handles(tokens))) {
      return passedOn(tokens, 0, List.of(), namespace);
    }
    if (tokens.get(0).is("SET")) {
      return assignment(tokens, shape.argumentCount(), namespace);
    }
    if (namesOurs
        && namespace.dialect().has(Dialect.Trait.COMPOUND_WRITES)
        && (tokens.get(0).is("MERGE") || WithPlanner.handles(tokens))) {
      return new Plan(
          tokens.get(0).is("MERGE")
              ? new MergePlanner(tokens, namespace).plan()
              : new WithPlanner(tokens, namespace).plan(),
          shape.argumentCount(),
          List.of(),
          Plan.Stars.NONE,
          Footprint.NONE);
    }
    Binding binding;
    try {
      binding = Binding.of(withTablesAsSubqueries(tokens), namespace);
    } catch (SQLException e) {
      if (namesOurs || !SqlState.SYNTAX.matches(e)) {
        throw e;
      }
      return passedOn(tokens, 0, List.of(), namespace);
    }
    Draft draft =
        Rewrites.apply(DuplicateTableAliaser.apart(Views.inline(binding)), shape.argumentCount());
    Plan.Stars stars =
        binding.sources().stream().anyMatch(Stars::hasHiddenKey)
            ? Plan.Stars.EXPANDED
            : Plan.Stars.MAY_BE_EXPANDED;
    return new Plan(
        step(draft, keys),
        shape.argumentCount(),
        draft.computed(),
        Stars.any(binding) ? stars : Plan.Stars.NONE,
        Footprints.of(draft.binding()));
  }

  /** SQLite lets {@code x IN t} stand for {@code x IN (SELECT * FROM t)}. */
  private static String withTablesAsSubqueries(Tokens tokens) {
    Edits edits = new Edits(tokens);
    for (int i = 1; i < tokens.size() && tokens.syntax().has(Syntax.Feature.FLAT_JOINS); i++) {
      Span name = new Span(i, tokens.get(i + 1).is(".") ? i + 3 : i + 1);
      if (tokens.get(i - 1).is("IN")
          && tokens.get(i).isName()
          && name.to() <= tokens.size()
          && !tokens.get(name.to()).is("(")) {
        edits.replace(name, "(SELECT * FROM " + tokens.text(name) + ")");
      }
    }
    return edits.isEmpty() ? tokens.text() : edits.render();
  }

  /** MySQL's SET of a user variable, whose subqueries Sherd evaluates first. */
  private static Plan assignment(Tokens tokens, int arguments, Namespace namespace)
      throws SQLException {
    Edits edits = new Edits(tokens);
    List<Value> values = new ArrayList<>();
    TokenReader in = new TokenReader(tokens);
    while (!in.atEnd()) {
      int start = in.position();
      if (in.sees("(", "SELECT")) {
        in.skip();
        String query =
            Views.inline(Binding.of("SELECT " + tokens.text(in.since(start)), namespace))
                .tokens()
                .text();
        edits.replace(in.since(start), Tokens.marker(arguments + values.size()));
        values.add(new Value.Evaluated(ReadPlanner.plan(query, arguments, namespace)));
      } else {
        in.next();
      }
    }
    return passedOn(namespace.lex(edits.render()), arguments, values, namespace);
  }

  private static Plan passedOn(
      Tokens tokens, int arguments, List<Value> computed, Namespace namespace) throws SQLException {
    return new Plan(
        untouched(tokens, namespace.dialect()),
        arguments,
        computed,
        Plan.Stars.NONE,
        Footprints.of(tokens, namespace.dialect()));
  }

  private static Plan.Step step(Draft draft, KeyRequest keys) throws SQLException {
    Binding binding = draft.binding();
    if (binding.sources().stream().noneMatch(Planner::isOurs)
        && !Writes.isTied(binding)
        && SherdCalls.remaining(binding).isEmpty()
        && binding.sources().stream().anyMatch(Source::stored)) {
      return untouched(binding.tokens(), binding.dialect());
    }
    if (binding.statement() instanceof Insert insert) {
      return new InsertPlanner(draft, insert, keys).plan();
    }
    if (binding.statement() instanceof Change change) {
      return new UpdateDeletePlanner(draft, change, keys).plan();
    }
    return ReadPlanner.plan(draft);
  }

  private static boolean isOurs(Source source) {
    Table table = source.table();
    return table != null
        && (table.hasStandIn()
            || table.columns().stream().anyMatch(Column::generated)
            || SystemView.of(table) != null);
  }

  /** The first name in the text that the catalog lists, or that is one of Sherd's views. */
  public static @Nullable String listedName(Tokens tokens, Namespace namespace)
      throws SQLException {
    boolean stringsAsNames = tokens.syntax().has(Syntax.Feature.STRINGS_AS_NAMES);
    String found = null;
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      boolean tablePosition =
          BEFORE_A_TABLE.contains(tokens.get(i - 1).word()) || tokens.get(i - 1).is(".");
      boolean string =
          stringsAsNames
              && token.text().startsWith("'")
              && (tablePosition || tokens.get(i - 1).is(","));
      if (token.isName() || string) {
        String name = tokens.name(i);
        if (tablePosition && token.word().matches("PRAGMA_\\w+_CHECK")) {
          throw SqlState.REFUSED.error(
              name
                  + " would check one shard only. Use the PRAGMA statement, which checks them"
                  + " all.");
        }
        if (name.startsWith("sherd_c") && name.matches("sherd_c\\d+")) {
          throw SqlState.REFUSED.error(
              "The name " + name + " is one that Sherd gives to scratch columns. Choose another.");
        }
        if (tablePosition && Catalog.isInternalName(name)) {
          throw SqlState.REFUSED.error(
              name + " is one of Sherd's own tables. Use the logical table's name.");
        }
        if (found == null
            && (namespace.catalog().lists(name)
                || (tokens.get(i - 1).is(".") && SystemView.named(name) != null))) {
          found = name;
        }
      }
    }
    return found;
  }

  private static Plan.PassThrough untouched(Tokens tokens, Dialect dialect) throws SQLException {
    Set<String> verbs = new HashSet<>();
    for (int i = 0; i < (tokens.get(0).is("WITH") ? tokens.size() : 1); i++) {
      if (WRITES.contains(tokens.get(i).word())
          && !tokens.get(i - 1).is("FOR")
          && !tokens.get(i + 1).is("(")) {
        verbs.add(tokens.get(i).word());
      }
    }
    boolean writes = !verbs.isEmpty() || !READS.contains(tokens.get(0).word());
    return new Plan.PassThrough(
        Template.of(
            Parser.handles(tokens) && !writes
                ? BackendCatalog.filtered(tokens, dialect)
                : tokens.text(),
            tokens.syntax()),
        writes,
        verbs.contains("INSERT") || verbs.contains("REPLACE"),
        !verbs.isEmpty()
            && IntStream.range(2, tokens.size())
                .anyMatch(i -> OTHER_TABLES.contains(tokens.get(i).word())));
  }

  /** The statement over empty tables: it has the same columns and faults, and touches no row. */
  public static Template overEmptyTables(Shape shape, Namespace namespace) throws SQLException {
    Binding binding =
        DuplicateTableAliaser.apart(Views.inline(Binding.of(shape.text(), namespace)));
    Edits edits = new Edits(binding.tokens());
    Stars.hideKeys(binding, edits);
    SherdCalls.replaceByNulls(binding, edits);
    Labels.keep(binding, edits);
    return PhysicalText.overEmptyTables(Binding.of(edits.render(), namespace));
  }

  /**
   * Moves rows of a table unchanged. They are given as the arguments from {@code firstColumn} on.
   */
  public static RowByRowPlan planRowMove(Table table, int firstColumn, Namespace namespace)
      throws SQLException {
    Syntax syntax = namespace.syntax();
    String column = syntax.quoteName(table.placementColumns().get(0));
    Binding update =
        Binding.of(
            "UPDATE " + table.name().quoted(syntax) + " SET " + column + " = " + column, namespace);
    return new RowByRowPlanner(new Draft(update, firstColumn, List.of())).plan();
  }

  /** A view's query as the catalog keeps it: it means the same whatever changes around it. */
  public static String viewQuery(String query, Namespace namespace) throws SQLException {
    return Views.freeze(Binding.of(query, namespace));
  }

  /** Whether an expression has the same value on every shard and at any time. */
  public static boolean isConstant(String expression, Namespace namespace) throws SQLException {
    Binding binding = Binding.of("SELECT " + expression, namespace);
    return binding.calls().stream().allMatch(call -> binding.kind(call) == FunctionKind.PURE);
  }

  /** Whether a statement that is not parsed may call one of Sherd's functions. */
  public static boolean mayCallSherd(Tokens tokens) {
    return SherdCalls.mentioned(tokens);
  }

  /** Whether an expression calls one of Sherd's functions, so that a shard cannot evaluate it. */
  public static boolean callsSherd(String expression, Namespace namespace) throws SQLException {
    Tokens tokens = namespace.lex("SELECT " + expression);
    return SherdCalls.mentioned(tokens)
        && !SherdCalls.remaining(Binding.of(tokens.text(), namespace)).isEmpty();
  }
}
