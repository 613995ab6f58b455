package dev.sherd.internal.catalog;

import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One version of all that Sherd records about a cluster's schema. Immutable. */
public final class Catalog {
  public static final Set<String> BOOKKEEPING =
      Words.of(
          """
          sherd_shard sherd_catalog sherd_cluster sherd_partition sherd_partition_use sherd_window
          sherd_counter sherd_job sherd_ddl_log sherd_commit sherd_broadcast sherd_journal
          sherd_redo sherd_applied sherd_gate sherd_gate_mark sherd_gate_moves sherd_waiter
          sherd_gate_lane0 sherd_gate_lane1 sherd_gate_lane2 sherd_gate_lane3 sherd_gate_lane4
          sherd_gate_lane5 sherd_gate_lane6 sherd_written
          """);

  private final long version;
  private final Syntax syntax;
  private final Topology topology;
  private final Map<ObjectName, Entry> entries;
  private final Set<String> names = new HashSet<>();

  /** By the name of each routine, whether it can be called as if it were a column of a table. */
  private final Map<String, Boolean> routines = new HashMap<>();

  private final List<Table> tables = new ArrayList<>();
  private final WriteDependencies writeDependencies;
  private final boolean deferrableKeys;

  public Catalog(long version, Syntax syntax, Ring ring, Collection<Entry> entries) {
    this.version = version;
    this.syntax = syntax;

    this.entries = new LinkedHashMap<>();
    entries.forEach(entry -> this.entries.put(entry.name().key(syntax), entry));
    this.entries.forEach(
        (key, entry) -> {
          if (!(entry instanceof Entry.Vacated)) {
            names.add(key.name());
          }
          if (entry instanceof Entry.Routines stored) {
            routines.merge(
                Syntax.lowerAscii(stored.overloads().get(0).name().name()),
                takesRow(stored),
                Boolean::logicalOr);
          }
          if (entry instanceof Table table) {
            tables.add(table);
          }
        });
    this.topology =
        entry(Topology.NAME) instanceof Topology stored
            ? stored
            : new Topology(ring, Map.of(), null);
    this.deferrableKeys =
        tables.stream()
            .flatMap(table -> table.foreignKeys().stream())
            .anyMatch(
                key -> key.byBackend() && key.rules().timing() != ForeignKey.Timing.IMMEDIATE);
    this.writeDependencies = new WriteDependencies(tables, syntax);
    writeDependencies.watchedParents().forEach(parent -> names.add(syntax.tableKey(parent.name())));
  }

  /** Whether a table or index of this name is Sherd's own, and hidden from the application. */
  public static boolean isInternalName(String name) {
    return PhysicalNames.isPhysical(name) || BOOKKEEPING.contains(Syntax.lowerAscii(name));
  }

  /** Whether a backend may check one of these tables' foreign keys as late as the commit. */
  public boolean hasDeferrableKeys() {
    return deferrableKeys;
  }

  public long version() {
    return version;
  }

  public WriteDependencies writeDependencies() {
    return writeDependencies;
  }

  public Ring ring() {
    return topology.ring();
  }

  public Topology topology() {
    return topology;
  }

  public @Nullable Move move() {
    return topology.move();
  }

  public Collection<Entry> entries() {
    return Collections.unmodifiableCollection(entries.values());
  }

  public List<Table> tables() {
    return Collections.unmodifiableList(tables);
  }

  public @Nullable Entry entry(ObjectName name) {
    return entries.get(name.key(syntax));
  }

  public @Nullable Table table(ObjectName name) {
    return entry(name) instanceof Table table ? table : null;
  }

  /**
   * Whether any schema has a table, view or sequence of this name, or a parent that Sherd watches.
   */
  public boolean lists(String name) {
    return names.contains(syntax.tableKey(name));
  }

  /** The first position at which the text calls a routine that the catalog lists, or -1. */
  public int routineCall(Tokens tokens) {
    for (int i = 0; !routines.isEmpty() && i < tokens.size(); i++) {
      Boolean asColumn =
          tokens.get(i).isName() ? routines.get(Syntax.lowerAscii(tokens.name(i))) : null;
      if (asColumn != null
          && (tokens.get(i + 1).is("(")
              ? !tokens.get(i - 1).is("INTO")
              : tokens.get(0).is("CALL") || (asColumn && tokens.get(i - 1).is(".")))) {
        return i;
      }
    }
    return -1;
  }

  private boolean takesRow(Entry.Routines stored) {
    return stored.overloads().stream()
        .map(Routine::passed)
        .filter(passed -> passed.size() == 1)
        .map(passed -> passed.get(0).type().replaceAll(".*\\.|\"", ""))
        .anyMatch(type -> entries.keySet().stream().anyMatch(name -> name.name().equals(type)));
  }

  /** A backend's message or name, with logical names in place of physical ones. */
  public String toLogical(String text) {
    return PhysicalNames.toLogical(
        text,
        () ->
            tables.stream()
                .flatMap(
                    table ->
                        Stream.concat(
                            Stream.of(table.name().name()),
                            table.indexes().stream().map(Index::name))));
  }

  /** The next version, in which these entries replace those of the same names. */
  public Catalog with(Collection<Entry> changed) {
    List<Entry> all = new ArrayList<>(entries.values());
    all.addAll(changed);
    return new Catalog(version + 1, syntax, ring(), all);
  }

  /** The types of its columns that have a schema, and so are not the backend's own. */
  public Set<String> userTypes() {
    return tables.stream()
        .flatMap(table -> table.columns().stream())
        .map(Column::type)
        .filter(type -> type.contains(".") && type.matches("[^(]*\\..*"))
        .collect(Collectors.toSet());
  }
}
