package dev.sherd.internal.ddl.move;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The schema changes that all kinds of move share. */
public final class Moves {
  /** In a log, a row's own number or its key's bucket; in a stage, its partition's number. */
  public static final String NUMBER = "sherd_n";

  /** In a log, how many rows had the key when it was listed. */
  public static final String ROWS = "sherd_rows";

  private Moves() {}

  /** Refuses DDL that a move could not follow. */
  public static void requireApart(Tokens ddl, Catalog catalog) throws SQLException {
    Move move = catalog.move();
    if (move != null
        && (!(move.goal() instanceof Move.NewLayout layout)
            || ddl.get(ddl.size() - 1).is("CASCADE")
            || Stream.concat(
                    Stream.of(layout.target().name().name()),
                    layout.target().indexes().stream().map(Index::name))
                .anyMatch(
                    name ->
                        !name.isEmpty()
                            && !name.equals("PRIMARY")
                            && Ddl.mentions(ddl.text(), name)))) {
      throw busy();
    }
  }

  public static void requireApart(List<Entry> changed, Catalog catalog) throws SQLException {
    Move move = catalog.move();
    if (move != null
        && move.goal() instanceof Move.NewLayout layout
        && changed.stream().anyMatch(entry -> entry.name().equals(layout.target().name()))) {
      throw busy();
    }
  }

  public static void requireIdle(Catalog catalog) throws SQLException {
    if (catalog.move() != null
        || catalog.tables().stream()
            .flatMap(table -> table.globalIndexes().stream())
            .anyMatch(index -> index.job() != null)) {
      throw busy();
    }
  }

  private static SQLException busy() {
    return SqlState.NOT_READY.error(
        "Rows are being moved or indexed, and this statement must wait for that to end. information_schema.sherd_jobs shows the progress.");
  }

  /** The first record of a move, which {@link #begin} is to store. */
  static Move next(String job, Move.Goal goal, DdlContext context) throws SQLException {
    requireIdle(context.catalog());
    long version = context.catalog().version() + 1;
    return new Move(job, version, version, Move.Phase.PREPARING, goal);
  }

  /** Its steps only make new tables, and the others drop them. */
  static SchemaChange begin(Move move, List<Step> creates, List<Step> drops, DdlContext context) {
    List<Step> steps = new ArrayList<>(creates);
    steps.add(
        Step.everywhere(
            "CREATE TABLE "
                + move.ownerTable()
                + " (id bigint PRIMARY KEY, owner bigint NOT NULL, writes bigint NOT NULL)"));
    steps.add(Step.everywhere("DELETE FROM " + move.ownerTable()));
    steps.add(
        Step.everywhere(
            "INSERT INTO " + move.ownerTable() + " VALUES (1, " + move.owner() + ", 0)"));
    SchemaChange.Effects effects =
        new SchemaChange.Effects(
            steps,
            Stream.concat(drops.stream(), Stream.of(dropOwner(move))).toList(),
            List.of(context.catalog().topology().with(move)));
    return new SchemaChange(List.of(), List.of(), () -> effects);
  }

  static Step dropOwner(Move move) {
    return Step.everywhere("DROP TABLE IF EXISTS " + move.ownerTable());
  }

  static Step drop(ObjectName table, DdlContext context) {
    return Step.everywhere("DROP TABLE IF EXISTS " + table.quoted(context.syntax()));
  }

  /** From now on the former owner's writes fail, should it wake up. */
  public static SchemaChange takeOver(Move move, DdlContext context) {
    MoveChange change = new MoveChange(context);
    change.add(Step.everywhere("UPDATE " + move.ownerTable() + " SET owner = " + change.version()));
    return change.to(move.ownedBy(change.version()));
  }

  /** An empty table with some of a table's columns, after numbers of its own. */
  static String like(
      ObjectName name,
      List<String> numbers,
      Table table,
      List<String> columns,
      DdlContext context) {
    String sample =
        context.has(Dialect.Trait.INLINE_INDEXES)
            ? Long.toString(Long.MAX_VALUE)
            : "CAST(NULL AS bigint)";
    return "CREATE TABLE "
        + name.quoted(context.syntax())
        + " AS SELECT "
        + numbers.stream().map(number -> sample + " AS " + number + ", ").collect(joining())
        + context.syntax().quoteNames(columns)
        + " FROM "
        + table.base().quoted(context.syntax())
        + " WHERE 1 = 0";
  }

  static List<Step> log(Move move, Table table, List<String> key, DdlContext context) {
    ObjectName log = move.log(table);
    String name = log.quoted(context.syntax());
    List<String> statements =
        new ArrayList<>(
            List.of(
                like(log, List.of(NUMBER, ROWS), table, key, context),
                "CREATE INDEX "
                    + context
                        .syntax()
                        .quoteName(
                            PhysicalNames.of("sherd_by_" + table.name().name(), move.id(), null))
                    + " ON "
                    + name
                    + " ("
                    + NUMBER
                    + ")"));
    if (context.has(Dialect.Trait.SCHEMAS)) {
      // Whoever may write the table must be able to note that.
      statements.add("GRANT INSERT ON " + name + " TO PUBLIC");
    }
    return statements.stream().map(table.hasStandIn() ? Step::everywhere : Step::onFirst).toList();
  }

  static Table watched(Table table, List<String> key) {
    return table.withMoveState(new Table.MoveState(table.moveState().movedAt(), true, key));
  }

  static Table moved(Table table, long version) {
    return table.withMoveState(
        new Table.MoveState(version, table.moveState().watched(), table.moveState().key()));
  }

  static void stopWatching(MoveChange change, Catalog catalog) {
    catalog.tables().stream()
        .map(table -> change.table(table.name()))
        .filter(table -> table.moveState().watched())
        .forEach(
            table ->
                change.put(
                    table.withMoveState(
                        new Table.MoveState(table.moveState().movedAt(), false, List.of()))));
  }
}
