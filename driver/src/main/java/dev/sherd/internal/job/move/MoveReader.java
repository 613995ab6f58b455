package dev.sherd.internal.job.move;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.metadata.ShardState;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.pool.SessionState;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.sql.Argument;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads physical tables from a snapshot of each shard, on its own connections, locking no row. */
final class MoveReader {
  private static final int CHUNK_ROWS = 2000;
  private static final int CHUNK_BYTES = 2 << 20;

  private final ClusterServices cluster;
  private final SqlWork<StatementContext> executions;
  private final SessionState settings;
  private final Map<Integer, Snapshot> snapshots = new HashMap<>();

  private record Snapshot(ShardConnection connection, ShardState state) {}

  MoveReader(ClusterServices cluster, SqlWork<StatementContext> executions) {
    this.cluster = cluster;
    this.executions = executions;
    this.settings =
        SessionState.DEFAULT
            .with(cluster.backend().cloner().copySettings())
            .with(Setting.isolation(Connection.TRANSACTION_REPEATABLE_READ));
  }

  /** A shard's snapshot is taken at its first use since the last {@link #release}. */
  private Snapshot snapshot(int shard) throws SQLException {
    Snapshot snapshot = snapshots.get(shard);
    if (snapshot == null || snapshot.connection.isBroken()) {
      cluster.commits().catchUp(shard);
      ShardConnection connection = cluster.pool().borrow(shard, settings);
      try {
        connection.begin();
        snapshot = new Snapshot(connection, cluster.metadata().tables().readState(connection, 0));
      } catch (SQLException | RuntimeException e) {
        connection.close();
        throw e;
      }
      snapshots.put(shard, snapshot);
    }
    return snapshot;
  }

  /** It goes back to the pool at the next {@link #release}, and must not be used after that. */
  ShardConnection connection(int shard) throws SQLException {
    return snapshot(shard).connection;
  }

  /** Ends the snapshots, whose locks would keep the tables from being renamed. */
  void release() {
    snapshots.values().forEach(snapshot -> snapshot.connection.close());
    snapshots.clear();
  }

  /** Includes the partitions that have expired. */
  List<Placement> places(Table table, int shard) throws SQLException {
    Collection<Partitions.Partition> all = snapshot(shard).state.of(table.id()).all().values();
    return table.partitioning() == null
        ? List.of(new Placement(shard, null, 0))
        : all.stream().map(each -> new Placement(shard, each.id(), each.kinds())).toList();
  }

  /** The places that together have one copy of each row. */
  List<Placement> places(Table table) throws SQLException {
    List<Placement> places = new ArrayList<>();
    for (int shard : cluster.metadata().catalog().shardsOf(table)) {
      places.addAll(places(table, shard));
    }
    return places;
  }

  long count(Placement place, Table table) throws SQLException {
    String name = table.physical(place.partition()).quoted(cluster.dialect().syntax());
    ShardSql sql = ShardSql.of(place.shard(), "SELECT count(*) FROM " + name);
    return requireNonNull(connection(place.shard()).first(sql, row -> row.getLong(1)));
  }

  /** A query of some columns of a table, or of a physical table that has the same columns. */
  final class Query {
    private final Table table;
    private final List<String> columns;

    private Query(Table table, List<String> columns) {
      this.table = table;
      this.columns = columns;
    }

    void read(Placement place, TableScan.Visitor<List<RowImage>> chunks) throws SQLException {
      read(connection(place.shard()), table.physical(place.partition()), "", List.of(), chunks);
    }

    /** The tail follows the table's name, and has a marker for each argument. */
    void read(
        ShardConnection connection,
        ObjectName from,
        String tail,
        List<Argument> arguments,
        TableScan.Visitor<List<RowImage>> chunks)
        throws SQLException {
      Dialect dialect = cluster.dialect();
      String list = TableScan.columns(columns.stream().map(table::column).toList(), dialect);
      String sql = "SELECT " + list + " FROM " + from.quoted(dialect.syntax()) + " " + tail;
      run(
          connection,
          Template.fill(connection.shard(), sql, arguments, from, executions.run()),
          chunks);
    }

    /** Hands the rows on in chunks of bounded size. */
    void run(ShardConnection connection, ShardSql sql, TableScan.Visitor<List<RowImage>> chunks)
        throws SQLException {
      int fetchSize = cluster.backend().streamingFetchSize(CHUNK_ROWS / 4);
      try (Rows rows =
          executions.run().shards().query(connection, sql, new ShardExecutor.Fetch(fetchSize, 0))) {
        for (boolean more = rows.next(); more; ) {
          // A context caches the values that the backend evaluates, so each chunk gets a new one.
          PlanContext context = new PlanContext(executions.run(), new Argument[0]);
          List<RowImage> chunk = new ArrayList<>();
          long bytes = 0;
          for (; more && chunk.size() < CHUNK_ROWS && bytes < CHUNK_BYTES; more = rows.next()) {
            Map<String, Argument> values = new HashMap<>();
            for (String column : columns) {
              Argument.Fetched value = rows.fetch(values.size() + 1);
              values.put(column, value);
              bytes +=
                  value.value() instanceof String text
                      ? text.length()
                      : value.value() instanceof byte[] binary ? binary.length : 0;
            }
            chunk.add(new RowImage(table, values, context));
          }
          chunks.visit(chunk);
        }
      }
    }
  }

  Query select(Table table, List<String> columns) {
    return new Query(table, columns);
  }
}
