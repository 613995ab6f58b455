package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.constraint.ConstraintCheck;
import dev.sherd.internal.dialect.DdlDialect;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The tables whose foreign keys name a table that is only now created, or renamed to that name. A
 * dump creates a child before its parent, and a rebuild drops a parent and makes it anew.
 */
final class WaitingChildren {
  /** They must run before any table is renamed. */
  final List<Step> steps = new ArrayList<>();

  /** The changed children, by the names that the catalog has for them now. */
  final Map<ObjectName, Table> tables = new LinkedHashMap<>();

  private final Table parent;
  private final DdlContext context;
  private final Entry.@Nullable Vacated former;

  /** Call it after the trial. */
  WaitingChildren(Table parent, DdlContext context) throws SQLException {
    this.parent = parent;
    this.context = context;
    this.former =
        context.catalog().entry(parent.name()) instanceof Entry.Vacated gone ? gone : null;
    for (WriteDependencies.Referrer referrer :
        context.catalog().writeDependencies().referrers(parent.name())) {
      adopt(tables.getOrDefault(referrer.child().name(), referrer.child()), referrer.key());
    }
    requireNoUnlistedChild();
  }

  private void adopt(Table child, ForeignKey old) throws SQLException {
    boolean allOnFirstShard =
        !child.hasStandIn() && !parent.hasStandIn() && (former == null || former.passedThrough());
    if (old.byBackend() ? allOnFirstShard : !old.bySherd()) {
      return;
    }
    if (old.byBackend() && !tables.containsKey(child.name())) {
      release(child);
    }
    Table described = child.id() == parent.id() ? parent : child;
    ForeignKey key = new ConstraintCheck(context).withLateParent(described, old, parent);
    List<ForeignKey> keys =
        child.foreignKeys().stream().map(each -> each.equals(old) ? key : each).toList();
    tables.put(child.name(), child.withKeys(child.indexes(), keys));
  }

  /** Drops the backend's own keys, which name a physical table that is gone, or a stand-in. */
  private void release(Table child) throws SQLException {
    Syntax syntax = context.syntax();
    ObjectName gone =
        former == null || former.passedThrough()
            ? parent.name()
            : parent
                .name()
                .sibling(PhysicalNames.of(parent.name().name(), former.generation(), null));
    // A table with such a key has no partitions.
    Function<String, Step> step =
        child.hasStandIn() ? sql -> Step.onEachPhysical(child, sql) : Step::onFirst;
    TableDefinition definition = new TableDefinition(child.base(), context);
    DdlDialect.DefinitionEditor editor = context.ddl().definitionEditor();
    if (editor != null) {
      editor.replace(child.base().name(), definition.withForeignKeys(gone, List.of())).stream()
          .map(step)
          .forEach(steps::add);
      return;
    }
    for (ForeignKey key : definition.foreignKeys(child)) {
      if (key.parent().key(syntax).equals(gone.key(syntax))) {
        steps.add(
            step.apply(
                "ALTER TABLE "
                    + child.base().quoted(syntax)
                    + " "
                    + context.ddl().dropForeignKey(syntax.quoteName(key.name()))));
      }
    }
  }

  /** Such a table's key would refer to the empty stand-in. */
  private void requireNoUnlistedChild() throws SQLException {
    if (former == null || !former.passedThrough() || !parent.hasStandIn() || !context.strict()) {
      return;
    }
    for (ObjectName child : context.facts(parent.name()).children()) {
      if (!child.equals(parent.name())
          && !Catalog.isInternalName(child.name())
          && !tables.containsKey(child)
          && !(context.catalog().entry(child) instanceof Table listed && listed.hasStandIn())) {
        throw SqlState.REFUSED.error(
            "A foreign key of "
                + child
                + " refers to "
                + parent.name()
                + ", and would see only its empty stand-in. Create the table DISTRIBUTED BY SINGLE, and distribute it afterwards.");
      }
    }
  }
}
