package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.prune.IndexLookup;
import dev.sherd.internal.plan.prune.PointRoute;
import dev.sherd.internal.plan.prune.TableAccess;
import dev.sherd.internal.plan.text.PartitionTexts;
import dev.sherd.internal.plan.text.PartitionTexts.Text;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A statement that shards can run, with a slot for each partitioned table. Immutable. */
public final class ShardQuery {
  /** SQLite allows 500 terms in one compound SELECT. */
  private static final int MOST_ARMS = 400;

  private final Template template;
  private final List<TableAccess> slots;
  private final List<TableAccess> routing;
  private final List<String> fixedTables;
  private final int driving;
  private final BitSet separate;
  private final Mode mode;
  private final @Nullable PointRoute point;

  private final PartitionTexts byPartition = new PartitionTexts();

  /** How the driving table's partitions are read or written. */
  public enum Mode {
    /** Together, as a UNION ALL. */
    READ,
    /** In a statement each. */
    WRITE,
    /** In a statement each, and no other table may need a UNION ALL, which cannot be locked. */
    LOCK
  }

  /**
   * @param slots the partitioned tables, by slot
   * @param routing the tables whose filters choose the shards
   * @param fixedTables the physical names that are in the text already
   * @param driving the slot of the table whose rows every result row needs, or -1
   * @param separate the slots whose partitions must not be read as a UNION ALL
   */
  public ShardQuery(
      Template template,
      List<TableAccess> slots,
      List<TableAccess> routing,
      List<String> fixedTables,
      int driving,
      BitSet separate,
      Mode mode) {
    this.template = template;
    this.slots = slots;
    this.routing = routing;
    this.fixedTables = fixedTables;
    this.driving = driving;
    this.separate = separate;
    this.mode = mode;
    this.point = PointRoute.of(routing, slots);
  }

  public @Nullable PointRoute point() {
    return point;
  }

  /** Whether it is a query with a locking clause. */
  public boolean locks() {
    return mode == Mode.LOCK;
  }

  /** Whether it is a plain query of tables that every shard has whole. */
  public boolean readsAnyCopy() {
    return mode == Mode.READ
        && slots.isEmpty()
        && !routing.isEmpty()
        && routing.stream().allMatch(access -> access.table().broadcast());
  }

  public boolean hasSlots() {
    return !slots.isEmpty();
  }

  /** The one shard if the {@link PointRoute} finds it, and otherwise -1. */
  public int shardOnPoint(PlanContext context) throws SQLException {
    return point == null
        ? -1
        : point.shard(context.argument(point.keyArgument()), context.ring(), context.services());
  }

  /**
   * A reusable statement, if there is no slot. Its arguments are a live view of those that the
   * application has bound.
   */
  public ShardSql reading(PlanContext context, int shard) {
    return template.reading(context, shard, fixedTables);
  }

  /** The one statement, if the {@link PointRoute} finds it. */
  public @Nullable ShardSql onPoint(PlanContext context) throws SQLException {
    PlanServices services = context.services();
    int shard = shardOnPoint(context);
    if (point == null || shard < 0) {
      return null;
    }
    if (slots.isEmpty()) {
      return template.fill(shard, context, fixedTables);
    }
    long number =
        point.partition(
            context.argument(point.partitionArgument()),
            services.partitions(point.table(), shard),
            services.edge(point.table()));
    return number == Partitions.NO_NUMBER ? null : fill(shard, number, null, context);
  }

  /**
   * The cached text of a statement with one slot, for the partition with this number or text value.
   */
  public Text text(long number, @Nullable String value, Syntax syntax) {
    Text text = byPartition.get(number, value);
    if (text == null) {
      ObjectName name = slots.get(0).table().physical(new PartitionId(number, value));
      text =
          new Text(
              number,
              value,
              template.withSlot(name.quoted(syntax)),
              Stream.concat(fixedTables.stream(), Stream.of(name.name())).toList());
      byPartition.add(text);
    }
    return text;
  }

  /**
   * The statement for the shard where a colocated key says that its row lies, which may be wrong.
   * Null if there is no such key, or the shard is known for sure.
   */
  public @Nullable ShardSql onLikelyShard(PlanContext context) throws SQLException {
    for (int i = 0; i < routing.size() && point == null && slots.isEmpty(); i++) {
      IndexLookup lookup = routing.get(i).lookup();
      int shard = lookup == null ? -1 : lookup.likelyShard(context);
      if (shard >= 0) {
        return template.fill(shard, context, fixedTables);
      }
    }
    return null;
  }

  private ShardSql fill(int shard, long number, @Nullable String value, PlanContext context)
      throws SQLException {
    Text text = text(number, value, context.dialect().syntax());
    return text.sql().fill(shard, context, text.tables());
  }

