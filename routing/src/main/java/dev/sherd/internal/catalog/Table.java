package dev.sherd.internal.catalog;

import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A logical table.
 *
 * @param id the catalog version that created it, or 0 for a table of shard 0 that the catalog does
 *     not list
 * @param generation part of its physical names; 0 if it is stored under its own name
 * @param keyedParts the backend's own partitions of it that have foreign keys which Sherd enforces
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
    MoveState moveState,
    List<Trigger> triggers,
    @Nullable RowSecurity security,
    Lock lock,
    List<ObjectName> keyedParts)
    implements Entry {

  /**
   * What statements must know about past and running moves of the table's rows.
   *
   * @param movedAt the catalog version at which rows last changed their place, or 0
   * @param watched whether a move is under way, which must see every write
   * @param key the columns by which that move finds a written row again
   */
  public record MoveState(long movedAt, boolean watched, List<String> key) {
    public static final MoveState NONE = new MoveState(0, false, List.of());
  }

  /** How LOCK TABLES last took it. A named lock on shard 0 tells whether that still holds. */
  public enum Lock {
    NONE,
    READ,
    WRITE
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
        MoveState.NONE,
        List.of(),
        null,
        Lock.NONE,
        List.of());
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

  /**
   * Whether its rows are stored under physical names. Its logical name then belongs to a stand-in:
   * an empty table with the same definition, for tools and for trying DDL.
   */
  public boolean hasStandIn() {
    return generation > 0;
  }

  /** By the exact stored name. */
  public Column column(String columnName) {
    for (Column column : columns) {
      if (column.name().equals(columnName)) {
        return column;
      }
    }
    throw new NoSuchElementException(columnName);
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

  /** The names as the table spells them. One that is no column stays as it was written. */
  public List<String> storedNames(List<String> written, Syntax syntax) {
    return written.stream()
        .map(each -> Optional.ofNullable(find(each, syntax)).map(Column::name).orElse(each))
        .toList();
  }

  public List<Column> visibleColumns() {
    return columns.stream().filter(Column::visible).toList();
  }

  /** The columns that decide where a row lies. */
  public List<String> placementColumns() {
    List<String> names = new ArrayList<>(distribution.columns());
    if (partitioning != null && !names.contains(partitioning.column())) {
      names.add(partitioning.column());
    }
    return names;
  }

  /** The reason that EXPLAIN gives when a statement needs several of its shards. */
  public String unfiltered() {
    return "no filter narrows "
        + name
        + " to one shard by "
        + String.join(" and ", distribution.columns());
  }

  /** What tells a row from all others and leads to its place. Empty without an identifying key. */
  public List<String> rowKey() {
    Set<String> key = new LinkedHashSet<>(identifyingKey());
    if (!key.isEmpty()) {
      placementColumns().stream().filter(name -> !column(name).nullable()).forEach(key::add);
    }
    return List.copyOf(key);
  }

  /** Null unless the index is global, and its key is computed. */
  public @Nullable IndexFormula formulaOf(Index index) {
    return globalIndexes.stream()
        .filter(each -> each.local().equals(index))
        .findFirst()
        .map(GlobalIndex::formula)
        .orElse(null);
  }

  public boolean hasIndexLedBy(String column) {
    return indexes.stream().anyMatch(index -> index.columns().indexOf(column) == 0);
  }

  /** Empty if there is none. */
  public List<String> primaryKey() {
    return indexes.stream()
        .filter(index -> index.kind() == Index.Kind.PRIMARY)
        .map(Index::columns)
        .findFirst()
        .orElse(List.of());
  }

  /**
   * The primary key, if no two rows ever have equal values in its columns. That is not so for a
   * deferrable key, or one with a prefix among its parts.
   */
  public List<String> identifyingKey() {
    return indexes.stream().anyMatch(index -> index.kind() == Index.Kind.PRIMARY && index.exact())
        ? primaryKey()
        : List.of();
  }

  /**
   * The physical table that holds the rows or, if there are partitions, the empty table from which
   * they are copied.
   */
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
    return with(
        copy -> {
          copy.name = other;
          copy.generation = otherGeneration;
        });
  }

  public Table withLayout(Distribution other, @Nullable Partitioning otherPartitioning) {
    return with(
        copy -> {
          copy.distribution = other;
          copy.partitioning = otherPartitioning;
        });
  }

  public Table withColumns(List<Column> other) {
    return with(copy -> copy.columns = List.copyOf(other));
  }

  /** Replaces the column of the same name. */
  public Table withColumn(Column other) {
    return withColumns(
        columns.stream()
            .map(column -> column.name().equals(other.name()) ? other : column)
            .toList());
  }

  public Table withInexactPrimaryKey() {
    return withKeys(
        indexes.stream()
            .map(
                index ->
                    index.kind() == Index.Kind.PRIMARY
                        ? new Index(index.name(), index.kind(), index.columns(), false)
                        : index)
            .toList(),
        foreignKeys);
  }

  public Table withKeys(List<Index> otherIndexes, List<ForeignKey> otherForeignKeys) {
    return with(
        copy -> {
          copy.indexes = List.copyOf(otherIndexes);
          copy.foreignKeys = List.copyOf(otherForeignKeys);
        });
  }

  public Table withComment(@Nullable String text) {
    return with(copy -> copy.comment = text);
  }

  public Table withGlobalIndexes(List<GlobalIndex> other) {
    return with(copy -> copy.globalIndexes = List.copyOf(other));
  }

  public Table withMoveState(MoveState other) {
    return with(copy -> copy.moveState = other);
  }

  public Table withTriggers(List<Trigger> other) {
    return with(copy -> copy.triggers = List.copyOf(other));
  }

  public Table withSecurity(@Nullable RowSecurity other) {
    return with(copy -> copy.security = other);
  }

  public Table withLock(Lock other) {
    return with(copy -> copy.lock = other);
  }

  public Table withKeyedParts(List<ObjectName> other) {
    return with(copy -> copy.keyedParts = List.copyOf(other));
  }

  public Table withId(long other) {
    return with(copy -> copy.id = other);
  }

  /** The names of the columns that an INSERT can fill. */
  public List<String> storedColumns() {
    return columns.stream().filter(column -> !column.computed()).map(Column::name).toList();
  }

  private Table with(Consumer<Copy> change) {
    Copy copy = new Copy();
    change.accept(copy);
    return copy.build();
  }

  /** This table's components, to be changed. */
  private final class Copy {
    long id = Table.this.id;
    ObjectName name = Table.this.name;
    int generation = Table.this.generation;
    Distribution distribution = Table.this.distribution;
    @Nullable Partitioning partitioning = Table.this.partitioning;
    List<Column> columns = Table.this.columns;
    List<Index> indexes = Table.this.indexes;
    List<ForeignKey> foreignKeys = Table.this.foreignKeys;
    @Nullable String comment = Table.this.comment;
    List<GlobalIndex> globalIndexes = Table.this.globalIndexes;
    MoveState moveState = Table.this.moveState;
    List<Trigger> triggers = Table.this.triggers;
    @Nullable RowSecurity security = Table.this.security;
    Lock lock = Table.this.lock;
    List<ObjectName> keyedParts = Table.this.keyedParts;

    Table build() {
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
          moveState,
          triggers,
          security,
          lock,
          keyedParts);
    }
  }
}
