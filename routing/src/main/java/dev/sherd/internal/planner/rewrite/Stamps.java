package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives an UPDATE the assignments of triggers that only set a column such as {@code updated_at}, so
 * that the shards can still run it by themselves.
 */
final class Stamps {
  private Stamps() {}

  static Binding apply(Binding binding) throws SQLException {
    Table table = binding.targetTable();
    List<Dml.Assignment> assignments = binding.statement().assignments();
    if (table == null || table.triggers().isEmpty() || assignments.isEmpty()) {
      return binding;
    }
    Map<String, String> values = new LinkedHashMap<>();
    Trigger.stamps(
            table,
            assignments.stream()
                .flatMap(each -> each.columns().stream())
                .map(Expr.Name::last)
                .toList())
        .forEach(stamp -> values.put(stamp.column(), stamp.value()));
    Edits edits = new Edits(binding.tokens());
    for (Dml.Assignment assignment : assignments) {
      for (Expr.Name column : assignment.columns()) {
        String value = values.remove(column.last());
        if (value != null && assignment.columns().size() > 1) {
          throw SqlState.REFUSED.error(
              "A trigger sets "
                  + column.last()
                  + " of "
                  + table.name()
                  + ". Leave it out of this assignment.");
        }
        edits.replace(
            value == null ? new Span(0, 0) : assignment.value().span(), String.valueOf(value));
      }
    }
    Span last = assignments.get(assignments.size() - 1).span();
    values.forEach(
        (column, value) ->
            edits.append(last, ", " + binding.syntax().quoteName(column) + " = " + value));
    return edits.isEmpty() ? binding : Binding.of(edits.render(), binding.namespace());
  }
}
