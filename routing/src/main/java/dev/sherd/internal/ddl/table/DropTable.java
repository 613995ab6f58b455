package dev.sherd.internal.ddl.table;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.constraint.ForeignKeys;
import dev.sherd.internal.ddl.constraint.GlobalIndexes;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** DROP TABLE, DROP VIEW and TRUNCATE. */
public final class DropTable {
  private DropTable() {}

  /** Reads from after TABLE or VIEW. */
  public static SchemaChange drop(TokenReader in, DdlContext context) throws SQLException {
    in.accept("IF", "EXISTS");
    Namespace namespace = context.namespace();
    List<Entry> dropped = new ArrayList<>();
    do {
      List<String> name = in.qualifiedName();
      Entry entry = namespace.listed(name);
      entry = entry == null ? namespace.table(name) : entry;
      if (entry != null) {
        dropped.add(entry);
      }
    } while (in.accept(","));
    boolean cascade = in.sees("CASCADE");
    List<Table> tables =
        dropped.stream().filter(Table.class::isInstance).map(Table.class::cast).toList();
    for (Table table : tables) {
      if ((!cascade || context.ddl().cascade().isEmpty()) && context.enforcesForeignKeys()) {
        ForeignKeys.requireNoChild(table, tables, context);
      }
    }
    for (Table table : tables) {
      dropped.addAll(SequenceDdl.ownedBy(table, context));
    }
    List<Step> steps = new ArrayList<>();
    // Children are dropped first, since their foreign keys would block dropping the parents.
    for (Table table : childrenFirst(tables)) {
      steps.addAll(steps(table, cascade ? " CASCADE" : "", context));
    }
    List<ObjectName> standIns = tables.stream().filter(Table::hasStandIn).map(Table::name).toList();
    return new SchemaChange(
        List.of(in.tokens().text()),
        standIns,
        () -> {
          List<Entry> entries = new ArrayList<>();
          dropped.addAll(partsOf(tables, context));
          dropped.forEach(entry -> entries.add(ObjectNames.vacate(entry, namespace.catalog())));
          entries.addAll(cascade ? cascaded(dropped, context) : List.of());
          return MaterializedView.forgetRows(entries, context).with(steps, List.of(), entries);
        });
  }

  /** The listed tables that the backend has dropped with these, as their partitions or heirs. */
  private static List<Entry> partsOf(List<Table> dropped, DdlContext context) throws SQLException {
    List<Entry> parts = new ArrayList<>();
    if (context.has(Dialect.Trait.SCHEMAS) && !dropped.stream().allMatch(Table::hasStandIn)) {
      for (Table table : context.catalog().tables()) {
        if (!table.hasStandIn()
            && !dropped.contains(table)
            && context.namespace().describer().describe(table.name()) == null) {
          parts.add(table);
          parts.addAll(SequenceDdl.ownedBy(table, context));
        }
      }
    }
    return parts;
  }

  /** What a DROP SCHEMA with CASCADE takes from the catalog; nothing for any other statement. */
  public static List<Entry> inDroppedSchemas(Tokens tokens, DdlContext context)
      throws SQLException {
    TokenReader in = new TokenReader(tokens);
    if (!context.has(Dialect.Trait.SCHEMAS) || !in.accept("DROP", "SCHEMA")) {
      return List.of();
    }
    in.accept("IF", "EXISTS");
    Set<String> schemas = new HashSet<>();
    do {
      String schema = in.name();
      schemas.add(schema);
      if (context.namespace().describer().describe(new ObjectName(schema, "sherd_shard")) != null) {
        throw SqlState.REFUSED.error(
            "The schema " + schema + " holds Sherd's own tables. Drop its tables instead.");
      }
    } while (in.accept(","));
    return context.catalog().entries().stream()
        .filter(entry -> in.sees("CASCADE") && !(entry instanceof Entry.Vacated))
        .filter(entry -> schemas.contains(entry.name().schema()))
        .toList();
  }

