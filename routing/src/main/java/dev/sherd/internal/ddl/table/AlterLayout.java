package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.change.WriteFence;
import dev.sherd.internal.ddl.constraint.ForeignKeys;
import dev.sherd.internal.ddl.constraint.GlobalIndexes;
import dev.sherd.internal.ddl.parse.Layout;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** ALTER TABLE with an action on the whole table: its name, its lifecycle or its partitions. */
public record AlterLayout(TokenReader in, Table table, DdlContext context) {
  /** Null if the action is another. */
  public @Nullable SchemaChange plan() throws SQLException {
    if (in.accept("LIFECYCLE") || in.accept("PARTITIONS")) {
      return lifecycle(Layout.keep(in));
    }
    if (in.accept("PURGE")) {
      in.expectEnd();
      partitioning();
      PartitionId edge = context.edge(table);
      return dropPartitions(
          table,
          context.partitions(table, false).stream()
              .filter(id -> Lifecycle.isExpired(id, edge))
              .toList(),
          context);
    }
    if (table.hasStandIn() && in.accept("DROP", "PARTITION")) {
      ForeignKeys.requireNoChild(table, List.of(), context);
      return dropPartitions(table, partitionList(), context);
    }
    if (in.accept("RENAME", "TO") || in.accept("RENAME", "AS")) {
      return rename(in.qualifiedName());
    }
    // Dumps switch a table's indexes off while they load it, which InnoDB ignores too.
    if (table.hasStandIn()
        && context.has(Dialect.Trait.INLINE_INDEXES)
        && (in.accept("DISABLE", "KEYS") || in.accept("ENABLE", "KEYS"))) {
      in.expectEnd();
      return SchemaChange.NOTHING;
    }
    return Layout.startsAt(in) ? layout() : null;
  }

  private Partitioning partitioning() throws SQLException {
    Partitioning partitioning = table.partitioning();
    if (partitioning == null) {
      throw SqlState.BAD_DEFINITION.error(
          "The table "
              + table.name()
              + " has no partitions. They come from PARTITION BY VALUE in CREATE TABLE.");
    }
    return partitioning;
  }

  private SchemaChange lifecycle(int keep) throws SQLException {
    in.expectEnd();
    Partitioning old = partitioning();
    ForeignKeys.requireNoChild(table, List.of(), context);
    PartitionId called =
        new Lifecycle(keep, old.grain()).edgeFor(context.partitions(table, true), context.today());
    PartitionId current = context.edge(table);
    boolean widens = old.keep() != 0 && keep > old.keep();
    PartitionId edge =
        !widens
            ? Lifecycle.higher(current, called)
            : current != null && called != null && called.compareTo(current) > 0 ? current : called;
    return SchemaChange.of(
        widens ? List.of(Step.everywhere(context.forgetExpiry(table))) : List.of(),
        List.of(table.withLayout(table.distribution(), old.withLifecycle(keep, edge))));
  }

  private List<PartitionId> partitionList() throws SQLException {
    Grain grain = partitioning().grain();
    Set<PartitionId> existing = context.partitions(table, false);
    boolean ifPresent = in.accept("IF", "EXISTS");
    boolean listed = in.accept("(");
    List<PartitionId> partitions = new ArrayList<>();
    do {
      int start = in.position();
      in.accept("-");
      if (!in.next().isLiteral()) {
        in.moveTo(start);
        throw in.unexpected("a partition's value, such as 20260328");
      }
      String literal = in.tokens().text(in.since(start));
      String digits = literal.replaceAll("['\"-]", "");
      PartitionId id =
          grain == null
              ? context.partitionOf(table, new Argument.Literal(literal))
              : digits.matches("\\d{1,8}") ? PartitionId.of(Long.parseLong(digits)) : null;
      if (id != null && existing.contains(id)) {
        partitions.add(id);
      } else if (!ifPresent) {
        throw SqlState.UNKNOWN_OBJECT.error(
            "The table "
                + table.name()
                + " has no partition "
                + literal
                + ". information_schema.sherd_partitions lists them.");
      }
    } while (in.accept(","));
    if (listed) {
      in.expect(")");
    }
    in.expectEnd();
    return partitions;
  }

  /** Drops partitions on every shard, with their entries in global indexes. */
  public static SchemaChange dropPartitions(
      Table table, List<PartitionId> partitions, DdlContext context) {
    List<Step> steps =
        new ArrayList<>(GlobalIndexes.deleteEntries(table, partitions, context.syntax()));
    context.forgetPartitions(table, partitions).forEach(sql -> steps.add(Step.everywhere(sql)));
    partitions.forEach(
        id ->
            steps.add(
                Step.everywhere(
                    "DROP TABLE IF EXISTS " + table.physical(id).quoted(context.syntax()))));
    return partitions.isEmpty() ? SchemaChange.NOTHING : SchemaChange.of(steps, List.of());
  }

  private SchemaChange rename(List<String> written) throws SQLException {
    in.expectEnd();
    Syntax syntax = context.syntax();
    Catalog catalog = context.catalog();
    ObjectName name = table.name().sibling(written.get(written.size() - 1));
    ObjectNames.requireFree(name, context);

    String standIn =
        "ALTER TABLE "
            + table.name().quoted(syntax)
            + " RENAME TO "
            + syntax.quoteName(name.name());
    Table renamed =
        table.withName(name, table.hasStandIn() ? ObjectNames.nextGeneration(name, catalog) : 0);
    List<Entry> views = ViewRenames.ofTable(table, name, context);
    return new SchemaChange(
        List.of(standIn),
        table.hasStandIn() ? List.of(name, table.name()) : List.of(),
        () -> {
          WaitingChildren children = new WaitingChildren(renamed, context);
          List<Step> steps = new ArrayList<>(children.steps);
          if (table.hasStandIn()) {
            steps.addAll(
                List.of(WriteFence.rename(table, renamed, syntax), Step.onOthers(standIn)));
          }
          List<Entry> entries = new ArrayList<>(views);
          entries.add(ObjectNames.vacate(table, catalog));
          entries.addAll(afterRename(renamed, children.tables));
          return new SchemaChange.Effects(steps, entries);
        });
  }

  /** The renamed table if it is listed, and those whose foreign keys change. */
  private List<Table> afterRename(Table renamed, Map<ObjectName, Table> adopted) {
    List<Table> changed = new ArrayList<>();
    for (Table listed : context.catalog().tables()) {
      List<ForeignKey> keys =
          adopted.getOrDefault(listed.name(), listed).foreignKeys().stream()
              .map(
                  key ->
                      key.parent().equals(table.name())
                          ? key.to(renamed.name(), key.parentColumns())
                          : key)
              .toList();
      if (listed.id() == table.id() || !keys.equals(listed.foreignKeys())) {
        Table kept = listed.id() == table.id() ? renamed : listed;
        changed.add(kept.withKeys(kept.indexes(), keys));
      }
    }
    return changed;
  }

  private SchemaChange layout() throws SQLException {
    Layout layout = Layout.NONE;
    while (Layout.startsAt(in)) {
      layout = layout.read(in);
    }
    if (!layout.agreesWith(table)) {
      throw SqlState.ROLLED_BACK.error("The layout of " + table.name() + " has just been changed.");
    }
    Partitioning given = layout.partitioning();
    in.expectEnd();
    return given == null || given.keep() == 0 || given.keep() == partitioning().keep()
        ? SchemaChange.NOTHING
        : lifecycle(given.keep());
  }
}
