package dev.sherd.internal.ddl.constraint;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.parse.Constraint;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** What a change of a table means for the foreign keys that Sherd records. */
public final class ForeignKeys {
  private ForeignKeys() {}

  /**
   * The key with its columns spelled as the table stores them, once the table has been described.
   */
  public static ForeignKey withStoredNames(ForeignKey key, Table table, DdlContext context) {

    ForeignKey own = key.from(table.storedNames(key.columns(), context.syntax()));
    return key.parent().equals(table.name())
        ? own.to(
            table.name(),
            key.parentColumns().isEmpty()
                ? table.primaryKey()
                : table.storedNames(key.parentColumns(), context.syntax()))
        : own;
  }

  /** Makes a foreign key's REFERENCES name its parent's physical table. */
  public static void referToPhysicalParent(
      Constraint constraint, ForeignKey key, Table child, Edits edits, DdlContext context) {
    Table parent =
        key.parent().equals(child.name()) ? child : context.catalog().table(key.parent());
    if (parent != null && parent.hasStandIn()) {
      edits.replace(constraint.parentSpan(), parent.base().quoted(context.syntax()));
    }
  }

  /**
   * Indexes the foreign keys that Sherd enforces, as MySQL does for its own. Without an index, a
   * search for children would lock every row.
   */
  public static List<Step> supportingIndexes(
      Table table, Collection<ForeignKey> added, DdlContext context) {
    List<Step> steps = new ArrayList<>();
    Syntax syntax = context.syntax();
    for (ForeignKey key : added) {
      boolean served =
          table.indexes().stream()
              .anyMatch(
                  index ->
                      index.unique()
                          && Collections.indexOfSubList(index.columns(), key.columns()) == 0);
      if (key.bySherd() && !served && context.has(Dialect.Trait.FOREIGN_KEYS_NEED_INDEXES)) {
        String index =
            "CREATE INDEX sherd_fk_"
                + (context.catalog().version() + 1)
                + "_"
                + steps.size()
                + " ON ";
        String columns = " (" + syntax.quoteNames(key.columns()) + ")";
        steps.add(
            table.hasStandIn()
                ? Step.onEachPhysical(table, index + Step.physicalName(table, syntax) + columns)
                : Step.onFirst(index + table.name().quoted(syntax) + columns));
      }
    }
    return steps;
  }

  /** A table's keys after some of its columns were renamed or dropped. */
  public static List<ForeignKey> afterColumnChanges(
      Table table, Table described, UnaryOperator<String> rename) {
    Set<String> columns =
        described.columns().stream().map(Column::name).collect(Collectors.toSet());
    return table.foreignKeys().stream()
        .map(
            key ->
                withRenamedParentColumns(
                    key.from(key.columns().stream().map(rename).toList()), table, rename))
        .filter(key -> columns.containsAll(key.columns()))
        .toList();
  }

  private static ForeignKey withRenamedParentColumns(
      ForeignKey key, Table parent, UnaryOperator<String> rename) {
    return key.parent().equals(parent.name())
        ? key.to(key.parent(), key.parentColumns().stream().map(rename).toList())
        : key;
  }

  /**
   * The child tables whose foreign keys must follow renamed columns. Refuses to drop a unique key
   * that a child refers to.
   */
  public static List<Entry> changedChildren(
      Table altered, Map<String, String> renamed, DdlContext context) throws SQLException {
    UnaryOperator<String> rename = name -> renamed.getOrDefault(name, name);
    Set<Entry> children = new LinkedHashSet<>();
    for (WriteDependencies.Referrer referrer :
        context.catalog().writeDependencies().referrers(altered.name())) {
      Table child = referrer.child();
      Set<String> target =
          referrer.key().parentColumns().stream().map(rename).collect(Collectors.toSet());
      boolean other = !child.name().equals(altered.name());
      if (other
          && referrer.key().bySherd()
          && altered.indexes().stream()
              .noneMatch(key -> key.unique() && target.equals(Set.copyOf(key.columns())))) {
        throw childRefusal(child, altered);
      }
      List<ForeignKey> keys =
          child.foreignKeys().stream()
              .map(key -> withRenamedParentColumns(key, altered, rename))
              .toList();
      if (other && !keys.equals(child.foreignKeys())) {
        children.add(child.withKeys(child.indexes(), keys));
      }
    }
    return List.copyOf(children);
  }

  /**
   * Refuses to remove a parent's rows in bulk, since Sherd could not apply its children's foreign
   * keys.
   */
  public static void requireNoChild(Table parent, Collection<Table> goingToo, DdlContext context)
      throws SQLException {
    WriteDependencies dependencies = context.catalog().writeDependencies();
    for (WriteDependencies.Referrer referrer : dependencies.referrers(parent.name())) {
      // If dropping runs the backend's cascades, those may also reach a table that Sherd must
      // watch.
      boolean unseen =
          context.has(Dialect.Trait.EMPTIES_TABLES_BY_DELETE)
              ? dependencies.watchesDelete(referrer)
              : referrer.key().bySherd();
      if (unseen && !goingToo.contains(referrer.child())) {
        throw childRefusal(referrer.child(), parent);
      }
    }
  }

  private static SQLException childRefusal(Table child, Table parent) {
    return SqlState.REFUSED.error(
        "A foreign key of "
            + child.name()
            + " depends on what this would take from "
            + parent.name()
            + ", and a parent can have no LIFECYCLE. Drop that key first, or use DELETE.");
  }
}
