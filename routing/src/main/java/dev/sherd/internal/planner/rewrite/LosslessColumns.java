package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes a query give its columns so that they can be stored again without losing digits. */
public final class LosslessColumns {
  private LosslessColumns() {}

  public static String query(String sql, Namespace namespace) throws SQLException {
    Binding binding = Binding.of(sql, namespace);
    Edits edits = new Edits(binding.tokens());
    Block block = binding.block((Query) binding.statement());
    List<Output> outputs = block == null ? null : block.outputs();
    if (block == null
        || outputs == null
        || outputs.stream().allMatch(output -> column(output.column(), "", binding).isEmpty())) {
      return sql;
    }
    if (StarExpander.any(block)) {
      return StarExpander.expand(block, binding, edits) ? query(edits.render(), namespace) : sql;
    }
    for (Output output : outputs) {
      Dml.Item item = output.item();
      String text = column(output.column(), binding.tokens().text(item.expr().span()), binding);
      edits.replace(
          item.span(),
          output.name().isEmpty()
              ? text
              : text + " AS " + binding.syntax().quoteName(output.name()));
    }
    return edits.render();
  }

  /** The text as it is, unless it is a column whose values the backend would round on the way. */
  public static String column(@Nullable ColumnRef column, String text, Binding binding) {
    Column stored = column == null ? null : binding.origin(column);
    return stored == null ? text : binding.dialect().lossless(stored, text);
  }
}
