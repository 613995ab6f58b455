package dev.sherd.internal.ddl.change;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.keygen.BitReversed;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Stops a JVM with a stale catalog from writing without maintaining a new global index or foreign
 * key, or with other triggers or policies. The physical tables are renamed to the next generation,
 * so that JVM gets a missing-table error and reloads the catalog. The rename also waits for writes
 * that have already begun.
 */
public final class WriteFence {
  private WriteFence() {}

  /** Adds the renames for each table whose writers have more to maintain after these effects. */
  public static SchemaChange.Effects add(SchemaChange.Effects effects, DdlContext context) {
    Catalog before = context.catalog();
    Catalog after = before.with(effects.entries());
    List<Step> steps = new ArrayList<>();
    List<Step> undo = new ArrayList<>();
    List<Entry> entries = new ArrayList<>(effects.entries());
    for (Table table : after.tables()) {
      Table old = before.table(table.name());
      // Most changes leave most tables alone, and those gain only from a child's foreign key.
      boolean untouched =
          table.equals(old) && after.writeDependencies().referrers(table.name()).isEmpty();
      if (old != null
          && !untouched
          && table.hasStandIn()
          && gainsDependencies(old, table, before, after)) {
        Table next = table.withName(table.name(), table.generation() + 1);
        steps.add(rename(table, next, context.syntax()));
        undo.add(rename(next, table, context.syntax()));
        entries.remove(table);
        entries.add(next);
      }
    }

    return effects.with(steps, undo, entries);
  }

  public static boolean gainsDependencies(Table old, Table table, Catalog before, Catalog after) {
    return after.writeDependencies().count(table) > before.writeDependencies().count(old)
        || table.globalIndexes().stream()
            .anyMatch(
                index ->
                    old.globalIndexes().stream()
                        .noneMatch(each -> each.storage().equals(index.storage())))
        || !newKeys(old, table).isEmpty()
        || !old.triggers().equals(table.triggers())
        || !Objects.equals(old.security(), table.security())
        || bitReversedColumns(table) > bitReversedColumns(old);
  }

  private static long bitReversedColumns(Table table) {
    return table.columns().stream()
        .map(Column::identity)
        .filter(identity -> identity != null && identity.sequence().order() instanceof BitReversed)
        .count();
  }

  /**
   * The foreign keys that Sherd enforces now and did not before. A renamed column does not make a
   * key new.
   */
  public static List<ForeignKey> newKeys(Table old, Table table) {
    return table.foreignKeys().stream()
        .filter(ForeignKey::bySherd)
        .filter(key -> old.foreignKeys().stream().noneMatch(each -> isSame(each, key, table)))
        .toList();
  }

  private static boolean isSame(ForeignKey old, ForeignKey key, Table table) {
    boolean renamed =
        old.columns().stream()
            .anyMatch(
                name -> table.columns().stream().noneMatch(column -> column.name().equals(name)));
    return old.name().equals(key.name())
        && old.bySherd()
        && (renamed || old.columns().equals(key.columns()));
  }

  public static Step rename(Table from, Table to, Syntax syntax) {
    return Step.onEachPhysical(
        from,
        "ALTER TABLE "
            + Step.physicalName(from, syntax)
            + " RENAME TO "
            + Step.physicalName(to.name().name(), to.generation()));
  }

  /**
   * Whether a table with no stand-in gained a foreign key. It cannot be renamed to stop stale
   * writers, so the caller must wait until every JVM's cached catalog has expired.
   */
  public static boolean needsLeaseToEnd(Catalog before, Catalog after) {
    return after.writeDependencies().watchedParents().stream()
            .filter(
                name -> Optional.ofNullable(after.table(name)).filter(Table::hasStandIn).isEmpty())
            .anyMatch(
                name ->
                    after.writeDependencies().watchedReferrers(name).size()
                        > before.writeDependencies().watchedReferrers(name).size())
        || after.tables().stream()
            .anyMatch(
                table ->
                    !table.hasStandIn()
                        && table.foreignKeys().stream().anyMatch(ForeignKey::bySherd)
                        && !table.equals(before.table(table.name())));
  }
}
