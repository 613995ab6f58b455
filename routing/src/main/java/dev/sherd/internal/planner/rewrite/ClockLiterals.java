package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.sql.ClockWords;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * Keeps {@link ClockWords} from meaning another time on each shard. Those of a known type are spelt
 * out, so that the clock is read once, as for any function. Others are refused where they could
 * make a broadcast table's copies differ.
 */
final class ClockLiterals {
  /**
   * A value that the backend reads as this type.
   *
   * @param whole the cast around it, or else the value itself
   */
  private record Typed(Expr value, String type, Expr whole) {
    Typed(Expr value, String type) {
      this(value, type, value);
    }
  }

  private ClockLiterals() {}

  static Binding spellOut(Binding binding) throws SQLException {
    Syntax syntax = binding.syntax();
    if (!syntax.has(Syntax.Feature.CLOCK_WORDS) || !StatementRewriter.isDistributed(binding)) {
      return binding;
    }
    Edits edits = new Edits(binding.tokens());
    List<Typed> typed = inferred(binding);
    typed.addAll(assigned(binding, selected(binding)));
    for (Typed each : typed) {
      String expression =
          each.value.bare() instanceof Expr.Constant constant
              ? ClockWords.expression(constant.literal().text(), syntax)
              : null;
      if (expression != null && ClockWords.suit(each.type, syntax)) {
        edits.replace(each.whole.span(), "CAST(" + expression + " AS " + each.type + ")");
      }
    }
    return edits.isEmpty() ? binding : Binding.of(edits.render(), binding.namespace());
  }

  /**
   * In a write of a broadcast table, refuses the words that {@link #spellOut} has left, and returns
   * the markers that could hold one. An INSERT looks at its rows' plain values by itself.
   */
  static List<Expr.Marker> unchecked(Binding binding) throws SQLException {
    Table table = binding.targetTable();
    if (table == null || !table.broadcast() || !binding.syntax().has(Syntax.Feature.CLOCK_WORDS)) {
      return List.of();
    }
    List<Typed> typed = new ArrayList<>();
    for (Typed each : inferred(binding)) {
      if (each.value.bare() instanceof Expr.Marker
          && binding.queries().stream()
              .noneMatch(query -> query.span().contains(each.value.span()))) {
        typed.add(each);
      }
    }
    for (Typed each : assigned(binding, List.of())) {
      if (!(each.value.isValue()
          && binding.statement() instanceof Insert insert
          && !insert.tail().contains(each.value.span()))) {
        typed.add(each);
      }
    }

    Set<Expr> values = new LinkedHashSet<>();
    for (Typed each : typed) {
      if (ClockWords.occurIn(each.type, binding.syntax())) {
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

  /** The select list of an INSERT, whose constants take their columns' types too. */
  private static List<Expr> selected(Binding binding) {
    Query query = binding.statement() instanceof Insert insert ? insert.query() : null;
    Block block = query == null ? null : binding.block(query);
    List<Output> outputs = block == null ? null : block.outputs();
    return outputs == null
        ? List.of()
        : outputs.stream().map(output -> output.item().expr()).toList();
  }

  private static List<Typed> assigned(Binding binding, List<Expr> selected) {
    List<Typed> all = new ArrayList<>();
    Table table = binding.targetTable();
    if (table == null) {
      return all;
    }
    BiConsumer<List<String>, List<Expr>> pair =
        (names, values) -> {
          for (int i = 0; i < Math.min(names.size(), values.size()); i++) {
            Column column = table.find(names.get(i), binding.syntax());
            if (column != null) {
              all.add(new Typed(values.get(i), column.type()));
            }
          }
        };
    if (binding.statement() instanceof Insert insert) {
      List<String> names =
          Objects.requireNonNullElse(
              insert.columns(), table.visibleColumns().stream().map(Column::name).toList());
      insert.rows().forEach(row -> pair.accept(names, row));
      pair.accept(names, selected);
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

  /**
   * The values that take their type from a cast, or from the column that they are compared with.
   */
  private static List<Typed> inferred(Binding binding) {
    List<Typed> all = new ArrayList<>();
    BiConsumer<Expr, List<Expr>> compare =
        (subject, values) -> {
          ColumnRef reference = binding.column(subject);
          Column column = reference == null ? null : binding.origin(reference);
          if (column != null && ClockWords.occurIn(column.type(), binding.syntax())) {
            // A comparison does not round to the column's precision.
            String type = column.type().replaceFirst("\\(\\d+\\)", "");
            values.forEach(value -> all.add(new Typed(value, type)));
          }
        };
    for (Expr operation : binding.operations()) {
      if (operation instanceof Expr.Comparison comparison) {
        compare.accept(comparison.left(), List.of(comparison.right()));
        compare.accept(comparison.right(), List.of(comparison.left()));
      } else if (operation instanceof Expr.Between between) {
        compare.accept(between.operand(), List.of(between.low(), between.high()));
      } else if (operation instanceof Expr.In in
          && in.set().children().stream().allMatch(Expr.Constant.class::isInstance)) {
        // Any other value would have a say in the list's type.
        compare.accept(in.operand(), in.set().children());
      } else if (operation instanceof Expr.Cast cast) {
        all.add(new Typed(cast.operand(), cast.type(), cast));
      }
    }
    return all;
  }
}
