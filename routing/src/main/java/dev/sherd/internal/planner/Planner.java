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
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.RowByRowPlan;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.read.ReadPlanner;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.ColumnLabels;
import dev.sherd.internal.planner.rewrite.DuplicateTableAliaser;
import dev.sherd.internal.planner.rewrite.FullTextSearches;
import dev.sherd.internal.planner.rewrite.NamedLockCalls;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.SherdCalls;
import dev.sherd.internal.planner.rewrite.StarExpander;
import dev.sherd.internal.planner.rewrite.StatementRewriter;
import dev.sherd.internal.planner.rewrite.SystemCatalogFilter;
import dev.sherd.internal.planner.rewrite.ViewInliner;
import dev.sherd.internal.planner.rewrite.ViewWriter;
import dev.sherd.internal.planner.write.Footprints;
import dev.sherd.internal.planner.write.InsertPlanner;
import dev.sherd.internal.planner.write.LockPlanner;
import dev.sherd.internal.planner.write.MergePlanner;
import dev.sherd.internal.planner.write.RowByRowPlanner;
import dev.sherd.internal.planner.write.SeveralTablesPlanner;
import dev.sherd.internal.planner.write.UpdateDeletePlanner;
import dev.sherd.internal.planner.write.WritableCtePlanner;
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
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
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
   * @throws SQLException of class 42 for an invalid statement, for which the backend may have a
   *     better message
   */
  public static Plan plan(Shape shape, KeyRequest keys, Namespace namespace) throws SQLException {
    Tokens tokens = namespace.lex(shape.text());
    if (!namespace.dialect().runsOnFirstShard(tokens.get(0).word())) {
      throw new TokenReader(tokens).unexpected("a kind of statement that Sherd knows");
    }
    boolean namesListed = listedName(tokens, namespace) != null;
    int call = namespace.catalog().routineCall(tokens);
    if (call >= 0 && tokens.get(0).is("CALL")) {
      return compound(RoutineCalls.procedure(tokens, namespace), shape);
    }
    if (call >= 0 && tokens.get(0).is("SET") && tokens.get(1).isUserVariable()) {
      return compound(
          new CompoundPlan.IntoVariables(
              "SELECT " + tokens.text(new Span(3, tokens.size())), tokens.get(1).text()),
          shape);
    }
    if (call >= 0 && !Parser.handles(tokens) && !tokens.get(0).is("MERGE")) {
      throw RoutineCalls.refusal(
          tokens.name(call), "this kind of statement would call it on one shard");
    }
    if (tokens.get(0).is("SET")) {
      return UserVariables.planSet(tokens, shape.argumentCount(), namespace);
    }
    if (!namesListed && !(SherdCalls.mentioned(tokens) && Parser.handles(tokens))) {
      return passThroughPlan(tokens, shape.argumentCount(), List.of(), namespace);
    }
    if (namesListed
        && namespace.dialect().has(Dialect.Trait.COMPOUND_WRITES)
        && (tokens.get(0).is("MERGE") || WritableCtePlanner.handles(tokens))) {
      return compound(
          tokens.get(0).is("MERGE")
              ? new MergePlanner(tokens, shape.argumentCount(), namespace).plan()
              : new WritableCtePlanner(tokens, namespace).plan(),
          shape);
    }
    if (namesListed
        && tokens.get(0).is("LOCK")
        && namespace.dialect().has(Dialect.Trait.TRANSACTIONS_LOCK_TABLES)) {
      return new Plan(
          LockPlanner.lockTables(tokens, namespace),
          0,
          List.of(),
          Plan.Stars.NONE,
          Footprints.of(tokens, namespace.dialect()));
    }
    CompoundPlan into = namesListed ? UserVariables.selectInto(tokens) : null;
    if (into != null) {
      return compound(into, shape);
    }

    Binding binding;
    try {
      binding = Binding.of(tokens.text(), namespace);
    } catch (SQLException e) {
      if (namesListed || !SqlState.SYNTAX.matches(e)) {
        throw e;
      }
      return passThroughPlan(tokens, shape.argumentCount(), List.of(), namespace);
    }
    SherdCalls.requireOneUseOfLastKey(binding);
    ViewWriter.Result written = ViewWriter.apply(binding);
    if (!written.checked().isEmpty()) {
      if (keys.wanted()) {
        throw ViewWriter.checkRefusal(written.checked().get(0));
      }
      return compound(
          new CompoundPlan.Checked(written.binding().tokens().text(), written.checked()),
          shape,
          Footprints.views(binding, written.binding()));
    }
    Binding inlined = RoutineCalls.inline(written.binding());
    Footprint.Views views = Footprints.views(binding, inlined);
    CompoundPlan called = RoutineCalls.first(inlined);
    if (called != null) {
      return compound(called, shape, views);
    }
    CompoundPlan parts =
        inlined.targets().size() > 1
            ? new SeveralTablesPlanner(inlined, shape.argumentCount()).plan()
            : LockPlanner.plan(inlined);
    if (parts != null) {
      return compound(parts, shape, views);
    }
    BoundStatement bound =
        StatementRewriter.apply(
            DuplicateTableAliaser.apply(inlined), shape.argumentCount(), ReadPlanner::plan);
    Plan.Stars stars =
        binding.sources().stream().anyMatch(StarExpander::hasHiddenKey)
            ? Plan.Stars.EXPANDED
            : Plan.Stars.MAY_BE_EXPANDED;
    return new Plan(
        step(bound, keys),
        shape.argumentCount(),
        bound.computed(),
        StarExpander.any(binding) ? stars : Plan.Stars.NONE,
        Footprints.of(bound.binding(), inlined).through(views),
        views == null ? LockedParents.of(bound) : List.of());
  }

  private static Plan compound(CompoundPlan step, Shape shape) {
    return compound(step, shape, null);
  }

  private static Plan compound(CompoundPlan step, Shape shape, Footprint.@Nullable Views views) {
    return new Plan(
        step, shape.argumentCount(), List.of(), Plan.Stars.NONE, Footprint.NONE.through(views));
  }

  static Plan passThroughPlan(
      Tokens tokens, int arguments, List<Value> computed, Namespace namespace) throws SQLException {
    return new Plan(
        passThrough(tokens, namespace),
        arguments,
        computed,
        Plan.Stars.NONE,
        Footprints.of(tokens, namespace.dialect()));
  }

  private static Plan.Step step(BoundStatement bound, KeyRequest keys) throws SQLException {
    Binding binding = bound.binding();
    FullTextSearches.requireNoScore(binding);
    if (!(binding.statement() instanceof Query)) {
      NamedLockCalls.requireNone(binding);
    }
    if (binding.sources().stream().noneMatch(Planner::needsPlanning)
        && !Writes.hasDependents(binding)
        && SherdCalls.remaining(binding).isEmpty()
        && binding.sources().stream().anyMatch(Source::stored)) {
      return passThrough(binding.tokens(), binding.namespace());
    }
    Source target = binding.target();
    if (target != null && target.table() != null && !target.table().hasStandIn()) {
      FirstShardChecks.requireNoRelative(
          binding.tokens().slice(target.node().span()), binding.namespace());
    }
    if (binding.statement() instanceof Insert) {
      return new InsertPlanner(bound, keys).plan();
    }
    if (binding.statement() instanceof Change) {
      return new UpdateDeletePlanner(bound, keys).plan();
    }
    return ReadPlanner.plan(bound);
  }

  private static boolean needsPlanning(Source source) {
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
    int call = found == null ? namespace.catalog().routineCall(tokens) : -1;
    return call < 0 ? found : tokens.name(call);
  }

  private static Plan.PassThrough passThrough(Tokens tokens, Namespace namespace)
      throws SQLException {
    FirstShardChecks.requireNoIdentitySequence(tokens, namespace);
    Set<String> verbs = new HashSet<>();
    for (int i = 0; i < (tokens.get(0).is("WITH") ? tokens.size() : 1); i++) {
      if (WRITES.contains(tokens.get(i).word())
          && !tokens.get(i - 1).is("FOR")
          && !tokens.get(i + 1).is("(")) {
        verbs.add(tokens.get(i).word());
      }
    }
    if (!verbs.isEmpty()) {
      FirstShardChecks.requireNoRelative(tokens, namespace);
    }
    boolean writes = !verbs.isEmpty() || !READS.contains(tokens.get(0).word());
    return new Plan.PassThrough(
        Template.of(
            Parser.handles(tokens) && !writes
                ? SystemCatalogFilter.filtered(tokens, namespace)
                : tokens.text(),
            tokens.syntax()),
        writes,
        verbs.contains("INSERT") || verbs.contains("REPLACE"),
        !verbs.isEmpty()
            && IntStream.range(2, tokens.size())
                .anyMatch(i -> OTHER_TABLES.contains(tokens.get(i).word())),
        Parser.handles(tokens)
            && !(writes && tokens.get(0).is("WITH"))
            && IntStream.range(0, tokens.size())
                .noneMatch(i -> tokens.get(i).is(writes ? "RETURNING" : "INTO")));
  }

  /**
   * The statement over the empty base tables. It has the same result columns and errors, and
   * touches no row.
   */
  public static Template overEmptyTables(Shape shape, Namespace namespace) throws SQLException {
    Binding binding =
        DuplicateTableAliaser.apply(
            ViewInliner.inline(ViewWriter.apply(Binding.of(shape.text(), namespace)).binding()));
    Edits edits = new Edits(binding.tokens());
    StarExpander.hideKeys(binding, edits);
    SherdCalls.replaceByNulls(binding, edits);
    ColumnLabels.keep(binding, edits);
    return PhysicalText.overEmptyTables(Binding.of(edits.render(), namespace));
  }

  /**
   * Moves rows of a table unchanged. They are given as the arguments from {@code firstColumn} on.
   */
  public static RowByRowPlan planRowMove(Table table, int firstColumn, Namespace namespace)
      throws SQLException {
    return RowByRowPlanner.planMove(table, firstColumn, namespace);
  }

  /**
   * A view's query in the form that the catalog stores, which later schema changes cannot alter.
   */
  public static String viewQuery(String query, Namespace namespace) throws SQLException {
    return ViewInliner.storedQuery(Binding.of(query, namespace));
  }

  /** Whether an expression has the same value on every shard and at any time. */
  public static boolean isConstant(String expression, Namespace namespace) throws SQLException {
    Binding binding = Binding.of("SELECT " + expression, namespace);
    return binding.calls().stream().allMatch(call -> binding.kind(call) == FunctionKind.PURE);
  }

  /** Whether a query needs no table, variable or user's function, so that any shard can run it. */
  public static boolean runsAnywhere(Tokens query, Namespace namespace) {
    if (!query.get(0).is("SELECT") || SherdCalls.mentioned(query)) {
      return false;
    }
    for (int i = 1; i < query.size(); i++) {
      Token token = query.get(i);
      if ((token.is("FROM") && !query.get(i - 1).is("DISTINCT"))
          || token.word().matches("TABLE|INTO|REGCLASS")
          || token.kind() == Token.Kind.VARIABLE) {
        return false;
      }
    }
    try {
      return Binding.of(query.text(), namespace).calls().stream()
          .map(namespace.dialect()::functionKind)
          .allMatch(kind -> kind == FunctionKind.PURE || kind == FunctionKind.CLOCK);
    } catch (SQLException unreadable) {
      return false;
    }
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
