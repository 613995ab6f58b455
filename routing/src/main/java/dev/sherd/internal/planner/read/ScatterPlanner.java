package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.analysis.Grouping;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.GatherInput;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.planner.rewrite.Aliases;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.StarExpander;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Plans a query whose result is that of each shard, perhaps merged, made distinct or cut short. */
final class ScatterPlanner {
  private final BoundStatement bound;
  private final Binding binding;
  private final Query query;
  private final Query.Select select;
  private final Block block;
  private final Colocation colocation;
  private final List<Output> outputs;
  private final List<Dml.Order> hidden = new ArrayList<>();

  /** For each term of ORDER BY, the column that holds it, counted from 0. */
  private final List<Integer> sortColumns = new ArrayList<>();

  ScatterPlanner(BoundStatement bound, Block block, Colocation colocation) {
    this.bound = bound;
    this.binding = bound.binding();
    this.query = (Query) binding.statement();
    this.select = requireNonNull(block.select());
    this.block = block;
    this.colocation = colocation;
    this.outputs = Objects.requireNonNullElse(block.outputs(), List.of());
    for (Dml.Order order : query.paging().order()) {
      int column = outputOf(order.expr());
      if (column < 0) {
        column = outputs.size() + hidden.size();
        hidden.add(order);
      }
      sortColumns.add(column);
    }
  }

  static String reason(Colocation colocation) {
    return requireNonNull(requireNonNull(colocation.anchor()).table()).unfiltered();
  }

  /** Null if the shards' results are not parts of the whole. */
  @Nullable ReadPlan plan() throws SQLException {
    Grouping grouping = new Grouping(binding, block);
    // A locking read runs once for each partition, and one key's rows can lie in several, so no
    // group is complete.
    List<Set<ColumnRef>> key =
        ReadPlanner.locks(binding) ? List.of(Set.of()) : colocation.key(binding);
    boolean sorts = !sortColumns.isEmpty();
    boolean finished =
        grouping.distinctKeepsApart(key)
            && (hidden.isEmpty() || !select.distinct() || !select.distinctOn().isEmpty());
    if (!grouping.groupsKeepApart(key)
        || !grouping.windowsKeepApart(key)
        || !query.paging().plain()
        || ((sorts || !finished) && (StarExpander.any(block) || hasUnknownPosition()))
        || (!finished && !select.distinctOn().isEmpty())) {
      return null;
    }
    if (!finished) {
      return finishInScratchTable("DISTINCT must see the rows of all shards");
    }
    List<ReadPlan.SortKey> keys = new ArrayList<>();
    for (int i = 0; i < sortColumns.size(); i++) {
      Dml.Order order = query.paging().order().get(i);
      ExprType type = ExprType.of(order.expr(), binding);
      if (type == null) {
        return null;
      }
      boolean nullsFirst =
          Objects.requireNonNullElse(
              order.nullsFirst(), order.descending() == bound.has(Dialect.Trait.NULLS_SORT_LAST));
      keys.add(
          new ReadPlan.SortKey(
              sortColumns.get(i) + 1,
              order.descending(),
              nullsFirst,
              type.sortCollation(binding.dialect())));
    }
    return new ReadPlan.Scatter(
        shardQuery(true),
        keys,
        hidden.size(),
        paging(true),
        sorts ? bound.deferred(ScatterPlanner::sortInScratchTable) : null,
        reason(colocation),
        sorts && followsRanges(keys.get(0)));
  }

  /**
   * Whether reading the shards in order gives sorted rows. The first sort key must be the range
   * key, and NULL, which lies on shard 0, must sort to that end. A locking read never qualifies,
   * since it runs once for each partition.
   */
  private boolean followsRanges(ReadPlan.SortKey first) {
    Table table = requireNonNull(requireNonNull(colocation.anchor()).table());
    if (table.distribution().kind() != Distribution.Kind.RANGE || ReadPlanner.locks(binding)) {
      return false;
    }
    Column key = table.column(table.distribution().columns().get(0));
    ColumnRef sorted =
        first.column() <= outputs.size()
            ? outputs.get(first.column() - 1).column()
            : binding.column(query.paging().order().get(0).expr());
    return requireNonNull(colocation.anchor()).key().get(0).equals(sorted)
        && !binding.readsSeparately(colocation.anchor())
        && binding.dialect().valueType(key).splitsInOrder()
        && (!key.nullable()
            || key.identity() != null
            || first.nullsFirst() != first.descending()
            || isNeverNull(key));
  }

  /** Whether a filter compares the key, which rules out NULL. */
  private boolean isNeverNull(Column key) {
    Source anchor = requireNonNull(colocation.anchor());
    return anchor.facts().stream()
        .anyMatch(
            fact ->
                fact instanceof Condition.Compare compare
                    && compare.column().equals(anchor.ref(key.name())));
  }

  private static ReadPlan sortInScratchTable(BoundStatement bound) throws SQLException {
    Block block = requireNonNull(bound.binding().block((Query) bound.binding().statement()));
    ReadPlan plan =
        new ScatterPlanner(bound, block, Colocation.of(bound.binding(), block))
            .finishInScratchTable("only the backend can compare its sort keys");
    return plan != null
        ? plan
        : ReadPlanner.gather(bound, "only the backend can compare its sort keys");
  }

