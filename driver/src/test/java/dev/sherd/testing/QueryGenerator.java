package dev.sherd.testing;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes random queries over the {@link Shop}, each with exactly one right answer.
 *
 * <p>So a LIMIT follows an order over all columns, windows treat ties alike, and fractions appear
 * only in the outermost list: SQLite may keep either of 5 and 5.0 when it removes duplicates.
 */
public final class QueryGenerator extends Chooser {
  /** A query, and whether it defines the order of its rows. */
  public record Query(String sql, boolean ordered) {}

  private enum Kind {
    NUMBER,
    TEXT,
    MONEY,
    TIME
  }

  private record Column(String sql, Kind kind, boolean key) {}

  private record Source(String sql, List<Column> columns) {}

  private final List<String> commonTables = new ArrayList<>();
  private int aliases;

  public QueryGenerator(Random random, Backend backend) {
    super(random, backend);
  }

  public Query next() {
    List<Kind> kinds = kinds();
    int depth = random.nextInt(3);
    String body;
    if (oneIn(8)) {
      body =
          select(kinds, depth, false)
              + any(" UNION ", " UNION ALL ", " INTERSECT ", " EXCEPT ")
              + select(kinds, 0, false);
    } else {
      body = select(kinds, depth, true);
    }
    boolean ordered = oneIn(2);
    String with = commonTables.isEmpty() ? "" : "WITH " + String.join(", ", commonTables) + " ";
    return new Query(with + body + (ordered ? orderAndLimit(kinds.size()) : ""), ordered);
  }

  private List<Kind> kinds() {
    List<Kind> kinds = new ArrayList<>(List.of(Kind.NUMBER));
    for (int more = random.nextInt(3); more > 0; more--) {
      kinds.add(oneIn(3) ? Kind.TEXT : Kind.NUMBER);
    }
    return kinds;
  }

  private String orderAndLimit(int columns) {
    List<Integer> order = new ArrayList<>(IntStream.range(0, columns).boxed().toList());
    Collections.shuffle(order, random);
    return order.stream()
            .map(i -> (oneIn(2) ? "c" + i : "" + (i + 1)) + any("", " DESC"))
            .collect(joining(", ", " ORDER BY ", ""))
        + (oneIn(2)
            ? ""
            : " LIMIT " + random.nextInt(20) + (oneIn(2) ? "" : " OFFSET " + random.nextInt(6)));
  }

  /** A SELECT whose columns, named c0, c1 and so on, have the given kinds. */
  private String select(List<Kind> kinds, int depth, boolean outermost) {
    Source from = from(depth);
    List<Column> scope = from.columns();
    String tail = " FROM " + from.sql() + (oneIn(4) ? "" : " WHERE " + predicate(scope, depth, 2));
    List<String> items = new ArrayList<>();
    boolean distinct = false;
    switch (random.nextInt(7)) {
      case 0, 1, 2 -> {
        Set<String> groups = new LinkedHashSet<>();
        for (Kind kind : kinds) {
          boolean grouped = oneIn(2);
          items.add(grouped ? column(scope, kind) : aggregate(scope, kind, outermost));
          if (grouped) {
            groups.add(items.get(items.size() - 1));
          }
        }
        if (oneIn(5)) {
          groups.add(column(scope, Kind.NUMBER));
        }
        tail += groups.isEmpty() ? "" : " GROUP BY " + String.join(", ", groups);
        tail +=
            oneIn(3)
                ? " HAVING "
                    + aggregate(scope, Kind.NUMBER, false)
                    + comparison()
                    + random.nextInt(8)
                : "";
      }
      case 3 ->
          kinds.forEach(
              kind ->
                  items.add(
                      kind == Kind.NUMBER && !oneIn(3) ? window(scope) : column(scope, kind)));
      default -> {
        kinds.forEach(kind -> items.add(expression(scope, kind, depth)));
        distinct = oneIn(3);
      }
    }
    return (distinct ? "SELECT DISTINCT " : "SELECT ")
        + IntStream.range(0, items.size())
            .mapToObj(i -> items.get(i) + " AS c" + i)
            .collect(joining(", "))
        + tail;
  }

