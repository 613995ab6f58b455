package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.code.DependentViews;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Views over listed tables. Shard 0 gets the view over the stand-ins, for tools to find. */
public final class ViewDdl {
  private ViewDdl() {}

  /** Reads from after VIEW. */
  public static SchemaChange create(TokenReader in, DdlContext context) throws SQLException {
    Tokens tokens = in.tokens();
    boolean temporary =
        IntStream.range(0, in.position())
            .anyMatch(i -> tokens.get(i).word().matches("TEMP|TEMPORARY|RECURSIVE"));
    boolean ifAbsent = in.accept("IF", "NOT", "EXISTS");
    ObjectName name = ObjectNames.nameFor(in.qualifiedName(), context);
    List<String> columns = in.sees("(") ? in.nameList() : List.of();
    int afterColumns = in.position();
    while (!in.accept("AS")) {
      in.skip();
    }
    String options = tokens.text(new Span(afterColumns, in.position() - 1));
    // Shard 0 keeps the check option.
    int end = tokens.size();
    if (tokens.get(end - 2).is("CHECK") && tokens.get(end - 1).is("OPTION")) {
      end -= tokens.get(end - 3).is("WITH") ? 3 : 4;
    }
    boolean materialized = tokens.get(1).is("MATERIALIZED");
    end -=
        !materialized || !tokens.get(end - 1).is("DATA")
            ? 0
            : tokens.get(end - 2).is("NO") ? 3 : tokens.get(end - 2).is("WITH") ? 2 : 0;
    Tokens query = tokens.slice(new Span(in.position(), end));
    Catalog catalog = context.catalog();
    Entry old = catalog.entry(name);
    if (ifAbsent && ObjectNames.exists(name, context)) {
      return SchemaChange.NOTHING;
    }
    if (Planner.listedName(query, context.namespace()) == null) {
      return SchemaChange.afterTrial(
          tokens.text(),
          List.of(),
          old instanceof Entry.View ? List.of(ObjectNames.vacate(old, catalog)) : List.of());
    }
    if (temporary) {
      throw SqlState.REFUSED.error(
          "A temporary or recursive view cannot read distributed tables. Use a plain one, with WITH RECURSIVE in its query if need be.");
    }
    if (materialized) {
      return MaterializedView.create(name, columns, options, query.text(), context);
    }
    // A dump creates placeholders first, and may finish a view before one that it reads.
    DependentViews readers =
        old instanceof Entry.View || context.objectsMentioning(name.name()).isEmpty()
            ? null
            : new DependentViews(name, context);
    String obstacle = readers == null ? null : readers.obstacle(List.of());
    if (obstacle != null) {
      throw SqlState.REFUSED.error(
          name
              + " cannot read distributed tables, since "
              + obstacle
              + " and would see no rows in it. Drop that first.");
    }
    Entry view =
        new Entry.View(name, columns, Planner.viewQuery(query.text(), context.namespace()));
    return new SchemaChange(
        List.of(tokens.text()),
        List.of(),
        () -> {
          List<Entry> entries = new ArrayList<>(List.of(view));
          entries.addAll(readers == null ? List.of() : readers.entries());
          return new SchemaChange.Effects(List.of(), entries);
        });
  }

  /** Null unless it changes only what shard 0 keeps: the owner or the options. */
  public static @Nullable SchemaChange alter(TokenReader in) throws SQLException {
    in.accept("IF", "EXISTS");
    in.qualifiedName();
    return in.sees("OWNER", "TO") || in.sees("SET", "(") || in.sees("RESET", "(")
        ? SchemaChange.onFirstShard(in.tokens().text())
        : null;
  }
}
