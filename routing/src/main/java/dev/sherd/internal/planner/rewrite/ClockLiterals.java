package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.sql.ClockWords;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Insert;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Spells out the {@link ClockWords} that a write gives as times. The clock is then read once, as
 * for any function, and all shards get the same time.
 */
final class ClockLiterals {
  private final Binding binding;
  private final Table table;
  private final Edits edits;

  private ClockLiterals(Binding binding, Table table) {
    this.binding = binding;
    this.table = table;
    this.edits = new Edits(binding.tokens());
  }

  static Binding apply(Binding binding) throws SQLException {
    Source target = binding.target();
    Table table = target == null ? null : target.table();
    return table != null && table.hasStandIn() && binding.syntax().has(Syntax.Feature.CLOCK_WORDS)
        ? new ClockLiterals(binding, table).apply()
        : binding;
  }

  private Binding apply() throws SQLException {
    if (binding.statement() instanceof Insert insert) {
      List<String> names =
          insert.columns() != null
              ? insert.columns()
              : table.visibleColumns().stream().map(Column::name).toList();
      for (List<Expr> row : insert.rows()) {
        for (int i = 0; i < Math.min(row.size(), names.size()); i++) {
          assign(names.get(i), row.get(i));
        }
      }
      insert.assignments().forEach(this::assign);
      insert.conditions().forEach(this::search);
    } else if (binding.statement() instanceof Change change) {
      change.assignments().forEach(this::assign);
      Expr.conjuncts(change.where()).forEach(this::search);
    }
    return edits.isEmpty() ? binding : Binding.of(edits.render(), binding.namespace());
  }

  private void assign(Dml.Assignment assignment) {
    List<Expr> values =
        assignment.columns().size() > 1 && assignment.value() instanceof Expr.Row row
            ? row.items()
            : List.of(assignment.value());
    for (int i = 0; i < Math.min(values.size(), assignment.columns().size()); i++) {
      assign(assignment.columns().get(i).last(), values.get(i));
    }
  }

  private void assign(String name, Expr value) {
    Column column = table.find(name, binding.syntax());
    if (column == null || !replace(value, value, column.type())) {
      search(value);
    }
  }

  /** Looks for those whose type a cast gives, or a column beside them. */
  private void search(Expr whole) {
    whole.walk(
        part -> {
          if (part instanceof Expr.Cast cast) {
            return !replace(cast, cast.operand(), cast.type());
          }
          String type = typeAmong(part);
          if (type != null) {
            for (Expr operand : part.children()) {
              var unused = replace(operand, operand, type);
            }
          }
          return true;
        });
  }

  /** The type of a column that this compares with, or chooses from; without its precision. */
  private @Nullable String typeAmong(Expr part) {
    boolean sharesType =
        part instanceof Expr.Comparison
            || part instanceof Expr.Between
            || (part instanceof Expr.Call call
                && call.name().matches("coalesce|greatest|least|nullif"));
    for (Expr operand : sharesType ? part.children() : List.<Expr>of()) {
      ColumnRef reference = binding.column(operand);
      Column column = reference == null ? null : binding.origin(reference);
      if (column != null) {
        return column.type().replaceFirst("\\(\\d+\\)", "");
      }
    }
    return null;
  }

  /** Returns whether the value is such a word. */
  private boolean replace(Expr replaced, Expr value, String type) {
    String expression =
        value.bare() instanceof Expr.Constant constant && ClockWords.suit(type, binding.syntax())
            ? ClockWords.expression(constant.literal().text(), binding.syntax())
            : null;
    if (expression != null) {
      edits.replace(replaced.span(), "CAST(" + expression + " AS " + type + ")");
    }
    return expression != null;
  }
}
