package dev.sherd.internal.analysis;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.sql.ClockWords;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.List;

/** Whether two shards could give a column different values by its default. */
public final class Defaults {
  private Defaults() {}

  /** False for one that also needs another column or a variable, which is left to the shard. */
  public static boolean readsClock(Column column, Namespace namespace) throws SQLException {
    return functions(column, namespace).contains(FunctionKind.CLOCK)
        && Binding.of("SELECT " + column.defaultSql(), namespace).operations().stream()
            .flatMap(operation -> operation.children().stream())
            .noneMatch(part -> part instanceof Expr.Name || part instanceof Expr.Variable);
  }

  /** Whether it differs in any way between calls or shards. */
  public static boolean varies(Column column, Namespace namespace) throws SQLException {
    String sql = column.defaultSql();
    // Each shard has fixed its own time for DEFAULT 'now', and shows it as a constant with a
    // fraction.
    return (sql != null
            && ClockWords.suit(column.type(), namespace.syntax())
            && sql.matches("'[^']*:\\d\\d\\.\\d.*"))
        || functions(column, namespace).stream().anyMatch(kind -> kind != FunctionKind.PURE);
  }

  private static List<FunctionKind> functions(Column column, Namespace namespace)
      throws SQLException {
    String sql = column.defaultSql();
    if (sql == null
        || column.computed()
        || (!sql.contains("(") && !Syntax.lowerAscii(sql).matches("(?s).*(current_|local).*"))) {
      return List.of();
    }
    try {
      Binding binding = Binding.of("SELECT " + sql, namespace);
      return binding.calls().stream().map(binding::kind).toList();
    } catch (SQLException e) {
      // The shard can still evaluate a default that Sherd cannot read.
      if (SqlState.SYNTAX.matches(e)) {
        return List.of(FunctionKind.UNKNOWN);
      }
      throw e;
    }
  }
}
