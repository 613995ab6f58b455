package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A materialized view over distributed tables. Shard 0 has a real one, over a hidden table that
 * Sherd fills before each refresh. A hidden view keeps the query, and ties it to the tables'
 * stand-ins.
 */
public record MaterializedView(ObjectName query, ObjectName rows) {
  private static final String QUERY = "sherd_query_";
  private static final Pattern NUMBER = Pattern.compile(QUERY + "(\\d+)__g1");

  private static MaterializedView numbered(ObjectName view, String number) {
    return new MaterializedView(
        view.sibling(PhysicalNames.of(QUERY + number, 1, null)),
        view.sibling(PhysicalNames.of("sherd_rows_" + number, 1, null)));
  }

  /** Null if there is none of this name, or it reads no distributed table. */
  public static @Nullable MaterializedView named(List<String> name, DdlContext context)
      throws SQLException {
    Table view = context.namespace().table(name);
    Matcher number =
        NUMBER.matcher(view == null ? "" : context.code().materializedQuery(view.name()));
    return view != null && number.find() ? numbered(view.name(), number.group(1)) : null;
  }

  /** It is created without its rows. */
  static SchemaChange create(
      ObjectName name, List<String> columns, String options, String query, DdlContext context)
      throws SQLException {
    Syntax syntax = context.syntax();
    MaterializedView view = numbered(name, Long.toString(context.catalog().version() + 1));
    String source = view.query.quoted(syntax);
    String rows = view.rows.quoted(syntax);
    return new SchemaChange(
        List.of(
            "CREATE VIEW "
                + source
                + (columns.isEmpty() ? "" : " (" + syntax.quoteNames(columns) + ")")
                + " AS "
                + query,
            "CREATE TABLE " + rows + " AS SELECT * FROM " + source + " WITH NO DATA",
            "CREATE MATERIALIZED VIEW %s %s AS SELECT * FROM %s UNION ALL SELECT * FROM %s WHERE false WITH NO DATA"
                .formatted(name.quoted(syntax), options, rows, source)),
        List.of(),
        () ->
            new SchemaChange.Effects(
                List.of(),
                List.of(
                    new Entry.View(
                        view.query, columns, Planner.viewQuery(query, context.namespace())))));
  }

  /** Reads from after DROP MATERIALIZED VIEW. */
  public static SchemaChange drop(TokenReader in, DdlContext context) throws SQLException {
    in.accept("IF", "EXISTS");
    List<String> trial = new ArrayList<>(List.of(in.tokens().text()));
    do {
      MaterializedView view = named(in.qualifiedName(), context);
      if (view != null) {
        trial.addAll(
            List.of(
                "DROP VIEW " + view.query.quoted(context.syntax()),
                "DROP TABLE " + view.rows.quoted(context.syntax())));
      }
    } while (in.accept(","));
    return new SchemaChange(
        trial, List.of(), () -> forgetRows(DropTable.cascaded(List.of(), context), context));
  }

  /** The effects of these entries, with the hidden tables gone whose queries they vacate. */
  static SchemaChange.Effects forgetRows(List<Entry> entries, DdlContext context) {
    List<Step> steps = new ArrayList<>();
    for (Entry entry : entries) {
      Matcher number = NUMBER.matcher(entry.name().name());
      if (entry instanceof Entry.Vacated && number.matches()) {
        steps.add(
            Step.onFirst(
                "DROP TABLE IF EXISTS "
                    + numbered(entry.name(), number.group(1)).rows.quoted(context.syntax())));
      }
    }
    return new SchemaChange.Effects(steps, entries);
  }
}
