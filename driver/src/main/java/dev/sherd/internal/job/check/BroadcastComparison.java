package dev.sherd.internal.job.check;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ObjLongConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Compares the copies of a broadcast table. The right one is that which most shards have, and of
 * several such, the lowest shard's.
 *
 * @param report takes a fault and how many rows have it
 */
record BroadcastComparison(TableScan scans, boolean repairs, ObjLongConsumer<String> report) {
  void compare() throws SQLException {
    Map<Integer, Long> sums = new TreeMap<>();
    for (int shard : scans.execution().ring().shards()) {
      long[] sum = {0};
      rows(shard).forEach(item -> sum[0] += item.fingerprint() | 1);
      sums.put(shard, sum[0]);
    }
    int right =
        Collections.min(
            sums.keySet(),
            Comparator.comparing(
                    (Integer shard) -> -Collections.frequency(sums.values(), sums.get(shard)))
                .thenComparing(shard -> shard));
    for (int shard : sums.keySet()) {
      if (!Objects.equals(sums.get(shard), sums.get(right))) {
        Differences.find(
            rows(right), rows(shard), (missing, extra) -> mend(shard, right, missing, extra));
      }
    }
  }

  /** A row and the partition that it lies in. */
  private record Stored(RowImage row, @Nullable PartitionId partition) {}

  private List<String> columns() {
    return scans.table().storedColumns();
  }

  /** Expired partitions are left out, since each shard drops them in its own time. */
  private Differences.Source<Stored> rows(int shard) {
    Table table = scans.table();
    List<String> columns = columns();
    return visitor -> {
      for (Placement place : scans.places(shard)) {
        PartitionId partition = place.partition();
        if (partition == null || !Lifecycle.isExpired(partition, scans.execution().edge(table))) {
          scans.forEach(
              place,
              columns,
              row -> {
                long whole = row.exactFingerprint(columns) + GlobalIndex.partitionNumber(partition);
                long key =
                    table.primaryKey().isEmpty() ? whole : row.fingerprint(table.primaryKey());
                visitor.visit(new Differences.Item<>(key, whole, new Stored(row, partition)));
              });
        }
      }
    };
  }

  /** A row that only differs is updated, since deleting it would reach its children. */
  private void mend(int shard, int right, List<Stored> missing, List<Stored> extra)
      throws SQLException {
    Map<Object, Stored> unmatched = new LinkedHashMap<>();
    for (Stored stored : extra) {
      unmatched.put(identity(stored), stored);
    }
    List<ShardSql> puts = new ArrayList<>();
    for (Stored stored : missing) {
      puts.add(
          put(
              new Placement(shard, stored.partition, 0),
              stored.row,
              unmatched.remove(identity(stored)) != null));
    }
    List<ShardSql> deletes = new ArrayList<>();
    for (Stored stored : unmatched.values()) {
      deletes.add(delete(new Placement(shard, stored.partition, 0), stored.row));
    }
    report.accept(
        "rows of the copy on shard " + shard + " differ from that on shard " + right,
        puts.size() + deletes.size());
    for (List<ShardSql> statements : repairs ? List.of(deletes, puts) : List.<List<ShardSql>>of()) {
      scans.execution().shards().updates(statements, Access.WRITE);
    }
  }

  private Object identity(Stored stored) throws SQLException {
    List<String> key = scans.table().primaryKey();
    return key.isEmpty() || stored.row.hasNull(key)
        ? new Object()
        : List.of(stored.row.keys(key), Optional.ofNullable(stored.partition));
  }

  private ShardSql put(Placement place, RowImage row, boolean exists) throws SQLException {
    Syntax syntax = scans.execution().namespace().syntax();
    List<String> columns = columns();
    List<Argument> values = new ArrayList<>(row.values(columns));
    if (!exists) {
      String markers =
          IntStream.range(0, columns.size()).mapToObj(Tokens::marker).collect(joining(", "));
      return scans.statement(
          place,
          "INSERT INTO "
              + scans.name(place)
              + " ("
              + syntax.quoteNames(columns)
              + ") VALUES ("
              + markers
              + ")",
          values);
    }
    List<String> key = scans.table().primaryKey();
    values.addAll(row.values(key));
    String sets =
        IntStream.range(0, columns.size())
            .mapToObj(i -> scans.matching(List.of(columns.get(i)), i))
            .collect(joining(", "));
    return scans.statement(
        place,
        "UPDATE "
            + scans.name(place)
            + " SET "
            + sets
            + " WHERE "
            + scans.matching(key, columns.size()),
        values);
  }

  private ShardSql delete(Placement place, RowImage row) throws SQLException {
    Table table = scans.table();
    Dialect dialect = scans.execution().cluster().dialect();
    List<String> columns = columns();
    String same =
        IntStream.range(0, columns.size())
            .mapToObj(i -> dialect.sameValue(table.column(columns.get(i)), Tokens.marker(i), true))
            .collect(joining(" AND "));
    return scans.statement(
        place,
        table.primaryKey().isEmpty()
            ? dialect.deleteOne(scans.name(place), same)
            : "DELETE FROM " + scans.name(place) + " WHERE " + same,
        row.values(columns));
  }
}
