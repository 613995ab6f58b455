package dev.sherd.internal.ddl.move;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The schema changes that all kinds of move share. */
public final class Moves {
  /**
   * The column that holds a row's number or bucket in a log table, and its partition's number in a
   * staging table.
   */
  public static final String NUMBER = "sherd_n";

  /** The column of a log table that counts the rows which had the key when it was listed. */
  public static final String ROWS = "sherd_rows";

  private Moves() {}

  /** Refuses DDL that could affect a table while its rows are being moved. */
  public static void requireNoConflict(Tokens ddl, Catalog catalog) throws SQLException {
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
                            && StoredCode.mentions(ddl.text(), name)))) {
      throw busy();
    }
  }

  public static void requireNoConflict(List<Entry> changed, Catalog catalog) throws SQLException {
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
  static Move newMove(String job, Move.Goal goal, DdlContext context) throws SQLException {
    requireIdle(context.catalog());
    long version = context.catalog().version() + 1;
    return new Move(job, version, version, Move.Phase.PREPARING, goal);
  }

  /** The first schema change of a move. It only creates tables, and {@code drops} undoes that. */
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
    return SchemaChange.of(effects);
  }

  static Step dropOwner(Move move) {
    return Step.everywhere("DROP TABLE IF EXISTS " + move.ownerTable());
  }

  static Step drop(ObjectName table, DdlContext context) {
    return Step.everywhere("DROP TABLE IF EXISTS " + table.quoted(context.syntax()));
  }

  /** Makes this JVM the move's owner. If the former owner resumes, its writes fail. */
  public static SchemaChange takeOver(Move move, DdlContext context) {
    MoveChange change = new MoveChange(context);
    change.add(Step.everywhere("UPDATE " + move.ownerTable() + " SET owner = " + change.version()));
    return change.build(move.ownedBy(change.version()));
  }

  /**
   * A CREATE TABLE for an empty table with the given {@code bigint} columns, followed by some of
   * another table's.
   */
  static String createEmptyCopy(
      ObjectName name,
      List<String> numbers,
      Table table,
      List<String> columns,
      DdlContext context) {
    String sample = context.ddl().bigintSample();
    return "CREATE TABLE "
        + name.quoted(context.syntax())
        + (context.ddl().surrogateKey().isEmpty() ? "" : " (" + context.ddl().surrogateKey() + ")")
        + " AS SELECT "
        + numbers.stream().map(number -> sample + " AS " + number + ", ").collect(joining())
        + context.syntax().quoteNames(columns)
        + " FROM "
        + table.base().quoted(context.syntax())
        + " WHERE 1 = 0";
  }

  static List<Step> createLog(Move move, Table table, List<String> key, DdlContext context) {
    ObjectName log = move.log(table);
    String name = log.quoted(context.syntax());
    List<String> statements =
        new ArrayList<>(
            List.of(
                createEmptyCopy(log, List.of(NUMBER, ROWS), table, key, context),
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
    // Every user who may write the table must be able to log that write.
    statements.addAll(context.ddl().allowInserts(name));
    return statements.stream().map(table.hasStandIn() ? Step::everywhere : Step::onFirst).toList();
  }

  static Table withWatch(Table table, List<String> key) {
    return table.withMoveState(new Table.MoveState(table.moveState().movedAt(), true, key));
  }

  static Table withMovedAt(Table table, long version) {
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
