package dev.sherd.internal.job.move;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Collects rows for physical tables, and makes few statements of them. */
final class BulkInsert {
  /** Up to this many, a statement is kept prepared. */
  private static final int MOST_ARGUMENTS = 1000;

  private final Dialect dialect;
  private final List<String> columns;
  private final Map<Integer, Map<ObjectName, List<List<Argument>>>> rows = new TreeMap<>();

  BulkInsert(Dialect dialect, List<String> columns) {
    this.dialect = dialect;
    this.columns = columns;
  }

  static <T> List<T> plus(List<? extends T> list, T last) {
    return Stream.<T>concat(list.stream(), Stream.of(last)).toList();
  }

  /** None of the values is a literal. */
  void add(int shard, ObjectName table, List<Argument> values) {
    rows.computeIfAbsent(shard, each -> new HashMap<>())
        .computeIfAbsent(table, each -> new ArrayList<>())
        .add(values);
  }

  List<ShardSql> statements() {
    List<ShardSql> statements = new ArrayList<>();
    rows.forEach(
        (shard, tables) -> tables.forEach((table, all) -> split(shard, table, all, statements)));
    return statements;
  }

  private void split(int shard, ObjectName table, List<List<Argument>> all, List<ShardSql> into) {
    int step = Math.max(1, MOST_ARGUMENTS / columns.size());
    Syntax syntax = dialect.syntax();
    String head = "INSERT INTO " + table.quoted(syntax) + " (" + syntax.quoteNames(columns) + ")";
    for (int from = 0; from < all.size(); from += step) {
      List<List<Argument>> some = all.subList(from, Math.min(all.size(), from + step));
      String sql = head + some.stream().map(this::markers).collect(joining(", ", " VALUES ", ""));
      List<Argument> arguments = some.stream().flatMap(List::stream).toList();
      into.add(new ShardSql(shard, sql, arguments, List.of(table.name()), some.size() == step));
    }
  }

  private String markers(List<Argument> row) {
    return row.stream()
        .map(
            value -> value instanceof Argument.Fetched fetched ? dialect.placeholder(fetched) : "?")
        .collect(joining(", ", "(", ")"));
  }
}
