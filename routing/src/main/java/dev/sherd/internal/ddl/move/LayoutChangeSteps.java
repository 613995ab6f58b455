package dev.sherd.internal.ddl.move;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.ddl.constraint.GlobalIndexes;
import dev.sherd.internal.ddl.table.IdentityColumns;
import dev.sherd.internal.ddl.table.TableDefinition;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The schema changes that switch a table to the layout that {@link LayoutChange} has prepared. */
public final class LayoutChangeSteps {
  private final Move move;
  private final Move.NewLayout goal;
  private final Table target;
  private final ObjectName name;
  private final DdlContext context;
  private final Syntax syntax;
  private final MoveChange change;

  public LayoutChangeSteps(Move move, DdlContext context) {
    this.move = move;
    this.goal = (Move.NewLayout) move.goal();
    this.target = goal.target();
    this.name = target.name();
    this.context = context;
    this.syntax = context.syntax();
    this.change = new MoveChange(context);
  }

  /**
   * Whether the table was stored under its own name on shard 0, and so must first get a stand-in.
   */
  public boolean adopts() {
    return !goal.standIn().isEmpty();
  }

  /** The table under the first physical name that {@link #addStandIn} gives it. */
  static Table firstPhysical(Table target) {
    return target.withName(target.name(), target.generation() - LayoutChange.GENERATIONS + 1);
  }

  private ObjectName temporaryName(String purpose) {
    return name.sibling(PhysicalNames.of("sherd_" + purpose, move.id(), null));
  }

  /**
   * Renames a SINGLE table to a physical name and puts a stand-in in its place, because stale
   * writers can only be stopped by renaming. Writes are refused until {@link #start}.
   */
  public SchemaChange addStandIn() throws SQLException {

    Table source = MovedForeignKeys.withNativeKeys(context.table(name), context);
    long others = 0;
    for (Table child : MovedForeignKeys.children(source, context)) {
      // An unlisted child needs an id that no later catalog version will take.
      change.put(child.id() == 0 ? child.withId(change.version() + (++others << 40)) : child);
    }
    Table renamed =
        source
            .withName(name, firstPhysical(target).generation())
            .withId(source.id() == 0 ? change.version() : source.id());
    AttachedCode code = new AttachedCode(name, context);
    code.detach().forEach(sql -> change.addBeforeRenames(Step.onFirst(sql)));
    change.rename(source, renamed);
    code.entries(
            Moves.withMovedAt(Moves.withWatch(renamed, target.moveState().key()), change.version()))
        .forEach(change::put);
    TableFacts facts = context.facts(name);
    // A write that names one of the backend's own partitions would pass Sherd by.
    for (ObjectName partition : facts.partitions()) {
      change.add(
          Step.onFirst(
              change.renameStatement(
                  partition, partition.sibling(partition.name() + partitionSuffix()))));
    }
    String physical = renamed.base().quoted(syntax);
    change.addOnFirst(TableFacts.on(physical, facts.acceptKeys()));
    // This stand-in is temporary. The final one needs the index names, which the old table still
    // holds.
    String temporary = temporaryName("new").quoted(syntax);
    // MySQL cannot copy the partitions that it has put in its shared tablespace.
    String like =
        context.definition(name).get(0).contains(" TABLESPACE = `")
            ? "CREATE TABLE " + temporary + " AS SELECT * FROM " + physical + " WHERE 1 = 0"
            : context.ddl().createLike(temporary, physical);
    addStandIn(
        like != null ? like : new TableDefinition(name, context).create(temporary, target, false),
        facts);
    if (code.hasBoundViews() && !source.primaryKey().isEmpty()) {
      // A view may group by the key, and select the other columns.
      change.add(
          Step.onFirst(
              "ALTER TABLE %s ADD CONSTRAINT %s PRIMARY KEY (%s)"
                  .formatted(
                      name.quoted(syntax),
                      syntax.quoteName(temporaryName("key").name()),
                      syntax.quoteNames(source.primaryKey()))));
    }
    change.addOnFirst(code.dropTriggers(renamed.base()));
    change.addOnFirst(code.attach());
    change.fenceDependentTables();
    return change.build(move.in(Move.Phase.LIFTED));
  }

  private String partitionSuffix() {
    return "__g" + move.id();
  }

