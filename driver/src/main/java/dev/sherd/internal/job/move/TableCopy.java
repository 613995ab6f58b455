package dev.sherd.internal.job.move;

import static dev.sherd.internal.job.move.BulkInsert.plus;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.constraint.IndexWriter;
import dev.sherd.internal.ddl.move.Moves;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.job.Checksum;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.RowPlacer;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.write.RowChange;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Makes the tables of a new layout hold the same rows as those in use. */
final class TableCopy {
  private static final int KEYS_AT_ONCE = 200;

  private final MoveSession session;
  private final Heartbeat progress;
  private final Move move;
  private final CatalogCache cache;
  private final Table source;
  private final Table target;
  private final RowPlacer placer;
  private final List<String> columns;
  private final List<String> key;

  /** Takes some keys from one shard's log. */
  @FunctionalInterface
  private interface Page {
    void take(int shard, List<RowImage> keys) throws SQLException;
  }

  TableCopy(MoveSession session, Heartbeat progress, Move move) {
    this.session = session;
    this.progress = progress;
    this.move = move;
    this.cache = session.cache;
    Table planned = ((Move.NewLayout) move.goal()).target();
    this.key = planned.moveState().key();
    this.target = planned.withMoveState(Table.MoveState.NONE);
    this.source = requireNonNull(cache.latest().table(target.name()));
    this.placer = new RowPlacer(target, session.dialect);
    this.columns = target.storedColumns();
  }

  /** Clears the copy first, since the snapshot of an earlier try ended with its JVM. */
  void copyAll() throws SQLException {
    List<ShardSql> clear = new ArrayList<>();
    for (int shard : cache.shards()) {
      for (Placement place : session.copy.places(target, shard)) {
        clear.add(session.deleteAll(shard, target.physical(place.partition())));
      }
      for (GlobalIndex index : target.globalIndexes()) {
        clear.add(session.deleteAll(shard, index.entries(target).base()));
      }
    }
    session.release();
    session.write(move, clear);
    List<Placement> places = session.source.places(source);
    long total = 0;
    for (Placement place : places) {
      total += session.source.count(place, source);
    }
    progress.expect(0, total);
    MoveReader.Query query = session.source.select(source, columns);
    for (Placement place : places) {
      query.read(
          place,
          rows -> {
            insert(rows);
            progress.count(rows.size());
          });
    }
  }

  private void insert(List<RowImage> rows) throws SQLException {
    BulkInsert insert = new BulkInsert(session.dialect, columns);
    Set<Placement> places = new HashSet<>();
    for (RowImage row : rows) {
      Placement place = placer.place(row.values(target.placementColumns()), row.context());
      for (int shard : place.shards(cache.ring())) {
        places.add(new Placement(shard, place.partition(), place.kind()));
        insert.add(shard, target.physical(place.partition()), row.values(columns));
      }
    }
    session.createPartitions(move, target, places);
    write(
        insert.statements(),
        rows.stream().map(row -> new RowChange(null, row.in(target))).toList());
  }

  private void write(List<ShardSql> statements, List<RowChange> changes) throws SQLException {
    TableScan.Visitor<StatementContext> entries =
        execution -> new IndexWriter(execution, target).apply(changes);
    session.write(move, statements, target.globalIndexes().isEmpty() ? null : entries);
  }

  /**
   * Copies the rows of each logged key again, from a new snapshot, which it leaves open. Returns
   * how many keys there were.
   */
  long catchUp() throws SQLException {
    session.release();
    Set<Placement> existing = new HashSet<>();
    for (Placement place : session.source.places(source)) {
      existing.add(new Placement(place.shard(), place.partition(), 0));
    }
    // All old versions go first, so that rows can trade their unique values.
    forEachLogged((shard, keys) -> remove(keys));
    return forEachLogged((shard, keys) -> copyAgain(shard, keys, existing));
  }

  private void copyAgain(int shard, List<RowImage> keys, Set<Placement> existing)
      throws SQLException {
    remove(keys);
    Map<Placement, List<RowImage>> groups = byPlace(keys, source);
    groups.keySet().retainAll(existing);
    Checksum read = new Checksum();
    read(
        session.source,
        source,
        groups,
        rows -> {
          read.adding(columns).visit(rows);
          insert(rows);
        });
    Checksum written = new Checksum();
    read(session.copy, target, copies(keys), written.adding(columns));
    session.copy.release();
    read.requireSameAs(written, source);
    StringJoiner numbers = new StringJoiner(", ", " WHERE " + Moves.NUMBER + " IN (", ")");
    keys.forEach(row -> numbers.add(String.valueOf(valueOf(row, Moves.NUMBER))));
    String sql = "DELETE FROM " + session.quote(move.log(source)) + numbers;
    session.write(move, List.of(new ShardSql(shard, sql, List.of(), List.of(), false)));
  }

