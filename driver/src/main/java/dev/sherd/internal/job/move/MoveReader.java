package dev.sherd.internal.job.move;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads physical tables as each shard had them at one moment, on connections of its own. It locks
 * no row.
 */
final class MoveReader implements AutoCloseable {
  private static final int CHUNK_ROWS = 2000;
  private static final int CHUNK_BYTES = 2 << 20;

  private final Mover mover;
  private final ClusterServices cluster;
  private final Map<Integer, ShardConnection> links = new HashMap<>();
  private final Map<Integer, ShardState> states = new HashMap<>();

  MoveReader(Mover mover) {
    this.mover = mover;
    this.cluster = mover.cluster;
  }

  /** The moment is that of a shard's first use since the last {@link #release}. */
  ShardConnection link(int shard) throws SQLException {
    ShardConnection link = links.get(shard);
    if (link == null || link.isBroken()) {
      link =
          cluster
              .pool()
              .borrow(
                  shard,
                  SessionState.DEFAULT
                      .with(Mover.copying(cluster))
                      .with(Setting.isolation(Connection.TRANSACTION_REPEATABLE_READ)));
      links.put(shard, link);
      states.remove(shard);
    }
    if (!states.containsKey(shard)) {
      cluster.commits().catchUp(shard);
      link.begin();
      states.put(shard, cluster.metadata().tables().readState(link, 0));
    }
    return link;
  }

  /** Lets go of the tables, which must not be held while they are renamed. */
  void release() {
    links.values().forEach(ShardConnection::close);
    links.clear();
    states.clear();
  }

  /** With the partitions that have expired. */
  List<Placement> places(Table table, int shard) throws SQLException {
    link(shard);
    return table.partitioning() == null
        ? List.of(new Placement(shard, null, 0))
        : requireNonNull(states.get(shard)).of(table.id()).all().values().stream()
            .map(each -> new Placement(shard, each.id(), each.kinds()))
            .toList();
  }

  /** Of one copy of each row. */
  List<Placement> places(Table table) throws SQLException {
    List<Placement> places = new ArrayList<>();
    for (int shard : table.keyed() ? cluster.metadata().catalog().shards() : new int[] {0}) {
      places.addAll(places(table, shard));
    }
    return places;
  }

  long count(int shard, ObjectName physical) throws SQLException {
    return requireNonNull(
        link(shard)
            .first(
                ShardSql.of(
                    shard, "SELECT count(*) FROM " + physical.quoted(cluster.dialect().syntax())),
                row -> row.getLong(1)));
  }

  /**
   * Streams some columns of a table that is like the given one.
   *
   * @param tail what follows the table's name, with a marker for each argument
   */
  void read(
      ShardConnection link,
      ObjectName physical,
      Table table,
      List<String> columns,
      String tail,
      List<Argument> arguments,
      TableScan.Visitor<List<RowImage>> chunks)
      throws SQLException {
    Dialect dialect = cluster.dialect();
    String sql =
        "SELECT "
            + TableScan.columns(columns.stream().map(table::column).toList(), dialect)
            + " FROM "
            + physical.quoted(dialect.syntax())
            + " "
            + tail;
    query(
        link,
        Template.fill(link.shard(), sql, arguments, physical, mover.execution()),
        table,
        columns,
        chunks);
  }

  void read(
      Placement place, Table table, List<String> columns, TableScan.Visitor<List<RowImage>> chunks)
      throws SQLException {
    read(
        link(place.shard()),
        table.physical(place.partition()),
        table,
        columns,
        "",
        List.of(),
        chunks);
  }

  /** Hands on a query's rows in chunks of bounded size. */
  void query(
      ShardConnection link,
      ShardSql sql,
      Table table,
      List<String> columns,
      TableScan.Visitor<List<RowImage>> chunks)
      throws SQLException {
    ShardExecutor.Fetch fetch =
        new ShardExecutor.Fetch(cluster.backend().streamingFetchSize(CHUNK_ROWS / 4), 0);
    try (Rows rows = mover.execution().shards().query(link, sql, fetch)) {
      for (boolean more = rows.next(); more; ) {
        // An execution remembers what it has asked the backend about values, so each chunk gets a
        // new one.
        PlanContext context = new PlanContext(mover.execution(), new Argument[0]);
        List<RowImage> chunk = new ArrayList<>();
        for (long bytes = 0;
            more && chunk.size() < CHUNK_ROWS && bytes < CHUNK_BYTES;
            more = rows.next()) {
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

  @Override
  public void close() {
    release();
  }
}
