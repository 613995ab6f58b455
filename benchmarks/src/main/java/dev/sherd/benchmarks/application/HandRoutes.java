package dev.sherd.benchmarks.application;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What an application that shards by hand would know of its statements in advance: the physical
 * tables, and where each statement has the key of its first table. Thread-safe.
 *
 * <p>It reads only as much SQL as the benchmarks' applications use.
 */
final class HandRoutes {
  private static final Pattern TABLE =
      Pattern.compile("(?i)(?<=FROM|INTO|UPDATE|JOIN|,)(\\s+)(\\w+)");
  private static final Pattern INSERT =
      Pattern.compile(
          "(?is)\\s*INSERT INTO \\w+\\s*(?:\\(([^)]*)\\))?\\s*VALUES\\s*(\\(([^)]*)\\))(.*)");

  private final Map<String, Layout> layouts = new HashMap<>();
  private final Map<String, Route> routes = new ConcurrentHashMap<>();

  /** The key is empty for a table that every shard has whole. */
  private record Layout(String physical, List<String> key) {}

  /**
   * One statement's way.
   *
   * @param text with only the first row of an INSERT
   * @param row the text of that row, if there are more
   * @param key each column's parameter, or its literal; empty if the statement lacks one
   * @param anyShard whether it reads a table that every shard has
   * @param counts whether it selects a count
   */
  record Route(String text, String row, List<Object> key, boolean anyShard, boolean counts) {
    int width() {
      return parameters(text);
    }

    String text(int rows) {
      return rows == 1 ? text : text + (", " + row).repeat(rows - 1);
    }
  }

  /** Asks Sherd how it has laid the tables out. */
  HandRoutes(String clusterUrl) throws SQLException {
    try (Connection connection = DriverManager.getConnection(clusterUrl);
        Statement statement = connection.createStatement();
        ResultSet tables =
            statement.executeQuery(
                "SELECT table_name, physical_name, distribution_key FROM information_schema.sherd_tables")) {
      while (tables.next()) {
        layouts.put(
            tables.getString(1), new Layout(tables.getString(2), parts(tables.getString(3))));
      }
    }
  }

  Route of(String sql) {
    return routes.computeIfAbsent(sql, this::read);
  }

  private Route read(String sql) {
    Layout first =
        TABLE
            .matcher(sql)
            .results()
            .map(this::layout)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(new Layout("", List.of()));
    String text =
        TABLE
            .matcher(sql)
            .replaceAll(
                found ->
                    Optional.ofNullable(layout(found))
                        .map(layout -> "$1" + layout.physical)
                        .orElse("$0"));
    Matcher insert = INSERT.matcher(text);
    boolean inserts = insert.matches();
    List<Object> key = new ArrayList<>();
    for (String column : first.key) {
      key.add(inserts ? inserted(column, insert) : compared(column, text));
    }
    boolean severalRows = inserts && insert.group(4).strip().startsWith(",");
    return new Route(
        severalRows ? text.substring(0, insert.end(2)) : text,
        severalRows ? insert.group(2) : "",
        key.contains(null) ? List.of() : key,
        first.key.isEmpty() && sql.matches("(?is)\\s*SELECT.*"),
        sql.matches("(?is)\\s*SELECT\\s+count\\(.*"));
  }

  private @Nullable Layout layout(MatchResult table) {
    return layouts.get(table.group(2).toLowerCase(Locale.ROOT));
  }

  /** An INSERT that names no columns is taken to begin with its key. */
  private static Object inserted(String column, Matcher insert) {
    int place =
        insert.group(1) == null
            ? 0
            : parts(insert.group(1).toLowerCase(Locale.ROOT)).indexOf(column);
    List<String> values = parts(insert.group(3));
    return value(values.get(place), String.join("", values.subList(0, place + 1)));
  }

  private static @Nullable Object compared(String column, String sql) {
    Matcher found =
        Pattern.compile("(?is)WHERE.*?\\b" + column + "\\s*=\\s*(\\?|'[^']*')").matcher(sql);
    return found.find() ? value(found.group(1), sql.substring(0, found.end())) : null;
  }

  private static Object value(String text, String upToIt) {
    return text.equals("?") ? (Object) parameters(upToIt) : text.replace("'", "");
  }

  private static List<String> parts(@Nullable String list) {
    return list == null || list.isEmpty() ? List.of() : List.of(list.strip().split("\\s*,\\s*"));
  }

  private static int parameters(String sql) {
    return (int) sql.chars().filter(each -> each == '?').count();
  }
}
