package dev.sherd.internal.catalog;

import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Syntax;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A hidden table that maps a value to the shards and partitions of the rows that have it. It has an
 * entry for each row with no NULL in the columns that distribute it. Its layout is a storage
 * format.
 *
 * @param local the ordinary index that each physical table has too
 * @param storage the hidden table's logical name
 * @param distribution of the entries, by the names of the indexed columns
 * @param declared whether GLOBAL asked for it, and not just a unique key
 * @param job the build that has yet to finish; null once it has an entry for every row
 * @param formula null if it holds whole columns of every row
 */
public record GlobalIndex(
    Index local,
    String storage,
    Distribution distribution,
    boolean declared,
    @Nullable String job,
    @Nullable IndexFormula formula) {
  /** How the name of each hidden table begins. */
  public static final String STORAGE_PREFIX = "sherd_index_";

  /** The row's bucket under its own table's distribution. */
  public static final String BUCKET = "sherd_bucket";

  /** The partition's number, or the token of its text; 0 where there are no partitions. */
  public static final String PARTITION = "sherd_partition_id";

  public static final String PARTITION_TEXT = "sherd_partition_text";

  /** Tells apart the rows that share a value and a place. */
  public static final String ROW = "sherd_row";

  /** The names of its key's parts, which {@link #withKey} has as columns. */
  public List<String> columns() {
    return formula == null ? local.columns() : formula.parts().stream().map(Column::name).toList();
  }

  /** The table's columns that its key depends on. */
  public List<String> sources() {
    return formula == null ? local.columns() : formula.sources();
  }

  public Table withKey(Table table) {
    return formula == null
        ? table
        : table.withColumns(
            Stream.concat(table.columns().stream(), formula.parts().stream()).toList());
  }

  /** The name of an indexed column in the hidden table. */
  public String keyColumn(String indexed) {
    return "sherd_k" + (columns().indexOf(indexed) + 1) + "_";
  }

  /** The hidden table, with only the indexed columns. */
  public Table entries(Table table) {
    return new Table(
        table.id(),
        table.name().sibling(storage),
        1,
        distribution.on(distribution.columns().stream().map(this::keyColumn).toList()),
        null,
        columns().stream()
            .map(withKey(table)::column)
            .map(column -> Column.of(keyColumn(column.name()), column.type(), column.collation()))
            .toList(),
        List.of(),
        List.of(),
        null);
  }

  /** The hidden table with all its columns. */
  public Table wholeEntries(Table table) {
    Table entries = entries(table);
    return entries.withColumns(
        Stream.of(
                entries.columns().stream(),
                Stream.of(ROW, BUCKET, PARTITION).map(name -> Column.of(name, "bigint", "")),
                Stream.of(Column.of(PARTITION_TEXT, "text", "")))
            .flatMap(part -> part)
            .toList());
  }

  /** The name of the hidden table's index on the indexed columns. */
  public String keyName() {
    return PhysicalNames.of(storage + "_key", 1, null);
  }

  public static long partitionNumber(@Nullable PartitionId partition) {
    if (partition == null) {
      return 0;
    }
    return partition.text() == null ? partition.number() : KeyTokens.of(partition.text());
  }

  public GlobalIndex renamed(UnaryOperator<String> column) {
    return new GlobalIndex(
        new Index(
            local.name(),
            local.kind(),
            local.columns().stream().map(column).toList(),
            local.exact()),
        storage,
        distribution.on(distribution.columns().stream().map(column).toList()),
        declared,
        job,
        formula == null
            ? null
            : new IndexFormula(
                formula.sources().stream().map(column).toList(),
                formula.parts(),
                formula.condition()));
  }

  /**
   * The GRANT on the hidden table that goes with one on its table. Updating a row inserts and
   * deletes its entries.
   *
   * @param privileges the words of that one, in upper case
   * @param grantees from TO on
   */
  public String grant(Table table, String privileges, String grantees, Syntax syntax) {
    return "GRANT SELECT"
        + (privileges.matches(".* (ALL|INSERT|UPDATE|DELETE).*") ? ", INSERT, UPDATE, DELETE" : "")
        + " ON "
        + entries(table).base().quoted(syntax)
        + grantees;
  }

  public GlobalIndex built() {
    return new GlobalIndex(local, storage, distribution, declared, null, formula);
  }

  @Override
  public String toString() {
    return local.name().isEmpty() ? "(" + String.join(", ", sources()) + ")" : local.name();
  }
}
