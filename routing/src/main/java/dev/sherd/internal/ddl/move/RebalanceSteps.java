package dev.sherd.internal.ddl.move;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The schema changes that move buckets to other shards, one batch at a time. */
public final class RebalanceSteps {
  private final Move move;
  private final Move.NewRing goal;
  private final DdlContext context;
  private final Catalog catalog;
  private final Syntax syntax;
  private final MoveChange change;

  /**
   * The rows of one table that a batch has copied to the staging tables.
   *
   * @param places where those rows are to lie
   * @param hasNulls whether any of their keys has a NULL
   */
  public record Staged(Table table, Set<Placement> places, boolean hasNulls) {}

  public RebalanceSteps(Move move, DdlContext context) {
    this.move = move;
    this.goal = (Move.NewRing) move.goal();
    this.context = context;
    this.catalog = context.catalog();
    this.syntax = context.syntax();
    this.change = new MoveChange(context);
  }

  /** The hash-distributed tables, including the entry tables of global indexes. */
  public static List<Table> hashed(Catalog catalog) {
    return catalog.tables().stream().flatMap(RebalanceSteps::hashedParts).toList();
  }

  private static Stream<Table> hashedParts(Table table) {
    return Stream.concat(
            Stream.of(table),
            table.globalIndexes().stream().map(index -> index.wholeEntries(table)))
        .filter(part -> part.distribution().kind() == Distribution.Kind.HASH);
  }

  private List<Table> affectedTables() {
    return catalog.tables().stream()
        .filter(table -> hashedParts(table).findAny().isPresent())
        .toList();
  }

  /**
   * Creates each table's log and staging table.
   *
   * @param emptied the shard to drain, or -1
   */
  public static SchemaChange begin(String job, int emptied, DdlContext context)
      throws SQLException {
    Catalog catalog = context.catalog();
    requireDrainable(emptied, catalog);
    Move move =
        Moves.newMove(
            job,
            new Move.NewRing(catalog.ring().balanced(emptied), emptied > 0 ? emptied : -1, 0, -1),
            context);
    List<Step> steps = new ArrayList<>();
    for (Table table : hashed(catalog)) {
      if (table.security() != null) {
        context.requireAllRows(table);
      }
      steps.addAll(Moves.createLog(move, table, table.distribution().columns(), context));
      steps.add(
          Step.everywhere(
              Moves.createEmptyCopy(
                  move.stage(table),
                  List.of(Moves.NUMBER),
                  table,
                  table.storedColumns(),
                  context)));
    }
    return Moves.begin(move, steps, new RebalanceSteps(move, context).dropSteps(), context);
  }

  public static void requireDrainable(int shard, Catalog catalog) throws SQLException {
    if (shard >= 0 && (!catalog.ring().has(shard) || catalog.ring().shards().length == 1)) {
      throw SqlState.BAD_VALUE.error(
          "Shard "
              + shard
              + " cannot be drained. The cluster has the shards "
              + Arrays.toString(catalog.ring().shards())
              + ", and one must stay.");
    }
    for (Table table : shard > 0 ? catalog.tables() : List.<Table>of()) {
      if (Stream.concat(
              Stream.of(table.distribution()),
              table.globalIndexes().stream().map(GlobalIndex::distribution))
          .anyMatch(distribution -> distribution.splits().size() >= shard)) {
        throw SqlState.REFUSED.error(
            "Shard "
                + shard
                + " holds a range of "
                + table.name()
                + " or of one of its indexes. Distribute that by fewer ranges, or by HASH, first.");
      }
    }
  }

  /** Starts logging each new key that falls in a bucket which is to move. */
  public SchemaChange start() {
    for (Table table : affectedTables()) {
      change.put(Moves.withWatch(change.fence(table.name()), table.distribution().columns()));
    }
    change.fenceDependentTables();
    return change.build(move.in(Move.Phase.COPYING));
  }

  public SchemaChange freeze(int first, int last) {
    affectedTables().forEach(table -> change.fence(table.name()));
    return change.build(
        move.in(Move.Phase.FROZEN)
            .towards(new Move.NewRing(goal.ring(), goal.leaving(), first, last)));
  }

  /** Conditions that together match the frozen rows of a physical table. */
  public List<String> frozenRows(Table table, ObjectName physical, boolean withNulls) {
    List<String> key = table.distribution().columns().stream().map(syntax::quoteName).toList();
    String columns = String.join(", ", key);
    String keys = "SELECT " + columns + frozenKeys(table);
    String in =
        hasWholeIndex(table)
            ? context.dialect().inByIndex(columns, keys)
            : "(" + columns + ") IN (" + keys + ")";
    String own = syntax.quoteName(physical.name());
    String same =
        key.stream()
            .map(
                column ->
                    " AND (l.%1$s = %2$s.%1$s OR (l.%1$s IS NULL AND %2$s.%1$s IS NULL))"
                        .formatted(column, own))
            .collect(joining());
    return withNulls
        ? List.of(in, anyNull(table) + " AND EXISTS (SELECT 1" + frozenKeys(table) + same + ")")
        : List.of(in);
  }

