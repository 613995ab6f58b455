package dev.sherd.internal.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs a {@link CompoundPlan} as plain statements, each of which goes through a gateway. */
public final class CompoundExecutor {
  private static final Set<Integer> COLLATED = Set.of(Types.VARCHAR, Types.CHAR, Types.ARRAY);

  private final StatementContext execution;
  private final boolean collates;
  private final List<@Nullable Argument> arguments;

  /** A result, in memory. */
  record Buffered(List<String> labels, List<String> types, List<Argument.Fetched[]> rows) {}

  private CompoundExecutor(
      StatementContext execution, boolean collates, @Nullable Argument[] arguments) {
    this.execution = execution;
    this.collates = collates;
    this.arguments = new ArrayList<>(Arrays.asList(arguments));
  }

  public static Outcome run(
      StatementContext execution,
      CompoundPlan plan,
      @Nullable Argument[] arguments,
      KeyRequest keys,
      ResultKind expected)
      throws SQLException {
    execution.transactions().requireWritable();
    execution.took(PlanStep.ROW_BY_ROW);
    CompoundExecutor executor = new CompoundExecutor(execution, plan.collates(), arguments);
    StatementControl control = execution.control();
    int fetchSize = control.fetchSize();
    long maxRows = control.maxRows();
    // A result must be read to its end before the next statement runs, and before the commit.
    control.setFetchSize(0);
    control.setMaxRows(0);
    try {
      return execution
          .atomicity()
          .asOneStatement(() -> executor.run(plan, maxRows, keys, expected));
    } finally {
      control.setFetchSize(fetchSize);
      control.setMaxRows(maxRows);
    }
  }

  private Outcome run(CompoundPlan plan, long maxRows, KeyRequest keys, ResultKind expected)
      throws SQLException {
    if (plan instanceof CompoundPlan.Merge merge) {
      expected.require(false);
      return Outcome.ofCount(new MergeExecutor(this, merge, execution.namespace()).run());
    }
    String last = new WritingCteExecutor(this).prepareLast((CompoundPlan.WritingWith) plan);
    execution.control().setMaxRows(maxRows);
    return run(last, keys, expected);
  }

  private Outcome run(String sql, KeyRequest keys, ResultKind expected) throws SQLException {
    Shape shape = new Shape(sql, arguments.size(), List.of());
    Argument[] values = arguments.toArray(Argument[]::new);
    return execution.engine().execute(shape, values, keys, expected, execution.control());
  }

  /** Adds an argument, and returns its marker. */
  String add(Argument argument) {
    arguments.add(argument);
    return Tokens.marker(arguments.size() - 1);
  }

  long update(String sql) throws SQLException {
    return run(sql, KeyRequest.NONE, ResultKind.COUNT).count();
  }

  boolean finds(String sql) throws SQLException {
    try (Cursor rows = requireNonNull(run(sql, KeyRequest.NONE, ResultKind.ROWS).rows())) {
      return rows.next();
    }
  }

  /** Null if the statement returns no rows. */
  @Nullable Buffered buffer(String sql) throws SQLException {
    try (Rows rows = (Rows) run(sql, KeyRequest.NONE, ResultKind.EITHER).rows()) {
      if (rows == null) {
        return null;
      }
      List<ColumnInfo> columns = Rows.columnsOf(rows.metaData());
      if (collates && columns.stream().anyMatch(column -> COLLATED.contains(column.type()))) {
        throw SqlState.REFUSED.error(
            "Text would lose its collation on the way from one part of this statement to the next. Use separate statements.");
      }
      return new Buffered(
          columns.stream().map(ColumnInfo::label).toList(),
          execution.backend().values().typeNames(rows.metaData()),
          execution.gather(rows, "a part of the statement", "Write fewer rows at a time"));
    }
  }

  Syntax syntax() {
    return execution.syntax();
  }
}
