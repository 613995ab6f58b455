package dev.sherd.internal.ddl.constraint;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.dialect.Dialect;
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

  /** A key that was read before its table was described, with the table's own spelling of names. */
  public static ForeignKey spelled(ForeignKey key, Table table, DdlContext context) {
    ConstraintCheck names = new ConstraintCheck(context);
    ForeignKey own = key.from(names.stored(table, key.columns()));
    return key.parent().equals(table.name())
        ? own.to(
            table.name(),
            key.parentColumns().isEmpty()
                ? table.primaryKey()
                : names.stored(table, key.parentColumns()))
        : own;
  }

  /**
   * MySQL indexes its own foreign keys. Without an index, a search for children would lock every
   * row.
   */
  public static List<Step> indexes(Table table, Collection<ForeignKey> added, DdlContext context) {
    List<Step> steps = new ArrayList<>();
    Syntax syntax = context.syntax();
    for (ForeignKey key : added) {
      boolean served =
          table.indexes().stream()
              .anyMatch(
                  index ->
                      index.unique()
                          && Collections.indexOfSubList(index.columns(), key.columns()) == 0);
      if (key.bySherd() && !served && context.has(Dialect.Trait.INLINE_INDEXES)) {
        String index =
            "CREATE INDEX sherd_fk_"
                + (context.namespace().catalog().version() + 1)
                + "_"
                + steps.size()
                + " ON ";
        String columns = " (" + syntax.quoteNames(key.columns()) + ")";
        steps.add(
            table.hasStandIn()
                ? Step.onEachPhysical(table, index + Step.physicalName(table, syntax) + columns)
                : new Step(
                    Step.Target.FIRST_SHARD, 0, index + table.name().quoted(syntax) + columns));
      }
    }
    return steps;
  }

  /** A table's keys after some of its columns were renamed or dropped. */
  public static List<ForeignKey> own(Table table, Table described, UnaryOperator<String> rename) {
    Set<String> columns =
        described.columns().stream().map(Column::name).collect(Collectors.toSet());
    return table.foreignKeys().stream()
        .map(key -> follow(key.from(key.columns().stream().map(rename).toList()), table, rename))
        .filter(key -> columns.containsAll(key.columns()))
        .toList();
  }

  private static ForeignKey follow(ForeignKey key, Table parent, UnaryOperator<String> rename) {
    return key.parent().equals(parent.name())
        ? key.to(key.parent(), key.parentColumns().stream().map(rename).toList())
        : key;
  }

  /**
   * The other tables whose keys change with a table's columns. Refuses to take a key's target away.
   */
  public static List<Entry> children(Table altered, Map<String, String> renamed, DdlContext context)
      throws SQLException {
    UnaryOperator<String> rename = name -> renamed.getOrDefault(name, name);
    Set<Entry> children = new LinkedHashSet<>();
    for (WriteDependencies.Referrer referrer :
        context.namespace().catalog().writeDependencies().referrers(altered.name())) {
      Table child = referrer.child();
      Set<String> target =
          referrer.key().parentColumns().stream().map(rename).collect(Collectors.toSet());
      boolean other = !child.name().equals(altered.name());
      if (other
          && referrer.key().bySherd()
          && altered.indexes().stream()
              .noneMatch(key -> key.unique() && target.equals(Set.copyOf(key.columns())))) {
        throw depends(child, altered);
      }
      List<ForeignKey> keys =
          child.foreignKeys().stream().map(key -> follow(key, altered, rename)).toList();
      if (other && !keys.equals(child.foreignKeys())) {
        children.add(child.withKeys(child.indexes(), keys));
      }
    }
    return List.copyOf(children);
  }

  /** Refuses what would take a parent's rows away unseen. */
  public static void requireNoChild(Table parent, Collection<Table> goingToo, DdlContext context)
      throws SQLException {
    WriteDependencies ties = context.namespace().catalog().writeDependencies();
    for (WriteDependencies.Referrer referrer : ties.referrers(parent.name())) {
      // SQLite empties a table that it drops, with all the cascades of that.
      boolean unseen =
          context.has(Dialect.Trait.DYNAMIC_TYPES)
              ? ties.watchesDelete(referrer)
              : referrer.key().bySherd();
      if (unseen && !goingToo.contains(referrer.child())) {
        throw depends(referrer.child(), parent);
      }
    }
  }

  private static SQLException depends(Table child, Table parent) {
    return SqlState.REFUSED.error(
        "A foreign key of "
            + child.name()
            + " depends on what this would take from "
            + parent.name()
            + ", and a parent can have no LIFECYCLE. Drop that key first, or use DELETE.");
  }
}
