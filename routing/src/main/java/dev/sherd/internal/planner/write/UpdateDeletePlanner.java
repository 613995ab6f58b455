package dev.sherd.internal.planner.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.plan.UpdateDeletePlan;
import dev.sherd.internal.planner.read.ReadPlanner;
import dev.sherd.internal.planner.rewrite.AccessPlanner;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.SherdCalls;
import dev.sherd.internal.sql.Edits;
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
  private final BoundStatement bound;
  private final Binding binding;
  private final Change change;
  private final Table table;
  private final Source target;
  private final KeyRequest keys;

  public UpdateDeletePlanner(BoundStatement bound, KeyRequest keys) throws SQLException {
    this.bound = bound;
    this.binding = bound.binding();
    this.change = (Change) binding.statement();
    this.keys = keys;
    this.table = Writes.table(binding);
    this.target = requireNonNull(binding.target());
  }

  public UpdateDeletePlan plan() throws SQLException {
    if (!keys.wanted()
        || !bound.has(Dialect.Trait.KEYS_ARE_WHOLE_ROWS)
        || !change.returning().isEmpty()) {
      return plan(change.returning().isEmpty() ? ReturningKind.NOTHING : ReturningKind.ROWS);
    }
    List<Column> named = Writes.namedKeys(table, keys, binding.syntax());
    String columns =
        (named.isEmpty() ? table.visibleColumns() : named)
            .stream()
                .map(column -> target.ref(column.name()).quoted(binding.syntax()))
                .collect(Collectors.joining(", "));
    BoundStatement returning =
        bound.withText(bound.tokens().text() + " RETURNING " + columns, bound.arguments());
    return new UpdateDeletePlanner(returning, keys).plan(ReturningKind.KEYS);
  }

  private UpdateDeletePlan plan(ReturningKind returns) throws SQLException {
    requireEqualCopies();
    List<UpdateDeletePlan.KeptKey> keptKeys = new ArrayList<>();
    boolean pushable =
        keepsKeys(keptKeys)
            && !touchesIndexes()
            && !table.moveState().watched()
            && Writes.rowTriggers(
                    binding, change.isDelete() ? Trigger.Event.DELETE : Trigger.Event.UPDATE)
                .isEmpty()
            && SherdCalls.remaining(binding).isEmpty()
            && !ReadPlanner.readsSystemView(binding);
    List<Source> others =
        binding.sources().stream()
            .filter(source -> source.stored() && !source.equals(target))
            .toList();
    if (table.broadcast()) {
      pushable &=
          others.stream().allMatch(source -> source.table() != null && source.table().broadcast())
              && binding.isRepeatable(bound.tokens().all())
              && binding.queries().stream().noneMatch(query -> query.paging().limits());
    }
    Colocation colocation = colocation();
    ShardQuery query = null;
    if (pushable) {
      PhysicalText text = PhysicalText.routed(binding);
      query = text.query(text.edits().render(), bound, colocation, target, ShardQuery.Mode.WRITE);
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
        Writes.hasDependents(binding),
        returns,
        bound.deferred(statement -> new UpdateDeletePlanner(statement, KeyRequest.NONE).locking()),
        bound.deferred(statement -> new KeepingUpdatePlanner(statement).plan()),
        bound.deferred(statement -> new RowByRowPlanner(statement).plan()));
  }

  /** A table on the optional side of an outer join does not determine each joined row's shard. */
  private Colocation colocation() {
    return table.keyed() && !target.nullable()
        ? Colocation.around(binding, target)
        : new Colocation(null, Set.of(), "");
  }

  private ShardQuery locking() throws SQLException {
    PhysicalText text = PhysicalText.routed(binding);
    Edits edits = text.edits();
    Expr where = change.where();
    String sql =
        edits.render(change.with().span())
            + " SELECT count(*) FROM (SELECT 1 AS sherd_row FROM "
            + change.sources().stream()
                .map(source -> edits.render(source.span()))
                .collect(Collectors.joining(", "))
            + (where == null ? "" : " WHERE " + edits.render(where.span()))
            + binding
                .dialect()
                .lock(change.isDelete() ? Dialect.RowLock.DELETE : Dialect.RowLock.UPDATE)
            + (change.sources().size() > 1 ? binding.dialect().lockOnly(target.name()) : "")
            + ") AS sherd_rows";
    return text.query(sql.strip(), bound, colocation(), target, ShardQuery.Mode.WRITE);
  }

  private boolean touchesIndexes() {
    return !table.globalIndexes().isEmpty()
        && Writes.hasDependents(binding)
        && (change.isDelete()
            || change.verb().to() - change.verb().from() > 1
            || !Collections.disjoint(
                WriteDependencies.indexedColumns(table),
                Writes.assigned(table, change.assignments(), binding.syntax())));
  }

  /**
   * Refuses IGNORE on a broadcast parent. It skips a row that has children, and only some shards
   * may hold those.
   */
  private void requireEqualCopies() throws SQLException {
    if (table.broadcast()
        && bound.has(Dialect.Trait.IGNORE_SKIPS_FOREIGN_KEY_ERRORS)
        && bound.tokens().text(change.verb()).toUpperCase(Locale.ROOT).contains("IGNORE")
        && bound.namespace().catalog().tables().stream()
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
        boolean counted = column.identity() != null && bound.has(Dialect.Trait.AUTO_INCREMENT);
        if ((counted || table.placementColumns().contains(column.name()))
            && !target.ref(column.name()).equals(binding.column(assignment.value()))) {
          if (assignment.value().isValue()) {
            keptKeys.add(
                new UpdateDeletePlan.KeptKey(
                    new AccessPlanner(bound).equalities(target, List.of(column.name())),
                    bound.value(assignment.value())));
          } else {
            keeps = false;
          }
        }
      }
    }
    return keeps;
  }
}
