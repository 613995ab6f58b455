package dev.sherd.internal.job.check;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.constraint.IndexWriter;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.IndexEntries;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.RowByRowPlan;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.query.Visibility;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.write.WriteGateway;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Finds what is wrong with one table, and repairs it if asked. It runs in a transaction. */
final class TableChecker {
  private final StatementContext execution;
  private final Table table;
  private final TableScan scan;
  private final boolean repairs;
  private final Map<String, Long> faults = new LinkedHashMap<>();

  TableChecker(StatementContext execution, Table table, boolean repairs) {
    this.execution = execution;
    this.table = table;
    this.scan = new TableScan(execution, table);
    this.repairs = repairs;
  }

  /** Returns a sentence for each kind of fault. */
  List<String> run() throws SQLException {
    blockWriters();
    if (table.broadcast()) {
      new BroadcastComparison(scan, repairs, this::note).compare();
    }
    if (!table.placementColumns().isEmpty()) {
      for (Placement place : scan.places()) {
        checkPlacement(place);
      }
    }
    for (GlobalIndex index : table.globalIndexes()) {
      if (index.job() == null) {
        checkIndex(index);
      }
    }
    return faults.entrySet().stream()
        .map(fault -> fault.getValue() + " " + fault.getKey())
        .toList();
  }

  private void note(String fault, long count) {
    if (count > 0) {
      faults.merge(fault, count, Long::sum);
    }
  }

  /** Shards are read one after another, so a write meanwhile would look like a fault. */
  private void blockWriters() throws SQLException {
    ClusterServices cluster = execution.cluster();
    ServerCommits server = cluster.backend().serverCommits();
    if (server == null) {
      return;
    }
    for (int shard : execution.ring().shards()) {
      ShardConnection connection = execution.connection(shard, Access.READ_FOR_WRITE);
      if (table.broadcast()) {
        cluster.metadata().tables().lockCopy(connection, table.id(), server);
      }
      for (GlobalIndex index : table.globalIndexes()) {
        connection.execute(
            server.blockWriters(index.entries(table).base().quoted(cluster.dialect().syntax())));
      }
    }
    if (!table.globalIndexes().isEmpty()) {
      new ReadGateway(execution).require(Visibility.PREPARED_COMMITS);
    }
  }

  private void checkPlacement(Placement place) throws SQLException {
    List<String> all = table.columns().stream().map(Column::name).toList();
    List<RowImage> misplaced = new ArrayList<>();
    String where =
        "shard "
            + place.shard()
            + (place.partition() == null ? "" : ", partition " + place.partition());
    scan.forEach(
        place,
        repairs ? all : table.placementColumns(),
        row -> {
          Placement right = row.place();
          boolean wrongShard = !table.broadcast() && right.shard() != place.shard();
          if (wrongShard || !Objects.equals(right.partition(), place.partition())) {
            String fault = wrongShard ? "on the wrong shard" : "in the wrong partition";
            note("rows on " + where + " are " + fault, 1);
            keep(row, misplaced);
          }
        });
    if (!misplaced.isEmpty()) {
      RowByRowPlan plan = Planner.planRowMove(table, 0, execution.namespace());
      Placement actual =
          new Placement(
              table.broadcast() ? Placement.EVERY_SHARD : place.shard(), place.partition(), 0);
      for (RowImage row : misplaced) {
        WriteGateway.repair(execution, plan, row, actual);
      }
    }
  }

  private void keep(RowImage row, List<RowImage> misplaced) throws SQLException {
    if (repairs
        && misplaced.add(row)
        && misplaced.size() > execution.cluster().options().maxGatherRows()) {
      throw execution.pastGatherLimit(
          "the misplaced rows of " + table.name(), "Restore the shard from a backup");
    }
  }

  private void checkIndex(GlobalIndex index) throws SQLException {
    IndexWriter writer = new IndexWriter(execution, table);
    IndexEntries entries = writer.entries(index);
    Differences.<IndexEntries.Entry>find(
        visitor -> {
          for (Placement place : scan.places()) {
            scan.forEach(
                place,
                List.copyOf(WriteDependencies.indexedColumns(table)),
                row -> {
                  IndexEntries.Entry entry = entries.of(row);
                  if (entry != null) {
                    visitor.visit(item(entry, index));
                  }
                });
          }
        },
        visitor -> forEachStored(entries, entry -> visitor.visit(item(entry, index))),
        (missing, stale) -> {
          note("missing entries in the global index " + index, missing.size());
          note("stale entries in the global index " + index, stale.size());
          if (repairs) {
            writer.delete(entries, stale);
            writer.insert(entries, missing);
          }
        });
  }

  private void forEachStored(IndexEntries entries, TableScan.Visitor<IndexEntries.Entry> visitor)
      throws SQLException {
    PlanContext context = new PlanContext(execution, new Argument[0]);
    int width = entries.index().columns().size();
    for (int shard : execution.ring().shards()) {
      ShardSql sql = ShardSql.of(shard, entries.select());
      TableScan.stream(
          execution,
          sql,
          rows ->
              visitor.visit(
                  entries.read(
                      sql.shard(),
                      Arrays.<Argument>asList(rows.fetchRow()).subList(0, width),
                      rows.holder(1),
                      context)));
    }
  }

  private static Differences.Item<IndexEntries.Entry> item(
      IndexEntries.Entry entry, GlobalIndex index) throws SQLException {
    long value = entry.values().fingerprint(index.columns());
    Stream<Object> parts =
        Stream.of(value, entry.row(), entry.bucket(), entry.partition(), entry.shard());
    long rest = KeyTokens.of(parts.map(String::valueOf).collect(joining(" ")));
    return new Differences.Item<>(value, rest, entry);
  }
}
