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
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs a {@link CompoundPlan} as plain statements, each of which goes through a gateway. */
public final class CompoundExecutor {
  private static final Set<Integer> COLLATED = Set.of(Types.VARCHAR, Types.CHAR, Types.ARRAY);

  private final StatementContext execution;
  private final boolean collates;
  private final List<@Nullable Argument> arguments;
  private final int given;

  /** A result, in memory. */
  record Buffered(List<String> labels, List<String> types, List<Argument.Fetched[]> rows) {}

  private CompoundExecutor(
      StatementContext execution, boolean collates, @Nullable Argument[] arguments) {
    this.execution = execution;
    this.collates = collates;
    this.arguments = new ArrayList<>(Arrays.asList(arguments));
    this.given = arguments.length;
  }

  public static Outcome run(
      StatementContext execution,
      CompoundPlan plan,
      @Nullable Argument[] arguments,
      KeyRequest keys,
      ResultKind expected)
      throws SQLException {
    if (!(plan instanceof CompoundPlan.IntoVariables)) {
      execution.transactions().requireWritable();
    }
    execution.took(PlanStep.ROW_BY_ROW);
    CompoundExecutor executor = new CompoundExecutor(execution, plan.collates(), arguments);
    StatementControl control = execution.control();
    long maxRows = control.maxRows();
    return control.unlimited(
        () ->
            execution
                .atomicity()
                .asOneStatement(() -> executor.run(plan, maxRows, keys, expected)));
  }

  private Outcome run(CompoundPlan plan, long maxRows, KeyRequest keys, ResultKind expected)
      throws SQLException {
    String last;
    if (plan instanceof CompoundPlan.WritingWith with) {
      last = new WritingCteExecutor(this).prepareLast(with);
    } else if (plan instanceof CompoundPlan.LockFirst claim) {
      last = new LockingExecutor(this).prepare(claim);
    } else if (plan instanceof CompoundPlan.LockedJoin join) {
      last = new LockingExecutor(this).prepare(join);
    } else if (plan instanceof CompoundPlan.IntoVariables into) {
      last = assignment(into);
    } else {
      expected.require(false);
      long count =
          plan instanceof CompoundPlan.Merge merge
              ? new MergeExecutor(this, merge).run()
              : plan instanceof CompoundPlan.Checked checked
                  ? writeChecked(checked)
                  : writeEach((CompoundPlan.SeveralTables) plan);
      execution.values().changed(count);
      return Outcome.ofCount(count);
    }
    execution.control().setMaxRows(maxRows);
    return run(last, keys, expected);
  }

  /** The server is given as many rows, up to two, so that it warns or fails as it would. */
  private String assignment(CompoundPlan.IntoVariables plan) throws SQLException {
    Buffered result = requireNonNull(buffer(plan.query()));
    List<Argument.Fetched[]> rows = result.rows();
    String values =
        rows.isEmpty()
            ? String.join(", ", Collections.nCopies(result.labels().size(), "NULL"))
            : markers(rows.get(0));
    return "SELECT %s INTO %s FROM (SELECT 1 AS n UNION SELECT 2) AS sherd_rows WHERE n <= %d"
        .formatted(values, plan.variables(), Math.min(2, rows.size()));
  }

  private long writeChecked(CompoundPlan.Checked plan) throws SQLException {
    List<Argument.Fetched[]> rows = rows(plan.sql());
    for (Argument.Fetched[] row : rows) {
      for (int i = row.length - 1; i >= 0; i--) {
        if (!String.valueOf(row[i].value()).startsWith("t")) {
          throw SqlState.VIEW_CHECK.error(
              "The new row violates the check option of the view " + plan.views().get(i) + ".");
        }
      }
    }
    return rows.size();
  }

  /** A row that the join gives twice is written once, and one that an outer join lacks never. */
  private long writeEach(CompoundPlan.SeveralTables plan) throws SQLException {
    List<Argument.Fetched[]> rows = rows(plan.query());
    long count = 0;
    for (CompoundPlan.TableWrite write : plan.writes()) {
      Set<List<@Nullable Object>> seen = new HashSet<>();
      for (Argument.Fetched[] row : rows) {
        List<@Nullable Object> key =
            identity(
                write.key().stream().map(column -> row[column]).toArray(Argument.Fetched[]::new));
        if (!key.contains(null) && seen.add(key)) {
          setFurther(row);
          count += update(write.sql());
        }
      }
    }
    return count;
  }

  /** Equal for equal values of one table's key. */
  static List<@Nullable Object> identity(Argument.Fetched[] key) {
    List<@Nullable Object> parts = new ArrayList<>();
    for (Argument.Fetched part : key) {
      parts.add(part.value() instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : part.value());
    }
    return parts;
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

  /** Makes these the only arguments after the statement's own. */
  void setFurther(Argument[]... values) {
    arguments.subList(given, arguments.size()).clear();
    Arrays.stream(values).flatMap(Arrays::stream).forEach(arguments::add);
  }

  /** Adds the values as arguments, and returns their markers with commas between. */
  String markers(Argument[] values) {
    return Arrays.stream(values).map(this::add).collect(Collectors.joining(", "));
  }

  List<Argument.Fetched[]> rows(String sql) throws SQLException {
    return requireNonNull(buffer(sql)).rows();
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