  /** Whether its key is one column, with which an index of all rows surely begins. */
  private static boolean hasWholeIndex(Table table) {
    List<String> key = table.distribution().columns();
    return key.size() == 1
        && (table.name().name().startsWith(GlobalIndex.STORAGE_PREFIX)
            ? table.columns().get(0).name().equals(key.get(0))
            : table.indexes().stream()
                .anyMatch(
                    index ->
                        index.unique()
                            && index.exact()
                            && index.columns().indexOf(key.get(0)) == 0));
  }

  /** A query that returns a row if any frozen key contains a NULL. */
  public String nullKeys(Table table) {
    return "SELECT 1" + frozenKeys(table) + " AND " + anyNull(table) + " LIMIT 1";
  }

  private String anyNull(Table table) {
    return table.distribution().columns().stream()
        .map(column -> syntax.quoteName(column) + " IS NULL")
        .collect(joining(" OR ", "(", ")"));
  }

  private String frozenKeys(Table table) {
    return " FROM "
        + move.log(table).quoted(syntax)
        + " l WHERE "
        + Moves.NUMBER
        + " BETWEEN "
        + goal.first()
        + " AND "
        + goal.last();
  }

  /**
   * Each new owner inserts its staged rows into the real tables, and then the old owner deletes its
   * copies.
   */
  public SchemaChange handOver(List<Staged> batch) {
    affectedTables()
        .forEach(
            table -> change.put(Moves.withMovedAt(change.fence(table.name()), change.version())));
    Map<Integer, List<String>> inserts = new TreeMap<>();
    Set<String> deletes = new LinkedHashSet<>();
    for (Staged staged : batch) {
      Table table = Objects.requireNonNullElse(change.find(staged.table.name()), staged.table);
      String stage = move.stage(table).quoted(syntax);
      String columns = syntax.quoteNames(table.storedColumns());
      for (Placement place : staged.places) {
        ObjectName physical = table.physical(place.partition());
        String name = physical.quoted(syntax);
        inserts
            .computeIfAbsent(place.shard(), shard -> new ArrayList<>())
            .add(
                "INSERT INTO "
                    + name
                    + " ("
                    + columns
                    + ") SELECT "
                    + columns
                    + " FROM "
                    + stage
                    + " WHERE "
                    + Moves.NUMBER
                    + " = "
                    + GlobalIndex.partitionNumber(place.partition()));

        frozenRows(table, physical, staged.hasNulls)
            .forEach(rows -> deletes.add(context.dialect().deleteBySubquery(name, rows)));
      }
      // Emptying the staging table in the same transaction makes the step safe to repeat.
      staged.places.stream()
          .map(Placement::shard)
          .distinct()
          .forEach(shard -> requireNonNull(inserts.get(shard)).add("DELETE FROM " + stage));
    }
    inserts.forEach((shard, writes) -> change.add(Step.together(shard, writes)));
    Ring ring = catalog.ring();
    if (!deletes.isEmpty()) {
      change.add(Step.together(ring.ownerOf(goal.first()), List.copyOf(deletes)));
    }
    return change.build(
        catalog
            .topology()
            .with(move.in(Move.Phase.COPYING))
            .with(ring.moving(bucket -> goal.movesNext(bucket, ring), goal.ring())));
  }

  /** Ends the move, finished or not. A drained shard leaves the cluster if the move finished. */
  public SchemaChange end(boolean reached) {
    boolean leaves = reached && goal.leaving() > 0;
    // A stale JVM could go on reading broadcast tables from the removed shard, which gets no more
    // writes.
    catalog.tables().stream()
        .filter(table -> leaves && table.broadcast())
        .forEach(table -> change.fence(table.name()));
    Moves.stopWatching(change, catalog);
    dropSteps().forEach(change::add);
    change.add(Moves.dropOwner(move));
    return change.build(
        catalog
            .topology()
            .with((Move) null)
            .with(leaves ? catalog.ring().without(goal.leaving()) : catalog.ring()));
  }

  private List<Step> dropSteps() {
    return hashed(catalog).stream()
        .flatMap(table -> Stream.of(move.log(table), move.stage(table)))
        .map(name -> Moves.drop(name, context))
        .toList();
  }
}
