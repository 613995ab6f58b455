package dev.sherd.internal.job.move;

import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.move.Moves;
import dev.sherd.internal.ddl.move.RebalanceSteps;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.RowPlacer;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.query.Visibility;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives buckets to other shards. Their keys are listed once. Then a batch at a time is frozen,
 * copied to a stage on its new shard, compared, and handed over.
 */
final class BucketMove implements Mover.Work {
  private static final String LISTED = "listed";
  private static final long BATCH_ROWS = 10_000;

  /** Each batch renames every physical table twice, so many partitions call for larger ones. */
  private static final long ROWS_FOR_EACH_TABLE = 200;

  /** Lets the writes through that the last batch held up. */
  private static final Duration GAP = Duration.ofMillis(60);

  private final Mover mover;
  private final ClusterServices cluster;
  private final Syntax syntax;
  private long @Nullable [] rowsByBucket;

  BucketMove(Mover mover) {
    this.mover = mover;
    this.cluster = mover.cluster;
    this.syntax = cluster.dialect().syntax();
  }

  private List<Table> tables() {
    return RebalanceSteps.hashed(cluster.metadata().catalog().latest());
  }

  /** Those with no index that starts with a column of their key. */
  private List<Table> unindexed() {
    return cluster.metadata().catalog().latest().tables().stream()
        .filter(
            table ->
                table.distribution().kind() == Distribution.Kind.HASH
                    && table.indexes().stream()
                        .noneMatch(
                            index ->
                                !index.columns().isEmpty()
                                    && table
                                        .distribution()
                                        .columns()
                                        .contains(index.columns().get(0))))
        .toList();
  }

  @Override
  public void advance(Move move) throws SQLException {
    Move.NewRing goal = (Move.NewRing) move.goal();
    if (move.phase() == Move.Phase.PREPARING) {
      mover.change(move, context -> new RebalanceSteps(move, context).start());
    } else if (move.phase() == Move.Phase.FROZEN) {
      handOver(move, goal);
    } else if (cluster.metadata().catalog().ring().ownsLike(goal.ring())) {
      end(move, goal);
    } else {
      freezeNext(move, goal);
    }
  }

  private void freezeNext(Move move, Move.NewRing goal) throws SQLException {
    Ring ring = cluster.metadata().catalog().ring();
    int[] left =
        IntStream.range(0, Ring.BUCKETS).filter(bucket -> goal.moves(bucket, ring)).toArray();
    if (!mover.progress().hasPassed(LISTED)) {
      new ReadGateway(mover.execution()).require(Visibility.PREPARED_COMMITS);
      for (int shard : Arrays.stream(left).map(ring::ownerOf).distinct().toArray()) {
        for (Table table : unindexed()) {
          new KeyIndexes(mover).create(table, table.distribution().columns(), new int[] {shard});
        }
        for (Table table : tables()) {
          list(move, table, shard);
        }
      }
      mover.progress().pass(LISTED);
    }
    long[] rows = rowsByBucket(move, left);
    int from = ring.ownerOf(left[0]);
    long room = 0;
    for (Table table : tables()) {
      room += ROWS_FOR_EACH_TABLE * mover.source.places(table, from).size();
    }
    room = Math.max(room, BATCH_ROWS);
    int last = left[0];
    for (int i = 0; i < left.length && room > 0; i++) {
      if (ring.ownerOf(left[i]) == from) {
        last = left[i];
        room -= rows[last];
      }
    }
    int end = last;
    mover.release();
    mover.pause(GAP);
    mover.change(move, context -> new RebalanceSteps(move, context).freeze(left[0], end));
  }

  /** Writers have logged their new keys since the start, each with no rows to its name. */
  private void list(Move move, Table table, int shard) throws SQLException {
    Move.NewRing goal = (Move.NewRing) move.goal();
    Ring ring = cluster.metadata().catalog().ring();
    ObjectName log = move.log(table);
    mover.write(
        move,
        List.of(
            ShardSql.of(
                shard, "DELETE FROM " + log.quoted(syntax) + " WHERE " + Moves.ROWS + " > 0")),
        null);
    List<String> key = table.distribution().columns();
    List<String> read = Stream.concat(key.stream(), Stream.of(Moves.ROWS)).toList();
    List<String> written = Stream.concat(read.stream(), Stream.of(Moves.NUMBER)).toList();
    RowPlacer placer = new RowPlacer(table, cluster.dialect());
    for (Placement place : mover.source.places(table, shard)) {
      String sql =
          "SELECT "
              + TableScan.columns(key.stream().map(table::column).toList(), cluster.dialect())
              + ", count(*) FROM "
              + table.physical(place.partition()).quoted(syntax)
              + " GROUP BY "
              + syntax.quoteNames(key);
      mover.source.query(
          mover.source.link(shard),
          ShardSql.of(shard, sql),
          table,
          read,
          keys -> {
            BulkInsert insert = new BulkInsert(cluster.dialect(), written);
            for (RowImage row : keys) {
              int bucket = placer.bucket(row.values(key), row.context());
              if (ring.ownerOf(bucket) == shard && goal.moves(bucket, ring)) {
                insert.add(
                    shard,
                    log,
                    Stream.concat(
                            row.values(read).stream(), Stream.of(Argument.Bound.of((long) bucket)))
                        .toList());
              }
            }
            mover.write(move, insert.statements(), null);
          });
    }
    mover.release();
    cluster
        .pool()
        .use(
            shard,
            side -> {
              side.run(
                  connection -> cluster.backend().cloner().analyze(connection, log.quoted(syntax)));
              return true;
            });
  }

