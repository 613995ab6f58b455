package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.plan.Deferred;
import dev.sherd.internal.plan.GatherInput;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.rewrite.Draft;
import dev.sherd.internal.planner.rewrite.Lossless;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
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
  private final Draft draft;
  private final Binding binding;
  private final String reason;

  GatherPlanner(Draft draft, String reason) {
    this.draft = draft;
    this.binding = draft.binding();
    this.reason = reason;
  }

  ReadPlan plan() throws SQLException {
    PieceFinder finder = new PieceFinder(draft);
    List<Piece> pieces = inFetchOrder(finder.pieces());
    requireNoSystemColumn(pieces);
    Edits finish = new Edits(draft.tokens());
    finder.moved().forEach(condition -> finish.replace(condition, "1 = 1"));
    PhysicalText.dropSchemaQualifiers(binding, finish, source -> true);
    List<GatherInput> inputs = new ArrayList<>();
    for (Piece piece : pieces) {
      finish.replace(piece.replaced(), piece.replacement().apply(Tokens.slot(inputs.size())));
      inputs.add(input(piece, pieces.subList(0, inputs.size())));
    }
    return new ReadPlan.Gather(
        inputs,
        draft.template(finish.render()),
        PhysicalText.overEmptyTables(binding),
        false,
        reason);
  }

  /** A scratch table has a rowid too, but not the one that is meant. */
  private void requireNoSystemColumn(List<Piece> pieces) throws SQLException {
    for (Map.Entry<Expr, Reference> use : binding.referencesIn(draft.tokens().all())) {
      if (use.getKey() instanceof Expr.Name name
          && use.getValue() instanceof Reference.Uncertain
          && binding.dialect().systemColumns().contains(Syntax.lowerAscii(name.last()))
          && pieces.stream().noneMatch(piece -> piece.replaced().contains(name.span()))) {
        throw SqlState.REFUSED.error(
            name.last()
                + " cannot be gathered as it stands. Select it under another name in a subquery.");
      }
    }
  }

  /** Likely small pieces first, then those that the fetched ones can narrow. */
  private List<Piece> inFetchOrder(List<Piece> pieces) {
    List<Piece> left = new ArrayList<>(pieces);
    List<Piece> ordered = new ArrayList<>();
    while (!left.isEmpty()) {
      List<Piece> selective =
          ordered.stream()
              .filter(piece -> piece.rank() < 3 || !matches(piece, ordered).isEmpty())
              .toList();
      Piece next =
          Collections.min(
              left,
              Comparator.comparingInt(
                  (Piece piece) ->
                      piece.rank() > 2 && !matches(piece, selective).isEmpty()
                          ? 5
                          : piece.rank() * 2));
      left.remove(next);
      ordered.add(next);
    }
    return ordered;
  }

  private GatherInput input(Piece piece, List<Piece> earlier) throws SQLException {
    String sql = piece.sql(List.of());
    Binding fetch = Binding.of(sql, draft.namespace());
    SystemView view = SystemView.of(fetch.sources().get(0).table());
    Template empty =
        ScratchColumns.empty(
            piece.columns(), PhysicalText.emptied(fetch).render(), binding.syntax());
    List<GatherInput.Reduction> reductions = new ArrayList<>();
    int argument = draft.arguments();
    for (Match match : matches(piece, earlier)) {
      String reduced =
          piece.sql(
              List.of(
                  match.column().quoted(binding.syntax())
                      + " IN ("
                      + Tokens.marker(argument)
                      + ")"));
      reductions.add(
          new GatherInput.Reduction(
              match.input(),
              match.position() + 1,
              argument,
              new Deferred<>(
                  namespace ->
                      ReadPlanner.plan(
                          Lossless.query(reduced, namespace), argument + 1, namespace))));
    }
    boolean exists =
        draft.tokens().get(piece.replaced().from() - 2).is("EXISTS")
            && draft.tokens().get(piece.replaced().to()).is(")");
    return new GatherInput(
        piece.label(),
        piece.columns(),
        view != null ? new ReadPlan.ViewRows(view) : draft.fetch(sql),
        empty,
        joinColumns(piece),
        reductions,
        exists);
  }

  /** A column of a piece whose rows matter only if it equals a column of another piece. */
  private record Match(ColumnRef column, int input, int position) {}

  private List<Match> matches(Piece piece, List<Piece> others) {
    Source source = piece.source();
    List<Match> matches = new ArrayList<>();
    for (String name : source == null ? List.<String>of() : requireNonNull(source.columns())) {
      ColumnRef column = new ColumnRef(requireNonNull(source), name);
      Set<ColumnRef> equal = binding.equalTo(column, source);
      for (int input = 0; input < others.size(); input++) {
        Piece other = others.get(input);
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

  /** Whether the source's rows must pass {@code column IN (piece)}. */
  private boolean isInSubquery(ColumnRef column, Piece piece) {
    for (Expr conjunct : new SourceFilters(binding, column.source()).applicable()) {
      if (conjunct.bare() instanceof Expr.In in
          && column.equals(binding.column(in.operand()))
          && in.set() instanceof Expr.Subquery subquery
          && subquery.query().span().equals(piece.replaced())) {
        ColumnRef selected =
            requireNonNull(requireNonNull(binding.block(subquery.query())).outputs())
                .get(0)
                .column();
        return selected != null && binding.sameFamily(column, selected);
      }
    }
    return false;
  }

  private List<String> joinColumns(Piece piece) {
    return binding.sources().stream()
        .flatMap(source -> source.facts().stream())
        .flatMap(
            fact ->
                fact instanceof Condition.Same same
                    ? Stream.of(same.left(), same.right())
                    : Stream.empty())
        .map(piece.exposes()::get)
        .filter(Objects::nonNull)
        .distinct()
        .map(position -> piece.columns().get(position).name())
        .toList();
  }
}
