package dev.sherd.internal.query;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.exec.InnerStatements;
import dev.sherd.internal.exec.RowPolicies;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads a table's physical tables directly, wherever their rows belong. */
public record TableScan(StatementContext execution, Table table) {
  private static final int CHUNK_ROWS = 1000;

  /** Looks at one row. */
  @FunctionalInterface
  public interface Visitor<T> {
    void visit(T item) throws SQLException;
  }

  /**
   * How far a scan through a physical table has got.
   *
   * @param after the last key that is done; empty at the start
   * @param nullsOnly whether all that is left is the rows with a NULL in the key
   */
  public record Progress(List<Argument> after, boolean nullsOnly) {
    public static final Progress START = new Progress(List.of(), false);
  }

  /** Some rows of a scan, and where it goes on: null at its end. */
  public record Chunk(List<RowImage> rows, @Nullable Progress next) {}

  public static String columns(List<Column> columns, Dialect dialect) {
    return InnerStatements.columns(columns, dialect);
  }

  public String name(Placement place) {
    return table.physical(place.partition()).quoted(execution.syntax());
  }

  /**
   * Every physical table as of now, with those that have expired, in order. A broadcast table's are
   * those of shard 0.
   */
  public List<Placement> places() throws SQLException {
    if (table.security() != null) {
      RowPolicies.requireAllRows(table, execution);
    }
    List<Placement> places = new ArrayList<>();
    for (int shard : table.keyed() ? execution.ring().shards() : new int[] {0}) {
      places.addAll(places(shard));
    }
    return places;
  }

  public List<Placement> places(int shard) throws SQLException {
    if (table.partitioning() == null) {
      return List.of(new Placement(shard, null, 0));
    }
    execution.session().view().refresh(shard);
    return execution.session().view().state(shard).of(table.id()).all().keySet().stream()
        .map(id -> new Placement(shard, id, 0))
        .toList();
  }

  public ShardSql statement(Placement place, String sql, List<? extends Argument> arguments)
      throws SQLException {
    return Template.fill(
        Math.max(0, place.shard()), sql, arguments, table.physical(place.partition()), execution);
  }

  private List<Argument.Fetched[]> query(Placement place, String sql, List<Argument> arguments)
      throws SQLException {
    try (Rows rows =
        new ReadGateway(execution).physical(statement(place, sql, arguments), Fetch.ALL)) {
      return rows.fetchAll();
    }
  }

  public long count(Placement place) throws SQLException {
    ShardSql sql = statement(place, "SELECT count(*) FROM " + name(place), List.of());
    try (ShardRows rows = new ReadGateway(execution).physical(sql, Fetch.ALL)) {
      return rows.next() ? rows.physical().getLong(1) : 0;
    }
  }

  /** A condition with a numbered marker for each column, from the given one on. */
  public String matching(List<String> columns, int first) {
    return IntStream.range(0, columns.size())
        .mapToObj(
            i -> execution.syntax().quoteName(columns.get(i)) + " = " + Tokens.marker(first + i))
        .collect(joining(" AND "));
  }

  /** A locking query for the row of one physical table that has this row's values of a key. */
  public ShardSql byKey(
      String select, Placement place, RowImage row, List<String> key, Dialect.RowLock lock)
      throws SQLException {
    String where = " WHERE " + matching(key, 0) + execution.dialect().lock(lock);
    return statement(place, select + " FROM " + name(place) + where, row.values(key));
  }

  /** Locks a row that is to be deleted, on each shard that has it. */
  public void lock(RowImage row, List<String> key) throws SQLException {
    ShardSql sql = byKey("SELECT 1", row.place(), row, key, Dialect.RowLock.DELETE);
    for (int shard : row.place().shards(execution.ring())) {
      new ReadGateway(execution).physical(sql.on(shard), Fetch.ALL).close();
    }
  }

  private String select(Placement place, List<String> names) {
    List<Column> columns = names.stream().map(table::column).toList();
    return "SELECT " + columns(columns, execution.dialect()) + " FROM " + name(place);
  }

  private RowImage image(List<String> names, Argument[] values) {
    Map<String, Argument> named = new HashMap<>();
    for (int i = 0; i < names.size(); i++) {
      named.put(names.get(i), values[i]);
    }
    return new RowImage(table, named, new PlanContext(execution, new Argument[0]));
  }

  /** Streams some columns of every row. The visitor must not use the shard. */
  public void forEach(Placement place, List<String> names, Visitor<RowImage> visitor)
      throws SQLException {
    ShardSql sql = statement(place, select(place, names), List.of());
    stream(execution, sql, rows -> visitor.visit(image(names, rows.fetchRow())));
  }

  public static void stream(StatementContext execution, ShardSql sql, Visitor<Rows> visitor)
      throws SQLException {
    try (Rows rows = new ReadGateway(execution).physical(sql, Fetch.STREAM)) {
      while (rows.next()) {
        execution.control().check();
        visitor.visit(rows);
      }
    }
  }

  /**
   * The next rows in the order of a key, with all that share the last one's. The chunk's last key
   * is found before any row is locked, since a locking read can return rows whose keys changed as
   * it waited.
   *
   * @param notNull columns in which a NULL means that the row is not wanted
   * @param lock a locking clause, or nothing
   */
  public Chunk chunk(
      Placement place,
      List<String> key,
      List<String> names,
      List<String> notNull,
      Progress progress,
      String lock)
      throws SQLException {
    List<String> nullable =
        key.stream()
            .filter(name -> table.column(name).nullable() && !notNull.contains(name))
            .toList();
    List<Argument> arguments = new ArrayList<>(progress.after);
    StringJoiner where = new StringJoiner(" AND ", " WHERE ", "").setEmptyValue("");
    notNull.forEach(name -> where.add(execution.syntax().quoteName(name) + " IS NOT NULL"));
    Progress next = null;
    if (progress.nullsOnly) {
      where.add(
          nullable.stream()
              .map(name -> execution.syntax().quoteName(name) + " IS NULL")
              .collect(joining(" OR ", "(", ")")));
    } else {
      nullable.forEach(name -> where.add(execution.syntax().quoteName(name) + " IS NOT NULL"));
      if (!arguments.isEmpty()) {
        where.add(beyond(key, 0, ">", ">"));
      }
      String order =
          " ORDER BY " + execution.syntax().quoteNames(key) + " LIMIT 1 OFFSET " + (CHUNK_ROWS - 1);
      List<Argument.Fetched[]> last = query(place, select(place, key) + where + order, arguments);
      if (last.isEmpty()) {
        next = nullable.isEmpty() ? null : new Progress(List.of(), true);
      } else {
        next = new Progress(List.of(last.get(0)), false);
        where.add(beyond(key, arguments.size(), "<", "<="));
        arguments.addAll(next.after);
      }
    }
    List<Argument.Fetched[]> rows = query(place, select(place, names) + where + lock, arguments);
    return new Chunk(rows.stream().map(row -> image(names, row)).toList(), next);
  }

  /** Compares column by column, since MariaDB uses no index for a row comparison. */
  private String beyond(List<String> key, int first, String strictly, String atLast) {
    String sql = "";
    for (int i = key.size() - 1; i >= 0; i--) {
      String name = execution.syntax().quoteName(key.get(i)) + " ";
      String marker = " " + Tokens.marker(first + i);
      sql =
          sql.isEmpty()
              ? name + atLast + marker
              : "%1$s%2$s=%3$s AND (%1$s%2$s%3$s OR %4$s)".formatted(name, strictly, marker, sql);
    }
    return sql;
  }
}
