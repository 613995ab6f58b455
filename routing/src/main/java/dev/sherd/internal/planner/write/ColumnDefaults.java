package dev.sherd.internal.planner.write;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Defaults;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.plan.ClockReading;
import dev.sherd.internal.plan.InsertPlan.Cell;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.read.ReadPlanner;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.StatementRewriter;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.ClockWords;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Column defaults that Sherd evaluates itself. */
final class ColumnDefaults {
  private final Namespace namespace;
  private final ClockReading clock;

  /** Their time is that of the statement's own expressions. */
  ColumnDefaults(BoundStatement statement) {
    this.namespace = statement.namespace();
    this.clock =
        statement.computed().stream()
            .filter(Value.Clock.class::isInstance)
            .map(time -> ((Value.Clock) time).reading())
            .findFirst()
            .orElseGet(() -> statement.queries().clock(0));
  }

  /**
   * What an INSERT sends for the column.
   *
   * @param known whether Sherd must know the value
   */
  Cell cell(Column column, boolean known) throws SQLException {
    if (column.defaultSql() == null) {
      return new Cell.Known(new Value.Fixed(Argument.Literal.NULL));
    }
    Binding written = Binding.of("SELECT " + column.defaultSql(), namespace);
    Expr expr = written.blocks().get(0).items().get(0).expr();
    String sql = written.tokens().text(expr.span());
    boolean once = !column.filled() && written.isRepeatable(expr.span());
    if (Defaults.readsClock(column, namespace)) {
      if (once && ClockWords.suit(column.type(), namespace.syntax())) {
        // With its column's type, a COPY can carry it as text.
        return new Cell.Known(clock.add("CAST(" + sql + " AS " + column.type() + ")"));
      }
      if (!known) {
        return withTimes(written, expr);
      }
      if (once) {
        return new Cell.Known(clock.add(sql));
      }
    }
    BoundStatement bound = StatementRewriter.apply(written, 0, ReadPlanner::plan);
    Value value = bound.value(bound.binding().blocks().get(0).items().get(0).expr());
    Value scoped = new Value.Scoped(value, bound.computed());
    return new Cell.Known(
        value instanceof Value.Fixed ? value : once ? new Value.Once(scoped) : scoped);
  }

  /** The shard computes the rest, since a fetched result can lose digits or its type. */
  private Cell withTimes(Binding written, Expr expr) throws SQLException {
    Edits edits = new Edits(written.tokens());
    List<Value> times = new ArrayList<>();
    for (Expr.Call call : written.calls()) {
      if (written.kind(call) == FunctionKind.CLOCK) {
        edits.replace(call.span(), Tokens.marker(times.size()));
        times.add(clock.add(written.tokens().text(call.span())));
      }
    }
    return new Cell.Text(Template.of(edits.render(expr.span()), namespace.syntax()), times);
  }
}
