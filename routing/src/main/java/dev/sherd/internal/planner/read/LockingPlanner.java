package dev.sherd.internal.planner.read;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.LosslessColumns;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** Plans a locking read with a LIMIT as {@link ReadPlan.LockOneByOne}. */
final class LockingPlanner {
  private final BoundStatement bound;
  private final Binding binding;
  private final Query query;
  private final Query.Select select;
  private final Source anchor;
  private final Table table;

  /** What tells a row of the anchor from others, and where it lies. */
  private final List<Column> key;

  private LockingPlanner(BoundStatement bound, Query.Select select, Source anchor) {
    this.bound = bound;
    this.binding = bound.binding();
    this.query = (Query) binding.statement();
    this.select = select;
    this.anchor = anchor;
    this.table = requireNonNull(anchor.table());
    List<String> primary = table.identifyingKey();
    this.key =
        table.columns().stream()
            .filter(
                column ->
                    primary.isEmpty()
                        ? !column.computed()
                        : primary.contains(column.name()) || places(column))
            .toList();
  }

  /** Gives {@code whole} where one database would lock every row that matches, too. */
  static ReadPlan plan(BoundStatement bound, ReadPlan whole) throws SQLException {
    Binding binding = bound.binding();
    Query query = (Query) binding.statement();
    Block block = binding.block(query);
    if (query.lock().isEmpty()
        || query.paging().limit() == null
        || !query.paging().plain()
        || block == null
        || block.aggregated()
        || block.hasWindows()
        || requireNonNull(block.select()).having() != null
        || requireNonNull(block.select()).distinct()) {
      return whole;
    }
    Source anchor = Colocation.of(binding, block).anchor();
    boolean identifiable =
        anchor != null
            && anchor.block().equals(block)
            && (block.sources().size() == 1
                || (!requireNonNull(anchor.table()).identifyingKey().isEmpty()
                    && block.sources().stream().allMatch(each -> each.table() != null)));
    return identifiable
        ? new LockingPlanner(bound, requireNonNull(block.select()), requireNonNull(anchor))
            .plan(whole)
        : whole;
  }

  private boolean places(Column column) {
    return table.placementColumns().contains(column.name()) && !column.nullable();
  }

  private ReadPlan plan(ReadPlan whole) throws SQLException {
    Expr offset = query.paging().offset();
    Tokens tokens = bound.tokens();
    return new ReadPlan.LockOneByOne(
        ReadPlanner.plan(
            LosslessColumns.query(candidates(), bound.namespace()),
            bound.arguments() + 1,
            bound.namespace()),
        key.size(),
        ReadPlanner.route(
            bound.withText(row(), bound.arguments() + key.size() + 1), ReadPlanner::acrossShards),
        new ReadPlan.Paging(
            bound.value(requireNonNull(query.paging().limit())),
            offset == null ? null : bound.value(offset),
            bound.arguments(),
            true),
        IntStream.range(query.lock().from(), query.lock().to())
            .anyMatch(i -> tokens.get(i).is("SKIP")),
        whole);
  }

  /** The result columns stay only if the order may refer to them. */
  private String candidates() {
    boolean sortsByOutput =
        binding.referencesIn(query.paging().orderSpan()).stream()
            .anyMatch(each -> !(each.getValue() instanceof Reference.ToColumn));
    StringJoiner items = new StringJoiner(", ");
    if (sortsByOutput) {
      items.add(bound.tokens().text(select.itemsSpan()));
    }
    for (int i = 0; i < key.size(); i++) {
      items.add(anchor.ref(key.get(i).name()).quoted(binding.syntax()) + " AS sherd_key" + i);
    }
    return new Edits(bound.tokens())
        .replace(select.itemsSpan(), items.toString())
        .replace(query.paging().limitSpan(), "LIMIT " + Tokens.marker(bound.arguments()))
        .replace(query.lock(), "")
        .render();
  }

  private String row() {
    StringJoiner condition = new StringJoiner(" AND ");
    for (int i = 0; i < key.size(); i++) {
      Column column = key.get(i);
      String value = Tokens.marker(bound.arguments() + i);
      condition.add(
          table.identifyingKey().isEmpty() && !places(column)
              ? binding.dialect().sameValue(column, value, true)
              : anchor.ref(column.name()).quoted(binding.syntax()) + " = " + value);
    }
    Edits edits = new Edits(bound.tokens());
    Expr where = select.where();
    if (where == null) {
      edits.append(select.source(), " WHERE " + condition);
    } else {
      edits.replace(where.span(), "(" + bound.tokens().text(where.span()) + ") AND " + condition);
    }
    return edits
        .replace(
            query.paging().limitSpan(),
            tieBreakers() + " LIMIT 1 OFFSET " + Tokens.marker(bound.arguments() + key.size()))
        .render();
  }

  /** The rows of a join that share an anchor are fetched by their position, which must not vary. */
  private String tieBreakers() {
    StringJoiner terms =
        new StringJoiner(", ", query.paging().orderSpan().isEmpty() ? "ORDER BY " : ", ", "")
            .setEmptyValue("");
    for (Source source : anchor.block().sources()) {
      Table joined = requireNonNull(source.table());
      for (Column column : source.equals(anchor) ? List.<Column>of() : joined.columns()) {
        if (joined.identifyingKey().isEmpty()
            ? binding.dialect().valueType(column).category() != ValueType.Category.UNHASHABLE
            : joined.identifyingKey().contains(column.name())) {
          terms.add(source.ref(column.name()).quoted(binding.syntax()));
        }
      }
    }
    return terms.toString();
  }
}
