package dev.sherd.internal.ddl.table;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.planner.rewrite.StarExpander;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Rewrites the catalog's views for a renamed table or column. The backend updates its own views,
 * but the catalog keeps their text. Call it before the trial, while the old names still resolve.
 */
final class ViewRenames {
  private ViewRenames() {}

  /** Edits a view that reads the table, or returns false if it cannot. */
  @FunctionalInterface
  private interface Rewrite {
    boolean apply(Binding view, List<Source> uses, Edits edits);
  }

  static List<Entry> ofTable(Table table, ObjectName name, DdlContext context) throws SQLException {
    Syntax syntax = context.syntax();
    return rewrite(
        table,
        context,
        (view, uses, edits) -> {
          for (Source use : uses) {
            From.Named node = (From.Named) use.node();
            String alias =
                node.alias().span().isEmpty() ? " AS " + syntax.quoteName(node.exposedName()) : "";
            edits.replace(node.nameSpan(), node.only() + name.quoted(syntax) + alias);
          }
          PhysicalText.dropSchemaQualifiers(view, edits, uses::contains);
          return true;
        });
  }

  static List<Entry> ofColumn(Table table, String old, String name, DdlContext context)
      throws SQLException {
    return rewrite(
        table,
        context,
        (view, uses, edits) -> {
          List<String> joinedBy = new ArrayList<>();
          view.forEachJoin((join, columns) -> joinedBy.addAll(columns));
          // The new name could capture another column, and stars and joins match columns by name.
          return !StoredCode.mentions(view.tokens().text(), name)
              && !StarExpander.any(view)
              && !view.tokens().words(view.tokens().all()).contains(" NATURAL ")
              && !joinedBy.contains(old)
              && renameUses(view, uses, old, name, edits);
        });
  }

  private static boolean renameUses(
      Binding view, List<Source> uses, String old, String name, Edits edits) {
    Syntax syntax = view.syntax();
    for (Map.Entry<Expr, Reference> use : view.referencesIn(view.tokens().all())) {
      for (ColumnRef column : use.getValue().columns()) {
        if (uses.contains(column.source()) && column.name().equals(old)) {
          if (!(use.getValue() instanceof Reference.ToColumn)
              || !((From.Named) column.source().node()).alias().columns().isEmpty()) {
            return false;
          }
          edits.replace(Span.at(use.getKey().span().to() - 1), syntax.quoteName(name));
        }
      }
    }
    for (Block block : view.blocks()) {
      for (Output output : Objects.requireNonNullElse(block.outputs(), List.<Output>of())) {
        Dml.Item item = output.item();
        if (item.alias() == null && output.name().equals(old)) {
          edits.append(item.span(), " AS " + syntax.quoteName(old));
        }
      }
    }
    return true;
  }

  private static List<Entry> rewrite(Table table, DdlContext context, Rewrite rewrite)
      throws SQLException {
    List<Entry> changed = new ArrayList<>();
    for (Entry entry : context.catalog().entries()) {
      if (entry instanceof Entry.View view
          && StoredCode.mentions(view.query(), table.name().name())) {
        if (!context.has(Dialect.Trait.VIEWS_FOLLOW_RENAMES)) {
          throw refusal(view, table);
        }
        Binding binding = Binding.of(view.query(), context.namespace());
        List<Source> uses =
            binding.sources().stream()
                .filter(each -> each.table() != null && each.table().name().equals(table.name()))
                .toList();
        Edits edits = new Edits(binding.tokens());
        if (!uses.isEmpty() && !rewrite.apply(binding, uses, edits)) {
          throw refusal(view, table);
        }
        changed.add(new Entry.View(view.name(), view.columns(), edits.render()));
      }
    }
    return changed;
  }

  private static SQLException refusal(Entry.View view, Table table) {
    return SqlState.REFUSED.error(
        "The view "
            + view.name()
            + " reads "
            + table.name()
            + ". Drop it, rename, and create it again.");
  }
}
