package dev.sherd.internal.job.move;

import static dev.sherd.internal.job.move.BulkInsert.plus;

import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.move.Moves;
import dev.sherd.internal.ddl.move.RebalanceSteps;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.job.Checksum;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.RowPlacer;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives buckets to other shards. Their keys are listed once. Then, a batch at a time, they are
 * frozen, copied to a staging table on their new shard, compared, and handed over.
 */
final class BucketMove implements Mover.Phases {
  private static final String LISTED = "listed";
  private static final long BATCH_ROWS = 10_000;

  /** Each batch renames every physical table twice, so many partitions call for larger ones. */
  private static final long ROWS_FOR_EACH_TABLE = 200;

  /** Lets the writes through that the last batch held up. */
  private static final Duration GAP = Duration.ofMillis(60);

  private final MoveSession session;
  private final Heartbeat progress;
  private final CatalogCache cache;
  private final MoveReader source;
  private long @Nullable [] rowsByBucket;

  BucketMove(MoveSession session, Heartbeat progress) {
    this.session = session;
    this.progress = progress;
    this.cache = session.cache;
    this.source = session.source;
  }

  private List<Table> tables() {
    return RebalanceSteps.hashed(cache.latest());
  }

  /** The hashed tables with no index that starts with a column of their key. */
  private List<Table> unindexed() {
    return cache.latest().tables().stream()
        .filter(table -> table.distribution().kind() == Distribution.Kind.HASH)
        .filter(
            table ->
                table.indexes().stream()
                    .flatMap(index -> index.columns().stream().limit(1))
                    .noneMatch(table.distribution().columns()::contains))
        .toList();
  }

  @Override
  public void advance(Move move) throws SQLException {
    Move.NewRing goal = (Move.NewRing) move.goal();
    if (move.phase() == Move.Phase.PREPARING) {
      session.change(move, context -> new RebalanceSteps(move, context).start());
    } else if (move.phase() == Move.Phase.FROZEN) {
      handOver(move, goal);
    } else if (cache.ring().ownsLike(goal.ring())) {
      end(move, goal);
    } else {
      freezeNext(move, goal);
    }
  }

