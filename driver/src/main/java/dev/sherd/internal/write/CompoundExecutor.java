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
import org.jspecify.annotations.Nullable;

/** Runs the statements that a {@link CompoundPlan} comes to, as the application could have. */
public final class CompoundExecutor {
  private final StatementContext execution;
  private final boolean collates;
  private final List<@Nullable Argument> arguments;

  /** A result, in memory. */
  record Kept(List<String> labels, List<String> types, List<Argument.Fetched[]> rows) {}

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
    execution.session().transactions().requireWritable();
    execution.took(PlanStep.ROW_BY_ROW);
    CompoundExecutor parts = new CompoundExecutor(execution, plan.collates(), arguments);
    StatementControl control = execution.control();
    int fetchSize = control.fetchSize();
    long maxRows = control.maxRows();
    // A result must be whole before the next part runs, and before the commit.
    control.setFetchSize(0);
    control.setMaxRows(0);
    try {
      return execution
          .session()
          .atomicity()
          .asOneStatement(
              () -> {
                if (plan instanceof CompoundPlan.Merge merge) {
                  expected.require(false);
                  return Outcome.ofCount(
                      new MergeExecutor(parts, merge, execution.namespace()).run());
                }
                String last =
                    new WritingCteExecutor(parts).prepareLast((CompoundPlan.WritingWith) plan);
                control.setMaxRows(maxRows);
                return parts.run(last, keys, expected);
              });
    } finally {
      control.setFetchSize(fetchSize);
      control.setMaxRows(maxRows);
    }
  }

  private Outcome run(String sql, KeyRequest keys, ResultKind expected) throws SQLException {
    return execution
        .engine()
        .execute(
            new Shape(sql, arguments.size(), List.of()),
            arguments.toArray(Argument[]::new),
            keys,
            expected,
            execution.control());
  }

  /** Returns its marker. */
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
  @Nullable Kept keep(String sql) throws SQLException {
    try (Rows rows = (Rows) run(sql, KeyRequest.NONE, ResultKind.EITHER).rows()) {
      if (rows == null) {
        return null;
      }
      List<ColumnInfo> columns = Rows.columnsOf(rows.metaData());
      if (collates
          && columns.stream()
              .anyMatch(
                  column ->
                      column.type() == Types.VARCHAR
                          || column.type() == Types.CHAR
                          || column.type() == Types.ARRAY)) {
        throw SqlState.REFUSED.error(
            "Text would lose its collation on the way from one part of this statement to the next. Use separate statements.");
      }
      Kept kept =
          new Kept(
              columns.stream().map(ColumnInfo::label).toList(),
              execution.shards().values().typeNames(rows.metaData()),
              new ArrayList<>());
      while (rows.next()) {
        if (kept.rows.size() >= execution.cluster().options().maxGatherRows()) {
          throw execution.pastGatherLimit("a part of the statement", "Write fewer rows at a time");
        }
        kept.rows.add(rows.fetchRow());
      }
      return kept;
    }
  }

  Syntax syntax() {
    return execution.namespace().syntax();
  }
}
