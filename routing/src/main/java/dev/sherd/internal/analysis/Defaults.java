package dev.sherd.internal.analysis;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.sql.ClockWords;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Whether two shards could give a column different values by its default. */
public final class Defaults {
  private Defaults() {}

  /** False for one that also needs another column or a variable, which is left to the shard. */
  public static boolean readsClock(Column column, Namespace namespace) throws SQLException {
    Binding binding = mayCall(column) ? parse(column, namespace) : null;
    return binding != null
        && binding.calls().stream().anyMatch(call -> binding.kind(call) == FunctionKind.CLOCK)
        && binding.operations().stream()
            .flatMap(operation -> operation.children().stream())
            .noneMatch(part -> part instanceof Expr.Name || part instanceof Expr.Variable);
  }

  /** Whether it differs in any way between calls or shards. */
  public static boolean varies(Column column, Namespace namespace) throws SQLException {
    String sql = column.defaultSql();
    // Each shard has fixed its own time for DEFAULT 'now', and shows it as a constant with a
    // fraction.
    if (sql != null
        && ClockWords.suit(column.type(), namespace.syntax())
        && sql.matches("'[^']*:\\d\\d\\.\\d.*")) {
      return true;
    }
    if (!mayCall(column)) {
      return false;
    }
    Binding binding = parse(column, namespace);
    return binding == null
        || binding.calls().stream().anyMatch(call -> binding.kind(call) != FunctionKind.PURE);
  }

  private static boolean mayCall(Column column) {
    String sql = column.defaultSql();
    return sql != null
        && !column.computed()
        && (sql.contains("(") || Syntax.lowerAscii(sql).matches("(?s).*(current_|local).*"));
  }

  /** Null for a default that Sherd cannot read, which the shard can still evaluate. */
  private static @Nullable Binding parse(Column column, Namespace namespace) throws SQLException {
    try {
      return Binding.of("SELECT " + column.defaultSql(), namespace);
    } catch (SQLException e) {
      if (SqlState.SYNTAX.matches(e)) {
        return null;
      }
      throw e;
    }
  }
}
