package dev.sherd.internal.ddl.constraint;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.IndexFormula;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.keygen.UuidKeys;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Creates, changes and drops a table's global indexes to match a change of the table. */
public final class GlobalIndexes {
  private final DdlContext context;
  private final Syntax syntax;
  private final List<Step> steps = new ArrayList<>();
  private final List<Step> undo = new ArrayList<>();

  /**
   * An index that is to be global.
   *
   * @param name null for the unique key on these columns
   * @param distribution null for the default
   * @param formula null for whole columns; its parts have no types yet
   */
  public record Request(
      @Nullable String name,
      List<String> columns,
      @Nullable Distribution distribution,
      @Nullable IndexFormula formula) {
    public Request(String name, List<String> columns, @Nullable Distribution distribution) {
      this(name, columns, distribution, null);
    }
  }

  private GlobalIndexes(DdlContext context) {
    this.context = context;
    this.syntax = context.syntax();
  }

  /**
   * Returns the effects with the steps for the global indexes added.
   *
   * @param before null for a new table
   * @param effects whose only entry is the table as it has become
   */
  public static SchemaChange.Effects update(
      @Nullable Table before,
      SchemaChange.Effects effects,
      List<Request> wanted,
      DdlContext context)
      throws SQLException {
    GlobalIndexes change = new GlobalIndexes(context);
    Table table = (Table) effects.entries().get(0);
    List<GlobalIndex> indexes =
        before == null ? new ArrayList<>() : change.remainingIndexes(before, table);
    for (Request each : wanted) {
      GlobalIndex index = change.describe(table, each, indexes, before);
      if (index != null) {
        indexes.add(index);
        change.create(table, index);
      }
    }
    return effects.with(change.steps, change.undo, List.of(table.withGlobalIndexes(indexes)));
  }

  private List<GlobalIndex> remainingIndexes(Table before, Table after) throws SQLException {
    List<GlobalIndex> kept = new ArrayList<>();
    if (context.ddl().undoActions() == null
        && before.primaryKey().equals(List.of(Column.AUTO_ID))
        && changesKey(before, after)) {
      return rebuilt(before, after);
    }
    if (!after.globalIndexes().isEmpty()
        && changesKey(before, after)
        && after.globalIndexes().stream()
            .anyMatch(index -> after.indexes().contains(index.local()))) {
      throw refusal(after, "its primary key cannot change");
    }
    for (int i = 0; i < after.globalIndexes().size(); i++) {
      GlobalIndex index = after.globalIndexes().get(i);
      if (after.indexes().contains(index.local())) {
        retype(before, before.globalIndexes().get(i), after, index);
        kept.add(index);
      } else if (!index.local().name().isEmpty()
          && after.indexes().stream()
              .anyMatch(local -> local.name().equals(index.local().name()))) {
        throw refusal(after, "the columns of " + index + " cannot change");
      } else {
        steps.add(drop(before, before.globalIndexes().get(i), syntax));
      }
    }
    return kept;
  }

  /**
   * Entries name their rows by the primary key, and pg_dump adds a table's keys in the order of
   * their names. The new entries are made in the transaction that drops the old ones.
   */
  private List<GlobalIndex> rebuilt(Table before, Table after) throws SQLException {
    List<GlobalIndex> indexes = new ArrayList<>();
    for (GlobalIndex old : before.globalIndexes()) {
      if (!after.indexes().contains(old.local())
          || new ConstraintCheck(context).indexObstacle(after, old.sources(), false) != null) {
        throw refusal(after, "its primary key cannot change");
      }
      GlobalIndex index =
          new GlobalIndex(
              old.local(),
              storage(indexes),
              old.distribution(),
              old.declared(),
              UuidKeys.next(),
              old.formula());
      steps.add(drop(before, old, syntax));
      create(after, index);
      indexes.add(index);
    }
    return indexes;
  }

  private String storage(List<GlobalIndex> others) {
    return GlobalIndex.STORAGE_PREFIX + (context.catalog().version() + 1) + "_" + others.size();
  }