  /**
   * The stand-in is made under another name and renamed once it is guarded, so that it never takes
   * a row.
   */
  private void addStandIn(String create, TableFacts facts) {
    ObjectName temporary = temporaryName("new");
    String drop = "DROP TABLE IF EXISTS " + temporary.quoted(syntax);
    change.addOnFirst(List.of(drop, create));
    change.addOnFirst(context.guard(temporary));
    change.addOnFirst(TableFacts.on(temporary.quoted(syntax), facts.rowSecurity()));
    change.addOnFirst(TableFacts.on(temporary.quoted(syntax), facts.grants()));
    change.addOnFirst(TableFacts.on(temporary.quoted(syntax), facts.comments()));
    change.addOnFirst(List.of(change.renameStatement(temporary, name), drop));
  }

  /**
   * Starts logging every write, and has Sherd generate the keys that it will generate after the
   * move.
   */
  public SchemaChange start() throws SQLException {
    Table source = change.table(name);
    Table keyed = source;
    Table next = target;
    for (Column wanted : target.columns()) {
      Column column = source.column(wanted.name());
      Column.Identity identity = wanted.identity();
      if (identity != null && !identity.equals(column.identity())) {
        wanted =
            wanted.withIdentity(
                IdentityColumns.afterExistingKeys(source, column, identity, context));
      }
      keyed = keyed.withColumn(wanted);
      next = next.withColumn(wanted);
    }
    change.put(Moves.withWatch(keyed, target.moveState().key()));
    if (!adopts()) {
      change.fence(name);
      change.fenceDependentTables();
    }
    return change.build(
        move.in(Move.Phase.COPYING).towards(new Move.NewLayout(next, goal.standIn())));
  }

  public SchemaChange freeze() {
    change.fence(name);
    return change.build(move.in(Move.Phase.FROZEN));
  }

  /**
   * Whether the move may give a Sherd-enforced foreign key to a table with no stand-in, whose stale
   * writers a rename cannot stop.
   */
  public boolean involvesSingleTables() throws SQLException {
    List<Table> tables = MovedForeignKeys.assignEnforcers(change.table(name), target, context);
    return tables.stream().anyMatch(table -> !table.hasStandIn())
        || tables.get(0).foreignKeys().stream()
            .map(key -> change.find(key.parent()))
            .anyMatch(parent -> parent == null || !parent.hasStandIn());
  }

  /** Puts the new tables in the place of the old ones, and drops those. */
  public SchemaChange finish() throws SQLException {
    Table source = change.table(name);
    Table old = source.withName(name.sibling("sherd_old"), (int) move.id());
    TableFacts facts = context.facts(source.base());
    List<Table> tables = MovedForeignKeys.assignEnforcers(source, withWindow(source), context);
    Table moved =
        tables
            .get(0)
            .withMoveState(new Table.MoveState(change.version(), false, List.of()))
            .withTriggers(source.triggers())
            .withSecurity(source.security());
    List<Table> children = tables.subList(1, tables.size());
    change.rename(source, old);
    change.put(moved);
    children.forEach(change::put);
    children.forEach(child -> change.fence(child.name()));
    change.fenceDependentTables();
    change.addOnFirst(facts.detach());

    MovedForeignKeys keys = new MovedForeignKeys(change, context);
    for (Table child : children) {
      keys.replaceKeys(
          child.base(),
          change.table(child.name()).base(),
          child,
          source.base(),
          child.foreignKeys().stream()
              .filter(key -> key.byBackend() && key.parent().equals(name))
              .toList(),
          true);
    }
    change.add(
        Step.onEachPhysical(
            old,
            "DROP TABLE IF EXISTS " + Step.physicalName(old, syntax) + context.ddl().cascade()));
    keys.replaceKeys(
        moved.base(),
        moved.base(),
        moved,
        source.base(),
        moved.foreignKeys().stream().filter(ForeignKey::byBackend).toList(),
        true);
    if (adopts()) {
      replaceStandIn(source, moved, children, facts, keys);
    }
    source.globalIndexes().forEach(index -> change.add(GlobalIndexes.drop(source, index, syntax)));
    context.forgetPartitions(source, null).forEach(sql -> change.add(Step.everywhere(sql)));
    change.add(Moves.drop(move.log(source), context));
    change.add(Moves.dropOwner(move));
    return change.build((Move) null);
  }

