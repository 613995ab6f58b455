package dev.sherd.internal.query.cursor;

import dev.sherd.internal.backend.Values;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.SherdFunction;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ColumnsMetaData;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.sql.Argument;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows in which some columns are Sherd's functions, computed as each row is reached. */
public final class PerRowRows extends ForwardingRows {

  private final ReadPlan.PerRow plan;
  private final PlanContext context;
  private final Values values;
  private final int width;
  private final @Nullable Object[] computed;
  private final @Nullable SherdFunction[] functions;
  private final ResultSet computedRow;

  public PerRowRows(Rows inner, ReadPlan.PerRow plan, PlanContext context, Values values)
      throws SQLException {
    super(inner);
    this.plan = plan;
    this.context = context;
    this.values = values;
    this.width = inner.width() - plan.hidden();
    this.computed = new Object[width];
    this.functions = new SherdFunction[width];
    this.computedRow = ValuesCursor.row(computed);
    plan.calls().forEach(call -> functions[call.column() - 1] = call.call().function());
  }

  @Override
  public boolean next() throws SQLException {
    if (!current.next()) {
      return false;
    }
    int operand = width;
    for (ReadPlan.RowCall call : plan.calls()) {
      List<Argument> operands = new ArrayList<>();
      while (operands.size() < call.types().size()) {
        operands.add(current.fetch(++operand));
      }
      computed[call.column() - 1] =
          ((Argument.Bound) context.call(call.call(), operands, call.types())).value();
    }
    return true;
  }

  @Override
  public ResultSet holder(int column) throws SQLException {
    return functions[column - 1] == null ? current.holder(column) : computedRow;
  }

  @Override
  public Argument.Fetched fetch(int column) throws SQLException {
    SherdFunction function = functions[column - 1];
    return function == null
        ? current.fetch(column)
        : values.made(computed[column - 1], function.givesText() ? "" : "bigint");
  }

  @Override
  public int width() {
    return width;
  }

  @Override
  public ResultSetMetaData metaData() throws SQLException {
    ResultSetMetaData all = current.metaData();
    return new ColumnsMetaData(
        width,
        column -> {
          SherdFunction function = functions[column - 1];
          String label = all.getColumnLabel(column);
          return function == null
              ? ColumnInfo.read(all, column)
              : function.givesText() ? ColumnInfo.text(label) : ColumnInfo.bigint(label);
        });
  }
}
