package dev.sherd.internal.analysis;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Query;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One occurrence of a table, subquery or function in a FROM clause, or the target of a write. */
public final class Source {
  final From node;
  final String name;
  final Block block;
  @Nullable Table table;
  @Nullable Query query;
  Dml.@Nullable Cte cte;
  @Nullable List<String> columns;
  boolean nullable;
  List<Condition> facts = List.of();

  Source(From node, String name, Block block) {
    this.node = node;
    this.name = name;
    this.block = block;
  }

  public From node() {
    return node;
  }

  /** The name that qualifies its columns; empty if it has none. */
  public String name() {
    return name;
  }

  public Block block() {
    return block;
  }

  /** Null for anything but a table, and for a table that nobody can describe. */
  public @Nullable Table table() {
    return table;
  }

  /** The query of a subquery or CTE. */
  public @Nullable Query query() {
    return query;
  }

  public Dml.@Nullable Cte cte() {
    return cte;
  }

  /** Whether its rows are stored somewhere, not computed by the statement. */
  public boolean stored() {
    return node instanceof From.Named && query == null;
  }

  public boolean keyed() {
    return table != null && table.keyed();
  }

  /** Whether only shard 0 has its rows. */
  public boolean single() {
    return stored() && (table == null || table.single());
  }

  /** Null if they are not known. One without a name is empty. */
  public @Nullable List<String> columns() {
    return columns;
  }

  /** Whether an outer join can put NULLs in its place. */
  public boolean nullable() {
    return nullable;
  }

  /** Conditions that each row meets if it can affect the result. The others may be left out. */
  public List<Condition> facts() {
    return facts;
  }

  /** The table's column that goes by this name here. */
  public @Nullable Column tableColumn(String columnName) {
    int index = columns == null ? -1 : columns.indexOf(columnName);
    return table == null || index < 0 ? null : table.columns().get(index);
  }

  /** One of the table's columns, by its name in the table. */
  public ColumnRef ref(String tableColumn) {
    Table known = requireNonNull(table);
    return new ColumnRef(
        this, requireNonNull(columns).get(known.columns().indexOf(known.column(tableColumn))));
  }

  /** The columns of its hash key. */
  public List<ColumnRef> key() {
    return table == null
        ? List.of()
        : table.distribution().columns().stream().map(this::ref).toList();
  }

  @Override
  public String toString() {
    return table == null ? name : table.name().name();
  }
}
