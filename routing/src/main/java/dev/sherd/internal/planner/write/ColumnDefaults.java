package dev.sherd.internal.planner.write;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Defaults;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.plan.ClockReading;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.planner.read.ReadPlanner;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.StatementRewriter;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.ClockWords;
import java.sql.SQLException;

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

  Value value(Column column) throws SQLException {
    String sql = column.defaultSql();
    if (sql == null) {
      return new Value.Fixed(Argument.Literal.NULL);
    }
    Binding written = Binding.of("SELECT " + sql, namespace);
    boolean once = !column.filled() && written.isRepeatable(written.tokens().all());
    if (once && Defaults.readsClock(column, namespace)) {
      // A time gets its column's type, so that a COPY can carry it as text.
      return clock.add(
          ClockWords.suit(column.type(), namespace.syntax())
              ? "CAST(" + sql + " AS " + column.type() + ")"
              : sql);
    }
    BoundStatement bound = StatementRewriter.apply(written, 0, ReadPlanner::plan);
    Value value = bound.value(bound.binding().blocks().get(0).items().get(0).expr());
    if (value instanceof Value.Fixed) {
      return value;
    }
    Value scoped = new Value.Scoped(value, bound.computed());
    return once ? new Value.Once(scoped) : scoped;
  }
}