  private long[] rowsByBucket(Move move, int[] left) throws SQLException {
    if (rowsByBucket == null) {
      long[] rows = new long[Ring.BUCKETS];
      for (int shard : cluster.metadata().catalog().shards()) {
        for (Table table : tables()) {
          String sql =
              "SELECT "
                  + Moves.NUMBER
                  + ", sum("
                  + Moves.ROWS
                  + ") FROM "
                  + move.log(table).quoted(syntax)
                  + " GROUP BY "
                  + Moves.NUMBER;
          mover
              .source
              .link(shard)
              .forEach(ShardSql.of(shard, sql), row -> rows[row.getInt(1)] += row.getLong(2));
        }
      }
      long all = Arrays.stream(rows).sum();
      mover
          .progress()
          .expect(all - Arrays.stream(left).mapToLong(bucket -> rows[bucket]).sum(), all);
      rowsByBucket = rows;
    }
    return rowsByBucket;
  }

  private void handOver(Move move, Move.NewRing goal) throws SQLException {
    // A write's entry in an index may be prepared still, though its row has let the table go.
    new ReadGateway(mover.execution()).require(Visibility.PREPARED_COMMITS);
    Ring ring = cluster.metadata().catalog().ring();
    int[] takers =
        IntStream.rangeClosed(goal.first(), goal.last())
            .filter(bucket -> goal.movesNext(bucket, ring))
            .map(goal.ring()::ownerOf)
            .distinct()
            .toArray();
    mover.write(
        move,
        tables().stream()
            .flatMap(
                table ->
                    Arrays.stream(takers)
                        .mapToObj(
                            shard ->
                                ShardSql.of(
                                    shard, "DELETE FROM " + move.stage(table).quoted(syntax))))
            .toList(),
        null);
    List<RebalanceSteps.Staged> batch = new ArrayList<>();
    long rows = 0;
    for (Table table : tables()) {
      Checksum read = new Checksum();
      batch.add(stage(move, table, read));
      Checksum staged = new Checksum();
      for (int shard : takers) {
        mover.copy.read(
            mover.copy.link(shard),
            move.stage(table),
            table,
            table.storedColumns(),
            "",
            List.of(),
            some -> staged.add(some, table.storedColumns()));
      }
      mover.copy.release();
      read.requireSameAs(staged, table);
      rows += read.rows();
    }
    mover.change(move, context -> new RebalanceSteps(move, context).handOver(batch));
    mover.progress().count(rows);
  }

  private RebalanceSteps.Staged stage(Move move, Table table, Checksum read) throws SQLException {
    Move.NewRing goal = (Move.NewRing) move.goal();
    RebalanceSteps steps = new RebalanceSteps(move, mover.context(new StatementControl()));
    int from = cluster.metadata().catalog().ring().ownerOf(goal.first());
    ShardConnection link = mover.source.link(from);
    boolean hasNulls =
        link.first(
                new ShardSql(from, steps.nullKeys(table), List.of(), List.of(), false), row -> true)
            != null;
    List<String> columns = table.storedColumns();
    RowPlacer placer = new RowPlacer(table, cluster.dialect());
    Set<Placement> places = new HashSet<>();
    for (Placement place : mover.source.places(table, from)) {
      ObjectName physical = table.physical(place.partition());
      Argument partition = Argument.Bound.of(GlobalIndex.partitionNumber(place.partition()));
      for (String frozen : steps.frozenRows(table, physical, hasNulls)) {
        mover.source.read(
            link,
            physical,
            table,
            columns,
            "WHERE " + frozen,
            List.of(),
            rows -> {
              BulkInsert insert =
                  new BulkInsert(
                      cluster.dialect(),
                      Stream.concat(columns.stream(), Stream.of(Moves.NUMBER)).toList());
              for (RowImage row : rows) {
                int shard =
                    goal.ring()
                        .ownerOf(
                            placer.bucket(
                                row.values(table.distribution().columns()), row.context()));
                places.add(new Placement(shard, place.partition(), place.kind()));
                insert.add(
                    shard,
                    move.stage(table),
                    Stream.concat(row.values(columns).stream(), Stream.of(partition)).toList());
              }
              read.add(rows, columns);
              mover.write(move, insert.statements(), null);
            });
      }
    }
    mover.makePartitions(move, table, places);
    return new RebalanceSteps.Staged(table, places, hasNulls);
  }

  private void end(Move move, Move.NewRing goal) throws SQLException {
    for (Table table : goal.leaving() < 0 ? List.<Table>of() : tables()) {
      for (Placement place : mover.source.places(table, goal.leaving())) {
        if (mover.source.count(place.shard(), table.physical(place.partition())) > 0) {
          throw SqlState.NOT_READY.error(
              "Shard "
                  + place.shard()
                  + " has rows of "
                  + table.name()
                  + " that do not belong there, so it stays. Run REPAIR TABLE, and drain it again.");
        }
      }
    }
    // The shard that leaves may hold the decision of a commit in doubt.
    new ReadGateway(mover.execution()).require(Visibility.PREPARED_COMMITS);
    mover.change(
        move,
        context -> {
          mover.progress().succeed();
          return new RebalanceSteps(move, context).end(true);
        });
    unindexed().forEach(new KeyIndexes(mover)::drop);
  }

  @Override
  public void abandon(Move move) throws SQLException {
    mover.change(move, context -> new RebalanceSteps(move, context).end(false));
    unindexed().forEach(new KeyIndexes(mover)::drop);
  }
}
