package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.From;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Gives each use of a CTE its own copy of the query, on a backend that cannot read one scratch
 * table twice.
 */
public final class CteInliner {
  /** Copies can hold further uses, and so multiply. */
  private static final int MOST_SOURCES = 200;

  private CteInliner() {}

  public static BoundStatement apply(BoundStatement bound) throws SQLException {
    Binding binding = bound.binding();
    while (bound.has(Dialect.Trait.READS_SCRATCH_ONCE) && binding.sources().size() < MOST_SOURCES) {
      Edits edits = new Edits(binding.tokens());
      Set<Span> used = new HashSet<>();
      for (Source source : binding.sources()) {
        Dml.Cte cte = source.cte();
        if (cte != null
            && source.node() instanceof From.Named named
            && isCopyable(cte, binding)
            && !used.add(cte.span())) {
          List<String> columns =
              named.alias().columns().isEmpty() ? cte.columns() : named.alias().columns();
          edits.replace(
              named.span(),
              "("
                  + binding.tokens().text(cte.query().span())
                  + ") AS "
                  + binding.syntax().quoteName(source.name())
                  + (columns.isEmpty() ? "" : " (" + binding.syntax().quoteNames(columns) + ")"));
        }
      }
      if (edits.isEmpty()) {
        break;
      }
      binding = Binding.of(edits.render(), binding.namespace());
    }
    return new BoundStatement(binding, bound.arguments(), bound.computed(), bound.queries());
  }

  /** It must give the same rows each time, and its names must mean the same at each use. */
  private static boolean isCopyable(Dml.Cte cte, Binding binding) {
    return binding.isRepeatable(cte.span())
        && !binding.isCorrelated(cte.span())
        && binding.queries().stream()
            .filter(query -> !query.with().tables().isEmpty())
            .allMatch(query -> query.with().span().contains(cte.span()))
        && binding.sources().stream()
            .noneMatch(
                source ->
                    cte.span().contains(source.node().span()) && hidesOrIs(source, cte, binding));
  }

  private static boolean hidesOrIs(Source inside, Dml.Cte cte, Binding binding) {
    if (inside.cte() != null) {
      return inside.cte().span().equals(cte.span());
    }
    return inside.node() instanceof From.Named named
        && binding.queries().stream()
            .flatMap(query -> query.with().tables().stream())
            .anyMatch(other -> other.name().equalsIgnoreCase(named.name().get(0)));
  }
}
