package dev.sherd.benchmarks.overhead;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Describer;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.dialect.postgres.PostgresDialect;
import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.plan.prune.PointRoute;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Shape;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/**
 * From a cached plan and its bound values to the shard and the partition's text, with no database.
 */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH fills the fields.
public class Routing {
  private static final int VALUES = 4096;
  private static final PartitionId EDGE = Grain.DAY.idOf(Site.FIRST_DAY);
  private static final Dialect DIALECT = new PostgresDialect("shop", "C", true);
  private static final Evaluator NO_BACKEND =
      (expression, argument) -> {
        throw new IllegalStateException(expression);
      };

  /** Shards and partitions. */
  @Param({"4x1", "1024x1", "4x4096", "1024x4096"})
  public String size;

  private final Argument[] keys = new Argument[VALUES];
  private final Argument[] days = new Argument[VALUES];
  private Ring ring;
  private Partitions partitions;
  private ShardQuery query;
  private PointRoute point;
  private int turn;

  @Setup
  public void plan() throws SQLException {
    String[] counts = size.split("x", -1);
    ring = Ring.even(Integer.parseInt(counts[0]));
    NavigableMap<PartitionId, Partitions.Partition> all = new TreeMap<>();
    for (int i = 0; i < VALUES; i++) {
      LocalDate day = Site.FIRST_DAY.plusDays(i * 101L % Integer.parseInt(counts[1]));
      keys[i] = new Argument.Bound(Argument.Setter.LONG, i * 7919L);
      days[i] = Argument.Bound.of(day);
      all.put(
          Grain.DAY.idOf(day),
          new Partitions.Partition(Grain.DAY.idOf(day), Partitions.ORDINARY, 0));
    }
    partitions = new Partitions(all, 0, null);
    Table table =
        new Table(
            1,
            new ObjectName("public", "visit"),
            1,
            Distribution.hash(List.of("id")),
            new Partitioning(Partitioning.Form.COLUMN, "visited", Grain.DAY, 0, 0, null),
            List.of(Column.of("id", "bigint", ""), Column.of("visited", "date", "")),
            List.of(),
            List.of(),
            null);
    Namespace namespace =
        new Namespace(
            new Catalog(1, DIALECT.syntax(), ring, List.of(table)),
            DIALECT,
            List.of("public"),
            new NoOtherTables());
    Shape shape =
        Shape.ofPrepared(namespace.lex("SELECT id FROM visit WHERE id = ? AND visited = ?"));
    query = ((ReadPlan.Route) Planner.plan(shape, KeyRequest.NONE, namespace).step()).query();
    point = requireNonNull(query.point());
    all.keySet().forEach(id -> query.text(id.number(), null, DIALECT.syntax()));
    // Routing makes no garbage, so nothing else would pack these objects as an application's are.
    System.gc();
  }

  @Benchmark
  public int route(Blackhole found) throws SQLException {
    turn = (turn + 1) % VALUES;
    long partition = point.partition(days[turn], partitions, EDGE);
    Reads.check(partition != Partitions.NO_NUMBER);
    found.consume(query.text(partition, null, DIALECT.syntax()));
    return point.shard(keys[turn], ring, NO_BACKEND);
  }

  private static final class NoOtherTables implements Describer {
    @Override
    public @Nullable Table describe(ObjectName name) {
      return null;
    }

    @Override
    public FunctionKind functionKind(String name) {
      return FunctionKind.UNKNOWN;
    }
  }
}
