package dev.sherd.internal.planner.rewrite;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps Sherd's own objects out of queries on the backend's catalog. Flyway would otherwise take a
 * new cluster for a database in use, and Hibernate would meet keys of tables that it cannot find.
 */
public final class BackendCatalog {
  /** For each table, its columns that name an object. */
  private static final Map<String, String> FILES =
      Map.of("sqlite_master", "tbl_name name", "sqlite_schema", "tbl_name name");

  private static final Map<String, String> POSTGRES =
      Map.of(
          "pg_class",
          "relname",
          "pg_type",
          "typname",
          "pg_proc",
          "proname",
          "pg_trigger",
          "tgname",
          "pg_tables",
          "tablename",
          "pg_indexes",
          "tablename");

  private static final Map<String, String> STANDARD =
      Map.of(
          "tables", "table_name",
          "columns", "table_name column_name",
          "table_constraints", "table_name constraint_name",
          "key_column_usage", "table_name",
          "constraint_column_usage", "table_name",
          "triggers", "trigger_name",
          "routines", "routine_name");

  private static final Map<String, String> MYSQL =
      Map.of(
          "statistics", "table_name",
          "partitions", "table_name",
          "referential_constraints", "table_name referenced_table_name",
          "key_column_usage", "table_name referenced_table_name");

  private static final Pattern BEFORE = Pattern.compile("FROM|JOIN|[,(]");
  private static final Pattern NO_ALIAS =
      Pattern.compile(
          "WHERE|JOIN|STRAIGHT_JOIN|LEFT|RIGHT|INNER|CROSS|FULL|NATURAL|ON|USING|GROUP|HAVING|WINDOW|ORDER|LIMIT|OFFSET|FETCH|UNION|EXCEPT|INTERSECT|INTO");

  /** What a subquery could not give in the table's place. */
  private static final Pattern NEEDS_THE_TABLE =
      Pattern.compile("ROWID|_ROWID_|CTID|XMIN|TABLEOID|UPDATE|SHARE");

  private static final List<String> OWN = Catalog.BOOKKEEPING.stream().sorted().toList();

  private BackendCatalog() {}

  public static String filtered(Tokens tokens, Dialect dialect) {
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
              ? columns(qualified ? lower(tokens, start) : "", lower(tokens, i), dialect)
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
                        joining(" AND ", "(SELECT * FROM " + tokens.text(name) + " WHERE ", ")"))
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

  private static @Nullable String columns(String schema, String table, Dialect dialect) {
    if (dialect.has(Dialect.Trait.DYNAMIC_TYPES)) {
      return FILES.get(table);
    }
    boolean postgres = dialect.has(Dialect.Trait.SCHEMAS);
    if (schema.equals("information_schema")) {
      return postgres ? STANDARD.get(table) : MYSQL.getOrDefault(table, STANDARD.get(table));
    }
    return postgres && schema.matches("|pg_catalog") ? POSTGRES.get(table) : null;
  }

  private static String visible(String column, Dialect dialect) {
    if (column.equals("column_name")) {
      return column + " <> '" + Column.AUTO_ID + "'";
    }
    if (dialect.has(Dialect.Trait.DYNAMIC_TYPES)) {
      return "%1$s NOT GLOB '*__g[0-9]*' AND %1$s NOT GLOB 'sherd_guard_*' AND %1$s NOT IN ('%2$s')"
          .formatted(column, String.join("', '", OWN));
    }
    // PostgreSQL has an index and an array type for each of Sherd's tables.
    String pattern =
        "'__g[0-9]+($|_)|^sherd_guard$|^sherd_stand_in_has_no_rows|^_?("
            + String.join("|", OWN)
            + ")(_pkey)?$'";
    return dialect.has(Dialect.Trait.SCHEMAS)
        ? column + " !~ " + pattern
        : "(" + column + " REGEXP " + pattern + ") IS NOT TRUE";
  }
}