  /**
   * Whether the primary key has other columns. A column counts as only renamed if its old name is
   * gone and its new name is new.
   */
  private boolean changesKey(Table before, Table after) {
    List<String> old = before.primaryKey();
    List<String> key = after.primaryKey();
    return old.size() != key.size()
        || IntStream.range(0, key.size())
            .anyMatch(
                i ->
                    !old.get(i).equalsIgnoreCase(key.get(i))
                        && (after.find(old.get(i), syntax) != null
                            || before.find(key.get(i), syntax) != null));
  }

  /**
   * A wider type hashes each value as before, so the entries stay and only their column is widened.
   */
  private void retype(Table before, GlobalIndex old, Table after, GlobalIndex index)
      throws SQLException {
    for (int i = 0; i < before.primaryKey().size(); i++) {
      requireOnlyWidened(
          before.column(before.primaryKey().get(i)),
          after.column(after.primaryKey().get(i)),
          after);
    }
    for (int i = 0; index.formula() != null && i < index.sources().size(); i++) {
      Column from = before.column(old.sources().get(i));
      if (!from.declaredType(syntax)
          .equals(after.column(index.sources().get(i)).declaredType(syntax))) {
        throw refusal(after, "the type of " + from.name() + " cannot change");
      }
    }
    for (int i = 0; index.formula() == null && i < index.columns().size(); i++) {
      Column from = before.column(old.columns().get(i));
      Column to = after.column(index.columns().get(i));
      requireOnlyWidened(from, to, after);
      if (!from.type().equals(to.type())) {
        String column = index.keyColumn(to.name());
        steps.add(
            Step.everywhere(
                "ALTER TABLE "
                    + index.entries(after).base().quoted(syntax)
                    + " "
                    + context.ddl().changeType(column, to.declaredType(syntax))));
      }
    }
  }

  private void requireOnlyWidened(Column from, Column to, Table table) throws SQLException {
    if (!ColumnTypes.keepsValues(from, to, context.dialect())
        || !from.collation().equals(to.collation())) {
      throw refusal(table, to.name() + " can only be widened");
    }
  }

  private static SQLException refusal(Table table, String what) {
    return SqlState.REFUSED.error(
        table.name()
            + " has a global index, so "
            + what
            + ". Drop the index or unique key first, and add it again afterwards.");
  }

  /** The global index for a request; null if an existing one already serves it. */
  private @Nullable GlobalIndex describe(
      Table table, Request wanted, List<GlobalIndex> others, @Nullable Table before)
      throws SQLException {
    List<String> columns = table.storedNames(wanted.columns, context.syntax());
    Index local =
        table.indexes().stream()
            .filter(
                index ->
                    wanted.name == null
                        ? index.unique()
                            && index.columns().equals(columns)
                            && (wanted.formula == null
                                ? index.exact()
                                : isNew(index, before)
                                    && (!index.exact()
                                        || columns.stream()
                                            .anyMatch(name -> table.column(name).computed())))
                        : index.name().equalsIgnoreCase(wanted.name))
            .filter(index -> others.stream().noneMatch(other -> other.local().equals(index)))
            .findFirst()
            .orElse(null);
    if (local == null) {
      return null;
    }
    IndexFormula formula = wanted.formula == null ? null : typed(wanted.formula, table, local);
    List<Column> key =
        formula == null ? columns.stream().map(table::column).toList() : formula.parts();
    List<String> hashable =
        key.stream()
            .filter(
                part ->
                    context.dialect().valueType(part).category() != ValueType.Category.UNHASHABLE)
            .map(Column::name)
            .distinct()
            .toList();
    Distribution distribution =
        wanted.distribution != null
            ? LayoutCheck.resolve(table, wanted.distribution, context)
            : hashable.isEmpty() || table.single()
                ? Distribution.SINGLE
                : Distribution.hash(hashable);
    if (!key.stream().map(Column::name).toList().containsAll(distribution.columns())
        || distribution.kind() == Distribution.Kind.BROADCAST) {
      throw SqlState.BAD_DEFINITION.error(
          "A global index is distributed by HASH or RANGE of its own columns, or as SINGLE.");
    }
    return new GlobalIndex(
        local,
        storage(others),
        distribution,
        wanted.name != null,
        before != null ? UuidKeys.next() : null,
        formula);
  }

  private static boolean isNew(Index index, @Nullable Table before) {
    return before == null || !before.indexes().contains(index);
  }

