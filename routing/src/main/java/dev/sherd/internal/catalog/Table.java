package dev.sherd.internal.catalog;

import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A logical table.
 *
 * @param id the catalog version that created it, or 0 for a table of shard 0 that the catalog does
 *     not list
 * @param generation part of its physical names; 0 if it is stored under its own name
 */
public record Table(
    long id,
    ObjectName name,
    int generation,
    Distribution distribution,
    @Nullable Partitioning partitioning,
    List<Column> columns,
    List<Index> indexes,
    List<ForeignKey> foreignKeys,
    @Nullable String comment,
    List<GlobalIndex> globalIndexes,
    MoveState moveState)
    implements Entry {

  /**
   * What moves of its rows mean to statements.
   *
   * @param movedAt the catalog version at which rows last changed their place, or 0
   * @param watched whether a move is under way, which must see every write
   * @param key the columns by which that move finds a written row again
   */
  public record MoveState(long movedAt, boolean watched, List<String> key) {
    public static final MoveState NONE = new MoveState(0, false, List.of());
  }

  /** With no global index. */
  public Table(
      long id,
      ObjectName name,
      int generation,
      Distribution distribution,
      @Nullable Partitioning partitioning,
      List<Column> columns,
      List<Index> indexes,
      List<ForeignKey> foreignKeys,
      @Nullable String comment) {
    this(
        id,
        name,
        generation,
        distribution,
        partitioning,
        columns,
        indexes,
        foreignKeys,
        comment,
        List.of(),
        MoveState.NONE);
  }

  /** A table or view of shard 0, as its backend describes it. */
  public static Table unlisted(ObjectName name, List<Column> columns, List<Index> indexes) {
    return new Table(0, name, 0, Distribution.SINGLE, null, columns, indexes, List.of(), null);
  }

  /** Whether a key chooses each row's shard, by its hash or its range. */
  public boolean keyed() {
    return !distribution.columns().isEmpty();
  }

  public boolean broadcast() {
    return distribution.kind() == Distribution.Kind.BROADCAST;
  }

  public boolean single() {
    return distribution.kind() == Distribution.Kind.SINGLE;
  }

  /** Whether its rows are under physical names, and its own name is an empty stand-in. */
  public boolean hasStandIn() {
    return generation > 0;
  }

  /** By the exact stored name. */
  public Column column(String columnName) {
    return columns.stream()
        .filter(column -> column.name().equals(columnName))
        .findFirst()
        .orElseThrow();
  }

  /** By a name as a statement spells it. */
  public @Nullable Column find(String columnName, Syntax syntax) {
    String key = syntax.columnKey(columnName);
    for (Column column : columns) {
      if (syntax.columnKey(column.name()).equals(key)) {
        return column;
      }
    }
    return null;
  }

  public List<Column> visibleColumns() {
    return columns.stream().filter(column -> !column.hidden()).toList();
  }

  /** The columns that decide where a row lies. */
  public List<String> placementColumns() {
    List<String> names = new ArrayList<>(distribution.columns());
    if (partitioning != null && !names.contains(partitioning.column())) {
      names.add(partitioning.column());
    }
    return names;
  }

  /** Why a statement needs several of its shards. */
  public String unfiltered() {
    return "no filter narrows "
        + name
        + " to one shard by "
        + String.join(" and ", distribution.columns());
  }

  /** Empty if there is none. */
  public List<String> primaryKey() {
    return indexes.stream()
        .filter(index -> index.kind() == Index.Kind.PRIMARY)
        .map(Index::columns)
        .findFirst()
        .orElse(List.of());
  }

  /** The table that holds the rows or, if there are partitions, their empty pattern. */
  public ObjectName base() {
    return physical(null);
  }

  public ObjectName physical(@Nullable PartitionId partition) {
    return hasStandIn() ? name.sibling(PhysicalNames.of(name.name(), generation, partition)) : name;
  }

  /** Where index names are unique in a schema, each physical table needs its own. */
  public String physicalIndex(String index, @Nullable PartitionId partition) {
    return hasStandIn() ? PhysicalNames.of(index, id, partition) : index;
  }

  public Table withName(ObjectName other, int otherGeneration) {
    return new Table(
        id,
        other,
        otherGeneration,
        distribution,
        partitioning,
        columns,
        indexes,
        foreignKeys,
        comment,
        globalIndexes,
        moveState);
  }

  public Table withLayout(Distribution other, @Nullable Partitioning otherPartitioning) {
    return new Table(
        id,
        name,
        generation,
        other,
        otherPartitioning,
        columns,
        indexes,
        foreignKeys,
        comment,
        globalIndexes,
        moveState);
  }

  public Table withColumns(List<Column> other) {
    return new Table(
        id,
        name,
        generation,
        distribution,
        partitioning,
        List.copyOf(other),
        indexes,
        foreignKeys,
        comment,
        globalIndexes,
        moveState);
  }

  /** Replaces the column of the same name. */
  public Table withColumn(Column other) {
    return withColumns(
        columns.stream()
            .map(column -> column.name().equals(other.name()) ? other : column)
            .toList());
  }

  public Table withKeys(List<Index> otherIndexes, List<ForeignKey> otherForeignKeys) {
    return new Table(
        id,
        name,
        generation,
        distribution,
        partitioning,
        columns,
        List.copyOf(otherIndexes),
        List.copyOf(otherForeignKeys),
        comment,
        globalIndexes,
        moveState);
  }

  public Table withComment(@Nullable String text) {
    return new Table(
        id,
        name,
        generation,
        distribution,
        partitioning,
        columns,
        indexes,
        foreignKeys,
        text,
        globalIndexes,
        moveState);
  }

  public Table withGlobals(List<GlobalIndex> other) {
    return new Table(
        id,
        name,
        generation,
        distribution,
        partitioning,
        columns,
        indexes,
        foreignKeys,
        comment,
        List.copyOf(other),
        moveState);
  }

  public Table withMoveState(MoveState other) {
    return new Table(
        id,
        name,
        generation,
        distribution,
        partitioning,
        columns,
        indexes,
        foreignKeys,
        comment,
        globalIndexes,
        other);
  }

  public Table withId(long other) {
    return new Table(
        other,
        name,
        generation,
        distribution,
        partitioning,
        columns,
        indexes,
        foreignKeys,
        comment,
        globalIndexes,
        moveState);
  }

  /** The names of the columns that an INSERT can fill. */
  public List<String> storedColumns() {
    return columns.stream().filter(column -> !column.computed()).map(Column::name).toList();
  }
}
