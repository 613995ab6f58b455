package dev.sherd.internal.planner;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Routine;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.planner.rewrite.ViewInliner;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Plans the calls of routines that could reach a distributed table. */
public final class RoutineCalls {
  private final Binding binding;
  private final Tokens tokens;
  private final Syntax syntax;

  private RoutineCalls(Binding binding) {
    this.binding = binding;
    this.tokens = binding.tokens();
    this.syntax = binding.syntax();
  }

  public static SQLException refusal(String routine, String because) {
    return SqlState.REFUSED.error(
        "The routine "
            + routine
            + " could reach a distributed table, so Sherd must run it, but "
            + because
            + ". Call it in a SELECT or CALL of its own with constants or parameters, or do its work in the application.");
  }

  /** Plans a CALL. */
  static CompoundPlan.Call procedure(Tokens call, Namespace namespace) throws SQLException {
    String text =
        "SELECT "
            + call.text(new Span(1, call.size()))
            + (call.get(call.size() - 1).is(")") ? "" : "()");
    Binding binding = Binding.of(text, namespace);
    RoutineCalls calls = new RoutineCalls(binding);
    Invocation invocation = calls.resolve(binding.calls().get(0), true);
    if (invocation == null) {
      throw refusal(
          call.name(namespace.catalog().routineCall(call)),
          "it is an argument of another procedure");
    }
    return new CompoundPlan.Call(
        invocation.routine(), invocation.texts(), CompoundPlan.Call.Place.CALL, "", "", "");
  }

  /** Puts views, and functions that are one query, in their places. */
  static Binding inline(Binding given) throws SQLException {
    Binding binding = ViewInliner.inline(given);
    if (binding.namespace().catalog().routineCall(binding.tokens()) >= 0) {
      binding = CallsInResults.pin(binding);
    }
    for (int round = 0;
        binding.namespace().catalog().routineCall(binding.tokens()) >= 0 && round < Limits.NESTING;
        round++) {
      String inlined = new RoutineCalls(binding).inlineOutermost();
      if (inlined == null) {
        break;
      }
      binding = ViewInliner.inline(Binding.of(inlined, binding.namespace()));
    }
    return binding;
  }

  private @Nullable String inlineOutermost() throws SQLException {
    Edits edits = new Edits(tokens);
    int done = 0;
    for (Expr.Call call :
        binding.calls().stream()
            .sorted(Comparator.comparingInt(each -> each.span().from()))
            .toList()) {
      Invocation invocation = call.span().from() < done ? null : resolve(call, false);
      From.Function from = inFrom(call);
      String query =
          invocation == null || seesOwnWrites(invocation.routine())
              ? null
              : new FunctionInliner(invocation, binding)
                  .query(from == null ? null : columnLabel(call, from));
      if (query != null) {
        boolean lateral =
            from != null
                && binding.isCorrelated(call.span())
                && !tokens.get(call.span().from() - 1).is("LATERAL");
        edits.replace(call.span(), (lateral ? "LATERAL " : "") + query + alias(call, from));
        done = call.span().to();
      }
    }
    return edits.isEmpty() ? null : edits.render();
  }

  /** The plan that runs the first call by itself; null if there is no call. */
  static CompoundPlan.@Nullable Call first(Binding binding) throws SQLException {
    int position = binding.namespace().catalog().routineCall(binding.tokens());
    if (position < 0) {
      return null;
    }
    RoutineCalls calls = new RoutineCalls(binding);
    for (Expr.Call call : binding.calls()) {
      Invocation invocation = calls.resolve(call, false);
      if (invocation != null) {
        return calls.once(call, invocation);
      }
    }
    if (!binding.tokens().get(position + 1).is("(")) {
      throw refusal(binding.tokens().name(position), "it is called as if it were a column");
    }
    return null;
  }

  private CompoundPlan.Call once(Expr.Call call, Invocation invocation) throws SQLException {
    Routine routine = invocation.routine();
    From.Function from = inFrom(call);
    if (!binding.isSelfContained(call.span())
        || !(runsOnce(call, from) || isRepeatable(call, routine))) {
      throw refusal(call.name(), "this statement may call it for many rows, or for none");
    }
    if (seesOwnWrites(routine)
        && (from == null
            && !(binding.statement() instanceof Insert insert && insert.rows().size() == 1))) {
      throw refusal(call.name(), "it would see the rows that this statement has written so far");
    }
    if (!onlyReads(routine, new HashSet<>())
        && binding.sources().stream()
            .anyMatch(
                source -> !source.equals(binding.target()) && reaches(routine, source.table()))) {
      throw refusal(call.name(), "this statement would then see what it has written");
    }
    String before = tokens.text(new Span(0, call.span().from())) + " ";
    String after = alias(call, from) + " " + tokens.text(new Span(call.span().to(), tokens.size()));
    if (from != null || !routine.returnsSet()) {
      return new CompoundPlan.Call(
          routine,
          invocation.texts(),
          from == null ? CompoundPlan.Call.Place.VALUE : CompoundPlan.Call.Place.FROM,
          before,
          after,
          from == null ? "" : columnLabel(call, from));
    }
    Dml.Item item = wholeItem(call);
    if (item == null
        || call.span().from() != 1
        || item.span().to() != tokens.size()
        || routine.outputs().size() > 1) {
      throw refusal(call.name(), "it returns rows outside FROM");
    }
    String label = syntax.quoteName(item.alias() == null ? routine.name().name() : item.alias());
    return new CompoundPlan.Call(
        routine,
        invocation.texts(),
        CompoundPlan.Call.Place.FROM,
        "SELECT sherd_value AS " + label + " FROM ",
        " AS sherd_rows",
        "sherd_value");
  }

