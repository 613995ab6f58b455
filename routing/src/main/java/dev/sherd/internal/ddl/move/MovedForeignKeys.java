package dev.sherd.internal.ddl.move;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.constraint.ConstraintCheck;
import dev.sherd.internal.ddl.table.ShowCreate;
import dev.sherd.internal.ddl.table.TableDefinition;
import dev.sherd.internal.dialect.ConstraintKind;
import dev.sherd.internal.dialect.DdlDialect;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The foreign keys from and to a table whose layout changes. */
final class MovedForeignKeys {
  private final MoveChange change;
  private final DdlContext context;
  private final Syntax syntax;

  MovedForeignKeys(MoveChange change, DdlContext context) {
    this.change = change;
    this.context = context;
    this.syntax = context.syntax();
  }

  /**
   * The table with its foreign keys read from the backend, since the catalog may not list those of
   * a table with no stand-in.
   */
  static Table withNativeKeys(Table table, DdlContext context) throws SQLException {
    if (table.hasStandIn()) {
      return table;
    }
    List<ForeignKey> keys =
        new ArrayList<>(table.foreignKeys().stream().filter(key -> !key.byBackend()).toList());
    for (ForeignKey key : new TableDefinition(table.name(), context).foreignKeys(table)) {
      keys.add(
          key.to(
              context.catalog().tables().stream()
                  .filter(parent -> parent.base().equals(key.parent()))
                  .map(Table::name)
                  .findFirst()
                  .orElse(key.parent()),
              key.parentColumns()));
    }
    return table.withKeys(table.indexes(), keys);
  }

  /** The other tables that refer to one, listed or not. */
  static List<Table> children(Table parent, DdlContext context) throws SQLException {
    Set<ObjectName> names = new LinkedHashSet<>();
    context
        .catalog()
        .writeDependencies()
        .referrers(parent.name())
        .forEach(referrer -> names.add(referrer.child().name()));
    if (!parent.hasStandIn()) {
      names.addAll(context.facts(parent.name()).children());
    }
    List<Table> children = new ArrayList<>();
    for (ObjectName name : names) {

      if (!name.key(context.syntax()).equals(parent.name().key(context.syntax()))
          && !Catalog.isInternalName(name.name())) {
        children.add(withNativeKeys(context.table(name), context));
      }
    }
    return children;
  }

  static boolean refersTo(ForeignKey key, Table parent, Syntax syntax) {
    return key.parent().key(syntax).equals(parent.name().key(syntax));
  }

  /**
   * The table and then its children, with each foreign key's enforcer under the new layout. Refuses
   * a key that could no longer be enforced.
   */
  static List<Table> assignEnforcers(Table source, Table target, DdlContext context)
      throws SQLException {
    ConstraintCheck check = new ConstraintCheck(context);
    List<Table> tables =
        new ArrayList<>(List.of(target.withKeys(target.indexes(), source.foreignKeys())));
    tables.addAll(children(source, context));
    for (int i = 0; i < tables.size(); i++) {
      Table child = tables.get(i);
      List<ForeignKey> keys = new ArrayList<>();
      for (ForeignKey key : child.foreignKeys()) {
        boolean toTarget = refersTo(key, target, context.syntax());
        if ((i > 0 && !toTarget) || key.enforcer() == ForeignKey.Enforcer.NOBODY) {
          keys.add(key);
          continue;
        }
        Table listed = toTarget ? target : context.catalog().table(key.parent());
        Table parent =
            listed != null ? listed : context.namespace().describer().describe(key.parent());
        if (i > 0 && new TableDefinition(child.name(), context).needsBackend()) {
          throw SqlState.REFUSED.error(
              child.name()
                  + " has a foreign key with MATCH FULL, which cannot follow the rows of "
                  + target.name()
                  + ". Declare it without.");
        }
        keys.add(
            check.withEnforcer(
                child, toTarget ? key.to(target.name(), key.parentColumns()) : key, parent, false));
      }
      tables.set(i, child.withKeys(child.indexes(), keys));
    }
    return tables;
  }

  /**
   * Replaces the foreign keys of one physical table or stand-in. The new ones are not validated,
   * since the rows already satisfy them.
   *
   * @param before its name now
   * @param after its name once the renames are done
   * @param gone the parent whose keys it loses
   * @param physical whether it holds the child's rows
   */
  void replaceKeys(
      ObjectName before,
      ObjectName after,
      Table child,
      ObjectName gone,
      List<ForeignKey> added,
      boolean physical)
      throws SQLException {
    Function<String, Step> step = physical && !child.single() ? Step::everywhere : Step::onFirst;
    TableDefinition definition = new TableDefinition(before, context);
    List<ForeignKey> dropped =
        definition.foreignKeys(child).stream()
            .filter(key -> key.parent().key(syntax).equals(gone.key(syntax)))
            .toList();
    DdlDialect ddl = context.ddl();
    DdlDialect.DefinitionEditor editor = ddl.definitionEditor();
    if (editor != null) {
      // The edit comes before the renames, which then update the names in the new text.
      String text =
          definition.withForeignKeys(
              gone,
              added.stream()
                  .map(key -> clause(key, child, physical, context.catalog().table(key.parent())))
                  .toList());
      if (!dropped.isEmpty() || !added.isEmpty()) {
        editor.replace(before.name(), text).stream().map(step).forEach(change::addBeforeRenames);
      }
      return;
    }
    String alter = "ALTER TABLE " + after.quoted(syntax);
    for (ForeignKey key : dropped) {
      String name = ddl.foreignKeyNameAfterRename(key.name(), before.name(), after.name());
      change.add(step.apply(alter + " " + ddl.dropForeignKey(syntax.quoteName(name))));
    }
    for (ForeignKey key : added) {
      change.add(
          step.apply(
              alter
                  + " ADD "
                  + clause(key, child, physical, change.find(key.parent()))
                  + (physical ? ddl.withoutValidation() : "")));
    }
  }

  /** The key's declaration in a physical table or a stand-in. */
  String clause(ForeignKey key, Table child, boolean physical, @Nullable Table parent) {
    Table moved = change.find(key.parent());
    // The new layout's tables were created under their final names, so a key can name them already.
    Table holder = parent != null && moved != null && moved.id() != parent.id() ? moved : parent;
    String name =
        physical
                && child.hasStandIn()
                && !key.name().isEmpty()
                && context.ddl().hasSchemaWideName(ConstraintKind.FOREIGN)
            ? PhysicalNames.of(key.name(), child.id(), null)
            : key.name();
    return ShowCreate.foreignKey(
        new ForeignKey(
            name,
            key.columns(),
            physical && holder != null ? holder.base() : key.parent(),
            key.parentColumns(),
            key.enforcer(),
            key.rules()),
        syntax);
  }
}
