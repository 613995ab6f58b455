package dev.sherd.internal.job.move;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.constraint.IndexWriter;
import dev.sherd.internal.ddl.move.Moves;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.RowPlacer;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.write.RowChange;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Makes the tables of a new layout hold what those in use hold. */
final class TableCopy {
  private static final int KEYS_AT_ONCE = 200;

  private final Mover mover;
  private final Move move;
  private final ClusterServices cluster;
  private final Syntax syntax;
  private final Table source;
  private final Table target;
  private final RowPlacer placer;
  private final List<String> columns;
  private final List<String> key;

  TableCopy(Mover mover, Move move) {
    this.mover = mover;
    this.move = move;
    this.cluster = mover.cluster;
    this.syntax = cluster.dialect().syntax();
    Table planned = ((Move.NewLayout) move.goal()).target();
    this.key = planned.moveState().key();
    this.target = planned.withMoveState(Table.MoveState.NONE);
    this.source = requireNonNull(cluster.metadata().catalog().latest().table(target.name()));
    this.placer = new RowPlacer(target, cluster.dialect());
    this.columns = target.storedColumns();
  }

  /** Starts from nothing, since a snapshot does not outlive its JVM. */
  void all() throws SQLException {
    List<ShardSql> clear = new ArrayList<>();
    for (int shard : cluster.metadata().catalog().shards()) {
      for (Placement place : mover.copy.places(target, shard)) {
        clear.add(delete(shard, target.physical(place.partition())));
      }
      target
          .globalIndexes()
          .forEach(index -> clear.add(delete(shard, index.entries(target).base())));
    }
    mover.release();
    mover.write(move, clear, null);
    List<Placement> places = mover.source.places(source);
    long total = 0;
    for (Placement place : places) {
      total += mover.source.count(place.shard(), source.physical(place.partition()));
    }
    mover.progress().expect(0, total);
    for (Placement place : places) {
      mover.source.read(
          place,
          source,
          columns,
          rows -> {
            insert(rows);
            mover.progress().count(rows.size());
          });
    }
  }

  private ShardSql delete(int shard, ObjectName table) {
    return ShardSql.of(shard, "DELETE FROM " + table.quoted(syntax));
  }

  private Placement placeOf(RowImage row) throws SQLException {
    return placer.place(row.values(target.placementColumns()), row.context());
  }

  private void insert(List<RowImage> rows) throws SQLException {
    BulkInsert insert = new BulkInsert(cluster.dialect(), columns);
    Set<Placement> places = new HashSet<>();
    for (RowImage row : rows) {
      Placement place = placeOf(row);
      for (int shard : place.shards(cluster.metadata().catalog().ring())) {
        places.add(new Placement(shard, place.partition(), place.kind()));
        insert.add(shard, target.physical(place.partition()), row.values(columns));
      }
    }
    mover.makePartitions(move, target, places);
    write(
        insert.statements(),
        rows.stream().map(row -> new RowChange(null, row.in(target))).toList());
  }

  private void write(List<ShardSql> statements, List<RowChange> changes) throws SQLException {
    mover.write(
        move,
        statements,
        target.globalIndexes().isEmpty()
            ? null
            : execution -> new IndexWriter(execution, target).apply(changes));
  }

  /**
   * Copies again the rows under each logged key, from a new snapshot, which it leaves open. Returns
   * how many keys there were.
   */
  long catchUp() throws SQLException {
    mover.release();
    Set<Placement> places = new LinkedHashSet<>();
    mover
        .source
        .places(source)
        .forEach(place -> places.add(new Placement(place.shard(), place.partition(), 0)));
    // All old versions go first, so that rows can trade their unique values.
    forEachLogged(this::remove);
    return forEachLogged(
        (shard, keys) -> {
          remove(shard, keys);
          Checksum read = new Checksum();
          for (Map.Entry<Placement, List<RowImage>> group : byPlace(keys, source).entrySet()) {
            if (places.contains(group.getKey())) {
              read(
                  mover.source,
                  source,
                  group,
                  rows -> {
                    read.add(rows, columns);
                    insert(rows);
                  });
            }
          }
          Checksum written = new Checksum();
          readCopies(keys, rows -> written.add(rows, columns));
          read.requireSameAs(written, source);
          String numbers =
              keys.stream()
                  .map(row -> String.valueOf(((Argument.Fetched) row.value(Moves.NUMBER)).value()))
                  .collect(joining(", "));
          mover.write(
              move,
              List.of(
                  new ShardSql(
                      shard,
                      "DELETE FROM "
                          + move.log(source).quoted(syntax)
                          + " WHERE "
                          + Moves.NUMBER
                          + " IN ("
                          + numbers
                          + ")",
                      List.of(),
                      List.of(),
                      false)),
              null);
        });
  }

  /** Takes some keys from one shard's log. */
  @FunctionalInterface
  private interface Page {
    void take(int shard, List<RowImage> keys) throws SQLException;
  }

  private long forEachLogged(Page page) throws SQLException {
    Table log =
        source.withColumns(
            Stream.concat(
                    source.columns().stream(), Stream.of(Column.of(Moves.NUMBER, "bigint", "")))
                .toList());
    List<String> names = Stream.concat(key.stream(), Stream.of(Moves.NUMBER)).toList();
    long count = 0;
    for (int shard : source.keyed() ? cluster.metadata().catalog().shards() : new int[] {0}) {
      for (Argument after = Argument.Bound.of(-1L); ; ) {
        List<RowImage> keys = new ArrayList<>();
        mover.source.read(
            mover.source.link(shard),
            move.log(source),
            log,
            names,
            "WHERE " + Moves.NUMBER + " > ?1 ORDER BY " + Moves.NUMBER + " LIMIT " + KEYS_AT_ONCE,
            List.of(after),
            keys::addAll);
        if (keys.isEmpty()) {
          break;
        }
        page.take(shard, keys);
        count += keys.size();
        after = keys.get(keys.size() - 1).value(Moves.NUMBER);
      }
    }
    return count;
  }

