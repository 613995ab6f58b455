package dev.sherd.internal.ddl.move;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Topology;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.change.WriteFence;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the schema change for one phase of a move. Its renames run first, and can be undone. */
final class MoveChange {
  private final DdlContext context;
  private final Catalog catalog;
  private final Map<ObjectName, Table> tables = new LinkedHashMap<>();
  private final List<Entry> others = new ArrayList<>();
  private final Set<ObjectName> fenced = new HashSet<>();
  private final List<Step> beforeRenames = new ArrayList<>();
  private final List<Step> undo = new ArrayList<>();
  private final List<Step> renames = new ArrayList<>();
  private final List<Step> steps = new ArrayList<>();

  MoveChange(DdlContext context) {
    this.context = context;
    this.catalog = context.catalog();
  }

  /** The catalog version that this change creates. */
  long version() {
    return catalog.version() + 1;
  }

  /** A table as it is to be; null if it is not listed. */
  @Nullable Table find(ObjectName name) {
    return tables.containsKey(name) ? tables.get(name) : catalog.table(name);
  }

  Table table(ObjectName name) {
    return requireNonNull(find(name));
  }

  void put(Entry entry) {
    if (entry instanceof Table table) {
      tables.put(table.name(), table);
    } else {
      others.add(entry);
    }
  }

  /**
   * Renames a table to its next generation, so that a JVM with a stale catalog fails on it and
   * reloads. A second call does nothing.
   */
  Table fence(ObjectName name) {
    Table table = table(name);
    if (table.hasStandIn() && !fenced.contains(name)) {
      Table next = table.withName(name, table.generation() + 1);
      rename(table, next);
      put(next);
    }
    return table(name);
  }

  void rename(Table from, Table to) {
    fenced.add(from.name());
    if (from.hasStandIn()) {
      renames.add(WriteFence.rename(from, to, context.syntax()));
      undo.add(0, WriteFence.rename(to, from, context.syntax()));
    } else {
      renames.add(Step.onFirst(renameStatement(from.base(), to.base())));
      undo.add(0, Step.onFirst(renameStatement(to.base(), from.base())));
    }
  }

  String renameStatement(ObjectName from, ObjectName to) {
    return "ALTER TABLE "
        + from.quoted(context.syntax())
        + " RENAME TO "
        + context.syntax().quoteName(to.name());
  }

  /** Fences each table whose writers must now maintain another index or foreign key. */
  void fenceDependentTables() {
    Catalog after = catalog.with(List.copyOf(tables.values()));
    for (Table table : after.tables()) {
      Table old = catalog.table(table.name());
      if (old != null && WriteFence.gainsDependencies(old, table, catalog, after)) {
        fence(table.name());
      }
    }
  }

  /** The step is not undone, so use this only where the whole change is one transaction. */
  void addBeforeRenames(Step step) {
    beforeRenames.add(step);
  }

  void add(Step step) {
    steps.add(step);
  }

  void addOnFirst(List<String> statements) {
    statements.forEach(sql -> add(Step.onFirst(sql)));
  }

  SchemaChange build(Topology topology) {
    List<Entry> entries = new ArrayList<>(tables.values());
    entries.addAll(others);
    entries.add(topology);
    SchemaChange.Effects effects =
        new SchemaChange.Effects(
            Stream.of(beforeRenames, renames, steps).flatMap(List::stream).toList(), undo, entries);
    return SchemaChange.of(effects);
  }

  SchemaChange build(@Nullable Move move) {
    return build(catalog.topology().with(move));
  }
}