  /** What is left to do once every shard has dropped the schemas of these. */
  public static SchemaChange.Effects forget(List<Entry> dropped, DdlContext context)
      throws SQLException {
    List<Step> steps = new ArrayList<>();
    List<Entry> entries = new ArrayList<>(cascaded(dropped, context));
    for (Entry entry : dropped) {
      entries.add(ObjectNames.vacate(entry, context.catalog()));
      if (entry instanceof Table table && table.hasStandIn()) {
        context.forgetPartitions(table, null).forEach(sql -> steps.add(Step.everywhere(sql)));
      }
    }
    return new SchemaChange.Effects(steps, entries);
  }

  private static List<Table> childrenFirst(List<Table> tables) {
    return tables.stream()
        .filter(Table::hasStandIn)
        .sorted(Comparator.comparingLong(Table::id).reversed())
        .toList();
  }

  /** The steps that drop everything of a distributed table except shard 0's stand-in. */
  static List<Step> steps(Table table, String cascade, DdlContext context) {
    List<Step> steps = new ArrayList<>();
    steps.add(
        Step.onEachPhysical(
            table, "DROP TABLE IF EXISTS " + Step.physicalName(table, context.syntax()) + cascade));
    steps.add(Step.onOthers("DROP TABLE IF EXISTS " + table.name().quoted(context.syntax())));
    table
        .globalIndexes()
        .forEach(index -> steps.add(GlobalIndexes.drop(table, index, context.syntax())));
    context.forgetPartitions(table, null).forEach(sql -> steps.add(Step.everywhere(sql)));
    return steps;
  }

  /** The views that went with the dropped objects, and the tables that lost a foreign key. */
  static List<Entry> cascaded(List<Entry> dropped, DdlContext context) throws SQLException {
    Catalog catalog = context.catalog();
    Set<ObjectName> names = dropped.stream().map(Entry::name).collect(Collectors.toSet());
    List<Entry> entries = new ArrayList<>();
    for (Entry entry : catalog.entries()) {
      if (entry instanceof Entry.View
          && context.namespace().describer().describe(entry.name()) == null) {
        entries.add(ObjectNames.vacate(entry, catalog));
      } else if (entry instanceof Table table
          && !names.contains(table.name())
          && table.foreignKeys().stream().anyMatch(key -> names.contains(key.parent()))) {
        entries.add(
            table.withKeys(
                table.indexes(),
                table.foreignKeys().stream()
                    .filter(key -> !names.contains(key.parent()))
                    .toList()));
      }
    }
    return entries;
  }

  /** Reads from after TRUNCATE. The partitions and the lifecycle's window are kept. */
  public static SchemaChange truncate(TokenReader in, DdlContext context) throws SQLException {
    in.accept("TABLE");
    List<Table> tables = new ArrayList<>();
    Set<Table> alone = new HashSet<>();
    do {
      boolean only = in.accept("ONLY");
      List<String> name = in.qualifiedName();
      in.accept("*");
      Table table = context.namespace().table(name);
      if (table == null) {
        return SchemaChange.onFirstShard(
            context.truncate(
                String.join(".", name.stream().map(context.syntax()::quoteName).toList())));
      }
      tables.add(table);
      alone.addAll(only ? List.of(table) : List.of());
    } while (in.accept(","));
    boolean own = !in.atEnd() || tables.size() > 1 || !alone.isEmpty();
    boolean restart =
        in.sees("RESTART", "IDENTITY") || context.has(Dialect.Trait.TRUNCATE_RESTARTS_KEYS);
    List<Entry> sequences = new ArrayList<>();
    for (Table table : restart ? tables : List.<Table>of()) {
      SequenceDdl.ownedBy(table, context).forEach(each -> sequences.add(each.restarted()));
    }
    WriteDependencies dependencies = context.catalog().writeDependencies();
    if (sequences.isEmpty()
        && tables.stream()
            .allMatch(
                table ->
                    table.id() == 0 && dependencies.watchedReferrers(table.name()).isEmpty())) {
      return SchemaChange.onFirstShard(
          own
              ? in.tokens().text()
              : context.truncate(tables.get(0).name().quoted(context.syntax())));
    }
    in.accept("RESTART", "IDENTITY");
    in.accept("CONTINUE", "IDENTITY");
    boolean cascade = in.accept("CASCADE");
    in.accept("RESTRICT");
    in.expectEnd();
    return truncate(withChildren(tables, cascade, context), alone, restart, sequences, context);
  }