  private long forEachLogged(Page page) throws SQLException {
    Table log = source.withColumns(plus(source.columns(), Column.of(Moves.NUMBER, "bigint", "")));
    MoveReader.Query query = session.source.select(log, plus(key, Moves.NUMBER));
    String tail =
        "WHERE " + Moves.NUMBER + " > ?1 ORDER BY " + Moves.NUMBER + " LIMIT " + KEYS_AT_ONCE;
    long count = 0;
    for (int shard : cache.shardsOf(source)) {
      for (Argument after = Argument.Bound.of(-1L); ; ) {
        List<RowImage> keys = new ArrayList<>();
        query.read(
            session.source.connection(shard), move.log(source), tail, List.of(after), keys::addAll);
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

  private void remove(List<RowImage> keys) throws SQLException {
    Map<Placement, List<RowImage>> groups = copies(keys);
    List<RowChange> changes = new ArrayList<>();
    if (!target.globalIndexes().isEmpty()) {
      read(
          session.copy,
          target,
          groups,
          rows -> rows.forEach(row -> changes.add(new RowChange(row, null))));
    }
    List<ShardSql> deletes = new ArrayList<>();
    for (Map.Entry<Placement, List<RowImage>> group : groups.entrySet()) {
      Placement place = group.getKey();
      ObjectName table = target.physical(place.partition());
      List<Argument> arguments = new ArrayList<>();
      String sql = "DELETE FROM " + session.quote(table) + " " + where(group.getValue(), arguments);
      for (int shard : target.broadcast() ? cache.shards() : new int[] {place.shard()}) {
        if (hasPartition(shard, place)) {
          deletes.add(Template.fill(shard, sql, arguments, table, session.execution()));
        }
      }
    }
    session.copy.release();
    write(deletes, changes);
  }

  /** The keys by their place in the copy, without the partitions that have yet to be created. */
  private Map<Placement, List<RowImage>> copies(List<RowImage> keys) throws SQLException {
    Map<Placement, List<RowImage>> groups = byPlace(keys, target);
    for (Placement place : List.copyOf(groups.keySet())) {
      if (!hasPartition(place.shard(), place)) {
        groups.remove(place);
      }
    }
    return groups;
  }

  private boolean hasPartition(int shard, Placement place) throws SQLException {
    return place.partition() == null
        || session.copy.places(target, shard).stream()
            .anyMatch(each -> Objects.equals(each.partition(), place.partition()));
  }

  /** A broadcast table's place is its first copy. */
  private Map<Placement, List<RowImage>> byPlace(List<RowImage> keys, Table table)
      throws SQLException {
    RowPlacer own = new RowPlacer(table, session.dialect);
    Map<Placement, List<RowImage>> groups = new HashMap<>();
    for (RowImage row : keys) {
      try {
        Placement place = own.place(row.values(table.placementColumns()), row.context());
        Placement first = new Placement(Math.max(0, place.shard()), place.partition(), 0);
        groups.computeIfAbsent(first, each -> new ArrayList<>()).add(row);
      } catch (SQLException e) {
        // A row's old version may have no place in the new layout. It was then never copied.
        FailureKind kind = Failure.kindOf(e);
        if (table.id() != target.id()
            || (kind != FailureKind.BAD_DATA && kind != FailureKind.CONSTRAINT)) {
          throw e;
        }
      }
    }
    return groups;
  }

  private void read(
      MoveReader reader,
      Table table,
      Map<Placement, List<RowImage>> keys,
      TableScan.Visitor<List<RowImage>> chunks)
      throws SQLException {
    for (Map.Entry<Placement, List<RowImage>> group : keys.entrySet()) {
      List<Argument> arguments = new ArrayList<>();
      String where = where(group.getValue(), arguments);
      ShardConnection connection = reader.connection(group.getKey().shard());
      ObjectName physical = table.physical(group.getKey().partition());
      reader.select(table, columns).read(connection, physical, where, arguments, chunks);
    }
  }

  private String where(List<RowImage> keys, List<Argument> arguments) {
    StringJoiner any = new StringJoiner(" OR ", "WHERE ", "");
    for (RowImage row : keys) {
      StringJoiner all = new StringJoiner(" AND ", "(", ")");
      for (String column : key) {
        String name = session.dialect.syntax().quoteName(column);
        if (valueOf(row, column) == null) {
          all.add(name + " IS NULL");
        } else {
          all.add(name + " = " + Tokens.marker(arguments.size()));
          arguments.add(row.value(column));
        }
      }
      any.add(all.toString());
    }
    return any.toString();
  }

  private static @Nullable Object valueOf(RowImage row, String column) {
    return ((Argument.Fetched) row.value(column)).value();
  }

  /** Compares every copy with the snapshot that {@link #catchUp} has just brought it up to. */
  void verify() throws SQLException {
    Checksum wanted = new Checksum();
    for (Placement place : session.source.places(source)) {
      session.source.select(source, columns).read(place, wanted.adding(columns));
    }
    session.release();
    Checksum total = new Checksum();
    for (int shard : cache.shards()) {
      Checksum sum = target.broadcast() ? new Checksum() : total;
      List<Placement> places = session.copy.places(target, shard);
      for (Placement place : places) {
        session.copy.select(target, columns).read(place, sum.adding(columns));
      }
      session.copy.release();
      if (target.broadcast()) {
        wanted.requireSameAs(sum, source);
      }
      for (Placement place : places) {
        session.analyze(shard, target.physical(place.partition()));
      }
    }
    if (!target.broadcast()) {
      wanted.requireSameAs(total, source);
    }
    progress.expect(wanted.rows(), wanted.rows());
  }
}