  private IndexFormula typed(IndexFormula formula, Table table, Index local) throws SQLException {
    List<String> texts = formula.overColumns(syntax);
    String query =
        IntStream.range(0, formula.parts().size())
            .mapToObj(i -> texts.get(i) + " AS " + IndexFormula.partName(i))
            .collect(Collectors.joining(", ", "SELECT ", " FROM " + table.name().quoted(syntax)));
    List<Column> described = context.indexParts(table.name().sibling(local.name()), query);
    List<Column> parts = new ArrayList<>();
    for (Column part : formula.parts()) {
      Column type = described.get(parts.size());
      parts.add(
          new Column(
              part.name(),
              type.type(),
              type.collation().isEmpty() ? part.collation() : type.collation(),
              true,
              part.defaultSql(),
              false,
              false,
              null,
              null));
    }
    return new IndexFormula(formula.sources(), parts, formula.condition());
  }

  private void create(Table table, GlobalIndex index) throws SQLException {
    Table entries = index.entries(table);
    String name = entries.base().quoted(syntax);
    StringJoiner columns = new StringJoiner(", ");
    entries
        .columns()
        .forEach(
            column -> columns.add(column.name() + " " + column.declaredType(syntax) + " NULL"));
    Stream.of(GlobalIndex.ROW, GlobalIndex.BUCKET, GlobalIndex.PARTITION)
        .forEach(column -> columns.add(column + " bigint NOT NULL"));
    columns.add(GlobalIndex.PARTITION_TEXT + " " + context.ddl().unicodeText());
    String key = entries.columns().stream().map(Column::name).collect(Collectors.joining(", "));
    steps.add(
        Step.everywhere(
            "CREATE TABLE " + name + " (" + context.ddl().keyed(columns.toString()) + ")"));
    steps.add(
        Step.everywhere(
            index.local().unique()
                ? "CREATE UNIQUE INDEX " + index.keyName() + " ON " + name + " (" + key + ")"
                : "CREATE INDEX "
                    + index.keyName()
                    + " ON "
                    + name
                    + " ("
                    + key
                    + ", "
                    + GlobalIndex.ROW
                    + ")"));
    if (table.partitioning() != null) {
      steps.add(
          Step.everywhere(
              "CREATE INDEX "
                  + PhysicalNames.of(index.storage() + "_partition", 1, null)
                  + " ON "
                  + name
                  + " ("
                  + GlobalIndex.PARTITION
                  + ")"));
    }
    for (String grant : context.facts(table.name()).grants()) {
      int to = grant.indexOf(TableFacts.NAME) + 1;
      String sql =
          grant.startsWith("GRANT")
              ? index.grant(table, grant.substring(0, to), grant.substring(to), syntax)
              : grant.replace(TableFacts.NAME, name);
      steps.addAll(List.of(Step.onFirst(sql), Step.wherePossible(sql)));
    }
    undo.add(drop(table, index, syntax));
  }

  public static Step drop(Table table, GlobalIndex index, Syntax syntax) {
    return Step.everywhere("DROP TABLE IF EXISTS " + index.entries(table).base().quoted(syntax));
  }

  /** Steps that delete the entries of some partitions. */
  public static List<Step> deleteEntries(Table table, List<PartitionId> partitions, Syntax syntax) {
    String numbers =
        partitions.stream()
            .map(id -> Long.toString(GlobalIndex.partitionNumber(id)))
            .collect(Collectors.joining(", "));
    return table.globalIndexes().stream()
        .map(
            index ->
                Step.everywhere(
                    "DELETE FROM "
                        + index.entries(table).base().quoted(syntax)
                        + " WHERE "
                        + GlobalIndex.PARTITION
                        + " IN ("
                        + numbers
                        + ")"))
        .toList();
  }

  /** Marks the job's index as complete, so that queries may use it. */
  public static SchemaChange markBuilt(String job, Catalog catalog) {
    for (Table table : catalog.tables()) {
      if (table.globalIndexes().stream().anyMatch(index -> job.equals(index.job()))) {
        return SchemaChange.of(
            List.of(),
            List.of(
                table.withGlobalIndexes(
                    table.globalIndexes().stream()
                        .map(index -> job.equals(index.job()) ? index.built() : index)
                        .toList())));
      }
    }
    return SchemaChange.NOTHING;
  }
}