  private boolean seesOwnWrites(Routine routine) {
    Table written = binding.targetTable();
    return written != null
        && !routine.stable()
        && (reaches(routine, written) || !written.triggers().isEmpty());
  }

  /**
   * Whether it may use the table. What it reaches through a view or another routine is not
   * followed.
   */
  private boolean reaches(Routine routine, @Nullable Table table) {
    Catalog catalog = binding.namespace().catalog();
    try {
      Tokens body = Tokens.of(routine.code().body(), syntax);
      return table != null
          && (catalog.routineCall(body) >= 0
              || IntStream.range(0, body.size())
                  .anyMatch(
                      i ->
                          body.get(i).is("EXECUTE")
                              || (body.get(i).isName()
                                  && (body.name(i).equalsIgnoreCase(table.name().name())
                                      || catalog.entry(table.name().sibling(body.name(i)))
                                          instanceof Entry.View))));
    } catch (SQLException unreadable) {
      return true;
    }
  }

  /** Whether one database calls it exactly once. */
  private boolean runsOnce(Expr.Call call, From.@Nullable Function from) {
    List<Block> around =
        binding.blocks().stream()
            .filter(block -> block.select() != null && block.select().span().contains(call.span()))
            .toList();
    if (binding.statement() instanceof Query query
        && query.paging().limits()
        && (query.paging().limit() == null
            || !tokens.text(query.paging().limit().span()).matches("[1-9]\\d*"))) {
      return false;
    }
    if (from != null) {
      Expr where = around.size() == 1 ? requireNonNull(around.get(0).select()).where() : null;
      return around.size() == 1 && (where == null || !binding.isSelfContained(where.span()));
    }
    List<Expr> values = new ArrayList<>();
    if (binding.statement() instanceof Insert insert) {
      insert.rows().forEach(values::addAll);
    }
    Block top = binding.statement() instanceof Query query ? binding.block(query) : null;
    if (top != null && top.sources().isEmpty() && requireNonNull(top.select()).where() == null) {
      top.items().forEach(item -> values.add(item.expr()));
    }
    return values.stream().anyMatch(value -> alwaysEvaluates(value, call));
  }

  private boolean alwaysEvaluates(Expr expr, Expr.Call call) {
    boolean conditional =
        expr instanceof Expr.Logic
            || (expr instanceof Expr.Other other && other.operator().equals("CASE"))
            || (expr instanceof Expr.Call outer && outer.name().matches("coalesce|if|ifnull|nvl"));
    // PostgreSQL folds a strict operator with a NULL constant, and never looks at its other side.
    boolean folds =
        !conditional
            && expr.children().stream()
                .anyMatch(child -> !child.span().contains(call.span()) && mayFoldToNull(child));
    return expr.equals(call)
        || (!folds
            && expr.children().stream()
                .limit(conditional ? 1 : Long.MAX_VALUE)
                .anyMatch(child -> alwaysEvaluates(child, call)));
  }

  private boolean mayFoldToNull(Expr expr) {
    Expr bare = expr.bare();
    if (bare instanceof Expr.Call call) {
      FunctionKind kind = binding.dialect().functionKind(call);
      if (kind == FunctionKind.PURE || kind == FunctionKind.SET_RETURNING) {
        return true;
      }
    } else if (bare instanceof Expr.Constant constant) {
      return constant.literal().equals(Argument.Literal.NULL);
    } else if (!(bare instanceof Expr.Marker
        || bare instanceof Expr.Cast
        || bare instanceof Expr.Subquery
        || bare instanceof Expr.Variable
        || (bare instanceof Expr.Other other && other.operator().matches("[-+*/]|\\|\\|")))) {
      return true;
    }
    return bare.children().stream().anyMatch(this::mayFoldToNull);
  }

  /** Whether more calls, or none, would make no difference. */
  private boolean isRepeatable(Expr.Call call, Routine routine) throws SQLException {
    for (Expr argument : call.arguments()) {
      if (!binding.isRepeatable(argument.span())) {
        return false;
      }
    }
    return onlyReads(routine, new HashSet<>());
  }

