package dev.sherd.internal.planner.rewrite;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Keeps Sherd's own objects out of queries on the backend's catalog. Flyway would otherwise take a
 * new cluster for a database in use, and Hibernate would meet keys of tables that it cannot find.
 */
public final class SystemCatalogFilter {

  private static final Pattern BEFORE = Pattern.compile("FROM|JOIN|[,(]");
  private static final Pattern NO_ALIAS =
      Pattern.compile(
          "WHERE|JOIN|STRAIGHT_JOIN|LEFT|RIGHT|INNER|CROSS|FULL|NATURAL|ON|USING|GROUP|HAVING|WINDOW|ORDER|LIMIT|OFFSET|FETCH|UNION|EXCEPT|INTERSECT|INTO");

  /** Words that need the real table, so that a subquery cannot replace it. */
  private static final Pattern NEEDS_THE_TABLE =
      Pattern.compile("ROWID|_ROWID_|CTID|XMIN|TABLEOID|UPDATE|SHARE");

  private SystemCatalogFilter() {}

  public static String filtered(Tokens tokens, Namespace namespace) throws SQLException {
    Dialect dialect = namespace.dialect();
    Set<String> words =
        IntStream.range(0, tokens.size())
            .mapToObj(i -> tokens.get(i).word())
            .collect(Collectors.toSet());
    // Grouping by a table's key lets a query name its other columns, but a subquery has no key.
    if (words.contains("GROUP") && words.contains("OID")) {
      return tokens.text();
    }
    Edits edits = new Edits(tokens);
    for (int i = 1; i < tokens.size(); i++) {
      boolean qualified = tokens.get(i - 1).is(".");
      int start = qualified ? i - 2 : i;
      String columns =
          tokens.get(i).isName()
              ? dialect
                  .systemCatalog()
                  .nameColumns(qualified ? lower(tokens, start) : "", lower(tokens, i))
              : null;
      Token next = tokens.get(i + 1);
      if (NEEDS_THE_TABLE.matcher(tokens.get(i).word()).matches()
          || (columns != null && qualified && next.is("."))) {
        return tokens.text();
      }
      if (columns != null
          && BEFORE.matcher(tokens.get(start - 1).word()).matches()
          && !next.is(".")) {
        Span name = new Span(start, i + 1);
        boolean aliased = next.isName() && !NO_ALIAS.matcher(next.word()).matches();
        edits.replace(
            name,
            Stream.of(columns.split(" "))
                    .map(column -> visible(column, dialect))
                    .collect(
                        joining(
                            " AND ",
                            "(SELECT "
                                + (lower(tokens, i).equals("columns")
                                    ? withIdentities(tokens, namespace)
                                    : "*")
                                + " FROM "
                                + tokens.text(name)
                                + " WHERE ",
                            (lower(tokens, i).equals("sequences") ? serialSequences(namespace) : "")
                                + ")"))
                + (aliased ? "" : " AS " + tokens.get(i).text()));
      }
    }
    if (edits.isEmpty()) {
      return tokens.text();
    }
    if (dialect.has(Dialect.Trait.CATALOG_LABELS_AS_TYPED)) {
      keepLabels(tokens, edits);
    }
    return edits.render();
  }

  /** The columns of {@code information_schema.columns}, amended for the keys that Sherd fills. */
  private static String withIdentities(Tokens tokens, Namespace namespace) throws SQLException {
    Syntax syntax = namespace.syntax();
    Map<String, StringBuilder> cases = new HashMap<>();
    for (Table table :
        tokens
                .words(tokens.all())
                .matches(".* (EXTRA|COLUMN_DEFAULT|IS_IDENTITY|IDENTITY_|\\* [^)]).*")
            ? namespace.catalog().tables()
            : List.<Table>of()) {
      for (Column column : table.columns()) {
        if (column.identity() != null && !column.hidden()) {
          String schema =
              table.name().schema().isEmpty()
                  ? "DATABASE()"
                  : syntax.quoteString(table.name().schema());
          String when =
              " WHEN table_schema = %s AND table_name = %s AND column_name = %s THEN "
                  .formatted(
                      schema,
                      syntax.quoteString(table.name().name()),
                      syntax.quoteString(column.name()));
          namespace
              .dialect()
              .systemCatalog()
              .describe(table.name(), column.name(), column.identity())
              .forEach(
                  (field, value) ->
                      cases
                          .computeIfAbsent(field, first -> new StringBuilder("CASE"))
                          .append(when)
                          .append(syntax.quoteString(value)));
        }
      }
    }
    Table view =
        cases.isEmpty()
            ? null
            : namespace.describer().describe(new ObjectName("information_schema", "columns"));
    return view == null
        ? "*"
        : view.columns().stream()
            .map(
                column -> {
                  String name = syntax.quoteName(column.name());
                  StringBuilder amended = cases.get(Syntax.lowerAscii(column.name()));
                  return amended == null ? name : amended + " ELSE " + name + " END AS " + name;
                })
            .collect(joining(", "));
  }

  private static String serialSequences(Namespace namespace) {
    StringBuilder rows = new StringBuilder();
    for (Table table : namespace.catalog().tables()) {
      for (Column column : table.columns()) {
        Column.Identity identity = column.identity();
        String row =
            identity == null
                ? null
                : namespace.dialect().systemCatalog().sequenceRow(table.name(), column, identity);
        rows.append(row == null ? "" : " UNION ALL " + row);
      }
    }
    return rows.toString();
  }

  /** Gives each bare column of the first select list its own name as an alias. */
  private static void keepLabels(Tokens tokens, Edits edits) {
    int depth = 0;
    for (int i = 1; i < tokens.size() && !(depth == 0 && tokens.get(i).is("FROM")); i++) {
      depth += tokens.get(i).is("(") ? 1 : tokens.get(i).is(")") ? -1 : 0;
      Token before = tokens.get(tokens.get(i - 1).is(".") ? i - 3 : i - 1);
      if (depth == 0
          && tokens.get(0).is("SELECT")
          && tokens.get(i).isName()
          && before.word().matches("SELECT|DISTINCT|,")
          && tokens.get(i + 1).word().matches(",|FROM")) {
        edits.append(Span.at(i), " AS " + tokens.syntax().quoteName(tokens.name(i)));
      }
    }
  }

  private static String lower(Tokens tokens, int index) {
    return Syntax.lowerAscii(tokens.name(index));
  }

  private static String visible(String column, Dialect dialect) {
    return column.equals("column_name")
        ? column + " <> '" + Column.AUTO_ID + "'"
        : dialect.systemCatalog().namesUserObject(column);
  }
}