  private boolean hasUnknownPosition() {
    return hidden.stream()
        .anyMatch(
            order ->
                order
                    .expr()
                    .anyMatch(
                        part ->
                            part instanceof Expr.Constant
                                && binding.reference(part) instanceof Reference.Uncertain));
  }

  private int outputOf(Expr term) {
    if (binding.reference(term.bare()) instanceof Reference.ToOutput output) {
      return output.position();
    }
    ColumnRef column = binding.column(term);
    String text = bound.tokens().text(term.span());
    for (int i = 0; i < outputs.size(); i++) {
      Output output = outputs.get(i);
      if (column != null
          ? column.equals(output.column())
          : text.equals(bound.tokens().text(output.item().expr().span()))
              && !Aliases.occurIn(term.span(), binding)
              && binding.isRepeatable(term.span())) {
        return i;
      }
    }
    return -1;
  }

  private @Nullable ReadPlan finishInScratchTable(String why) throws SQLException {
    ScratchColumns columns = new ScratchColumns(binding.dialect());
    for (int i = 0; i < outputs.size() + hidden.size(); i++) {
      ExprType type =
          i < outputs.size()
              ? ExprType.of(outputs.get(i), binding)
              : ExprType.of(hidden.get(i - outputs.size()).expr(), binding);
      if (type == null) {
        return null;
      }
      columns.add(type);
    }
    boolean distinct = select.distinct() && select.distinctOn().isEmpty();
    StringJoiner order = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
    for (int i = 0; i < sortColumns.size(); i++) {
      Dml.Order term = query.paging().order().get(i);
      String nulls =
          term.nullsFirst() == null ? "" : term.nullsFirst() ? " NULLS FIRST" : " NULLS LAST";
      order.add(columns.read(sortColumns.get(i)) + (term.descending() ? " DESC" : "") + nulls);
    }
    String finish =
        IntStream.range(0, outputs.size())
                .mapToObj(columns::read)
                .collect(
                    Collectors.joining(", ", distinct ? "SELECT DISTINCT " : "SELECT ", " FROM "))
            + Tokens.slot(0)
            + order
            + " "
            + bound.tokens().text(query.paging().limitSpan());
    if (binding.sources().stream()
        .anyMatch(source -> query.paging().limitSpan().contains(source.node().span()))) {
      return null;
    }
    // A hidden sort column makes more rows distinct on a shard, so its LIMIT could cut off rows
    // that are needed.
    boolean limited = !distinct || hidden.isEmpty();
    ReadPlan rows =
        new ReadPlan.Scatter(
            shardQuery(limited), limited ? paging(false) : null, reason(colocation));
    GatherInput input =
        columns.input(
            requireNonNull(colocation.anchor()).toString(),
            rows,
            shardText(PhysicalText.emptied(binding), false));
    return new ReadPlan.Gather(
        List.of(input), bound.template(finish), PhysicalText.overEmptyTables(binding), true, why);
  }

  private ReadPlan.@Nullable Paging paging(boolean skips) throws SQLException {
    Expr limit = query.paging().limit();
    Expr offset = query.paging().offset();
    return query.paging().limits()
        ? new ReadPlan.Paging(
            limit == null ? null : bound.value(limit),
            offset == null ? null : bound.value(offset),
            bound.arguments(),
            skips)
        : null;
  }

  private ShardQuery shardQuery(boolean limited) throws SQLException {
    PhysicalText text = PhysicalText.routed(binding);
    return ReadPlanner.shardQuery(text, shardText(text.edits(), limited), bound, colocation);
  }

  private String shardText(Edits edits, boolean limited) {
    StringBuilder extra = new StringBuilder();
    for (int i = 0; i < hidden.size(); i++) {
      Span term = hidden.get(i).expr().span();
      Aliases.inline(term, binding, edits);
      extra.append(", ").append(edits.render(term)).append(" AS sherd_sort").append(i + 1);
      // By position, so that a volatile term sorts by the very value that is sent.
      edits.replace(term, Integer.toString(outputs.size() + i + 1));
    }
    edits.replace(query.paging().limitSpan(), limited ? "LIMIT " + shardLimit() : "");
    int from = select.source().from();
    return edits.render(new Span(0, from))
        + extra
        + " "
        + edits.render(new Span(from, bound.tokens().size()));
  }

  /**
   * Each shard's LIMIT. It is a literal where possible, since PostgreSQL plans anew for each value
   * of a LIMIT parameter.
   */
  private String shardLimit() {
    Expr limit = query.paging().limit();
    Expr offset = query.paging().offset();
    String rows = limit == null ? "" : bound.tokens().text(limit.span());
    String skipped = offset == null ? "0" : bound.tokens().text(offset.span());
    return rows.matches("[1-9]\\d{0,8}") && skipped.matches("\\d{1,9}")
        ? Long.toString(Long.parseLong(rows) + Long.parseLong(skipped))
        : Tokens.marker(bound.arguments());
  }
}
