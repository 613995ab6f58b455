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
import dev.sherd.internal.ddl.table.Identities;
import dev.sherd.internal.ddl.table.TableDefinition;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * The schema changes by which a table goes over to the layout that {@link LayoutChange} has
 * prepared.
 */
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

  /** Whether the table had no stand-in. */
  public boolean adopts() {
    return !goal.standIn().isEmpty();
  }

  /** The first physical name of such a table. */
  static Table lifted(Table target) {
    return target.withName(target.name(), target.generation() - LayoutChange.GENERATIONS + 1);
  }

  private ObjectName spare(String purpose) {
    return name.sibling(PhysicalNames.of("sherd_" + purpose, move.id(), null));
  }

  /**
   * Gives a SINGLE table a physical name, since only a name can fence it. It takes no writes yet.
   */
  public SchemaChange addStandIn() throws SQLException {
    Table listed = context.catalog().table(name);
    Table source =
        MovedKeys.withNativeKeys(listed != null ? listed : context.describe(name), context);
    long others = 0;
    for (Table child : MovedKeys.children(source, context)) {
      // No version will reach such an id.
      change.put(child.id() == 0 ? child.withId(change.version() + (++others << 40)) : child);
    }
    Table lifted =
        source
            .withName(name, lifted(target).generation())
            .withId(source.id() == 0 ? change.version() : source.id());
    change.rename(source, lifted);
    change.put(Moves.moved(Moves.watched(lifted, target.moveState().key()), change.version()));
    TableFacts facts = context.facts(name);
    String physical = lifted.base().quoted(syntax);
    change.addOnFirst(TableFacts.on(physical, facts.acceptKeys()));
    // The real stand-in must wait until the table has given up the names of its indexes.
    String spare = spare("new").quoted(syntax);
    addStandIn(
        context.has(Dialect.Trait.DYNAMIC_TYPES)
            ? new TableDefinition(name, context).create(spare, target, false)
            : "CREATE TABLE "
                + spare
                + (context.has(Dialect.Trait.INLINE_INDEXES)
                    ? " LIKE " + physical
                    : " (LIKE " + physical + ")"),
        facts);
    change.fenceWatchers();
    return change.to(move.in(Move.Phase.LIFTED));
  }

  /** It gets its name last, so that it never takes a row. */
  private void addStandIn(String create, TableFacts facts) {
    ObjectName spare = spare("new");
    String drop = "DROP TABLE IF EXISTS " + spare.quoted(syntax);
    change.addOnFirst(List.of(drop, create));
    change.addOnFirst(context.guard(spare));
    change.addOnFirst(TableFacts.on(spare.quoted(syntax), facts.grants()));
    change.addOnFirst(TableFacts.on(spare.quoted(syntax), facts.comments()));
    change.addOnFirst(List.of(change.renaming(spare, name), drop));
  }

  /** From now on every write is logged, and Sherd fills the keys that it is to fill afterwards. */
  public SchemaChange start() throws SQLException {
    Table source = change.table(name);
    Table keyed = source;
    Table next = target;
    for (Column wanted : target.columns()) {
      Column column = source.column(wanted.name());
      Column.Identity identity = wanted.identity();
      if (identity != null && !identity.equals(column.identity())) {
        wanted = wanted.withIdentity(Identities.seeded(source, column, identity, context));
      }
      keyed = keyed.withColumn(wanted);
      next = next.withColumn(wanted);
    }
    change.put(Moves.watched(keyed, target.moveState().key()));
    if (!adopts()) {
      change.fence(name);
      change.fenceWatchers();
    }
    return change.to(move.in(Move.Phase.COPYING).towards(new Move.NewLayout(next, goal.standIn())));
  }

  public SchemaChange freeze() {
    change.fence(name);
    return change.to(move.in(Move.Phase.FROZEN));
  }

  /** Whether a table that no name fences is to gain a key which Sherd enforces. */
  public boolean involvesSingleTables() throws SQLException {
    List<Table> tables = MovedKeys.decide(change.table(name), target, context);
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
    List<Table> tables = MovedKeys.decide(source, withWindow(source), context);
    Table moved =
        tables.get(0).withMoveState(new Table.MoveState(change.version(), false, List.of()));
    List<Table> children = tables.subList(1, tables.size());
    change.rename(source, old);
    change.put(moved);
    children.forEach(change::put);
    children.forEach(child -> change.fence(child.name()));
    change.fenceWatchers();
    change.addOnFirst(facts.detach());
    String cascade = context.has(Dialect.Trait.SCHEMAS) ? " CASCADE" : "";
    MovedKeys keys = new MovedKeys(change, context);
    for (Table child : children) {
      keys.rekey(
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
            old, "DROP TABLE IF EXISTS " + Step.physicalName(old, syntax) + cascade));
    keys.rekey(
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
    return change.to((Move) null);
  }

  /** What the new lifecycle does not keep is hidden from the first moment. */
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
      Table source, Table moved, List<Table> children, TableFacts facts, MovedKeys keys)
      throws SQLException {
    String quoted = name.quoted(syntax);
    TableDefinition definition = new TableDefinition(name, goal.standIn(), context);
    List<String> clauses =
        moved.foreignKeys().stream().map(key -> keys.clause(key, moved, false, null)).toList();
    boolean inText = context.has(Dialect.Trait.DYNAMIC_TYPES);
    String create = definition.create(spare("new").quoted(syntax), moved, false);
    change.add(
        Step.onFirst(
            "DROP TABLE IF EXISTS "
                + quoted
                + (context.has(Dialect.Trait.SCHEMAS) ? " CASCADE" : "")));
    addStandIn(
        inText
            ? new TableDefinition(name, List.of(create), context).rekeyed(name, clauses)
            : create,
        facts);
    change.addOnFirst(definition.indexes(quoted, syntax::quoteName));
    change.addOnFirst(
        inText
            ? List.of()
            : clauses.stream().map(clause -> "ALTER TABLE " + quoted + " ADD " + clause).toList());
    for (Table child : children) {
      if (child.hasStandIn()) {
        keys.rekey(
            child.name(),
            child.name(),
            child,
            source.base(),
            child.foreignKeys().stream().filter(key -> key.parent().equals(name)).toList(),
            false);
      }
    }
  }

  /** Takes writes again, and gives a table that was lifted its name back. */
  public SchemaChange abandon() throws SQLException {
    Table source = change.find(name);
    if (adopts() && source != null && source.hasStandIn()) {
      // Nothing is dropped here, since these steps may be repeated once the rows have the name.
      change.addOnFirst(
          List.of(change.renaming(name, spare("old")), change.renaming(source.base(), name)));
      change.add(Step.onOthers("DROP TABLE IF EXISTS " + source.base().quoted(syntax)));
      change.put(source.withName(name, 0));
    }
    Moves.stopWatching(change, context.catalog());
    return change.to(move.in(Move.Phase.ABANDONED));
  }

  public SchemaChange cleanUp() {
    drops().forEach(change::add);
    change.add(Moves.dropOwner(move));
    return change.to((Move) null);
  }

  /** Of all that {@link LayoutChange} has made. */
  List<Step> drops() {
    List<Step> steps =
        new ArrayList<>(
            List.of(
                Step.onEachPhysical(
                    target, "DROP TABLE IF EXISTS " + Step.physicalName(target, syntax)),
                Moves.drop(move.log(target), context)));
    target.globalIndexes().forEach(index -> steps.add(GlobalIndexes.drop(target, index, syntax)));
    context.forgetPartitions(target, null).forEach(sql -> steps.add(Step.everywhere(sql)));
    if (adopts()) {
      steps.add(Moves.drop(spare("old"), context));
      steps.add(Step.onOthers("DROP TABLE IF EXISTS " + lifted(target).base().quoted(syntax)));
      steps.add(Step.onOthers("DROP TABLE IF EXISTS " + name.quoted(syntax)));
    }
    return steps;
  }
}
