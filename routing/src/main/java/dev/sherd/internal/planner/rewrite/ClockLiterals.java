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
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps {@link ClockWords} from giving a broadcast table's copies different times. Those of a known
 * type are spelt out, so that the clock is read once, as for any function. Others are refused.
 */
final class ClockLiterals {
  private final Binding binding;
  private final Edits edits;

  private record Assigned(Column column, Expr value) {}

  private ClockLiterals(Binding binding) {
    this.binding = binding;
    this.edits = new Edits(binding.tokens());
  }

  static Binding spellOut(Binding binding) throws SQLException {
    Table table = copies(binding);
    if (table == null) {
      return binding;
    }
    ClockLiterals words = new ClockLiterals(binding);
    for (Assigned each : assigned(binding, table)) {
      if (!words.replace(each.value, each.value, each.column.type())) {
        words.search(each.value);
      }
    }
    if (binding.statement() instanceof Insert insert) {
      insert.conditions().forEach(words::search);
    } else if (binding.statement() instanceof Change change) {
      Expr.conjuncts(change.where()).forEach(words::search);
    }
    return words.edits.isEmpty() ? binding : Binding.of(words.edits.render(), binding.namespace());
  }

  /**
   * Refuses the words that {@link #spellOut} has left, and returns the markers that could hold one.
   * An INSERT looks at its rows' plain values by itself.
   */
  static List<Expr.Marker> unchecked(Binding binding) throws SQLException {
    Table table = copies(binding);
    List<Expr> values = new ArrayList<>();
    for (Assigned each : table == null ? List.<Assigned>of() : assigned(binding, table)) {
      boolean cell =
          binding.statement() instanceof Insert insert
              && !insert.tail().contains(each.value.span());
      if (ClockWords.occurIn(each.column.type(), binding.syntax())
          && !(cell && each.value.isValue())) {
        each.value.walk(
            part ->
                !(part instanceof Expr.Comparison || part instanceof Expr.In) && values.add(part));
      }
    }
    List<Expr.Marker> markers = new ArrayList<>();
    for (Expr value : values) {
      if (value instanceof Expr.Constant constant) {
        ClockWords.requireNone(constant.literal());
      } else if (value instanceof Expr.Marker marker) {
        markers.add(marker);
      }
    }
    return markers;
  }

  /** The table that is written; null unless it is broadcast, on a backend with such words. */
  private static @Nullable Table copies(Binding binding) {
    Source target = binding.target();
    Table table = target == null ? null : target.table();
    return table != null && table.broadcast() && binding.syntax().has(Syntax.Feature.CLOCK_WORDS)
        ? table
        : null;
  }

  private static List<Assigned> assigned(Binding binding, Table table) {
    List<Assigned> all = new ArrayList<>();
    BiConsumer<List<String>, List<Expr>> pair =
        (names, values) -> {
          for (int i = 0; i < Math.min(names.size(), values.size()); i++) {
            Column column = table.find(names.get(i), binding.syntax());
            if (column != null) {
              all.add(new Assigned(column, values.get(i)));
            }
          }
        };

    if (binding.statement() instanceof Insert insert) {
      List<String> names =
          Objects.requireNonNullElse(
              insert.columns(), table.visibleColumns().stream().map(Column::name).toList());
      insert.rows().forEach(row -> pair.accept(names, row));
    }
    for (Dml.Assignment each : binding.statement().assignments()) {
      pair.accept(
          each.columns().stream().map(Expr.Name::last).toList(),
          each.columns().size() > 1 && each.value() instanceof Expr.Row row
              ? row.items()
              : List.of(each.value()));
    }
    return all;
  }

  /** Looks for those whose type a cast gives, or the column that they are compared with. */
  private void search(Expr whole) {
    whole.walk(
        part -> {
          if (part instanceof Expr.Comparison comparison) {
            compare(comparison.left(), comparison.right());
            compare(comparison.right(), comparison.left());
          } else if (part instanceof Expr.Between between) {
            compare(between.operand(), between.low());
            compare(between.operand(), between.high());
          }
          return !(part instanceof Expr.Cast cast && replace(cast, cast.operand(), cast.type()));
        });
  }

  private void compare(Expr subject, Expr value) {
    ColumnRef reference = binding.column(subject);
    Column column = reference == null ? null : binding.origin(reference);
    if (column != null) {
      // A comparison does not round to the column's precision.
      var unused = replace(value, value, column.type().replaceFirst("\\(\\d+\\)", ""));
    }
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