  /** The shards that can hold matching rows; empty if any one shard will do. */
  public BitSet shards(PlanContext context) throws SQLException {
    BitSet shards = new BitSet(context.ring().nextShard());
    for (TableAccess access : routing) {
      access.addShards(shards, context);
    }
    return shards;
  }

  /** Whether one shard would need several statements, since their partitions must be kept apart. */
  public boolean separatesPartitions(BitSet shards, PlanContext context) throws SQLException {
    for (int slot = separate.nextSetBit(0); slot >= 0; slot = separate.nextSetBit(slot + 1)) {
      if (slots.get(slot).choose(context).on(firstOf(shards, context)).size() > 1) {
        return true;
      }
    }
    return false;
  }

  /** All who lock a broadcast row must meet at one copy. */
  private int firstOf(BitSet shards, PlanContext context) throws SQLException {
    return !shards.isEmpty() ? shards.nextSetBit(0) : locks() ? 0 : context.services().anyShard();
  }

  /**
   * The statements for the given shards, in their order. A shard with no partition of the driving
   * table gets none, but there is always at least one statement, so that a result has its columns.
   */
  public List<ShardSql> on(BitSet shards, PlanContext context) throws SQLException {
    int first = firstOf(shards, context);
    if (slots.isEmpty() && shards.nextSetBit(first + 1) < 0) {
      return List.of(template.fill(first, context, fixedTables));
    }
    List<TableAccess.Chooser> selections = new ArrayList<>();
    for (TableAccess access : slots) {
      selections.add(access.choose(context));
    }
    List<ShardSql> statements = new ArrayList<>();
    for (int shard = first; shard >= 0; shard = shards.nextSetBit(shard + 1)) {
      List<Collection<PartitionId>> chosen = choose(shard, selections);
      if (driving >= 0 && (mode != Mode.READ || separate.get(driving))) {
        for (PartitionId partition : chosen.get(driving)) {
          chosen.set(driving, List.of(partition));
          statements.add(fill(shard, chosen, context));
        }
      } else if (driving < 0 || !chosen.get(driving).isEmpty()) {
        statements.add(fill(shard, chosen, context));
      }
    }
    return statements.isEmpty()
        ? List.of(fill(first, choose(first, selections), context))
        : statements;
  }

  private static List<Collection<PartitionId>> choose(
      int shard, List<TableAccess.Chooser> selections) throws SQLException {
    List<Collection<PartitionId>> chosen = new ArrayList<>();
    for (TableAccess.Chooser selection : selections) {
      chosen.add(selection.on(shard));
    }
    return chosen;
  }

  private ShardSql fill(int shard, List<Collection<PartitionId>> chosen, PlanContext context)
      throws SQLException {
    if (chosen.size() == 1 && chosen.get(0).size() == 1) {
      PartitionId only = chosen.get(0).iterator().next();
      return fill(shard, only.number(), only.text(), context);
    }
    List<String> tables = new ArrayList<>(fixedTables);
    List<String> texts = new ArrayList<>();
    for (int slot = 0; slot < slots.size(); slot++) {
      Table table = slots.get(slot).table();
      List<String> names = new ArrayList<>();
      for (ObjectName name : physical(table, chosen.get(slot))) {
        tables.add(name.name());
        names.add(name.quoted(context.dialect().syntax()));
      }
      if (names.size() > 1 && mode == Mode.LOCK) {
        throw SqlState.REFUSED.error(
            "This locking read cannot lock rows in several partitions of "
                + table.name()
                + ". Filter on its partition column, or lock it in a statement of its own.");
      }
      if (names.size() > 1 && separate.get(slot)) {
        throw SqlState.REFUSED.error(
            "The columns of "
                + table.name()
                + " would lose their types if this statement read several of its partitions. Filter on its partition column.");
      }
      texts.add(union(names));
    }
    return template.fill(shard, context, tables, texts);
  }

  private static List<ObjectName> physical(Table table, Collection<PartitionId> partitions) {
    return partitions.isEmpty()
        ? List.of(table.base())
        : partitions.stream().map(table::physical).toList();
  }

  private static String union(List<String> sources) {
    if (sources.size() == 1) {
      return sources.get(0);
    }
    if (sources.size() <= MOST_ARMS) {
      return "(SELECT * FROM " + String.join(" UNION ALL SELECT * FROM ", sources) + ")";
    }
    List<String> groups = new ArrayList<>();
    for (int from = 0; from < sources.size(); from += MOST_ARMS) {
      groups.add(
          union(sources.subList(from, Math.min(sources.size(), from + MOST_ARMS)))
              + " AS sherd_partitions");
    }
    return union(groups);
  }

  @Override
  public String toString() {
    String text = template.toString();
    for (int slot = 0; slot < slots.size(); slot++) {
      text = text.replace("{" + slot + "}", slots.get(slot).table().base() + "__p*");
    }
    return text;
  }
}