  /** The listed tables that a TRUNCATE empties. */
  public static List<Table> truncated(Tokens truncate, DdlContext context) throws SQLException {
    TokenReader in = new TokenReader(truncate);
    in.next();
    in.accept("TABLE");
    List<Table> tables = new ArrayList<>();
    do {
      in.accept("ONLY");
      tables.add(context.namespace().requireTable(in.qualifiedName()));
      in.accept("*");
    } while (in.accept(","));
    return withChildren(tables, truncate.get(truncate.size() - 1).is("CASCADE"), context);
  }

  private static List<Table> withChildren(List<Table> given, boolean cascade, DdlContext context)
      throws SQLException {
    List<Table> tables = new ArrayList<>(given);
    for (int i = 0; i < tables.size(); i++) {
      ObjectName parent = tables.get(i).name();
      for (Table child : context.catalog().tables()) {
        boolean refers =
            !tables.contains(child)
                && child.foreignKeys().stream().anyMatch(key -> key.parent().equals(parent));
        if (refers && cascade) {
          tables.add(child);
        } else if (refers && childrenBlockTruncate(parent, context)) {
          throw SqlState.REFUSED.error(
              "Cannot truncate "
                  + parent
                  + ", to which "
                  + child.name()
                  + " has a foreign key. Truncate both together, or use DELETE.");
        }
      }
    }
    return tables;
  }

  private static boolean childrenBlockTruncate(ObjectName parent, DdlContext context)
      throws SQLException {
    // Deleting row by row applies the backend's own foreign keys, so only Sherd's are at risk.
    if (context.has(Dialect.Trait.EMPTIES_TABLES_BY_DELETE)
        && context.catalog().writeDependencies().watchedReferrers(parent).isEmpty()) {
      return false;
    }
    return context.has(Dialect.Trait.TRUNCATE_ALWAYS_CHECKS_CHILDREN)
        || context.enforcesForeignKeys();
  }

  private static SchemaChange truncate(
      List<Table> tables,
      Set<Table> alone,
      boolean restart,
      List<Entry> sequences,
      DdlContext context) {
    Syntax syntax = context.syntax();
    String suffix = tables.size() > 1 ? context.ddl().cascade() : "";
    List<String> trial = new ArrayList<>();
    List<Step> steps = new ArrayList<>();
    List<Entry> entries = new ArrayList<>(sequences);
    String keys =
        restart && context.has(Dialect.Trait.IDENTITY_SEQUENCES) ? " RESTART IDENTITY" : "";
    for (Table table : tables) {
      if (table.hasStandIn()) {
        steps.add(
            Step.onEachPhysical(
                table, context.truncate(Step.physicalName(table, syntax)) + suffix));
      } else {
        trial.add(
            context.truncate((alone.contains(table) ? "ONLY " : "") + table.name().quoted(syntax))
                + keys
                + suffix);
      }
      for (GlobalIndex index : table.globalIndexes()) {
        steps.add(Step.everywhere(context.truncate(index.entries(table).base().quoted(syntax))));
      }
      if (restart && table.id() != 0) {
        entries.add(table.withColumns(table.columns().stream().map(DropTable::restarted).toList()));
      }
    }
    return new SchemaChange(trial, List.of(), () -> new SchemaChange.Effects(steps, entries));
  }

  static Column restarted(Column column) {
    Column.Identity identity = column.identity();
    if (identity == null) {
      return column;
    }
    return column.withIdentity(identity.with(identity.sequence().restarted()));
  }
}