  private void freezeNext(Move move, Move.NewRing goal) throws SQLException {
    Ring ring = cache.ring();
    int[] left =
        IntStream.range(0, Ring.BUCKETS).filter(bucket -> goal.moves(bucket, ring)).toArray();
    if (!progress.hasPassed(LISTED)) {
      session.awaitCommits();
      for (int shard : Arrays.stream(left).map(ring::ownerOf).distinct().toArray()) {
        for (Table table : unindexed()) {
          new KeyIndexes(session).replace(table, table.distribution().columns(), shard);
        }
        for (Table table : tables()) {
          listKeys(move, table, shard);
        }
      }
      progress.pass(LISTED);
    }
    long[] rows = rowsByBucket(move, left);
    int from = ring.ownerOf(left[0]);
    long room = 0;
    for (Table table : tables()) {
      room += ROWS_FOR_EACH_TABLE * source.places(table, from).size();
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
    session.release();
    session.pause(GAP);
    session.change(move, context -> new RebalanceSteps(move, context).freeze(left[0], end));
  }

  /**
   * Writes the keys that will move to the log, each with its number of rows. Writers have been
   * logging new keys since the move began, with a count of 0, and those entries stay.
   */
  private void listKeys(Move move, Table table, int shard) throws SQLException {
    Move.NewRing goal = (Move.NewRing) move.goal();
    Ring ring = cache.ring();
    Dialect dialect = session.dialect;
    ObjectName log = move.log(table);
    String clear = "DELETE FROM " + session.quote(log) + " WHERE " + Moves.ROWS + " > 0";
    session.write(move, List.of(ShardSql.of(shard, clear)));
    List<String> key = table.distribution().columns();
    List<String> counted = plus(key, Moves.ROWS);
    RowPlacer placer = new RowPlacer(table, dialect);
    TableScan.Visitor<List<RowImage>> writeToLog =
        keys -> {
          BulkInsert insert = new BulkInsert(dialect, plus(counted, Moves.NUMBER));
          for (RowImage row : keys) {
            int bucket = placer.bucket(row.values(key), row.context());
            if (ring.ownerOf(bucket) == shard && goal.moves(bucket, ring)) {
              insert.add(shard, log, plus(row.values(counted), Argument.Bound.of((long) bucket)));
            }
          }
          session.write(move, insert.statements());
        };
    String list = TableScan.columns(key.stream().map(table::column).toList(), dialect);
    for (Placement place : source.places(table, shard)) {
      String from = session.quote(table.physical(place.partition()));
      String sql =
          "SELECT "
              + list
              + ", count(*) FROM "
              + from
              + " GROUP BY "
              + dialect.syntax().quoteNames(key);
      source
          .select(table, counted)
          .run(source.connection(shard), ShardSql.of(shard, sql), writeToLog);
    }
    session.analyze(shard, log);
  }

  private long[] rowsByBucket(Move move, int[] left) throws SQLException {
    if (rowsByBucket == null) {
      long[] rows = new long[Ring.BUCKETS];
      for (int shard : cache.shards()) {
        for (Table table : tables()) {
          String sql =
              "SELECT %1$s, sum(%2$s) FROM %3$s GROUP BY %1$s"
                  .formatted(Moves.NUMBER, Moves.ROWS, session.quote(move.log(table)));
          source
              .connection(shard)
              .forEach(ShardSql.of(shard, sql), row -> rows[row.getInt(1)] += row.getLong(2));
        }
      }
      long all = Arrays.stream(rows).sum();
      progress.expect(all - Arrays.stream(left).mapToLong(bucket -> rows[bucket]).sum(), all);
      rowsByBucket = rows;
    }
    return rowsByBucket;
  }

  private void handOver(Move move, Move.NewRing goal) throws SQLException {
    // A write may have committed its row while its index entry on another shard is only prepared.
    session.awaitCommits();
    Ring ring = cache.ring();
    int[] receivers =
        IntStream.rangeClosed(goal.first(), goal.last())
            .filter(bucket -> goal.movesNext(bucket, ring))
            .map(goal.ring()::ownerOf)
            .distinct()
            .toArray();
    List<ShardSql> clear = new ArrayList<>();
    for (Table table : tables()) {
      Arrays.stream(receivers).forEach(to -> clear.add(session.deleteAll(to, move.stage(table))));
    }
    session.write(move, clear);
    List<RebalanceSteps.Staged> batch = new ArrayList<>();
    long rows = 0;
    for (Table table : tables()) {
      Checksum read = new Checksum();
      batch.add(stage(move, table, read));
      Checksum staged = new Checksum();
      List<String> columns = table.storedColumns();
      MoveReader.Query query = session.copy.select(table, columns);
      for (int to : receivers) {
        query.read(
            session.copy.connection(to), move.stage(table), "", List.of(), staged.adding(columns));
      }
      session.copy.release();
      read.requireSameAs(staged, table);
      rows += read.rows();
    }
    session.change(move, context -> new RebalanceSteps(move, context).handOver(batch));
    progress.count(rows);
  }

  private RebalanceSteps.Staged stage(Move move, Table table, Checksum read) throws SQLException {
    Move.NewRing goal = (Move.NewRing) move.goal();
    RebalanceSteps steps = new RebalanceSteps(move, session.context());
    int from = cache.ring().ownerOf(goal.first());
    ShardConnection connection = source.connection(from);
    ShardSql nullKeys = new ShardSql(from, steps.nullKeys(table), List.of(), List.of(), false);
    boolean hasNulls = connection.first(nullKeys, row -> true) != null;
    List<String> columns = table.storedColumns();
    RowPlacer placer = new RowPlacer(table, session.dialect);
    Set<Placement> places = new HashSet<>();
    for (Placement place : source.places(table, from)) {
      ObjectName physical = table.physical(place.partition());
      Argument partition = Argument.Bound.of(GlobalIndex.partitionNumber(place.partition()));
      TableScan.Visitor<List<RowImage>> copy =
          rows -> {
            BulkInsert insert = new BulkInsert(session.dialect, plus(columns, Moves.NUMBER));
            for (RowImage row : rows) {
              int bucket = placer.bucket(row.values(table.distribution().columns()), row.context());
              int to = goal.ring().ownerOf(bucket);
              places.add(new Placement(to, place.partition(), place.kind()));
              insert.add(to, move.stage(table), plus(row.values(columns), partition));
            }
            read.adding(columns).visit(rows);
            session.write(move, insert.statements());
          };
      for (String frozen : steps.frozenRows(table, physical, hasNulls)) {
        source
            .select(table, columns)
            .read(connection, physical, "WHERE " + frozen, List.of(), copy);
      }
    }
    session.createPartitions(move, table, places);
    return new RebalanceSteps.Staged(table, places, hasNulls);
  }

  private void end(Move move, Move.NewRing goal) throws SQLException {
    for (Table table : goal.leaving() < 0 ? List.<Table>of() : tables()) {
      for (Placement place : source.places(table, goal.leaving())) {
        if (source.count(place, table) > 0) {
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
    session.awaitCommits();
    session.change(
        move,
        context -> {
          progress.succeed();
          return new RebalanceSteps(move, context).end(true);
        });
    unindexed().forEach(new KeyIndexes(session)::drop);
  }

  @Override
  public void abandon(Move move) throws SQLException {
    session.change(move, context -> new RebalanceSteps(move, context).end(false));
    unindexed().forEach(new KeyIndexes(session)::drop);
  }
}
