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

/** One step of a move as a schema change. Its renames come first, and can be undone. */
final class MoveChange {
  private final DdlContext context;
  private final Catalog catalog;
  private final Map<ObjectName, Table> tables = new LinkedHashMap<>();
  private final Set<ObjectName> fenced = new HashSet<>();
  private final List<Step> early = new ArrayList<>();
  private final List<Step> undo = new ArrayList<>();
  private final List<Step> renames = new ArrayList<>();
  private final List<Step> steps = new ArrayList<>();

  MoveChange(DdlContext context) {
    this.context = context;
    this.catalog = context.catalog();
  }

  /** The version that it makes. */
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

  void put(Table table) {
    tables.put(table.name(), table);
  }

  /**
   * Gives a table its next generation, once, so that no JVM can use it without knowing of this
   * change.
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
      renames.add(Step.onFirst(renaming(from.base(), to.base())));
      undo.add(0, Step.onFirst(renaming(to.base(), from.base())));
    }
  }

  String renaming(ObjectName from, ObjectName to) {
    return "ALTER TABLE "
        + from.quoted(context.syntax())
        + " RENAME TO "
        + context.syntax().quoteName(to.name());
  }

  /** Fences the tables whose writers have more to mind than before. */
  void fenceWatchers() {
    Catalog after = catalog.with(List.copyOf(tables.values()));
    for (Table table : after.tables()) {
      Table old = catalog.table(table.name());
      if (old != null && WriteFence.gains(old, table, catalog, after)) {
        fence(table.name());
      }
    }
  }

  /** Only where the whole change is one transaction. */
  void addBeforeRenames(Step step) {
    early.add(step);
  }

  void add(Step step) {
    steps.add(step);
  }

  void addOnFirst(List<String> statements) {
    statements.forEach(sql -> add(Step.onFirst(sql)));
  }

  SchemaChange to(Topology topology) {
    List<Entry> entries = new ArrayList<>(tables.values());
    entries.add(topology);
    SchemaChange.Effects effects =
        new SchemaChange.Effects(
            Stream.of(early, renames, steps).flatMap(List::stream).toList(), undo, entries);
    return new SchemaChange(List.of(), List.of(), () -> effects);
  }

  SchemaChange to(@Nullable Move move) {
    return to(catalog.topology().with(move));
  }
}
