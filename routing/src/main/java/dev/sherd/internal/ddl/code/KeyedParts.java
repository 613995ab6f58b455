package dev.sherd.internal.ddl.code;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells a table with the backend's own partitions which of them have foreign keys that Sherd
 * enforces.
 */
final class KeyedParts {
  private KeyedParts() {}

  /** The tables for which the statement's trial has changed that. */
  static List<Table> changed(Catalog after, DdlContext context) throws SQLException {
    Map<ObjectName, List<ObjectName>> parts = new LinkedHashMap<>();
    for (Table table : after.tables()) {
      if (!table.keyedParts().isEmpty()) {
        parts.computeIfAbsent(table.name(), name -> new ArrayList<>());
      }
      if (!table.hasStandIn() && table.foreignKeys().stream().anyMatch(ForeignKey::bySherd)) {
        context
            .code()
            .ancestors(table.name())
            .forEach(
                ancestor ->
                    parts.computeIfAbsent(ancestor, name -> new ArrayList<>()).add(table.name()));
      }
    }
    List<Table> changed = new ArrayList<>();
    for (Map.Entry<ObjectName, List<ObjectName>> each : parts.entrySet()) {
      Table table = after.table(each.getKey());
      if (table == null) {
        // It needs an id that no later catalog version will take.
        table =
            context.describe(each.getKey()).withId(after.version() + ((changed.size() + 1L) << 40));
      }
      if (!table.keyedParts().equals(each.getValue())) {
        changed.add(table.withKeyedParts(each.getValue()));
      }
    }
    return changed;
  }
}
