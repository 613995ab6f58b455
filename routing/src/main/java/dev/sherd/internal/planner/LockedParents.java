package dev.sherd.internal.planner;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.plan.LockedParent;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.write.Writes;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Finds the {@link LockedParent}s of a locking query or an UPDATE of one table. */
final class LockedParents {
  private LockedParents() {}

  static List<LockedParent> of(BoundStatement bound) throws SQLException {
    Binding binding = bound.binding();
    Table table = binding.sources().size() == 1 ? binding.sources().get(0).table() : null;
    if (table == null
        || table.broadcast()
        || !table.triggers().isEmpty()
        || !bound.computed().isEmpty()
        || !keepsWhatItFinds(binding)) {
      return List.of();
    }
    Map<String, Value> pinned = new HashMap<>();
    for (Condition fact : binding.sources().get(0).facts()) {
      if (fact instanceof Condition.Compare compare
          && compare.isOneEquality()
          && compare.values().get(0).bare() instanceof Expr.Marker marker) {
        pinned.put(compare.column().name(), new Value.Given(marker.index()));
      }
    }
    List<LockedParent> parents = new ArrayList<>();
    for (WriteDependencies.Referrer referrer :
        bound.namespace().catalog().writeDependencies().referrers(table.name())) {
      List<String> columns = referrer.key().parentColumns();
      if (referrer.key().bySherd() && pinned.keySet().containsAll(columns)) {
        parents.add(
            new LockedParent(
                referrer.key(),
                columns.stream().map(name -> requireNonNull(pinned.get(name))).toList()));
      }
    }
    return List.copyOf(parents);
  }

  /** Whether any row of its result, or its count, stands for a row that is locked and stays. */
  private static boolean keepsWhatItFinds(Binding binding) {
    if (binding.statement() instanceof Query query) {
      Block block = binding.block(query);
      return !query.lock().isEmpty()
          && block != null
          && binding.blocks().size() == 1
          && !block.aggregated()
          && requireNonNull(block.select()).having() == null;
    }
    // An UPDATE that assigns a parent's key has dependents.
    return binding.statement() instanceof Change change
        && !change.isDelete()
        && !Writes.hasDependents(binding);
  }
}
