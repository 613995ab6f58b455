package dev.sherd.internal.planner.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.plan.UpdateDeletePlan;
import dev.sherd.internal.planner.read.ReadPlanner;
import dev.sherd.internal.planner.rewrite.Accesses;
import dev.sherd.internal.planner.rewrite.Draft;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.SherdCalls;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** Plans an UPDATE or a DELETE. */
public final class UpdateDeletePlanner {
  private final Draft draft;
  private final Binding binding;
  private final Change change;
  private final Table table;
  private final Source target;
  private final KeyRequest keys;

  public UpdateDeletePlanner(Draft draft, Change change, KeyRequest keys) throws SQLException {
    this.draft = draft;
    this.binding = draft.binding();
    this.change = change;
    this.keys = keys;
    this.table = Writes.table(binding);
    this.target = requireNonNull(binding.target());
  }

  public UpdateDeletePlan plan() throws SQLException {
    if (!keys.wanted()
        || !draft.has(Dialect.Trait.KEYS_ARE_WHOLE_ROWS)
        || !change.returning().isEmpty()) {
      return plan(change.returning().isEmpty() ? ReturningKind.NOTHING : ReturningKind.ROWS);
    }
    List<Column> named = Writes.namedKeys(table, keys, binding.syntax());
    String columns =
        (named.isEmpty() ? table.visibleColumns() : named)
            .stream()
                .map(column -> target.ref(column.name()).quoted(binding.syntax()))
                .collect(Collectors.joining(", "));
    Binding returning =
        Binding.of(draft.tokens().text() + " RETURNING " + columns, draft.namespace());
    return new UpdateDeletePlanner(
            new Draft(returning, draft.arguments(), List.of()),
            (Change) returning.statement(),
            keys)
        .plan(ReturningKind.KEYS);
  }

  private UpdateDeletePlan plan(ReturningKind returns) throws SQLException {
    requireAlikeOnCopies();
    List<UpdateDeletePlan.KeptKey> keptKeys = new ArrayList<>();
    boolean pushable =
        keepsKeys(keptKeys)
            && !touchesIndexes()
            && !table.moveState().watched()
            && SherdCalls.remaining(binding).isEmpty()
            && !ReadPlanner.readsSystemView(binding);
    List<Source> others =
        binding.sources().stream()
            .filter(source -> source.stored() && !source.equals(target))
            .toList();
    if (table.broadcast()) {
      pushable &=
          others.stream().allMatch(source -> source.table() != null && source.table().broadcast())
              && binding.isRepeatable(draft.tokens().all())
              && binding.queries().stream().noneMatch(query -> query.paging().limits());
    }
    // A table of which an outer join makes NULLs does not choose the shard of each joined row.
    Colocation colocation =
        table.keyed() && !target.nullable()
            ? Colocation.around(binding, target)
            : new Colocation(null, Set.of(), "");
    ShardQuery query = null;
    if (pushable) {
      PhysicalText text = PhysicalText.routed(binding);
      query = text.query(text.edits().render(), draft, colocation, target, ShardQuery.Mode.WRITE);
    }
    boolean readsItself =
        others.stream()
            .anyMatch(
                source -> source.table() != null && source.table().name().equals(table.name()));
    return new UpdateDeletePlan(
        table,
        query,
        colocation.obstacle() == null,
        keptKeys,
        change.paging().limits(),
        readsItself,
        others.isEmpty(),
        Writes.isTied(binding),
        returns,
        draft.later(later -> new RowByRowPlanner(later).plan()));
  }

  private boolean touchesIndexes() {
    return !table.globalIndexes().isEmpty()
        && Writes.isTied(binding)
        && (change.isDelete()
            || change.verb().to() - change.verb().from() > 1
            || !Collections.disjoint(
                WriteDependencies.indexedColumns(table),
                Writes.assigned(table, change.assignments(), binding.syntax())));
  }

  /** MySQL's IGNORE passes over a row that has children, which only some shards may have. */
  private void requireAlikeOnCopies() throws SQLException {
    if (table.broadcast()
        && !draft.has(Dialect.Trait.DYNAMIC_TYPES)
        && draft.tokens().text(change.verb()).toUpperCase(Locale.ROOT).contains("IGNORE")
        && draft.namespace().catalog().tables().stream()
            .flatMap(child -> child.foreignKeys().stream())
            .anyMatch(key -> key.parent().equals(table.name()))) {
      throw SqlState.REFUSED.error(
          "IGNORE could keep a row in some copies of the broadcast table "
              + table.name()
              + " and not in others, since a foreign key refers to it. Leave out IGNORE.");
    }
  }

  /** Returns false if a row may need to move, or its new key must advance a counter. */
  private boolean keepsKeys(List<UpdateDeletePlan.KeptKey> keptKeys) throws SQLException {
    boolean keeps = true;
    for (Dml.Assignment assignment : change.assignments()) {
      for (Expr.Name name : assignment.columns()) {
        Column column = Writes.column(table, name.last(), binding.syntax());
        boolean counted = column.identity() != null && draft.has(Dialect.Trait.AUTO_INCREMENT);
        if ((counted || table.placementColumns().contains(column.name()))
            && !target.ref(column.name()).equals(binding.column(assignment.value()))) {
          if (Writes.isValue(assignment.value())) {
            keptKeys.add(
                new UpdateDeletePlan.KeptKey(
                    new Accesses(draft).equalities(target, List.of(column.name())),
                    draft.value(assignment.value())));
          } else {
            keeps = false;
          }
        }
      }
    }
    return keeps;
  }
}
