package dev.sherd.internal.admin;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.metadata.Jobs;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.cursor.InMemoryRows;
import dev.sherd.internal.result.ColumnInfo;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The rows of Sherd's views in {@code information_schema}. */
public final class SystemViews {
  private SystemViews() {}

  public static Rows open(SystemView view, StatementContext execution) throws SQLException {
    return new InMemoryRows(
        view.table().columns().stream()
            .map(
                column ->
                    column.type().equals("text")
                        ? ColumnInfo.text(column.name())
                        : ColumnInfo.bigint(column.name()))
            .toList(),
        switch (view) {
          case SHERD_PARTITIONS -> PartitionsView.rows(execution);
          case SHERD_SKEW -> SkewView.rows(current(execution));
          case SHERD_TABLES -> tables(current(execution));
          case SHERD_SHARDS -> shards(current(execution));
          case SHERD_JOBS -> jobs(execution);
          case SHERD_STATEMENTS -> statements(execution);
        },
        execution.shards().values());
  }

  /** Makes sure that the catalog is the latest, since what it lacks is part of the answer. */
  private static StatementContext current(StatementContext execution) throws SQLException {
    execution.freshness().reliesOn(execution.session().home().shard());
    execution.freshness().checkAbsences();
    return execution;
  }

  /** A table's name as a statement could give it. Only PostgreSQL's other schemas need more. */
  static String shownName(ObjectName name) {
    return name.schema().isEmpty() || name.schema().equals("public")
        ? name.name()
        : name.schema() + "." + name.name();
  }

  private static List<@Nullable Object[]> tables(StatementContext execution) throws SQLException {
    Storage storage = execution.cluster().backend().storage();
    ShardConnection home = execution.session().peek(execution.session().home().shard());
    Set<ObjectName> views = home.call(SystemViews::viewsOf);
    List<@Nullable Object[]> rows = new ArrayList<>();
    Map<String, Table> tables = new TreeMap<>();
    for (ObjectName name : home.call(storage::userTables)) {
      if (!views.contains(name)) {
        tables.put(shownName(name), Table.unlisted(name, List.of(), List.of()));
      }
    }
    for (Table table : execution.schema().catalog().tables()) {
      tables.put(shownName(table.name()), table);
    }
    tables.forEach(
        (name, table) -> {
          Partitioning partitioning = table.partitioning();
          rows.add(
              new @Nullable Object[] {
                execution.cluster().backend().databaseName(),
                name,
                table.distribution().kind().name(),
                listed(table.distribution().columns()),
                partitioning == null ? null : partitioning.toString(),
                partitioning == null || partitioning.keep() == 0
                    ? null
                    : (Long) (long) partitioning.keep(),
                listed(table.globalIndexes()),
                table.base().name()
              });
        });
    return rows;
  }

  private static Set<ObjectName> viewsOf(Connection connection) throws SQLException {
    Set<ObjectName> views = new HashSet<>();
    try (ResultSet rows =
        connection
            .getMetaData()
            .getTables(connection.getCatalog(), null, "%", new String[] {"VIEW"})) {
      while (rows.next()) {
        views.add(
            new ObjectName(
                Objects.requireNonNullElse(rows.getString("TABLE_SCHEM"), ""),
                rows.getString("TABLE_NAME")));
      }
    }
    return views;
  }

  private static @Nullable String listed(List<?> items) {
    return items.isEmpty() ? null : items.stream().map(String::valueOf).collect(joining(", "));
  }

  private static List<@Nullable Object[]> shards(StatementContext execution) {
    Ring ring = execution.ring();
    List<@Nullable Object[]> rows = new ArrayList<>();
    for (int shard : ring.shards()) {
      BitSet owned = ring.bucketsOf(shard);
      List<String> runs = new ArrayList<>();
      for (int from = owned.nextSetBit(0);
          from >= 0;
          from = owned.nextSetBit(owned.nextClearBit(from))) {
        runs.add(from + "-" + (owned.nextClearBit(from) - 1));
      }
      rows.add(
          new @Nullable Object[] {
            (long) shard,
            execution.cluster().config().shardName(shard),
            (long) owned.cardinality(),
            listed(runs)
          });
    }
    return rows;
  }

  private static List<@Nullable Object[]> jobs(StatementContext execution) throws SQLException {
    List<@Nullable Object[]> rows = new ArrayList<>();
    for (Jobs.Job job : execution.cluster().metadata().jobs().all()) {
      rows.add(
          new @Nullable Object[] {
            job.id(),
            job.kind(),
            job.table(),
            job.object(),
            job.state(),
            job.error().isEmpty() ? null : job.error(),
            job.done(),
            job.total(),
            job.startedAt(),
            job.updatedAt()
          });
    }
    return rows;
  }

  private static List<@Nullable Object[]> statements(StatementContext execution) {
    return execution.cluster().statistics().costs().all().stream()
        .<@Nullable Object[]>map(
            cost ->
                new @Nullable Object[] {
                  cost.text(),
                  cost.step().toString(),
                  cost.calls(),
                  cost.nanos() / 1000,
                  cost.mostNanos() / 1000,
                  cost.visits(),
                  (long) cost.mostShards()
                })
        .toList();
  }
}