  private Source from(int depth) {
    Source from = source(depth);
    for (int joins = any(List.of(0, 0, 0, 1, 1, 1, 2)), i = 0; i < joins; i++) {
      Source right = i == 0 ? source(depth) : table();
      String on =
          i > 0 || !oneIn(3)
              ? key(from) + " = " + key(right)
              : equality(from.columns(), right.columns());
      on += oneIn(4) ? " AND " + predicate(oneIn(2) ? from.columns() : right.columns(), 0, 0) : "";
      String join =
          any(
              "JOIN",
              "JOIN",
              "LEFT JOIN",
              "LEFT JOIN",
              "RIGHT JOIN",
              backend.isMySqlFamily() ? "JOIN" : "FULL JOIN");
      String joined =
          i == 0 && oneIn(20)
              ? " CROSS JOIN " + right.sql()
              : " " + join + " " + right.sql() + " ON " + on;
      from =
          new Source(
              from.sql() + joined,
              Stream.concat(from.columns().stream(), right.columns().stream()).toList());
    }
    return from;
  }

  private String key(Source source) {
    return any(source.columns().stream().filter(Column::key).toList()).sql();
  }

  private String equality(List<Column> left, List<Column> right) {
    Kind kind = oneIn(4) ? Kind.TEXT : Kind.NUMBER;
    return column(left, kind) + " = " + column(right, kind);
  }

  private Source source(int depth) {
    if (depth == 0 || !oneIn(3)) {
      return table();
    }
    List<Kind> kinds = List.of(Kind.NUMBER, Kind.NUMBER, Kind.TEXT);
    // Bounded, so that joins of derived tables stay small.
    String query =
        oneIn(2)
            ? simpleSelect()
            : select(kinds, depth - 1, false)
                + orderAndLimit(3).replaceFirst(" LIMIT.*", "")
                + " LIMIT "
                + (5 + random.nextInt(60));
    String alias = "t" + aliases++;
    String name = "(" + query + ")";
    if (oneIn(3)) {
      name = "w" + alias;
      commonTables.add(name + " AS (" + query + ")");
    }
    return new Source(name + " " + alias, columns(alias, "c0", "c1", "c2", "", ""));
  }

  /** A derived table that a planner could merge into its parent. */
  private String simpleSelect() {
    Source table = table();
    String key = key(table);
    boolean grouped = oneIn(3);
    return "SELECT %s AS c0, %s AS c1, %s AS c2 FROM %s%s%s"
        .formatted(
            key,
            grouped
                ? aggregate(table.columns(), Kind.NUMBER, false)
                : expression(table.columns(), Kind.NUMBER, 0),
            grouped
                ? aggregate(table.columns(), Kind.TEXT, false)
                : column(table.columns(), Kind.TEXT),
            table.sql(),
            oneIn(2) ? "" : " WHERE " + predicate(table.columns(), 0, 1),
            grouped ? " GROUP BY " + key : "");
  }

  private Source table() {
    String alias = "t" + aliases++;
    String table = any("customer", "customer", "orders", "orders", "orders", "product", "region");
    return new Source(
        table + " " + alias,
        switch (table) {
          case "customer" -> columns(alias, "id", "tier", "name city", "balance", "");
          case "orders" ->
              columns(
                  alias, "customer_id", "id product_id qty", "status note", "amount", "created_at");
          case "product" -> columns(alias, "id", "", "name category", "price", "");
          default -> columns(alias, "id", "", "city country", "", "");
        });
  }

  private static List<Column> columns(String alias, String key, String... namesByKind) {
    List<Column> columns =
        new ArrayList<>(List.of(new Column(alias + "." + key, Kind.NUMBER, true)));
    Iterator<String> names = List.of(namesByKind).iterator();
    for (Kind kind : Kind.values()) {
      Stream.of(names.next().split(" "))
          .filter(name -> !name.isEmpty())
          .forEach(name -> columns.add(new Column(alias + "." + name, kind, false)));
    }
    return columns;
  }

  private static List<String> all(List<Column> scope, Kind kind) {
    return scope.stream().filter(column -> column.kind() == kind).map(Column::sql).toList();
  }

  private String column(List<Column> scope, Kind kind) {
    return any(all(scope, kind));
  }

  private String expression(List<Column> scope, Kind kind, int depth) {
    String column = column(scope, kind);
    if (kind == Kind.TEXT) {
      return any(
          column,
          column,
          column,
          "COALESCE(" + column + ", 'none')",
          "UPPER(" + column + ")",
          "SUBSTR(" + column + ", 1, 2)");
    }
    return switch (random.nextInt(12)) {
      case 0 -> "(" + column + any(" + ", " * ") + column(scope, kind) + ")";
      case 1 -> "(" + column + " % " + (2 + random.nextInt(3)) + ")";
      case 2 -> "COALESCE(" + column + ", " + random.nextInt(9) + ")";
      case 3 -> "CASE WHEN " + predicate(scope, 0, 0) + " THEN " + column + " ELSE 0 END";
      case 4 -> "LENGTH(" + column(scope, Kind.TEXT) + ")";
      case 5, 6 ->
          depth > 0
              ? subquery(scope, depth, inner -> aggregate(inner, Kind.NUMBER, false))
              : column;
      default -> column;
    };
  }

