package dev.sherd.internal.ddl.code;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.RowSecurity;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** DDL for PostgreSQL's row-level security, which every physical table gets. */
public final class Policies {
  private Policies() {}

  /** Reads CREATE, ALTER or DROP from after POLICY. Null unless its table is distributed. */
  public static @Nullable SchemaChange plan(TokenReader in, DdlContext context)
      throws SQLException {
    Tokens tokens = in.tokens();
    in.accept("IF", "EXISTS");
    in.name();
    in.expect("ON");
    int start = in.position();
    if (!(context.namespace().listed(in.qualifiedName()) instanceof Table table
        && table.hasStandIn())) {
      return null;
    }
    Edits physical =
        new Edits(tokens).replace(in.since(start), Step.physicalName(table, context.syntax()));
    while (!in.atEnd() && !in.accept("RENAME", "TO")) {
      if (in.accept("USING") || in.accept("WITH", "CHECK")) {
        int from = in.position();
        in.skip();
        physical.replace(in.since(from), onShards(tokens.text(in.since(from)), table, context));
      } else {
        in.next();
      }
    }
    return SchemaChange.afterTrial(
        tokens.text(), List.of(Step.onEachPhysical(table, physical.render())), List.of());
  }

  /** A condition as a shard must have it, where it can read only its copies of broadcast tables. */
  private static String onShards(String condition, Table table, DdlContext context)
      throws SQLException {
    Syntax syntax = context.syntax();
    String text = Shape.escapeMarkers(context.namespace().lex(condition));
    Binding binding =
        Binding.of("SELECT " + text + " FROM " + table.name().quoted(syntax), context.namespace());
    Span span = ((Query.Select) ((Query) binding.statement()).body()).itemsSpan();
    Edits edits = new Edits(binding.tokens());
    for (Source source : binding.sources()) {
      Table read = source.table();
      if (read != null
          && source.node() instanceof From.Named named
          && span.contains(named.span())) {
        if (!read.broadcast() || read.partitioning() != null) {
          throw SqlState.REFUSED.error(
              "Each shard checks this policy by itself, and has only a part of "
                  + read.name()
                  + ", or none. Distribute that by BROADCAST, or compare a column with a setting.");
        }
        edits.replace(
            named.nameSpan(),
            read.base().quoted(syntax)
                + (named.alias().span().isEmpty()
                    ? " AS " + syntax.quoteName(named.exposedName())
                    : ""));
      }
    }
    binding.forEachQualified(
        (expr, source) -> {
          if (!span.contains(source.node().span())) {
            edits.replace(
                new Span(expr.span().from(), expr.span().to() - 2),
                Step.physicalName(table.name().name(), table.generation()));
          }
        });
    IntStream.range(span.from(), span.to())
        .filter(i -> binding.tokens().get(i).is("??"))
        .forEach(i -> edits.replace(Span.at(i), "?"));
    return edits.render(span);
  }

  /** Reads an ALTER TABLE's action. Null unless it only turns row-level security on or off. */
  public static @Nullable SchemaChange toggle(TokenReader in, Table table, DdlContext context) {
    Tokens tokens = in.tokens();
    Span action = new Span(in.position(), tokens.size());
    if (!table.hasStandIn()
        || !tokens
            .words(action)
            .matches("( (ENABLE|DISABLE|FORCE|NO FORCE) ROW LEVEL SECURITY( ,)?)+")) {
      return null;
    }
    String physical =
        "ALTER TABLE " + Step.physicalName(table, context.syntax()) + " " + tokens.text(action);
    return SchemaChange.afterTrial(
        tokens.text(),
        List.of(Step.onEachPhysical(table, physical), Step.onOthers(tokens.text())),
        List.of());
  }

  /** The distributed tables whose policies the statement's trial has changed. */
  static List<Table> changed(Tokens ddl, Catalog after, DdlContext context) throws SQLException {
    if (!ddl.words(ddl.all()).contains(" ROW LEVEL")
        && after.tables().stream().allMatch(table -> table.security() == null)) {
      return List.of();
    }
    Map<ObjectName, RowSecurity> stored = context.code().rowSecurity();
    return after.tables().stream()
        .filter(
            table ->
                table.hasStandIn() && !Objects.equals(table.security(), stored.get(table.name())))
        .map(table -> table.withSecurity(stored.get(table.name())))
        .toList();
  }
}