  /** The target with its lifecycle's edge set, so that partitions outside the window never show. */
  private Table withWindow(Table source) throws SQLException {
    Partitioning partitioning = target.partitioning();
    if (partitioning == null) {
      return target;
    }
    Lifecycle lifecycle = partitioning.lifecycle();
    PartitionId edge =
        Lifecycle.higher(
            LayoutChange.partitionsAlike(source, target) ? context.edge(source) : null,
            lifecycle == null
                ? null
                : lifecycle.edgeFor(context.partitions(target, true), context.today()));
    return target.withLayout(
        target.distribution(), partitioning.withLifecycle(partitioning.keep(), edge));
  }

  private void replaceStandIn(
      Table source, Table moved, List<Table> children, TableFacts facts, MovedForeignKeys keys)
      throws SQLException {
    String quoted = name.quoted(syntax);
    TableDefinition definition = new TableDefinition(name, goal.standIn(), context);
    List<String> clauses =
        moved.foreignKeys().stream().map(key -> keys.clause(key, moved, false, null)).toList();
    boolean inText = context.ddl().definitionEditor() != null;
    String create = definition.create(temporaryName("new").quoted(syntax), moved, false);
    AttachedCode code = new AttachedCode(name, context);
    code.detach().forEach(sql -> change.addBeforeRenames(Step.onFirst(sql)));
    ObjectName former = code.hasBoundViews() ? temporaryName("old") : name;
    String drop = "DROP TABLE IF EXISTS " + former.quoted(syntax) + context.ddl().cascade();
    change.add(Step.onFirst(code.hasBoundViews() ? change.renameStatement(name, former) : drop));
    addStandIn(
        inText
            ? new TableDefinition(name, List.of(create), context).withForeignKeys(name, clauses)
            : create,
        facts);
    change.addOnFirst(definition.indexes(quoted, syntax::quoteName));
    change.addOnFirst(
        inText
            ? List.of()
            : clauses.stream().map(clause -> "ALTER TABLE " + quoted + " ADD " + clause).toList());
    change.addOnFirst(code.attach());
    change.addOnFirst(code.hasBoundViews() ? List.of(drop) : List.of());
    for (Table child : children) {
      if (child.hasStandIn()) {
        keys.replaceKeys(
            child.name(),
            child.name(),
            child,
            source.base(),
            child.foreignKeys().stream().filter(key -> key.parent().equals(name)).toList(),
            false);
      }
    }
  }

  /** Allows writes again, and reverses {@link #addStandIn}. */
  public SchemaChange abandon() throws SQLException {
    Table source = change.find(name);
    if (adopts() && source != null && source.hasStandIn()) {
      // The stand-in is renamed and not dropped. These steps may be repeated after a crash, when
      // that name holds the real rows.
      AttachedCode code = new AttachedCode(name, context);
      change.addOnFirst(code.detach());
      change.addOnFirst(
          List.of(
              change.renameStatement(name, temporaryName("old")),
              change.renameStatement(source.base(), name)));
      for (ObjectName partition : context.facts(source.base()).partitions()) {
        change.add(
            Step.onFirst(
                change.renameStatement(
                    partition,
                    partition.sibling(partition.name().replace(partitionSuffix(), "")))));
      }
      change.addOnFirst(code.dropTriggers(temporaryName("old")));
      change.addOnFirst(code.attach());
      change.add(Step.onOthers("DROP TABLE IF EXISTS " + source.base().quoted(syntax)));
      change.put(source.withName(name, 0).withTriggers(List.of()).withSecurity(null));
    }
    Moves.stopWatching(change, context.catalog());
    return change.build(move.in(Move.Phase.ABANDONED));
  }

  public SchemaChange cleanUp() {
    dropSteps().forEach(change::add);
    change.add(Moves.dropOwner(move));
    return change.build((Move) null);
  }

  /** The steps that drop everything that {@link LayoutChange#begin} created. */
  List<Step> dropSteps() {
    List<Step> steps =
        new ArrayList<>(
            List.of(
                Step.onEachPhysical(
                    target, "DROP TABLE IF EXISTS " + Step.physicalName(target, syntax)),
                Moves.drop(move.log(target), context)));
    target.globalIndexes().forEach(index -> steps.add(GlobalIndexes.drop(target, index, syntax)));
    context.forgetPartitions(target, null).forEach(sql -> steps.add(Step.everywhere(sql)));
    if (adopts()) {
      steps.add(Moves.drop(temporaryName("old"), context));
      steps.add(
          Step.onOthers("DROP TABLE IF EXISTS " + firstPhysical(target).base().quoted(syntax)));
      steps.add(Step.onOthers("DROP TABLE IF EXISTS " + name.quoted(syntax)));
    }
    return steps;
  }
}
