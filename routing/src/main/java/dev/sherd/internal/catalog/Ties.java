package dev.sherd.internal.catalog;

import dev.sherd.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Which writes Sherd must see row by row, because a global index, a foreign key or a move depends
 * on them. A backend's own cascade counts if it reaches such a table.
 */
public final class Ties {
  private final Syntax syntax;
  private final Map<ObjectName, List<Referrer>> referrers = new HashMap<>();

  /** A foreign key, seen from its parent. */
  public record Referrer(Table child, ForeignKey key) {}

  Ties(List<Table> tables, Syntax syntax) {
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
  public static Set<String> tracked(Table table) {
    Set<String> columns = indexed(table);
    table.foreignKeys().stream()
        .filter(ForeignKey::bySherd)
        .forEach(key -> columns.addAll(key.columns()));
    columns.addAll(table.motion().key());
    if (!columns.isEmpty()) {
      columns.addAll(table.placementColumns());
    }
    return columns;
  }

  /** The columns from which the table's index entries are made. */
  public static Set<String> indexed(Table table) {
    Set<String> columns = new HashSet<>();
    table.globals().forEach(index -> columns.addAll(index.columns()));
    if (!columns.isEmpty()) {
      columns.addAll(table.placementColumns());
      columns.addAll(table.primaryKey());
    }
    return columns;
  }

  public boolean mindsDelete(Table table) {
    return mindsDelete(table, new HashSet<>());
  }

  public boolean mindsDelete(Referrer referrer) {
    return mindsDelete(referrer, new HashSet<>());
  }

  public boolean mindsUpdate(Table table, Collection<String> columns) {
    return mindsUpdate(table, columns, new HashSet<>());
  }

  /** Of the columns that it refers to. */
  public boolean mindsUpdate(Referrer referrer) {
    return mindsUpdate(referrer, new HashSet<>());
  }

  private boolean mindsDelete(Table table, Set<Object> seen) {
    return !table.globals().isEmpty()
        || table.motion().watched()
        || referrers(table.name()).stream().anyMatch(referrer -> mindsDelete(referrer, seen));
  }

  private boolean mindsDelete(Referrer referrer, Set<Object> seen) {
    ForeignKey key = referrer.key;
    if (!key.byBackend()
        || !key.rules().onDelete().writes()
        || !seen.add(List.of(referrer.child.name(), key))) {
      return key.bySherd();
    }
    return key.rules().onDelete() == ForeignKey.Action.CASCADE
        ? mindsDelete(referrer.child, seen)
        : mindsUpdate(referrer.child, key.columns(), new HashSet<>());
  }

  private boolean mindsUpdate(Table table, Collection<String> columns, Set<Object> seen) {
    return table.motion().watched()
        || !Collections.disjoint(tracked(table), columns)
        || referrers(table.name()).stream()
            .anyMatch(
                referrer ->
                    !Collections.disjoint(referrer.key.parentColumns(), columns)
                        && mindsUpdate(referrer, seen));
  }

  private boolean mindsUpdate(Referrer referrer, Set<Object> seen) {
    ForeignKey key = referrer.key;
    return key.bySherd()
        || (key.byBackend()
            && key.rules().onUpdate().writes()
            && seen.add(List.of(referrer.child.name(), key))
            && mindsUpdate(referrer.child, key.columns(), seen));
  }

  /** The keys that make Sherd watch a parent. */
  public List<Referrer> minding(ObjectName parent) {
    return referrers(parent).stream()
        .filter(each -> mindsDelete(each) || mindsUpdate(each))
        .toList();
  }

  /** The tables that a foreign key makes Sherd watch, listed or not. */
  public List<ObjectName> watchedParents() {
    return referrers.values().stream()
        .map(all -> all.get(0).key.parent())
        .filter(parent -> !minding(parent).isEmpty())
        .toList();
  }

  /** How many things a writer of the table must know of. */
  public int count(Table table) {
    return table.globals().size()
        + (int) table.foreignKeys().stream().filter(ForeignKey::bySherd).count()
        + minding(table.name()).size();
  }

  /** The columns on either side of a foreign key that Sherd enforces. */
  public Set<String> linked(Table table) {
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
