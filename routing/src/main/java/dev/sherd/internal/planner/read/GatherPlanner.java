package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.plan.Deferred;
import dev.sherd.internal.plan.GatherInput;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.LosslessColumns;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.QueryPlanner;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Plans a query that runs, as it was written, over copies of the rows that it needs. */
final class GatherPlanner {
  private final BoundStatement bound;
  private final Binding binding;
  private final String reason;

  GatherPlanner(BoundStatement bound, String reason) {
    this.bound = bound;
    this.binding = bound.binding();
    this.reason = reason;
  }

  ReadPlan plan() throws SQLException {
    FragmentFinder finder = new FragmentFinder(bound);
    List<Fragment> fragments = inFetchOrder(finder.fragments());
    requireNoSystemColumn(fragments);
    Edits finish = new Edits(bound.tokens());
    finder.moved().forEach(condition -> finish.replace(condition, "1 = 1"));
    PhysicalText.dropSchemaQualifiers(binding, finish, source -> true);
    boolean hashed = isOneHashJoin(fragments);
    List<GatherInput> inputs = new ArrayList<>();
    for (Fragment fragment : fragments) {
      finish.replace(fragment.replaced(), fragment.replacement().apply(Tokens.slot(inputs.size())));
      inputs.add(input(fragment, fragments.subList(0, inputs.size()), hashed));
    }
    return new ReadPlan.Gather(
        inputs,
        bound.template(finish.render()),
        PhysicalText.overEmptyTables(binding),
        false,
        reason);
  }

  /** Refuses a system column such as rowid, which would silently read the scratch table's own. */
  private void requireNoSystemColumn(List<Fragment> fragments) throws SQLException {
    for (Map.Entry<Expr, Reference> use : binding.referencesIn(bound.tokens().all())) {
      if (use.getKey() instanceof Expr.Name name
          && use.getValue() instanceof Reference.Uncertain
          && binding.dialect().systemColumns().contains(Syntax.lowerAscii(name.last()))
          && fragments.stream().noneMatch(fragment -> fragment.replaced().contains(name.span()))) {
        throw SqlState.REFUSED.error(
            name.last()
                + " cannot be gathered as it stands. Select it under another name in a subquery.");
      }
    }
  }

  /** Likely small fragments first, then those that the fetched ones can narrow. */
  private List<Fragment> inFetchOrder(List<Fragment> fragments) {
    List<Fragment> left = new ArrayList<>(fragments);
    List<Fragment> ordered = new ArrayList<>();
    while (!left.isEmpty()) {
      List<Fragment> selective =
          ordered.stream()
              .filter(fragment -> fragment.rank() < 3 || !matches(fragment, ordered).isEmpty())
              .toList();
      Fragment next =
          Collections.min(
              left,
              Comparator.comparingInt(
                  (Fragment fragment) ->
                      fragment.rank() > 2 && !matches(fragment, selective).isEmpty()
                          ? 5
                          : fragment.rank() * 2));
      left.remove(next);
      ordered.add(next);
    }
    return ordered;
  }

  private GatherInput input(Fragment fragment, List<Fragment> earlier, boolean hashed)
      throws SQLException {
    String sql = fragment.sql(List.of());
    Binding fetch = Binding.of(sql, bound.namespace());
    SystemView view = SystemView.of(fetch.sources().get(0).table());
    Template empty =
        ScratchColumns.empty(
            fragment.columns(), PhysicalText.emptied(fetch).render(), binding.syntax());
    List<GatherInput.Reduction> reductions = new ArrayList<>();
    List<Match> matches = matches(fragment, earlier);
    if (matches.stream().map(Match::column).distinct().count() > 1) {
      // Only together do the parts of a composite key name a shard.
      reductions.add(reduction(fragment, matches, false));
    }
    matches.forEach(
        match ->
            reductions.add(
                reduction(fragment, List.of(match), canProbe(fragment, match, earlier))));
    boolean exists =
        bound.tokens().get(fragment.replaced().from() - 2).is("EXISTS")
            && bound.tokens().get(fragment.replaced().to()).is(")");
    return new GatherInput(
        fragment.label(),
        fragment.columns(),
        view != null
            ? new ReadPlan.ViewRows(view)
            : fragment.mayRepeat()
                ? RepeatsPlanner.plan(sql, bound.arguments(), bound.namespace())
                : bound.planLossless(sql),
        empty,
        joinColumns(fragment),
        reductions,
        exists,
        fragment.mayRepeat(),
        hashed);
  }

