package dev.sherd.internal.planner.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Defaults;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.plan.ClockReading;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Changes that every statement on a listed table needs before it is planned. */
public final class StatementRewriter {
  private final Binding binding;
  private final Edits edits;
  private final int given;
  private final QueryPlanner queries;
  private final List<Value> computed = new ArrayList<>();
  private final Map<String, String> clockMarkers = new HashMap<>();
  private @Nullable ClockReading clock;

  private StatementRewriter(Binding binding, int given, QueryPlanner queries) {
    this.binding = binding;
    this.edits = new Edits(binding.tokens());
    this.given = given;
    this.queries = queries;
  }

  public static BoundStatement apply(Binding binding, int given, QueryPlanner queries)
      throws SQLException {
    return new StatementRewriter(
            spellOutDefaults(Stamps.apply(ClockLiterals.spellOut(binding))), given, queries)
        .apply();
  }

  static boolean isDistributed(Binding binding) {
    return binding.sources().stream()
        .anyMatch(source -> source.table() != null && source.table().hasStandIn());
  }

  private BoundStatement apply() throws SQLException {
    boolean distributed = isDistributed(binding);
    if (distributed) {
      hoistVariables();
    }
    for (Expr.Marker marker : ClockLiterals.unchecked(binding)) {
      edits.replace(marker.span(), add(new Value.NoClockWord(new Value.Given(marker.index()))));
    }
    hoistCalls(distributed);
    binding.forEachReference(this::spellOutRowid);
    binding.forEachSameRow(this::compareKeys);
    StarExpander.hideKeys(binding, edits);
    if (!binding.dialect().has(Dialect.Trait.BARE_COLUMNS)) {
      binding.blocks().forEach(this::groupByDependents);
    }
    ColumnLabels.keep(binding, edits);
    Binding rewritten = edits.isEmpty() ? binding : Binding.of(edits.render(), binding.namespace());
    return new BoundStatement(rewritten, given + computed.size(), computed, queries);
  }

  /** {@code SET c = DEFAULT} becomes the default's expression, where Sherd must see the value. */
  private static Binding spellOutDefaults(Binding binding) throws SQLException {
    Table table = binding.targetTable();
    List<Dml.Assignment> assignments = binding.statement().assignments();
    Edits edits = new Edits(binding.tokens());
    for (Dml.Assignment assignment : assignments) {
      Column column =
          table == null ? null : table.find(assignment.columns().get(0).last(), binding.syntax());
      boolean isDefault = assignment.value().isDefault();
      if (table == null || column == null) {
        continue;
      }
      Column.Identity identity = column.identity();
      if (identity != null && isDefault) {
        throw SqlState.REFUSED.error(
            "An UPDATE cannot give the identity column "
                + column.name()
                + " of "
                + table.name()
                + " a new key. Insert the row again.");
      }
      if (identity != null && identity.always()) {
        throw SqlState.GENERATED_ALWAYS.error(
            "The column "
                + column.name()
                + " of "
                + table.name()
                + " is GENERATED ALWAYS, so it cannot be assigned.");
      }
      if (isDefault
          && (column.filled()
              || table.broadcast()
              || (table.hasStandIn() && Defaults.readsClock(column, binding.namespace()))
              || (!table.triggers().isEmpty() && !column.computed())
              || table.placementColumns().contains(column.name()))) {
        edits.replace(
            assignment.value().span(),
            "(" + Objects.requireNonNullElse(column.defaultSql(), "NULL") + ")");
      }
    }
    return edits.isEmpty() ? binding : Binding.of(edits.render(), binding.namespace());
  }

  /**
   * Replaces rowid by the primary key that it stands for, since a union of partitions has no rowid
   * and a scratch table has its own.
   */
  private void spellOutRowid(Expr expr, Reference reference) {
    if (expr instanceof Expr.Name name
        && reference instanceof Reference.ToColumn to
        && !to.column().name().equalsIgnoreCase(name.last())) {
      edits.replace(Span.at(name.span().to() - 1), binding.syntax().quoteName(to.column().name()));
    }
  }

  private void compareKeys(Span test, List<Source> sides) {
    Table table = requireNonNull(sides.get(0).table());
    Syntax syntax = binding.syntax();
    // Under sherd.constraints=local a primary key tells rows apart only within one physical table.
    Stream<String> equalities =
        Stream.concat(table.primaryKey().stream(), table.placementColumns().stream())
            .distinct()
            .map(
                column ->
                    sides.get(0).ref(column).quoted(syntax)
                        + (table.column(column).nullable() ? " IS NOT DISTINCT FROM " : " = ")
                        + sides.get(1).ref(column).quoted(syntax));
    edits.replace(test, equalities.collect(Collectors.joining(" AND ", "(", ")")));
  }

  /**
   * Replaces each user variable by an argument that is read from shard 0, where the variables live.
   */
  private void hoistVariables() throws SQLException {
    Tokens tokens = binding.tokens();
    for (int i = 0; i < tokens.size(); i++) {
      if (tokens.get(i).isUserVariable()) {
        if (tokens.get(i + 1).is(":=")) {
          throw SqlState.REFUSED.error(
              "Each shard would assign "
                  + tokens.get(i).text()
                  + " by itself. Use a window function, or SET it beforehand.");
        }
        edits.replace(Span.at(i), add(value(new Expr.Variable(Span.at(i)))));
      }
    }
  }

