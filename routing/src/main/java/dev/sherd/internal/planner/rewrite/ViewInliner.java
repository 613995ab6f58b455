package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.From;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Puts the query of each view over distributed tables in the view's place. */
public final class ViewInliner {
  private ViewInliner() {}

  public static Binding inline(Binding binding) throws SQLException {
    while (true) {
      Edits edits = new Edits(binding.tokens());
      for (Source source : binding.sources()) {
        if (source.stored()
            && source.node() instanceof From.Named named
            && binding.namespace().listed(named.name()) instanceof Entry.View view) {
          if (source.equals(binding.target()) || binding.targets().contains(source)) {
            throw SqlState.REFUSED.error(
                "The view "
                    + view.name()
                    + " cannot be written by this statement. Write its table.");
          }
          requireNoHiddenTable(view, binding);
          String alias =
              named.alias().span().isEmpty()
                  ? " AS " + binding.syntax().quoteName(named.exposedName())
                  : "";
          edits.replace(named.nameSpan(), subquery(view, binding.syntax()) + alias);
        }
      }
      if (edits.isEmpty()) {
        return binding;
      }
      PhysicalText.dropSchemaQualifiers(
          binding, edits, source -> edits.changes(source.node().span()));
      ColumnLabels.keep(binding, edits);
      // A view that refers to itself ends this loop at the parser's nesting limit.
      binding = Binding.of(edits.render(), binding.namespace());
    }
  }

  private static String subquery(Entry.View view, Syntax syntax) {
    return view.columns().isEmpty()
        ? "(" + view.query() + ")"
        : "(WITH sherd_view ("
            + syntax.quoteNames(view.columns())
            + ") AS ("
            + view.query()
            + ") SELECT * FROM sherd_view)";
  }

  static void requireNoHiddenTable(Entry.View view, Binding binding) throws SQLException {
    List<Dml.Cte> ctes = new ArrayList<>(binding.statement().with().tables());
    binding.queries().forEach(query -> ctes.addAll(query.with().tables()));
    if (ctes.isEmpty()) {
      return;
    }
    for (Source inner : Binding.of(view.query(), binding.namespace()).sources()) {
      if (inner.stored()
          && inner.node() instanceof From.Named named
          && named.name().size() == 1
          && ctes.stream().anyMatch(cte -> cte.name().equalsIgnoreCase(named.name().get(0)))) {
        throw SqlState.REFUSED.error(
            "The WITH table "
                + named.name().get(0)
                + " hides a table of the view "
                + view.name()
                + ". Rename it.");
      }
    }
  }

  /**
   * The text to store for a view. Where the backend binds a view at creation, stars are expanded
   * and tables qualified to match.
   */
  public static String storedQuery(Binding binding) {
    Edits edits = new Edits(binding.tokens());
    if (binding.dialect().has(Dialect.Trait.VIEWS_BIND_AT_CREATION)) {
      binding.blocks().forEach(block -> StarExpander.expand(block, binding, edits));
      for (Source source : binding.sources()) {
        if (source.table() != null && source.node() instanceof From.Named named) {
          edits.replace(
              named.nameSpan(), named.only() + source.table().name().quoted(binding.syntax()));
        }
      }
    }
    return edits.render();
  }
}
