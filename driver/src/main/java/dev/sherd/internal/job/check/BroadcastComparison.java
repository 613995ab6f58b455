package dev.sherd.internal.job.check;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.job.Checksum;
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
record BroadcastComparison(TableScan scan, boolean repairs, ObjLongConsumer<String> report) {
  void compare() throws SQLException {
    Map<Integer, Checksum> sums = new TreeMap<>();
    for (int shard : scan.execution().ring().shards()) {
      Checksum sum = new Checksum();
      rows(shard).forEach(item -> sum.add(item.fingerprint()));
      sums.put(shard, sum);
    }
    // Of several with the most votes, max takes the first.
    Map.Entry<Integer, Checksum> majority =
        Collections.max(
            sums.entrySet(),
            Comparator.comparing(
                copy -> sums.values().stream().filter(copy.getValue()::matches).count()));
    int right = majority.getKey();
    for (Map.Entry<Integer, Checksum> copy : sums.entrySet()) {
      int shard = copy.getKey();
      if (!copy.getValue().matches(majority.getValue())) {
        Differences.find(
            rows(right), rows(shard), (missing, extra) -> repair(shard, right, missing, extra));
      }
    }
  }

  /** A row and the partition that it lies in. */
  private record Stored(RowImage row, @Nullable PartitionId partition) {}

  /** Expired partitions are left out, since each shard drops them in its own time. */
  private Differences.Source<Stored> rows(int shard) {
    Table table = scan.table();
    List<String> columns = scan.table().storedColumns();
    return visitor -> {
      for (Placement place : scan.places(shard)) {
        PartitionId partition = place.partition();
        if (partition == null || !Lifecycle.isExpired(partition, scan.execution().edge(table))) {
          scan.forEach(
              place,
              columns,
              row -> {
                long whole = row.exactFingerprint(columns) + GlobalIndex.partitionNumber(partition);
                long key =
                    table.identifyingKey().isEmpty()
                        ? whole
                        : row.fingerprint(table.identifyingKey());
                visitor.visit(new Differences.Item<>(key, whole, new Stored(row, partition)));
              });
        }
      }
    };
  }

  /** A row that only differs is updated, since a DELETE would cascade to its children. */
  private void repair(int shard, int right, List<Stored> missing, List<Stored> extra)
      throws SQLException {
    Map<Object, Stored> unmatched = new LinkedHashMap<>();
    for (Stored stored : extra) {
      unmatched.put(identity(stored), stored);
    }
    List<ShardSql> puts = new ArrayList<>();
    for (Stored stored : missing) {
      boolean exists = unmatched.remove(identity(stored)) != null;
      puts.add(put(new Placement(shard, stored.partition, 0), stored.row, exists));
    }
    List<ShardSql> deletes = new ArrayList<>();
    for (Stored stored : unmatched.values()) {
      deletes.add(delete(new Placement(shard, stored.partition, 0), stored.row));
    }
    report.accept(
        "rows of the copy on shard " + shard + " differ from that on shard " + right,
        puts.size() + deletes.size());
    for (List<ShardSql> statements : repairs ? List.of(deletes, puts) : List.<List<ShardSql>>of()) {
      scan.execution().shards().updates(statements, Access.WRITE);
    }
  }

  private Object identity(Stored stored) throws SQLException {
    List<String> key = scan.table().identifyingKey();
    return key.isEmpty() || stored.row.hasNull(key)
        ? new Object()
        : List.of(stored.row.keys(key), Optional.ofNullable(stored.partition));
  }

  private ShardSql put(Placement place, RowImage row, boolean exists) throws SQLException {
    Syntax syntax = scan.execution().namespace().syntax();
    List<String> columns = scan.table().storedColumns();
    List<Argument> values = new ArrayList<>(row.values(columns));
    if (!exists) {
      String markers =
          IntStream.range(0, columns.size()).mapToObj(Tokens::marker).collect(joining(", "));
      String into = scan.name(place) + " (" + syntax.quoteNames(columns) + ")";
      return scan.statement(place, "INSERT INTO " + into + " VALUES (" + markers + ")", values);
    }
    List<String> key = scan.table().identifyingKey();
    values.addAll(row.values(key));
    String sets =
        IntStream.range(0, columns.size())
            .mapToObj(i -> scan.matching(List.of(columns.get(i)), i))
            .collect(joining(", "));
    String where = " WHERE " + scan.matching(key, columns.size());
    return scan.statement(place, "UPDATE " + scan.name(place) + " SET " + sets + where, values);
  }

  private ShardSql delete(Placement place, RowImage row) throws SQLException {
    Table table = scan.table();
    Dialect dialect = scan.execution().cluster().dialect();
    List<String> columns = scan.table().storedColumns();
    String same =
        IntStream.range(0, columns.size())
            .mapToObj(i -> dialect.sameValue(table.column(columns.get(i)), Tokens.marker(i), true))
            .collect(joining(" AND "));
    return scan.statement(
        place,
        table.identifyingKey().isEmpty()
            ? dialect.deleteOne(scan.name(place), same)
            : "DELETE FROM " + scan.name(place) + " WHERE " + same,
        row.values(columns));
  }
}
