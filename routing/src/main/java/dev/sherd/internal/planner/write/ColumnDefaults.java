package dev.sherd.internal.planner.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.planner.read.ReadPlanner;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.StatementRewriter;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.ClockWords;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;

/** Column defaults that Sherd evaluates itself. */
final class ColumnDefaults {
  private ColumnDefaults() {}

  /**
   * Whether the default reads the clock or, if {@code volatileToo}, differs in any way between
   * calls.
   */
  static boolean varies(Column column, boolean volatileToo, Namespace namespace)
      throws SQLException {
    String sql = requireNonNull(column.defaultSql());
    // Each shard has fixed its own time for DEFAULT 'now', and shows it as a constant with a
    // fraction.
    if (volatileToo
        && ClockWords.suit(column.type(), namespace.syntax())
        && sql.matches("'[^']*:\\d\\d\\.\\d.*")) {
      return true;
    }
    if (!sql.contains("(") && !Syntax.lowerAscii(sql).matches("(current_|local).*")) {
      return false;
    }
    Binding binding = Binding.of("SELECT " + sql, namespace);
    return binding.calls().stream()
        .map(binding::kind)
        .anyMatch(kind -> kind == FunctionKind.CLOCK || (volatileToo && kind != FunctionKind.PURE));
  }

  static Value value(Column column, Namespace namespace) throws SQLException {
    if (column.defaultSql() == null) {
      return new Value.Fixed(Argument.Literal.NULL);
    }
    Binding written = Binding.of("SELECT " + column.defaultSql(), namespace);
    BoundStatement bound = StatementRewriter.apply(written, 0, ReadPlanner::plan);
    Value value = bound.value(bound.binding().blocks().get(0).items().get(0).expr());
    if (value instanceof Value.Fixed) {
      return value;
    }
    Value scoped = new Value.Scoped(value, bound.computed());
    return column.filled() || !written.isRepeatable(written.tokens().all())
        ? scoped
        : new Value.Once(scoped);
  }
}