  private void remove(int shard, List<RowImage> keys) throws SQLException {
    List<RowChange> changes = new ArrayList<>();
    if (!target.globalIndexes().isEmpty()) {
      readCopies(keys, rows -> rows.forEach(row -> changes.add(new RowChange(row, null))));
    }
    List<ShardSql> deletes = new ArrayList<>();
    for (Map.Entry<Placement, List<RowImage>> group : copies(keys).entrySet()) {
      ObjectName table = target.physical(group.getKey().partition());
      List<Argument> arguments = new ArrayList<>();
      String sql = "DELETE FROM " + table.quoted(syntax) + " " + where(group.getValue(), arguments);
      for (int each :
          target.broadcast()
              ? cluster.metadata().catalog().shards()
              : new int[] {group.getKey().shard()}) {
        if (each == group.getKey().shard() || exists(each, group.getKey())) {
          deletes.add(Template.fill(each, sql, arguments, table, mover.execution()));
        }
      }
    }
    mover.copy.release();
    write(deletes, changes);
  }

  private void readCopies(List<RowImage> keys, TableScan.Visitor<List<RowImage>> chunks)
      throws SQLException {
    for (Map.Entry<Placement, List<RowImage>> group : copies(keys).entrySet()) {
      read(mover.copy, target, group, chunks);
    }
    mover.copy.release();
  }

  /** Leaves out the partitions that have yet to be made. */
  private Map<Placement, List<RowImage>> copies(List<RowImage> keys) throws SQLException {
    Map<Placement, List<RowImage>> copies = new HashMap<>();
    for (Map.Entry<Placement, List<RowImage>> group : byPlace(keys, target).entrySet()) {
      if (exists(group.getKey().shard(), group.getKey())) {
        copies.put(group.getKey(), group.getValue());
      }
    }
    return copies;
  }

  private boolean exists(int shard, Placement place) throws SQLException {
    return place.partition() == null
        || mover.copy.places(target, shard).stream()
            .anyMatch(each -> Objects.equals(each.partition(), place.partition()));
  }

  /** A broadcast table's place is its first copy. */
  private Map<Placement, List<RowImage>> byPlace(List<RowImage> keys, Table table)
      throws SQLException {
    RowPlacer own = new RowPlacer(table, cluster.dialect());
    Map<Placement, List<RowImage>> groups = new HashMap<>();
    for (RowImage row : keys) {
      try {
        Placement place = own.place(row.values(table.placementColumns()), row.context());
        groups
            .computeIfAbsent(
                new Placement(Math.max(0, place.shard()), place.partition(), 0),
                each -> new ArrayList<>())
            .add(row);
      } catch (SQLException e) {
        // The old version of a row that has been given a place since. It was never copied.
        if (table.id() != target.id()
            || !Set.of(FailureKind.BAD_DATA, FailureKind.CONSTRAINT).contains(Failure.kindOf(e))) {
          throw e;
        }
      }
    }
    return groups;
  }

  private void read(
      MoveReader snapshot,
      Table table,
      Map.Entry<Placement, List<RowImage>> group,
      TableScan.Visitor<List<RowImage>> chunks)
      throws SQLException {
    List<Argument> arguments = new ArrayList<>();
    String where = where(group.getValue(), arguments);
    snapshot.read(
        snapshot.link(group.getKey().shard()),
        table.physical(group.getKey().partition()),
        table,
        columns,
        where,
        arguments,
        chunks);
  }

  private String where(List<RowImage> keys, List<Argument> arguments) {
    StringJoiner any = new StringJoiner(" OR ", "WHERE ", "");
    for (RowImage row : keys) {
      StringJoiner all = new StringJoiner(" AND ", "(", ")");
      for (String column : key) {
        boolean isNull = ((Argument.Fetched) row.value(column)).value() == null;
        all.add(
            syntax.quoteName(column)
                + (isNull ? " IS NULL" : " = " + Tokens.marker(arguments.size())));
        if (!isNull) {
          arguments.add(row.value(column));
        }
      }
      any.add(all.toString());
    }
    return any.toString();
  }

  /** Compares every copy with the snapshot that {@link #catchUp} has just brought it up to. */
  void verify() throws SQLException {
    Checksum wanted = new Checksum();
    for (Placement place : mover.source.places(source)) {
      mover.source.read(place, source, columns, rows -> wanted.add(rows, columns));
    }
    mover.release();
    Checksum found = new Checksum();
    for (int shard : cluster.metadata().catalog().shards()) {
      Checksum sum = target.broadcast() ? new Checksum() : found;
      for (Placement place : mover.copy.places(target, shard)) {
        mover.copy.read(place, target, columns, rows -> sum.add(rows, columns));
      }
      mover.copy.release();
      if (target.broadcast()) {
        wanted.requireSameAs(sum, source);
      }
      for (Placement place : mover.copy.places(target, shard)) {
        cluster
            .pool()
            .use(
                shard,
                side -> {
                  side.run(
                      connection ->
                          cluster
                              .backend()
                              .cloner()
                              .analyze(
                                  connection, target.physical(place.partition()).quoted(syntax)));
                  return true;
                });
      }
    }
    if (!target.broadcast()) {
      wanted.requireSameAs(found, source);
    }
    mover.progress().expect(wanted.rows(), wanted.rows());
  }
}
