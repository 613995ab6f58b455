package dev.sherd.internal.planner.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.syntax.From;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Gives aliases to tables of one name in different schemas, whose physical names need one each. */
public final class DuplicateTableAliaser {
  private DuplicateTableAliaser() {}

  public static Binding apply(Binding binding) throws SQLException {
    List<Source> bare =
        binding.sources().stream()
            .filter(
                source ->
                    source.table() != null
                        && source.node() instanceof From.Named named
                        && named.alias().span().isEmpty())
            .toList();
    Map<Source, String> aliases = new HashMap<>();
    for (Source source : bare) {
      ObjectName name = requireNonNull(source.table()).name();
      if (bare.stream()
          .map(other -> requireNonNull(other.table()).name())
          .anyMatch(other -> other.name().equals(name.name()) && !other.equals(name))) {
        aliases.put(source, binding.syntax().quoteName(name.schema() + "." + name.name()));
      }
    }
    if (aliases.isEmpty()) {
      return binding;
    }
    Edits edits = new Edits(binding.tokens());
    aliases.forEach(
        (source, alias) -> edits.append(((From.Named) source.node()).nameSpan(), " AS " + alias));
    binding.forEachQualified(
        (expr, source) -> {
          String alias = aliases.get(source);
          if (alias != null) {
            edits.replace(new Span(expr.span().from(), expr.span().to() - 2), alias);
          }
        });
    return Binding.of(edits.render(), binding.namespace());
  }
}
