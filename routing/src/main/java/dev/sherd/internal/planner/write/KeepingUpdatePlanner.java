package dev.sherd.internal.planner.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.KeepingUpdate;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.planner.rewrite.AccessPlanner;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.SherdCalls;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Plans a {@link KeepingUpdate}. */
final class KeepingUpdatePlanner {
  private final BoundStatement bound;
  private final Binding binding;
  private final Change change;
  private final Table table;

  KeepingUpdatePlanner(BoundStatement bound) throws SQLException {
    this.bound = bound;
    this.binding = bound.binding();
    this.change = (Change) binding.statement();
    this.table = Writes.table(binding);
  }

  /** Empty if the statement needs its rows whatever it assigns, or is likely to. */
  Optional<KeepingUpdate> plan() throws SQLException {
    Map<Column, Expr> watched =
        isPlainUpdate() && hasUniquePrimaryKey() ? watchedValues() : Map.of();
    // One that assigns nothing else is there to change them.
    if (watched.isEmpty() || watched.size() == change.assignments().size()) {
      return Optional.empty();
    }
    List<KeepingUpdate.Kept> kept = new ArrayList<>();
    StringBuilder routing = new StringBuilder();
    StringBuilder same = new StringBuilder();
    for (Map.Entry<Column, Expr> each : watched.entrySet()) {
      Column column = each.getKey();
      String marker = Tokens.marker(bound.arguments() + kept.size());
      boolean places = table.placementColumns().contains(column.name());
      kept.add(
          new KeepingUpdate.Kept(
              binding.dialect().valueType(column), bound.value(each.getValue()), places));
      if (places) {
        routing
            .append(" AND ")
            .append(binding.syntax().quoteName(column.name()))
            .append(" = ")
            .append(marker);
      }
      same.append(" AND ")
          .append(
              binding
                  .dialect()
                  .sameValue(column, binding.dialect().assigned(marker, column), true));
    }
    Span where = requireNonNull(change.where()).span();
    BoundStatement narrowed =
        bound.withText(
            new Edits(bound.tokens())
                .replace(where, "(" + bound.tokens().text(where) + ")" + routing)
                .render(),
            bound.arguments() + kept.size());
    Source target = requireNonNull(narrowed.binding().target());
    PhysicalText text = PhysicalText.routed(narrowed.binding());
    return Optional.of(
        new KeepingUpdate(
            text.query(
                text.edits().render() + same,
                narrowed,
                Colocation.around(narrowed.binding(), target),
                target,
                ShardQuery.Mode.WRITE),
            new AccessPlanner(bound)
                .equalities(requireNonNull(binding.target()), table.identifyingKey()),
            kept,
            bound.arguments()));
  }

  /** It ends with its WHERE, and running it twice does no harm if the first run finds no row. */
  private boolean isPlainUpdate() throws SQLException {
    Expr where = change.where();
    return !change.isDelete()
        && where != null
        && where.span().to() == bound.tokens().size()
        && change.verb().to() == 1
        && binding.sources().size() == 1
        && binding.queries().isEmpty()
        && binding.isRepeatable(where.span())
        && SherdCalls.remaining(binding).isEmpty()
        && table.keyed()
        && table.keyedParts().isEmpty()
        && !table.moveState().watched()
        && Writes.rowTriggers(binding, Trigger.Event.UPDATE).isEmpty();
  }

  private boolean hasUniquePrimaryKey() {
    return !table.identifyingKey().isEmpty()
        && (table.identifyingKey().containsAll(table.placementColumns())
            || table.globalIndexes().stream()
                .anyMatch(
                    index -> index.local().kind() == Index.Kind.PRIMARY && index.job() == null));
  }

  /** Empty unless each watched column is given one plain value. */
  private Map<Column, Expr> watchedValues() throws SQLException {
    WriteDependencies dependencies = binding.namespace().catalog().writeDependencies();
    Map<Column, Expr> watched = new LinkedHashMap<>();
    for (Dml.Assignment assignment : change.assignments()) {
      for (Expr.Name name : assignment.columns()) {
        Column column = Writes.column(table, name.last(), binding.syntax());
        if (column.identity() == null
            && !table.placementColumns().contains(column.name())
            && !dependencies.watchesUpdate(table, List.of(column.name()))) {
          continue;
        }
        // A subscript or a field would stand between the name and the equals sign.
        if (assignment.columns().size() > 1
            || !assignment.value().isValue()
            || assignment.value().bare().isDefault()
            || name.span().to() + 1 != assignment.value().span().from()
            || binding.dialect().valueType(column).category() == ValueType.Category.UNHASHABLE
            || watched.put(column, assignment.value()) != null) {
          return Map.of();
        }
      }
    }
    return watched;
  }
}
