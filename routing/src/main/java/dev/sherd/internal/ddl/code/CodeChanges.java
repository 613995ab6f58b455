package dev.sherd.internal.ddl.code;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Adds to a schema change what it does to triggers, policies and routines, as shard 0 shows after
 * the trial.
 */
public final class CodeChanges {
  private CodeChanges() {}

  public static SchemaChange.Effects follow(
      Tokens ddl, SchemaChange.Effects effects, DdlContext context) throws SQLException {
    Catalog before = context.catalog();
    List<Entry> entries = new ArrayList<>(effects.entries());
    Catalog after = before.with(entries);
    after = replace(entries, Triggers.changed(ddl, after, context), before, after);
    after = replace(entries, Policies.changed(ddl, after, context), before, after);
    after = replace(entries, KeyedParts.changed(after, context), before, after);
    boolean listsRoutines = after.entries().stream().anyMatch(Entry.Routines.class::isInstance);
    if (listsRoutines
        || ddl.words(ddl.all()).matches(".* (FUNCTION|PROCEDURE) .*")
        || entries.stream().anyMatch(entry -> isNewlyWatched(entry, before))) {
      entries.addAll(Routines.changed(after, context));
    }
    return effects.with(List.of(), List.of(), entries);
  }

  /** Returns the catalog with the entries, which is {@code after} still if none has changed. */
  private static Catalog replace(
      List<Entry> entries, List<Table> changed, Catalog before, Catalog after) {
    for (Table table : changed) {
      entries.removeIf(entry -> entry.name().equals(table.name()));
      entries.add(table);
    }
    return changed.isEmpty() ? after : before.with(entries);
  }

  private static boolean isNewlyWatched(Entry entry, Catalog before) {
    return !(entry instanceof Entry.Vacated)
        && (!before.lists(entry.name().name())
            || (entry instanceof Table table
                && table.foreignKeys().stream().anyMatch(ForeignKey::bySherd)));
  }
}
