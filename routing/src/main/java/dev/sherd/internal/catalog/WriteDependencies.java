package dev.sherd.internal.catalog;

import dev.sherd.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Which writes Sherd must see row by row, because a global index, a foreign key, a trigger or a
 * move depends on them. A backend's own cascade counts if it reaches such a table.
 */
public final class WriteDependencies {
  private final Syntax syntax;
  private final Map<ObjectName, List<Referrer>> referrers = new HashMap<>();

  /** A foreign key, seen from its parent. */
  public record Referrer(Table child, ForeignKey key) {}

  WriteDependencies(List<Table> tables, Syntax syntax) {
    this.syntax = syntax;
    for (Table child : tables) {
      for (ForeignKey key : child.foreignKeys()) {
        referrers
            .computeIfAbsent(key.parent().key(syntax), name -> new ArrayList<>())
            .add(new Referrer(child, key));
      }
    }
  }

  public List<Referrer> referrers(ObjectName parent) {
    return referrers.getOrDefault(parent.key(syntax), List.of());
  }

  /** The columns whose values an insert must know. */
  public static Set<String> trackedColumns(Table table) {
    Set<String> columns = indexedColumns(table);
    table.foreignKeys().stream()
        .filter(ForeignKey::bySherd)
        .forEach(key -> columns.addAll(key.columns()));
    columns.addAll(table.moveState().key());
    // Any of them may choose the partition, and so its foreign keys.
    columns.addAll(table.keyedParts().isEmpty() ? List.of() : table.storedColumns());
    if (!columns.isEmpty()) {
      columns.addAll(table.placementColumns());
    }
    return columns;
  }

  /** The columns from which the table's index entries are made. */
  public static Set<String> indexedColumns(Table table) {
    Set<String> columns = new HashSet<>();
    table.globalIndexes().forEach(index -> columns.addAll(index.sources()));
    if (!table.globalIndexes().isEmpty()) {
      columns.addAll(table.placementColumns());
      columns.addAll(table.primaryKey());
    }
    return columns;
  }

  public boolean watchesDelete(Table table) {
    return watchesDelete(table, new HashSet<>());
  }

  public boolean watchesDelete(Referrer referrer) {
    return watchesDelete(referrer, new HashSet<>());
  }

  public boolean watchesUpdate(Table table, Collection<String> columns) {
    return watchesUpdate(table, columns, new HashSet<>());
  }

  /** Whether Sherd must see an update of the parent columns that the key refers to. */
  public boolean watchesUpdate(Referrer referrer) {
    return watchesUpdate(referrer, new HashSet<>());
  }

  private boolean watchesDelete(Table table, Set<Object> seen) {
    return !table.globalIndexes().isEmpty()
        || table.moveState().watched()
        || Trigger.needRows(table, Trigger.Event.DELETE, List.of())
        || referrers(table.name()).stream().anyMatch(referrer -> watchesDelete(referrer, seen));
  }

  private boolean watchesDelete(Referrer referrer, Set<Object> seen) {
    ForeignKey key = referrer.key;
    if (!key.byBackend()
        || !key.rules().onDelete().writes()
        || !seen.add(List.of(referrer.child.name(), key))) {
      return key.bySherd();
    }
    return key.rules().onDelete() == ForeignKey.Action.CASCADE
        ? watchesDelete(referrer.child, seen)
            || !Trigger.fired(referrer.child, Trigger.Event.DELETE, List.of()).isEmpty()
        : watchesChild(referrer, new HashSet<>());
  }

  private boolean watchesUpdate(Table table, Collection<String> columns, Set<Object> seen) {
    return table.moveState().watched()
        || Trigger.needRows(table, Trigger.Event.UPDATE, columns)
        || !Collections.disjoint(trackedColumns(table), columns)
        || referrers(table.name()).stream()
            .anyMatch(
                referrer ->
                    !Collections.disjoint(referrer.key.parentColumns(), columns)
                        && watchesUpdate(referrer, seen));
  }

  private boolean watchesUpdate(Referrer referrer, Set<Object> seen) {
    ForeignKey key = referrer.key;
    return key.bySherd()
        || (key.byBackend()
            && key.rules().onUpdate().writes()
            && seen.add(List.of(referrer.child.name(), key))
            && watchesChild(referrer, seen));
  }

  /** The backend's own action would fire none of the child's triggers. */
  private boolean watchesChild(Referrer referrer, Set<Object> seen) {
    return referrer.child.triggers().stream()
            .anyMatch(each -> each.events().contains(Trigger.Event.UPDATE))
        || watchesUpdate(referrer.child, referrer.key.columns(), seen);
  }

  /** The foreign keys because of which Sherd must see a parent's deletes or updates row by row. */
  public List<Referrer> watchedReferrers(ObjectName parent) {
    return referrers(parent).stream()
        .filter(each -> watchesDelete(each) || watchesUpdate(each))
        .toList();
  }

  /**
   * The tables that a delete reaches in two or more steps, of which the backend takes at least one,
   * and so at once.
   */
  public Set<Table> cascadedEarly(Table table) {
    Set<Table> found = new LinkedHashSet<>();
    Set<Object> seen = new HashSet<>();
    for (Referrer first : referrers(table.name())) {
      addCascaded(first, first.key.byBackend(), found, seen);
    }
    return found;
  }

  private void addCascaded(Referrer step, boolean early, Set<Table> found, Set<Object> seen) {
    if (step.key.rules().onDelete() == ForeignKey.Action.CASCADE
        && seen.add(List.of(step.child.name(), early))) {
      for (Referrer next : referrers(step.child.name())) {
        if (next.key.rules().onDelete().writes() && (early || next.key.byBackend())) {
          found.add(next.child);
        }
        addCascaded(next, early || next.key.byBackend(), found, seen);
      }
    }
  }

  /** The tables that a foreign key makes Sherd watch, listed or not. */
  public List<ObjectName> watchedParents() {
    return referrers.values().stream()
        .map(all -> all.get(0).key.parent())
        .filter(parent -> !watchedReferrers(parent).isEmpty())
        .toList();
  }

  /** How many global indexes and foreign keys a writer of the table must maintain. */
  public int count(Table table) {
    return table.globalIndexes().size()
        + (int) table.foreignKeys().stream().filter(ForeignKey::bySherd).count()
        + watchedReferrers(table.name()).size();
  }

  /** The columns on either side of a foreign key that Sherd enforces. */
  public Set<String> foreignKeyColumns(Table table) {
    Set<String> columns = new HashSet<>();
    table.foreignKeys().stream()
        .filter(ForeignKey::bySherd)
        .forEach(key -> columns.addAll(key.columns()));
    referrers(table.name()).stream()
        .map(Referrer::key)
        .filter(ForeignKey::bySherd)
        .forEach(key -> columns.addAll(key.parentColumns()));
    return columns;
  }
}
