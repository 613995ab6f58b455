package dev.sherd.internal.job.move;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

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

  /** None of the values is a literal. */
  void add(int shard, ObjectName table, List<Argument> values) {
    rows.computeIfAbsent(shard, each -> new HashMap<>())
        .computeIfAbsent(table, each -> new ArrayList<>())
        .add(values);
  }

  List<ShardSql> statements() {
    List<ShardSql> statements = new ArrayList<>();
    int step = Math.max(1, MOST_ARGUMENTS / columns.size());
    rows.forEach(
        (shard, tables) ->
            tables.forEach(
                (table, all) -> {
                  for (int from = 0; from < all.size(); from += step) {
                    List<List<Argument>> some =
                        all.subList(from, Math.min(all.size(), from + step));
                    String sql =
                        "INSERT INTO "
                            + table.quoted(dialect.syntax())
                            + " ("
                            + dialect.syntax().quoteNames(columns)
                            + ") VALUES "
                            + some.stream()
                                .map(
                                    row ->
                                        row.stream()
                                            .map(this::placeholder)
                                            .collect(joining(", ", "(", ")")))
                                .collect(joining(", "));
                    statements.add(
                        new ShardSql(
                            shard,
                            sql,
                            some.stream().flatMap(List::stream).toList(),
                            List.of(table.name()),
                            some.size() == step));
                  }
                }));
    return statements;
  }

  private String placeholder(Argument value) {
    return value instanceof Argument.Fetched fetched ? dialect.placeholder(fetched) : "?";
  }
}
