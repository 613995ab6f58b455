package dev.sherd.internal.plan;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.IndexFormula;
import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.prune.IndexLookup;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.plan.text.TemplateArguments;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Tokens;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes and writes the entries of one global index. What an entry holds is a storage format. */
public final class IndexEntries {
  private final Table table;
  private final GlobalIndex index;
  private final Table entries;
  private final Dialect dialect;
  private final RowPlacer rows;
  private final RowPlacer own;
  private final List<String> identifying;
  private final Template insert;
  private final Template delete;

  /** Computes the key from its sources; null if they are the key. */
  private final @Nullable Template keyQuery;

  /**
   * One row's entry.
   *
   * @param values of the indexed columns, under their names in the indexed table
   * @param shard where the entry itself lies
   */
  public record Entry(
      RowImage values, int bucket, @Nullable PartitionId partition, long row, int shard) {
    public boolean hasSameLocation(Entry other) {
      return bucket == other.bucket
          && row == other.row
          && Objects.equals(partition, other.partition);
    }
  }

  public IndexEntries(Table table, GlobalIndex index, Dialect dialect) throws SQLException {
    this.table = index.withKey(table);
    this.index = index;
    this.entries = index.entries(table);
    this.dialect = dialect;
    this.rows = new RowPlacer(table, dialect);
    this.own = new RowPlacer(entries, dialect);
    this.identifying =
        table.primaryKey().stream()
            .filter(
                name ->
                    dialect.valueType(table.column(name)).category()
                        != ValueType.Category.UNHASHABLE)
            .toList();
    IndexFormula formula = index.formula();
    this.keyQuery = formula == null ? null : keyQuery(formula, table, dialect);
    int width = entries.columns().size();
    StringJoiner same = new StringJoiner(" AND ");
    for (int i = 0; i < width; i++) {
      Column column = entries.columns().get(i);
      same.add(
          required().contains(index.columns().get(i))
              ? column.name() + " = " + Tokens.marker(i)
              : dialect.sameValue(column, Tokens.marker(i), false));
    }
    same.add(GlobalIndex.ROW + " = " + Tokens.marker(width))
        .add(GlobalIndex.BUCKET + " = " + Tokens.marker(width + 1))
        .add(GlobalIndex.PARTITION + " = " + Tokens.marker(width + 2));
    this.delete = Template.of(dialect.deleteOne(name(), same.toString()), dialect.syntax());
    this.insert =
        Template.of(
            IntStream.range(0, width + 4)
                .mapToObj(Tokens::marker)
                .collect(joining(", ", "INSERT INTO " + name() + " VALUES (", ")")),
            dialect.syntax());
  }

  /** A row that a partial index leaves out gets NULLs. */
  private static Template keyQuery(IndexFormula formula, Table table, Dialect dialect)
      throws SQLException {
    List<String> values = new ArrayList<>();
    for (String name : formula.sources()) {
      values.add(
          dialect.collated(
              dialect.assigned(Tokens.marker(values.size()), table.column(name)),
              table.column(name)));
    }
    List<String> texts = formula.over(values, dialect.syntax());
    int width = formula.parts().size();
    return Template.of(
        texts.subList(0, width).stream()
            .map(
                part ->
                    texts.size() == width
                        ? part
                        : "CASE WHEN " + texts.get(width) + " THEN " + part + " END")
            .collect(joining(", ", "SELECT ", "")),
        dialect.syntax());
  }

  /** The row with the values of the key's parts. */
  public RowImage withKey(RowImage row) throws SQLException {
    if (keyQuery == null) {
      return row;
    }
    List<Argument.Fetched> parts =
        row.context().services().row(keyQuery, row.values(index.sources()));
    Map<String, Argument> key = new HashMap<>();
    IntStream.range(0, parts.size()).forEach(i -> key.put(index.columns().get(i), parts.get(i)));
    return row.with(key).in(table);
  }

  public GlobalIndex index() {
    return index;
  }

  /** The hidden table. */
  public Table entries() {
    return entries;
  }

  private String name() {
    return entries.base().quoted(dialect.syntax());
  }

  /** The columns in which a NULL means that the row has no entry. */
  public List<String> required() {
    return index.distribution().columns().isEmpty()
        ? index.columns()
        : index.distribution().columns();
  }

  /** Whether no two rows have equal entries. */
  public boolean tellsRowsApart() {
    return !identifying.isEmpty() && identifying.equals(table.identifyingKey());
  }

  /** Null if the row has none. */
  public @Nullable Entry of(RowImage given) throws SQLException {
    RowImage row = withKey(given);
    if (row.hasNull(required())) {
      return null;
    }
    List<Argument> placing = row.values(table.placementColumns());
    return new Entry(
        row,
        rows.bucket(placing, row.context()),
        rows.place(placing, row.context()).partition(),
        KeyTokens.ofColumns(row.keys(identifying)),
        own.place(row.values(index.distribution().columns()), row.context()).shard());
  }

  public ShardSql insert(Entry entry) throws SQLException {
    return fill(insert, entry);
  }

  /** Deletes one such entry. */
  public ShardSql delete(Entry entry) throws SQLException {
    return fill(delete, entry);
  }

  private ShardSql fill(Template template, Entry entry) throws SQLException {
    List<Argument> arguments = new ArrayList<>(entry.values.values(index.columns()));
    arguments.add(Argument.Bound.of(entry.row));
    arguments.add(Argument.Bound.of(entry.bucket));
    arguments.add(Argument.Bound.of(GlobalIndex.partitionNumber(entry.partition)));
    arguments.add(
        new Argument.Bound(
            Argument.Setter.STRING, entry.partition == null ? null : entry.partition.text()));
    return template.fill(
        entry.shard, TemplateArguments.of(dialect, arguments), List.of(entries.base().name()));
  }

  /** A query for whole entries, as {@link #read} takes them, to which a WHERE can be added. */
  public String select() {
    return entries.columns().stream()
            .map(column -> dialect.lossless(column, column.name()))
            .collect(joining(", ", "SELECT ", ", "))
        + String.join(
            ", ",
            GlobalIndex.ROW,
            GlobalIndex.BUCKET,
            GlobalIndex.PARTITION,
            GlobalIndex.PARTITION_TEXT)
        + " FROM "
        + name();
  }

  /**
   * An entry as a shard has it.
   *
   * @param indexed the first values of a row of {@link #select}
   * @param rest that row
   */
  public Entry read(int shard, List<Argument> indexed, ResultSet rest, PlanContext context)
      throws SQLException {
    Map<String, Argument> values = new HashMap<>();
    for (int i = 0; i < indexed.size(); i++) {
      values.put(index.columns().get(i), indexed.get(i));
    }
    IndexLookup.RowLocation location = location(rest, indexed.size() + 2);
    return new Entry(
        new RowImage(table, values, context),
        location.bucket(),
        table.partitioning() == null ? null : location.partition(),
        rest.getLong(indexed.size() + 1),
        shard);
  }

  /** Reads the bucket and the two partition columns, which start at the given one. */
  public static IndexLookup.RowLocation location(ResultSet row, int first) throws SQLException {
    String text = row.getString(first + 2);
    return new IndexLookup.RowLocation(
        row.getInt(first),
        text == null ? PartitionId.of(row.getLong(first + 1)) : PartitionId.of(text));
  }
}