  private boolean onlyReads(Routine routine, Set<Routine> seen) throws SQLException {
    if (routine.stable() || !seen.add(routine)) {
      return true;
    }
    Tokens body = Tokens.of(routine.code().body(), syntax);
    for (int i = 0; i < body.size(); i++) {
      if (body.get(i).isName() && body.get(i + 1).is("(")) {
        Expr.Call call =
            new Expr.Call(
                Span.at(i),
                Syntax.lowerAscii(body.name(i)),
                List.of(),
                false,
                List.of(),
                null,
                null);
        List<Routine> listed = overloads(List.of(body.name(i)));
        for (Routine other : listed) {
          if (!onlyReads(other, seen)) {
            return false;
          }
        }
        if (listed.isEmpty() && binding.namespace().functionKind(call) == FunctionKind.VOLATILE) {
          return false;
        }
      }
    }
    return !routine.code().mayWrite(syntax);
  }

  private From.@Nullable Function inFrom(Expr.Call call) {
    return binding.sources().stream()
        .map(Source::node)
        .filter(From.Function.class::isInstance)
        .map(From.Function.class::cast)
        .filter(from -> from.call().equals(call))
        .findFirst()
        .orElse(null);
  }

  private Dml.@Nullable Item wholeItem(Expr.Call call) {
    return binding.blocks().stream()
        .flatMap(block -> block.items().stream())
        .filter(item -> item.expr().equals(call))
        .findFirst()
        .orElse(null);
  }

  private String columnLabel(Expr.Call call, From.Function from) throws SQLException {
    return from.alias().name() == null ? lastName(call) : from.alias().name();
  }

  /** Keeps the name that the call gave its column or its rows. */
  private String alias(Expr.Call call, From.@Nullable Function from) throws SQLException {
    if (from != null && tokens.get(call.span().to()).is("WITH")) {
      throw refusal(call.name(), "its rows are numbered WITH ORDINALITY");
    }
    Dml.Item item = wholeItem(call);
    if (from == null ? item == null || item.alias() != null : from.alias().name() != null) {
      return "";
    }
    return " AS "
        + syntax.quoteName(
            binding.dialect().has(Dialect.Trait.LABELS_ARE_TEXT)
                ? tokens.text(call.span()).replaceAll("\\?\\d+", "?")
                : lastName(call));
  }

  private List<String> name(Expr.Call call) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    in.moveTo(call.span().from());
    return in.qualifiedName();
  }

  private String lastName(Expr.Call call) throws SQLException {
    List<String> name = name(call);
    return name.get(name.size() - 1);
  }

  private List<Routine> overloads(List<String> name) {
    List<Routine> found = new ArrayList<>();
    for (ObjectName candidate : binding.namespace().candidates(name)) {
      for (Entry entry : binding.namespace().catalog().entries()) {
        if (entry instanceof Entry.Routines routines
            && entry.name().schema().equals(candidate.schema())
            && syntax
                .columnKey(entry.name().name())
                .equals(syntax.columnKey(Entry.Routines.nameOf(candidate).name()))) {
          found.addAll(routines.overloads());
        }
      }
    }
    return found;
  }

  /** Null unless the call is of a routine that the catalog lists. */
  private @Nullable Invocation resolve(Expr.Call call, boolean procedure) throws SQLException {
    if (!tokens.get(call.span().to() - 1).is(")") && call.window() == null) {
      return null;
    }
    List<Routine> overloads = overloads(name(call));
    if (overloads.isEmpty()) {
      return null;
    }
    List<Invocation> fitting =
        overloads.stream()
            .filter(each -> each.isProcedure() == procedure)
            .map(each -> Invocation.of(each, call, tokens))
            .filter(Objects::nonNull)
            .toList();
    if (!procedure
        && name(call).size() == 1
        && binding.dialect().functionKind(call) != FunctionKind.UNKNOWN) {
      // PostgreSQL chooses by the arguments' types, and the others take their own function.
      if (fitting.isEmpty() || !binding.dialect().has(Dialect.Trait.SCHEMAS)) {
        return null;
      }
      throw refusal(call.name(), "without its schema the name may mean one of the backend's own");
    }
    if (fitting.size() != 1) {
      throw fitting.isEmpty()
          ? SqlState.UNKNOWN_TABLE.error("No routine " + call.name() + " takes these arguments.")
          : refusal(call.name(), "several of that name take as many arguments");
    }
    Routine routine = fitting.get(0).routine();
    try {
      routine.code().parse(syntax);
    } catch (SQLException e) {
      throw SqlState.REFUSED.error(
          "The routine "
              + call.name()
              + " could reach a distributed table, so Sherd must run it. "
              + e.getMessage()
              + " Do its work in the application.",
          e);
    }
    if (routine.parameters().stream()
        .anyMatch(each -> each.type().matches("any\\w*|\"any\"|VARIADIC .*"))) {
      throw refusal(call.name(), "the types of its parameters vary");
    }
    return fitting.get(0);
  }
}