  private String aggregate(List<Column> scope, Kind kind, boolean fractions) {
    if (kind == Kind.TEXT) {
      return any("MIN(", "MAX(") + column(scope, kind) + ")";
    }
    if (fractions && oneIn(3)) {
      List<String> money = all(scope, Kind.MONEY);
      return money.isEmpty() || oneIn(2)
          ? "AVG(" + any("", "DISTINCT ") + column(scope, kind) + ")"
          : any("SUM(", "AVG(", "MAX(") + any(money) + ")";
    }
    return switch (random.nextInt(8)) {
      case 0, 1 -> "COUNT(*)";
      case 2 -> "COUNT(" + any("", "DISTINCT ") + any(scope).sql() + ")";
      case 3 -> "SUM(DISTINCT " + column(scope, kind) + ")";
      case 4 -> "(MAX(" + column(scope, kind) + ") + COUNT(*))";
      default -> any("SUM(", "MIN(", "MAX(") + expression(scope, kind, 0) + ")";
    };
  }

  private String window(List<Column> scope) {
    return any("RANK()", "DENSE_RANK()", "COUNT(*)", "SUM(" + column(scope, Kind.NUMBER) + ")")
        + " OVER ("
        + (oneIn(3) ? "" : "PARTITION BY " + any(scope).sql() + " ")
        + "ORDER BY "
        + any(scope).sql()
        + any("", " DESC")
        + ")";
  }

  /** A one-column subquery, which may refer to the outer scope. */
  private String subquery(List<Column> outer, int depth, Function<List<Column>, String> item) {
    Source table = table();
    List<String> conditions = new ArrayList<>();
    if (!oneIn(3)) {
      conditions.add(
          oneIn(2)
              ? key(table) + " = " + key(new Source("", outer))
              : equality(table.columns(), outer));
    }
    if (oneIn(2)) {
      conditions.add(predicate(table.columns(), oneIn(3) ? depth - 1 : 0, 1));
    }
    return "(SELECT "
        + item.apply(table.columns())
        + " FROM "
        + table.sql()
        + (conditions.isEmpty() ? "" : " WHERE " + String.join(" AND ", conditions))
        + ")";
  }

  private String predicate(List<Column> scope, int depth, int branching) {
    if (branching > 0 && oneIn(2)) {
      return (oneIn(6) ? "NOT (" : "(")
          + predicate(scope, depth, branching - 1)
          + any(" AND ", " OR ")
          + predicate(scope, depth, branching - 1)
          + ")";
    }
    String number = oneIn(2) ? key(new Source("", scope)) : column(scope, Kind.NUMBER);
    if (depth > 0 && oneIn(2)) {
      return switch (random.nextInt(3)) {
        case 0 -> any("EXISTS ", "NOT EXISTS ") + subquery(scope, depth, inner -> "1");
        case 1 ->
            number
                + any(" IN ", " NOT IN ")
                + subquery(scope, depth, inner -> column(inner, Kind.NUMBER));
        default ->
            number
                + comparison()
                + subquery(scope, depth, inner -> aggregate(inner, Kind.NUMBER, false));
      };
    }
    List<String> times = all(scope, Kind.TIME);
    if (!times.isEmpty() && oneIn(4)) {
      return any(times)
          + comparison()
          + "'2026-03-0"
          + (1 + random.nextInt(7))
          + any(" 00:00:00'", " 12:00:00'");
    }
    return switch (random.nextInt(8)) {
      case 0 -> any(scope).sql() + any(" IS NULL", " IS NOT NULL", " IS NOT NULL");
      case 1 -> number + any(" IN (", " NOT IN (") + list(4, () -> "" + random.nextInt(12)) + ")";
      case 2 -> number + " BETWEEN " + random.nextInt(5) + " AND " + random.nextInt(25);
      case 3 -> column(scope, Kind.TEXT) + any(" = 'Oslo'", " <> 'new'", " LIKE '%e%'");
      case 4 -> number + comparison() + expression(scope, Kind.NUMBER, 0);
      default -> number + comparison() + random.nextInt(10);
    };
  }
}
