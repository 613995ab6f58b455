package dev.sherd.internal.catalog;

import java.util.List;

/** One named thing in the catalog. Tables, views and sequences share one set of names. */
public sealed interface Entry
    permits Table, Sequence, Topology, Entry.View, Entry.Routines, Entry.Vacated {
  ObjectName name();

  /**
   * A view that reads a distributed table.
   *
   * @param columns names for its columns; empty to keep the query's
   */
  record View(ObjectName name, List<String> columns, String query) implements Entry {}

  /**
   * The routines of one name, of which at least one could reach a distributed table, and so must
   * not be left to a shard.
   */
  record Routines(List<Routine> overloads) implements Entry {
    /** The entry's name ends in parentheses, since a table may have the routine's. */
    public static ObjectName nameOf(ObjectName routine) {
      return routine.sibling(routine.name() + "()");
    }

    @Override
    public ObjectName name() {
      return nameOf(overloads.get(0).name());
    }
  }

  /**
   * A name whose table is gone. The next table there gets a new generation, so that a JVM with the
   * old layout in its cache fails instead of misplacing rows.
   *
   * @param passedThrough whether statements on the old table went to shard 0 untouched
   */
  record Vacated(ObjectName name, int generation, boolean passedThrough) implements Entry {}
}