  /** Replaces by an argument each call that has one value in the statement, inner calls first. */
  private void hoistCalls(boolean distributed) throws SQLException {
    List<Expr.Call> calls = new ArrayList<>(binding.calls());
    calls.sort(Comparator.comparingInt((Expr.Call call) -> call.span().to()));
    for (Expr.Call call : calls) {
      SherdCalls.Found found = SherdCalls.find(call, binding);
      String serialSequence = SherdCalls.serialSequenceName(call, binding);
      boolean constant =
          (found == null ? call.arguments() : found.operands())
              .stream().noneMatch(argument -> argument.anyMatch(this::variesByRow));
      if (found != null
          && constant
          && (!found.function().generates() || SherdCalls.runsOnce(call, binding))) {
        List<Value> operands = new ArrayList<>();
        for (Expr operand : found.operands()) {
          operands.add(value(operand));
        }
        edits.replace(
            call.span(), add(new Value.Call(found.function(), found.sequence(), operands)));
      } else if (serialSequence != null) {
        edits.replace(
            call.span(), "CAST(" + binding.syntax().quoteString(serialSequence) + " AS text)");
      } else if (found == null
          && distributed
          && constant
          && binding.kind(call) == FunctionKind.CLOCK) {
        // The clock is read once, so that all the shards use the same time.
        String text = edits.render(call.span());
        String marker = clockMarkers.get(text);
        marker = marker == null ? add(time(call)) : marker;
        clockMarkers.put(text, marker);
        if (mustMatchItself(call)) {
          Value time = new Value.Given(Integer.parseInt(marker.substring(1)) - 1);
          marker = clockMarkers.computeIfAbsent(marker, bound -> add(new Value.Spelt(time)));
        }
        edits.replace(call.span(), marker);
      }
    }
  }

  /** Whether the backend may compare the call with its repetition, as for GROUP BY or DISTINCT. */
  private boolean mustMatchItself(Expr.Call call) {
    return binding.dialect().has(Dialect.Trait.MATCHES_NO_PARAMETERS)
        && binding.blocks().stream()
            .filter(block -> block.aggregated() || (block.isSorted() && isDistinct(block.select())))
            .flatMap(block -> block.laterExpressions().stream())
            .anyMatch(expr -> expr.span().contains(call.span()));
  }

  private static boolean isDistinct(Query.@Nullable Select select) {
    return select != null && (select.distinct() || !select.distinctOn().isEmpty());
  }

  private Value time(Expr.Call call) throws SQLException {
    // What such a call needs first may itself need the reading.
    if (edits.changes(call.span()) || call.anyMatch(Expr.Subquery.class::isInstance)) {
      return value(call);
    }
    if (clock == null || clock.isFull()) {
      clock = queries.clock(given);
    }
    return clock.add(binding.tokens().text(call.span()));
  }

  private boolean variesByRow(Expr part) {
    return part instanceof Expr.Name
        || part instanceof Expr.Star
        || (part instanceof Expr.Subquery && !binding.isSelfContained(part.span()))
        || (part instanceof Expr.Call call
            && !edits.changes(call.span())
            && binding.kind(call) != FunctionKind.PURE
            && binding.kind(call) != FunctionKind.CLOCK);
  }

  private Value value(Expr expr) throws SQLException {
    BoundStatement bound = new BoundStatement(binding, given + computed.size(), List.of(), queries);
    if (!edits.changes(expr.span())) {
      return bound.value(expr);
    }
    String text = edits.render(expr.span());
    return text.matches("\\?\\d+")
        ? new Value.Given(Integer.parseInt(text.substring(1)) - 1)
        : new Value.Evaluated(bound.planQuery("SELECT " + text));
  }

  private String add(Value value) {
    computed.add(value);
    return Tokens.marker(given + computed.size() - 1);
  }

  /**
   * Adds a table's other columns to a GROUP BY that has its primary key. The backend allows them
   * without that, but not for a union or a scratch table, which has no key.
   */
  private void groupByDependents(Block block) {
    Query.Select select = block.select();
    if (select == null || select.groupBy().isEmpty() || select.groupingSets()) {
      return;
    }
    Set<ColumnRef> grouped = new HashSet<>();
    select.groupBy().stream().map(binding::column).filter(Objects::nonNull).forEach(grouped::add);
    for (Source source : block.sources()) {
      List<String> key = source.table() == null ? List.of() : source.table().primaryKey();
      if (!key.isEmpty() && key.stream().map(source::ref).allMatch(grouped::contains)) {
        outsideAggregates(block).stream()
            .filter(column -> column.source().equals(source) && !grouped.contains(column))
            .forEach(
                column -> edits.append(select.groupSpan(), ", " + column.quoted(binding.syntax())));
      }
    }
  }

  private Set<ColumnRef> outsideAggregates(Block block) {
    Set<ColumnRef> columns = new LinkedHashSet<>();
    List<Expr> roots = new ArrayList<>(block.laterExpressions());
    block.items().forEach(item -> roots.add(item.expr()));
    for (Expr root : roots) {
      root.walk(
          part -> {
            if (part.children().isEmpty()) {
              columns.addAll(binding.columnsIn(part.span()));
            }
            return !binding.isAggregate(part);
          });
    }
    return columns;
  }
}
