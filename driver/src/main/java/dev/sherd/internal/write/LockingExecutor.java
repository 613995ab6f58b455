package dev.sherd.internal.write;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes a statement's locks in statements of their own, and gives the text that then does the rest.
 */
record LockingExecutor(CompoundExecutor statements) {
  String prepare(CompoundPlan.LockFirst plan) throws SQLException {
    CompoundExecutor.Buffered locked = requireNonNull(statements.buffer(plan.subquery()));
    String rows = plan.list() && !locked.rows().isEmpty() ? list(locked.rows()) : query(locked);
    return plan.before() + rows + plan.after();
  }

  /** Values in a list can choose shards, which those of a subquery cannot. */
  private String list(Collection<Argument.Fetched[]> rows) {
    return rows.stream()
        .map(row -> row.length == 1 ? statements.add(row[0]) : "(" + statements.markers(row) + ")")
        .collect(joining(", "));
  }

  private String query(CompoundExecutor.Buffered result) {
    Argument.Fetched[] first = result.rows().isEmpty() ? null : result.rows().get(0);
    StringJoiner items = new StringJoiner(", ", "SELECT ", "");
    for (int i = 0; i < result.labels().size(); i++) {
      String none =
          result.types().isEmpty() ? "NULL" : "CAST(NULL AS " + result.types().get(i) + ")";
      items.add(
          (first == null ? none : statements.add(first[i]))
              + " AS "
              + statements.syntax().quoteName(result.labels().get(i)));
    }
    return first == null
        ? items + " WHERE 1 = 0"
        : result.rows().stream()
            .skip(1)
            .map(row -> " UNION ALL SELECT " + statements.markers(row))
            .collect(joining("", items.toString(), ""));
  }

  /** What is known of one table's rows, by their keys. */
  private record Known(
      CompoundPlan.LockedTable table,
      Map<List<@Nullable Object>, Argument.Fetched[]> locked,
      Map<List<@Nullable Object>, Argument.Fetched[]> skipped) {}

  String prepare(CompoundPlan.LockedJoin plan) throws SQLException {
    List<Known> tables =
        plan.tables().stream()
            .map(table -> new Known(table, new LinkedHashMap<>(), new LinkedHashMap<>()))
            .toList();
    boolean foundMore = true;
    while (foundMore) {
      List<Argument.Fetched[]> rows =
          statements.rows(
              filter(
                  plan.keys(),
                  tables.stream().filter(known -> !known.skipped.isEmpty()),
                  known -> "NOT " + among(known.table, known.skipped.values())));
      foundMore = false;
      int column = 0;
      for (Known known : tables) {
        foundMore |= lockNew(known, rows, column, plan.skipsLocked());
        column += known.table.key().size();
      }
    }
    return filter(
        plan.result(), tables.stream(), known -> among(known.table, known.locked.values()));
  }

  /** Returns whether the rows had a key that was not locked yet. */
  private boolean lockNew(Known known, List<Argument.Fetched[]> rows, int column, boolean skips)
      throws SQLException {
    Map<List<@Nullable Object>, Argument.Fetched[]> wanted = new LinkedHashMap<>();
    for (Argument.Fetched[] row : rows) {
      Argument.Fetched[] key = Arrays.copyOfRange(row, column, column + known.table.key().size());
      wanted.put(CompoundExecutor.identity(key), key);
    }
    wanted.keySet().removeAll(known.locked.keySet());
    if (wanted.isEmpty()) {
      return false;
    }
    String lock =
        filter(known.table.lock(), Stream.of(known), each -> among(each.table, wanted.values()));
    for (Argument.Fetched[] key : statements.rows(lock)) {
      known.locked.put(CompoundExecutor.identity(key), key);
      wanted.remove(CompoundExecutor.identity(key));
    }
    // Without SKIP LOCKED the others were deleted, and the next round will not find them.
    known.skipped.putAll(skips ? wanted : Map.of());
    return true;
  }

  private String filter(
      CompoundPlan.Filtered query, Stream<Known> tables, Function<Known, String> condition) {
    statements.setFurther();
    return query.before()
        + tables.map(known -> " AND " + condition.apply(known)).collect(joining())
        + query.after();
  }

  private String among(CompoundPlan.LockedTable table, Collection<Argument.Fetched[]> keys) {
    return keys.isEmpty()
        ? "1 = 0"
        : "(" + String.join(", ", table.key()) + ") IN (" + list(keys) + ")";
  }
}