  private GatherInput.Reduction reduction(Fragment fragment, List<Match> matches, boolean probes) {
    QueryPlanner planner =
        probes
            ? RepeatsPlanner::planProbes
            : fragment.mayRepeat() ? RepeatsPlanner::plan : ReadPlanner::plan;
    int first = bound.arguments();
    List<String> conditions = new ArrayList<>();
    for (Match match : matches) {
      conditions.add(
          match.column().quoted(binding.syntax())
              + " IN ("
              + Tokens.marker(first + conditions.size())
              + ")");
    }
    String reduced = fragment.sql(conditions);
    return new GatherInput.Reduction(
        matches.stream()
            .map(match -> new GatherInput.InputColumn(match.input(), match.position() + 1))
            .toList(),
        first,
        probes,
        new Deferred<>(
            namespace ->
                planner.plan(
                    LosslessColumns.query(reduced, namespace), first + matches.size(), namespace)));
  }

  /**
   * Whether only the column's values are wanted, and an index can tell if it has one. The keys are
   * returned in their place, and so must be of its type.
   */
  private boolean canProbe(Fragment fragment, Match match, List<Fragment> earlier) {
    ColumnRef column = match.column();
    Column stored = binding.origin(column);
    String keyType = earlier.get(match.input()).columns().get(match.position()).type();
    return fragment.mayRepeat()
        && binding.dialect().probesKeys()
        && fragment.exposes().containsKey(column)
        && stored != null
        && stored.type().equals(keyType)
        && requireNonNull(column.source().table()).hasIndexLedBy(stored.name());
  }

  /** Whether the backend can finish by hashing, whatever it guesses of the inputs' values. */
  private boolean isOneHashJoin(List<Fragment> all) {
    return all.size() <= 2
        && !bound.tokens().words(bound.tokens().all()).contains(" RECURSIVE")
        && binding.blocks().stream()
            .map(Block::select)
            .filter(Objects::nonNull)
            .map(Query.Select::span)
            .filter(binding::isCorrelated)
            .allMatch(
                span ->
                    all.stream()
                        .anyMatch(each -> each.mayRepeat() && span.contains(each.replaced())));
  }

  /** A column of a fragment whose rows matter only if it equals a column of another fragment. */
  private record Match(ColumnRef column, int input, int position) {}

  private List<Match> matches(Fragment fragment, List<Fragment> others) {
    Source source = fragment.source();
    List<Match> matches = new ArrayList<>();
    for (String name : source == null ? List.<String>of() : requireNonNull(source.columns())) {
      ColumnRef column = new ColumnRef(requireNonNull(source), name);
      Set<ColumnRef> equal = binding.equalTo(column, source);
      for (int input = 0; input < others.size(); input++) {
        Fragment other = others.get(input);
        Optional<Integer> position =
            equal.stream()
                .filter(each -> !each.source().equals(source))
                .map(other.exposes()::get)
                .filter(Objects::nonNull)
                .findFirst();
        if (position.isPresent() || isInSubquery(column, other)) {
          matches.add(new Match(column, input, position.orElse(0)));
        }
      }
    }
    return matches;
  }

  /** Whether the source's rows must pass {@code column IN (fragment)}. */
  private boolean isInSubquery(ColumnRef column, Fragment fragment) {
    for (Expr conjunct : new FilterPushdown(binding, column.source()).applicable()) {
      if (conjunct.bare() instanceof Expr.In in
          && column.equals(binding.column(in.operand()))
          && in.set() instanceof Expr.Subquery subquery
          && subquery.query().span().equals(fragment.replaced())) {
        ColumnRef selected =
            requireNonNull(requireNonNull(binding.block(subquery.query())).outputs())
                .get(0)
                .column();
        return selected != null && binding.sameFamily(column, selected);
      }
    }
    return false;
  }

  private List<String> joinColumns(Fragment fragment) {
    return binding.sources().stream()
        .flatMap(source -> source.facts().stream())
        .flatMap(
            fact ->
                fact instanceof Condition.Same same
                    ? Stream.of(same.left(), same.right())
                    : Stream.empty())
        .map(fragment.exposes()::get)
        .filter(Objects::nonNull)
        .distinct()
        .map(position -> fragment.columns().get(position).name())
        .toList();
  }
}
