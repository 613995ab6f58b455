package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.List;

/** Takes and frees the names of tables, views and sequences. */
public final class ObjectNames {
  private ObjectNames() {}

  static ObjectName nameFor(List<String> written, DdlContext context) throws SQLException {
    ObjectName name = context.namespace().forCreation(written);
    if (name == null) {
      throw SqlState.REFUSED.error(
          String.join(".", written)
              + " lies outside this cluster's database. Leave out the qualifier.");
    }
    return name;
  }

  public static boolean exists(ObjectName name, DdlContext context) throws SQLException {
    Entry entry = context.catalog().entry(name);
    return (entry != null && !(entry instanceof Entry.Vacated))
        || context.namespace().describer().describe(name) != null;
  }

  /**
   * Refuses a name that is reserved, or that only Sherd's catalog has taken. A name that the
   * backend has taken fails in the trial.
   */
  public static void requireFree(ObjectName name, DdlContext context) throws SQLException {
    if (Catalog.isInternalName(name.name())) {
      throw SqlState.BAD_DEFINITION.error(
          "The name " + name + " is like those of Sherd's own tables. Choose another.");
    }
    Entry entry = context.catalog().entry(name);
    if (entry instanceof Sequence
        || (entry != null
            && !(entry instanceof Entry.Vacated)
            && context.namespace().describer().describe(name) == null)) {
      // A migration's guard catches the state that its backend would give.
      SqlState state =
          context.has(Dialect.Trait.SCHEMAS) ? SqlState.DUPLICATE_TABLE : SqlState.DUPLICATE_OBJECT;
      throw state.error("The name " + name + " already exists.");
    }
  }

  public static Entry.Vacated vacate(Entry entry, Catalog catalog) {
    boolean standIn = !(entry instanceof Table table) || table.hasStandIn();
    int generation =
        entry instanceof Table table && table.hasStandIn()
            ? table.generation()
            : nextGeneration(entry.name(), catalog) - 1;
    return new Entry.Vacated(entry.name(), generation, !standIn);
  }

  public static int nextGeneration(ObjectName name, Catalog catalog) {
    return catalog.entry(name) instanceof Entry.Vacated vacated ? vacated.generation() + 1 : 1;
  }
}
