package dev.sherd.internal.admin;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.metadata.ShardState;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The rows of {@code information_schema.sherd_partitions}. */
final class PartitionsView {
  private PartitionsView() {}

  /** One partition, summed over the shards. */
  private static final class Totals {
    boolean used;
    long rows;
    @Nullable Long data = 0L;
    @Nullable Long indexes = 0L;
    @Nullable Long primaryKey = 0L;
  }

  static List<@Nullable Object[]> rows(StatementContext execution) throws SQLException {
    ClusterServices cluster = execution.cluster();
    for (int shard : execution.ring().shards()) {
      execution.freshness().reliesOn(shard);
    }
    execution.freshness().checkAbsences();
    List<Table> tables =
        execution.schema().catalog().tables().stream()
            .filter(table -> table.partitioning() != null)
            .sorted(Comparator.comparing(table -> table.name().name()))
            .toList();
    Map<Table, NavigableMap<PartitionId, Totals>> totals = new LinkedHashMap<>();
    tables.forEach(table -> totals.put(table, new TreeMap<>()));
    for (int shard : execution.ring().shards()) {
      ShardConnection connection = execution.connection(shard, Access.READ);
      // A partition's first row raises no version on a server, so the cache may be behind.
      ShardState state = cluster.metadata().tables().readState(connection, 0);
      for (Table table : tables) {
        for (Partitions.Partition partition : state.of(table.id()).all().values()) {
          if (!Lifecycle.isExpired(partition.id(), execution.edge(table))) {
            Totals sum =
                requireNonNull(totals.get(table))
                    .computeIfAbsent(partition.id(), id -> new Totals());
            add(sum, table, partition, connection, execution);
          }
        }
      }
    }
    List<@Nullable Object[]> rows = new ArrayList<>();
    totals.forEach(
        (table, partitions) -> {
          partitions.values().removeIf(sum -> !sum.used);
          partitions.forEach(
              (id, sum) ->
                  rows.add(
                      new @Nullable Object[] {
                        cluster.backend().databaseName(),
                        SystemViews.shownName(table.name()),
                        shown(id, partitions, execution),
                        sum.rows,
                        sum.data,
                        sum.indexes,
                        sum.primaryKey,
                        null
                      }));
        });
    return rows;
  }

  /** Where a column has one type, a text partition shows its digits, or else its rank from 1. */
  private static Object shown(
      PartitionId id, NavigableMap<PartitionId, Totals> all, StatementContext execution) {
    String text = id.text();
    if (text == null) {
      return id.number();
    }
    if (execution.has(Dialect.Trait.DYNAMIC_TYPES)) {
      return text;
    }
    return text.matches("\\d{1,18}") ? Long.parseLong(text) : (long) all.headMap(id, true).size();
  }

  private static void add(
      Totals totals,
      Table table,
      Partitions.Partition partition,
      ShardConnection connection,
      StatementContext execution)
      throws SQLException {
    execution.control().check();
    ObjectName name = table.physical(partition.id());
    if (partition.kinds() != 0 && (!table.broadcast() || connection.shard() == 0)) {
      String count = "SELECT count(*) FROM " + name.quoted(execution.cluster().dialect().syntax());
      ShardSql sql =
          new ShardSql(connection.shard(), count, List.of(), List.of(name.name()), false);
      totals.rows += requireNonNull(connection.first(sql, row -> row.getLong(1)));
    }
    Storage.Sizes sizes =
        connection.call(physical -> execution.cluster().backend().storage().sizes(physical, name));
    totals.used |= partition.kinds() != 0;
    totals.data = plus(totals.data, sizes.data());
    totals.indexes = plus(totals.indexes, sizes.indexes());
    totals.primaryKey = plus(totals.primaryKey, sizes.primaryKey());
  }

  private static @Nullable Long plus(@Nullable Long a, @Nullable Long b) {
    return a == null || b == null ? null : (Long) (a + b);
  }
}
