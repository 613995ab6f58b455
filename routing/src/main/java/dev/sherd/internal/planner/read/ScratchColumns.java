package dev.sherd.internal.planner.read;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.GatherInput;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The columns of one scratch table, numbered as they are added. */
final class ScratchColumns {
  private final Dialect dialect;
  private final List<Column> columns = new ArrayList<>();
  private final List<String> reads = new ArrayList<>();

  ScratchColumns(Dialect dialect) {
    this.dialect = dialect;
  }

  /** Returns the new column's position, counted from 0. */
  int add(ExprType type) {
    String name = "sherd_c" + (columns.size() + 1);
    columns.add(type.scratchColumn(name));
    reads.add(type.read(name, dialect));
    return columns.size() - 1;
  }

  /** The expression that gives a column back as it was. */
  String read(int position) {
    return reads.get(position);
  }

  List<Column> columns() {
    return columns;
  }

  /** Names the columns of a query over empty tables, and keeps it from running. */
  static Template empty(List<Column> columns, String overEmptyTables, Syntax syntax)
      throws SQLException {
    String names = syntax.quoteNames(columns.stream().map(Column::name).toList());
    return Template.of(
        "WITH sherd_rows ("
            + names
            + ") AS ("
            + overEmptyTables
            + ") SELECT * FROM sherd_rows LIMIT 0",
        syntax);
  }

  GatherInput input(String label, ReadPlan plan, String overEmptyTables) throws SQLException {
    return new GatherInput(
        label,
        columns,
        plan,
        empty(columns, overEmptyTables, dialect.syntax()),
        List.of(),
        List.of(),
        false,
        false,
        false);
  }
}
