package dev.sherd.internal.admin;

import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.exec.InnerStatements;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The rows of {@code information_schema.sherd_skew}, judged by AnalyticDB's rule. */
record SkewView(StatementContext execution, Table table) {
  private static final long JUDGED_ABOVE = 10_000;
  private static final int FACTOR = 3;
  private static final int HEAVIEST = 10;

  static List<@Nullable Object[]> rows(StatementContext execution) throws SQLException {
    List<@Nullable Object[]> rows = new ArrayList<>();
    for (Table table : execution.schema().catalog().tables()) {
      if (table.keyed()) {
        new SkewView(execution, table).addTo(rows);
      }
    }
    return rows;
  }

  private void addTo(List<@Nullable Object[]> rows) throws SQLException {
    Map<Integer, Long> counts = counts();
    LongSummaryStatistics all =
        counts.values().stream().mapToLong(Long::longValue).summaryStatistics();
    double average =
        counts.size() == 1 ? all.getSum() : (all.getSum() - all.getMax()) / (counts.size() - 1.0);
    Map<Integer, String> verdicts = new TreeMap<>();
    counts.forEach(
        (shard, count) ->
            verdicts.put(shard, all.getSum() > JUDGED_ABOVE ? verdict(count, average) : "small"));
    Map<Integer, String> heaviest =
        verdicts.containsValue("high") || verdicts.containsValue("low") ? heaviestKeys() : Map.of();
    counts.forEach(
        (shard, count) ->
            rows.add(
                new @Nullable Object[] {
                  execution.cluster().backend().databaseName(),
                  SystemViews.shownName(table.name()),
                  (long) shard,
                  count,
                  Math.round(average),
                  verdicts.get(shard),
                  heaviest.get(shard)
                }));
  }

  private static String verdict(long count, double average) {
    if (count > average * FACTOR) {
      return "high";
    }
    return count < average / FACTOR ? "low" : "even";
  }

  /** For each shard that owns a bucket or a range of the table. */
  private Map<Integer, Long> counts() throws SQLException {
    BitSet owners = new BitSet();
    if (table.distribution().kind() == Distribution.Kind.HASH) {
      execution.ring().addOwners(owners);
    } else {
      owners.set(0, table.distribution().splits().size() + 1);
    }
    TableScan scan = new TableScan(execution, table);
    Map<Integer, Long> counts = new TreeMap<>();
    for (int shard : owners.stream().toArray()) {
      long count = 0;
      for (Placement place : scan.places(shard)) {
        execution.control().check();
        PartitionId partition = place.partition();
        if (partition == null || !Lifecycle.isExpired(partition, execution.edge(table))) {
          count += scan.count(place);
        }
      }
      counts.put(shard, count);
    }
    return counts;
  }

  /** The keys with the most rows, by their shard. */
  private Map<Integer, String> heaviestKeys() throws SQLException {
    InnerStatements statements = new InnerStatements(execution, Access.READ);
    Distribution distribution = table.distribution();
    List<String> key = distribution.columns();
    String columns = execution.namespace().syntax().quoteNames(key);
    Map<Integer, String> byShard = new HashMap<>();
    for (Argument.Fetched[] row :
        statements.query(
            "SELECT %1$s, count(*) FROM %2$s GROUP BY %1$s ORDER BY %3$d DESC LIMIT %4$d"
                .formatted(columns, statements.name(table.name()), key.size() + 1, HEAVIEST),
            List.of())) {
      Map<String, Argument> values = new HashMap<>();
      StringJoiner shown = new StringJoiner("/");
      for (int i = 0; i < key.size(); i++) {
        values.put(key.get(i), row[i]);
        shown.add(text(row[i].value()));
      }
      int bucket =
          new RowImage(table, values, new PlanContext(execution, new Argument[0]))
              .bucket(distribution);
      byShard.merge(
          distribution.shardOf(bucket, execution.ring()),
          shown + " (" + row[key.size()].value() + ")",
          (heavier, lighter) -> heavier + ", " + lighter);
    }
    return byShard;
  }

  private static String text(@Nullable Object value) {
    return value instanceof byte[] bytes
        ? HexFormat.of().formatHex(bytes)
        : Objects.toString(value, "NULL");
  }
}
